"""The promises of `[[service]]`, each with the rows or the places that it is made to."""

from collections.abc import Mapping, Sequence

import numpy as np

from facilityclust.cost.model import CostModel
from facilityclust.model.places import Places
from facilityclust.model.problem import Demand, Level
from facilityclust.model.promise import Promise
from facilityclust.read.rules import require_column
from facilityclust.rules.values import code_of, codes_of
from facilityclust.runtime.arrays import Bools
from facilityclust.runtime.errors import InputError, excerpt, suggest
from facilityclust.scenario.schema import ServiceSection

_SUGGESTED_ROWS = 10_000
"""A misspelt value is looked for among so many first rows."""


def promise_of(key: str, keys: ServiceSection, demand: Demand, own: Demand | None) -> Promise:
    """`own` is the promise's own demand, if it has one. A row with no position counts for nothing."""
    made_to = own or demand
    counted = np.ones(len(made_to.places), bool)
    for rows in made_to.unplaced.values():
        counted[rows] = False
    chosen = _chosen(f"{key}.where", keys.where, made_to.places) if keys.where else counted
    if not made_to.places.weight[counted & chosen].any():
        raise InputError(f"{key} is made to no row that has a weight and a position. Change its where, or remove it.")
    return Promise(
        key,
        keys.name or f"within {keys.limit:g}",
        keys.limit,
        keys.target,
        keys.times,
        own_cost=keys.cost is not None,
        rows=chosen if keys.where and own is None else None,
        places=own.places.take(counted & chosen) if own else None,
    )


def check_measure(key: str, keys: ServiceSection, level: Level, model: CostModel, points: Places) -> None:
    """Raise InputError where a promise's own model cannot measure from the level's facilities to these points."""
    if level.stands_anywhere and not model.uses_positions:
        raise InputError(f"{key}: the cost '{model.name}' goes by the ids of sites. Set facilities.sites.")
    unplaced = np.isnan(points.x).all() or (level.sites is not None and not level.sites.located)
    if model.uses_positions and unplaced:
        raise InputError(f"{key}: the cost '{model.name}' needs the positions of the rows and of every site. Add them.")
    if level.objective == "coverage" and keys.cost and not keys.demand:
        raise InputError(
            f'{key}.cost cannot be combined with facilities.objective = "coverage", under which a row beyond the limit '
            f"has no facility of its own. Remove one, or name the rows' file as {key}.demand."
        )


def _chosen(key: str, where: Mapping[str, Sequence[str]], places: Places) -> Bools:
    assert places.records is not None
    chosen = np.ones(len(places), bool)
    for column, values in where.items():
        require_column(key, column, places)
        codes = codes_of(places, column)
        for value in values:
            if code_of(value) not in codes:
                hint = suggest(value, map(str, places[column][:_SUGGESTED_ROWS]))
                raise InputError(f"{key}: no row of {places.records.source} has {column} = '{excerpt(value)}'. {hint}")
        chosen &= np.isin(codes, [code_of(value) for value in values])
    return chosen
