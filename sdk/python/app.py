"""An adapter in Python, written against the contract itself: one file of JSON lines for each session."""

import json
from collections.abc import Iterator
from pathlib import PurePosixPath

from componentize_py_types import Err
from wit_world import exports
from wit_world.exports import scanner, transcripts
from wit_world.exports.transcripts import Role
from wit_world.imports import files
from wit_world.imports.types import Source

ROLES = {"user": Role.USER, "assistant": Role.AGENT}


def content(path: str) -> bytes:
    data = bytearray()
    while piece := files.read(path, len(data), 1 << 20):
        data += piece
    return bytes(data)


def messages(source: Source) -> Iterator[tuple[Role, str]]:
    # What follows the last newline is still being written.
    for line in content(source.path).split(b"\n")[:-1]:
        try:
            record = json.loads(line)
            yield ROLES[record["role"]], str(record["text"])
        except (ValueError, KeyError, TypeError):
            if line.strip():
                yield Role.DAMAGED, line[:200].decode(errors="replace")


class Scanner(exports.Scanner):
    def scan(self, source: Source, state: bytes | None) -> scanner.ScanResult:
        found = list(messages(source))
        fragment = scanner.Fragment(
            session_id=PurePosixPath(source.path).stem,
            part="",
            rank=0,
            merge=scanner.Merge.REPLACE,
            primary=bool(found),
            user_title=None,
            agent_title=None,
            task=None,
            cwd=None,
            git_branch=None,
            model=None,
            started_at=None,
            updated_at=None,
            parent=None,
            link_keys=[],
            badges=[],
            prompts=[scanner.Prompt(key=None, text=text) for role, text in found if role is Role.USER],
            tool_calls=[],
            calls=[],
            attributes=[],
        )
        warnings = ["some lines cannot be read"] if any(role is Role.DAMAGED for role, _ in found) else []
        # With no state, a file that has changed is scanned from its start.
        return scanner.ScanResult(fragments=[fragment], warnings=warnings, state=None, more=False, attributes=[])


class Transcripts(exports.Transcripts):
    def transcript(self, request: transcripts.TranscriptRequest, cursor: str | None) -> transcripts.Page:
        try:
            found = [message for source in request.session.sources for message in messages(source)]
        except Err as error:
            # Any other exception, or an `Err` of another type than the contract's, would be a trap.
            raise Err(f"cannot read the session: {error.value}") from error
        return transcripts.Page(turns=[turn(role, text) for role, text in found], next=None)


def turn(role: Role, text: str) -> transcripts.Turn:
    blocks: list[transcripts.Block] = [transcripts.Block_Text(text)]
    return transcripts.Turn(role, time=None, model=None, tokens=None, inherited=False, blocks=blocks, attributes=[])
