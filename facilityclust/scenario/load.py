"""A scenario from a file or from values, with variants and overrides applied."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from facilityclust.runtime.errors import InputError
from facilityclust.runtime.files import read_bytes
from facilityclust.runtime.validation import refuse_unknown_keys, validate
from facilityclust.scenario.overrides import overridden, parsed_toml, plain
from facilityclust.scenario.schema import Scenario
from facilityclust.scenario.variants import variants_in, varied


@dataclass(frozen=True)
class ScenarioFile:
    """A checked scenario, and where it came from."""

    scenario: Scenario
    source: str
    """Its name in messages."""
    folder: Path
    """What its paths are relative to."""
    path: Path | None = None
    variants: tuple[str, ...] = ()
    """The names of the file's variants."""
    applied: tuple[str, ...] = ()
    """Those that this scenario has taken on, in order."""
    limited_by_model: tuple[int, ...] = ()
    """The levels, from 0, whose limit is their cost model's own."""


def load_scenario(target: Path, overrides: Mapping[str, Any], variants: Sequence[str] = ()) -> ScenarioFile:
    """The scenario in a .toml file, or the default one for a data file. Overrides have dotted keys, and come last."""
    written, source = target.suffix.lower() == ".toml", str(target)
    values = _read_toml(target) if written else {"demand": {"file": source}}
    own = {key: value for key, value in overrides.items() if key.split(".")[0] == "variants"}
    values = overridden(values, own)
    tables = variants_in(values, source)
    values.pop("variants", None)
    for key in values.keys() - Scenario.model_fields.keys():
        if key.casefold().startswith("vari"):
            raise InputError(f"{source}: {key} is not a known key. Did you mean 'variants'?")
    if tables:
        refuse_unknown_keys(Scenario, values, source)
    for name in tables:
        refuse_unknown_keys(Scenario, varied(values, tables, name, source), f"{source}, variant '{name}'")
    for name in variants:
        values = varied(values, tables, name, str(target))
        source += f", variant '{name}'"
    file = scenario_of(overridden(values, {key: overrides[key] for key in overrides if key not in own}), source)
    file = replace(file, variants=tuple(tables), applied=tuple(variants))
    return replace(file, folder=target.parent, path=target) if written else file


def scenario_of(values: Mapping[str, Any], source: str) -> ScenarioFile:
    """The scenario with these nested values. Its paths are relative to the working folder."""
    # An absent section is an empty one, so that the message names the key that it needs.
    sections = {"demand": {}, "facilities": {}, **plain(values)}
    return ScenarioFile(validate(Scenario, sections, source), source, Path())


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return parsed_toml(read_bytes(path).decode("utf-8-sig"), str(path))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not in UTF-8, as TOML must be. Save it again as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Write each key once, as key = value, "
            'with text in "straight quotes" and / in paths.'
        ) from None
