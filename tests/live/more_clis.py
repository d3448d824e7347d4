"""How each CLI of `more.py` is installed, and pointed at the mock model."""

from pathlib import Path
from typing import ClassVar

from clis import KEY, Cli, write
from install import Package

MODEL = "mock-coder"


class Resumable(Cli):
    """Its `one_shot` is a whole command, and its `input_box` what it shows once it has been resumed."""

    package: ClassVar[Package]
    approval = None
    input_box = "Tax is added last"
    opening: ClassVar[tuple[str, ...]] = ()  # keys to press before it takes a prompt
    instead: ClassVar[str] = ""  # the nearest command, where this version lacks ours
    copies: ClassVar[bool] = False  # it goes on under a new id
    stopped: ClassVar[str | None] = "interrupted"  # the outcome of a turn that the user stops

    def programs(self, installed: Path) -> Path:
        """npm links no program that two packages offer, or that its package does not declare."""
        own = installed.parent / self.package.name / "bin"
        return own if (own / self.one_shot[0]).exists() else installed

    def set_up(self, url: str) -> list[list[str]]:
        """Commands that finish what `configure` has begun."""
        return []


class Qwen(Resumable):
    id = "qwen"
    package = Package("npm", "@qwen-code/qwen-code", "0.24.4")
    one_shot = ("qwen", "-p")

    def configure(self, home: Path, url: str, projects: list[Path]) -> dict[str, str]:
        settings = {"security": {"auth": {"selectedType": "openai"}}, "privacy": {"usageStatisticsEnabled": False}}
        write(home / ".qwen/settings.json", settings | {"general": {"enableAutoUpdate": False}})
        return {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_MODEL": MODEL, "OPENAI_API_KEY": KEY}


class Cline(Resumable):
    id = "cline"
    package = Package("npm", "cline", "3.0.76")
    one_shot = ("cline", "--act")
    input_box = "Auto-approve"
    opening = ("Escape",)
    stopped = None

    def configure(self, home: Path, url: str, projects: list[Path]) -> dict[str, str]:
        return {}

    def set_up(self, url: str) -> list[list[str]]:
        return [["cline", "auth", "-p", "openai-compatible", "-b", f"{url}/v1", "-m", MODEL, "-k", KEY]]


class Kimi(Resumable):
    id = "kimi"
    package = Package("npm", "@moonshot-ai/kimi-code", "2.1.0")
    one_shot = ("kimi", "-p")
    input_box = "Trust this folder"
    opening = ("Enter",)

    def configure(self, home: Path, url: str, projects: list[Path]) -> dict[str, str]:
        settings = f"""\
telemetry = false
default_model = "mock"
providers.mock = {{ type = "openai", base_url = "{url}/v1", api_key = "{KEY}" }}
models.mock = {{ provider = "mock", model = "{MODEL}", max_context_size = 200000 }}
"""
        write(home / ".kimi-code/config.toml", settings)
        return {}


class Goose(Resumable):
    id = "goose"
    package = Package("npm", "@aaif/goose-binary-linux-x64", "1.52.0")
    one_shot = ("goose", "run", "-t")
    input_box = "Enter to send"
    interrupt = ("C-c",)
    stopped = None

    def configure(self, home: Path, url: str, projects: list[Path]) -> dict[str, str]:
        settings = {"PROVIDER": "openai", "MODEL": MODEL, "DISABLE_KEYRING": "1", "TELEMETRY_ENABLED": "false"}
        return {f"GOOSE_{name}": it for name, it in settings.items()} | {"OPENAI_HOST": url, "OPENAI_API_KEY": KEY}


class Crush(Resumable):
    id = "crush"
    package = Package("conda", "crush", "0.46.1")
    one_shot = ("crush", "run", "--quiet")
    input_box = "ctrl.c quit"
    # conda-forge's release is older than `--session`.
    instead = "crush"
    opening = ("C-s", "Enter")
    interrupt = ("Escape", "Escape")

    def configure(self, home: Path, url: str, projects: list[Path]) -> dict[str, str]:
        models = [{"id": MODEL, "name": "Mock", "context_window": 200000, "default_max_tokens": 4000}]
        provider = {"type": "openai-compat", "base_url": f"{url}/v1", "api_key": KEY, "models": models}
        options = {"disable_metrics": True, "disable_provider_auto_update": True}
        write(home / ".config/crush/crush.json", {"providers": {"mock": provider}, "options": options})
        for project in projects:
            write(project / ".crush/init", "")
        return {}


class Vibe(Resumable):
    id = "vibe"
    package = Package("pypi", "mistral-vibe", "3.0.2")
    one_shot = ("vibe", "--trust", "-p")

    def configure(self, home: Path, url: str, projects: list[Path]) -> dict[str, str]:
        settings = f"""\
active_model = "mock"
enable_auto_update = false
enable_update_checks = false
enable_telemetry = false
providers = [{{ name = "mock", api_base = "{url}/v1", api_key_env_var = "MOCK_KEY", backend = "generic" }}]
models = [{{ alias = "mock", provider = "mock", name = "{MODEL}" }}]
"""
        write(home / ".vibe/config.toml", settings)
        write(home / ".vibe/trusted_folders.toml", f"trusted = {list(map(str, projects))}\nuntrusted = []\n")
        return {"MOCK_KEY": KEY}


class Kilo(Resumable):
    id = "kilo"
    package = Package("npm", "@kilocode/cli", "7.7.7")
    one_shot = ("kilo", "run")
    interrupt = ("Escape", "Escape")

    def configure(self, home: Path, url: str, projects: list[Path]) -> dict[str, str]:
        options = {"baseURL": f"{url}/v1", "apiKey": KEY}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {MODEL: {}}}
        settings = {"provider": {"mock": provider}, "enabled_providers": ["mock"], "model": f"mock/{MODEL}"}
        write(home / ".config/kilo/kilo.json", settings)
        unwanted = "AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "MODELS_FETCH"
        return {f"KILO_DISABLE_{name}": "1" for name in unwanted} | {"KILO_PURE": "1", "KILO_TELEMETRY_LEVEL": "off"}


class Continue(Resumable):
    id = "continue"
    package = Package("npm", "@continuedev/cli", "1.5.47")
    one_shot = ("cn", "-p")
    copies = True

    def configure(self, home: Path, url: str, projects: list[Path]) -> dict[str, str]:
        model = {"name": "Mock", "provider": "openai", "model": MODEL, "apiBase": f"{url}/v1", "apiKey": KEY}
        write(home / ".continue/config.yaml", {"name": "Mock", "version": "1.0.0", "schema": "v1", "models": [model]})
        write(home / ".continue/.onboarding_complete", "")
        return {}


MORE = {cli.id: cli for cli in (Qwen(), Cline(), Kimi(), Goose(), Crush(), Vibe(), Kilo(), Continue())}
