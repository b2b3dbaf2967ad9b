"""A scenario's files, read into the problem to solve."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING

import numpy as np

from facilityclust.cost.model import CostModel
from facilityclust.errors import InputError
from facilityclust.model.places import Places
from facilityclust.model.problem import Level, Problem
from facilityclust.progress import hushed
from facilityclust.read.current import read_current
from facilityclust.read.demand import DemandRead, expected_names, read_demand, read_places, require_something_to_serve
from facilityclust.read.flows import refuse_unsolved, with_flows
from facilityclust.read.formats.opening import files_behind, open_table
from facilityclust.read.geometry.crs import PLANAR, Crs, same_world
from facilityclust.read.geometry.land import read_land
from facilityclust.read.geometry.positions import read_positions
from facilityclust.read.hubs import check_hubs
from facilityclust.read.ids import id_column
from facilityclust.read.level import Sites, level_of
from facilityclust.read.parts import open_stream
from facilityclust.read.repeats import distinct_sites
from facilityclust.read.table import Table
from facilityclust.read.unplaced import own_sites
from facilityclust.scenario.load import ScenarioFile
from facilityclust.scenario.schema import Layer, LevelSection, Source

if TYPE_CHECKING:
    import pandas as pd

Frames = Mapping[str, "pd.DataFrame"]
"""Tables that stand in for files, by the name that the scenario has for each."""


def read_problem(
    file: ScenarioFile,
    frames: Frames = MappingProxyType({}),
    model: CostModel | None = None,
    hub_models: Sequence[CostModel] = (),
    summary: DemandRead | None = None,
) -> Problem:
    """Read and check every input. A `summary` stands in for demand that is streamed."""
    scenario, inputs = file.scenario, [file.path] if file.path else []
    optional = model is not None and not model.uses_positions

    if scenario.flows:
        refuse_unsolved(scenario, file.source)

    def table_of(keys: Source, section: str, *columns: str) -> Table:
        origin = frames.get(keys.file, file.folder / keys.file)
        if isinstance(origin, Path):
            inputs.extend(files_behind(origin))
        return open_table(origin, keys, section, columns or expected_names(keys))

    def sites_in(wanted: str | Source, section: str, optional: bool) -> Sites:
        keys = _source(wanted)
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

    def whole_demand() -> DemandRead:
        table = table_of(scenario.demand, "demand")
        positions = read_positions(table, scenario.demand, optional=optional)
        if optional and np.isnan(positions.x).all() and not scenario.demand.crs:
            # With no positions of its own, the demand takes the CRS of the first sites that have any.
            for (section, keys), key in product(sections.items(), ("sites", "existing")):
                if (wanted := getattr(keys, key)) not in (None, "demand", "below") and positions.crs == PLANAR:
                    own = _source(wanted)
                    found = read_positions(table_of(own, f"{section}.{key}"), own, optional=True)
                    positions = replace(positions, crs=found.crs)
        column = id_column(table, scenario.demand.id)
        return DemandRead(table, positions, read_demand(table, scenario.demand, positions, column))

    sections, streamed = scenario.levels(), files_behind(file.folder / scenario.demand.file) if summary else []
    inputs += streamed
    table, positions, demand = read = summary or whole_demand()
    require_something_to_serve(read, scenario.demand)
    crs = positions.crs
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


def states_capacity(file: ScenarioFile, frames: Frames) -> bool:
    """Whether some site or existing facility has a capacity of its own."""
    for (section, level), key in product(file.scenario.levels().items(), ("sites", "existing")):
        if (wanted := getattr(level, key)) in (None, "below"):
            continue
        keys = file.scenario.demand if wanted == "demand" else _source(wanted)
        origin, names = frames.get(keys.file, file.folder / keys.file), expected_names(keys)
        with hushed():
            stream = open_stream(origin, keys, "demand", names) if wanted == "demand" else None
            table = stream.head() if stream else open_table(origin, keys, f"{section}.{key}", names)
        if any(not table.missing(column).all() for column in table.matches("capacity")):
            return True
    return False


def _source(wanted: str | Source) -> Source:
    return Source(file=wanted) if isinstance(wanted, str) else wanted


def _sites(table: Table, keys: Source, demand_crs: Crs, optional: bool) -> Places:
    positions = read_positions(table, keys, fallback=demand_crs, optional=optional)
    same_world(table.source, table.section, positions.crs, demand_crs)
    for reason, rows in positions.unplaced.items():
        raise InputError(f"{table.source}, {table.locate(int(rows[0]))}: this site has {reason}. Place or remove it.")
    return read_places(table, keys, positions, demand_crs, np.ones(table.length), 1, id_column(table, keys.id))
