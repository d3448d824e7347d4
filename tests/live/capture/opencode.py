"""OpenCode's sessions."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import ClassVar

from capture.base import Capture, Scenario, question
from capture.filler import FILLER
from clis import CLIS
from clis import OpenCode2 as OpenCode2Cli
from install import Package
from model import Reply, Tool

FOLDER = ".local/share/opencode"


class OpenCode(Capture):
    cli = CLIS["opencode"]
    keep = (f"{FOLDER}/opencode*.db",)
    rows: ClassVar[str] = "part"  # the table with the prompts
    path_key: ClassVar[str] = "filePath"

    def scenarios(self) -> list[Scenario]:
        headless = [self.plain, self.resume, self.tools, self.subagent, self.api_error]
        return [*headless, self.approve_and_interrupt, self.commands, self.undo, self.killed]

    def headless(self, prompt: str, flags: tuple[str, ...]) -> list[str]:
        # It would put an argument that has a space in quotes.
        return ["run", "--auto", *flags, *prompt.split(" ")]

    def stored(self) -> list[tuple[str, str]]:
        with closing(sqlite3.connect(self.rig.home / FOLDER / "opencode.db")) as database:
            return database.execute(f"select session_id, data from {self.rows}").fetchall()

    def read(self, path: str) -> Tool:
        return "read", {self.path_key: path}

    def delegate(self, task: str) -> Tool:
        return "task", {"description": "Survey", "prompt": task, "subagent_type": "general"}

    def resume(self) -> None:
        other_api = ("-m", "local/mock-coder")
        self.resume_and_fork(lambda id: ("-s", id, *other_api), lambda id: ("-s", id, "--fork"), names_parent=False)

    def tools(self) -> None:
        todos = {"todos": [{"content": "Fix the total", "status": "in_progress", "priority": "high"}]}
        edit: Tool = "edit", {self.path_key: self.cart, "oldString": " - 1", "newString": ""}
        write: Tool = "write", {self.path_key: f"{self.rig.shop}/NOTES.md", "content": "Totals are right now.\n"}
        self.use_tools([("todowrite", todos), self.read(self.cart)], [edit, write], self.read("missing.txt"))

    def subagent(self) -> None:
        parent = self.session("parent of a sub-agent")
        child = self.session("sub-agent", parent=parent, prompts=0)
        task = self.ask(child, "List the functions in cart.py", Reply(tools=[self.read(self.cart)]), "Only total.")
        self.run(parent, "Have the code surveyed", Reply(tools=[self.delegate(task)]), "It found one function.")

    def commands(self) -> None:
        session = self.session("question, /compact")
        with self.open():
            self.choose(session, ("question", question()))
            self.say(session, "Describe the data model", "A list of prices.")
            self.model.script("Describe the data model", "## Objective\n- Prices and one function.")
            self.command("/compact")
            self.say(session, "Carry on after the summary", "Carrying on.")

    def undo(self) -> None:
        session = self.session("/undo, which deletes the turn", prompts=2)
        with self.open():
            self.say(session, "Suggest a name for the module", "Call it basket.")
            self.say(session, "Suggest a worse name", Reply("Call it stuff.", recorded=False), see="Call it stuff")
            self.command("/undo", see="reverted")
            self.press("C-c")
            self.say(session, "Suggest a shorter name", "Call it bag.")


class OpenCode2(OpenCode):
    """It also uses opencode.db, which is renamed so that one home holds both versions."""

    cli = OpenCode2Cli()
    package = Package("npm", "@opencode/cli", "2.2.5")
    rows = "session_message"
    path_key = "path"

    def scenarios(self) -> list[Scenario]:
        return [scenario for scenario in super().scenarios() if scenario != self.undo]

    def delegate(self, task: str) -> Tool:
        return "subagent", {"description": "Survey", "prompt": task, "agent": "general"}

    def export_name(self, name: str) -> str:
        return name.replace("opencode.db", "opencode-v2.db")

    def finish_export(self, home: Path) -> None:
        with closing(sqlite3.connect(home / FOLDER / "opencode-v2.db", isolation_level=None)) as database:
            database.execute("update instruction_blob set value = ?", [json.dumps(FILLER)])
            database.execute("vacuum")
