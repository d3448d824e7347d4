#!/usr/bin/env python3
"""Rewrite the embedded price table from LiteLLM's model_prices_and_context_window.json."""

import argparse
import datetime
import json
import re
from pathlib import Path
from typing import Any

TABLE = Path(__file__).resolve().parent.parent / "host/query/usage/prices.toml"
PROVIDERS = {"anthropic", "openai", "gemini", "deepseek", "xai", "moonshot", "zai", "minimax"}
NOT_FOR_CODE = re.compile(
    r"ft:|audio|realtime|tts|search|robotics|lyria|genie|omni|vision|computer-use|latest|container"
)
# Anthropic's retired models, which old sessions name, are listed only under a cloud that still sells them.
RESOLD = re.compile(r"(us\.)?anthropic\.claude.*-\d{8}-v\d:\d")
DECORATIONS = re.compile(r"^.*/|^.*anthropic\.|(-\d{8}|-\d{4}-\d\d-\d\d)(-v\d:\d)?$")
RATES = {
    "input": "input_cost_per_token",
    "output": "output_cost_per_token",
    "cache_read": "cache_read_input_token_cost",
    "cache_write": "cache_creation_input_token_cost",
    "cache_write_long": "cache_creation_input_token_cost_above_1hr",
}


def is_wanted(name: str, model: dict[str, Any]) -> bool:
    is_offered = model.get("litellm_provider") in PROVIDERS or RESOLD.fullmatch(name)
    is_priced = model.get("mode") in ("chat", "responses") and model.get(RATES["input"])
    return bool(is_offered and is_priced and not NOT_FOR_CODE.search(name))


def rates(model: dict[str, Any], suffix: str = "") -> list[str]:
    return [f"{name} = {model[key + suffix] * 1e6:.6g}" for name, key in RATES.items() if key + suffix in model]


def entry(model: dict[str, Any]) -> str:
    fields = rates(model)
    for key in model:
        if tier := re.fullmatch(r"output_cost_per_token(_above_(\d+)k_tokens)", key):
            fields.append(f"long_context = {{ above = {tier[2]}000, {', '.join(rates(model, tier[1]))} }}")
    return f"{{ {', '.join(fields)} }}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prices", type=Path)
    listed = json.loads(parser.parse_args().prices.read_text())
    models = {name: model for name, model in listed.items() if is_wanted(name, model)}
    entries: dict[str, str] = {}
    # The maker's own price wins; failing that the cheapest region's, which is the one without a surcharge.
    for name in sorted(models, key=lambda name: (bool(RESOLD.fullmatch(name)), models[name][RATES["input"]])):
        model = models[name]
        if "claude" in name:
            model.setdefault(RATES["cache_write_long"], 2 * model[RATES["input"]])
        plain = DECORATIONS.sub("", name).lower()
        if plain not in entries or name.rsplit("/")[-1] == plain:
            entries[plain] = entry(model)
    lines = [
        "# US dollars for a million tokens. Written by scripts/update_prices.py from LiteLLM's price list (MIT licence).",
        f'date = "{datetime.datetime.now(datetime.UTC):%Y-%m-%d}"',
        "",
        "[prices]",
        *(f'"{name}" = {text}' for name, text in sorted(entries.items())),
    ]
    TABLE.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
