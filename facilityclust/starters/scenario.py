"""A first scenario for a file of demand: what was settled, and the usual keys as comments."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tomli_w

from facilityclust.model.places import Places
from facilityclust.model.problem import Demand
from facilityclust.read.geometry.addresses import address_columns
from facilityclust.read.geometry.names import plain
from facilityclust.read.problem import with_weight_column
from facilityclust.read.table import LARGEST
from facilityclust.runtime.errors import InputError
from facilityclust.scenario.load import load_scenario, scenario_of
from facilityclust.scenario.overrides import overridden
from facilityclust.starters.create import create, require_free
from facilityclust.starters.guess import guessed
from facilityclust.study.job import Job

SCENARIO = Path("scenario.toml")
_WIDTH = 110
_NO_WEIGHT = r"\b(id|no|nr|code)$|^(order|invoice|line|article|sku)( number)?$"


class Hint(NamedTuple):
    """A key that the user may turn on."""

    section: str
    key: str
    value: Any
    remark: str


class Written(NamedTuple):
    demand: Demand
    reasons: list[str]
    """For the keys that were guessed."""
    unsettled: list[str]


def write_scenario(data: Path, overrides: Mapping[str, Any]) -> Written:
    """Write a scenario that is known to load."""
    require_free(SCENARIO)
    if data.suffix.lower() == ".toml":
        raise InputError(f"{data} is a scenario already. Give init a file of demand, such as customers.csv.")
    file = load_scenario(data, {"demand.file": data.as_posix(), **overrides})
    if file.variants:
        raise InputError(f"init takes no variants. Leave them out of --set, and add them to {SCENARIO} afterwards.")
    try:
        draft = guessed(file)
        file = draft.file
        job = Job.read(file)
    except InputError as error:
        raise InputError(
            f"{error}\nNothing was written. If a key needs setting, repeat this command with --set, as in "
            "--set demand.KEY=VALUE."
        ) from None
    # The page offers the columns that could be the weight, so no notice need name them.
    replace(job, problem=replace(job.problem, idle=())).check()
    settled = with_weight_column(file, job.problem).scenario.model_dump(exclude_unset=True)
    # As the keys are usually typed, and not as the schema spells them out.
    values = overridden({"name": data.stem} | settled, draft.keys)
    demand = job.problem.demand
    places = demand.places.take(~np.isnan(demand.places.x)) if demand.unplaced else demand.places
    hints = [*_weights(demand.places), *_units(demand.places)]
    # Values that suit a plain plan may not suit one with other rules.
    if not (values["facilities"] or values.keys() & {"cost", "hubs", "flows"}):
        hints += _usual(places)
    hints = [hint for hint in hints if _fits(hint, values)]
    create({SCENARIO: "\n".join(_page(values, hints, demand)).encode()})
    unsettled = list(draft.unsettled)
    if weights := [hint.value for hint in hints if hint.key == "weight"]:
        counts = "Each shape weighs its size" if file.scenario.demand.spacing_m else "Each row counts once"
        unsettled.append(f"{counts}. To weigh the rows, turn on one of these there: {', '.join(weights)}.")
    return Written(demand, draft.reasons, unsettled)


def _weights(places: Places) -> Iterator[Hint]:
    names = places.records.extras if places.records else ()
    address = address_columns(names).values()
    for name in names:
        column = places[name]
        is_label = name in address or re.search(_NO_WEIGHT, plain(name))
        if not is_label and column.dtype.kind in "iuf" and column.min() >= 0 and 0 < column.max() <= LARGEST:
            remark = f"from {column.min():,.10g} to {column.max():,.10g}; {column.sum(dtype=float):,.10g} in all"
            yield Hint("demand", "weight", name, remark)


def _units(places: Places) -> Iterator[Hint]:
    if places.earth:
        yield Hint("units", "distance", "mi", "in place of km")
    yield Hint("units", "currency", "$", "what money is shown in")
    yield Hint("units", "per", "year", "the time that the weights stand for")


def _usual(places: Places) -> Iterator[Hint]:
    """Keys with values in scale with the data, so that each gives a plan."""
    distinct = len(np.unique(places.x + 1j * places.y))
    unit = "km" if places.earth else "units"
    spread = float(np.linalg.norm(places.space.std(axis=0)))
    capacity = _round_up(max(places.loads.sum() / 4, places.loads.max()))
    if places.earth:
        yield Hint("cost", "model", "delivery", "minutes of driving, in place of km in a straight line")
    else:
        yield Hint("cost", "metric", "manhattan", "along the axes, in place of a straight line")
    for key, value, remark in (
        ("k", min(8, distinct), "how many; without it, the limit, the capacity or the data's groups decide"),
        ("sites", "demand", "only at the rows; or name a file of sites; without it, anywhere"),
        ("limit", _round_up(spread / 2 or 1), f"the highest cost of any row, here in {unit}"),
        ("capacity", capacity, "the most for one facility: of rows or, once there is a weight, of that"),
        ("objective", "worst", "make the highest cost least, in place of the total"),
        ("method", "kmeans", "in place of the full search; `facilityclust plugins` lists the methods"),
    ):
        yield Hint("facilities", key, value, remark)


def _round_up(value: float) -> float:
    """To one significant digit."""
    step = 10.0 ** math.floor(math.log10(value))
    rounded = float(f"{math.ceil(value / step) * step:.1g}")
    return int(rounded) if 1 <= rounded < 1e15 else rounded


def _fits(hint: Hint, values: Mapping[str, Any]) -> bool:
    """Whether the key is still open, and agrees with those that are set."""
    own = values.get(hint.section, {})
    try:
        scenario_of({**values, hint.section: own | {hint.key: hint.value}}, SCENARIO.name)
    except InputError:
        return False
    return hint.key not in own


def _page(values: Mapping[str, Any], hints: list[Hint], demand: Demand) -> Iterator[str]:
    records = demand.places.records
    assert records is not None
    yield f"# Run this with: facilityclust run {SCENARIO}"
    yield "# To turn a key on, remove the # before it. Paths are relative to this file."
    yield _entry("name", values["name"])
    if "seed" in values:
        yield _entry("seed", values["seed"])
    for section in "demand", "cost", "facilities", "units":
        yield f"\n[{section}]"
        own = [hint for hint in hints if hint.section == section]
        yield from (_entry(key, value) for key, value in values.get(section, {}).items())
        if section == "demand":
            yield f"# Rows: {len(demand.places):,}. CRS: {_value(demand.crs)}."
            yield from _listed("Columns:", records.columns)
            yield from _listed("Read as the id or position:", (n for n in records.columns if n not in records.extras))
            if not values[section].keys() & {"weight", "vehicle_capacity"}:
                yield "# Each row counts once, unless one column of numbers is its weight. To learn why a column is not"
                yield f"# offered here, run: facilityclust check {SCENARIO} --weight COLUMN"
        yield from (f"# {_entry(hint.key, hint.value):<24} # {hint.remark}" for hint in own)
    listed = [(f"[[{name}]]", keys) for name in ("hubs", "service", "rules") for keys in values.get(name, ())]
    for header, keys in [*listed, ("[flows]", values.get("flows"))]:
        if keys is not None:
            yield from (f"\n{header}", *(_entry(*item) for item in keys.items()))
    if any(hint.key == "k" for hint in hints):
        yield f"\n[variants]\n# What-ifs, to see side by side with: facilityclust compare {SCENARIO} --variants all"
        yield "# central.facilities.k = 1\n"
    else:
        yield ""


def _listed(title: str, names: Iterable[str]) -> list[str]:
    """Lines of comment, broken only between names."""
    lines: list[str] = []
    for name in map(_value, names):
        if not lines:
            lines.append(f"# {title} {name}")
        elif len(lines[-1] + name) > _WIDTH:
            lines[-1:] = [f"{lines[-1]},", f"#   {name}"]
        else:
            lines[-1] += f", {name}"
    return lines


def _entry(key: str, value: Any) -> str:
    return tomli_w.dumps({key: 0}).removesuffix("0\n") + _value(value)


def _value(value: Any) -> str:
    """On one line, as it would stand after a key."""
    if isinstance(value, Mapping):
        return f"{{ {', '.join(_entry(*item) for item in value.items())} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    return tomli_w.dumps({"key": value}).removeprefix("key = ").removesuffix("\n")
