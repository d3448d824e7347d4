"""pi's sessions."""

from capture.base import Capture, Scenario
from clis import CLIS
from model import Tool


class Pi(Capture):
    cli = CLIS["pi"]
    keep = (".pi/agent/sessions/*/*.jsonl",)

    def scenarios(self) -> list[Scenario]:
        return [self.plain, self.resume, self.tools, self.api_error, self.killed]

    def headless(self, prompt: str, flags: tuple[str, ...]) -> list[str]:
        return [*self.cli.flags, *flags, "-p", prompt]

    def stored(self) -> list[tuple[str, str]]:
        return [(path.stem.partition("_")[2], path.read_text()) for path in self.rig.home.glob(self.keep[0])]

    def resume(self) -> None:
        self.resume_and_fork(lambda id: ("--session", id), lambda id: ("--fork", id))

    def tools(self) -> None:
        write: Tool = "write", {"path": "NOTES.md", "content": "Totals are right now.\n"}
        self.use_tools([("read", {"path": "cart.py"})], [write], ("read", {"path": "missing.txt"}))
