"""Checks that `agents watch` shows and notifies each state of the real CLIs, and prints how long each took."""

import json
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path

from clis import CLIS, write
from install import PACKAGES, REPOSITORY, arguments, install
from rig import Rig, Terminal
from states import Result, Tour, check
from watch import Watch

STEPS = "working, ready, API error, waiting, approved, refused, question, Esc, early Esc, /clear, SIGKILL"  # those in the table
PLACES = ["tmux", "outside", "hooked"]

# Where the hooks' settings go, for the agents that need them to be sure of an approval outside tmux.
HOOK_FILES = {"codex": ".codex/hooks.json", "gemini": ".gemini/settings.json"}

# Steps that leave no trace outside tmux. docs/live-evidence.md gives the reasons.
UNKNOWABLE = {"opencode": {"/clear"}, "pi": {"/clear"}}


def add_hooks(rig: Rig, agents: list[str]) -> None:
    """Do as `agents hook` tells its user."""
    file = rig.home / HOOK_FILES[rig.cli.id]
    settings = json.loads(file.read_text()) if file.exists() else {}
    write(file, settings | json.loads(rig.run(*agents, "hook", rig.cli.id, "--print")))


def tour(rig: Rig, agents: list[str], place: str) -> Iterator[tuple[str, Result | None]]:
    """Each step's result, which is None where it is wrong and cannot be known."""
    if place == "hooked":
        add_hooks(rig, agents)
    terminal = Terminal(rig, rig.shop, shown=place == "tmux")
    watch = Watch(rig, agents)
    for step in Tour(rig, terminal, watch).steps():
        result = check(step, watch)
        is_excused = result.fault and place != "tmux" and step.name in UNKNOWABLE.get(rig.cli.id, ())
        heard = "".join(f"; heard {line!r}" for line in result.heard)
        print(f"{rig.cli.id}, {place}, {step.name}: {result.fault or f'{result.seconds:.2f} s'}{heard}", flush=True)
        if result.fault and not is_excused:
            print(terminal.screen().rstrip())
        yield step.name, None if is_excused else result


def cell(result: Result | None) -> str:
    if not result:
        return "unknown"
    return "WRONG" if result.fault else f"{result.seconds:.2f}{'?' * result.is_guess}"


def print_table(results: dict[tuple[str, str], dict[str, Result | None]]) -> None:
    steps = STEPS.split(", ")
    rows = [["Agent", "Place", *steps]]
    for key, seen in results.items():
        rows.append([*key, *(cell(seen[step]) if step in seen else "-" for step in steps)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    print("\nSeconds until `agents watch` showed each state; ? marks a guess.\n")
    for row in rows:
        print("|", " | ".join(map(str.ljust, row, widths)), "|")


def main() -> int:
    parser = arguments(__doc__)
    parser.add_argument("--binary", type=Path, default=REPOSITORY / "target/debug/agents", help="the `agents` to test")
    parser.add_argument("--adapter", type=Path, action="append", default=[], help="an adapter to load as well")
    parser.add_argument("--place", choices=PLACES, action="append", help="where the CLIs run (default: all)")
    parser.add_argument("--within", type=float, metavar="SECONDS", help="also fail if a state takes longer to show")
    options = parser.parse_args()
    if not options.binary.is_file():
        parser.error(f"{options.binary} does not exist; build it, or name another with --binary")
    agents = [str(options.binary.resolve()), *(f"--adapter={file.resolve()}" for file in options.adapter)]

    results: dict[tuple[str, str], dict[str, Result | None]] = {}
    failures = []
    for agent in options.agents:
        programs = install(PACKAGES[agent], options.clis, newest=options.newest)
        for place in (place for place in options.place or PLACES if place != "hooked" or agent in HOOK_FILES):
            seen = results[agent, place] = {}
            try:
                with Rig(CLIS[agent], programs) as rig:
                    rig.share_compiled(options.clis / "compiled")
                    seen.update(tour(rig, agents, place))
            except (TimeoutError, ChildProcessError):
                traceback.print_exc()
                failures.append(f"{agent}, {place}: stopped before the end")
            for step, result in seen.items():
                if result and (result.fault or (options.within and result.seconds > options.within)):
                    failures.append(f"{agent}, {place}, {step}: {result.fault or 'too slow'}")
    print_table(results)
    for failure in failures:
        print(f"FAILED {failure}", file=sys.stderr)
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
