"""The table of a level's candidate sites, whether a file lists them or they are made."""

from facilityclust.cost.model import CostModel
from facilityclust.read.candidates.roofs import sites_on_roofs
from facilityclust.read.files import Files
from facilityclust.read.geometry.crs import Crs
from facilityclust.read.site_files import ROOFS, source_of
from facilityclust.read.table import Table
from facilityclust.scenario.schema import Along, Source


def candidate_table(
    files: Files, wanted: str | Source | Along, section: str, demand_crs: Crs, model: CostModel | None
) -> tuple[Table, Source]:
    """With the keys that read it. `model` is the level's own."""
    if wanted == ROOFS:
        table = sites_on_roofs(model, section, demand_crs)
        return table, Source(file=table.source)
    keys = source_of(wanted)
    table = files.table(keys, section)
    if not isinstance(wanted, Along):
        return table, keys
    from facilityclust.read.candidates.along import sites_along

    return sites_along(table, keys, wanted.spacing_m, demand_crs), Source(file=keys.file)
