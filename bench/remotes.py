#!/usr/bin/env python3
"""Measure syncing the corpus by SSH and to PostgreSQL, and asking a server that has 100 machines.

Needs sshd, PostgreSQL and GNU time. Exits with 1 if a limit is passed.
"""

import argparse
import json
import random
import shutil
import sys
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from harness import Home, Report, require, timer
from servers import Postgres, Relay, postgres, sshd

MACHINES = 100
SESSIONS = 3000
RARE_WORD = "quokkalike"

# The first machine's rows, for each of the others, under other ids. Loading is quicker before the text is indexed.
CLONE = """
SET session_replication_role = replica;
DO $$
DECLARE
    name text; columns text; definition text;
    definitions text[] := ARRAY(SELECT indexdef FROM pg_indexes WHERE indexname LIKE 'passages\\_by%');
BEGIN
    DROP INDEX agents.passages_by_word, agents.passages_by_text;
    FOREACH name IN ARRAY ARRAY['machines', 'projects', 'sessions', 'calls', 'turns', 'passages'] LOOP
        SELECT string_agg(CASE WHEN attname IN ('machine', 'id', 'session', 'session_id', 'head_id')
            THEN attname || ' || ''-'' || n' ELSE attname END, ', ' ORDER BY attnum) INTO columns
        FROM pg_attribute WHERE attrelid = ('agents.' || name)::regclass AND attnum > 0;
        EXECUTE format('INSERT INTO agents.%I SELECT %s FROM generate_series(2, {machines}) n, agents.%1$I ORDER BY n',
            name, columns);
    END LOOP;
    SET LOCAL maintenance_work_mem = '1GB';
    FOREACH definition IN ARRAY definitions LOOP EXECUTE definition; END LOOP;
END $$
"""


@dataclass
class Client(Home):
    """A home with remotes of its own, and perhaps its own `ssh`."""

    own: Path
    programs: Path = Path("/nowhere")

    @property
    def env(self) -> dict[str, str]:
        env = super().env
        return env | {"XDG_CONFIG_HOME": str(self.own), "PATH": f"{self.programs}:{env['PATH']}"}

    def point_at(self, url: str) -> None:
        shutil.rmtree(self.own, ignore_errors=True)
        self.run(self.agents("remote", "add", "far", url))

    def sync(self) -> int:
        [row] = self.rows("sync", "--yes")
        return int(row["received"] + row["sent"])


def exchange(session: str, time: datetime, words: Callable[[int], str], project: str = "/work/app") -> str:
    """A prompt and its reply, as Claude Code writes them."""
    usage = {"input_tokens": 900, "output_tokens": 90, "cache_read_input_tokens": 20000}
    reply = {"id": str(uuid.uuid4()), "model": "claude-sonnet-4-5", "usage": usage}
    messages = {
        "user": {"content": words(12)},
        "assistant": {**reply, "content": [{"type": "text", "text": words(30)}]},
    }
    common = {"sessionId": session, "cwd": project, "timestamp": time.isoformat()}
    records = ({**common, "type": kind, "uuid": str(uuid.uuid4()), "message": it} for kind, it in messages.items())
    return "".join(json.dumps(record) + "\n" for record in records)


def vocabulary() -> Callable[[int], str]:
    """Draws from 5,000 made-up words, the first of which are the most common."""
    draw = random.Random(1)
    words = ["".join(draw.choices("etaoinshrdlcumwfgypb", k=draw.randint(3, 9))) for _ in range(5000)]
    return lambda count: " ".join(words[int(len(words) ** draw.random()) - 1] for _ in range(count))


@contextmanager
def appended_bytes(corpus: Home, client: Client, relay: Relay) -> Iterator[Callable[[], float]]:
    """Something that adds a turn to the largest Claude Code session, syncs, and gives the kilobytes that crossed."""
    sessions = [corpus.path / want["file"] for want in corpus.truth() if want["agent"] == "claude"]
    largest, words = max(sessions, key=lambda file: file.stat().st_size), vocabulary()
    size = largest.stat().st_size
    with largest.open("ab", buffering=0) as file:

        def measure() -> float:
            file.write(exchange(largest.stem, datetime.now(UTC), words).encode())
            before, count = sum(relay.counts), client.sync()
            assert count == 1, f"{count} sessions crossed"
            return (sum(relay.counts) - before) / 1000

        try:
            yield measure
        finally:
            file.truncate(size)


def first_sync(client: Client, name: str) -> None:
    seconds = client.seconds(client.agents("sync", "--yes", "--strict"))
    require(client.sync() == 0, f"the first sync {name} took {seconds:.0f} s, and left nothing to do")


def measure_ssh(corpus: Home, scratch: Path, report: Report) -> None:
    with sshd(corpus) as (port, programs):
        near, relay = Client(scratch / "near", corpus.binary, scratch / "config", programs), Relay(port)
        near.path.mkdir()
        near.point_at(f"ssh://127.0.0.1:{port}")
        first_sync(near, "by SSH")
        require(near.rows("usage") == corpus.rows("usage"), "the copies' usage is the corpus's")
        login = timer(near, [str(programs / "ssh"), "-p", str(port), "127.0.0.1", "true"])
        report.row("`sync` by SSH, nothing changed / `ssh HOST true`", "ms", 3, timer(near, near.agents("sync")), login)
        near.point_at(f"ssh://127.0.0.1:{relay.port}")
        with appended_bytes(corpus, near, relay) as crossed:
            report.row("What crosses for a turn of the largest session / 100 kB", "kB", 1, crossed, lambda: 100, runs=3)


def measure_sending(corpus: Home, scratch: Path, report: Report) -> None:
    with postgres() as server:
        client, relay = Client(corpus.path, corpus.binary, scratch / "config"), Relay(server.port)
        client.point_at(f"postgres://member@127.0.0.1:{server.port}/team")
        first_sync(client, "to PostgreSQL")
        is_same = client.rows("usage", "--remote", "far") == corpus.rows("usage")
        require(is_same, f"the server's usage is the corpus's, which takes {size(server)} there")
        report.row(
            "`sync` to PostgreSQL, nothing changed / 300 ms", "ms", 1, timer(client, client.agents("sync")), lambda: 0.3
        )
        client.point_at(f"postgres://member@127.0.0.1:{relay.port}/team")
        with appended_bytes(corpus, client, relay) as crossed:
            report.row("What crosses to it for such a turn / 100 kB", "kB", 1, crossed, lambda: 100, runs=3)


def measure_team(binary: Path, scratch: Path, report: Report) -> None:
    client, words = Client(scratch / "member", binary, scratch / "config"), vocabulary()
    folder = client.path / ".claude/projects/-work"
    folder.mkdir(parents=True)
    for number in range(SESSIONS):
        session, start = str(uuid.uuid4()), datetime(2026, 11, 2, tzinfo=UTC) + timedelta(minutes=13 * number)
        turns = (exchange(session, start + timedelta(minutes=at), words, f"/work/{number % 20}") for at in range(3))
        (folder / f"{session}.jsonl").write_text("".join(turns))
    with postgres() as server:
        client.point_at(f"postgres://member@127.0.0.1:{server.port}/team")
        client.sync()
        server.sql(CLONE.replace("{machines}", str(MACHINES)))
        (folder / "rare.jsonl").write_text(exchange("rare", datetime(2026, 10, 1, tzinfo=UTC), lambda _: RARE_WORD))
        client.sync()
        server.sql("VACUUM ANALYZE")
        count = int(server.sql("SELECT count(*) FROM agents.sessions"))
        require(count == MACHINES * SESSIONS + 1, f"{count:,} sessions of three exchanges take {size(server)}")
        questions = [
            ("`list --limit 30`", ["list", "--limit", "30"], 30),
            ("`search` for a rare word", ["search", RARE_WORD], 1),
            ("`usage` of the month that they are all in", ["usage", "--since", "2026-11", "--until", "2026-11"], 28),
        ]
        commands = [client.agents(*arguments, "--remote", "far", "--json") for _, arguments, _ in questions]
        for (name, _, rows), command in zip(questions, commands, strict=True):
            assert len(json.loads(client.run(command).stdout)) == rows, name
            report.row(f"{MACHINES} machines: {name} / 1 s", "ms", 1, timer(client, command), lambda: 1)
        memory = max(map(client.megabytes, commands))
        report.row("The client's peak memory in those / 100 MB", "MB", 1, lambda: memory, lambda: 100)


def size(server: Postgres) -> str:
    return f"{int(server.sql('SELECT pg_database_size(current_database())')) / 1e6:,.0f} MB"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, required=True)
    parser.add_argument("--corpus", type=Path, required=True, help="the home that bench/run.py has generated")
    parser.add_argument("--only", choices=["ssh", "sending", "team"])
    args = parser.parse_args()
    corpus, report = Home(args.corpus.resolve(), args.binary.resolve()), Report(7)
    with tempfile.TemporaryDirectory() as scratch:
        if args.only in (None, "ssh"):
            measure_ssh(corpus, Path(scratch), report)
        if args.only in (None, "sending"):
            measure_sending(corpus, Path(scratch), report)
        if args.only in (None, "team"):
            measure_team(corpus.binary, Path(scratch), report)
    print(f"\n{report.held} of {report.rows} rows hold")
    return report.held < report.rows


if __name__ == "__main__":
    sys.exit(main())
