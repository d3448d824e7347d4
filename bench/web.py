#!/usr/bin/env python3
"""Measure the web viewer: the first screen of a long session in Chromium, many readers at once, and huge sessions.

Needs chromium, chromedriver and GNU time on PATH. Exits with 1 if a limit is passed.
"""

import argparse
import base64
import itertools
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import find
from seal import sealed

TURNS = 5000
FIRST_SCREEN_LIMIT_MS = 300
VISITS = 7
READERS = 50
REQUESTS_EACH = 4
GROWTH_LIMIT = 1.2
LATER_PAGE_LIMIT = 0.1
SHOW_LIMIT_MB = 150

CHROMIUM_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

# The page has been painted and all of it is parsed, counted from the start of the navigation.
FIRST_SCREEN = """
const done = arguments[0], parsed = performance.getEntriesByType("navigation")[0].domInteractive;
new PerformanceObserver((list) => {
  const [paint] = list.getEntriesByName("first-contentful-paint");
  if (paint) done([Math.max(paint.startTime, parsed), document.querySelectorAll(".turn").length]);
}).observe({ type: "paint", buffered: true });
"""

HTTP = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@dataclass
class Viewer:
    pid: int
    origin: str
    token: str

    def get(self, path: str) -> bytes:
        request = urllib.request.Request(self.origin + path, headers={"Authorization": f"Bearer {self.token}"})
        with HTTP.open(request, timeout=300) as response:
            return bytes(response.read())

    def memory_mib(self) -> float:
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(self.pid)])) / 1024


def long_session(turns: int = TURNS, scale: int = 1) -> Iterator[dict[str, Any]]:
    """Claude Code records. Of five turns one is a prompt, three are tool calls, and one is a reply with code."""
    prose = "The total is rounded **once**, after the discount, so `cents` sees the whole sum. " * 5
    code = "def total(lines):\n    return cents(sum(line.price for line in lines))  # rounds once\n" * 8
    for turn in range(turns):
        reply = {"id": f"msg_{turn}", "model": "claude-sonnet-4-5", "usage": {"input_tokens": 900, "output_tokens": 90}}
        if turn % 5 == 0:
            yield {"type": "user", "message": {"content": f"Question {turn}: why is the total a cent off?"}}
        elif turn % 5 == 4:
            text = {"type": "text", "text": f"{prose}\n\n```python\n{code}```"}
            yield {"type": "assistant", "message": {**reply, "content": [text]}}
        else:
            call = {"type": "tool_use", "id": f"t{turn}", "name": "Bash", "input": {"command": f"cat {turn}.py | head"}}
            result = {"type": "tool_result", "tool_use_id": f"t{turn}", "content": code * 3 * scale}
            yield {"type": "assistant", "message": {**reply, "content": [call]}}
            yield {"type": "user", "message": {"content": [result]}}


def pictures(count: int) -> Iterator[dict[str, Any]]:
    """Prompts that each have an image of 1.5 MB in base64."""
    for number in range(count):
        data = base64.b64encode(random.Random(number).randbytes(1_125_000)).decode()
        image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}}
        yield {"type": "user", "message": {"content": [{"type": "text", "text": "What is wrong here?"}, image]}}


def write_session(root: Path, name: str, records: Iterator[dict[str, Any]]) -> Path:
    session = root / f"projects/-work-long/{name}.jsonl"
    session.parent.mkdir(parents=True, exist_ok=True)
    common = {"sessionId": name, "cwd": "/work/long", "timestamp": "2026-12-24T10:00:00Z"}
    with session.open("w") as file:
        for place, record in enumerate(records):
            print(json.dumps({**record, **common, "uuid": str(place)}, separators=(",", ":")), file=file)
    return session


def make_home(home: Path, corpus: Path) -> dict[str, str]:
    """Fill a home that reads the corpus and the long session, and give the environment that seals it."""
    for name in (".claude", ".codex"):
        (home / name).symlink_to(corpus.resolve() / name)
    write_session(home / "long", "long", long_session())
    config = home / ".config/agents/config.toml"
    config.parent.mkdir(parents=True)
    config.write_text("roots.claude = ['~/.claude', '~/long']\n")
    return sealed(home)


@contextmanager
def started(command: list[str], env: dict[str, str], marker: str) -> Iterator[tuple[int, str]]:
    """Run a server, and give its pid and its first line that holds `marker`."""
    with subprocess.Popen(command, env=env, cwd=env["HOME"], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.pid, next(line.strip() for line in process.stdout or [] if marker in line)
        finally:
            process.terminate()


def webdriver(address: str, body: object, method: str = "POST") -> Any:
    with HTTP.open(urllib.request.Request(address, json.dumps(body).encode(), method=method), timeout=120) as response:
        return json.load(response)["value"]


@contextmanager
def browser(env: dict[str, str]) -> Iterator[str]:
    """Start Chromium, and give the address of its WebDriver session."""
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not chromium or not driver:
        sys.exit("chromium and chromedriver must be on PATH")
    options = {"binary": chromium, "args": CHROMIUM_FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else [])}
    with started([driver, "--port=0"], env, "successfully") as (_, line):
        sessions = f"http://127.0.0.1:{line.split()[-1].rstrip('.')}/session"
        created = webdriver(sessions, {"capabilities": {"alwaysMatch": {"goog:chromeOptions": options}}})
        session = f"{sessions}/{created['sessionId']}"
        try:
            yield session
        finally:
            webdriver(session, {}, "DELETE")


def first_screen(viewer: Viewer, env: dict[str, str]) -> bool:
    def visit(session: str, path: str) -> float:
        webdriver(f"{session}/url", {"url": f"{viewer.origin}/projects?token={viewer.token}"})
        time.sleep(1)
        webdriver(f"{session}/url", {"url": viewer.origin + path})
        elapsed, turns = webdriver(f"{session}/execute/async", {"script": FIRST_SCREEN, "args": []})
        assert turns > 0, f"{path} shows no turn"
        return float(elapsed)

    medians = []
    with browser(env) as session:
        for name, query in [("at its start", ""), ("at turn 4,000", "?turn=4000#turn-4000")]:
            times = [visit(session, f"/sessions/claude::long{query}") for _ in range(VISITS)]
            medians.append(statistics.median(times))
            print(
                f"first screen of {TURNS:,} turns, {name}: {medians[-1]:.0f} ms "
                f"(median of {VISITS}; first {times[0]:.0f} ms; limit {FIRST_SCREEN_LIMIT_MS} ms)"
            )
    assert len(json.loads(viewer.get("/api/sessions/claude::long"))["turns"]) == TURNS
    return max(medians) < FIRST_SCREEN_LIMIT_MS


def readers(viewer: Viewer, rounds: int) -> bool:
    sessions, projects = (json.loads(viewer.get(path)) for path in ("/api/sessions", "/api/projects"))
    choose = random.Random(1).choice
    kinds = ["/", "/sessions/{id}", "/projects", "/api/sessions/{id}", "/projects/{project}", "/sessions/{id}"]
    kinds += ["/api/sessions", "/api/projects/{project}/sessions", "/usage", "/search?q=e", "/api/live"]
    paths = (
        kind.format(id=choose(sessions)["id"], project=choose(projects)["encoded_path"])
        for kind in itertools.cycle(kinds)
    )

    def read(path: str) -> bool:
        try:
            return bool(viewer.get(path))
        except OSError as error:
            print(f"{path}: {error}", file=sys.stderr)
            return False

    # Each reader also listens for events, as an open page does.
    listeners = [HTTP.open(f"{viewer.origin}/api/events?token={viewer.token}") for _ in range(READERS)]
    results: list[bool] = []
    memory, start = [], time.monotonic()
    with ThreadPoolExecutor(READERS) as threads:
        for _ in range(rounds):
            results += threads.map(read, itertools.islice(paths, READERS * REQUESTS_EACH))
            memory.append(viewer.memory_mib())
    rate = len(results) / (time.monotonic() - start)
    for listener in listeners:
        listener.close()

    growth = max(memory[rounds // 2 :]) / max(memory[: rounds // 2])
    print(
        f"{READERS} readers on {len(sessions):,} sessions: {len(results):,} requests, {rate:.0f} a second, "
        f"{results.count(False)} errors (limit 0)"
    )
    print(f"memory after each round: {', '.join(f'{mib:.0f}' for mib in memory)} MiB")
    print(f"most in the second half, over most in the first: {growth:.2f} (limit {GROWTH_LIMIT})")
    return all(results) and growth <= GROWTH_LIMIT


def huge_sessions(binary: str, home: Path) -> bool:
    env, holds = sealed(home), []
    for name, records in [("text", long_session(20_000, 3)), ("images", pictures(170))]:
        size = write_session(home / ".claude", name, records).stat().st_size / 1e6
        subprocess.run([binary, "list"], env=env, cwd=home, stdout=subprocess.DEVNULL, check=True)
        for form in ("text", "markdown", "json", "html"):
            command = [find("time"), "-f", "%M %e", binary, "show", name, "--format", form]
            said = subprocess.run(
                command, env=env, cwd=home, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True
            )
            peak, seconds = map(float, said.stderr.split()[-2:])
            holds.append(peak / 1000 < SHOW_LIMIT_MB)
            print(
                f"show of {size:.0f} MB of {name} as {form}: {peak / 1000:.0f} MB (limit {SHOW_LIMIT_MB}), {seconds} s"
            )
    with started([binary, "serve", "--port", "0", "--no-open"], env, "token") as (pid, address):
        viewer, times = Viewer(pid, *address.split("/?token=")), []
        viewer.get("/")
        for offset in range(0, 16_000, 2000):
            start = time.perf_counter()
            viewer.get(f"/sessions/claude::text?offset={offset}")
            times.append((time.perf_counter() - start) * 1000)
    later = statistics.median(times[1:])
    print(
        f"its first page: {times[0]:.0f} ms; a later one: {later:.0f} ms, {later / times[0]:.3f}x (limit {LATER_PAGE_LIMIT})"
    )
    return all(holds) and later / times[0] <= LATER_PAGE_LIMIT


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, required=True, help="a release build of agents")
    parser.add_argument("--corpus", type=Path, required=True, help="a generated home, which is only read")
    parser.add_argument("--rounds", type=int, default=8, help="how often the readers read; at least 2")
    args = parser.parse_args()
    binary = str(args.binary.resolve())
    with tempfile.TemporaryDirectory() as home:
        env = make_home(Path(home), args.corpus)
        subprocess.run([binary, "list"], env=env, cwd=home, stdout=subprocess.DEVNULL, check=True)
        with started([binary, "serve", "--port", "0", "--no-open"], env, "token") as (pid, address):
            viewer = Viewer(pid, *address.split("/?token="))
            passed = [first_screen(viewer, env), readers(viewer, max(args.rounds, 2))]
    with tempfile.TemporaryDirectory() as home:
        passed.append(huge_sessions(binary, Path(home)))
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
