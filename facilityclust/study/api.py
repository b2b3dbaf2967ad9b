"""The calls for Python: `place` takes a table, and the others take a scenario file."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from numbers import Integral
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any

from facilityclust.cluster.method import Method
from facilityclust.cost.model import CostModel
from facilityclust.registry.hooks import PluginSource
from facilityclust.runtime import parallel
from facilityclust.runtime.errors import InputError
from facilityclust.runtime.memory import memory as within_memory
from facilityclust.runtime.watch import OnProgress, watching
from facilityclust.scenario.load import load_scenario
from facilityclust.scenario.overrides import split_off
from facilityclust.study.job import Job
from facilityclust.study.keywords import job_of_keywords, name_frames
from facilityclust.study.plan import Plan
from facilityclust.workers import workers

if TYPE_CHECKING:
    from distributed import Client
    from pandas import DataFrame

    from facilityclust.study.calibration.fit import CalibrationFit
    from facilityclust.study.link import ExplainedLink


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
    scenario: "DataFrame | str | os.PathLike[str]",
    plan: "Plan | DataFrame | str | os.PathLike[str]",
    overrides: Mapping[str, Any] | None = None,
    *,
    variant: str | None = None,
    plugins: Iterable[PluginSource] = (),
    threads: int | None = None,
    memory: str | int | None = None,
    scheduler: "str | Client | None" = None,
    **keys: Any,
) -> Plan:
    """Cost given facilities under a scenario: those of a plan, of a plan's folder, or of a file or frame of sites.

    In place of a scenario file it takes a frame or a data file, with the keywords of `place`.
    The rest is as for `run`. Overrides such as "plan.crs" are the reading keys of that file.
    """
    from facilityclust.study.evaluation import evaluate_job

    started = time.perf_counter()
    own, reading = split_off(overrides or {}, "plan")
    given = Path(plan) if isinstance(plan, str | os.PathLike) else plan
    if isinstance(scenario, str | os.PathLike) and not keys:
        read = partial(_read, scenario, own, variant, plugins)
    elif own or variant or (isinstance(scenario, str | os.PathLike) and Path(scenario).suffix.lower() == ".toml"):
        raise InputError("evaluate() takes a scenario file with overrides, or demand with keywords. Do not mix them.")
    else:
        read = partial(job_of_keywords, "evaluate()", scenario, keys, _listed(plugins))
    with _resources(threads, memory, scheduler):
        return evaluate_job(read(), given, started, reading)


def stress(
    scenario: str | os.PathLike[str],
    plan: "Plan | DataFrame | str | os.PathLike[str]",
    overrides: Mapping[str, Any] | None = None,
    *,
    variants: str | Sequence[str] = (),
    lose: bool = False,
    variant: str | None = None,
    plugins: Iterable[PluginSource] = (),
    threads: int | None = None,
    memory: str | int | None = None,
    scheduler: "str | Client | None" = None,
) -> "DataFrame":
    """The table of stress.csv: a plan's facilities under the scenario, under `variants`, and with each one lost.

    `variants` are names, or "all". The rest is as for `evaluate`.
    """
    from facilityclust.study.comparison import variant_names
    from facilityclust.study.evaluation import as_stored
    from facilityclust.study.stress import stress_test
    from facilityclust.write.stress import stress_table

    own, reading = split_off(overrides or {}, "plan")
    given = Path(plan) if isinstance(plan, str | os.PathLike) else plan
    sources = list(_listed(plugins))
    with _resources(threads, memory, scheduler):
        job = _read(scenario, own, variant, sources)
        names = variant_names([variants] if isinstance(variants, str) else variants, job.file)
        others = {name: _reader(scenario, own, [*job.file.applied, name], sources) for name in names}
        test = stress_test(job, as_stored(given, reading), others, lose=lose)
    if test.interrupted:
        raise KeyboardInterrupt
    return stress_table(test.cases).to_pandas()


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


def link(
    scenario: str | os.PathLike[str],
    site: str | int,
    other: str | int,
    overrides: Mapping[str, Any] | None = None,
    *,
    size: str | None = None,
    other_size: str | None = None,
    plan: "Plan | DataFrame | str | os.PathLike[str] | None" = None,
    variant: str | None = None,
    plugins: Iterable[PluginSource] = (),
    threads: int | None = None,
    memory: str | int | None = None,
) -> "ExplainedLink":
    """Explain the cost from a site to a row, or else to another site. Both go by their ids.

    `size` and `other_size` choose among a level's sizes, and `plan` adds its facilities to the sites.
    The rest is as for `evaluate`.
    """
    from facilityclust.study.evaluation import as_stored
    from facilityclust.study.link import explain_link
    from facilityclust.study.link.pairs import AskedEnd

    own, reading = split_off(overrides or {}, "" if plan is None else "plan")
    given = Path(plan) if isinstance(plan, str | os.PathLike) else plan
    with _resources(threads, memory, None):
        job = _read(scenario, own, variant, plugins)
        stored = None if given is None else as_stored(given, reading)
        return explain_link(job, AskedEnd(str(site), size), AskedEnd(str(other), other_size), stored)


def _read(
    scenario: str | os.PathLike[str],
    overrides: Mapping[str, Any] | None,
    variant: str | None,
    plugins: Iterable[PluginSource],
) -> Job:
    return _reader(scenario, overrides, [variant] if variant else [], plugins)()


def _reader(
    scenario: str | os.PathLike[str],
    overrides: Mapping[str, Any] | None,
    variants: Sequence[str],
    plugins: Iterable[PluginSource],
) -> Callable[[], Job]:
    """The scenario is checked now, and its files are read on the call."""
    frames: dict[str, DataFrame] = {}
    file = load_scenario(Path(scenario), name_frames(overrides or {}, "", frames), variants)
    return partial(Job.read, file, _listed(plugins), frames=frames)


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
    `supply` and `horizon` are those tables as dicts.
    """
    started = time.perf_counter()
    keys |= {"cost": cost, "method": method}
    with _resources(threads, memory, scheduler), watching(stop, on_progress):
        return _solved(job_of_keywords("place()", demand, keys, _listed(plugins)), start, started)


def _listed(plugins: Iterable[PluginSource]) -> Iterable[PluginSource]:
    return [plugins] if isinstance(plugins, str | os.PathLike | type) else plugins


@contextmanager
def _resources(threads: int | None, memory: str | int | None, scheduler: "str | Client | None") -> Iterator[None]:
    if threads is not None and not (isinstance(threads, Integral) and threads >= 1):
        raise InputError(f"threads is {threads!r}. Give a whole number from 1, or None for every core.")
    with parallel.threads(threads), within_memory(memory), workers(scheduler):
        yield
