#!/usr/bin/env python3
"""Measure the delay that `agents observe` adds to a message, and pass a very large one through it.

The agent is `cat`, so each round trip is two messages. Trips with and without the observer alternate, and the messages
are those of fixtures/acp. `agents` runs in a temporary home with an empty environment. Needs Linux.
"""

import argparse
import json
import os
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack
from pathlib import Path

from seal import sealed

SAMPLES = Path(__file__).resolve().parent.parent / "fixtures/acp"
DELAY_LIMIT = 1.0  # milliseconds added to a message, at the 99th percentile
LARGE = 50_000_000  # bytes
PAUSE = 0.001  # seconds between trips, so that each finds the threads asleep, as a real message does


class Echo:
    """`cat`, behind whatever `before` starts."""

    def __init__(self, stack: ExitStack, home: Path, before: list[str]) -> None:
        env = sealed(home, process_root=os.getpid())
        pipe = subprocess.PIPE
        process = subprocess.Popen([*before, "cat"], cwd=home, env=env, stdin=pipe, stdout=pipe, stderr=pipe)
        stack.enter_context(process)
        assert process.stdin and process.stdout and process.stderr
        self.pid, self.input, self.output = process.pid, process.stdin, process.stdout
        if "--port" in before:
            # A client that never reads.
            port = int(process.stderr.readline().split()[-1])
            stack.enter_context(socket.create_connection(("127.0.0.1", port)))
        self.trip(b"{}\n")

    def send(self, line: bytes) -> None:
        self.input.write(line)
        self.input.flush()

    def trip(self, line: bytes) -> float:
        """Milliseconds until the line is back, which must be unchanged."""
        start = time.perf_counter()
        if len(line) < LARGE:
            self.send(line)
        else:
            threading.Thread(target=self.send, args=[line]).start()
        echoed = self.output.read(len(line))
        elapsed = (time.perf_counter() - start) * 1000
        if echoed != line:
            sys.exit(f"a message of {len(line)} bytes was changed")
        return elapsed

    def peak_megabytes(self) -> float:
        return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.pid}/status").read_text())[0]) / 1000


def messages() -> list[bytes]:
    entries = [json.loads(line) for file in sorted(SAMPLES.glob("*.jsonl")) for line in file.read_text().splitlines()]
    return [json.dumps(entry["message"]).encode() + b"\n" for entry in entries]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, required=True, help="the `agents` to measure")
    parser.add_argument("--trips", type=int, default=3000, help="round trips for each figure")
    options = parser.parse_args()
    observe, lines, misses = [str(options.binary.resolve()), "observe"], messages(), 0
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        direct = Echo(stack, home, [])
        observers = {
            "no options": Echo(stack, home, [*observe, "--"]),
            "--port and --record": Echo(stack, home, [*observe, "--port", "0", "--record", "log.jsonl", "--"]),
        }
        times: dict[Echo, list[float]] = {echo: [] for echo in [direct, *observers.values()]}
        for number in range(options.trips):
            for echo, taken in times.items():
                time.sleep(PAUSE)
                taken.append(echo.trip(lines[number % len(lines)]))
        base = statistics.quantiles(times[direct], n=100)
        print(f"round trip without the observer: median {base[49]:.3f} ms, 99th percentile {base[98]:.3f} ms")
        for name, echo in observers.items():
            # Against the median without it, and not halved: a slow trip may have lost all its time one way.
            added = [cut - base[49] for cut in statistics.quantiles(times[echo], n=100)]
            print(f"added to a round trip, {name}: median {added[49]:.3f} ms, ", end="")
            print(f"99th percentile {added[98]:.3f} ms (limit {DELAY_LIMIT} ms)")
            misses += added[98] >= DELAY_LIMIT

        update = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": "x" * LARGE}}
        large = json.dumps(
            {"jsonrpc": "2.0", "method": "session/update", "params": {"sessionId": "s", "update": update}}
        )
        plain = observers["no options"]
        print(f"peak memory so far: {plain.peak_megabytes():.0f} MB")
        without, through = (echo.trip(large.encode() + b"\n") for echo in (direct, plain))
        print(f"{LARGE // 10**6} MB there and back, intact: {through:.0f} ms ({without:.0f} ms without the observer)")
    return bool(misses)


if __name__ == "__main__":
    sys.exit(main())
