"""A resumed session is paired before its next prompt, and a turn that has lost its terminal can be rejoined."""

import shlex
import time

import processes
from cases.subject import Subject
from rig import STARTING, Terminal
from states import Step, release


def resumed(subject: Subject) -> None:
    """The older of two sessions, by the CLI's own command in tmux and by `agents resume` outside."""
    wanted = subject.talk("Explain the tax rules", "Tax is added last.")
    subject.talk("Explain the discounts", "Tax is added last.")
    watch = subject.watch()
    own = subject.output("resume", wanted, "--print").strip().split(" && ")[-1]
    for line, is_shown in (own, True), (shlex.join([subject.binary, "resume", wanted]), False):
        terminal = Terminal(subject.rig, subject.rig.shop, shown=is_shown)
        terminal.enter(line)
        terminal.expect("Tax is added last")
        time.sleep(STARTING)
        name = "resumed in tmux" if is_shown else "resumed outside"
        subject.expect(Step(name, time.monotonic(), "ready", lambda row: row["session_id"] == wanted), watch)
        terminal.quit()


def daemon(subject: Subject) -> None:
    watch = subject.watch()
    first = subject.open()
    reply = subject.begin(first, "Refactor everything", "Starting with the cart.")
    subject.expect(Step("turn", time.monotonic(), "working"), watch)
    session = watch.views[-1].rows[0]["session_id"]
    close(first, watch.views[-1].rows[0]["live"]["pid"])
    subject.expect(Step("terminal gone", time.monotonic(), "working", lambda row: row["live"]["attachable"]), watch)

    second = Terminal(subject.rig, subject.rig.shop)
    second.enter(shlex.join([subject.binary, "resume", session]))
    second.expect("Refactor everything")
    subject.expect(Step("rejoined", time.monotonic(), "working", lambda row: row["live"]["pane"] == second.pane), watch)
    subject.expect(Step("its end", release(reply), "ready", outcome="done"), watch)

    reply = subject.begin(second, "Now test it", "The tests pass.")
    subject.expect(Step("next turn", time.monotonic(), "working"), watch)
    close(second, watch.views[-1].rows[0]["live"]["pid"])
    subject.expect(Step("terminal gone again", time.monotonic(), "working", lambda row: row["live"]["shared"]), watch)
    subject.expect(Step("its end with no terminal", release(reply), "idle", outcome="done"), watch)


def close(terminal: Terminal, client: int) -> None:
    """Kill the client and its launcher, and leave the daemon that it has started."""
    below = processes.descendants(client)
    processes.kill([pid for pid in processes.descendants(terminal.pid) if pid not in below])
