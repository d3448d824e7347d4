"""The real CLI goes on with a session that it had lost, once `agents resume` has restored it."""

import os
import shlex
import time
from pathlib import Path

import processes
from cases.subject import Subject
from rig import STARTING, Terminal, until


def restored(subject: Subject) -> None:
    rig = subject.rig
    idle = Terminal(rig, rig.shop)  # starts tmux, which must outlive the rest
    bystanders = processes.descendants(os.getpid())
    session = subject.talk("Explain the tax rules", "Tax is added last.")
    # A daemon would still have the session in its memory.
    processes.kill([pid for pid in processes.descendants(os.getpid()) if pid not in bystanders])
    subject.output("archive")
    lost = [path for path in rig.home.rglob("*") if is_lost(path.relative_to(rig.home), session) and path.is_file()]
    for path in lost:
        path.unlink()
    assert [row["stored"] for row in subject.rows("list")] == ["archive"], lost

    idle.enter(shlex.join([subject.binary, "resume", session]))
    idle.expect("Restore its files")
    idle.enter("y")
    idle.expect("Tax is added last")
    time.sleep(STARTING)
    subject.begin(idle, "And the discounts?", "Discounts come first.").released.set()
    until(lambda: [row for row in subject.rows("ps") if row["outcome"]], "end of the turn", pause=0.5)
    rows = [(row["session_id"], row["stored"], row["prompts"]) for row in subject.rows("list")]
    assert rows == [(session, "agent", 2)], rows
    subject.say(f"lost {len(lost)} files, and went on with the restored session")


def is_lost(path: Path, session: str) -> bool:
    """The session's files, and the CLI's own databases, which could stand in for them."""
    return "agents" not in path.parts and (session in str(path) or ".sqlite" in path.name)
