"""Claude Code's sessions."""

import json
import re
import sys
import time
from dataclasses import replace
from typing import ClassVar

from capture import mcp_server
from capture.base import SETTLE, Capture, Scenario, question
from capture.filler import fill
from clis import CLIS
from install import Package
from model import Reply, Served, Tool
from rig import until
from wire import Json, Usage

ALLOW = ("--permission-mode", "acceptEdits", "--allowedTools", "Bash,mcp__stock__lookup")
bash = CLIS["claude"].shell


class Claude(Capture):
    cli = CLIS["claude"]
    keep: ClassVar[tuple[str, ...]] = (
        ".claude/projects/**/*",
        ".claude/history.jsonl",
        ".claude/sessions/*.json",
        ".claude/plans/*",
    )

    def scenarios(self) -> list[Scenario]:
        headless = [self.plain, self.tools, self.resume, self.api_error]
        return [*headless, self.commands, self.subagent, self.plan, self.rewind, self.background, self.endings]

    def headless(self, prompt: str, flags: tuple[str, ...]) -> list[str]:
        return ["-p", prompt, *ALLOW, *flags]

    def sender(self, served: Served) -> str | None:
        return served.headers["x-claude-code-agent-id"] or served.headers["x-claude-code-session-id"]

    def billed(self, served: Served) -> Usage | None:
        # A stream that is cut short has given its input counts, and one token of output.
        return replace(served.usage, output=1) if served.sent == "content" else super().billed(served)

    def scrub(self, record: Json) -> Json:
        return fill(record)

    def read(self) -> Tool:
        return "Read", {"file_path": self.cart}

    def edit(self) -> Tool:
        return "Edit", {"file_path": self.cart, "old_string": " - 1", "new_string": ""}

    def tools(self) -> None:
        servers = {"mcpServers": {"stock": {"command": sys.executable, "args": [mcp_server.__file__]}}}
        notes = {"file_path": f"{self.rig.shop}/NOTES.md", "content": "Totals are right now.\n"}
        look = [bash("ls"), self.read(), ("ToolSearch", {"query": "select:mcp__stock__lookup"})]
        self.run(
            self.session("thinking, parallel tools, edit, write, failing tool, MCP"),
            "Fix the off-by-one in cart.py",
            Reply("I will look at the cart.", "Look at the code first.", look),
            Reply(tools=[self.edit(), ("Write", notes)]),
            Reply(tools=[bash("cat missing.txt"), ("mcp__stock__lookup", {"key": "sku-1"})]),
            "The total is fixed.",
            flags=("--mcp-config", json.dumps(servers)),
        )
        self.run(
            self.session("image and large tool output, no git", self.rig.notes),
            "Show the logo and a long listing",
            Reply(tools=[("Read", {"file_path": f"{self.rig.notes}/logo.png"}), bash("seq 1 7000")]),
            "The logo is a red square.",
        )

    def resume(self) -> None:
        self.resume_and_fork(lambda id: ("--resume", id), lambda id: ("--resume", id, "--fork-session"))

    def commands(self) -> None:
        first = self.session("interactive: approval given and refused, question, /rename")
        cleared = self.session("after /clear: shell escape, /compact")
        branch = self.session("fork with /branch, after a compaction", parent=cleared)
        with self.open():
            self.choose(first, ("AskUserQuestion", question(multiSelect=False)))
            self.approvals(first)
            self.command("/rename checkout-cleanup")
            self.command("/clear")
            self.say(cleared, "Explain the tax rules", "Tax is added last.")
            self.command("!echo typed-in-shell-mode")
            self.command("/compact", see="Compacted")
            self.say(cleared, "Now explain discounts", "Discounts come first.")
            self.command("/branch")
            self.say(branch, "Put the tax first", "Totals would be higher.")

    def subagent(self) -> None:
        parent = self.session("parent of a sub-agent")
        child = self.session("sub-agent", parent=parent, prompts=0)
        report = Reply("No problems.", hold="start")
        task = self.ask(child, "Read cart.py and report problems", Reply("Reading it.", tools=[self.read()]), report)
        call = Reply(tools=[("Agent", {"description": "Review", "prompt": task, "subagent_type": "general-purpose"})])
        with self.open(*ALLOW):
            self.say(parent, "Have the cart reviewed", call, "It has started.", "It found nothing.", see="has started")
            report.released.set()
            self.see("It found nothing")

    def plan(self) -> None:
        def plan_file(request: Json) -> Json:
            path = re.findall(rf"{self.rig.home}/\.claude/plans/[\w-]+\.md", json.dumps(request))[-1]
            return {"file_path": path, "content": "# Login page\n\n1. Add login.py\n"}

        tools: list[Tool] = [
            ("ToolSearch", {"query": "select:ExitPlanMode"}),
            ("Write", plan_file),
            ("ExitPlanMode", {}),
            ("Write", {"file_path": f"{self.rig.odd}/login.py", "content": "print('login')\n"}),
        ]
        session = self.session("plan mode, then implementation", self.rig.odd)
        with self.open("--permission-mode", "plan", cwd=session.cwd):
            replies = [Reply(tools=[tool]) for tool in tools]
            self.say(session, "Plan a login page", *replies, "The page is in.", see="Would you like to proceed")
            self.press("2", see="Do you want to")
            self.press("Enter", see="The page is in")

    def rewind(self) -> None:
        session = self.session("prompt typed during a tool call; /rewind (counts include the discarded turn)")
        with self.open(*ALLOW):
            slow = Reply("Checking.", tools=[bash("python3 -c 'import time; time.sleep(6)'")])
            self.say(session, "Pick a database", slow, "SQLite will do.", see="Checking")
            self.say(session, "Keep it small", "SQLite will do.")
            self.say(session, "Pick a web server", "Nginx will do.")
            self.command("/rewind")
            self.press("Up", "Enter", "Enter")
            self.press("C-u")
            self.say(session, "Pick a queue", "Redis will do.")

    def background(self) -> None:
        with self.open(*ALLOW):
            server = Reply(tools=[("Bash", {"command": "sleep 6", "description": "Serve", "run_in_background": True})])
            session = self.session("background shell command and its notification")
            self.say(session, "Start the dev server", server, "It is running.", "The server has exited.")
        session, reply = self.session("background session (--bg)"), Reply("All links work.", hold="start")
        self.rig.run("claude", "--bg", self.ask(session, "Check the links overnight", reply), cwd=session.cwd)
        until(reply.held.is_set, "request from the background session")
        reply.released.set()
        time.sleep(2 * SETTLE)
        self.rig.run("claude", "stop", self.id_of(session)[:8])

    def endings(self) -> None:
        session, slow = self.session("interrupted with Esc, then a queued prompt"), Reply("Carts carry.", hold="start")
        with self.open():
            self.say(session, "Write a long essay", Reply("Carts have a long history.", hold="end"))
            self.press("Escape")
            self.say(session, "Make it one line", slow)
            self.say(session, "Also mention baskets", "Baskets do too.", see="baskets")
            slow.released.set()
            self.see("Baskets do too")
        with self.open(*ALLOW, is_killed=True):
            migration = Reply("Starting it.", tools=[bash("python3 -c 'import time; time.sleep(60)'")])
            self.say(self.session("killed during a tool call"), "Run the slow migration", migration, see="Starting it")


class OldClaude(Claude):
    package = Package("npm", "@anthropic-ai/claude-code", "2.0.60")
    keep = (".claude/projects/**/*",)

    def scenarios(self) -> list[Scenario]:
        return [self.tools]

    def stored(self) -> list[tuple[str, str]]:
        return [(path.stem, path.read_text()) for path in self.rig.home.glob(".claude/projects/*/*-*-*.jsonl")]

    def tools(self) -> None:
        session = self.session("release 2.0.60: todo, read, failing shell, edit, resumed")
        todos = {"todos": [{"content": "Fix total", "status": "in_progress", "activeForm": "Fixing total"}]}
        look = Reply("Let me look.", "Read it first.", [("TodoWrite", todos), self.read(), bash("cat missing.txt")])
        self.run(session, "Correct the cart total", look, Reply(tools=[self.edit()]), "Corrected.")
        self.run(session, "Is anything left to do?", "Nothing is left.", flags=("--resume", self.id_of(session)))
