"""Aider's sessions."""

from capture.base import Capture, Scenario, Session
from clis import CLIS
from model import Reply


def block(name: str, old: str, new: str) -> str:
    return f"{name}\n```\n<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n```\n\n"


class Aider(Capture):
    cli = CLIS["aider"]
    keep = ("work/*/.aider.chat.history.md", "work/*/.aider.input.history")

    def scenarios(self) -> list[Scenario]:
        self.model.cache_reads = False  # it counts those with the rest, and rounds from 1,000 up
        return [self.plain, self.edits, self.lookalikes, self.api_error, self.commands, self.streamed]

    def headless(self, prompt: str, flags: tuple[str, ...]) -> list[str]:
        return ["--yes-always", "--no-stream", *flags, "-m", prompt]

    def id_of(self, session: Session) -> str:
        return ""

    def edits(self) -> None:
        edit = block("cart.py", "    return sum(prices) - 1\n", "    return sum(prices)\n")
        answer = "Fixing it.\n\n" + edit + block("NOTES.md", "", "Totals are right now.\n")
        self.run(self.session("edit and commit"), "Fix the off-by-one", answer, flags=("cart.py",))
        wrong = block("cart.py", "no such line\n", "other\n")
        self.run(self.session("failed edit, retried"), "Rename the total", wrong, "That failed.", flags=("cart.py",))

    def lookalikes(self) -> None:
        answer = "Test the drift.\n\n#### A heading from the model\n\n> A quote from the model\n\nThat is all."
        session = self.session("restored history, and a reply that looks like a prompt and a notice")
        self.run(session, "Remind me of the plan", answer, flags=("--restore-chat-history",))

    def commands(self) -> None:
        session = self.session("/add, /clear, /ask")
        with self.open("--no-stream"):
            self.say(session, "Name one risk in the cart", "Floats drift.")
            self.command("/add cart.py")
            self.command("/clear")
            self.command("/ask " + self.ask(session, "List the next steps", "Ship it."), see="Ship it")

    def streamed(self) -> None:
        session = self.session("streamed, so counts are estimates: approval, interruption, SIGKILL", usage=None)
        with self.open(is_killed=True):
            self.say(session, "Create the build folder", self.cli.propose("mkdir build"), see=self.cli.approval)
            self.press(*self.cli.approve)
            self.say(session, "Write a long essay", Reply("Carts have a long history.", hold="end"))
            self.press(*self.cli.interrupt)
            self.say(session, "Refactor everything", Reply("Starting with the cart.", hold="end"))
