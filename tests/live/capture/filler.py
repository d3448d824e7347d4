"""Replaces the prompts that Claude Code and Codex store, which are their vendors' text, and keeps their shape."""

import json
import re

from wire import Json

FILLER = "Filler text."
LONG = 160  # characters; nothing that a scenario types or serves is longer
PROSE_KEYS = {"description", "definition", "addedLines", "systemPrompt", "cliPrefix"}

# Long strings that are data.
DATA = re.compile(
    r"<(environment_context|filesystem|task-notification|persisted-output|user_shell_command|local-command-stdout"
    r'|command-name)>|text\(await|Chunk ID|Message Type|[{\[]["{]|data:|/|[\d\s]+$|\S+$'
)

# Openings by which a reader knows injected text.
MARKER = re.compile(
    r"# AGENTS\.md instructions.*|This session is being continued[^.]*\.|The user doesn't want[^.]*\."
    r"|User has approved your plan\.|Another language model started|Async agent launched successfully\."
    r"|The file .*? has been updated[\w ]*\.|Command running in background with ID: \w+\."
)


def fill(record: Json, in_tools: bool = False) -> Json:
    return {key: fill_value(value, key, in_tools or key in ("tools", "entries")) for key, value in record.items()}


def fill_value(value: object, key: str, in_tools: bool) -> object:
    match value:
        case dict():
            return fill(value, in_tools)
        case [dict(), *_] if key == "tools":
            return [fill_value(tool, key, True) for tool in sorted(value, key=lambda tool: len(json.dumps(tool)))[:2]]
        case list():
            return [fill_value(item, key, in_tools) for item in value]
        case str() if key in PROSE_KEYS and len(value) > (0 if in_tools else 40):
            return fill_text(value)
        case str() if len(value) > LONG and not DATA.match(value):
            return fill_text(value)
    return value


def fill_text(text: str) -> str:
    data, reminder, _ = text.partition("<system-reminder>")
    if reminder and len(data) < LONG:
        return f"{data}{reminder}\n{FILLER}\n</system-reminder>"
    lead = marker[0] if (marker := MARKER.match(text)) else ""
    if tag := re.match(r"\s*<([\w -]+)>", text[len(lead) :]):
        return f"{lead}\n\n<{tag[1]}>\n{FILLER}\n</{tag[1]}>".lstrip()
    return f"{lead} {FILLER}".lstrip()
