"""Installs the real CLIs from npm, PyPI and conda-forge, each in a folder of its own."""

import argparse
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

REPOSITORY = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Package:
    registry: Literal["npm", "pypi", "conda"]
    name: str
    pin: str


PACKAGES = {
    "claude": Package("npm", "@anthropic-ai/claude-code", "2.1.358"),
    "codex": Package("npm", "@openai/codex", "0.177.3"),
    "opencode": Package("npm", "opencode-ai", "1.19.5"),
    "gemini": Package("npm", "@google/gemini-cli", "0.72.0"),
    "copilot": Package("npm", "@github/copilot", "1.0.102"),
    "pi": Package("npm", "@earendil-works/pi-coding-agent", "1.10.0"),
    "aider": Package("pypi", "aider-chat", "0.86.2"),
}

# The makers' ACP adapters, for the agents that do not speak the protocol themselves.
ACP_ADAPTERS = {
    "claude": Package("npm", "@agentclientprotocol/claude-agent-acp", "0.101.0"),
    "codex": Package("npm", "@agentclientprotocol/codex-acp", "2.13.0"),
}


def install(package: Package, folder: Path, *, newest: bool = False) -> Path:
    """Return the folder of the package's programs. A pinned version is installed once, the newest every time."""
    target = folder.resolve() / f"{package.name.lstrip('@').replace('/', '-')}-{'newest' if newest else package.pin}"
    complete = target / "complete"
    if newest or not complete.exists():
        print(f"Installing {target.name}", flush=True)
        shutil.rmtree(target, ignore_errors=True)
        target.mkdir(parents=True)
        {"npm": from_npm, "pypi": from_pypi, "conda": from_conda}[package.registry](package, target, newest)
        complete.touch()
    return target / ("node_modules/.bin" if package.registry == "npm" else "bin")


def from_npm(package: Package, target: Path, newest: bool) -> None:
    # Install scripts start the CLI to check it, so they get a home of their own. npm keeps the user's settings.
    environment = {"npm_config_userconfig": str(Path.home() / ".npmrc"), **os.environ, "HOME": str(target / "home")}
    wanted = f"{package.name}@{'latest' if newest else package.pin}"
    subprocess.run(
        ["npm", "install", "--no-audit", "--no-fund", "--prefix", target, wanted], env=environment, check=True
    )
    subprocess.run(["npm", "ls", "--prefix", target], env=environment, check=True)
    shutil.rmtree(target / "home", ignore_errors=True)


def from_pypi(package: Package, target: Path, newest: bool) -> None:
    subprocess.run([sys.executable, "-m", "venv", target], check=True)
    wanted = package.name if newest else f"{package.name}=={package.pin}"
    subprocess.run([target / "bin/pip", "install", "--quiet", "--no-compile", wanted], check=True)
    subprocess.run([target / "bin/pip", "show", package.name], check=True)


def from_conda(package: Package, target: Path, newest: bool) -> None:
    target.rmdir()
    wanted = package.name if newest else f"{package.name}={package.pin}"
    subprocess.run(
        ["micromamba", "create", "--yes", "--prefix", target, "--channel", "conda-forge", wanted], check=True
    )


def agent_id(text: str) -> str:
    if text not in PACKAGES:
        raise argparse.ArgumentTypeError(f"{text} is not one of {', '.join(PACKAGES)}")
    return text


def arguments(description: str | None) -> argparse.ArgumentParser:
    """A parser with the arguments that choose CLIs: `agents`, `clis` and `newest`."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "agents",
        nargs="*",
        type=agent_id,
        default=list(PACKAGES),
        metavar="AGENT",
        help=f"any of {', '.join(PACKAGES)} (default: all)",
    )
    parser.add_argument(
        "--clis",
        type=Path,
        default=os.environ.get("AGENTS_LIVE_CLIS", REPOSITORY / "target/live-clis"),
        metavar="DIR",
        help="where the CLIs are installed (default: $AGENTS_LIVE_CLIS, or target/live-clis)",
    )
    parser.add_argument("--newest", action="store_true", help="use the newest releases instead of the pinned ones")
    return parser


if __name__ == "__main__":
    options = arguments(__doc__).parse_args()
    for agent in options.agents:
        print(install(PACKAGES[agent], options.clis, newest=options.newest))
