"""Copilot CLI's sessions."""

from capture.base import Capture, Scenario
from capture.filler import FILLER
from clis import CLIS
from model import Reply, Tool
from wire import Json


class Copilot(Capture):
    cli = CLIS["copilot"]
    keep = tuple(f".copilot/session-state/*/{name}" for name in ("events.jsonl", "workspace.yaml", "inuse.*"))

    def scenarios(self) -> list[Scenario]:
        headless = [self.plain, self.resume, self.tools, self.subagent, self.api_error]
        return [*headless, self.approve_and_interrupt, self.killed]

    def headless(self, prompt: str, flags: tuple[str, ...]) -> list[str]:
        return ["--allow-all-tools", *flags, "-p", prompt]

    def stored(self) -> list[tuple[str, str]]:
        return [(path.parent.name, path.read_text()) for path in self.rig.home.glob(self.keep[0])]

    def scrub(self, record: Json) -> Json:
        if record["type"] == "system.message":
            record["data"]["content"] = FILLER
            record["data"].pop("contentBlocks", None)
        return record

    def resume(self) -> None:
        self.resume_and_fork(lambda id: (f"--resume={id}",), None)

    def tools(self) -> None:
        write: Tool = "create", {"path": f"{self.rig.shop}/NOTES.md", "file_text": "Totals are right now.\n"}
        self.use_tools([("view", {"path": self.cart})], [write], ("view", {"path": f"{self.rig.shop}/missing.txt"}))

    def subagent(self) -> None:
        session = self.session("sub-agent, which has no session of its own", prompts=1)
        task = "Count the files in this folder"
        call = {
            "agent_type": "general-purpose",
            "name": "count",
            "mode": "sync",
            "description": "Count",
            "prompt": task,
        }
        self.model.script(task, Reply(tools=[self.cli.shell("ls | wc -l")]), "Four files.")
        self.run(session, "Have the files counted", Reply(tools=[("task", call)]), "It counted four files.")
        session.prompts.append(task)
