"""A sealed world for one CLI: a temporary home, an empty environment, its own tmux server and a mock model."""

import base64
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Self, TypeVar

import processes
from clis import Cli, write
from model import Model

T = TypeVar("T")

PATIENCE = 90  # seconds for anything that a CLI does, since a busy machine starts one slowly
STARTING = 6  # seconds for which a CLI may draw its input box and still drop keys
KEY_PAUSE = 0.4  # seconds between keys; faster input is taken for a paste, or Esc for Alt
HOOK_REVIEW = "Hooks need review"  # Codex asks before it runs new hooks, and its second choice trusts them
LOGO = "iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAIAAABLbSncAAAAEklEQVR4nGP4z8CAFWEXHbQSACj/P8Fu7N9hAAAAAElFTkSuQmCC"


def until(found: Callable[[], T | None], what: str, seconds: float = PATIENCE, pause: float = 0.02) -> T:
    """Wait for a true value and return it."""
    deadline = time.monotonic() + seconds
    while not (value := found()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"no {what} after {seconds} s")
        time.sleep(pause)
    return value


class Rig:
    """Use one at a time, in a `with`: leaving it ends every descendant of this process and removes the home.

    `programs` are the folders that `install` returned. Whatever is started with `env` is sealed, `agents` included.
    """

    def __init__(self, cli: Cli, *programs: Path) -> None:
        processes.adopt_orphans()
        self.cli = cli
        self.model = Model(cli.aside)
        self.root = Path(tempfile.mkdtemp(prefix="live")).resolve()
        self.home = self.root / "home"
        self.socket = self.root / "tmux"
        (self.root / "tmp").mkdir(mode=0o700)
        self.env = self._environment(programs)
        write(self.home / ".gitconfig", "[user]\nname = Dev\nemail = dev@example.com\n")
        self.shop = self._project("shop", "main")
        self.odd = self._project("my app.v2_é", "feature/login")
        self.notes = self._project("notes", None)
        self.env |= cli.configure(self.home, self.model.url, [self.shop, self.odd, self.notes])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        processes.end_descendants()
        self.model.shutdown()
        self.model.server_close()
        shutil.rmtree(self.root)

    def _environment(self, programs: tuple[Path, ...]) -> dict[str, str]:
        # Links, because the folders of these tools may also hold the user's own CLIs.
        tools = self.root / "bin"
        tools.mkdir()
        for name in "node", "tmux", "git", "rg":
            if found := shutil.which(name):
                (tools / name).symlink_to(found)
        return {
            "HOME": str(self.home),
            "USER": "dev",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "TERM": "xterm-256color",
            "PATH": os.pathsep.join(map(str, [*programs, tools, os.defpath])),
            **dict.fromkeys(["TMPDIR", "TMUX_TMPDIR", "XDG_RUNTIME_DIR"], str(self.root / "tmp")),
            **dict.fromkeys(["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"], self.model.url),
            **dict.fromkeys(["NO_PROXY", "no_proxy"], "127.0.0.1,localhost"),
            "AGENTS_PROCESS_ROOT": str(os.getpid()),
            "AGENTS_TMUX_SOCKET": str(self.socket),
        }

    def _project(self, name: str, branch: str | None) -> Path:
        folder = self.home / "work" / name
        write(folder / "README.md", f"# {name}\n")
        write(folder / "cart.py", "def total(prices):\n    return sum(prices) - 1\n")
        (folder / "logo.png").write_bytes(base64.b64decode(LOGO))
        if branch:
            for command in ["init", "-b", branch], ["add", "."], ["commit", "-m", f"Start {name}"]:
                self.run("git", *command, cwd=folder)
        return folder

    def share_compiled(self, folder: Path) -> None:
        """Keep compiled adapters in `folder`, which saves each new home from compiling them."""
        folder.mkdir(mode=0o700, exist_ok=True)
        cache = self.home / ".cache/agents"
        cache.mkdir(mode=0o700, parents=True)
        (cache / "compiled").symlink_to(folder.resolve())

    def run(self, *argv: str | Path, cwd: Path | None = None, check: bool = True) -> str:
        """Run a command to its end and return its output."""
        folder = cwd or self.home
        done = subprocess.run(
            argv,
            cwd=folder,
            env={**self.env, "PWD": str(folder)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
            check=False,
        )
        if check and done.returncode:
            raise ChildProcessError(f"{shlex.join(map(str, argv))} exited with {done.returncode}: {done.stderr}")
        return done.stdout


class Terminal:
    """A shell in a tmux pane. Unless `shown`, `agents` is not told of its server, so it is like any other terminal."""

    def __init__(self, rig: Rig, cwd: Path, *, shown: bool = True) -> None:
        self.rig = rig
        self.socket = rig.socket if shown else rig.root / "unseen"
        shell = ["env", *([] if shown else ["-u", "TMUX", "-u", "TMUX_PANE"]), "PS1=$ ", "bash", "--norc"]
        size = ["-x", "120", "-y", "36"]
        self.pane, pid = self.tmux("new", "-dP", "-F", "#{pane_id} #{pane_pid}", *size, "-c", cwd, *shell).split()
        self.pid = int(pid)

    def tmux(self, *argv: str | Path) -> str:
        return self.rig.run("tmux", "-u", "-f", os.devnull, "-S", self.socket, *argv)

    def screen(self) -> str:
        return self.tmux("capture-pane", "-p", "-t", self.pane)

    def expect(self, pattern: str, pause: float = 0.1) -> str:
        """Wait until the screen matches, and return the match."""
        try:
            return until(lambda: re.search(pattern, self.screen()), f"{pattern!r} on the screen", pause=pause)[0]
        except TimeoutError as error:
            error.add_note(self.screen().rstrip())
            raise

    def press(self, *keys: str) -> float:
        """Press keys by their tmux names, and return the monotonic time of the last."""
        for key in keys:
            time.sleep(KEY_PAUSE)
            pressed = time.monotonic()
            self.tmux("send-keys", "-t", self.pane, key)
        return pressed

    def enter(self, line: str) -> float:
        """Type a line, and return the monotonic time of its Enter."""
        self.tmux("send-keys", "-t", self.pane, "-l", line)
        self.expect(r"\s*".join(map(re.escape, line[-12:].replace(" ", ""))))
        return self.press("Enter")

    def start(self, *flags: str | Path) -> None:
        """Start the CLI, with its usual flags unless others are given, and wait for its input box."""
        cli = self.rig.cli
        self.enter(shlex.join([cli.id, *map(str, flags or cli.flags)]))
        if self.expect(f"{cli.input_box}|{HOOK_REVIEW}") == HOOK_REVIEW:
            self.press("2", "Enter")
            self.expect(cli.input_box)

    def quit(self) -> None:
        self.enter(self.rig.cli.quit)
        self.expect(r"\$\s*\Z")

    def kill(self) -> float:
        """Send SIGKILL to all that the shell started, and return the monotonic time."""
        pids = processes.descendants(self.pid)
        killed = time.monotonic()
        processes.kill(pids)
        return killed
