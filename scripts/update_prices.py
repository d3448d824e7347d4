#!/usr/bin/env python3
"""Bring the built-in price table up to date with public lists, of which a later one wins. No model is ever dropped.

The lists are read by `agents prices import`, so the binary must have been built with the table as it is now.
"""

import argparse
import datetime
import json
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

TABLE = Path(__file__).resolve().parent.parent / "host/query/prices/prices.json"
NOT_FOR_CODE = re.compile(
    r"ft:|audio|realtime|tts|search|robotics|lyria|genie|omni|vision|image|live|embed|computer-use|container|-latest"
)
# Retired models, which old sessions name, are listed only by those who still resell them.
RETIRED = re.compile(
    r"claude-\d(-\d)?-(haiku|sonnet|opus)|gemini-\d(\.\d)?-(pro|flash|flash-lite)(-preview)?"
    r"|o1-(mini|preview)|gpt-4\.5-preview|codex-mini-latest"
)
RATES = ["input", "output", "cache_read", "cache_write", "cache_write_long"]


def prices(binary: Path, lists: list[Path]) -> tuple[set[str], list[dict[str, Any]]]:
    """The models that have a price now, and all prices once the lists are imported."""
    with tempfile.TemporaryDirectory() as home:

        def run(*arguments: str | Path) -> Any:
            command = [binary, "prices", *arguments, "--json"]
            return json.loads(subprocess.run(command, env={"HOME": home}, check=True, stdout=subprocess.PIPE).stdout)

        known = {row["model"] for row in run()}
        for file in lists:
            run("import", file)
        return known, run()


def is_wanted(row: dict[str, Any]) -> bool:
    return bool(RETIRED.fullmatch(row["model"]) or not (row["resold"] or NOT_FOR_CODE.search(row["model"])))


def rounded(rate: float) -> Any:
    return json.loads(f"{rate:.6g}")


def entry(price: dict[str, Any]) -> dict[str, Any]:
    defaults = {"cache_read": price["input"], "cache_write": price["input"], "cache_write_long": price["cache_write"]}
    fields = {"above": price["above"]} if "above" in price else {}
    fields |= {name: rounded(price[name]) for name in RATES if price[name] != defaults.get(name)}
    if price.get("long_context"):
        fields["long_context"] = entry(price["long_context"])
    if price.get("tiers"):
        fields["tiers"] = {name: rounded(by) for name, by in price["tiers"].items()}
    return fields


def layout(value: Any, indent: str = "") -> str:
    """JSON with a line for each model, so that a diff shows what has changed."""
    if not isinstance(value, dict) or "input" in value:
        return json.dumps(value)
    lines = ",\n".join(f"{indent}  {json.dumps(key)}: {layout(inner, indent + '  ')}" for key, inner in value.items())
    return f"{{\n{lines}\n{indent}}}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=Path("target/release/agents"))
    parser.add_argument("lists", type=Path, nargs="+")
    args = parser.parse_args()
    known, rows = prices(args.binary, args.lists)
    rows = [row for row in rows if row["model"] in known or is_wanted(row)]
    table = json.loads(TABLE.read_text())
    table["date"] = f"{datetime.datetime.now(datetime.UTC):%Y-%m-%d}"
    table["prices"] = {
        name: {row["model"]: entry(row) for row in rows if row["list"] == name}
        for name in sorted({row["list"] for row in rows})
    }
    TABLE.write_text(layout(table) + "\n")


if __name__ == "__main__":
    main()
