"""What `agents watch --json` has said, and when, and what its `--notify` command has heard."""

import json
import shlex
import subprocess
import threading
import time
from dataclasses import dataclass
from itertools import pairwise

from rig import Rig
from wire import Json

BURST = 0.05  # lines that come within this many seconds tell of one change, such as a session giving way to the next


@dataclass(frozen=True)
class View:
    """The live sessions after one line of output, which came at the monotonic time `at`."""

    at: float
    rows: list[Json]

    @property
    def state(self) -> str:
        """`idle` for no row, and for several, such as `ready+working`, what no test expects."""
        return "+".join(row["state"] for row in self.rows) or "idle"

    def __str__(self) -> str:
        def describe(row: Json) -> str:
            state = " ".join(filter(None, [row["state"], row["outcome"]]))
            return f"{state} by {row['live']['evidence']} in {row['session_id'] or 'no session'}"

        return " and ".join(map(describe, self.rows)) or "idle"


class Watch:
    """Runs until the rig ends."""

    def __init__(self, rig: Rig, agents: list[str]) -> None:
        self.views = [View(time.monotonic(), [])]
        self._heard, self._taken = rig.root / "heard", 0
        self._heard.touch()
        notify = f'echo "$AGENTS_EVENT" "$AGENTS_OUTCOME$AGENTS_QUESTION" >> {shlex.quote(str(self._heard))}'
        command = [*agents, "watch", "--json", "--notify", notify]
        self.process = subprocess.Popen(command, cwd=rig.home, env=rig.env, stdout=subprocess.PIPE, text=True)
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        rows: list[Json] = []
        for line in self.process.stdout or ():
            row = json.loads(line)
            rows = [old for old in rows if old["id"] != row["id"] and old["instance_id"] != row["instance_id"]]
            rows += [] if row["state"] == "idle" else [row]
            self.views.append(View(time.monotonic(), rows))

    def heard(self) -> list[str]:
        """The notifications since the last call, such as `finished done`, or `waiting` and the question."""
        lines = self._heard.read_text().splitlines()[self._taken :]
        self._taken += len(lines)
        return [line.strip() for line in lines]

    def since(self, start: float) -> list[View]:
        """The view at `start`, and the view after each later change."""
        if self.process.poll() is not None:
            raise ChildProcessError(f"agents watch exited with {self.process.returncode}")
        views = list(self.views)
        lasting = [view for view, after in pairwise(views) if after.at - view.at > BURST] + views[-1:]
        return [view for view in lasting if view.at <= start][-1:] + [view for view in lasting if view.at > start]
