"""An agent that runs one prompt and exits has not been killed."""

import shlex
import time

from cases.subject import Subject
from model import Reply
from rig import Terminal, until
from states import Step, release


def one_shot(subject: Subject) -> None:
    watch, terminal = subject.watch(), Terminal(subject.rig, subject.rig.shop, shown=False)
    prompt, reply = "Describe the project", Reply("It totals a cart.", hold="end")
    subject.rig.model.script(prompt, reply)
    terminal.enter(shlex.join([subject.cli.id, *subject.cli.one_shot, prompt]))
    until(reply.held.is_set, "request")
    subject.expect(Step("one prompt", time.monotonic(), "working"), watch)
    subject.expect(Step("its exit", release(reply), "idle", by_way_of="ready", outcome="done"), watch)
