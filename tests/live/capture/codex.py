"""Codex's sessions."""

import json
import os
import sys
import time
from pathlib import Path
from typing import ClassVar

from capture import mcp_server
from capture.base import Capture, Scenario, question
from capture.export import dump, load
from capture.filler import fill
from clis import CLIS
from clis import Codex as Cli
from install import Package
from model import Reply, Served, Tool
from wire import Json

script = Cli.script


def patch(body: str) -> str:
    return f"*** Begin Patch\n{body}\n*** End Patch"


def update_plan(step: str) -> Tool:
    return "update_plan", {"plan": [{"step": step, "status": "in_progress"}]}


class Codex(Capture):
    cli = CLIS["codex"]
    keep: ClassVar[tuple[str, ...]] = (
        ".codex/sessions/**/*",
        ".codex/archived_sessions/*",
        ".codex/history.jsonl",
        ".codex/session_index.jsonl",
        ".codex/state_*.sqlite",
    )

    def scenarios(self) -> list[Scenario]:
        headless = [self.compress, self.plain, self.tools, self.resume, self.archive, self.api_error]
        return [*headless, self.commands, self.plan, self.subagent, self.rewind, self.endings]

    def headless(self, prompt: str, flags: tuple[str, ...]) -> list[str]:
        return ["exec", "--skip-git-repo-check", *flags, prompt]

    def sender(self, served: Served) -> str | None:
        return served.headers["thread-id"] or served.headers["session_id"]

    def scrub(self, record: Json) -> Json:
        return fill(record)

    def finish_export(self, home: Path) -> None:
        """A fork points into its parent by a byte offset, and filler has shortened the parent."""
        rollouts = sorted(home.glob(".codex/**/rollout-*.jsonl"), key=lambda path: path.stem[-36:])
        for path in rollouts:
            records = load(path.read_text())
            if base := records[0]["payload"].get("history_base"):
                parent = load(next(it for it in rollouts if it.stem.endswith(base["thread_id"])).read_text())
                inherited = [record for record in parent if record["ordinal"] < base["end_ordinal_exclusive"]]
                base["end_byte_offset"] = len(dump(inherited).encode())
                path.write_text(dump(records))

    def compress(self) -> None:
        self.run(self.session("compressed, no git", self.rig.notes), "Which licence should this use?", "MIT is fine.")
        old = time.time() - 10 * 86400  # the next run that may compress does so after a week
        os.utime(next(self.rig.home.glob(".codex/sessions/**/*.jsonl")), (old, old))

    def tools(self) -> None:
        server = f"{{command={json.dumps(sys.executable)},args={json.dumps([mcp_server.__file__])}}}"
        look = script(exec_command={"cmd": "cat cart.py"}, mcp__stock__lookup={"key": "sku-1"})
        fix = patch("*** Update File: cart.py\n@@\n-    return sum(prices) - 1\n+    return sum(prices)")
        self.run(
            self.session("code mode: reasoning, 2 scripts running 4 tools (shell, MCP, patch, failing shell)"),
            "Fix the off-by-one in cart.py",
            Reply("I will look at the cart.", "Look at the code first.", [look]),
            Reply(tools=[script(apply_patch=fix, exec_command={"cmd": "cat missing.txt"})]),
            "The total is fixed.",
            flags=("--enable", "local_thread_store_compression", "-c", f"mcp_servers.stock={server}"),
        )
        logo = str(self.rig.odd / "logo.png")
        listing: Tool = "exec_command", {"cmd": "seq 1 1500", "max_output_tokens": 500}
        self.run(
            self.session("direct tools: plan, truncated output, failing shell, patch, images", self.rig.odd),
            "Add release notes and check the logo",
            Reply(think="Plan.", tools=[update_plan("Write notes"), listing, ("exec_command", {"cmd": "cat none"})]),
            Reply(tools=[("apply_patch", patch("*** Add File: NOTES.md\n+First.")), ("view_image", {"path": logo})]),
            "Notes added; the logo is red.",
            # This model calls tools directly, where later ones write scripts.
            flags=("-m", "gpt-5.5", "-c", "tools.update_plan.enabled=true", "-i", logo, "--"),
        )

    def resume(self) -> None:
        self.resume_and_fork(lambda id: ("resume", id), lambda id: ("fork", id))

    def archive(self) -> None:
        session = self.session("archived")
        self.run(session, "What is a SKU?", "A code for one product.")
        self.rig.run("codex", "archive", self.id_of(session))

    def commands(self) -> None:
        session = self.session("interactive: approval given and refused, /rename, shell escape, /compact")
        with self.open():
            self.approvals(session)
            self.command("/rename checkout-cleanup")
            self.command("!echo typed-in-shell-mode")
            self.command("/compact", see="(?i)compacted")
            self.say(session, "Now explain discounts", "Discounts come first.")

    def plan(self) -> None:
        session = self.session(
            "plan mode, question, implementation (the menu types a prompt)", self.rig.odd, prompts=None
        )
        implement = Reply(tools=[script(apply_patch=patch("*** Add File: login.py\n+print('login')"))])
        self.model.script("Implement the plan.", implement, "The page is in.")
        with self.open(cwd=session.cwd):
            self.command("/plan")
            asking = Reply(tools=[("request_user_input", question(id="currency"))])
            plan = "<proposed_plan>\n# Login page\n1. Add login.py\n</proposed_plan>"
            self.say(session, "Plan a login page", asking, plan, see="Which currency")
            self.press("Enter", see="Implement this plan")
            self.press("Enter", see="The page is in")

    def subagent(self) -> None:
        parent = self.session("parent of a sub-agent")
        child = self.session(
            "sub-agent that inherits its parent's history", parent=parent, prompts=0, first_prompt=None
        )
        look = Reply(tools=[script(exec_command={"cmd": "cat cart.py"})])
        task = self.ask(child, "Read cart.py and report problems", look, "No problems.")
        spawn = Reply(tools=[("collaboration.spawn_agent", {"task_name": "reviewer", "message": task})])
        wait = Reply(tools=[("collaboration.wait_agent", {"timeout_ms": 30_000})])
        with self.open():
            self.say(parent, "Say hello", "Hello there.")
            self.say(parent, "Have the cart reviewed", spawn, wait, "The review found nothing.")

    def rewind(self) -> None:
        session = self.session("rewound with Esc Esc (counts include the discarded turn)")
        with self.open():
            self.say(session, "Pick a database", "SQLite will do.")
            self.say(session, "Pick a web server", "Nginx will do.")
            self.press("Escape", "Escape", "Enter")
            self.press("C-u")
            self.say(session, "Pick a queue", "Redis will do.")

    def endings(self) -> None:
        session = self.session("interrupted with Esc; then the terminal is killed, and the daemon ends the turn")
        slow = Reply("Carts carry things.", hold="start")
        with self.open(is_killed=True):
            self.say(session, "Write a long essay", Reply("Carts have a long history.", hold="end"))
            self.press("Escape")
            self.say(session, "Make it one line", slow)
        slow.released.set()
        with self.open("--no-daemon", is_killed=True):
            migration = Reply("Starting it.", tools=[script(exec_command={"cmd": "sleep 60", "yield_time_ms": 60_000})])
            self.say(self.session("killed during a tool call"), "Run the slow migration", migration, see="Starting it")


class OldCodex(Codex):
    package = Package("npm", "@openai/codex", "0.77.0")
    keep = (".codex/sessions/**/*",)

    def scenarios(self) -> list[Scenario]:
        return [self.tools]

    def tools(self) -> None:
        self.model.cache_writes = False
        session = self.session("release 0.77.0: plan, shell, failing shell, patch, resumed")
        shell: list[Tool] = [("shell_command", {"command": f"cat {name}"}) for name in ("cart.py", "missing.txt")]
        self.run(
            session,
            "Correct the cart total",
            Reply(think="Read it first.", tools=[update_plan("Fix total"), *shell]),
            Reply(tools=[("apply_patch", patch("*** Add File: NOTES.md\n+Corrected."))]),
            "Corrected.",
            flags=("--sandbox", "workspace-write"),
        )
        self.run(session, "Is anything left to do?", "Nothing is left.", flags=("resume", self.id_of(session)))
