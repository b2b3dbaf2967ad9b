"""The calls for Python: `run`, `evaluate` and `calibrate` take a scenario file, and `place` takes a table."""

import os
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any, cast

from pydantic import BaseModel

from facilityclust.cluster.method import Method
from facilityclust.cost.distance import Distance
from facilityclust.cost.model import CostModel
from facilityclust.model.options import Plugin, schema_of
from facilityclust.model.rule import Rule
from facilityclust.registry.hooks import PluginSource
from facilityclust.runtime import parallel
from facilityclust.runtime.errors import InputError, suggest
from facilityclust.runtime.memory import memory as within_memory
from facilityclust.runtime.watch import OnProgress, watching
from facilityclust.scenario.load import load_scenario, scenario_of
from facilityclust.scenario.overrides import split_off
from facilityclust.scenario.schema import Scenario
from facilityclust.study.job import Job
from facilityclust.study.plan import Plan
from facilityclust.workers import workers

if TYPE_CHECKING:
    from distributed import Client
    from pandas import DataFrame

    from facilityclust.study.calibration.fit import CalibrationFit

_PLACE = "place()"


def run(
    scenario: str | os.PathLike[str],
    overrides: Mapping[str, Any] | None = None,
    *,
    variant: str | None = None,
    plugins: Iterable[PluginSource] = (),
    threads: int | None = None,
    memory: str | int | None = None,
    scheduler: "str | Client | None" = None,
    start: "Plan | DataFrame | str | os.PathLike[str] | None" = None,
    stop: Event | None = None,
    on_progress: OnProgress | None = None,
) -> Plan:
    """Solve a scenario file, or a bare data file. Nothing is written until `Plan.write`.

    `overrides` has dotted keys, as in {"facilities.k": 10}. `plugins` are Python files or classes.
    `memory` is a budget such as "1GB". `scheduler` is "local", a Dask scheduler's address, or a Client.
    The search goes on from `start`, and returns its best plan once `stop` is set. `on_progress` is called with that
    plan's value and bound as they improve.
    """
    started = time.perf_counter()
    with _resources(threads, memory, scheduler), watching(stop, on_progress):
        return _solved(_read(scenario, overrides, variant, plugins), start, started)


def _solved(job: Job, start: "Plan | DataFrame | str | os.PathLike[str] | None", started: float) -> Plan:
    if start is None:
        return job.solve(started)
    if not (isinstance(start, Plan | str | os.PathLike) or hasattr(start, "columns")):
        raise InputError(f"start is a {type(start).__name__}. Give a Plan, its folder, or a file or frame.")
    from facilityclust.study.evaluation.start import solve_from

    return solve_from(job, Path(start) if isinstance(start, str | os.PathLike) else start, started)


def evaluate(
    scenario: str | os.PathLike[str],
    plan: "Plan | DataFrame | str | os.PathLike[str]",
    overrides: Mapping[str, Any] | None = None,
    *,
    variant: str | None = None,
    plugins: Iterable[PluginSource] = (),
    threads: int | None = None,
    memory: str | int | None = None,
    scheduler: "str | Client | None" = None,
) -> Plan:
    """Cost given facilities under a scenario: those of a plan, of a plan's folder, or of a file or frame of sites.

    The rest is as for `run`. Overrides such as "plan.crs" are the reading keys of that file.
    """
    from facilityclust.study.evaluation import evaluate_job

    started = time.perf_counter()
    own, reading = split_off(overrides or {}, "plan")
    given = Path(plan) if isinstance(plan, str | os.PathLike) else plan
    with _resources(threads, memory, scheduler):
        return evaluate_job(_read(scenario, own, variant, plugins), given, started, reading)


def calibrate(
    scenario: str | os.PathLike[str],
    measured: "DataFrame | str | os.PathLike[str]",
    overrides: Mapping[str, Any] | None = None,
    *,
    variant: str | None = None,
    plugins: Iterable[PluginSource] = (),
    threads: int | None = None,
    memory: str | int | None = None,
    scheduler: "str | Client | None" = None,
) -> "CalibrationFit":
    """Fit the scenario's cost model to a file or frame of measured costs.

    The rest is as for `run`. Overrides such as "measured.crs" are the reading keys of that file.
    """
    from facilityclust.study.calibration import calibrate_job

    own, reading = split_off(overrides or {}, "measured")
    given = Path(measured) if isinstance(measured, str | os.PathLike) else measured
    with _resources(threads, memory, scheduler):
        return calibrate_job(_read(scenario, own, variant, plugins), given, reading)


def _read(
    scenario: str | os.PathLike[str],
    overrides: Mapping[str, Any] | None,
    variant: str | None,
    plugins: Iterable[PluginSource],
) -> Job:
    frames: dict[str, DataFrame] = {}
    file = load_scenario(Path(scenario), _name_frames(overrides or {}, "", frames), [variant] if variant else [])
    return Job.read(file, _listed(plugins), frames=frames)


def place(
    demand: "DataFrame | str | os.PathLike[str]",
    *,
    cost: str | Mapping[str, Any] | CostModel | None = None,
    method: str | Method | None = None,
    plugins: Iterable[PluginSource] = (),
    threads: int | None = None,
    memory: str | int | None = None,
    scheduler: "str | Client | None" = None,
    start: "Plan | DataFrame | str | os.PathLike[str] | None" = None,
    stop: Event | None = None,
    on_progress: OnProgress | None = None,
    **keys: Any,
) -> Plan:
    """Place facilities for a DataFrame, a GeoDataFrame or a data file.

    The keywords are the scenario's: those of [demand] and [facilities], `seed`, `calibration`, and the options of
    `distance`, such as `metric`. A frame may stand wherever a file is named. `cost` is a model's name,
    the [cost] table as a dict, or a CostModel; `method` is a name or a Method. `hubs` is a list with
    a dict for each level, in which `cost` and `method` take the same forms. `rules` has dicts, or Rules.
    """
    started = time.perf_counter()
    if "file" in keys:
        raise InputError(f"{_PLACE} takes the demand as its first argument. Remove 'file'.")
    ready_model = cost if isinstance(cost, CostModel) else None
    ready_method = method if isinstance(method, Method) else None
    values: dict[str, Any] = {"demand": {"file": demand}, "facilities": {}, "cost": _cost_table(cost)}
    if method is not None:
        values["facilities"]["method"] = ready_method.name if ready_method else method
    for key, value in keys.items():
        section = _section_of(key)
        if (section == "cost" and key != "calibration" and ready_model) or (key == "options" and ready_method):
            raise InputError(f"{_PLACE}: '{key}' cannot change a ready instance. Give it to the class.")
        table = values[section] if section else values
        if section == "cost" and key in table:
            raise InputError(f"{_PLACE}: '{key}' is given both as a keyword and in cost. Remove one.")
        table[key] = value
    ready: dict[str, Plugin] = {
        key: plugin for key, plugin in (("cost", ready_model), ("facilities.method", ready_method)) if plugin
    }
    if isinstance(rules := values.get("rules"), list | tuple):
        ready |= {f"rules[{index}]": rule for index, rule in enumerate(rules) if isinstance(rule, Rule)}
        values["rules"] = [{"name": rule.name} if isinstance(rule, Rule) else rule for rule in rules]
    for name in ("hubs", "service"):
        if isinstance(listed := values.get(name), list | tuple):
            values[name] = [_own_table(keys, f"{name}[{index}]", ready) for index, keys in enumerate(listed)]
    frames: dict[str, DataFrame] = {}
    file = scenario_of(_name_frames(values, "", frames), _PLACE)
    with _resources(threads, memory, scheduler), watching(stop, on_progress):
        return _solved(Job.read(file, _listed(plugins), frames=frames, ready=ready), start, started)


def _own_table(keys: object, section: str, ready: dict[str, Plugin]) -> object:
    """A level of hubs or a promise as a scenario has it, with its instances moved to `ready`."""
    if not isinstance(keys, Mapping):
        return keys
    table, cost, method = dict(keys), keys.get("cost"), keys.get("method")
    if cost is not None:
        table["cost"] = _cost_table(cost)
    if isinstance(cost, CostModel):
        ready[f"{section}.cost"] = cost
    if isinstance(method, Method):
        if "options" in keys:
            raise InputError(f"{_PLACE}: {section}.options cannot change a ready instance. Give them to the class.")
        table["method"], ready[f"{section}.method"] = method.name, method
    return table


def _cost_table(cost: object) -> dict[str, Any]:
    if isinstance(cost, Mapping):
        return dict(cost)
    if cost is None:
        return {}
    return {"model": cost.name if isinstance(cost, CostModel) else cost}


def _section_of(key: str) -> str:
    """The scenario's table that a keyword belongs in; empty for the top."""
    homes = dict.fromkeys([*schema_of(Distance).model_fields, "calibration"], "cost")
    for name, field in Scenario.model_fields.items():
        if name in ("demand", "facilities"):
            homes |= dict.fromkeys(cast(type[BaseModel], field.annotation).model_fields, name)
        else:
            homes.setdefault(name, "")
    if key not in homes:
        advice = suggest(key, [*homes, "plugins", "threads", "memory", "scheduler", "start", "stop", "on_progress"])
        raise InputError(f"{_PLACE} has no keyword '{key}'. {advice}")
    return homes[key]


def _name_frames(value: Any, key: str, frames: "dict[str, DataFrame]") -> Any:
    """The same value, with each frame moved to `frames` and its name left in its place."""
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(value, pandas.DataFrame):
        name = f"the {key.removesuffix('.file').strip('.')} frame"
        frames[name] = value
        return name
    if isinstance(value, Mapping):
        return {name: _name_frames(item, f"{key}.{name}", frames) for name, item in value.items()}
    if isinstance(value, list):
        return [_name_frames(item, f"{key}[{index}]", frames) for index, item in enumerate(value)]
    return value


def _listed(plugins: Iterable[PluginSource]) -> Iterable[PluginSource]:
    return [plugins] if isinstance(plugins, str | os.PathLike | type) else plugins


@contextmanager
def _resources(threads: int | None, memory: str | int | None, scheduler: "str | Client | None") -> Iterator[None]:
    if threads is not None and not (isinstance(threads, Integral) and threads >= 1):
        raise InputError(f"threads is {threads!r}. Give a whole number from 1, or None for every core.")
    with parallel.threads(threads), within_memory(memory), workers(scheduler):
        yield
