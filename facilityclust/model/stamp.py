"""What an export keeps of its plan's summary, so that it can be evaluated away from its folder."""

import json
from collections.abc import Mapping
from typing import Any

RULES = ("objective", "limit", "target", "capacity", "min_load", "split", "match")
"""The keys of a level under which the stored assignments were made, and with other values would not have been."""

_PREFIX = "facilityclust_"
_PIECE = 255
"""The most characters that Excel allows in a custom property."""


def steering_keys(scenario: Mapping[str, Any]) -> dict[str, Any]:
    """Likewise, those outside the levels, in the shape of a scenario and without any file's name."""
    promises = [
        {key: each.get(key) for key in ("limit", "target", "times", "where")} for each in scenario.get("service", ())
    ]
    rules = [{"name": each["name"]} for each in scenario.get("rules", ())]
    return {"demand": {"assign": scenario.get("demand", {}).get("assign")}, "service": promises, "rules": rules}


def stamp_of(summary: Mapping[str, Any]) -> dict[str, str]:
    """Named pieces of text for a file's metadata. They leave out the scenario's files, as exports are passed on."""
    scenario = summary["scenario"]
    rules = {
        "facilities": _rules(scenario.get("facilities", {})),
        "supply": _rules(scenario.get("supply") or {}),
        "hubs": [_rules(level) for level in scenario.get("hubs", ())],
        "flows": {"allocation": (scenario.get("flows") or {}).get("allocation")},
    }
    brief = {key: summary[key] for key in ("generator", "format", "crs", "value", "remarks")}
    brief["levels"] = [{"k": level["k"]} for level in summary["levels"]]
    if summary["backhaul"]:
        brief["backhaul"] = {"relays": summary["backhaul"]["relays"]}
    brief["scenario"] = rules | steering_keys(scenario)
    brief["files"] = []
    # A program that saves the file again may trim a space from the end of a piece.
    text = json.dumps(brief, separators=(",", ":")).replace(" ", r"\u0020")
    starts = range(0, len(text), _PIECE)
    return {f"{_PREFIX}{number}": text[start : start + _PIECE] for number, start in enumerate(starts)}


def stamped_text(metadata: Mapping[str, str]) -> str:
    """The summary in a file's metadata, as JSON; empty if there is none."""
    pieces = list[str]()
    while (name := f"{_PREFIX}{len(pieces)}") in metadata:
        pieces.append(metadata[name])
    return "".join(pieces)


def _rules(level: Mapping[str, Any]) -> dict[str, Any]:
    return {key: level[key] for key in (*RULES, "fixed_cost") if level.get(key) is not None}
