"""Changing a scenario's values by dotted keys, before they are checked."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from facilityclust.runtime.errors import InputError, excerpt

REMOVED = object()
"""As an override's value, it takes the key away."""
_LISTS = {
    "hubs": ("levels of hubs", "k", "level"),
    "service": ("promises", "limit", "promise"),
    "rules": ("rules", "name", "rule"),
}
"""The tables in double brackets, each with what it lists, a key of theirs, and what one is called."""
_DEEPEST = 30
"""No scenario nests its tables and lists a third as deep."""


def parsed_toml(text: str, source: str) -> dict[str, Any]:
    """Raises tomllib's error for text that is not TOML, and InputError for values too outlandish to pass on."""
    too_deep = InputError(f"{source} nests its lists or tables over {_DEEPEST} levels deep. Remove the extra ones.")
    try:
        values = tomllib.loads(text)
    except RecursionError:
        raise too_deep from None
    except tomllib.TOMLDecodeError:
        raise
    except ValueError:
        # Python converts no integer of thousands of digits.
        raise InputError(f"{source} holds a number that is far too long. Correct it.") from None
    level: list[Any] = [values]
    for _ in range(_DEEPEST):
        tables = [item for each in level if isinstance(each, dict) for item in each.values()]
        level = tables + [item for each in level if isinstance(each, list) for item in each]
    if level:
        raise too_deep
    return values


def parse_setting(setting: str) -> tuple[str, Any]:
    """The dotted key and the value of KEY=VALUE. What is not a TOML value is text."""
    key, equals, text = (part.strip() for part in setting.partition("="))
    if not equals or not all(key.split(".")) or key.count(".") > _DEEPEST:
        raise InputError(f"--set {excerpt(setting)}: write it as KEY=VALUE, such as --set facilities.k=8.")
    try:
        return key, parsed_toml(f"value = {text}", f"--set {excerpt(key)}")["value"]
    except tomllib.TOMLDecodeError:
        return key, text


def split_off(overrides: Mapping[str, Any], section: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """The scenario's own overrides, and those under `section`, which are the reading keys of another file."""
    prefix = f"{section}."
    own = {key: value for key, value in overrides.items() if not key.startswith(prefix)}
    return own, {key.removeprefix(prefix): value for key, value in overrides.items() if key not in own}


def overridden(values: dict[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of the values with these keys set."""
    values = _giving_way(values, overrides)
    for key, value in overrides.items():
        table, dot, _ = key.partition(".")
        if dot and table in _LISTS:
            values = values | {table: _with_entry(values.get(table, []), key, value)}
        else:
            values = _with(values, key.split("."), value)
    return values


def plain(value: Any) -> Any:
    """Paths and numpy's scalars, which callers in Python pass, as the types that TOML has."""
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, Path):
        return str(value)
    return value.item() if getattr(value, "shape", None) == () else value


def _giving_way(values: dict[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """The file's values, less those that the overrides leave with nothing to act on."""

    def kept(own: Any, section: str) -> Any:
        if not isinstance(own, dict):
            return own
        method = own.get("method", "auto")
        displaced = {
            "choose": isinstance(plain(overrides.get(f"{section}.k")), int),
            "options": overrides.get(f"{section}.method", method) != method,
            "effort": overrides.get(f"{section}.time_limit") not in (None, REMOVED),
            "time_limit": overrides.get(f"{section}.effort") not in (None, REMOVED),
        }
        return {key: value for key, value in own.items() if not displaced.get(key)}

    values = values | {"facilities": kept(values.get("facilities", {}), "facilities")}
    if isinstance(hubs := values.get("hubs"), list):
        values["hubs"] = [kept(own, f"hubs.{index}") for index, own in enumerate(hubs)]
    if isinstance(cost := values.get("cost"), dict):
        model = cost.get("model", "distance")
        values["cost"] = cost if overrides.get("cost.model", model) == model else {}
    return values


def _with(section: Any, key: list[str], value: Any) -> Any:
    """A copy of the section with one key set."""
    if not key:
        return value
    if not isinstance(section, Mapping):
        # A file's name is short for a table of reading keys.
        section = {"file": section} if isinstance(section, str) and section != "auto" else {}
    changed = {**section, key[0]: _with(section.get(key[0]), key[1:], value)}
    return {name: item for name, item in changed.items() if item is not REMOVED}


def _with_entry(listed: Any, key: str, value: Any) -> list[Any]:
    """A copy of a list of tables with a key such as hubs.0.k set. The number after the last adds a table."""
    entries = listed if isinstance(listed, list) else [listed]
    table, number, *rest = key.split(".")
    if number not in map(str, range(len(entries) + 1)):
        things, example, thing = _LISTS[table]
        raise InputError(
            f"{key}: the {things} are numbered from 0, and the scenario has {len(entries)}. "
            f"Write a key such as {table}.0.{example}; {table}.{len(entries)} adds a {thing}."
        )
    at = int(number)
    changed = [*entries[:at], _with([*entries, {}][at], rest, value), *entries[at + 1 :]]
    return [entry for entry in changed if entry is not REMOVED]
