"""What keeps a benchmark from seeing the user's own sessions, processes and tmux panes."""

import os
from pathlib import Path

NO_PROCESS = 2**31 - 1


def sealed(home: Path, *, process_root: int = NO_PROCESS) -> dict[str, str]:
    """A whole environment, in which `agents` sees `home`, the tmux socket in it, and what is below `process_root`."""
    return {
        "HOME": str(home),
        "PATH": f"/usr/local/bin:{os.defpath}",
        "LANG": "C.UTF-8",
        "AGENTS_PROCESS_ROOT": str(process_root),
        "AGENTS_TMUX_SOCKET": str(home / "tmux"),
    }
