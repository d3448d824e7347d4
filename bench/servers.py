"""An sshd and a PostgreSQL on loopback, and a relay that counts what crosses to either."""

import os
import socket
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from harness import Home, find

# PostgreSQL refuses to run as root.
NOBODY = 65534


class Relay:
    def __init__(self, target: int) -> None:
        self.listener, self.target, self.counts = socket.create_server(("127.0.0.1", 0)), target, [0, 0]
        self.port: int = self.listener.getsockname()[1]
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self) -> None:
        while True:
            ends = [self.listener.accept()[0], socket.create_connection(("127.0.0.1", self.target))]
            for way in (0, 1):
                threading.Thread(target=self.pass_on, args=(way, ends[way], ends[1 - way]), daemon=True).start()

    def pass_on(self, way: int, source: socket.socket, sink: socket.socket) -> None:
        with suppress(OSError):
            while chunk := source.recv(1 << 16):
                self.counts[way] += len(chunk)
                sink.sendall(chunk)
            sink.shutdown(socket.SHUT_WR)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def script(path: Path, line: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{line}\n")
    path.chmod(0o755)
    return path


@contextmanager
def sshd(far: Home) -> Iterator[tuple[int, Path]]:
    """Lets one log in to `far`. Gives the port, and a folder with an `ssh` that has the key."""
    with tempfile.TemporaryDirectory() as name:
        folder, port = Path(name), free_port()
        key = folder / "key"
        subprocess.run([find("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
        (folder / "agents").symlink_to(far.binary)
        variables = " ".join(f"{name}='{value}'" for name, value in (far.env | {"PATH": f"{folder}:/bin"}).items())
        login = script(folder / "login", f'cd "$HOME" && exec env -i {variables} sh -c "$SSH_ORIGINAL_COMMAND"')
        theirs = [f"HostKey={key}", f"AuthorizedKeysFile={key}.pub", f"ForceCommand={login}", f"SetEnv=HOME={far.path}"]
        theirs += [f"ListenAddress=127.0.0.1:{port}", "StrictModes=no", "PermitUserRC=no", "PidFile=none"]
        ours = "-oIdentitiesOnly=yes -oStrictHostKeyChecking=no -oUserKnownHostsFile=/dev/null -oLogLevel=ERROR"
        script(folder / "bin/ssh", f'exec {find("ssh")} -F /dev/null -i {key} {ours} "$@"')
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)
        command = ["/usr/sbin/sshd", "-D", "-e", "-f", "/dev/null", *(f"-o{option}" for option in theirs)]
        with (folder / "log").open("w+") as log, subprocess.Popen(command, env={}, stderr=log) as server:
            try:
                while "listening" not in (folder / "log").read_text():
                    assert server.poll() is None, (folder / "log").read_text()
                yield port, folder / "bin"
            finally:
                server.terminate()


@dataclass
class Postgres:
    folder: Path
    port: int

    def run(self, program: str, *arguments: str) -> str:
        found = max(Path("/usr/lib/postgresql").glob(f"*/bin/{program}"), default=None) or find(program)
        user = NOBODY if os.geteuid() == 0 else None
        return subprocess.check_output([found, *arguments], env={}, cwd=self.folder, user=user, text=True).strip()

    def sql(self, statement: str, database: str = "team") -> str:
        place = f"host=127.0.0.1 port={self.port} user=admin dbname={database}"
        return self.run("psql", "-XAtq", "-v", "ON_ERROR_STOP=1", place, "-c", statement)


@contextmanager
def postgres() -> Iterator[Postgres]:
    """With its default settings, and an empty database `team` that belongs to the role `member`."""
    with tempfile.TemporaryDirectory() as name:
        server = Postgres(Path(name), free_port())
        if os.geteuid() == 0:
            os.chown(name, NOBODY, NOBODY)
        server.run("initdb", "-D", "data", "-U", "admin", "-E", "UTF8", "--no-locale", "-A", "trust")
        server.run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", f"-p {server.port} -h 127.0.0.1 -k {name}")
        try:
            server.sql("CREATE ROLE member LOGIN", "postgres")
            server.sql("CREATE DATABASE team OWNER member", "postgres")
            yield server
        finally:
            server.run("pg_ctl", "stop", "-D", "data", "-m", "immediate")
