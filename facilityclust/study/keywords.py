"""A scenario from the keywords of a call in Python."""

import os
import sys
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, cast

from pydantic import BaseModel

from facilityclust.cluster.method import Method
from facilityclust.cost.distance import Distance
from facilityclust.cost.model import CostModel
from facilityclust.model.options import Plugin, schema_of
from facilityclust.model.rule import Rule
from facilityclust.registry.hooks import PluginSource
from facilityclust.runtime.errors import InputError, suggest
from facilityclust.scenario.load import scenario_of
from facilityclust.scenario.schema import Scenario
from facilityclust.study.job import Job

if TYPE_CHECKING:
    from pandas import DataFrame


def job_of_keywords(
    call: str,
    demand: "DataFrame | str | os.PathLike[str]",
    keywords: Mapping[str, Any],
    plugins: Iterable[PluginSource],
) -> Job:
    """`call` is the function's name in messages."""
    keys = dict(keywords)
    cost = keys.pop("cost", None)
    method = keys.pop("method", None)
    if "file" in keys:
        raise InputError(f"{call} takes the demand as its first argument. Remove 'file'.")
    ready_model = cost if isinstance(cost, CostModel) else None
    ready_method = method if isinstance(method, Method) else None
    values: dict[str, Any] = {"demand": {"file": demand}, "facilities": {}, "cost": _cost_table(cost)}
    if method is not None:
        values["facilities"]["method"] = ready_method.name if ready_method else method
    for key, value in keys.items():
        section = _section_of(call, key)
        if (section == "cost" and key != "calibration" and ready_model) or (key == "options" and ready_method):
            raise InputError(f"{call}: '{key}' cannot change a ready instance. Give it to the class.")
        table = values[section] if section else values
        if section == "cost" and key in table:
            raise InputError(f"{call}: '{key}' is given both as a keyword and in cost. Remove one.")
        table[key] = value
    ready: dict[str, Plugin] = {
        key: plugin for key, plugin in (("cost", ready_model), ("facilities.method", ready_method)) if plugin
    }
    if isinstance(rules := values.get("rules"), list | tuple):
        ready |= {f"rules[{index}]": rule for index, rule in enumerate(rules) if isinstance(rule, Rule)}
        values["rules"] = [{"name": rule.name} if isinstance(rule, Rule) else rule for rule in rules]
    for name in ("hubs", "service"):
        if isinstance(listed := values.get(name), list | tuple):
            values[name] = [_own_table(call, keys, f"{name}[{index}]", ready) for index, keys in enumerate(listed)]
    for name in values.keys() & {"supply", "backhaul"}:
        values[name] = _own_table(call, values[name], name, ready)
    frames: dict[str, DataFrame] = {}
    file = scenario_of(name_frames(values, "", frames), call)
    return Job.read(file, plugins, frames=frames, ready=ready)


def _own_table(call: str, keys: object, section: str, ready: dict[str, Plugin]) -> object:
    """A table with a cost of its own, as a scenario has it, with its instances moved to `ready`."""
    if not isinstance(keys, Mapping):
        return keys
    table, cost, method = dict(keys), keys.get("cost"), keys.get("method")
    if cost is not None:
        table["cost"] = _cost_table(cost)
    if isinstance(cost, CostModel):
        ready[f"{section}.cost"] = cost
    if isinstance(method, Method):
        if "options" in keys:
            raise InputError(f"{call}: {section}.options cannot change a ready instance. Give them to the class.")
        table["method"], ready[f"{section}.method"] = method.name, method
    return table


def _cost_table(cost: object) -> dict[str, Any]:
    if isinstance(cost, Mapping):
        return dict(cost)
    if cost is None:
        return {}
    return {"model": cost.name if isinstance(cost, CostModel) else cost}


def _section_of(call: str, key: str) -> str:
    """The scenario's table that a keyword belongs in; empty for the top."""
    homes = dict.fromkeys([*schema_of(Distance).model_fields, "calibration"], "cost")
    for name, field in Scenario.model_fields.items():
        if name in ("demand", "facilities"):
            homes |= dict.fromkeys(cast(type[BaseModel], field.annotation).model_fields, name)
        else:
            homes.setdefault(name, "")
    if key not in homes:
        advice = suggest(key, [*homes, "plugins", "threads", "memory", "scheduler", "start", "stop", "on_progress"])
        raise InputError(f"{call} has no keyword '{key}'. {advice}")
    return homes[key]


def name_frames(value: Any, key: str, frames: "dict[str, DataFrame]") -> Any:
    """The same value, with each frame moved to `frames` and its name left in its place."""
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(value, pandas.DataFrame):
        name = f"the {key.removesuffix('.file').strip('.')} frame"
        frames[name] = value
        return name
    if isinstance(value, Mapping):
        return {name: name_frames(item, f"{key}.{name}", frames) for name, item in value.items()}
    if isinstance(value, list):
        return [name_frames(item, f"{key}[{index}]", frames) for index, item in enumerate(value)]
    return value
