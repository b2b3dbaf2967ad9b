"""A level's cost under its rules on pairs. A pair that one bars is unreachable, so every solver keeps to them."""

from collections.abc import Sequence

import numpy as np

from facilityclust.cost.checked import BLOCK, Cost
from facilityclust.cost.derived import Derived
from facilityclust.cost.model import CostModel
from facilityclust.model.places import Places
from facilityclust.model.rule import Rule
from facilityclust.runtime.arrays import Bools, Floats
from facilityclust.runtime.parallel import chunks


class Restricted(Derived):
    def __init__(self, cost: Cost, rules: Sequence[Rule], sites: Places) -> None:
        """`sites` are all of the level's."""
        super().__init__(cost)
        del self.explain, self.measures_between
        self.rules = rules
        self.sites = sites

    def matrix(self, sites: Places, points: Places) -> Floats:
        return np.where(allowed_pairs(self.rules, sites, points), self.cost.matrix(sites, points), np.inf)

    def measures_between(self, points: Places) -> bool:
        return False

    def explain(self, points: Places) -> list[str]:
        labels = " and ".join(rule.label for rule in self.rules)
        reasons = np.full(len(points), f"under {labels}, no open facility can serve it", object)
        reasons[~has_site(self.rules, self.sites, points)] = f"no site may serve it under {labels}"
        lost = np.flatnonzero(np.isinf(self.cost.nearest(self.sites, points).cost[0]))
        if len(lost):
            reasons[lost] = self.cost.model.explain(points.take(lost)) or ""
        return list(reasons)


def with_model(cost: Cost, model: CostModel, earth: bool) -> Cost:
    """Another model's cost, under the same rules."""
    own = Cost(model, earth)
    return restricted(own, cost.model.rules, cost.model.sites) if isinstance(cost.model, Restricted) else own


def restricted(cost: Cost, rules: Sequence[Rule], sites: Places | None) -> Cost:
    """The cost itself, if none of the rules bars a pair."""
    barring = [rule for rule in rules if rule.bars_pairs]
    if not barring:
        return cost
    assert sites is not None
    return Cost(Restricted(cost, barring, sites), sites.earth)


def unrestricted(cost: Cost) -> Cost:
    return cost.model.cost if isinstance(cost.model, Restricted) else cost


def allowed_pairs(rules: Sequence[Rule], sites: Places, points: Places) -> Bools:
    allowed = np.ones((len(sites), len(points)), bool)
    for rule in rules:
        with rule.blamed():
            allowed &= np.asarray(rule.allows(sites, points))
    return allowed


def has_site(rules: Sequence[Rule], sites: Places, points: Places) -> Bools:
    """For each point, whether any of the sites may serve it."""
    parts = chunks(len(points), max(BLOCK // len(sites), 1024))
    return np.concatenate([allowed_pairs(rules, sites, points.take(part)).any(axis=0) for part in parts])
