"""Factors so large, or so small, that a total could overflow."""

import math
from collections.abc import Iterator, Sequence

from facilityclust.cost.checked import Cost
from facilityclust.cost.model import CostModel
from facilityclust.model.problem import Problem
from facilityclust.read.chain import COSTS
from facilityclust.read.table import LARGEST
from facilityclust.runtime.errors import InputError
from facilityclust.scenario.schema import HubSection, Scenario

LARGEST_RULE = 1e200
"""Of a limit or a capacity. People write 1e99 for none, and even this stays finite when multiplied by the weights."""


def check_magnitudes(scenario: Scenario, problem: Problem, models: Sequence[CostModel], source: str) -> None:
    """Raise InputError for a factor of the total that is over the bound on weights and positions."""
    for name, value in _factors(scenario, problem, models):
        if abs(value) > LARGEST:
            raise InputError(
                f"{source}: {name} is {value:g}, and past {LARGEST:g} a total could be too large for a number. "
                "Correct it, or use a larger unit."
            )
    for section, level in zip(scenario.levels(), problem.levels, strict=True):
        for key in "limit", "capacity", "min_load":
            value = getattr(level, key) or 0
            if LARGEST_RULE < value < math.inf:
                raise InputError(f"{source}: {section}.{key} is {value:g}, too large to compute with. Remove it.")


def _factors(scenario: Scenario, problem: Problem, models: Sequence[CostModel]) -> Iterator[tuple[str, float]]:
    costs = {"cost": scenario.cost} | {
        f"{section}.cost": keys.cost for section, keys in scenario.levels().items() if isinstance(keys, HubSection)
    }
    for section, cost in costs.items():
        if cost and cost.calibration:
            yield f"{section}.calibration.scale", cost.calibration.scale
            yield f"{section}.calibration.offset", cost.calibration.offset
    for section, level in zip(scenario.levels(), problem.levels, strict=True):
        highest = level.fixed_cost if level.site_costs is None else max(level.fixed_cost, level.site_costs.max())
        yield f"{section}.rate", level.rate
        yield f"the highest {section}.fixed_cost", highest
        for key in COSTS:
            yield f"the highest {section}.{key}", float(getattr(level.figures, key).max())
        if level.stock:
            yield f"{section}.stock.factor", level.stock.factor
        if level.rate:
            # The search counts fixed costs in units of weight × cost.
            yield f"the highest {section}.fixed_cost over {section}.rate", float(highest) / level.rate
        if level.min_load:
            yield f"the highest load over {section}.min_load", float(problem.demand.load.max()) / level.min_load
    if scenario.demand.vehicle_capacity:
        yield "the most trips of a row under demand.vehicle_capacity", problem.demand.places.weight.max()
    for section, model in zip(costs, models, strict=True):
        with Cost(model, earth=False).blamed():
            norm = model.norm()
        if norm:
            yield f"the cost of a short trip under the options of {section}", norm.offset + norm.scale
    if scenario.flows:
        for key in "collect", "transfer", "distribute":
            yield f"flows.{key}", getattr(scenario.flows, key)
