"""Given facilities, set among the sites of the scenario's level."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from facilityclust.cost.model import CostModel
from facilityclust.model.join import Picked, joined, with_ids
from facilityclust.model.listing import some_of
from facilityclust.model.places import Places
from facilityclust.model.problem import SIZE, Level
from facilityclust.read.chain import given_figures
from facilityclust.read.columns import Columns
from facilityclust.read.level import Sites, level_of
from facilityclust.read.sizes import with_sizes
from facilityclust.read.stored.parts import SCHEDULE, is_written_by_us
from facilityclust.read.stored.plan import Stored
from facilityclust.read.stored.sites import found_among, same_spot
from facilityclust.read.table import folded
from facilityclust.rules.values import BLANK, code_of, codes_of
from facilityclust.runtime.arrays import Bools, Floats, Ints
from facilityclust.runtime.arrow import texts
from facilityclust.runtime.errors import InputError, excerpts
from facilityclust.scenario.schema import LevelSection, SizeSection


class Placed(NamedTuple):
    level: Level
    """Its sites are the scenario's, then the facilities that stand on none of those."""
    sites: Ints
    """Which of them each given facility is."""
    remarks: list[str]


def placed(
    level: Level,
    given: Sites,
    stored: Stored,
    index: int,
    section: str,
    keys: LevelSection,
    model: CostModel,
    products: Sequence[str],
) -> Placed:
    """A facility that has a listed site's id and position is that site.

    Where the two disagree on a column, a file that was named wins over the scenario's, and that over a whole plan.
    """
    places = given.places
    assert places.records is not None
    named = len(level.sites or ())
    if keys.sizes:
        level = _with_unlisted_in_every_size(level, places, section, keys.sizes, products)
    listed = level.sites
    remarks = list[str]()
    source, count = places.records.source, len(listed or ())
    twin, there = _twins(places, listed)
    if level.sizes:
        twin = _in_their_sizes(places, level, twin, section)
    if listed is not None and not model.uses_positions:
        if (moved := (twin >= 0) & ~there).any():
            remarks.append(
                f"The cost '{model.name}' goes by id, so {some_of(places, np.flatnonzero(moved))} could not be moved."
            )
        there = twin >= 0
    if (lost := ~there & (np.isnan(places.x) if model.uses_positions else _unknown(places, model))).any():
        lack = "no position" if model.uses_positions else f"an id that the cost model '{model.name}' does not know"
        raise InputError(
            f"{source}: the facility {places.describe(int(lost.argmax()))} has {lack}, and is none of the sites of "
            f"{section}. Correct it, or remove it."
        )
    site, ours = np.where(there, twin, count + np.cumsum(~there) - 1), is_written_by_us(stored.table)
    _require_matched_columns(places, (twin < 0) | (twin >= named), section, keys)
    # A plan's column only repeats a size's figure, and the size may have been edited since.
    by_size = ours & bool(level.sizes) & (twin >= level.existing) & there
    # A plan's table holds all that its sites had, and its numbered ids may be those of other sites.
    lender = np.append(np.arange(count), np.where(ours, -1, twin[~there]))
    differing = list[str]()
    if not ours and isinstance(places.records.columns, Columns):
        given = Sites.of(places, replace(places.records.columns.table, section=section), keys, products)

    def amounts(key: str, own: Floats, usual: float, known: Floats) -> Floats:
        if getattr(keys, key) is False:
            return known
        if ours:
            # The plan's column repeats the key that it was made with, which today's scenario replaces.
            was = stored.settings(index).get(key) or 0 if stored.summary else own[0] if np.ptp(own) == 0 else np.nan
            own = np.where((own == was) & (bool(stored.summary) or getattr(keys, key) is not None), np.nan, own)
        stated, theirs = ~np.isnan(own) & ~by_size, there & (known[site] != usual)
        if (stated & theirs & (own != known[site])).any():
            differing.append(key)
        taken = stated & ~(theirs & stored.whole)
        known[site[taken]] = own[taken]
        return known

    costs = amounts("fixed_cost", given.costs, level.fixed_cost, level.fixed_costs(lender))
    rooms = amounts("capacity", given.capacities, level.capacity, level.capacities(lender))
    of_sizes = [SIZE, *(name for size in keys.sizes or () for name in size.columns())] if by_size.any() else []
    unread = [*of_sizes, *(SCHEDULE if level.discount is not None else ())]
    sites, columns = _merged(listed, places, site, lender, unread, wins=not stored.whole)
    if differing := list(dict.fromkeys(differing + columns)):
        assert listed is not None and listed.records is not None
        first, second = (listed.records.source, source)[:: 1 if stored.whole else -1]
        remarks.append(f"{first} and {second} differ in {', '.join(differing)}. The values of the first were used.")
    if (costs != level.fixed_cost).any() and not level.has_fixed_costs:
        # The scenario was checked without fixed costs.
        level_of(section, keys.model_copy(update={"max_closures": 0, "sizes": None}), given, None, None, model)
    figures = given_figures(level, lender, site, {} if ours else given.own, products)
    level = replace(
        level, figures=figures, sites=sites, anywhere=False, below=False, k_min=len(site), k_max=len(site),
        placed_anywhere=level.stands_anywhere,
        site_costs=costs if (costs != level.fixed_cost).any() else None,
        site_capacities=rooms if (rooms != level.capacity).any() else None,
    )  # fmt: skip
    return Placed(level, site, remarks)


def _require_matched_columns(places: Places, unlisted: Bools, section: str, keys: LevelSection) -> None:
    assert places.records is not None
    for column in keys.match or ():
        if unlisted.any() and column not in places.records.columns:
            raise InputError(
                f"{places.records.source} has no column '{column}', so {section}.match cannot tell which rows "
                f"{some_of(places, np.flatnonzero(unlisted))} may serve. Add the column, or remove the key."
            )


def _unknown(places: Places, model: CostModel) -> Bools:
    known = model.site_ids()
    return np.zeros(len(places), bool) if known is None else found_among(list(places.ids), known) < 0


def _twins(places: Places, listed: Places | None) -> tuple[Ints, Bools]:
    """The listed site with each facility's id, or else with its position if it has no id; and whether it is there."""
    assert places.records is not None
    if listed is None:
        return np.full(len(places), -1), np.zeros(len(places), bool)
    if places.records.ids is not None:
        twin = found_among(list(places.ids), list(listed.ids))
        return twin, (twin >= 0) & same_spot(places, listed.take(twin))
    twin = np.full(len(places), -1)
    if places.located and listed.located:
        near = np.array([np.linalg.norm(listed.space - spot, axis=1).argmin() for spot in places.space])
        once = np.unique(near, return_index=True)[1]
        twin[once] = np.where(same_spot(places, listed.take(near)), near, -1)[once]
    return twin, twin >= 0


def _with_unlisted_in_every_size(
    level: Level, places: Places, section: str, sizes: Sequence[SizeSection], products: Sequence[str]
) -> Level:
    """A facility that is none of the sites becomes one, so that it has the figures and the columns of its size."""
    unlisted = places.take(_twins(places, level.sites)[0] < 0)
    if not len(unlisted):
        return level
    assert places.records is not None
    if places.records.ids is None:
        unlisted = with_ids(unlisted, "new-" + unlisted.ids)
    alone = replace(level, sites=unlisted, existing=0, k_min=0, site_costs=None, site_capacities=None)
    alone = replace(alone, figures=level.figures.on_sites(np.full(len(unlisted), -1)))
    added = with_sizes(alone, section, sizes, products)
    assert added.sites is not None
    count = len(level.sites or ())
    sites = added.sites
    if level.sites:
        sites = joined(with_ids(level.sites, level.sites.ids), sites, np.full(count, -1), np.ones(len(sites), bool))
    return replace(
        level,
        sites=sites,
        figures=level.figures.followed_by(count, added.figures),
        site_costs=np.append(level.fixed_costs(np.arange(count)), added.fixed_costs(np.arange(len(added.sites)))),
        site_capacities=np.append(level.capacities(np.arange(count)), added.capacities(np.arange(len(added.sites)))),
    )


def _in_their_sizes(places: Places, level: Level, twin: Ints, section: str) -> Ints:
    """The same sites, each in the size that the facility states."""
    assert places.records is not None
    sized = twin >= level.existing
    size = np.zeros(len(places), np.int64)
    if len(level.sizes) > 1 and sized.any():
        stated = codes_of(places, SIZE) if SIZE in places.records.columns else np.full(len(places), BLANK)
        matches = stated[:, None] == np.array([code_of(name) for name in level.sizes])
        if (unknown := sized & ~matches.any(axis=1)).any():
            raise InputError(
                f"{places.records.source}: the facility {places.describe(int(unknown.argmax()))} has none of "
                f"{section}.sizes. In a column named {SIZE}, give it one of: {excerpts(level.sizes)}."
            )
        size = matches.argmax(axis=1)
    return np.where(sized, twin - (twin - level.existing) % len(level.sizes) + size, twin)


def _merged(
    listed: Places | None, places: Places, site: Ints, lender: Ints, unread: Sequence[str], *, wins: bool
) -> tuple[Places, list[str]]:
    """The listed sites and the other facilities as one table; and the columns in which the two disagree."""
    if listed is None:
        return places, []
    assert listed.records is not None and places.records is not None
    count, names = len(listed), places.ids if places.records.ids is not None else "new-" + places.ids
    first = replace(with_ids(listed, listed.ids), load=None)
    both = joined(first, with_ids(places, names), np.full(count, -1), np.ones(len(places), bool))
    assert both.records is not None
    rows = np.append(np.arange(count), count + np.flatnonzero(site >= count))
    picks, differing = {}, []
    for name in (name for name in places.records.extras if folded(name) not in map(folded, unread)):
        values, own = both[name], count + np.arange(len(places))
        theirs = np.where(lender[site] < 0, own, lender[site])
        stated, known = ~_blank(values[own]), ~_blank(values[theirs])
        if name.casefold() in ("capacity", "fixed_cost") and not (site >= count).any():
            continue
        differs = stated & (values[own] != values[theirs])
        if (differs & known & (site < count)).any() and name.casefold() not in ("capacity", "fixed_cost"):
            differing.append(name)
        if (taken := differs & (wins | ~known)).any():
            picks[name] = site[taken], own[taken]
    if len(rows) == count and not picks:
        # The same records, so that the solver still knows which sites are rows of the demand or of another level.
        return listed, differing
    merged, native = both.take(rows), both.records.native
    records = replace(
        both.records, ids=texts(merged.ids), native=native and (native[0][rows], native[1][rows]),
        columns=Picked(both.records.columns, np.where(lender < 0, rows, lender), picks),
    )  # fmt: skip
    return replace(merged, records=records, rows=None), differing


def _blank(values: NDArray[Any]) -> Bools:
    return (values == "") if values.dtype == object else np.isnan(values)
