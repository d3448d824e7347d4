"""Gemini CLI's sessions."""

import re
from pathlib import Path

from capture.base import Capture, Scenario, question
from capture.export import load
from capture.filler import FILLER
from clis import CLIS
from model import Reply, Tool
from wire import Json


def read(path: str) -> Tool:
    return "read_file", {"file_path": path}


def fill(value: object, key: str) -> object:
    match value:
        case dict():
            return {key: fill(inner, key) for key, inner in value.items()}
        case list():
            return [fill(item, key) for item in value]
        case str() if value.startswith("<session_context>"):
            folders = re.search(r"- \*\*Workspace Directories:\*\*\n(  - .*\n)+", value)
            return f"<session_context>\n{FILLER}\n{folders[0] if folders else ''}</session_context>"
        case str() if key == "description" and len(value) > 120:
            return FILLER
    return value


class Gemini(Capture):
    cli = CLIS["gemini"]
    keep = (".gemini/projects.json", *(f".gemini/tmp/*/{it}" for it in (".project_root", "logs.json", "chats/**/*")))

    def scenarios(self) -> list[Scenario]:
        headless = [self.plain, self.resume, self.tools, self.subagent]
        return [*headless, self.approve_and_interrupt, self.commands, self.killed]

    def headless(self, prompt: str, flags: tuple[str, ...]) -> list[str]:
        return ["--yolo", *flags, "-p", prompt]

    def chats(self) -> list[tuple[str, Path]]:
        paths = self.rig.home.glob(".gemini/tmp/*/chats/**/*.jsonl")
        return [(load(path.read_text())[0]["sessionId"], path) for path in paths]

    def stored(self) -> list[tuple[str, str]]:
        return [(id, path.read_text()) for id, path in self.chats()]

    def scrub(self, record: Json) -> Json:
        return {key: fill(value, key) for key, value in record.items()}

    def resume(self) -> None:
        def imported(id: str) -> tuple[str, ...]:
            return "--session-file", str(dict(self.chats())[id])

        self.resume_and_fork(lambda id: ("-r", id), imported, names_parent=False)

    def tools(self) -> None:
        todos = {"todos": [{"description": "Fix the total", "status": "in_progress"}]}
        edit: Tool = "replace", {"file_path": self.cart, "instruction": "Fix", "old_string": " - 1", "new_string": ""}
        write: Tool = "write_file", {"file_path": "NOTES.md", "content": "Totals are right now.\n"}
        self.use_tools([("write_todos", todos), read(self.cart)], [edit, write], read("missing.txt"))

    def subagent(self) -> None:
        parent = self.session("parent of a sub-agent")
        child = self.session("sub-agent", parent=parent, prompts=0)
        finish = Reply(tools=[("complete_task", {"result": {"response": "Only total."}})])
        task = self.ask(child, "List the functions in cart.py", Reply(tools=[read(self.cart)]), finish)
        call = Reply(tools=[("invoke_agent", {"agent_name": "generalist", "prompt": task})])
        self.run(parent, "Have the code surveyed", call, "It found one function.")

    def commands(self) -> None:
        first = self.session("API error, question, /compress")
        cleared = self.session("after /clear: /rewind (counts include the discarded turn)")
        with self.open():
            self.say(first, "Summarise the release notes", Reply(status=400), see="API Error")
            self.choose(first, ("ask_user", question(type="choice")))
            self.command("/compress", see="(?i)history compressed|compression (was|did)")
            self.say(first, "Carry on after the summary", "Carrying on.")
            self.command("/clear")
            self.say(cleared, "Suggest a name for the module", "Call it basket.")
            self.say(cleared, "Suggest a worse name", "Call it stuff.")
            self.command("/rewind", see="Stay at current")
            self.press("Up", "Enter", see="Rewind conversation")
            self.press("Enter")
            self.press("C-u")
            self.say(cleared, "Suggest a shorter name", "Call it bag.")
