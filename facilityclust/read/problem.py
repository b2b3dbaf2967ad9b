"""A scenario's files, read into the problem to solve."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING

import numpy as np

from facilityclust.arrays import Floats
from facilityclust.cost.model import CostModel
from facilityclust.errors import InputError
from facilityclust.model.places import Places, Records
from facilityclust.model.problem import Demand, Level, Problem
from facilityclust.read.columns import Columns
from facilityclust.read.crs import PLANAR, WGS84, Crs, same_world
from facilityclust.read.current import read_current
from facilityclust.read.flows import refuse_unsolved, with_flows
from facilityclust.read.formats import open_table
from facilityclust.read.hubs import check_hubs
from facilityclust.read.ids import id_column, read_ids
from facilityclust.read.land import read_land
from facilityclust.read.level import Sites, level_of
from facilityclust.read.periods import Periods, read_periods
from facilityclust.read.positions import USUAL_NAMES, Positions, read_positions
from facilityclust.read.repeats import distinct_sites, shared_among_pings
from facilityclust.read.table import LARGEST, Table
from facilityclust.read.unplaced import own_sites
from facilityclust.scenario.load import ScenarioFile
from facilityclust.scenario.schema import DemandSection, Layer, LevelSection, Source

if TYPE_CHECKING:
    import pandas as pd


def read_problem(
    file: ScenarioFile,
    frames: Mapping[str, "pd.DataFrame"] = MappingProxyType({}),
    model: CostModel | None = None,
    hub_models: Sequence[CostModel] = (),
) -> Problem:
    """Read and check every input. A `file` whose name is a key of `frames` is that frame instead."""
    scenario, inputs = file.scenario, [file.path] if file.path else []
    optional = model is not None and not model.uses_positions

    if scenario.flows:
        refuse_unsolved(scenario, file.source)

    def table_of(keys: Source, section: str, *columns: str) -> Table:
        origin = frames.get(keys.file, file.folder / keys.file)
        if isinstance(origin, Path):
            inputs.append(origin)
        usual = [*USUAL_NAMES, *filter(None, (keys.id or "id", keys.x, keys.y))]
        return open_table(origin, keys, section, columns or usual)

    def sites_in(wanted: str | Source, section: str, optional: bool) -> Sites:
        keys = Source(file=wanted) if isinstance(wanted, str) else wanted
        table = table_of(keys, section)
        return Sites.of(_sites(table, keys, crs, optional), table)

    def level_from(section: str, keys: LevelSection, model: CostModel | None, number: int) -> Level:
        optional, sites, land = model is not None and not model.uses_positions, None, None
        if keys.sites == "demand" or (scenario.flows and not keys.sites):
            everywhere = replace(demand.places, period=None)
            everywhere = everywhere.take(~np.isnan(everywhere.x)) if demand.unplaced else everywhere
            sites = Sites.of(distinct_sites(everywhere, not optional) if demand.periods else everywhere, table)
        elif keys.sites and keys.sites != "below":
            sites = sites_in(keys.sites, f"{section}.sites", optional)
        elif model and optional and not keys.sites:
            sites = Sites.of(own_sites(model, demand.places.earth, section), None)
        existing = sites_in(keys.existing, f"{section}.existing", optional) if keys.existing else None
        if keys.within:
            layer = Layer(file=keys.within) if isinstance(keys.within, str) else keys.within
            inputs.append(file.folder / layer.file)
            land = read_land(frames.get(layer.file, inputs[-1]), layer, crs, f"{section}.within")
        level = level_of(section, keys, sites, existing, land, model)
        return replace(level, sites=level.sites and replace(level.sites, level=number))

    sections, table = scenario.levels(), table_of(scenario.demand, "demand")
    positions = read_positions(table, scenario.demand, optional=optional)
    if optional and np.isnan(positions.x).all() and not scenario.demand.crs:
        # With no positions of its own, the demand takes the CRS of the first sites that have any.
        for (section, keys), key in product(sections.items(), ("sites", "existing")):
            if (wanted := getattr(keys, key)) not in (None, "demand", "below") and positions.crs == PLANAR:
                own = Source(file=wanted) if isinstance(wanted, str) else wanted
                found = read_positions(table_of(own, f"{section}.{key}"), own, optional=True)
                positions = replace(positions, crs=found.crs)
    demand, crs = _demand(table, scenario.demand, positions, optional), positions.crs
    models = [model, *hub_models]
    levels = tuple(
        level_from(section, keys, models[index], index + 1) for index, (section, keys) in enumerate(sections.items())
    )
    check_hubs(scenario, demand, levels, models)
    if scenario.demand.current:
        demand = replace(demand, current=read_current(table, scenario.demand.current, levels[0]))
    search = scenario.facilities
    problem = Problem(demand, levels, scenario.seed, tuple(inputs), search.effort, search.time_limit)
    if (flows := scenario.flows) is None:
        return problem
    source = Source(**flows.model_dump(include=set(Source.model_fields)))
    table = table_of(source, "flows", flows.origin, flows.destination, flows.volume)
    return with_flows(replace(problem, inputs=tuple(inputs)), table, flows)


def _demand(table: Table, keys: DemandSection, positions: Positions, optional: bool) -> Demand:
    placed = ~np.isnan(positions.x) | optional
    if not placed.any():
        raise InputError(
            f"{table.source}: no row has a position. Fill them in, or set demand.x and demand.y to the "
            "columns that hold them."
        )
    weight = _amounts(table, keys.weight, "weight") if keys.weight else np.ones(table.length)
    load = _amounts(table, keys.load, "load") if keys.load else None
    if load is not None and keys.vehicle_capacity:
        weight = _trips(load, keys.vehicle_capacity)
    if not weight.any(where=placed):
        cure = "weight to another column, or remove it to count each row once" if keys.weight else "load to another"
        raise InputError(
            f"{table.source}: '{keys.weight or keys.load}' is 0 on every row with a position: nothing needs serving. "
            f"Set demand.{cure}."
        )
    periods = read_periods(table, keys)
    places = replace(_places(table, keys, positions, positions.crs, weight, level=0, periods=periods), load=load)
    if periods and periods.binned:
        places = shared_among_pings(places, periods, placed)
    return Demand(places, places.loads, positions.crs.name, positions.unplaced, periods.names if periods else ())


def _trips(load: Floats, vehicle_capacity: float) -> Floats:
    # In floating point 2.1 / 0.3 is a hair over 7, which must not cost an eighth trip.
    return np.ceil(load / vehicle_capacity * (1 - 1e-12))


def _sites(table: Table, keys: Source, demand_crs: Crs, optional: bool) -> Places:
    positions = read_positions(table, keys, fallback=demand_crs, optional=optional)
    same_world(table.source, table.section, positions.crs, demand_crs)
    for reason, rows in positions.unplaced.items():
        raise InputError(f"{table.source}, {table.locate(int(rows[0]))}: this site has {reason}. Place or remove it.")
    return _places(table, keys, positions, demand_crs, np.ones(table.length), level=1)


def _places(
    table: Table,
    keys: Source,
    positions: Positions,
    demand_crs: Crs,
    weight: Floats,
    level: int,
    periods: Periods | None = None,
) -> Places:
    column = id_column(table, keys.id)
    records = Records(
        source=table.source,
        ids=read_ids(table, column, keys.id is not None, periods) if column else None,
        columns=Columns(table),
        extras=tuple(name for name in table.names if name not in (column, *positions.columns)),
        native=positions.written if positions.crs == demand_crs != WGS84 else None,
    )
    period = periods.of_row if periods else None
    return Places(positions.x, positions.y, positions.crs != PLANAR, weight, level, records, period=period)


def _amounts(table: Table, name: str, key: str) -> Floats:
    """A column in which every row has a finite number of 0 or more."""
    column = table.find(name, key)
    values = table.numbers(column)
    if not (values.min() >= 0 and values.max() <= LARGEST):
        raise table.fault(
            ~((values >= 0) & (values <= LARGEST)),
            column,
            f"but a {key} must be a finite number from 0 to {LARGEST:g}. Correct it, or write 0 for none.",
        )
    return values
