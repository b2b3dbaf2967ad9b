"""From a scenario to a plan: the one path that the command line and Python share."""

import math
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np
from pydantic_core import to_jsonable_python

from facilityclust.cost.checked import Cost
from facilityclust.cost.model import CostModel
from facilityclust.model.idle import tell_idle
from facilityclust.model.options import Plugin, files_of
from facilityclust.model.problem import Problem
from facilityclust.model.solution import Solution
from facilityclust.read.files import Frames
from facilityclust.read.flows import refuse_unsolved
from facilityclust.read.magnitudes import check_magnitudes
from facilityclust.read.problem import read_problem, with_weight_column
from facilityclust.registry.hooks import PluginSource, Registry
from facilityclust.runtime.errors import InputError
from facilityclust.runtime.progress import keeping, tell
from facilityclust.runtime.watch import finished, was_stopped
from facilityclust.scenario.load import ScenarioFile
from facilityclust.solve import pipeline
from facilityclust.solve.prepare import LevelPlugins
from facilityclust.solve.warm import WarmStart
from facilityclust.stream.sizes import too_large
from facilityclust.stream.solve import solve_streamed
from facilityclust.stream.survey import DemandSurvey, source_of, survey
from facilityclust.study.doubts import Doubts, doubts_of
from facilityclust.study.limits import with_own_limits, with_sites_noted
from facilityclust.study.plan import Interrupted, Plan
from facilityclust.study.plugins import level_plugins_of, rules_of
from facilityclust.write.by_model import model_outputs
from facilityclust.write.folder import certain_files
from facilityclust.write.lines import serves_nobody
from facilityclust.write.pairs import check_pairs, write_pairs


@dataclass(frozen=True, eq=False)
class Job:
    """A scenario with its files read and its plugins configured."""

    file: ScenarioFile
    problem: Problem
    stages: tuple[LevelPlugins, ...]
    registry: Registry
    survey: DemandSurvey | None = None
    """Where the demand is streamed. The problem then has its summary."""
    doubts: Doubts = field(default_factory=Doubts)
    notices: tuple[str, ...] = ()
    """What was told of the input, the doubts included."""

    @classmethod
    def read(
        cls,
        file: ScenarioFile,
        plugins: Iterable[PluginSource] = (),
        *,
        frames: Frames | None = None,
        ready: Mapping[str, Plugin] = MappingProxyType({}),
    ) -> "Job":
        """`ready` has instances that stand in for plugins that the scenario names, under keys like hubs[0].cost."""
        registry = Registry(plugins)
        with keeping() as notices:
            job = cls._read(file, registry, frames, ready)
            doubts = doubts_of(job.problem)
            for sentence in doubts.sentences():
                tell(sentence)
        return replace(job, doubts=doubts, notices=tuple(notices))

    @classmethod
    def _read(cls, file: ScenarioFile, registry: Registry, frames: Frames | None, ready: Mapping[str, Plugin]) -> "Job":
        stages = level_plugins_of(file, registry, frames, ready)
        rules = rules_of(file, registry, frames, ready)
        stage = stages[0]
        file = with_own_limits(file, stages)
        # Starting numba is Python's work and parsing is pyarrow's, so the two overlap well.
        with ThreadPoolExecutor(1) as pool:
            warm = pool.submit(pipeline.warm_up)
            surveyed = _survey(file, frames or {}, stage.model)
            summary = surveyed.source.read(surveyed.summary) if surveyed else None
            hub_models = [above.model for above in stages[1:]]
            problem = read_problem(
                file, frames or {}, stage.model, hub_models, summary, rules, stage.promise_models, stage.hop_model
            )
        warm.result()
        file, problem = with_sites_noted(file, problem, stages)
        file = with_weight_column(file, problem)
        check_magnitudes(file.scenario, problem, [each.model for each in stages], file.source)
        if surveyed and any(level.loaded or level.in_chain for level in problem.levels):
            raise too_large(
                surveyed.source.stream, "the sites' own capacities or costs make each row depend on the others"
            )
        plugins = [
            *rules,
            *stage.promise_models.values(),
            *(plugin for each in stages for plugin in (each.model, each.method, each.hop_model) if plugin),
        ]
        named = [path for plugin in plugins for path in files_of(plugin)]
        return cls(file, replace(problem, inputs=(*problem.inputs, *named)), stages, registry, surveyed)

    def with_method(self, name: str, where: str) -> "Job":
        """The same input under another method, with nothing that an earlier solve built or prepared.

        The scenario's options go only to its own method, and hubs keep theirs. `where` starts a message.
        """
        file, problem = self.file, self.problem
        if name != file.scenario.facilities.method:
            facilities = file.scenario.facilities.model_copy(update={"method": name, "options": {}})
            file = replace(file, scenario=file.scenario.model_copy(update={"facilities": facilities}))
        if problem.flows:
            refuse_unsolved(file.scenario, where)
        stages = level_plugins_of(file, self.registry, None, {}, where)
        file, problem = with_sites_noted(file, problem, stages)
        # A copy of places shares their arrays, but not their cached positions in space or their tree.
        demand = replace(problem.demand, places=replace(problem.demand.places))
        levels = tuple(replace(level, sites=level.sites and replace(level.sites)) for level in problem.levels)
        return replace(self, file=file, problem=replace(problem, demand=demand, levels=levels), stages=stages)

    def with_copied_models(self) -> "Job":
        """For a solve whose preparing leaves this job's models as they are."""
        stages = (
            replace(
                each,
                model=copy(each.model),
                promise_models={key: copy(own) for key, own in each.promise_models.items()},
            )
            for each in self.stages
        )
        return replace(self, stages=tuple(stages))

    def check(self) -> list[str]:
        """Raise what solving would raise at once, without searching. Returns every notice so far."""
        with keeping(self.notices) as notices:
            pipeline.check(self.problem, self.stages)
            tell_idle(self.problem.idle)
        return notices

    def files(self) -> list[str]:
        """The files that the plan will have, whatever its method returns."""
        return [*certain_files(self.problem), *model_outputs(self.stages[0].model, self.problem.demand.places.earth)]

    def solve(self, started: float, start: WarmStart | None = None) -> Plan:
        """`started` is time.perf_counter() at the start of the run. Raises Interrupted if Ctrl-C cut it short."""
        solve = partial(pipeline.solve, start=start) if self.survey is None else partial(solve_streamed, self.survey)
        plan = self.plan_of(partial(solve, self.problem, self.stages), started)
        finished(plan.value, plan.bound)
        if plan.solution.interrupted and not was_stopped():
            raise Interrupted(plan)
        return plan

    def plan_of(self, solve: Callable[[], Solution], started: float) -> Plan:
        """The plan of what `solve` returns, with all that was told on the way to it."""
        with keeping(self.notices) as notices:
            solution = solve()
            tell_idle(self.problem.idle)
        if not math.isfinite(solution.value):
            raise InputError(
                f"{self.file.source}: the costs of '{self.stages[0].model.name}' add up to more than a number can "
                "hold. Check the options under [cost]. A model marks a pair as unreachable by infinity alone."
            )
        if serves_nobody(solution):
            # A bound holds among plans that serve as many rows, and among these it says nothing.
            solution = replace(solution, bound=None)
        return Plan(solution, self.resolved(), started, self.stages[0].model, notices)

    def write_costs(self, path: Path) -> dict[str, Any]:
        """Write the cost of every pair of demand row and site, and say what was written."""
        demand, level, model = self.problem.demand, self.problem.levels[0], self.stages[0].model
        if self.survey:
            raise too_large(self.survey.source.stream, "`costs` lists every pair")
        if level.stands_anywhere or level.sites is None:
            raise InputError(
                f"{self.file.source}: facilities may stand anywhere, so there is no list of pairs to write. "
                'Set facilities.sites to a file of sites, or to "demand".'
            )
        points, sites = demand.places, level.sites
        if level.sizes:
            raise InputError(
                f"{self.file.source}: `costs` lists each site once, but facilities.sizes may give it several costs. "
                "Add --set facilities.sizes=[] to list them without sizes."
            )
        check_pairs(path, points, sites, self.problem.inputs)
        cost = Cost(model, points.earth)
        with cost.blamed():
            model.prepare(points.take(~np.isnan(points.x)) if demand.unplaced else points, sites)
        blank = write_pairs(path, cost, points, sites, self.problem.inputs, demand.periods)
        return {"file": str(path), "rows": len(points), "sites": len(sites), "unreachable": blank, "unit": cost.unit}

    def resolved(self) -> dict[str, Any]:
        """The scenario with every default filled in, the plugins' too, ready for JSON."""
        values = self.file.scenario.model_dump()
        sections = [values["facilities"], *values["hubs"], *filter(None, [values["supply"]])]
        for keys, stage in zip(sections, self.stages, strict=True):
            owner = keys if "cost" in keys else values
            owner["cost"] = _resolved_cost(stage.model, owner["cost"] or values["cost"])
            if stage.method:
                keys["options"] = stage.method.options() | keys["options"]
        if values["backhaul"] and (model := self.stages[0].hop_model):
            values["backhaul"]["cost"] = _resolved_cost(model, values["backhaul"]["cost"] or values["cost"])
        rules = {rule.key: rule for level in self.problem.levels for rule in level.rules}
        values["rules"] = [rules[f"rules[{index}]"].options() | keys for index, keys in enumerate(values["rules"])]
        return to_jsonable_python(values, inf_nan_mode="strings", fallback=_type_name)


def _resolved_cost(model: CostModel, keys: Mapping[str, Any]) -> dict[str, Any]:
    given = {key: value for key, value in keys.items() if key != "calibration" or value is not None}
    return {"model": model.name} | model.options() | given


def _survey(file: ScenarioFile, frames: Frames, model: CostModel) -> DemandSurvey | None:
    source, rules = source_of(file, frames, model), file.scenario.facilities
    return survey(source, remote=rules.objective == "worst" or rules.limit is not None) if source else None


def _type_name(value: object) -> str:
    return f"<{type(value).__name__}>"
