"""The rows of the main benchmark that need the text index."""

import itertools
import json
import random
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import Home, Report, find, require, timer

# The corpus has no edits, so this many sessions are added for `blame`, each of which changes ten of 100 files.
EDITORS = 300
FOLDER = "/home/dev/work/edited"


def ripgrep(home: Home, word: str) -> Callable[[], float]:
    return timer(home, [find("rg"), "-l", "-F", "-i", word, *home.data])


def build(home: Home) -> tuple[float, float]:
    """Seconds, and the peak of memory in megabytes."""
    home.drop_text_index()
    start, peak = time.perf_counter(), home.megabytes(home.agents("recall", "please"))
    return time.perf_counter() - start, peak


def record(session: str, number: int, kind: str, content: object) -> str:
    message = {"id": f"{session}-{number}", "content": content}
    moment = f"2026-12-20T{number // 3600:02}:{number // 60 % 60:02}:{number % 60:02}Z"
    fields = {"uuid": f"{session}-{number}", "sessionId": session, "cwd": FOLDER, "timestamp": moment}
    return json.dumps({"type": kind, "message": message, **fields}) + "\n"


@contextmanager
def editors(home: Home) -> Iterator[None]:
    folder, rng = home.path / ".claude/projects/edited", random.Random(1)
    folder.mkdir(exist_ok=True)
    for session in (f"editor-{number}" for number in range(EDITORS)):
        lines = [record(session, 0, "user", "Change some files")]
        for step, file in enumerate(rng.sample(range(100), 10)):
            edit = {"file_path": f"{FOLDER}/{file}.py", "old_string": "old\n" * 20, "new_string": f"{session}\n" * 20}
            call = {"type": "tool_use", "id": f"{session}-{step}", "name": "Edit", "input": edit}
            lines.append(record(session, 2 * step + 1, "assistant", [call]))
            lines.append(record(session, 2 * step + 2, "user", [{"type": "tool_result", "tool_use_id": call["id"]}]))
        (folder / f"{session}.jsonl").write_text("".join(lines))
    try:
        yield
    finally:
        shutil.rmtree(folder)


def measure(home: Home, ccusage: list[str], report: Report) -> None:
    truth, builds = home.truth(), list[tuple[float, float]]()

    def first() -> float:
        builds.append(build(home))
        return builds[-1][0]

    report.row("Building the text index / ccusage", "ms", 20, first, timer(home, ccusage), runs=3)
    report.row("Its peak memory / 250 MB", "MB", 1, lambda: max(peak for _, peak in builds), lambda: 250)
    size = sum(file.stat().st_size for file in home.text_index_files()) / 1e6
    corpus = sum((home.path / want["file"]).stat().st_size for want in truth) / 1e6
    report.row("Its size / the corpus", "MB", 0.15, lambda: size, lambda: corpus)

    asked = [want for want in random.Random(1).sample(truth, 200) if len(want["first_prompt"].split()) > 8][:21]
    questions = [" ".join(want["first_prompt"].split()[1:9]) for want in asked]
    for want in asked[:5]:
        found = [home.rows(command, want["needle"])[0]["session_id"] for command in ("search", "recall")]
        if found != [want["session_id"]] * 2:
            require(False, "with the text index, a needle finds its session")
    needle, turns = truth[len(truth) // 2]["needle"], itertools.cycle(questions)
    yardstick = ripgrep(home, needle)
    rare, common = (timer(home, home.agents("search", *words)) for words in ([needle], ["please", "--limit", "20"]))
    report.row("`search` for a rare word, indexed / `rg -l -F -i`", "ms", 0.3, rare, yardstick)
    name = "`search --limit 20` for a common word, indexed / `rg -l -F -i`"
    report.row(name, "ms", 1.5, common, ripgrep(home, "please"))
    name = "`recall` of eight words, others each time / `rg` for the rare word"
    report.row(name, "ms", 0.6, lambda: home.seconds(home.agents("recall", next(turns))), yardstick)
    measure_mcp(home, questions, report)
    with editors(home):
        if not home.rows("blame", f"{FOLDER}/7.py"):
            require(False, "blame finds edits")
        report.row("`blame` / the same", "ms", 0.6, timer(home, home.agents("blame", f"{FOLDER}/7.py")), yardstick)
    measure_appending(home, yardstick, report)


@contextmanager
def server(home: Home) -> Iterator[tuple[float, Callable[[str, object], float]]]:
    """How long `agents mcp` took to start and answer `initialize`, and something that times a request."""
    start, command = time.perf_counter(), home.agents("mcp", "--all-projects")
    with subprocess.Popen(command, env=home.env, cwd=home.path, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:

        def send(**message: object) -> None:
            assert child.stdin
            child.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            child.stdin.flush()

        def request(method: str, parameters: object) -> float:
            assert child.stdout
            sent = time.perf_counter()
            send(id=1, method=method, params=parameters)
            if json.loads(child.stdout.readline())["result"].get("isError"):
                require(False, "the MCP server answers")
            return time.perf_counter() - sent

        client = {"name": "bench", "version": "1"}
        request("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        seconds = time.perf_counter() - start
        send(method="notifications/initialized")
        yield seconds, request


def measure_mcp(home: Home, questions: list[str], report: Report) -> None:
    def initialize() -> float:
        with server(home) as (seconds, _):
            return seconds

    report.row("`mcp`, from its start to its answer to `initialize` / 50 ms", "ms", 1, initialize, lambda: 0.05)
    ours, theirs = itertools.cycle(questions), itertools.cycle(questions)
    with server(home) as (_, request):
        report.row(
            "A warm `recall` of ten sessions through `mcp` / the command",
            "ms",
            1,
            lambda: request("tools/call", {"name": "recall", "arguments": {"question": next(ours), "limit": 10}}),
            lambda: home.seconds(home.agents("recall", next(theirs))),
        )


def measure_appending(home: Home, yardstick: Callable[[], float], report: Report) -> None:
    largest = max((want for want in home.truth() if want["agent"] == "claude"), key=lambda want: want["tool_calls"])
    path: Path = home.path / largest["file"]
    size, numbers = path.stat().st_size, itertools.count()

    def recall_appended() -> float:
        word = f"appended{(number := next(numbers))}word"
        with path.open("a") as file:
            file.write(record(largest["session_id"], number, "user", word))
        start, found = time.perf_counter(), home.rows("recall", word)
        seconds = time.perf_counter() - start
        if found[0]["session_id"] != largest["session_id"]:
            require(False, "an appended turn is found")
        return seconds

    try:
        name = f"`recall` of a turn just appended to a session of {size / 1e6:.0f} MB / the same"
        report.row(name, "ms", 0.6, recall_appended, yardstick)
    finally:
        with path.open("r+") as file:
            file.truncate(size)


def measure_growth(large: Home, report: Report) -> None:
    seconds, peak = build(large)
    needle = large.truth()[0]["needle"]
    name = f"Ten times the corpus, indexed in {seconds:.0f} s and {peak:.0f} MB: `search` for a rare word / `rg`"
    report.row(name, "ms", 0.1, timer(large, large.agents("search", needle)), ripgrep(large, needle))
    large.drop_text_index()
