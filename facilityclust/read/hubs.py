"""Whether levels of hubs fit the levels below them."""

import math
from collections.abc import Sequence

from facilityclust.cost.model import CostModel
from facilityclust.model.problem import Demand, Level
from facilityclust.runtime.errors import InputError
from facilityclust.scenario.schema import Scenario


def check_hubs(scenario: Scenario, demand: Demand, levels: Sequence[Level], models: Sequence[CostModel | None]) -> None:
    """Raise InputError for what cannot work. `levels` and `models` start with those of [facilities]."""
    if len(levels) == 1:
        return
    if levels[0].objective == "total":
        _check_units(scenario, levels, models)
    # `ground` is the level whose sites the facilities below stand on, since hubs may stand on those further down.
    most, ground, sections = _most(levels[0], math.inf), 0, list(scenario.levels())
    for index, level in enumerate(levels[1:], 1):
        section, model = sections[index], models[index]
        if level.min_load and len(demand.periods) > 1 and not level.in_chain:
            raise InputError(
                f"{section}.min_load cannot be held in each of the periods, since hubs are placed by the mean and "
                "the peak of their loads. Remove it, or plan for one period."
            )
        if model:
            _check_places(section, level, model, sections[ground], levels[ground])
        _check_count(section, level, math.inf if level.supply else most)
        most, ground = _most(level, most), ground if level.below else index


def _most(level: Level, below: float) -> float:
    """The most facilities that a level can open, over so many below."""
    sites = math.inf if level.anywhere or level.sites is None else len(level.sites)
    return min(level.k_max or math.inf, sites, below + level.kept)


def _check_units(scenario: Scenario, levels: Sequence[Level], models: Sequence[CostModel | None]) -> None:
    for index, hubs in enumerate(scenario.hubs):
        if hubs.rate is None and hubs.cost is None:
            raise InputError(
                f"hubs[{index}] needs a rate or a cost of its own: with trunk legs as dear as the last leg, the "
                f"facilities below collapse onto the hubs. Set hubs[{index}].rate to what a unit of load × cost "
                "counts for there, such as 0.4."
            )
    sections = scenario.levels()
    priced = [section for section, level in zip(sections, levels, strict=True) if level.in_money]
    for (section, keys), model in zip(sections.items(), models, strict=True):
        if priced and keys.rate is None and model and model.needs_rate:
            raise InputError(
                f"The fixed costs of {priced[0]} are money, but the costs of '{model.name}' in {section} are not, "
                f"so the two cannot be added. Set {section}.rate to the money for one unit of weight × cost."
            )


def _check_places(section: str, level: Level, model: CostModel, lower: str, below: Level) -> None:
    if not model.uses_positions:
        if below.stands_anywhere:
            raise InputError(
                f"The cost model '{model.name}' of {section} knows places by their ids, but those of {lower} may "
                f"stand anywhere. Set {lower}.sites, or give {section} another cost."
            )
        return
    for name, sites in ((lower, below.sites), (section, level.sites)):
        if sites is not None and not sites.located:
            raise InputError(
                f"The cost model '{model.name}' of {section} needs positions, but not every site of {name} has one. "
                f"Set {name}.sites to a file with positions, or give {section} a table of costs."
            )


def _check_count(section: str, level: Level, below: float) -> None:
    k = level.k_min
    if level.sites is not None and not level.anywhere and k > len(level.sites):
        raise InputError(f"{section}.k = {k:,} is more than the {len(level.sites):,} sites. Lower k, or add sites.")
    if k > below + level.kept:
        raise InputError(
            f"{section}.k = {k:,} is more than the {below:,} facilities below. Set it to {below + level.kept:,} or "
            "less, or raise the k of the level below."
        )
    if level.k_max is not None and level.k_max < level.kept:
        raise InputError(
            f"{section}.k = {level.k_max:,} is fewer than the {level.kept:,} existing hubs that must stay open. "
            f"Raise k, or set {section}.max_closures = {level.existing - level.k_max:,}."
        )
