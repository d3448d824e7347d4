"""Checks what lies outside the tour of `run.py`: see the table of cases in README.md."""

import subprocess
import sys
import traceback
from collections.abc import Callable
from pathlib import Path

from cases.answering import answered, tapped
from cases.commands import commands, menu
from cases.default_model import default_model
from cases.memory import handed_off, recalled
from cases.one_shot import one_shot
from cases.restoring import restored
from cases.resuming import daemon, resumed
from cases.subject import Subject
from clis import CLIS
from install import PACKAGES, REPOSITORY, arguments, install
from rig import Rig

# The agents that each case applies to.
CASES: dict[Callable[[Subject], None], set[str]] = {
    commands: set(CLIS) - {"aider"},  # which has none
    menu: {cli.id for cli in CLIS.values() if cli.menu_command},
    resumed: set(CLIS) - {"aider"},  # which begins a new session
    restored: {"claude", "codex", "pi"},
    recalled: {"claude", "codex"},
    handed_off: {"claude"},
    answered: {"claude", "codex", "gemini", "opencode"},
    tapped: {"claude"},
    daemon: {"codex"},
    one_shot: set(CLIS),
    default_model: set(CLIS) - {"copilot"},  # which has none without a login
}


def main() -> int:
    parser = arguments(__doc__)
    parser.add_argument("--binary", type=Path, default=REPOSITORY / "target/debug/agents", help="the `agents` to test")
    parser.add_argument("--case", choices=[case.__name__ for case in CASES], action="append", help="(default: all)")
    options = parser.parse_args()
    failures = []
    for agent in options.agents:
        programs = install(PACKAGES[agent], options.clis, newest=options.newest)
        for case, agents in CASES.items():
            if agent not in agents or (options.case and case.__name__ not in options.case):
                continue
            try:
                with Rig(CLIS[agent], programs) as rig:
                    rig.share_compiled(options.clis / "compiled")
                    case(Subject(rig, options.binary.resolve(), options.clis))
            except (AssertionError, ValueError, TimeoutError, ChildProcessError, subprocess.TimeoutExpired):
                traceback.print_exc()
                failures.append(f"{agent}, {case.__name__}")
    for failure in failures:
        print(f"FAILED {failure}", file=sys.stderr)
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
