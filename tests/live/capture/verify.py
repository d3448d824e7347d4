"""Compares what `agents list` makes of a capture with its right answers."""

import json
from collections.abc import Iterator
from pathlib import Path

from capture.base import Capture
from clis import write
from wire import Json


def differences(capture: Capture, binary: Path) -> Iterator[str]:
    rig = capture.rig
    write(rig.home / ".config/agents/config.toml", f'[roots]\naider = ["{rig.home}/work"]\n')
    listed: list[Json] = json.loads(rig.run(binary, "list", "--json", "--subagents", "--strict"))
    for want in map(capture.expected, capture.sessions):
        keys = ["session_id"] if want["session_id"] else ["cwd", "first_prompt"]
        got = next((got for got in listed if all(got[key] == want[key] for key in keys)), None)
        if not got:
            yield f"{want['scenario']}: not listed"
            continue
        listed.remove(got)
        got["parent_session_id"] = got["parent_id"] and got["parent_id"].partition("::")[2]
        for key, value in want.items():
            if key == "usage":
                got[key] = {kind: (got[key] or {}).get(kind, 0) for kind in value or ()}
            if value is not None and got.get(key, value) != value:
                yield f"{want['scenario']}: {key} is {got[key]!r}, not {value!r}"
    # Claude Code 2.0 leaves warm-up sub-agents, which have no conversation.
    yield from (f"{got['id']} is not expected" for got in listed if got["relation"] != "subagent" or got["tool_calls"])
