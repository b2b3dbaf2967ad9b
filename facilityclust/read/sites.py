"""The tables of a level's sites and existing facilities, and the columns that give each its own figures."""

from collections.abc import Sequence

from facilityclust.read.demand import read_places
from facilityclust.read.figures import mass_unit
from facilityclust.read.geometry.crs import Crs, same_world
from facilityclust.read.geometry.positions import read_positions
from facilityclust.read.ids import id_column, read_ids
from facilityclust.read.level import FIGURES, Sites, figure_columns
from facilityclust.read.locate.tally import address_of, tell_located
from facilityclust.read.roles import Roles, name_column, position_roles
from facilityclust.read.table import Table
from facilityclust.runtime.errors import InputError, excerpt, suggest
from facilityclust.scenario.schema import LevelSection, Source


def read_sites(
    table: Table, keys: Source, level: LevelSection, demand_crs: Crs, optional: bool, products: Sequence[str] = ()
) -> tuple[Sites, Roles]:
    """If positions are `optional`, a site may lack one."""
    positions = read_positions(table, keys, fallback=demand_crs, optional=optional)
    same_world(table.source, table.section, positions.crs, demand_crs)
    for reason, rows in positions.unplaced.items():
        row = int(rows[0])
        address = address_of(table, positions, row)
        site = f"the site at '{excerpt(address)}'" if address else "this site"
        raise InputError(f"{table.source}, {table.locate(row)}: {site} has {reason}. Place or remove it.")
    tell_located(table, positions)
    column = id_column(table, keys.id)
    ids = read_ids(table, column, keys.id is not None) if column else None
    places = read_places(table, positions, demand_crs, column, ids)
    roles = {"id": None if ids is None else column, **position_roles(positions)}
    return Sites.of(places, table, level, products), {**roles, **site_roles(table, level, products)}


def site_roles(table: Table, level: LevelSection, products: Sequence[str]) -> Roles:
    return {"name": name_column(table), **figure_columns(table, level, products)}


def require_named_columns(section: str, level: LevelSection, tables: Sequence[Table]) -> None:
    """Raise InputError for a key that names a column which has no figure in any of the level's tables."""
    for key in FIGURES:
        name = getattr(level, key)
        if not isinstance(name, str):
            continue
        stated = f'{section}.{key} = "{name}" names a column, but'
        if not tables:
            raise InputError(
                f"{stated} there is no file of sites. Set {section}.sites, or write a number without quotes."
            )
        holders = [table for table in tables if table.matches(name)]
        if not holders:
            sources = " or ".join(table.source for table in tables)
            hint = suggest(name, [column for table in tables for column in table.names])
            raise InputError(f"{stated} there is none in {sources}. {hint} A number goes without quotes.")
        if all(table.missing(table.find(name, key)).all() for table in holders):
            raise InputError(f"{stated} it is blank in {holders[0].source}. Fill it in, or remove the key.")


def require_same_unit(
    section: str, level: LevelSection, table: Table, load_column: str | None, products: Sequence[str]
) -> None:
    """Refuse a capacity in tonnes for loads in kg, unless the scenario itself names that column."""
    column = figure_columns(table, level, products).get("capacity")
    if column is None or load_column is None or isinstance(level.capacity, str):
        return
    capacity_unit = mass_unit(column)
    load_unit = mass_unit(load_column)
    if capacity_unit and load_unit and capacity_unit != load_unit:
        raise InputError(
            f"{table.source}: '{column}' is in {capacity_unit}, but the demand's '{load_column}' is in {load_unit}. "
            f'Convert one of them; or, if the two are in one unit, set {section}.capacity = "{column}".'
        )
