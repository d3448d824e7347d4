"""Refreshing one changed conversation in a constructed Cursor store of 2 GB, beside the same in one of 20 MB."""

import argparse
import json
import sqlite3
import sys
import tempfile
from collections.abc import Callable
from contextlib import closing
from itertools import count
from pathlib import Path

from harness import Home, Report, require, timer

MESSAGES, MESSAGE_BYTES, MEMORY_LIMIT_MB = 50, 20_000, 150


def converse(store: Path, sessions: range, messages: int) -> None:
    store.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(store)) as database, database:
        database.execute("CREATE TABLE IF NOT EXISTS cursorDiskKV (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)")
        for session in sessions:
            headers = [{"bubbleId": f"{session}-{place}", "type": 1 + place % 2} for place in range(messages)]
            text = {"text": "word " * (MESSAGE_BYTES // 5)}
            rows: list[tuple[str, object]] = [(f"bubbleId:{session}:{it['bubbleId']}", it | text) for it in headers]
            rows.append((f"composerData:{session}", {"createdAt": 1798e9, "fullConversationHeadersOnly": headers}))
            database.executemany("INSERT INTO cursorDiskKV VALUES (?, ?)", [(k, json.dumps(v)) for k, v in rows])


def prepare(home: Home, sessions: int) -> Callable[[], None]:
    """Fill and index a store, and return what adds a turn to one of its conversations."""
    store, lengths = home.path / ".config/Cursor/User/globalStorage/state.vscdb", count(MESSAGES + 2, 2)
    converse(store, range(sessions), MESSAGES)
    peak = home.megabytes(home.agents("list"))
    require(
        peak < MEMORY_LIMIT_MB, f"{store.stat().st_size / 1e6:,.0f} MB are first indexed in {peak:.0f} MB of memory"
    )
    prompts = [session["prompts"] for session in home.rows("list")]
    require(prompts == [MESSAGES // 2] * sessions, f"{len(prompts)} of {sessions} sessions are listed")
    return lambda: converse(store, range(1), next(lengths))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, required=True)
    binary, report = parser.parse_args().binary.resolve(), Report(7)
    with tempfile.TemporaryDirectory() as scratch:
        large, small = Home(Path(scratch, "large"), binary), Home(Path(scratch, "small"), binary)
        change, change_small, listing = prepare(large, 2000), prepare(small, 20), large.agents("list", "--limit", "1")
        change()
        peak = large.megabytes(listing)
        require(peak < MEMORY_LIMIT_MB, f"one change is read in {peak:.0f} MB of memory")
        timers = timer(large, listing, change), timer(small, listing, change_small)
        report.row("One changed conversation, in 2 GB / in 20 MB", "ms", 3, *timers)
    return report.held < report.rows


if __name__ == "__main__":
    sys.exit(main())
