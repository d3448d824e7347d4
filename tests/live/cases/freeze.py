"""Starts a program once with no argument and once with each, stops each process at once, and prints `PID=ARGUMENT`."""

import signal
import subprocess
import sys
import time
from pathlib import Path

DONE = "All are stopped"


def main(program: str, *arguments: str) -> None:
    for argument in "", *arguments:
        child = subprocess.Popen([program, *filter(None, [argument])])
        deadline = time.monotonic() + 10
        # A script starts as `env`, which has yet to become its interpreter.
        while Path(f"/proc/{child.pid}/cmdline").read_bytes().split(b"\0")[0] in (b"", b"/usr/bin/env"):
            assert time.monotonic() < deadline, f"{program} {argument} does not start"
        child.send_signal(signal.SIGSTOP)
        print(f"{child.pid}={argument}")
    print(DONE, flush=True)
    signal.pause()


if __name__ == "__main__":
    main(*sys.argv[1:])
