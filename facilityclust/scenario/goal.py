"""The limit and the objective, which a cost model may supply where the scenario does not."""

import math
from dataclasses import replace
from typing import Any, Self

from pydantic import model_validator

from facilityclust.runtime.errors import InputError
from facilityclust.runtime.validation import validate
from facilityclust.scenario.load import ScenarioFile
from facilityclust.scenario.schema import FacilitiesSection, HubSection

_PENDING = 1.0
"""Stands for a limit that a model cannot tell before it has seen the sites. Till then, any figure will do."""


class _Settled(FacilitiesSection):
    """The keys once the model has had its say, when a missing limit is known to be missing."""

    @model_validator(mode="after")
    def _has_its_limit(self) -> Self:
        if self.target is not None and self.limit is None:
            raise ValueError(f"target = {self.target:g} is a share within a limit. Add limit, or remove target.")
        if self.objective == "coverage" and self.limit is None:
            raise ValueError('objective = "coverage" needs a limit. Add limit, the highest cost that is covered.')
        return self


def with_goal(file: ScenarioFile, model: str, limit: float | None, objective: str | None) -> ScenarioFile:
    """The scenario with the model's own limit, and with its objective if there is a limit and none is stated."""
    given = file.scenario.facilities
    keys: dict[str, Any] = {key: getattr(given, key) for key in given.model_fields_set}
    if limit is not None:
        if given.limit is not None:
            raise InputError(
                f"{file.source}: facilities.limit = {given.limit:g} is set, but the options of the cost model "
                f"'{model}' give a limit too{_of(limit)}. Remove facilities.limit, or those options from [cost]."
            )
        keys["limit"] = limit if math.isfinite(limit) else _PENDING
        file = replace(file, limited_by_model=(0,))
    if objective is not None and keys.get("limit") is not None:
        keys.setdefault("objective", objective)
    facilities = validate(_Settled, keys, file.source, "facilities")
    return replace(file, scenario=file.scenario.model_copy(update={"facilities": facilities}))


def with_hub_limit(file: ScenarioFile, index: int, model: str, limit: float | None) -> ScenarioFile:
    """The same for a level of hubs. Its own limit stands before that of a model taken over from [cost]."""
    hubs = list(file.scenario.hubs)
    given = hubs[index]
    if limit is None or (given.limit is not None and given.cost is None):
        return file
    if given.limit is not None:
        raise InputError(
            f"{file.source}: hubs[{index}].limit = {given.limit:g} is set, but the options of the cost model "
            f"'{model}' give a limit too{_of(limit)}. Remove the limit, or those options from hubs[{index}].cost."
        )
    keys = {key: getattr(given, key) for key in given.model_fields_set}
    keys["limit"] = limit if math.isfinite(limit) else _PENDING
    hubs[index] = validate(HubSection, keys, file.source, f"hubs[{index}]")
    scenario = file.scenario.model_copy(update={"hubs": hubs})
    return replace(file, scenario=scenario, limited_by_model=(*file.limited_by_model, index + 1))


def with_limit_of_level(file: ScenarioFile, index: int, limit: float) -> ScenarioFile:
    """Another figure for the limit of a level, counted from 0."""
    levels = [file.scenario.facilities, *file.scenario.hubs]
    levels[index] = levels[index].model_copy(update={"limit": limit})
    return replace(file, scenario=file.scenario.model_copy(update={"facilities": levels[0], "hubs": levels[1:]}))


def _of(limit: float) -> str:
    return f", of {limit:g}" if math.isfinite(limit) else ""
