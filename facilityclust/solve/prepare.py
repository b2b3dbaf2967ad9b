"""From a problem and its plugins to tasks that are ready to search."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from copy import copy
from dataclasses import dataclass, field, replace

import numpy as np

from facilityclust.cluster.checked import check_method
from facilityclust.cluster.method import Method
from facilityclust.cost.checked import Cost
from facilityclust.cost.model import CostModel
from facilityclust.cost.restricted import restricted
from facilityclust.model.places import Places
from facilityclust.model.problem import Level, Problem
from facilityclust.network.hops import HopCost
from facilityclust.network.limits import check_k
from facilityclust.network.subproblem import Subproblem, demand_subproblem
from facilityclust.runtime.arrays import Ints
from facilityclust.runtime.errors import InputError
from facilityclust.runtime.progress import hushed
from facilityclust.siting.region import with_model_region
from facilityclust.solve.empty_rows import without_empty_rows
from facilityclust.solve.too_large import check_size
from facilityclust.solve.unpaid import with_tie_rate


@dataclass(frozen=True)
class LevelPlugins:
    """The plugins that solve one level. No method means the core's own search."""

    model: CostModel
    method: Method | None = None
    prepared: bool = False
    """Whether the model is ready for these places already."""
    promise_models: Mapping[str, CostModel] = field(default_factory=dict)
    """By the key of each promise that has a cost or places of its own."""
    hop_model: CostModel | None = None
    """Under `[backhaul]`."""

    def frozen(self) -> "LevelPlugins":
        """For work that comes later: a copy of the model, which stays as it is prepared now."""
        return replace(self, model=copy(self.model), method=None, prepared=True)

    def prepare(self, cost: Cost, demand: Places, level: Level) -> None:
        if self.prepared:
            return
        with cost.blamed():
            cost.model.prepare(demand, None if level.stands_anywhere else level.sites)
            if level.stands_anywhere and level.named_sites:
                cost.model.note_existing(level.named_sites)


def first_subproblem(problem: Problem, level_plugins: Sequence[LevelPlugins]) -> tuple[Ints | None, Subproblem]:
    """The rows that take part, or None for all; and their task, once k fits and the model answers."""
    (rows, subproblem), level, plugins = (
        demand_subproblem(problem, level_plugins[0].model),
        problem.levels[0],
        level_plugins[0],
    )
    points = subproblem.points
    check_k(subproblem)
    check_size(problem, subproblem)
    plugins.prepare(subproblem.cost, points, level)
    sample = points.take(slice(3))
    bare = Places.at(sample.x[:2], sample.y[:2], earth=points.earth, level=points.level + 1)
    subproblem.cost.matrix(bare if level.anywhere else subproblem.given.places.take(slice(2)), sample)
    subproblem = replace(subproblem, promise_costs=dict(_promise_costs(subproblem, plugins)))
    if level.backhaul:
        hops = prepared_hops(problem, level_plugins)
        backhaul = replace(level.backhaul, limit=hops.limit)
        subproblem = replace(subproblem, level=replace(level, backhaul=backhaul), hops=hops)
    return without_empty_rows(rows, with_tie_rate(problem, _under_rules(subproblem, plugins, level.sites)))


def prepared_hops(problem: Problem, level_plugins: Sequence[LevelPlugins]) -> HopCost:
    """The cost of `[backhaul]`, once that of the first level is prepared. Its limit may be its model's own."""
    level = problem.levels[0]
    plugins = level_plugins[0]
    assert level.backhaul is not None and level.sites is not None and plugins.hop_model is not None
    model = copy(plugins.hop_model)
    hops = HopCost(Cost(model, level.sites.earth), replace(level.sites, level=1), level.backhaul)
    with _under_own_keys(model), hops.cost.blamed(), hushed() if plugins.prepared else nullcontext():
        model.note_below(plugins.model)
        model.prepare(hops.every, None if level.stands_anywhere else replace(hops.every, level=2))
        own = model.own_limit()
    if own is not None and hops.limit < np.inf and model.options_section != "cost":
        raise InputError(
            f"backhaul.limit = {hops.limit:g} is set, but the options of the cost model '{model.name}' give a limit "
            f"too, of {own:g}. Remove the limit, or those options from backhaul.cost."
        )
    if own is not None and hops.limit == np.inf:
        hops.limit = own
    return hops


def _promise_costs(subproblem: Subproblem, plugins: LevelPlugins) -> Iterator[tuple[str, Cost]]:
    level = subproblem.level
    for promise in level.promises:
        if model := plugins.promise_models.get(promise.key):
            cost = Cost(model, subproblem.points.earth)
            points = subproblem.points if promise.places is None else promise.places
            with _under_own_keys(model):
                plugins.prepare(cost, points, level)
            yield promise.key, cost


def hub_subproblems(problem: Problem, level_plugins: Sequence[LevelPlugins], first: Subproblem) -> list[Subproblem]:
    """A task for each level above the first. Its points are only where the level below might stand."""
    subproblems, earth = [], first.points.earth
    below = first.points if first.level.stands_anywhere else first.given.places
    if len(direct := first.level.direct_sites) and not first.level.stands_anywhere:
        below = below.take(slice(direct[0]))
    for index, (level, plugins) in enumerate(zip(problem.levels[1:], level_plugins[1:], strict=True), 1):
        below = replace(below, level=index, period=None, product=None, products=first.points.products)
        sites = replace(below, level=index + 1) if level.below else level.sites
        subproblem = Subproblem(level, Cost(plugins.model, earth), below)
        with _under_own_keys(plugins.model):
            with subproblem.cost.blamed():
                plugins.model.note_below(level_plugins[index - 1].model)
            plugins.prepare(subproblem.cost, below, replace(level, sites=sites))
        subproblems.append(with_tie_rate(problem, _under_rules(subproblem, plugins, sites)))
        below = below if level.stands_anywhere or sites is None else sites
    return subproblems


def _under_rules(subproblem: Subproblem, plugins: LevelPlugins, sites: Places | None) -> Subproblem:
    """With the pairs and the positions that it may use, once its method is found to work with those."""
    cost = restricted(subproblem.cost, subproblem.level.rules, sites)
    if plugins.method:
        check_method(plugins.method, subproblem.points, cost)
    return replace(with_model_region(subproblem), cost=cost)


@contextmanager
def _under_own_keys(model: CostModel) -> Iterator[None]:
    """Say which table is at fault, since a plugin may call its options `cost` at any level."""
    try:
        yield
    except InputError as error:
        if model.options_section == "cost":
            raise
        raise InputError(f"Under {model.options_section}: {error}") from error
