"""The `agents` under test, in the rig of one CLI."""

import json
import subprocess
import time
from pathlib import Path

from model import Reply
from rig import PATIENCE, STARTING, Rig, Terminal, until
from states import Step, check
from watch import Watch
from wire import Json


class Subject:
    def __init__(self, rig: Rig, binary: Path, clis: Path) -> None:
        self.rig, self.cli, self.binary, self.clis = rig, rig.cli, str(binary), clis

    def say(self, text: str) -> None:
        print(f"{self.cli.id}, {text}", flush=True)

    def output(self, *arguments: str) -> str:
        """What a command prints. It must succeed, and without a warning."""
        done = subprocess.run(
            [self.binary, *arguments],
            cwd=self.rig.home,
            env=self.rig.env,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
            check=False,
        )
        assert not done.returncode and "warning" not in done.stderr.lower(), done
        return done.stdout

    def rows(self, *arguments: str) -> list[Json]:
        rows: list[Json] = json.loads(self.output(*arguments, "--json"))
        return rows

    def watch(self) -> Watch:
        return Watch(self.rig, [self.binary])

    def expect(self, step: Step, watch: Watch) -> None:
        result = check(step, watch)
        assert not result.fault, f"{step.name}: {result.fault}; heard {result.heard}"
        self.say(f"{step.name}: {watch.views[-1]}; heard {result.heard}")

    def open(self, *flags: str) -> Terminal:
        """A tmux pane in which the CLI takes a prompt."""
        terminal = Terminal(self.rig, self.rig.shop)
        terminal.start(*flags)
        time.sleep(STARTING)
        return terminal

    def begin(self, terminal: Terminal, prompt: str, text: str) -> Reply:
        """Type a prompt, and wait until the model holds the end of its reply."""
        reply = Reply(text, hold="end")
        self.rig.model.script(prompt, reply)
        terminal.enter(prompt)
        until(reply.held.is_set, f"request for {prompt!r}")
        return reply

    def talk(self, prompt: str, text: str, *flags: str) -> str:
        """Have a session of one turn, quit, and return its `session_id`."""
        terminal = self.open(*flags)
        self.begin(terminal, prompt, text).released.set()
        done = until(lambda: [row for row in self.rows("ps") if row["outcome"]], "end of the turn", pause=0.5)
        assert [row["outcome"] for row in done] == ["done"], done
        time.sleep(1)
        terminal.quit()
        return str(done[0]["session_id"])
