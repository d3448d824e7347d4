#!/usr/bin/env python3
"""Time `ps`, `status` and `list` with ten agents running, and measure what an idle `watch` costs.

The agents are stand-ins for Claude Code and Codex that hold the files, locks and screens of fixtures/live. `agents`
runs in a temporary home, and sees only the processes and the tmux server that are started here. Needs Linux.
"""

import argparse
import json
import os
import re
import shlex
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from seal import sealed

SCENES = Path(__file__).resolve().parent.parent / "fixtures/live"
AGENTS = ["claude"] * 6 + ["codex"] * 4
BYSTANDERS = 200  # other processes of the user, as on a desktop
COMMAND_LIMIT = 25.0  # milliseconds
IDLE_LIMIT = 0.5  # percent of a core
SETTLING = 8  # seconds after which `watch` has stopped looking again at what it first saw


def text(value: object) -> str:
    """A scene's file or screen: text, a document, or a list of lines or records."""
    if isinstance(value, list):
        return "".join(f"{text(line)}\n" for line in value)
    return value if isinstance(value, str) else json.dumps(value)


def stat(pid: int) -> list[str]:
    """The fields of /proc/PID/stat, from the third."""
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def cpu_seconds(pid: int) -> float:
    """The processor time of a process, and of the children that it has waited for."""
    return sum(map(int, stat(pid)[11:15])) / os.sysconf("SC_CLK_TCK")


def wait_for(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("the stand-ins did not start")
        time.sleep(0.05)


class Stage:
    """A sealed home, and what runs in it until `stack` is closed."""

    def __init__(self, binary: Path, stack: ExitStack) -> None:
        self.binary, self.stack = binary, stack
        self.home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="live"))).resolve()
        self.tmux = ["tmux", "-u", "-f", os.devnull, "-S", str(self.home / "tmux")]
        self.env = sealed(self.home, process_root=os.getpid())
        self.servers: list[int] = []
        for agent in set(AGENTS):
            (self.home / agent).symlink_to("/bin/sh")

    def start(self, *command: str) -> "subprocess.Popen[bytes]":
        process = subprocess.Popen(
            command, env=self.env, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True
        )
        self.stack.enter_context(process)
        self.stack.callback(process.kill)
        return process

    def run(self, *command: str) -> str:
        return subprocess.run(command, env=self.env, cwd=self.home, capture_output=True, text=True, check=True).stdout

    def write(self, path: Path, content: str) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)

    def add_history(self, corpus: Path) -> None:
        """Add the corpus as a second root of each agent, and index it."""
        roots = (f"roots.{it} = {json.dumps([f'~/.{it}', str(corpus / f'.{it}')])}\n" for it in set(AGENTS))
        self.write(self.home / ".config/agents/config.toml", "".join(roots))
        self.run(str(self.binary), "list", "--limit", "1")

    def add_agents(self, *, in_tmux: bool) -> None:
        if in_tmux:
            self.servers.append(self.start(*self.tmux, "-D").pid)
            wait_for((self.home / "tmux").exists)
        for number, agent in enumerate(AGENTS):
            self.add_agent(number, agent, in_tmux=in_tmux)
        wait_for(lambda: sum(row["prompts"] > 0 for row in self.running()) == len(AGENTS))
        if any(bool(row["live"]["screen"]) != in_tmux for row in self.running()):
            raise RuntimeError("a screen was not read as it should be")

    def running(self) -> list[dict[str, Any]]:
        return list(json.loads(self.run(str(self.binary), "ps", "--json")))

    def add_agent(self, number: int, agent: str, *, in_tmux: bool) -> None:
        """Act out the agent at its prompt, in a folder and with a session of its own."""
        folder = self.home / f"work/p{number}"
        captured = (SCENES / agent / "ready.json").read_text()
        for old, new in (
            (r"/home/dev/work/shop", str(folder)),
            (r"-home-dev-work-shop", re.sub(r"[^A-Za-z0-9]", "-", str(folder))),
            (r'"~/\.', f'"{self.home}/.'),
            (r"(?<=[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-)[0-9a-f]{2}", f"{number:02}"),
            (r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d+Z", f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"),
        ):
            captured = re.sub(old, new, captured)
        scene = json.loads(captured)
        states = {path: scene["files"].pop(path) for path in list(scene["files"]) if path.endswith(".json")}
        for path, content in scene["files"].items():
            self.write(Path(path), text(content))
        pane = scene["panes"][0]
        self.write(folder / "screen", f"\x1b]2;{pane['title']}\x07{text(pane['screen'])}")
        locks = "".join(f"exec 9>> {shlex.quote(lock['path'])}; flock 9; " for lock in scene.get("locks", [])[:1])
        script = f"cd {shlex.quote(str(folder))}; {locks}cat screen; PS1= exec ~/{agent}"
        if in_tmux:
            pid = int(self.run(*self.tmux, "new", "-dP", "-F", "#{pane_pid}", "-x", "140", "-y", "50", script))
        else:
            pid = self.start("sh", "-c", script).pid
        for path, state in states.items():
            self.write(Path(path).with_stem(str(pid)), text(state | {"pid": pid, "procStart": stat(pid)[19]}))

    def milliseconds(self, arguments: str, runs: int) -> float:
        """The median time of a command, from its start to its end."""
        times = []
        for _ in range(runs + 1):
            start = time.perf_counter()
            self.run(str(self.binary), *arguments.split())
            times.append(time.perf_counter() - start)
        return statistics.median(times[1:]) * 1000

    def idle_percent(self, seconds: int) -> float:
        """The share of a core that `watch` takes, with the tmux clients that it starts and the server."""
        watch = self.start(str(self.binary), "watch", "--json")
        time.sleep(SETTLING)
        pids = [watch.pid, *self.servers]
        before = sum(map(cpu_seconds, pids))
        time.sleep(seconds)
        used = sum(map(cpu_seconds, pids)) - before
        if watch.poll() is not None:
            raise ChildProcessError("watch ended")
        watch.kill()
        return used / seconds * 100


@contextmanager
def staged(binary: Path, *, in_tmux: bool) -> Iterator[Stage]:
    with ExitStack() as stack:
        stage = Stage(binary, stack)
        for _ in range(BYSTANDERS):
            stage.start("cat")
        stage.add_agents(in_tmux=in_tmux)
        yield stage


def report(name: str, figure: float, unit: str, yardstick: str) -> None:
    print(f"{name:<52}{figure:8.2f} {unit:<3} {yardstick}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, required=True)
    parser.add_argument("--corpus", type=Path, required=True, help="a generated home, which is only read")
    parser.add_argument("--runs", type=int, default=30)
    parser.add_argument("--idle-seconds", type=int, default=60)
    options = parser.parse_args()
    # Unwinds, as Ctrl-C does, so that the stand-ins are ended.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    binary, corpus, runs = options.binary.resolve(), options.corpus.resolve(), options.runs
    limit, idle_limit = f"limit {COMMAND_LIMIT:g} ms", f"limit {IDLE_LIMIT}%"

    with staged(binary, in_tmux=False) as stage:
        small = {command: stage.milliseconds(command, runs) for command in ("ps", "status work/p0")}
        stage.add_history(corpus)
        for command, before in small.items():
            name, after = command.split()[0], stage.milliseconds(command, runs)
            report(f"{name}, ten agents outside tmux, no other history", before, "ms", limit)
            report(f"{name}, the same with the corpus", after, "ms", f"{limit}; {after / before:.2f}x no history")
        outside = {command: stage.milliseconds(command, runs) for command in ("ps", "list --limit 20")}
        report("idle watch, ten agents outside tmux", stage.idle_percent(options.idle_seconds), "%", idle_limit)

    with staged(binary, in_tmux=True) as stage:
        stage.add_history(corpus)
        for command, before in outside.items():
            after = stage.milliseconds(command, runs)
            report(
                f"{command}, ten agents in tmux, with the corpus", after, "ms", f"{after / before:.2f}x outside tmux"
            )
        report("idle watch, ten agents in tmux", stage.idle_percent(options.idle_seconds), "%", idle_limit)


if __name__ == "__main__":
    main()
