"""A scenario from a file or from values, with overrides applied."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from facilityclust.errors import InputError
from facilityclust.files import read_bytes
from facilityclust.scenario.schema import Scenario
from facilityclust.validation import validate


@dataclass(frozen=True)
class ScenarioFile:
    """A checked scenario, and where it came from."""

    scenario: Scenario
    source: str
    """Its name in messages."""
    folder: Path
    """What its paths are relative to."""
    path: Path | None = None


def load_scenario(target: Path, overrides: Mapping[str, Any]) -> ScenarioFile:
    """The scenario in a .toml file, or the default one for a data file. Overrides have dotted keys."""
    written = target.suffix.lower() == ".toml"
    values = _read_toml(target) if written else {"demand": {"file": str(target)}}
    values = _giving_way(values, overrides)
    for key, value in overrides.items():
        if key.startswith("hubs."):
            values = values | {"hubs": _with_hub(values.get("hubs", []), key, value)}
        else:
            values = _with(values, key.split("."), value)
    file = scenario_of(values, str(target))
    return replace(file, folder=target.parent, path=target) if written else file


def scenario_of(values: Mapping[str, Any], source: str) -> ScenarioFile:
    """The scenario with these nested values. Its paths are relative to the working folder."""
    # An absent section is an empty one, so that the message names the key that it needs.
    sections = {"demand": {}, "facilities": {}, **_plain(values)}
    return ScenarioFile(validate(Scenario, sections, source), source, Path())


def parse_setting(setting: str) -> tuple[str, Any]:
    """The dotted key and the value of KEY=VALUE. What is not a TOML value is text."""
    key, equals, text = (part.strip() for part in setting.partition("="))
    if not equals or not all(key.split(".")):
        raise InputError(f"--set {setting}: write it as KEY=VALUE, such as --set facilities.k=8.")
    try:
        return key, tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return key, text


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_bytes(path).decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not in UTF-8, as TOML must be. Save it again as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Write each key once, as key = value, "
            'with text in "straight quotes" and / in paths.'
        ) from None


def _giving_way(values: dict[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """The file's values, less those that the overrides leave with nothing to act on."""

    def kept(own: Any, section: str) -> Any:
        if not isinstance(own, dict):
            return own
        method = own.get("method", "auto")
        displaced = {
            "choose": isinstance(_plain(overrides.get(f"{section}.k")), int),
            "options": overrides.get(f"{section}.method", method) != method,
            "effort": overrides.get(f"{section}.time_limit") is not None,
            "time_limit": overrides.get(f"{section}.effort") is not None,
        }
        return {key: value for key, value in own.items() if not displaced.get(key)}

    values = values | {"facilities": kept(values.get("facilities", {}), "facilities")}
    if isinstance(hubs := values.get("hubs"), list):
        values["hubs"] = [kept(own, f"hubs.{index}") for index, own in enumerate(hubs)]
    return values


def _with(section: Any, key: list[str], value: Any) -> Any:
    """A copy of the section with one key set."""
    if not key:
        return value
    if not isinstance(section, Mapping):
        # A file's name is short for a table of reading keys.
        section = {"file": section} if isinstance(section, str) else {}
    return {**section, key[0]: _with(section.get(key[0]), key[1:], value)}


def _with_hub(hubs: Any, key: str, value: Any) -> list[Any]:
    """A copy of the levels of hubs with a key such as hubs.0.k set. The number after the last adds a level."""
    levels, (_, number, *rest) = hubs if isinstance(hubs, list) else [hubs], key.split(".")
    if number not in map(str, range(len(levels) + 1)):
        raise InputError(
            f"{key}: the levels of hubs are numbered from 0, and the scenario has {len(levels)}. "
            f"Write a key such as hubs.0.k; hubs.{len(levels)} adds a level."
        )
    at = int(number)
    return [*levels[:at], _with([*levels, {}][at], rest, value), *levels[at + 1 :]]


def _plain(value: Any) -> Any:
    """Paths and numpy's scalars, which callers in Python pass, as the types that TOML has."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, Path):
        return str(value)
    return value.item() if getattr(value, "shape", None) == () else value
