"""How each CLI is pointed at the mock model, kept off the network, and driven."""

import json
from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar

from model import Reply, Request, Tool
from wire import Json

KEY = "dummy-key-for-the-mock"
TITLE = "Work on the cart"

# It has no question mark, by which a screen's question is most easily found.
QUESTION = "Pick the currency of the cart."
CHOICES = [{"label": "Euro", "description": "EUR"}, {"label": "Dollar", "description": "USD"}]


def write(path: Path, value: str | Json | list[Json]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def change(path: Path, **settings: object) -> None:
    """Replace keys of a JSON file, or with None, remove them."""
    write(path, {key: value for key, value in (json.loads(path.read_text()) | settings).items() if value is not None})


class Cli(ABC):
    id: ClassVar[str]  # the agent's id, and the name of its program
    input_box: ClassVar[str]  # a pattern for the screen once it takes a prompt
    approval: ClassVar[str | None]  # a pattern for the screen that asks to run a command
    asks: ClassVar[str] = ""  # the question on that screen, for the command `{}`
    flags: ClassVar[tuple[str, ...]] = ()
    one_shot: ClassVar[tuple[str, ...]] = ("-p",)  # runs the prompt that follows, and exits
    agent_commands: ClassVar[tuple[str, ...]] = ()  # the sub-commands that run a session
    menu_command: ClassVar[str | None] = None  # a sub-command that stays open, and is no agent
    question_tool: ClassVar[tuple[str, Json] | None] = None  # and the further keys of a question
    approve: ClassVar[tuple[str, ...]] = ("Enter",)
    refuse: ClassVar[tuple[str, ...]] = ("Escape",)
    interrupt: ClassVar[tuple[str, ...]] = ("Escape",)
    clear: ClassVar[str | None] = "/clear"  # begins a new session
    quit: ClassVar[str] = "/exit"
    shell_tool: ClassVar[str] = "bash"  # runs `cat` without asking; empty if it has no tools

    @abstractmethod
    def configure(self, home: Path, url: str, projects: list[Path]) -> dict[str, str]:
        """Write its settings, and return its environment variables."""

    def aside(self, request: Request) -> Reply | None:
        """The reply to a request that is no part of a turn."""
        return None if request.body.get("tools") else Reply(TITLE, recorded=False)

    def slow_down_start(self, home: Path) -> None:  # noqa: B027 (most show nothing while they start)
        """Make it look busy for some seconds before its first prompt."""

    def use_default_model(self, home: Path, env: dict[str, str], url: str) -> None:  # noqa: B027 (some always do)
        """Take the choice of a model out of what `configure` has made."""

    def shell(self, command: str) -> Tool:
        return self.shell_tool, {"command": command, "description": "Run a command"}

    def propose(self, command: str) -> Reply:
        """A reply that wants to run `command`, which needs approval wherever the CLI asks for any."""
        return Reply(tools=[self.shell(command)])

    def use_mcp(self, tool: str, arguments: Json) -> list[Reply]:
        """The replies that call a tool of an MCP server."""
        return [Reply(tools=[(tool, arguments)])]

    def allow_mcp(self, server: str) -> tuple[str, ...]:
        """The flags without which it would ask before it calls a read-only tool of this server."""
        return ()


class Claude(Cli):
    id = "claude"
    flags = ("--permission-mode", "manual")
    input_box = "\N{HEAVY RIGHT-POINTING ANGLE QUOTATION MARK ORNAMENT}"
    approval = "Do you want to proceed"
    asks = "Do you want to proceed?"
    shell_tool = "Bash"
    question_tool = "AskUserQuestion", {"multiSelect": False}
    menu_command = "purge"

    def configure(self, home: Path, url: str, projects: list[Path]) -> dict[str, str]:
        trusted = {str(project): {"hasTrustDialogAccepted": True} for project in projects}
        write(home / ".claude.json", {"hasCompletedOnboarding": True, "theme": "dark", "projects": trusted})
        return {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_AUTH_TOKEN": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION": "false",
            "CLAUDE_CODE_MAX_RETRIES": "1",
            "CLAUDE_CODE_TMPDIR": str(home.parent / "tmp"),
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_ERROR_REPORTING": "1",
            "DISABLE_TELEMETRY": "1",
        }

    def aside(self, request: Request) -> Reply | None:
        if not request.body.get("tools") or request.said()[-1] == "Warmup":
            return Reply(json.dumps({"title": TITLE}), recorded=False)
        if "<summary> block" in json.dumps(request.body["messages"][-2:]):
            return Reply("<summary>The user asked about the cart.</summary>")
        return None

    def use_mcp(self, tool: str, arguments: Json) -> list[Reply]:
        return [Reply(tools=[("ToolSearch", {"query": f"select:{tool}"})]), *super().use_mcp(tool, arguments)]

    def allow_mcp(self, server: str) -> tuple[str, ...]:
        return "--allowedTools", f"mcp__{server}"


class Codex(Cli):
    id = "codex"
    input_box = r"GPT.* · .*work/"
    approval = "Would you like to run"
    asks = "Would you like to run the following command?"
    approve = ("y",)
    one_shot = ("exec",)
    agent_commands = ("exec", "review", "resume", "fork")
    menu_command = "agents"
    quit = "/quit"

    def configure(self, home: Path, url: str, projects: list[Path]) -> dict[str, str]:
        settings = f"""\
model_provider = "mock"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false

[features]
apps = false
plugins = false
daemon_updates = false

[model_providers.mock]
name = "Mock"
base_url = "{url}/v1"
env_key = "MOCK_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""
        trusted = "".join(f'\n[projects."{project}"]\ntrust_level = "trusted"\n' for project in projects)
        write(home / ".codex/config.toml", settings + trusted)
        return {"MOCK_API_KEY": KEY}

    def slow_down_start(self, home: Path) -> None:
        with (home / ".codex/config.toml").open("a") as settings:
            settings.write('\n[mcp_servers.slow]\ncommand = "sleep"\nargs = ["60"]\nstartup_timeout_sec = 4\n')

    def aside(self, request: Request) -> Reply | None:
        if "title" in json.dumps(request.body.get("text", "")):
            return Reply(json.dumps({"title": TITLE}), recorded=False)
        if "compaction" in request.headers.get("x-codex-turn-metadata", ""):
            return Reply("The user asked about the cart.")
        return None

    def shell(self, command: str) -> Tool:
        return self.script(exec_command={"cmd": command, "yield_time_ms": 30_000})

    def propose(self, command: str) -> Reply:
        escalated = {"sandbox_permissions": "require_escalated", "justification": "Run it?"}
        return Reply(tools=[self.script(exec_command={"cmd": command, "yield_time_ms": 30_000, **escalated})])

    def use_mcp(self, tool: str, arguments: Json) -> list[Reply]:
        return [Reply(tools=[self.script(**{tool: arguments})])]

    @staticmethod
    def script(**calls: Json | str) -> Tool:
        """One `exec` call, whose script uses these tools in order."""
        return "exec", "\n".join(f"text(await tools.{name}({json.dumps(args)}));" for name, args in calls.items())


class OpenCode(Cli):
    id = "opencode"
    input_box = r"ctrl\+p"
    approval = "Permission required"
    asks = "Permission required: $ {}"
    one_shot = ("run",)
    agent_commands = ("acp", "attach", "mini", "pr", "run")
    question_tool = "question", {}
    interrupt = ("Escape", "Escape")
    clear = "/new"

    def configure(self, home: Path, url: str, projects: list[Path]) -> dict[str, str]:
        options = {"baseURL": f"{url}/v1", "apiKey": KEY}
        local = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"mock-coder": {"reasoning": True}}}
        settings = {
            "model": "anthropic/claude-sonnet-4-5",
            "share": "disabled",
            "autoupdate": False,
            "enabled_providers": ["anthropic", "local"],
            "permission": {"bash": {"*": "ask", "cat *": "allow"}, "edit": "ask"},
            "provider": {"anthropic": {"options": options}, "local": local},
        }
        write(home / ".config/opencode/opencode.json", settings)
        disabled = ["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "CLAUDE_CODE", "FREE_MODELS"]
        return {"OPENCODE_PURE": "1", **{f"OPENCODE_DISABLE_{name}": "1" for name in disabled}}

    def use_default_model(self, home: Path, env: dict[str, str], url: str) -> None:
        change(home / ".config/opencode/opencode.json", model=None, enabled_providers=["anthropic"])

    def aside(self, request: Request) -> Reply | None:
        return Reply(TITLE, recorded=False) if "title generator" in json.dumps(request.body)[:3000] else None


class OpenCode2(OpenCode):
    input_box = "Sonnet"
    approval = "Allow once"
    shell_tool = "shell"

    def aside(self, request: Request) -> Reply | None:
        return Reply(TITLE) if "You name conversations" in json.dumps(request.body) else None


class Gemini(Cli):
    id = "gemini"
    input_box = "Type your message"
    approval = "Allow once"
    asks = "Allow execution of [Shell]?"
    quit = "/quit"
    shell_tool = "run_shell_command"
    question_tool = "ask_user", {"type": "choice"}

    def configure(self, home: Path, url: str, projects: list[Path]) -> dict[str, str]:
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-pro"},
        }
        write(home / ".gemini/settings.json", settings)
        rule = 'toolName = "run_shell_command"\ncommandPrefix = "cat"\ndecision = "allow"\npriority = 100\n'
        write(home / ".gemini/policies/cat.toml", f"[[rule]]\n{rule}")
        return {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": url, "GEMINI_CLI_TRUST_WORKSPACE": "true"}

    def use_default_model(self, home: Path, env: dict[str, str], url: str) -> None:
        change(home / ".gemini/settings.json", model=None)

    def aside(self, request: Request) -> Reply | None:
        if "complexity_score" in json.dumps(request.body.get("generationConfig", {})):
            return Reply(json.dumps({"complexity_reasoning": "A cart.", "complexity_score": 90}), recorded=False)
        if any(tool.get("functionDeclarations") for tool in request.body.get("tools", [])):
            return None
        compacting = "state_snapshot" in json.dumps(request.body)
        return Reply("<state_snapshot>A cart.</state_snapshot>" if compacting else TITLE, recorded=False)


class Copilot(Cli):
    id = "copilot"
    input_box = "/ commands"
    approval = "Do you want to run"
    asks = "Do you want to run this command?"
    interrupt = ("Escape", "Escape")

    def configure(self, home: Path, url: str, projects: list[Path]) -> dict[str, str]:
        write(home / ".copilot/config.json", {"trustedFolders": [str(project) for project in projects]})
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_MODEL": "claude-sonnet-4-5",
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_API_KEY": KEY,
            "COPILOT_PROVIDER_BASE_URL": url,
        }


class Pi(Cli):
    id = "pi"
    input_box = r"%/\S+ \(auto\).*\s*\Z"
    approval = None
    menu_command = "config"
    clear = "/new"
    quit = "/quit"

    def configure(self, home: Path, url: str, projects: list[Path]) -> dict[str, str]:
        cost = {"input": 3, "output": 15, "cacheRead": 0.3, "cacheWrite": 3.75}
        models = [{"id": "claude-sonnet-4-5", "reasoning": True, "cost": cost}]
        provider = {"api": "anthropic-messages", "baseUrl": url, "apiKey": KEY, "models": models}
        write(home / ".pi/agent/models.json", {"providers": {"mock": provider}})
        return {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"}

    def use_default_model(self, home: Path, env: dict[str, str], url: str) -> None:
        write(home / ".pi/agent/models.json", {"providers": {"anthropic": {"baseUrl": url}}})
        env["ANTHROPIC_API_KEY"] = KEY


class Aider(Cli):
    id = "aider"
    input_box = r"\n\w*>\s*\Z"
    approval = "Run shell command"
    asks = "Run shell command?"
    one_shot = ("--message",)
    approve = ("y", "Enter")
    refuse = ("n", "Enter")
    interrupt = ("C-c",)
    clear = None
    shell_tool = ""

    def configure(self, home: Path, url: str, projects: list[Path]) -> dict[str, str]:
        off = ["analytics", "check-update", "show-release-notes", "show-model-warnings", "gitignore"]
        settings = {"model": "openai/mock-coder", "edit-format": "diff", "map-tokens": 0, **dict.fromkeys(off, False)}
        write(home / ".aider.conf.yml", settings)
        prices = {"input_cost_per_token": 0.000003, "output_cost_per_token": 0.000015}
        limits = {"max_input_tokens": 100_000, "max_output_tokens": 4000}
        model = {"litellm_provider": "openai", "mode": "chat", **prices, **limits}
        write(home / ".aider.model.metadata.json", {"openai/mock-coder": model})
        return {"OPENAI_API_BASE": f"{url}/v1", "OPENAI_API_KEY": KEY, "LITELLM_LOCAL_MODEL_COST_MAP": "True"}

    def use_default_model(self, home: Path, env: dict[str, str], url: str) -> None:
        change(home / ".aider.conf.yml", model=None)

    def aside(self, request: Request) -> Reply | None:
        committing = "commit message" in str(request.body["messages"][0]["content"])[:400]
        return Reply("fix: adjust the total", recorded=False) if committing else None

    def propose(self, command: str) -> Reply:
        return Reply(f"Run this:\n\n```bash\n{command}\n```\n")


CLIS = {cli.id: cli for cli in (Claude(), Codex(), OpenCode(), Gemini(), Copilot(), Pi(), Aider())}
