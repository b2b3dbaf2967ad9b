"""A scenario's files, read into the problem to solve."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from types import MappingProxyType

import numpy as np

from facilityclust.cost.model import CostModel
from facilityclust.model.idle import IdleColumns
from facilityclust.model.places import Places
from facilityclust.model.problem import SUPPLY, Demand, Level, Problem
from facilityclust.model.promise import Promise
from facilityclust.model.reading import Reading
from facilityclust.model.rule import Rule
from facilityclust.read.backhaul import FIBRE_KEYS, backhaul_of, without_relays
from facilityclust.read.candidates import candidate_table
from facilityclust.read.chain import COSTS, chained, with_direct_lanes
from facilityclust.read.current import read_current
from facilityclust.read.demand import DemandRead, demand_roles, read_demand, require_something_to_serve
from facilityclust.read.figures import figure_column
from facilityclust.read.files import Files, Frames
from facilityclust.read.flows import flow_roles, refuse_unsolved, with_flows
from facilityclust.read.geometry.crs import same_world
from facilityclust.read.hubs import check_hubs
from facilityclust.read.idle import idle_in_demand, idle_in_sites
from facilityclust.read.ids import id_column
from facilityclust.read.level import Sites, level_of, require_priced
from facilityclust.read.locate.tally import tell_located
from facilityclust.read.promises import check_measure, promise_of
from facilityclust.read.repeats import distinct_sites
from facilityclust.read.roles import reading_of
from facilityclust.read.rules import with_assigned_rows, with_own_rules, with_plugin_rules
from facilityclust.read.site_files import goes_by_ids, site_files, source_of
from facilityclust.read.sites import read_sites, require_named_columns, require_same_unit, site_roles
from facilityclust.read.sizes import check_size_keys
from facilityclust.read.spacing.steps import placed, spaced
from facilityclust.read.starting_positions import starting_positions
from facilityclust.read.table import Table
from facilityclust.read.unplaced import own_sites
from facilityclust.read.whole_demand import columns_of_rules, corner_ids, reads_demand_file, whole_demand
from facilityclust.runtime.progress import hushed, tell
from facilityclust.scenario.load import ScenarioFile
from facilityclust.scenario.schema import (
    DemandSection,
    HubSection,
    LevelSection,
    PlacesSection,
    ServiceSection,
    Source,
)


def read_problem(
    file: ScenarioFile,
    frames: Frames = MappingProxyType({}),
    model: CostModel | None = None,
    hub_models: Sequence[CostModel] = (),
    summary: DemandRead | None = None,
    rules: Sequence[Rule] = (),
    promise_models: Mapping[str, CostModel] = MappingProxyType({}),
    hop_model: CostModel | None = None,
) -> Problem:
    """Read and check every input. A `summary` stands in for demand that is streamed. `rules` are those of [[rules]]."""
    scenario = file.scenario
    keys = scenario.demand
    if scenario.flows:
        refuse_unsolved(scenario, file.source)
        # The volumes weigh the rows, so a column named weight plays no part.
        keys = keys.model_copy(update={"weight": False})
    files = Files(file, frames, [file.path] if file.path else [])
    if summary:
        # Its files count among the inputs.
        with hushed():
            files.stream(keys)
    read = summary or whole_demand(files, keys, model, columns_of_rules(scenario))
    keys = keys.model_copy(update={"id": keys.id or corner_ids(files, read.table, model)})
    require_something_to_serve(read, keys)
    tell_located(read.table, read.positions, read.demand)

    reader = _LevelReader(files, read, dict(demand_roles(read, keys)), rules, read.demand.places)
    models = [model, *hub_models]
    levels = tuple(
        reader.level(section, level, models[index], index + 1)
        for index, (section, level) in enumerate(scenario.levels().items())
    )
    demand = read.demand
    promises = (
        reader.promise(key, keys, levels[0], promise_models.get(key)) for key, keys in scenario.promises().items()
    )
    levels = (replace(levels[0], promises=tuple(promises)), *levels[1:])
    levels = chained(levels, scenario, demand)
    if scenario.backhaul and model and hop_model:
        fibre = reader.fibre(scenario.backhaul.to, hop_model)
        levels = (replace(levels[0], backhaul=backhaul_of(scenario, levels[0], fibre, model, hop_model)), *levels[1:])
    check_hubs(scenario, demand, levels, models)
    if scenario.supply and scenario.supply.direct:
        levels = (with_direct_lanes(levels[0], levels[-1]), *levels[1:])
    if keys.current:
        demand = replace(demand, current=read_current(read.table, keys.current, levels[0]))

    readings = [reading_of(read.table, read.lines or demand.rows, reader.demand_roles), *reader.readings]
    idle = (*idle_in_demand(read.table, readings[0], demand.places, scenario), *reader.idle)
    search = scenario.facilities
    problem = Problem(demand, levels, scenario.seed, effort=search.effort, time_limit=search.time_limit)
    if flows := scenario.flows:
        source = Source(**flows.model_dump(include=set(Source.model_fields)))
        table = files.table(source, "flows", flows.origin, flows.destination, flows.volume)
        problem = with_flows(problem, table, flows)
        readings.append(reading_of(table, table.length, flow_roles(table, flows)))
    return replace(problem, inputs=tuple(files.paths), readings=tuple(readings), idle=idle)


def with_weight_column(file: ScenarioFile, problem: Problem) -> ScenarioFile:
    """The scenario with `demand.weight` set to the column that gave the problem its weights, for outputs to name."""
    column = problem.readings[0].used.get("weight")
    if column is None:
        return file
    demand = file.scenario.demand.model_copy(update={"weight": column})
    return replace(file, scenario=file.scenario.model_copy(update={"demand": demand}))


def states_capacity(file: ScenarioFile, frames: Frames) -> bool:
    """Whether some site or existing facility has a capacity of its own, or a cost that makes a chain."""
    files = Files(file, frames, [])
    for section, level, wanted in site_files(file.scenario):
        keys = file.scenario.demand if wanted == "demand" else source_of(wanted)
        with hushed():
            stream = files.stream(keys) if wanted == "demand" else None
            table = stream.head() if stream else files.table(keys, section)
        for key in ("capacity", *COSTS):
            column = figure_column(replace(table, section=section), key, getattr(level, key))
            if column and not table.missing(column).all():
                return True
    return False


@dataclass
class _LevelReader:
    """Reads the levels over one demand, and keeps what it read."""

    files: Files
    read: DemandRead
    demand_roles: dict[str, str | None]
    """A level that stands on the demand's rows adds its own."""
    plugin_rules: Sequence[Rule]
    below: Places | None
    """What the next level serves: the demand, or the sites of the last level, or None if that stands anywhere."""
    readings: list[Reading] = field(default_factory=list)
    idle: list[IdleColumns] = field(default_factory=list)

    @property
    def products(self) -> tuple[str, ...]:
        return self.read.demand.places.products

    def level(self, section: str, keys: LevelSection, model: CostModel | None, number: int) -> Level:
        if self.files.file.scenario.flows:
            keys = keys.model_copy(update=dict.fromkeys(COSTS, False))
        optional = goes_by_ids(model)
        tables: list[Table] = []
        sites = existing = land = None
        if keys.sites == "demand" or (self.files.file.scenario.flows and not keys.sites):
            tables.append(replace(self.read.table, section=f"{section}.sites"))
            sites = self._demand_as_sites(tables[-1], keys, optional)
            prefix = f"{section}." if number > 1 else ""
            self.demand_roles |= {
                prefix + role: column for role, column in site_roles(tables[-1], keys, self.products).items()
            }
        elif keys.sites and keys.sites != "below":
            own_key = section if section == SUPPLY else f"{section}.sites"
            table, source = candidate_table(self.files, keys.sites, own_key, self.read.positions.crs, model)
            tables.append(table)
            sites = self._sites(table, source, keys, optional)
        elif model and optional and not keys.sites:
            sites = Sites.of(own_sites(model, self.read.demand.places.earth, section, self._own_columns(model)), None)
        if sites and tables:
            require_priced(sites, tables[0], section, keys)
        if keys.existing:
            table = self.files.table(source_of(keys.existing), f"{section}.existing")
            tables.append(without_relays(table) if number == 1 and self.files.file.scenario.backhaul else table)
            existing = self._sites(tables[-1], source_of(keys.existing), keys, optional)
        if keys.within:
            land = self.files.land(keys.within, self.read.positions.crs, f"{section}.within")
        sites_move = sites is None and keys.sites != "below" and self._needs_sites(keys, number)
        if sites_move:
            scenario = self.files.file.scenario
            sites = Sites.of(starting_positions(section, keys, self.read.demand.places, land, scenario), None)
        require_named_columns(section, keys, tables)
        load_column = next(filter(None, map(self.demand_roles.get, ("load", "load[0]", "weight", "weight[0]"))), None)
        for table in tables:
            require_same_unit(section, keys, table, load_column, self.products)
        if keys.sizes and model:
            own = keys.cost if isinstance(keys, HubSection) else None
            check_size_keys(section, keys.sizes, own or self.files.file.scenario.cost, model)
        under_plants = self.files.file.scenario.supply is not None
        level = level_of(section, keys, sites, existing, land, model, self.products, under_plants=under_plants)
        level = replace(level, sites=level.sites and replace(level.sites, level=number), sites_move=sites_move)
        level = self._with_rules(level, section, keys, sites.places if sites and not sites_move else None, number)
        if not level.below:
            self.below = None if level.stands_anywhere else level.sites
        return level

    def _needs_sites(self, keys: LevelSection, number: int) -> bool:
        """Whether a rule goes by the id or the columns of each facility."""
        if keys.sizes or any(rule.bars_pairs for rule in self._plugin_rules_of(number)):
            return True
        scenario = self.files.file.scenario
        return number == 1 and bool(
            keys.match or scenario.backhaul or scenario.demand.assign or (scenario.supply and scenario.supply.direct)
        )

    def _plugin_rules_of(self, number: int) -> list[Rule]:
        stated = self.files.file.scenario.rules
        return [rule for rule, keys in zip(self.plugin_rules, stated, strict=True) if keys.level == number]

    def _with_rules(self, level: Level, section: str, keys: LevelSection, listed: Places | None, number: int) -> Level:
        scenario = self.files.file.scenario
        level = with_own_rules(level, section, keys, listed, self.below)
        if scenario.demand.assign and number == 1:
            level = with_assigned_rows(level, self.read.table, scenario.demand.assign)
        return with_plugin_rules(level, self._plugin_rules_of(number), self.read.demand.places, self.below)

    def promise(self, key: str, keys: ServiceSection, level: Level, model: CostModel | None) -> Promise:
        """`model` is its own, if it has a cost or places of its own."""
        own = self._places(f"{key}.demand", keys.demand, goes_by_ids(model)) if keys.demand else None
        if model:
            check_measure(key, keys, level, model, (own or self.read.demand).places)
        return promise_of(key, keys, self.read.demand, own)

    def fibre(self, wanted: str | Source | None, model: CostModel) -> Places | None:
        if wanted is None:
            return None
        source = source_of(wanted)
        table = self.files.table(source, "backhaul.to")
        sites, roles = read_sites(table, source, FIBRE_KEYS, self.read.positions.crs, goes_by_ids(model))
        self.readings.append(reading_of(table, table.length, roles))
        return sites.places

    def _places(self, section: str, wanted: str | PlacesSection, optional: bool) -> Demand:
        keys = DemandSection(file=wanted) if isinstance(wanted, str) else DemandSection(**wanted.model_dump())
        table = self.files.table(keys, section)
        crs = self.read.positions.crs
        table, positions = placed(table, keys, crs, optional)
        same_world(table.source, section, positions.crs, crs)
        read = DemandRead(table, positions, read_demand(table, keys, positions, id_column(table, keys.id)))
        self.readings.append(reading_of(table, table.length, demand_roles(read, keys)))
        read = spaced(read, keys)
        tell_located(read.table, read.positions, read.demand)
        for reason, rows in read.positions.unplaced.items():
            tell(f"{table.source}: {len(rows):,} of the places have {reason}, and do not count.")
        return read.demand

    def _own_columns(self, model: CostModel) -> set[str]:
        """The demand's columns that a model's table may repeat: its amounts, or all with a role if it is one file."""
        roles = self.demand_roles.keys() if reads_demand_file(model, self.files.file) else ("weight", "load")
        return {column for role in roles if (column := self.demand_roles.get(role))}

    def _sites(self, table: Table, source: Source, keys: LevelSection, optional: bool) -> Sites:
        sites, roles = read_sites(table, source, keys, self.read.positions.crs, optional, self.products)
        reading = reading_of(table, table.length, roles)
        self.readings.append(reading)
        self.idle += idle_in_sites(table, reading, sites.places, self.files.file.scenario)
        return sites

    def _demand_as_sites(self, table: Table, keys: LevelSection, optional: bool) -> Sites:
        demand = self.read.demand
        places = replace(demand.places, period=None, product=None)
        if demand.unplaced:
            places = places.take(~np.isnan(places.x))
        own = self.files.file.scenario.demand
        if demand.periods or own.product or own.repeats == "share":
            places = distinct_sites(places, by_position=not optional)
        return Sites.of(places, table, keys, self.products)
