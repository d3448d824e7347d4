"""Copies a capture's files out of its temporary home, as if that had been /home/dev on any machine."""

import hashlib
import json
import re
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from capture.base import Capture
from wire import Json

HOME = "/home/dev"
MACHINE = {
    r'/[^\s"]*/node_modules/': f"{HOME}/.npm-global/lib/node_modules/",
    r"/\S*/bin/aider": f"{HOME}/.local/bin/aider",
    r"linux:[0-9a-f]{32}:": f"linux:{'0' * 32}:",
    r"Linux \d+\.\d+[\w.-]*": "Linux 6.1.0",
}


class Export:
    def __init__(self, capture: Capture) -> None:
        self.capture, rig = capture, capture.rig
        moves = {str(rig.home): HOME, str(rig.root / "tmp"): "/tmp"}
        # Agents also name files after a folder's path, or its hash.
        self.moves = moves | {re.sub(odd, "-", str(rig.home)): "-home-dev" for odd in ("/", "[^A-Za-z0-9]")}
        for project in rig.shop, rig.odd, rig.notes:
            self.moves[digest(str(project))] = digest(self.move(str(project)))

    def move(self, text: str) -> str:
        for old, new in self.moves.items():
            text = text.replace(old, new)
        for pattern, new in MACHINE.items():
            text = re.sub(pattern, new, text)
        return text

    def expected(self) -> list[Json]:
        return [json.loads(self.move(json.dumps(self.capture.expected(it)))) for it in self.capture.sessions]

    def copy_to(self, home: Path) -> None:
        source = self.capture.rig.home
        for path in kept_files(source, self.capture.keep):
            target = home / self.capture.export_name(self.move(str(path.relative_to(source))))
            target.parent.mkdir(parents=True, exist_ok=True)
            if path.suffix in (".db", ".sqlite"):
                self.copy_database(path, target)
            elif path.suffix == ".zst":
                text = subprocess.check_output(["zstd", "-dc", path], text=True)
                subprocess.run(["zstd", "-qo", target], input=self.lines(text), text=True, check=True)
            else:
                target.write_text((self.lines if ".jsonl" in path.name else self.move)(path.read_text()))
        self.capture.finish_export(home)

    def lines(self, text: str) -> str:
        # Moved first, so that the length of the temporary home's path does not decide what is filler.
        return dump([self.capture.scrub(record) for record in load(self.move(text))])

    def copy_database(self, source: Path, target: Path) -> None:
        with closing(sqlite3.connect(source)) as original, closing(sqlite3.connect(target)) as copy:
            original.backup(copy)
            copy.create_function("move", 1, self.move)
            columns = "select t.name, c.name from pragma_table_list t, pragma_table_info(t.name) c"
            for table, column in copy.execute(
                f"{columns} where t.type = 'table' and t.name not like 'sqlite%'"
            ).fetchall():
                changes = f"""typeof("{column}") = 'text' and "{column}" != move("{column}")"""
                copy.execute(f'update "{table}" set "{column}" = move("{column}") where {changes}')
            copy.commit()
            copy.execute("vacuum")


def kept_files(home: Path, patterns: tuple[str, ...]) -> list[Path]:
    return [path for pattern in patterns for path in home.glob(pattern) if path.is_file()]


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def load(text: str) -> list[Json]:
    return [json.loads(line) for line in text.split("\n") if line]


def dump(records: list[Json]) -> str:
    return "".join(json.dumps(record, ensure_ascii=False, separators=(",", ":")) + "\n" for record in records)
