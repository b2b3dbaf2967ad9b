"""Demand that is read whole, from its file to its rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from facilityclust.cost.model import CostModel
from facilityclust.model.options import files_of
from facilityclust.read.demand import DemandRead, read_demand
from facilityclust.read.files import Files
from facilityclust.read.geometry.axes import is_table_of_costs
from facilityclust.read.geometry.crs import PLANAR
from facilityclust.read.geometry.positions import Positions, read_positions
from facilityclust.read.ids import id_column
from facilityclust.read.repeats import with_repeats_settled
from facilityclust.read.site_files import goes_by_ids, site_files, source_of
from facilityclust.read.spacing.steps import placed, spaced
from facilityclust.read.table import Table
from facilityclust.read.wide_periods import period_names, stacked
from facilityclust.scenario.load import ScenarioFile
from facilityclust.scenario.schema import (
    Along,
    DemandSection,
    Scenario,
)


def whole_demand(files: Files, keys: DemandSection, model: CostModel | None, ruled: Sequence[str]) -> DemandRead:
    table = files.table(keys, "demand")
    keys = keys.model_copy(update={"id": keys.id or corner_ids(files, table, model)})
    optional = goes_by_ids(model)
    table, positions = placed(table, keys, None, optional)
    if optional and np.isnan(positions.x).all() and not keys.crs:
        # With no positions of its own, the demand takes the CRS of the first sites that have any.
        for section, _, wanted in site_files(files.file.scenario):
            if wanted != "demand" and not isinstance(wanted, Along) and positions.crs == PLANAR:
                own = source_of(wanted)
                found = read_positions(files.table(own, section), own, optional=True)
                positions = replace(positions, crs=found.crs)
    if not keys.listed():
        return _rows(table, positions, keys, ruled)
    names = period_names(table, keys)
    periods = [_rows(table, positions, own, ruled) for own in keys.by_period()]
    return stacked(periods, keys, names)


def _rows(table: Table, positions: Positions, keys: DemandSection, ruled: Sequence[str]) -> DemandRead:
    demand = read_demand(table, keys, positions, id_column(table, keys.id))
    return spaced(with_repeats_settled(DemandRead(table, positions, demand), keys, ruled), keys)


def corner_ids(files: Files, table: Table, model: CostModel | None) -> str | None:
    """The column of ids, where the demand's file is also a square table of costs."""
    same_file = model and reads_demand_file(model, files.file)
    return table.names[0] if same_file and not table.matches("id") and is_table_of_costs(table) else None


def reads_demand_file(model: CostModel, file: ScenarioFile) -> bool:
    return file.folder / file.scenario.demand.file in files_of(model)


def columns_of_rules(scenario: Scenario) -> list[str]:
    """Those of the demand that say who may serve a row, and how."""
    chosen = [column for keys in scenario.service if not keys.demand for column in keys.where or ()]
    return [*(scenario.facilities.match or ()), *chosen, *filter(None, [scenario.demand.assign])]
