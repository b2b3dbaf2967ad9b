"""The limits that cost models bring with them. One may depend on the sites, as a link budget does."""

import math
from collections.abc import Sequence
from dataclasses import replace

from facilityclust.cost.checked import Cost
from facilityclust.cost.model import CostModel
from facilityclust.model.places import Places
from facilityclust.model.problem import Problem
from facilityclust.runtime.arrays import Ints
from facilityclust.scenario.goal import with_goal, with_hub_limit, with_limit_of_level
from facilityclust.scenario.load import ScenarioFile
from facilityclust.solve.prepare import LevelPlugins


def with_own_limits(file: ScenarioFile, stages: Sequence[LevelPlugins]) -> ScenarioFile:
    """Before any file is read. `with_sites_noted` has the last word on each figure."""
    model = stages[0].model
    file = with_goal(file, model.name, own_limit(model), model.objective_with_limit)
    for index, above in enumerate(stages[1 : 1 + len(file.scenario.hubs)]):
        file = with_hub_limit(file, index, above.model.name, own_limit(above.model))
    return file


def with_sites_noted(
    file: ScenarioFile, problem: Problem, stages: Sequence[LevelPlugins], given: Sequence[Ints | None] = ()
) -> tuple[ScenarioFile, Problem]:
    """Show each model its sites, and take the limit that it then has. `given` are the facilities of each level."""
    levels = list(problem.levels)
    hubs = file.scenario.hubs
    for index, stage in enumerate(stages):
        is_hub = 0 < index <= len(hubs)
        # Hubs that take over [cost] take over its limit too.
        noted = 0 if is_hub and hubs[index - 1].cost is None else index
        for model in stage.model, *stage.promise_models.values():
            _note_sites(model, problem, noted, given[noted] if given else None)
        limit = own_limit(stage.model)
        if limit is not None and math.isfinite(limit) and index in file.limited_by_model:
            file = with_limit_of_level(file, index, limit)
            levels[index] = replace(levels[index], limit=limit)
    return file, replace(problem, levels=tuple(levels))


def own_limit(model: CostModel) -> float | None:
    with Cost(model, earth=False).blamed():
        return model.own_limit()


def _note_sites(model: CostModel, problem: Problem, index: int, given: Ints | None) -> None:
    level = problem.levels[index]
    earth = problem.demand.places.earth
    sites = replace(level.sites or Places.at([], [], earth=earth), level=index + 1)
    with Cost(model, earth).blamed():
        model.note_sites(
            sites, level.stands_anywhere or level.placed_anywhere, None if given is None else sites.take(given)
        )
