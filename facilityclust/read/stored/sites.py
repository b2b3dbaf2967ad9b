"""The facilities of a stored plan, level by level, without the figures that were written beside them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from facilityclust.model.join import SAME_KM
from facilityclust.model.places import Places, Records
from facilityclust.read.columns import Columns
from facilityclust.read.geometry.crs import PLANAR, WGS84, Crs, crs_named, same_world
from facilityclust.read.geometry.positions import read_positions
from facilityclust.read.ids import id_column, read_ids
from facilityclust.read.level import Sites
from facilityclust.read.stored.parts import FACILITIES, MARKS, RESULTS, SCHEDULE, SUMMARY, is_written_by_us
from facilityclust.read.stored.plan import Stored
from facilityclust.read.stored.roles import ABOUT_HOPS, had_backhaul
from facilityclust.read.table import Table, folded
from facilityclust.runtime.arrays import Bools, Floats, Ints
from facilityclust.runtime.arrow import texts
from facilityclust.runtime.errors import InputError
from facilityclust.runtime.progress import tell
from facilityclust.scenario.schema import Source

_RENAMED = {f"site_{name}" for name in (*RESULTS, "x", "y")}

Levels = dict[int, Sites]
"""By the level's number, from 1."""


def read_facilities(stored: Stored, crs: Crs, listed: Sequence[Places | None]) -> tuple[Levels, list[str], bool]:
    """The open facilities; remarks; and whether they are just those of the stored plan, where it had them.

    `crs` is the demand's, and `listed` has the scenario's sites at each of its levels.
    """
    own = crs_named(name, f"{SUMMARY}: crs") if (name := stored.summary.get("crs")) else crs

    def read(table: Table, keys: Source) -> Levels:
        return _levels(table, keys, own, crs, listed)

    given, count = read(stored.table, stored.keys), sum(level.get("k", 0) for level in stored.summary.get("levels", ()))
    count += (stored.summary.get("backhaul") or {}).get("relays", 0)
    if not stored.whole:
        written = stored.part(FACILITIES)
        same = written is not None and _alike(given, read(written, Source(file=FACILITIES)))
        return given, [], same and (not stored.summary or _count(given) == count)
    if not all(sites.places.located for sites in given.values()) or (marks := stored.part(MARKS)) is None:
        return given, [], _count(given) == count
    drawn = read(marks, Source(file=MARKS))
    if _alike(given, drawn):
        # The map's longitudes and latitudes have not been through a grid and back, so they are exact.
        return {number: _at(sites, drawn[number]) for number, sites in given.items()}, [], _count(given) == count
    before = read(marks, Source(file=MARKS, x="x", y="y", crs=own.name)) if marks.matches("x") else drawn
    if _count(drawn) == count and _alike(drawn, before):
        return given, [f"{FACILITIES} was used. {MARKS} differs from it: name that file to evaluate it."], False
    if _count(given) != count or not _alike(given, before, shared_only=True):
        raise InputError(
            f"{stored.table.source} and {marks.source} have both been edited, and differ. Name the one to evaluate."
        )
    return drawn, [f"{MARKS} has been edited, so it was used in place of {FACILITIES}."], False


def same_spot(one: Places, other: Places) -> Bools:
    """Pair by pair, allowing for rounding. A place with no position is wherever the other is."""
    allowed = SAME_KM if one.earth else 1e-9 * np.abs(one.space).max(axis=1)
    return ~(np.linalg.norm(one.space - other.space, axis=1) > allowed)


def found_among(ids: Sequence[str], among: Sequence[str]) -> Ints:
    """Where each id stands among the others, or -1."""
    index = dict(zip(among, range(len(among)), strict=True))
    return np.array([index.get(name, -1) for name in ids], np.int64)


def unguarded(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Text without the apostrophe that kept a spreadsheet from running it."""
    if not pa.types.is_string(cells.type):
        return cells
    return pc.replace_substring_regex(cells, pattern=r"^'([=+\-@\t\r])", replacement=r"\1", max_replacements=1)


def _count(levels: Levels) -> int:
    return sum(len(sites.places) for sites in levels.values())


def _alike(one: Levels, other: Levels, *, shared_only: bool = False) -> bool:
    if not shared_only and (one.keys() != other.keys() or _count(one) != _count(other)):
        return False
    for number in one.keys() & other.keys():
        here, there = one[number].places, other[number].places
        twin = found_among(list(here.ids), list(there.ids))
        if not np.where(twin < 0, shared_only, same_spot(here, there.take(twin))).all():
            return False
    return True


def _at(sites: Sites, exact: Sites) -> Sites:
    there = exact.places.take(found_among(list(sites.places.ids), list(exact.places.ids)))
    return sites._replace(places=replace(sites.places, x=there.x, y=there.y))


def _levels(table: Table, keys: Source, own: Crs, demand_crs: Crs, listed: Sequence[Places | None]) -> Levels:
    levelled = len(listed) > 1
    positions = read_positions(table, keys, fallback=own, optional=True)
    if not np.isnan(positions.x).all():
        same_world(table.source, table.section, positions.crs, demand_crs)
    ours = is_written_by_us(table)
    numbers = np.ones(table.length)
    if table.matches("level") and (ours or levelled):
        numbers = np.nan_to_num(table.numbers(level := table.find("level", "level")), nan=1, posinf=0)
        if (wrong := (numbers < 1) | (numbers % 1 != 0)).any():
            raise table.fault(wrong, level, "but a level is a whole number: 1 for [facilities], 2 for the first hubs.")
    opened = ~_closed(table, listed)
    if not opened.any():
        raise InputError(f"{table.source}: the status of every facility is 'closed'. Open at least one.")
    if not opened.all():
        first = table.locate(int(opened.argmin()))
        tell(f"{table.source}: {(~opened).sum():,} left out, as their status is 'closed'. The first is on {first}.")
    dropped = (*RESULTS, "x", "y") if ours else ("status", "level") if levelled else ("status",)
    levels = {}
    for number in np.unique(numbers[opened]).tolist():
        rows = np.flatnonzero(opened & (numbers == number))
        names = {
            name: name.removeprefix("site_") if ours and name.casefold() in _RENAMED else name
            for name in table.names
            if name.casefold() not in dropped and name not in positions.columns and not table.missing(name)[rows].all()
        }
        part = _part(table, rows, names, unguarded if ours and not table.geometry else lambda cells: cells)
        column = id_column(part, keys.id)
        native: tuple[Floats, Floats] | None = None
        if positions.crs == demand_crs != WGS84:
            native = positions.written[0][rows], positions.written[1][rows]
        left_out = _about_the_schedule(part, listed) if ours else []
        left_out += [name for name in part.names if name.casefold() in ABOUT_HOPS] if had_backhaul(table) else []
        extras = tuple(name for name in part.names if name != column and name not in left_out)
        records = Records(table.source, _ids(part, column) if column else None, Columns(part), extras, native)
        earth = demand_crs != PLANAR
        places = Places(positions.x[rows], positions.y[rows], earth, np.ones(len(rows)), int(number), records)
        levels[int(number)] = Sites.of(places, part)
    return levels


def _about_the_schedule(table: Table, listed: Sequence[Places | None]) -> list[str]:
    """The columns of a plan's table that are not passed on as the sites' own.

    They are the plan's schedule, and any column of the scenario's sites that gave its name up to that.
    """
    own = {name.casefold() for sites in listed if sites and sites.records for name in sites.records.extras}
    names = {*SCHEDULE, *(f"site_{name}" for name in SCHEDULE if name in own)}
    return [name for name in table.names if name.casefold() in names]


def _closed(table: Table, listed: Sequence[Places | None]) -> Bools:
    """The rows whose status is 'closed'.

    In a plan's table, that is not those that close later in the horizon, or that only repeat their site's own status.
    """
    if not table.matches("status"):
        return np.zeros(table.length, bool)
    states, state = table.codes(table.find("status", "status"))
    closed = np.array([folded(each) == "closed" for each in states])[state]
    if is_written_by_us(table) and table.matches("closes"):
        closed &= table.missing(table.find("closes", "closes"))
    if not is_written_by_us(table) or table.matches("site_status") or not table.matches("id"):
        return closed
    ids = unguarded(table.texts(table.find("id", "id"))).to_pylist()
    for sites in listed:
        if sites and sites.records and "status" in sites.records.columns:
            disused = [folded(str(each)) == "closed" for each in sites["status"]]
            closed &= found_among(ids, list(sites.ids[disused])) < 0
    return closed


def _part(
    table: Table, rows: Ints, names: Mapping[str, str], cleaned: Callable[[pa.ChunkedArray], pa.ChunkedArray]
) -> Table:
    """Some rows, and some columns under new names."""
    table = table.take(rows)
    columns = [cleaned(table.cells(name)) for name in names]
    indices = [table.names.index(name) for name in names]
    numbers = table.stored
    return replace(
        table,
        headers=list(names.values()),
        fetch=columns.__getitem__,
        stored=numbers and (lambda index: numbers(indices[index])),
        geometry=None,
    )


def _ids(table: Table, column: str) -> pa.Array | None:
    """A facility that was added in a GIS may have been left without an id, and is given one."""
    ids, blank = table.texts(column).to_pylist(), np.flatnonzero(table.missing(column))
    taken = set(ids)
    free = (name for number in range(1, 2 * len(ids) + 1) if (name := f"new-{number}") not in taken)
    for row in blank:
        ids[row] = next(free)
    cells = pa.chunked_array([texts(ids)])
    return read_ids(replace(table, headers=[column], fetch=lambda _: cells, stored=None), column, required=True)
