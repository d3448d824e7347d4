"""Running `agents` and a yardstick in turn on a generated home, and comparing them."""

import json
import resource
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from seal import sealed

# A run that reads more bytes than this from disk did not find its files in the page cache.
DISK_LIMIT = 50e6
# How many such runs of a row are taken again.
RETAKES = 6


@dataclass
class Home:
    """A generated home, and a cache beside it."""

    path: Path
    binary: Path

    @property
    def cache(self) -> Path:
        return self.path.with_name(f"{self.path.name}-cache")

    @property
    def archive(self) -> Path:
        return self.path / ".local/share/agents/archive"

    @property
    def data(self) -> list[str]:
        return [str(self.path / ".claude"), str(self.path / ".codex")]

    @property
    def env(self) -> dict[str, str]:
        return sealed(self.path) | {"XDG_CACHE_HOME": str(self.cache), "TZ": "<-08>8"}

    def run(self, command: list[str]) -> subprocess.CompletedProcess[bytes]:
        # A pipe rather than /dev/null, at which some programs stop after their first match.
        done = subprocess.run(
            command, env=self.env, cwd=self.path, stdin=subprocess.DEVNULL, capture_output=True, check=False
        )
        if done.returncode:
            sys.exit(f"{command} exited {done.returncode}: {done.stderr.decode()}")
        return done

    def agents(self, *arguments: str) -> list[str]:
        return [str(self.binary), *arguments]

    def rows(self, *arguments: str) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = json.loads(self.run(self.agents(*arguments, "--json", "--strict")).stdout)
        return rows

    def truth(self) -> list[dict[str, Any]]:
        truth: list[dict[str, Any]] = json.loads((self.path / "truth.json").read_text())
        return truth

    def index_files(self) -> list[Path]:
        return list(self.cache.glob("agents/index*.sqlite*"))

    def drop_index(self) -> None:
        for file in self.index_files():
            file.unlink()

    def text_index_files(self) -> list[Path]:
        return list(self.cache.glob("agents/text-*"))

    def drop_text_index(self) -> None:
        for file in self.text_index_files():
            file.unlink()

    def drop_cache(self) -> None:
        shutil.rmtree(self.cache, ignore_errors=True)

    def drop_archive(self) -> None:
        shutil.rmtree(self.archive, ignore_errors=True)

    def seconds(self, command: list[str]) -> float:
        start = time.perf_counter()
        self.run(command)
        return time.perf_counter() - start

    def megabytes(self, command: list[str]) -> float:
        return int(self.run([find("time"), "-f", "%M", *command]).stderr.split()[-1]) / 1000

    def written(self, command: list[str]) -> int:
        """Bytes given to the system to write. GNU time counts the cache's pages, which can be of 2 MB, as wholes."""
        lines = self.run(["/bin/sh", "-c", '"$@" && grep wchar /proc/$$/io', "sh", *command]).stdout
        return int(lines.split()[-1])


def find(program: str) -> str:
    return shutil.which(program) or sys.exit(f"the benchmark needs `{program}` on PATH")


def require(holds: bool, claim: str) -> None:
    print(f"{'ok' if holds else 'WRONG':6}{claim}")
    if not holds:
        sys.exit(1)


def read_from_disk() -> int:
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_inblock * 512


def take_turns(
    ours: Callable[[], float], yardstick: Callable[[], float], runs: int
) -> tuple[list[tuple[float, float]], bool]:
    """Pairs of figures after one that warms up, and whether all found their files in the page cache.

    One run does not always fill that cache, and a pair that waits for the disk measures the disk.
    """
    ours(), yardstick()
    pairs: list[tuple[float, float]] = []
    misses = 0
    while len(pairs) < runs:
        before, pair = read_from_disk(), (ours(), yardstick())
        is_miss = read_from_disk() - before > DISK_LIMIT
        misses += is_miss
        if not is_miss or misses > RETAKES:
            pairs.append(pair)
    return pairs, misses <= RETAKES


@dataclass
class Report:
    runs: int
    rows: int = 0
    held: int = 0

    def row(
        self,
        name: str,
        unit: str,
        limit: float,
        ours: Callable[[], float],
        yardstick: Callable[[], float],
        runs: int = 0,
    ) -> None:
        """Takes turns between the two, so that both meet the same machine, and compares their medians."""
        pairs, are_cached = take_turns(ours, yardstick, runs or self.runs)
        mine, theirs = (statistics.median(figures) for figures in zip(*pairs, strict=True))
        ratio, scale = mine / theirs, 1000 if unit == "ms" else 1
        self.rows += 1
        self.held += ratio <= limit
        verdict = ("" if ratio <= limit else " **short**") + ("" if are_cached else " (read from disk)")
        print(
            f"| {name} | {mine * scale:,.1f} {unit} | {theirs * scale:,.1f} {unit} | {ratio:.3g}×{verdict} | {limit}× |",
            flush=True,
        )

    def brief_row(self, name: str, limit: float, ours: Callable[[], float], yardstick: Callable[[], float]) -> None:
        """With five times the runs, where the usual number would fit into one busy moment of the machine."""
        self.row(name, "ms", limit, ours, yardstick, 5 * self.runs)


def timer(home: Home, command: list[str], before: Callable[[], object] = lambda: None) -> Callable[[], float]:
    def measure() -> float:
        before()
        return home.seconds(command)

    return measure


def walker(home: Home) -> Callable[[], float]:
    return timer(home, [find("find"), *home.data, "-type", "f", "-printf", "%s\\n"])


@contextmanager
def appender(home: Home) -> Iterator[Callable[[], object]]:
    """Something that appends a turn to the largest session, which is afterwards cut back."""
    largest = max((home.path / want["file"] for want in home.truth()), key=lambda file: file.stat().st_size)
    size, lines = largest.stat().st_size, largest.read_bytes().splitlines(keepends=True)
    start = max(at for at, line in enumerate(lines) if b'"promptSource"' in line or b'"task_started"' in line)
    with largest.open("ab", buffering=0) as file:
        try:
            yield lambda: file.write(b"".join(lines[start:]))
        finally:
            file.truncate(size)
