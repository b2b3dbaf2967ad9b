"""The traffic between the demand rows, and the keys that cannot go with it."""

from dataclasses import replace

import numpy as np

from facilityclust.model.flows import Flows
from facilityclust.model.places import Places
from facilityclust.model.problem import Problem
from facilityclust.read.roles import Roles
from facilityclust.read.table import LARGEST, Table
from facilityclust.runtime.arrays import Ints, sums_by
from facilityclust.runtime.errors import InputError, did_you_mean
from facilityclust.runtime.progress import tell
from facilityclust.scenario.schema import FlowsSection, Scenario

MOST_PLACES = 2_000
"""Of demand rows, and of sites. The search holds a price for every pair."""

_BY_VOLUME = "the volumes in flows.file weigh the rows"
_ONLY_LOCKS = "of the rules, only open and forbid hold there"
_UNSOLVED = {
    "demand": {
        "product": "an id is one place",
        "spacing_m": "an id is one place",
        **dict.fromkeys(("weight", "load"), _BY_VOLUME),
        "period": "traffic is planned for one period",
        "assign": _ONLY_LOCKS,
    },
    "facilities": {
        **dict.fromkeys(("objective", "limit"), "only the total cost is minimised"),
        **dict.fromkeys(("capacity", "min_load", "split"), "a hub takes any load"),
        **dict.fromkeys(("method", "refine"), "only the core's own search places hubs for traffic"),
        **dict.fromkeys(("exclusive", "match", "sizes"), _ONLY_LOCKS),
        "choose": "only fixed costs can decide k",
        **dict.fromkeys(("unit_cost", "stock", "opening_cost", "closing_cost"), "a hub has only a fixed cost"),
    },
}


def refuse_unsolved(scenario: Scenario, source: str) -> None:
    """Raise InputError for a key that the search for hubs would have to ignore."""
    if scenario.hubs:
        raise InputError(
            f"{source}: [[hubs]] cannot be combined with [flows], whose hubs are those of [facilities]. Remove one."
        )
    for table in ("supply", "horizon"):
        if getattr(scenario, table):
            raise InputError(
                f"{source}: [{table}] cannot be combined with [flows], which is no supply chain. Remove one."
            )
    for table in ("rules", "service"):
        if getattr(scenario, table):
            raise InputError(f"{source}: [[{table}]] cannot be combined with [flows]: {_ONLY_LOCKS}. Remove one.")
    if scenario.facilities.rate == 0:
        raise InputError(f"{source}: facilities.rate = 0 cannot be combined with [flows]. Give a rate above 0.")
    if scenario.facilities.open and scenario.facilities.max_closures:
        raise InputError(
            f"{source}: facilities.open with facilities.max_closures cannot be combined with [flows]. "
            "Name the hubs that close in facilities.forbid, or remove one of the keys."
        )
    if scenario.demand.repeats == "share":
        raise InputError(
            f'{source}: demand.repeats = "share" cannot be combined with [flows], in which an id is one place. '
            'Use "sum", or remove one of them.'
        )
    for name, reasons in _UNSOLVED.items():
        section = getattr(scenario, name)
        for key, reason in reasons.items():
            value = getattr(section, key)
            if value is False and key in ("capacity", "unit_cost", "opening_cost", "closing_cost"):
                continue
            if value != type(section).model_fields[key].default:
                shown = f'"{value}"' if isinstance(value, str) else str(value).lower().removesuffix(".0")
                shown = "[…]" if isinstance(value, list) else shown
                raise InputError(
                    f"{source}: {name}.{key} = {shown} cannot be combined with [flows]: {reason}. Remove one of them."
                )


def with_flows(problem: Problem, table: Table, keys: FlowsSection) -> Problem:
    """The problem with its traffic. A row's weight is then the volume that it sends and receives."""
    _check_level(problem)
    places = problem.demand.places
    size, column = len(places), table.find(keys.volume, "volume")
    origin, destination = (_rows(table, getattr(keys, key), key, places) for key in ("origin", "destination"))
    volume = table.numbers(column)
    if (wrong := ~((volume >= 0) & (volume <= LARGEST))).any():
        problem_text = f"but a volume must be a finite number from 0 to {LARGEST:g}. Correct it, or write 0 for none."
        raise table.fault(wrong, column, problem_text)
    if not volume.any():
        raise InputError(f"{table.source}: '{column}' is 0 on every row. Set flows.volume to the column of volumes.")
    pairs, pair = np.unique((origin * size + destination)[volume > 0], return_inverse=True)
    origin, destination, volume = pairs // size, pairs % size, sums_by(pair, volume[volume > 0])
    flows = Flows(
        origin, destination, volume, keys.collect, keys.transfer, keys.distribute, keys.allocation == "single"
    )
    weight = sums_by(origin, volume, size) + sums_by(destination, volume, size)
    return replace(problem, demand=replace(problem.demand, places=places.weighted(weight), load=weight), flows=flows)


def flow_roles(table: Table, keys: FlowsSection) -> Roles:
    return {key: table.find(getattr(keys, key), key) for key in ("origin", "destination", "volume")}


def _check_level(problem: Problem) -> None:
    level = problem.levels[0]
    for places, word in ((problem.demand.places, "rows"), (level.sites, "sites")):
        assert places is not None and places.records is not None
        if len(places) > MOST_PLACES:
            raise InputError(
                f"{places.records.source} has {len(places):,} {word}, but [flows] takes at most {MOST_PLACES:,}. "
                "Merge neighbouring places, or leave out the smallest."
            )
    if level.loaded:
        raise InputError(
            "The sites' column capacity cannot be combined with [flows]: a hub takes any load. "
            "Set facilities.capacity = false to leave it out."
        )
    if level.k_min != level.k_max and not level.priced:
        raise InputError(
            "[flows] needs a number of hubs, since without fixed costs more hubs never cost more. "
            "Set facilities.k to a number, or set facilities.fixed_cost."
        )


def _rows(table: Table, name: str, key: str, places: Places) -> Ints:
    """The demand row that each cell of a column names."""
    assert places.records is not None
    column, source = table.find(name, key), places.records.source
    labels, codes = table.codes(column)
    known = dict(zip(places.ids, range(len(places)), strict=True))
    rows = np.array([known.get(label, -1) for label in labels], np.int64)[codes]
    if (unknown := rows < 0).any():
        label = labels[codes[unknown.argmax()]]
        if places.records.ids is None:
            cure = "That file has no ids, so its rows go by their numbers. Set demand.id to its column of ids."
        elif label.strip() in known:
            cure = "Ids are text: remove the spaces around it."
        elif hint := did_you_mean(label, known):
            cure = f"{hint} Correct it, or add that place."
        else:
            cure = "Correct it, or add that place."
        raise table.fault(unknown, column, f"which is not an id in {source}. {cure}")
    if places.records.ids is None and key == "origin":
        tell(f"{source} has no ids, so those in {table.source} are taken as its row numbers. Set demand.id if not.")
    return rows
