"""The real CLIs get another agent's session: through the MCP server, and by a handoff."""

import json
import shlex
import time

from cases.subject import Subject
from clis import CLIS, write
from install import PACKAGES, install
from model import Reply
from rig import STARTING, Terminal, until

GOAL, FINDING = "Why are customers charged twice", "The retry lacks an idempotency key."


def recalled(subject: Subject) -> None:
    rig, prompt = subject.rig, "What did we learn about double charging?"
    records = [
        {"type": "session", "id": "earlier", "cwd": str(rig.shop), "timestamp": "2026-12-01T10:00:00Z"},
        {"type": "message", "id": "a", "message": {"role": "user", "content": GOAL}},
        {"type": "message", "id": "b", "message": {"role": "assistant", "content": FINDING}},
    ]
    write(rig.home / ".pi/agent/sessions/--shop--/x_earlier.jsonl", "".join(json.dumps(it) + "\n" for it in records))
    # A CLI gives a server only some of its variables, so the seal is put back by what it finds on PATH.
    seal = [f"{name}={value}" for name, value in rig.env.items() if name.startswith("AGENTS_")]
    wrapper = rig.root / "bin/agents"
    write(wrapper, f'#!/bin/sh\nexec {shlex.join(["env", *seal, subject.binary])} "$@"\n')
    wrapper.chmod(0o755)
    rig.run("sh", "-c", subject.output("mcp", "--print", subject.cli.id))

    question = {"question": "customers charging twice, retries"}
    rig.model.script(prompt, *subject.cli.use_mcp("mcp__agents__recall", question), "It was the retry.")
    terminal = subject.open(*subject.cli.flags, *subject.cli.allow_mcp("agents"))
    terminal.enter(prompt)
    terminal.expect("It was the retry")
    assert rig.model.has_seen("pi::earlier") and rig.model.has_seen(FINDING), terminal.screen()
    found = [row["id"] for row in subject.rows("recall", "idempotency")]
    assert found == ["pi::earlier"], found
    subject.say("called `recall`, and its model got pi's session")


def handed_off(subject: Subject) -> None:
    rig, codex = subject.rig, CLIS["codex"]
    programs = install(PACKAGES[codex.id], subject.clis)
    rig.env |= codex.configure(rig.home, rig.model.url, [rig.shop]) | {"PATH": f"{programs}:{rig.env['PATH']}"}
    session = subject.talk(GOAL, FINDING)
    rig.model.aside = codex.aside
    rig.model.script("Reading the rest", Reply("I will add the key."))
    terminal = Terminal(rig, rig.home)
    terminal.enter(shlex.join([subject.binary, "handoff", session, "--to", codex.id]))
    terminal.expect("I will add the key")
    brief = subject.output("handoff", session).strip()
    assert FINDING in brief and rig.model.has_seen(brief), brief
    time.sleep(STARTING / 3)
    [row] = until(lambda: subject.rows("list", "--agent", codex.id), "session of Codex's", pause=0.5)
    assert row["cwd"] == str(rig.shop), row
    subject.say(f"handed to Codex, whose model got all {len(brief)} characters of the brief")
