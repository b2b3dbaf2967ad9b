"""The checks of a rule on sites or pairs."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import partial

import numpy as np

from facilityclust.cost.restricted import allowed_pairs
from facilityclust.model.places import Places
from facilityclust.model.rule import Rule
from facilityclust.rules.count_table import CountTable
from facilityclust.runtime.arrays import Floats
from facilityclust.testing.check import Check, require, unchanged
from facilityclust.testing.samples import MOST_POINTS, MOST_SITES, on_samples, some

DRAWS = 40
"""So many sets of open sites are tried."""

Requirement = Callable[[Rule, Places, Places], None]


def _breach(rule: Rule, sites: Places, is_open: Floats) -> float:
    """How many of the counts are broken."""
    table = CountTable.of(rule, sites)
    return float(np.count_nonzero(table.excesses(table.sums(is_open))))


def valid_answers(rule: Rule, sites: Places, points: Places) -> None:
    for down, across in (None, None), (1, None), (None, 1):
        CountTable.of(rule, sites.take(slice(down)))
        allowed_pairs([rule], sites.take(slice(down)), points.take(slice(across)))


def any_few_sites(rule: Rule, sites: Places, points: Places) -> None:
    rng = np.random.default_rng(0)
    for _ in range(DRAWS):
        opened = rng.permutation(len(sites))[: rng.integers(1, len(sites) + 1) // rng.integers(1, 8) + 1]
        among_all = _breach(rule, sites, np.isin(np.arange(len(sites)), opened).astype(float))
        alone = _breach(rule, sites.take(opened), np.ones(len(opened)))
        require(
            bool(among_all) == bool(alone),
            "whether some open sites keep it depends on their order, or on which closed ones it is shown. "
            "Note in prepare what it must know of all the sites, and give a count with a least even if it has none.",
        )


def any_block_of_pairs(rule: Rule, sites: Places, points: Places) -> None:
    rng = np.random.default_rng(0)
    whole = allowed_pairs([rule], sites, points)
    for part in 1, 3:
        down, across = (rng.permutation(len(each))[::part] for each in (sites, points))
        block = allowed_pairs([rule], sites.take(down), points.take(across))
        require((block == whole[np.ix_(down, across)]).all(), "whether a pair is allowed depends on its block.")


def inputs_unchanged(rule: Rule, sites: Places, points: Places) -> None:
    with unchanged(sites, "sites"), unchanged(points, "points"):
        valid_answers(rule, sites, points)


def _apply(requirement: Requirement, rule: Rule, demand: Places, sites: Places) -> None:
    own = copy(rule)
    sites = replace(sites, level=demand.level + 1)
    own.prepare(demand, sites)
    requirement(own, some(sites, MOST_SITES), some(demand, MOST_POINTS))


def rule_checks(rule: Rule, points: Places | None, sites: Places | None) -> list[Check]:
    return [
        Check(rule, each.__name__, partial(on_samples, partial(_apply, each, rule), points, sites))
        for each in (valid_answers, any_few_sites, any_block_of_pairs, inputs_unchanged)
    ]
