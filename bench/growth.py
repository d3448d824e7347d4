#!/usr/bin/env python3
"""Show that time follows bytes: in chains of forks, and in an Aider history that grows by a turn.

Each row compares two sizes in the same run, in temporary homes with an empty environment.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from seal import sealed

RUNS = 7
WORDS = "lorem ipsum " * 70

Records = Iterator[dict[str, Any]]


def moment(turn: int) -> str:
    return f"2026-01-01T{turn // 60:02}:{turn % 60:02}:00Z"


def uuid(link: int) -> str:
    return f"01a20000-0000-4000-8000-{link:012}"


def claude(link: int) -> tuple[str, Records]:
    """A fork that copies all of its ancestors' turns, and does not say so."""

    def records() -> Records:
        for turn in range(link + 1):
            common = {"sessionId": uuid(link), "cwd": "/work", "timestamp": moment(turn)}
            yield {**common, "type": "user", "uuid": f"u{turn}", "message": {"content": WORDS}}
            usage = {"input_tokens": 10, "output_tokens": 1}
            message = {"id": f"m{turn}", "content": [{"type": "text", "text": WORDS}], "usage": usage}
            yield {**common, "type": "assistant", "uuid": f"a{turn}", "requestId": f"r{turn}", "message": message}

    return f".claude/projects/-work/{uuid(link)}.jsonl", records()


def pi(link: int) -> tuple[str, Records]:
    """A fork that names its parent, and copies its turns."""

    def records() -> Records:
        parent = {"parentSession": f"x_{uuid(link - 1)}.jsonl"} if link else {}
        yield {"type": "session", "id": uuid(link), "cwd": "/work", "timestamp": moment(link), **parent}
        for turn in range(link + 1):
            for role, usage in [("user", None), ("assistant", {"output": 1})]:
                message = {"role": role, "content": WORDS, "usage": usage}
                yield {"type": "message", "id": f"{role}{turn}", "timestamp": moment(turn), "message": message}

    return f".pi/agent/sessions/--work--/x_{uuid(link)}.jsonl", records()


class Home:
    def __init__(self, binary: Path, path: Path) -> None:
        self.binary, self.path, self.size, self.started = binary, path, 0, ""

    def append(self, name: str, text: str) -> None:
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        with (self.path / name).open("a") as file:
            self.size += file.write(text)

    def run(self, *arguments: str) -> Any:
        command = [str(self.binary), *arguments, "--json", "--strict"]
        done = subprocess.run(command, cwd=self.path, env=sealed(self.path), check=True, stdout=subprocess.PIPE)
        return json.loads(done.stdout)

    def forget(self) -> None:
        for file in self.path.glob(".cache/agents/index*"):
            file.unlink()

    def launch(self, number: int) -> None:
        self.started = f"{2000 + number // 12}-{number % 12 + 1:02}-01 10:00"
        self.append(".aider.chat.history.md", f"\n# aider chat started at {self.started}:00\n\n")

    def turn(self) -> None:
        self.append(".aider.input.history", f"\n# {self.started}:01.0\n+go\n")
        self.append(".aider.chat.history.md", f"\n#### go  \n\n{WORDS * 6}\n\n> Tokens: 9 sent, 1 received.  \n")


def listing_time(home: Home, prepare: Callable[[Home], None]) -> float:
    prepare(home)
    start = time.perf_counter()
    home.run("list", "--limit", "30")
    return time.perf_counter() - start


def compare(name: str, homes: list[Home], prepare: Callable[[Home], None], limit: float | None = None) -> bool:
    """Without a `limit`, time may grow as the bytes do."""
    pairs = [[listing_time(home, prepare) for home in homes] for _ in range(RUNS + 1)][1:]
    small, large = (statistics.median(times) for times in zip(*pairs, strict=True))
    limit = limit or homes[1].size / homes[0].size
    sizes = " and ".join(f"{home.size / 1e6:.1f} MB" for home in homes)
    print(
        f"{name}, {sizes}: {small * 1e3:.0f} ms and {large * 1e3:.0f} ms, {large / small:.1f}x (at most {limit:.0f}x)"
    )
    for home in homes:
        shutil.rmtree(home.path)
    return bool(large / small <= limit)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=Path("target/release/agents"))
    binary, holds = parser.parse_args().binary.resolve(), []
    with tempfile.TemporaryDirectory() as scratch:
        for agent in (claude, pi):
            homes = [Home(binary, Path(scratch, name)) for name in "ab"]
            for home, length in zip(homes, (30, 300), strict=True):
                for name, records in map(agent, range(length)):
                    home.append(name, "".join(json.dumps(record) + "\n" for record in records))
                counts = [(session["prompts"], session["usage"]["output"]) for session in home.run("list")]
                if counts != [(1, 1)] * length:
                    sys.exit(f"{agent.__name__}: a fork does not count just its own turn")
            holds.append(compare(f"{agent.__name__}, empty index, 30 and 300 forks", homes, Home.forget))
        homes = [Home(binary, Path(scratch, name)) for name in "ab"]
        for home, launches in zip(homes, (100, 1000), strict=True):
            for number in range(launches):
                home.launch(number)
                for _ in range(20):
                    home.turn()
        holds.append(compare("aider, one more turn, 100 and 1,000 launches", homes, Home.turn, limit=2))
    sys.exit(not all(holds))


if __name__ == "__main__":
    main()
