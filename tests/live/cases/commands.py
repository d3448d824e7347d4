"""A sub-command that runs no session is no row."""

import re
import shlex
import sys
import time
from pathlib import Path

import processes
from cases import freeze
from cases.subject import Subject
from rig import STARTING, Terminal, until


def listed_commands(subject: Subject) -> list[str]:
    """The names in the list of commands that `--help` prints, without their aliases."""
    cli = subject.cli.id
    text = subject.rig.run("sh", "-c", f"{cli} --help 2>&1")
    section = re.search(r"^(?:Commands:|SUBCOMMANDS)\n(.*?)(?:\n\n|\Z)", text, re.MULTILINE | re.DOTALL)
    names = re.findall(rf"^  (?:{cli} )?(?!{cli} )([a-z][\w|-]*)", section[1] if section else "", re.MULTILINE)
    return [name for spellings in names for name in spellings.split("|")]


def commands(subject: Subject) -> None:
    """Each is stopped as it starts, since most would exit before they could be seen."""
    names = listed_commands(subject)
    assert names, "--help lists no commands"
    terminal = Terminal(subject.rig, subject.rig.shop)
    terminal.enter(shlex.join([sys.executable, freeze.__file__, subject.cli.id, *names]))
    terminal.expect(freeze.DONE)
    time.sleep(STARTING)
    pids = {int(pid): name for pid, name in re.findall(r"(\d+)=(\S*)", terminal.screen())}
    assert len(pids) == len(names) + 1, terminal.screen()
    shown = sorted(pids[row["live"]["pid"]] for row in subject.rows("ps"))
    assert shown == sorted(["", *filter(subject.cli.agent_commands.__contains__, names)]), shown
    subject.say(f"of {len(names)} sub-commands, these are rows: {shown[1:]}")


def menu(subject: Subject) -> None:
    """One that stays open, after a session whose title and screen it inherits."""
    subject.talk("Say hello", "Hello there.")
    terminal = Terminal(subject.rig, subject.rig.shop)
    terminal.start()
    time.sleep(STARTING)
    terminal.quit()
    line = f"{subject.cli.id} {subject.cli.menu_command}"
    terminal.enter(line)
    time.sleep(STARTING)
    running = [Path(f"/proc/{pid}/comm").read_text().strip() for pid in processes.descendants(terminal.pid)]
    assert running, terminal.screen()
    until(lambda: not subject.rows("ps"), "empty ps", seconds=STARTING)
    subject.say(f"`{line}` runs as {running}, and is no row")
