#!/usr/bin/env python3
"""Check `agents` against a generated corpus, then measure it beside its yardsticks.

Needs npm (to fetch ccusage), ripgrep and GNU time. Everything runs in a home of its own, with an empty environment.
"""

import argparse
import json
import random
import resource
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from seal import sealed

HERE = Path(__file__).resolve().parent
CCUSAGE = "ccusage@20.0.24"
SESSIONS = 3000
COUNTS = ("input", "output", "cache_read", "cache_write")
GROUPINGS = ("day", "week", "month", "project", "model", "agent", "session")
# Every prompt starts with it.
COMMON_WORD = "please"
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
    def data(self) -> list[str]:
        return [str(self.path / ".claude"), str(self.path / ".codex")]

    def run(self, command: list[str]) -> subprocess.CompletedProcess[bytes]:
        env = sealed(self.path) | {"XDG_CACHE_HOME": str(self.cache), "TZ": "<-08>8"}
        # A pipe rather than /dev/null, at which some programs stop after their first match.
        done = subprocess.run(
            command, env=env, cwd=self.path, stdin=subprocess.DEVNULL, capture_output=True, check=False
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

    def drop_cache(self) -> None:
        shutil.rmtree(self.cache, ignore_errors=True)

    def seconds(self, command: list[str]) -> float:
        start = time.perf_counter()
        self.run(command)
        return time.perf_counter() - start

    def megabytes(self, command: list[str]) -> float:
        return int(self.run([find("time"), "-f", "%M", *command]).stderr.split()[-1]) / 1000


def find(program: str) -> str:
    return shutil.which(program) or sys.exit(f"the benchmark needs `{program}` on PATH")


def generate(path: Path, sessions: int, binary: Path) -> Home:
    if not (path / "truth.json").exists():
        print(f"Writing {sessions} sessions to {path}", file=sys.stderr)
        subprocess.run([sys.executable, HERE / "corpus.py", path, "--sessions", str(sessions)], check=True)
    return Home(path, binary)


def install_ccusage(folder: Path) -> list[str]:
    if not folder.exists():
        subprocess.run([find("npm"), "install", "--silent", "--prefix", folder, CCUSAGE], check=True)
    native = next(folder.glob("node_modules/@ccusage/*/bin/ccusage"))
    native.chmod(0o755)
    return [str(native), "daily", "--offline"]


def require(holds: bool, claim: str) -> None:
    print(f"{'ok' if holds else 'WRONG':6}{claim}")
    if not holds:
        sys.exit(1)


def check(home: Home, ccusage: list[str], needles: int) -> None:
    home.drop_index()
    truth, listed = home.truth(), {session["session_id"]: session for session in home.rows("list")}

    def is_exact(want: dict[str, Any]) -> bool:
        got = listed.get(want["session_id"], {})
        is_same = all(got.get(key) == want[key] for key in ("agent", "cwd", "prompts", "tool_calls"))
        is_counted = is_same and all(got["usage"][key] == want["usage"][key] for key in COUNTS)
        return bool(is_counted and got["first_prompt"] == want["first_prompt"][:1000])

    exact = sum(map(is_exact, truth))
    require(exact == len(truth) == len(listed), f"{exact} of {len(truth)} sessions exact")
    require(b"scanned" not in home.run(home.agents("list", "-v")).stderr, "a second list scans nothing")
    totals = [sum(want["usage"][key] for want in truth) for key in COUNTS]
    reports = [home.rows("usage", "--by", by) for by in GROUPINGS]
    require(
        all([sum(row[key] for row in rows) for key in COUNTS] == totals for rows in reports),
        "usage equals the truth under every --by, west of UTC",
    )
    ours = sum(row["cost_usd"] for row in reports[0])
    theirs = json.loads(home.run([*ccusage, "--json"]).stdout)["totals"]["totalCost"]
    require(abs(ours / theirs - 1) < 0.001, f"cost ${ours:,.2f}, and ccusage's ${theirs:,.2f}")
    sample = random.Random(1).sample(truth, min(needles, len(truth)))
    found = sum(
        [hit["session_id"] for hit in home.rows("search", want["needle"])] == [want["session_id"]] for want in sample
    )
    require(found == len(sample), f"{found} of {len(sample)} needles find exactly their session")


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
        self, name: str, unit: str, limit: float, ours: Callable[[], float], yardstick: Callable[[], float]
    ) -> None:
        """Takes turns between the two, so that both meet the same machine, and compares their medians."""
        pairs, are_cached = take_turns(ours, yardstick, self.runs)
        mine, theirs = (statistics.median(figures) for figures in zip(*pairs, strict=True))
        ratio, scale = mine / theirs, 1000 if unit == "ms" else 1
        self.rows += 1
        self.held += ratio <= limit
        verdict = ("" if ratio <= limit else " **short**") + ("" if are_cached else " (read from disk)")
        print(
            f"| {name} | {mine * scale:,.1f} {unit} | {theirs * scale:,.1f} {unit} | {ratio:.3g}×{verdict} | {limit}× |",
            flush=True,
        )


def timer(home: Home, command: list[str], before: Callable[[], object] = lambda: None) -> Callable[[], float]:
    def measure() -> float:
        before()
        return home.seconds(command)

    return measure


def cold_memory(home: Home) -> Callable[[], float]:
    def measure() -> float:
        home.drop_index()
        return home.megabytes(home.agents("usage", "--json"))

    return measure


def measure_append(home: Home, report: Report, listing: list[str], yardstick: Callable[[], float]) -> None:
    largest = max((home.path / want["file"] for want in home.truth()), key=lambda file: file.stat().st_size)
    size, lines = largest.stat().st_size, largest.read_bytes().splitlines(keepends=True)
    start = max(at for at, line in enumerate(lines) if b'"promptSource"' in line or b'"task_started"' in line)
    with largest.open("ab", buffering=0) as file:
        try:
            append = timer(home, listing, lambda: file.write(b"".join(lines[start:])))
            report.row("The same after a turn is appended to the largest session / `find`", "ms", 3, append, yardstick)
        finally:
            file.truncate(size)


def measure(home: Home, ccusage: list[str], report: Report) -> None:
    usage, listing = home.agents("usage", "--json"), home.agents("list", "--json", "--limit", "30")
    peer, walk = timer(home, ccusage), timer(home, [find("find"), *home.data, "-type", "f", "-printf", "%s\\n"])
    report.row("`usage --json`, empty index / ccusage", "ms", 0.5, timer(home, usage, home.drop_index), peer)
    report.row("The very first run, with no cache / ccusage", "ms", 0.55, timer(home, usage, home.drop_cache), peer)
    report.row("`usage --json`, nothing changed / ccusage", "ms", 0.05, timer(home, usage), peer)
    report.row("`list --json --limit 30`, nothing changed / `find`", "ms", 2, timer(home, listing), walk)
    measure_append(home, report, listing, walk)
    for name, word, flags in (
        ("`search` for a rare word", home.truth()[SESSIONS // 2]["needle"], []),
        ("`search --limit 20` for a common word", COMMON_WORD, ["--limit", "20"]),
    ):
        ripgrep = timer(home, [find("rg"), "-l", "-F", "-i", word, *home.data])
        report.row(f"{name} / `rg -l -F -i`", "ms", 1.5, timer(home, home.agents("search", word, *flags)), ripgrep)
    report.row("`search` for a JSON key / ccusage", "ms", 1, timer(home, home.agents("search", "timestamp")), peer)
    report.row("Peak memory, empty index / ccusage", "MB", 0.75, cold_memory(home), lambda: home.megabytes(ccusage))
    index = sum(file.stat().st_size for file in home.index_files()) / 1e6
    corpus = sum((home.path / want["file"]).stat().st_size for want in home.truth()) / 1e6
    report.row("Size of the index / the corpus", "MB", 0.03, lambda: index, lambda: corpus)


def measure_growth(large: Home, small: Home, report: Report) -> None:
    for name, arguments, is_cold in (
        ("`usage --json`, empty index", ["usage", "--json"], True),
        ("`usage --json`, nothing changed", ["usage", "--json"], False),
        ("`list --json --limit 30`", ["list", "--json", "--limit", "30"], False),
        ("`search` for a rare word", ["search", small.truth()[0]["needle"]], False),
    ):
        timers = [
            timer(home, home.agents(*arguments), home.drop_index if is_cold else lambda: None)
            for home in (large, small)
        ]
        report.row(f"Ten times the corpus / once: {name}", "ms", 12, *timers)
    report.row("Ten times the corpus / once: peak memory, empty index", "MB", 2, cold_memory(large), cold_memory(small))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, required=True)
    parser.add_argument("--work", type=Path, default=HERE.parent / "target/bench", help="keeps the corpus between runs")
    parser.add_argument("--runs", type=int, default=21, help="how many times each figure is measured")
    parser.add_argument("--needles", type=int, default=100, help="how many sessions are searched for")
    parser.add_argument("--no-growth", action="store_true", help="leave out the corpus of ten times the size, 8.4 GB")
    args = parser.parse_args()
    work, binary = args.work.resolve(), args.binary.resolve()
    home, ccusage = generate(work / "corpus", SESSIONS, binary), install_ccusage(work / "ccusage")
    check(home, ccusage, args.needles)

    print("\n| Ours / yardstick | Ours | Yardstick | Ratio | At most |\n|---|--:|--:|--:|--:|")
    report = Report(args.runs)
    measure(home, ccusage, report)
    if not args.no_growth:
        report.runs = min(args.runs, 3)
        measure_growth(generate(work / "corpus-large", 10 * SESSIONS, binary), home, report)
    print(f"\n{report.held} of {report.rows} rows hold")
    return report.held < report.rows


if __name__ == "__main__":
    sys.exit(main())
