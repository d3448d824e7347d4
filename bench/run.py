#!/usr/bin/env python3
"""Check `agents` against a generated corpus, then measure it beside its yardsticks.

Needs npm (to fetch ccusage), ripgrep, zstd and GNU time. Everything runs in a home of its own, with an empty environment.
"""

import argparse
import json
import random
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import archiving
import finding
from harness import Home, Report, appender, find, require, timer, walker

HERE = Path(__file__).resolve().parent
CCUSAGE = "ccusage@20.0.24"
SESSIONS = 3000
COUNTS = ("input", "output", "cache_read", "cache_write")
GROUPINGS = ("day", "week", "month", "project", "model", "agent", "session")
# Every prompt starts with it.
COMMON_WORD = "please"


def generate(path: Path, sessions: int, binary: Path) -> Home:
    if not (path / "truth.json").exists():
        print(f"Writing {sessions} sessions to {path}", file=sys.stderr)
        subprocess.run([sys.executable, HERE / "corpus.py", path, "--sessions", str(sessions)], check=True)
    # Or a search would have the text index built while other rows are measured.
    (path / ".config/agents").mkdir(parents=True, exist_ok=True)
    (path / ".config/agents/config.toml").write_text("search.background = false\n")
    return Home(path, binary)


def install_ccusage(folder: Path) -> list[str]:
    if not folder.exists():
        subprocess.run([find("npm"), "install", "--silent", "--prefix", folder, CCUSAGE], check=True)
    native = next(folder.glob("node_modules/@ccusage/*/bin/ccusage"))
    native.chmod(0o755)
    return [str(native), "daily", "--offline"]


def check(home: Home, ccusage: list[str], needles: int) -> None:
    home.drop_index()
    home.drop_archive()
    home.drop_text_index()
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
    blocks = home.rows("usage", "--by", "block", "--agent", "claude")
    peers = json.loads(home.run([ccusage[0], "claude", "blocks", "--offline", "--json"]).stdout)["blocks"]
    mine = [(row["key"], sum(row[key] for key in COUNTS), round(row["cost_usd"], 2)) for row in blocks]
    wanted = [
        (it["startTime"].replace(".000", ""), it["totalTokens"], round(it["costUSD"], 2))
        for it in peers
        if not it["isGap"]
    ]
    require(mine == wanted, f"{len(set(mine) & set(wanted))} of {len(wanted)} five-hour blocks are ccusage's")
    sample = random.Random(1).sample(truth, min(needles, len(truth)))
    found = sum(
        [hit["session_id"] for hit in home.rows("search", want["needle"])] == [want["session_id"]] for want in sample
    )
    require(found == len(sample), f"{found} of {len(sample)} needles find exactly their session")


def cold_memory(home: Home) -> Callable[[], float]:
    def measure() -> float:
        home.drop_index()
        return home.megabytes(home.agents("usage", "--json"))

    return measure


def measure(home: Home, ccusage: list[str], report: Report) -> None:
    usage, listing = home.agents("usage", "--json"), home.agents("list", "--json", "--limit", "30")
    peer, walk = timer(home, ccusage), walker(home)
    report.row("`usage --json`, empty index / ccusage", "ms", 0.5, timer(home, usage, home.drop_index), peer)
    report.row("The very first run, with no cache / ccusage", "ms", 0.55, timer(home, usage, home.drop_cache), peer)
    report.row("`usage --json`, nothing changed / ccusage", "ms", 0.05, timer(home, usage), peer)
    report.brief_row("`list --json --limit 30`, nothing changed / `find`", 2, timer(home, listing), walk)
    with appender(home) as append:
        name = "The same after a turn is appended to the largest session / `find`"
        report.brief_row(name, 3, timer(home, listing, append), walk)
    for name, word, flags in (
        ("`search` for a rare word", home.truth()[SESSIONS // 2]["needle"], []),
        ("`search --limit 20` for a common word", COMMON_WORD, ["--limit", "20"]),
    ):
        ripgrep = finding.ripgrep(home, word)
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
        report.row(f"Ten times the corpus / once: {name}", "ms", 12, timers[0], timers[1])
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
    finding.measure(home, ccusage, report)
    home.drop_text_index()
    archiving.measure(home, report)
    if not args.no_growth:
        report.runs = min(args.runs, 3)
        large = generate(work / "corpus-large", 10 * SESSIONS, binary)
        measure_growth(large, home, report)
        finding.measure_growth(large, report)
        archiving.measure_growth(large, home, report)
    print(f"\n{report.held} of {report.rows} rows hold")
    return report.held < report.rows


if __name__ == "__main__":
    sys.exit(main())
