"""Playing scenarios through one CLI, and working out the right answers from what was typed and served."""

import re
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import ClassVar

from clis import Cli
from install import Package
from model import Reply, Served, Tool
from rig import STARTING, Rig, Terminal, until
from wire import Json, Usage

SETTLE = 1.5  # seconds for a CLI to store what it has shown

Scenario = Callable[[], None]
Flags = Callable[[str], tuple[str, ...]]  # those that go on from the session with this id


@dataclass
class Session:
    scenario: str
    cwd: Path
    parent: "Session | None"
    overrides: Json
    prompts: list[str] = field(default_factory=list)
    id: str | None = None


class Capture(ABC):
    """The scenarios of one release. No prompt may contain another, since the mock tells them apart by their text."""

    cli: ClassVar[Cli]
    package: ClassVar[Package | None] = None  # only for a release other than the one that the live tests use
    keep: ClassVar[tuple[str, ...]]  # the files in the home that become fixtures

    def __init__(self, rig: Rig) -> None:
        self.rig, self.model = rig, rig.model
        self.sessions: list[Session] = []
        self.cart = str(rig.shop / "cart.py")

    @abstractmethod
    def scenarios(self) -> list[Scenario]: ...

    @abstractmethod
    def headless(self, prompt: str, flags: tuple[str, ...]) -> list[str]:
        """The arguments that run one prompt without a terminal."""

    def stored(self) -> Iterable[tuple[str, str]]:
        """The id and the raw text of each session, if requests do not name theirs."""
        return ()

    def sender(self, served: Served) -> str | None:
        """The id of the session that made a request, if the request says."""
        return None

    def scrub(self, record: Json) -> Json:
        """A line of a session's file, without the vendor's prompts."""
        return record

    def export_name(self, name: str) -> str:
        return name

    def finish_export(self, home: Path) -> None:  # noqa: B027 (most have nothing to do)
        """Mend what the export has disturbed."""

    def session(
        self, scenario: str, cwd: Path | None = None, parent: Session | None = None, **overrides: object
    ) -> Session:
        """Begin to book a session. `overrides` replace its expected values."""
        self.sessions.append(Session(scenario, cwd or self.rig.shop, parent, overrides))
        return self.sessions[-1]

    def ask(self, session: Session, prompt: str, *replies: Reply | str) -> str:
        session.prompts.append(prompt)
        self.model.script(prompt, *replies)
        return prompt

    def run(self, session: Session, prompt: str, *replies: Reply | str, flags: tuple[str, ...] = ()) -> None:
        fails = any(isinstance(reply, Reply) and reply.status != 200 for reply in replies)
        arguments = self.headless(self.ask(session, prompt, *replies), flags)
        self.rig.run(self.cli.id, *arguments, cwd=session.cwd, check=not fails)

    @contextmanager
    def open(self, *flags: str, cwd: Path | None = None, is_killed: bool = False) -> Iterator[None]:
        """Have the CLI in `self.terminal`, and then quit it or send it SIGKILL."""
        self.terminal = Terminal(self.rig, cwd or self.rig.shop)
        self.terminal.start(*flags)
        time.sleep(STARTING)
        yield
        (self.terminal.kill if is_killed else self.terminal.quit)()

    def say(self, session: Session, prompt: str, *replies: Reply | str, see: str | None = None) -> None:
        """Type a prompt, and wait to `see` a pattern, or else for the last reply to show or be held."""
        self.terminal.enter(self.ask(session, prompt, *replies))
        last = replies[-1]
        if isinstance(last, Reply) and not see:
            until(last.held.is_set, f"request for {prompt!r}")
        self.see(see or re.escape(last if isinstance(last, str) else "") or ".")

    def command(self, line: str, see: str = ".") -> None:
        self.terminal.enter(line)
        self.see(see)

    def press(self, *keys: str, see: str = ".") -> None:
        self.terminal.press(*keys)
        self.see(see)

    def see(self, pattern: str) -> None:
        self.terminal.expect(pattern)
        time.sleep(SETTLE)

    def id_of(self, session: Session) -> str:
        """A fork repeats its parent's prompts, so ask for the parent's id before there is one."""
        if not session.id:
            first, taken = session.prompts[0], [other.id for other in self.sessions]
            named = (
                self.sender(served) for served in self.model.ledger if served.prompt == first and served.reply.recorded
            )
            found = (id for id, text in self.stored() if first.splitlines()[-1] in text and id not in taken)
            session.id = next(named, None) or next(found, None)
        if not session.id:
            raise LookupError(f"{self.cli.id} has stored no session for {session.scenario!r}")
        return session.id

    def billed(self, served: Served) -> Usage | None:
        """The counts that the CLI should have kept of one response."""
        return served.usage if served.sent == "all" and served.reply.recorded else None

    def expected(self, session: Session) -> Json:
        id = self.id_of(session)

        def is_its(served: Served) -> bool:
            sender = self.sender(served)
            return sender == id if sender else served.prompt in session.prompts

        own = list(filter(is_its, self.model.ledger))
        counts = list(filter(None, map(self.billed, own)))
        return {
            "agent": self.cli.id,
            "session_id": id or None,
            "scenario": session.scenario,
            "cwd": str(session.cwd),
            "first_prompt": session.prompts[0],
            "parent_session_id": session.parent and self.id_of(session.parent),
            "prompts": len(session.prompts),
            "tool_calls": sum(len(served.reply.tools) for served in own if served.sent == "all"),
            "usage": {kind.name: sum(getattr(usage, kind.name) for usage in counts) for kind in fields(Usage)},
            **session.overrides,
        }

    # Scenarios that several CLIs share.

    def plain(self) -> None:
        self.run(self.session("plain"), "What does this project do?", "It totals a shopping cart.")
        odd = self.session("awkward folder name, two lines, reasoning", self.rig.odd)
        self.run(odd, 'Explain the café totals "briefly"\nand keep it to 2 lines', Reply("Sums.", "Keep it short."))

    def api_error(self) -> None:
        self.run(self.session("API error"), "Summarise the release notes", Reply(status=400))

    def resume_and_fork(self, resume: Flags, fork: Flags | None, *, names_parent: bool = True) -> None:
        first = self.session("resumed")
        self.run(first, "Name a colour for the header", "Teal.")
        self.run(first, "And one for the footer?", "Sand.", flags=resume(self.id_of(first)))
        if fork:
            second = self.session("fork", parent=first if names_parent else None)
            self.run(second, "Try a darker palette instead", "Navy and slate.", flags=fork(self.id_of(first)))

    def use_tools(self, look: list[Tool], change: list[Tool], failing: Tool) -> None:
        self.run(
            self.session("reasoning, parallel tools, changes, failing and unknown tools"),
            "Fix the off-by-one in the cart",
            Reply("I will look at the cart.", "Look at the code first.", [self.cli.shell("ls"), *look]),
            *(Reply(tools=[tool]) for tool in change),
            Reply(tools=[self.cli.shell("echo broken >&2; exit 3"), failing, ("no_such_tool", {})]),
            "The total is fixed.",
        )

    def choose(self, session: Session, asking: Tool) -> None:
        self.say(session, "Pick a currency with me", Reply(tools=[asking]), "Euro it is.", see="In USD")
        self.press("Enter", see="Euro it is")

    def approve_and_interrupt(self) -> None:
        session = self.session("interactive: approval given and refused, interruption")
        with self.open():
            self.approvals(session)
            self.say(session, "Write a long essay", Reply("Carts have a long history.", hold="end"))
            self.press(*self.cli.interrupt)

    def approvals(self, session: Session) -> None:
        cli = self.cli
        self.say(session, "Create the build folder", cli.propose("mkdir build"), "The folder exists.", see=cli.approval)
        self.press(*cli.approve, see="The folder exists")
        self.say(session, "Delete the build folder", cli.propose("rmdir build"), see=cli.approval)
        self.press(*cli.refuse)

    def killed(self) -> None:
        session = self.session("killed with SIGKILL during a reply")
        with self.open(is_killed=True):
            self.say(session, "Say hello", "Hello there.")
            self.say(session, "Refactor everything", Reply("Starting with the cart.", hold="end"))


def question(**extra: object) -> Json:
    """The arguments of a tool that asks the user to choose."""
    options = [{"label": "Euro", "description": "In EUR"}, {"label": "Dollar", "description": "In USD"}]
    return {"questions": [{"question": "Which currency?", "header": "Currency", "options": options, **extra}]}
