"""Takes one CLI through every state, and checks what `agents watch` shows at each step."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import processes
from clis import CHOICES, QUESTION
from model import Reply
from rig import STARTING, Rig, Terminal, until
from watch import View, Watch
from wire import Json

TIMEOUT = 15  # seconds until a state that has not shown is wrong; the first may have to wait for its adapter to compile
STEADY = 2  # seconds for which a state must then last


@dataclass(frozen=True)
class Step:
    """Something that happened at the monotonic time `at`, and the state that must follow."""

    name: str
    at: float
    state: str
    is_right_session: Callable[[Json], bool] = lambda _: True
    by_way_of: str | None = None  # a state that the CLI itself may pass through
    outcome: str | None = None  # of the turn that it ends
    question: str | None = None  # None if it cannot be seen


@dataclass(frozen=True)
class Result:
    heard: list[str]
    seconds: float
    is_guess: bool
    fault: str | None


def check(step: Step, watch: Watch) -> Result:
    """The state must come with no other before it, as the only row, and stay. An end or a question is notified once."""

    def is_right(view: View) -> bool:
        has_outcome = all(row["outcome"] == step.outcome for row in view.rows)
        return view.state == step.state and has_outcome and all(map(step.is_right_session, view.rows))

    while not any(map(is_right, watch.since(step.at))) and time.monotonic() < step.at + TIMEOUT:
        time.sleep(0.05)
    time.sleep(STEADY)
    views = watch.since(step.at)
    first = next((n for n, view in enumerate(views) if is_right(view)), len(views) - 1)
    is_direct = all(view.state in (views[0].state, step.by_way_of, step.state) for view in views[:first])
    story = ", then ".join(f"{view} ({view.at - step.at:+.2f} s)" for view in views)
    heard = watch.heard()
    if step.state == "waiting":
        wanted = [f"waiting {step.question or ''}".strip()]
    else:
        wanted = [f"finished {step.outcome}"] if step.outcome else []
    fault = None if is_direct and all(map(is_right, views[first:])) else f"wanted {step.state}, but saw {story}"
    return Result(
        heard=heard,
        seconds=max(0, views[first].at - step.at),
        is_guess=any(row["live"]["guess"] for row in views[first].rows),
        fault=fault or (None if heard == wanted else f"wanted the notifications {wanted} for {story}"),
    )


class Tour:
    """Each part acts and yields what must show, and goes on once that has been checked."""

    def __init__(self, rig: Rig, terminal: Terminal, watch: Watch) -> None:
        self.cli, self.model, self.terminal, self.watch = rig.cli, rig.model, terminal, watch
        self.is_shown = terminal.socket == rig.socket
        self.pipe = rig.shop / "pipe"  # a command that reads it runs until `end_command`
        os.mkfifo(self.pipe)
        self.cli.slow_down_start(rig.home)
        self.bystanders = processes.descendants(os.getpid())

    def steps(self) -> Iterator[Step]:
        turns = self.answer, self.fail, self.slow_tool, self.approve, self.refuse, self.question, self.interrupt
        for part in self.start, *turns, self.clear, self.kill:
            yield from part()

    def ask(self, prompt: str, held: Reply, *rest: Reply | str) -> float:
        """Type a prompt, wait until the model holds its reply, and return the time of the Enter."""
        self.model.script(prompt, held, *rest)
        entered = self.terminal.enter(prompt)
        until(held.held.is_set, f"request for {prompt!r}")
        return entered

    def respond(self, prompt: str, reply: Reply) -> float:
        """Type a prompt, and return the time at which the model gave its reply, a while later."""
        reply.hold = "start"
        self.ask(prompt, reply, "That is settled.")
        time.sleep(STEADY)
        return release(reply)

    def end_command(self) -> float:
        def close_pipe() -> bool:
            with suppress(OSError):  # it has no reader yet
                os.close(os.open(self.pipe, os.O_WRONLY | os.O_NONBLOCK))
                return True
            return False

        until(close_pipe, "command that reads the pipe")
        return time.monotonic()

    def asking(self, name: str, at: float, command: str) -> Step:
        self.terminal.expect(rf"(?s){command}.*{self.cli.approval}|{self.cli.approval}.*{command}")
        return Step(name, at, "waiting", question=self.cli.asks.format(command) if self.is_shown else None)

    def start(self) -> Iterator[Step]:
        self.terminal.start()
        yield Step("start", time.monotonic(), "ready")
        started = time.monotonic()
        time.sleep(STARTING - STEADY)
        yield Step("loaded", started, "ready")

    def answer(self) -> Iterator[Step]:
        prompt, reply = "Say hello", Reply("Hello there.", hold="end")
        self.ask(prompt, reply)
        # Timed from the request, since a CLI may load for seconds before it takes up its first prompt.
        yield Step("first turn", time.monotonic(), "working")
        yield Step("first reply", release(reply), "ready", outcome="done")
        reply = Reply("It totals a cart.", hold="end")
        yield Step("working", self.ask("Describe the project", reply), "working")
        yield Step("ready", release(reply), "ready", lambda row: row["first_prompt"] == prompt, outcome="done")

    def fail(self) -> Iterator[Step]:
        prompt = "Do the impossible"
        self.model.script(prompt, Reply(status=400))
        entered = self.terminal.enter(prompt)
        yield Step(
            "API error", entered, "ready", lambda row: "told to fail" in row["live"]["error"], "working", "failed"
        )

    def slow_tool(self) -> Iterator[Step]:
        if self.cli.shell_tool:
            reply = Reply(tools=[self.cli.shell(f"cat {self.pipe.name}")])
            yield Step("slow tool", self.respond("Read from the pipe", reply), "working")
            yield Step("after the tool", self.end_command(), "ready", outcome="done")

    def approve(self) -> Iterator[Step]:
        if self.cli.approval:
            command = f"mkdir build && cat {self.pipe.name}"
            yield self.asking("waiting", self.respond("Create the build folder", self.cli.propose(command)), command)
            yield Step("approved", self.terminal.press(*self.cli.approve), "working")
            yield Step("after the command", self.end_command(), "ready", outcome="done")

    def refuse(self) -> Iterator[Step]:
        if self.cli.approval:
            command = "rmdir build"
            yield self.asking(
                "asked again", self.respond("Delete the build folder", self.cli.propose(command)), command
            )
            # Aider proposes commands only after its reply.
            outcome = "interrupted" if self.cli.shell_tool else "done"
            yield Step("refused", self.terminal.press(*self.cli.refuse), "ready", by_way_of="working", outcome=outcome)

    def question(self) -> Iterator[Step]:
        if self.cli.question_tool:
            name, keys = self.cli.question_tool
            question = {"question": QUESTION, "header": "Currency", "options": CHOICES, **keys}
            asked = self.respond("Choose with me", Reply(tools=[(name, {"questions": [question]})]))
            labels = [choice["label"] for choice in CHOICES]
            yield Step(
                "question", asked, "waiting", lambda row: row["live"]["choices"][:2] == labels, question=QUESTION
            )
            self.terminal.expect(CHOICES[1]["label"])
            yield Step("answered", self.terminal.press("Enter"), "ready", by_way_of="working", outcome="done")

    def interrupt(self) -> Iterator[Step]:
        self.ask("Write a long essay", Reply("Carts have a long history.", hold="end"))
        time.sleep(STEADY)
        yield Step("Esc", self.terminal.press(*self.cli.interrupt), "ready", outcome="interrupted")
        if self.cli.shell_tool:
            self.respond("Wait for the pipe", Reply(tools=[self.cli.shell(f"cat {self.pipe.name}")]))
            time.sleep(STEADY)
            yield Step("Esc in a tool", self.terminal.press(*self.cli.interrupt), "ready", outcome="interrupted")
        self.ask("Think it over", Reply("Well.", hold="start"))
        time.sleep(STEADY)
        yield Step("early Esc", self.terminal.press(*self.cli.interrupt), "ready", outcome="interrupted")
        # Some put the prompt back into the input box.
        self.terminal.press("C-u")

    def clear(self) -> Iterator[Step]:
        if not self.cli.clear:
            return
        old = [row["session_id"] for row in self.watch.views[-1].rows]
        yield Step("/clear", self.terminal.enter(self.cli.clear), "ready", lambda row: row["session_id"] not in old)
        prompt, reply = "Explain the tax rules", Reply("Tax is added last.", hold="end")
        self.ask(prompt, reply)
        time.sleep(STEADY)
        yield Step("next turn", release(reply), "ready", lambda row: row["first_prompt"] == prompt, outcome="done")

    def kill(self) -> Iterator[Step]:
        self.ask("Refactor everything", Reply("Starting with the cart.", hold="end"))
        time.sleep(STEADY)
        # A daemon goes too, for it would carry the turn on.
        victims = [pid for pid in processes.descendants(os.getpid()) if pid not in self.bystanders]
        killed = time.monotonic()
        processes.kill(victims)
        yield Step("SIGKILL", killed, "idle", outcome="exited")


def release(reply: Reply) -> float:
    reply.released.set()
    return time.monotonic()
