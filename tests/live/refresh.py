"""Makes the fixtures' home/ and expected/ anew, by playing scenarios through the real CLIs."""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import processes
from capture.aider import Aider
from capture.base import Capture
from capture.claude import Claude, OldClaude
from capture.codex import Codex, OldCodex
from capture.copilot import Copilot
from capture.export import Export, kept_files
from capture.gemini import Gemini
from capture.opencode import OpenCode, OpenCode2
from capture.pi import Pi
from capture.verify import differences
from clis import write
from install import PACKAGES, arguments, install
from rig import Rig
from wire import Json

CAPTURES: list[type[Capture]] = [Claude, OldClaude, Codex, OldCodex, OpenCode, OpenCode2, Gemini, Copilot, Pi, Aider]


def play(capture: Capture) -> None:
    for scenario in capture.scenarios():
        print(f"{type(capture).__name__}: {scenario.__name__}", flush=True)
        scenario()
    processes.end_descendants()


def main() -> int:
    parser = arguments(__doc__)
    parser.add_argument("--to", type=Path, required=True, metavar="DIR", help="where home/ and expected/ go")
    parser.add_argument("--binary", type=Path, help="an `agents` that must also give the right answers")
    options = parser.parse_args()
    failures: list[str] = []
    for agent in options.agents:
        kinds = [kind for kind in CAPTURES if kind.cli.id == agent]
        expected: list[Json] = []
        # An agent's old fixtures stay until all its scenarios have been played.
        with TemporaryDirectory() as fresh:
            for kind in kinds:
                package, newest = kind.package or PACKAGES[agent], options.newest and not kind.package
                with Rig(kind.cli, install(package, options.clis, newest=newest)) as rig:
                    play(capture := kind(rig))
                    export = Export(capture)
                    export.copy_to(Path(fresh))
                    expected += export.expected()
                    if options.binary:
                        failures += (f"{agent}: {it}" for it in differences(capture, options.binary.resolve()))
            for path in kept_files(options.to / "home", kinds[0].keep):
                path.unlink()
            shutil.copytree(fresh, options.to / "home", dirs_exist_ok=True)
        write(options.to / "expected" / f"{agent}.json", expected)
    for failure in failures:
        print(f"FAILED {failure}", file=sys.stderr)
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
