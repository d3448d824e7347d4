"""Resumes a session in each of eight more CLIs by the command that `agents` gives, and sees how its turns go and end."""

import argparse
import os
import subprocess
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path

from cases.subject import Subject
from install import REPOSITORY, install
from model import Reply
from more_clis import MORE, Resumable
from rig import STARTING, Rig, T, Terminal, until
from wire import Json

FIRST, ANSWER, SECOND = "Explain the tax rules", "Tax is added last.", "Now explain the discounts"
FAILING, STOPPED = "Do the impossible", "Write a long essay"


def resume(subject: Subject, cli: Resumable) -> None:
    rig = subject.rig
    for command in cli.set_up(rig.model.url):
        rig.run(*command)
    rig.model.script(FIRST, ANSWER)
    rig.run(*cli.one_shot, FIRST, cwd=rig.shop)
    [session] = subject.rows("list", "--agent", cli.id)
    assert (session["first_prompt"], session["cwd"]) == (FIRST, str(rig.shop)), session
    line = subject.output("resume", session["id"], "--print").strip().split(" && ")[-1]
    terminal = Terminal(rig, rig.shop)
    terminal.enter(cli.instead or line)
    terminal.expect(cli.input_box)
    time.sleep(STARTING)
    for key in cli.opening:
        terminal.press(key)
    time.sleep(STARTING / 2)

    def wait(found: Callable[[], T], what: str) -> T:
        try:
            return until(found, what, seconds=30, pause=0.5)
        except TimeoutError as error:
            error.add_note(f"{subject.output('ps', '--json')}\n{terminal.screen().rstrip()}")
            raise

    def row(state: str) -> Json:
        return wait(lambda: [it for it in subject.rows("ps") if it["state"] == state and it["session_id"]], state)[0]

    reply = Reply("Discounts come first.", hold="end")
    rig.model.script(SECOND, reply)
    terminal.enter(SECOND)
    wait(reply.held.is_set, "request")
    assert any(SECOND in served.body and ANSWER in served.body for served in rig.model.ledger), "it has no history"
    working = row("working")
    reply.released.set()
    ready = row("ready")
    assert len(subject.rows("ps")) == 1, subject.output("ps")
    assert working["id"] == ready["id"] and (ready["id"] != session["id"]) == cli.copies, ready

    def ends(outcome: str | None) -> Json:
        def ended() -> list[Json]:
            return [it for it in subject.rows("ps") if (it["state"], it["outcome"]) == ("ready", outcome)]

        return wait(ended, f"outcome {outcome}")[0]

    ends("done")
    rig.model.script(FAILING, Reply(status=400))
    terminal.enter(FAILING)
    assert "told to fail" in ends("failed")["live"]["error"]
    reply = Reply("Carts have a long history.", hold="end")
    rig.model.script(STOPPED, reply)
    terminal.enter(STOPPED)
    wait(reply.held.is_set, "request")
    row("working")
    time.sleep(STARTING / 2)
    terminal.press(*cli.interrupt)
    ends(cli.stopped)
    subject.say(
        f"`{cli.instead or line}`: working by {working['live']['evidence']}, ready by {ready['live']['evidence']}"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agents", nargs="*", metavar="AGENT", help=f"any of {', '.join(MORE)} (default: all)")
    parser.add_argument("--binary", type=Path, default=REPOSITORY / "target/debug/agents", help="the `agents` to test")
    options = parser.parse_args()
    clis, failures = Path(os.environ.get("AGENTS_LIVE_CLIS", REPOSITORY / "target/live-clis")), []
    for cli in [MORE[agent] for agent in options.agents or MORE]:
        try:
            with Rig(cli, cli.programs(install(cli.package, clis))) as rig:
                rig.share_compiled(clis / "compiled")
                resume(Subject(rig, options.binary.resolve(), clis), cli)
        except (AssertionError, ValueError, TimeoutError, ChildProcessError, subprocess.SubprocessError):
            traceback.print_exc()
            failures.append(cli.id)
    for failure in failures:
        print(f"FAILED {failure}", file=sys.stderr)
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
