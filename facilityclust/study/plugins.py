"""The plugins that a scenario names, each configured with its options."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import Any

from facilityclust.cluster.method import Method
from facilityclust.cost.model import MONEY, CostModel
from facilityclust.cost.over import OVER, CostOver
from facilityclust.model.calibration import Calibration
from facilityclust.model.options import Origin
from facilityclust.model.rule import Rule
from facilityclust.read.files import Frames
from facilityclust.registry.hooks import AUTO, Registry
from facilityclust.runtime.errors import InputError
from facilityclust.runtime.validation import validate
from facilityclust.scenario.load import ScenarioFile
from facilityclust.scenario.schema import CostSection, HubSection, Scenario
from facilityclust.solve.prepare import LevelPlugins


def level_plugins_of(
    file: ScenarioFile,
    registry: Registry,
    frames: Frames | None,
    ready: Mapping[str, Any],
    where: str = "",
) -> tuple[LevelPlugins, ...]:
    """The plugins of each level. No two share a model, since each prepares it for its own places."""
    stages = list[LevelPlugins]()
    for section, keys in file.scenario.levels().items():
        own = keys.cost if isinstance(keys, HubSection) else None
        model = _model(file, registry, frames, ready, own, section, shared=bool(stages))
        method = ready.get(f"{section}.method") or _method(file, registry, section, "" if stages else where)
        stages.append(LevelPlugins(model, method))
    promise_models = {
        key: _model(file, registry, frames, ready, keys.cost, key, shared=True)
        for key, keys in file.scenario.promises().items()
        if keys.cost or keys.demand
    }
    backhaul = file.scenario.backhaul
    hop_model = _model(file, registry, frames, ready, backhaul.cost, "backhaul", shared=True) if backhaul else None
    return replace(stages[0], promise_models=promise_models, hop_model=hop_model), *stages[1:]


def _model(
    file: ScenarioFile,
    registry: Registry,
    frames: Frames | None,
    ready: Mapping[str, Any],
    own: CostSection | None,
    section: str,
    *,
    shared: bool,
) -> CostModel:
    """That of a section's `own` cost, or else of [cost]. A ready one that is `shared` is copied."""
    cost, key = (own, f"{section}.cost") if own else (file.scenario.cost, "cost")
    if key in ready:
        model = copy(ready[key]) if shared else ready[key]
    else:
        model = _configured(file, registry, frames, cost, key)
    scenario = file.scenario
    if scenario.flows and model.uses_row_amounts:
        raise InputError(
            f"{file.source}: the cost model '{model.name}' goes by each row's own weight, as for a minimum charge, "
            f"but under [flows] a leg carries the traffic of many. Remove that option from {key}."
        )
    distance = scenario.units.distance
    if distance or model.unit == MONEY or isinstance(model, CostOver):
        # A copy, since a ready model belongs to the caller.
        model = copy(model)
        model._state_units(distance, _price_unit(scenario, section))
    return _calibrated(model, cost)


def _configured(
    file: ScenarioFile, registry: Registry, frames: Frames | None, cost: CostSection, key: str
) -> CostModel:
    """The model of the table at `key`, with any other that it is `over`."""
    plugin = registry.find(CostModel, cost.model, f"{file.source}: {key}.model")
    options = cost.options()
    inner = options.get(OVER)
    if issubclass(plugin, CostOver) and inner is not None and not isinstance(inner, CostModel):
        inner_key = f"{key}.{OVER}"
        if not isinstance(inner, Mapping):
            raise InputError(f'{file.source}: {inner_key} must be a table of keys, as in {{ model = "delivery" }}.')
        keys = validate(CostSection, inner, file.source, inner_key)
        options[OVER] = _calibrated(_configured(file, registry, frames, keys, inner_key), keys)
    return plugin.configured(options, file.source, key, file.folder, frames)


def _calibrated(model: CostModel, cost: CostSection) -> CostModel:
    if cost.calibration:
        model = copy(model)
        model._scenario_calibration = Calibration(cost.calibration.scale, cost.calibration.offset)
    return model


def _price_unit(scenario: Scenario, section: str) -> str:
    """What a cost in money is called in a section, such as "$ per kg". Above the first level it is paid on loads."""
    demand = scenario.demand
    is_above = isinstance(scenario.levels().get(section), HubSection)
    if is_above or not demand.load:
        each = scenario.units.load or "unit"
    else:
        each = "trip" if demand.vehicle_capacity else "unit"
    return f"{scenario.units.currency or MONEY} per {each}"


def rules_of(file: ScenarioFile, registry: Registry, frames: Frames | None, ready: Mapping[str, Any]) -> list[Rule]:
    rules = []
    levels = len(file.scenario.levels())
    for index, keys in enumerate(file.scenario.rules):
        key = f"rules[{index}]"
        if keys.level > levels:
            raise InputError(f"{file.source}: {key}.level = {keys.level}, but the levels end at {levels}. Lower it.")
        if key in ready:
            rule = copy(ready[key])
            rule._origin = Origin(key)
        else:
            plugin = registry.find(Rule, keys.name, f"{file.source}: {key}.name")
            rule = plugin.configured(keys.options(), file.source, key, file.folder, frames)
        rules.append(rule)
    return rules


def _method(file: ScenarioFile, registry: Registry, section: str, where: str) -> Method | None:
    keys = file.scenario.levels()[section]
    if keys.method != AUTO:
        plugin = registry.find(Method, keys.method, where or f"{file.source}: {section}.method")
        return plugin.configured(keys.options, file.source, f"{section}.options", file.folder)
    if keys.options:
        raise InputError(
            f"{file.source}: {section}.options sets {', '.join(keys.options)}, but the method "
            f'"{AUTO}" takes no options. Set {section}.method, or remove them.'
        )
    return None
