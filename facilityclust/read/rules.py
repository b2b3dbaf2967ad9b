"""A level's rules on sites and pairs, from its keys, once they are found to fit its files."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from facilityclust.model.places import Places
from facilityclust.model.problem import Level
from facilityclust.model.rule import Rule
from facilityclust.read.current import sites_named
from facilityclust.read.table import Table
from facilityclust.rules.assign import Assign
from facilityclust.rules.exclusive import Exclusive
from facilityclust.rules.locks import Forbid, Open
from facilityclust.rules.match import Match
from facilityclust.rules.one_size import OneSize
from facilityclust.rules.values import codes_of
from facilityclust.runtime.errors import InputError, excerpt, suggest
from facilityclust.scenario.schema import LevelSection


def with_own_rules(
    level: Level, section: str, keys: LevelSection, listed: Places | None, below: Places | None
) -> Level:
    """`listed` are the sites of the level's file, also those off its land. `below` are the points that it serves."""
    rules = tuple(_own_rules(level, section, keys, listed, below))
    if keys.forbid and level.sites:
        # A forbidden existing facility closes on top of those that may.
        closing = len(set(keys.forbid) & set(level.sites.take(slice(level.existing)).ids))
        level = replace(level, max_closures=min(level.max_closures + closing, level.existing))
    return replace(level, rules=rules)


def _own_rules(
    level: Level, section: str, keys: LevelSection, listed: Places | None, below: Places | None
) -> Iterator[Rule]:
    if keys.open:
        _require_ids(f"{section}.open", keys.open, level, listed, must_be_offered=True)
        yield _stated(Open, section, ids=list(dict.fromkeys(keys.open)))
    if keys.forbid:
        _require_ids(f"{section}.forbid", keys.forbid, level, listed, must_be_offered=False)
        yield _stated(Forbid, section, ids=keys.forbid)
    if keys.sizes:
        yield _stated(OneSize, section)
    if keys.exclusive:
        key = f"{section}.exclusive"
        require_column(key, keys.exclusive, _named_sites(key, level, below))
        yield _stated(Exclusive, section, column=keys.exclusive)
    if keys.match:
        _require_matched(section, keys.match, level, below)
        yield _stated(Match, section, columns=keys.match)


def _require_matched(section: str, columns: Sequence[str], level: Level, below: Places | None) -> None:
    key = f"{section}.match"
    sites = below if level.below else level.sites
    if below is None or sites is None or (level.stands_anywhere and section != "facilities"):
        raise InputError(f"{key} needs sites at this level and the one below. Give both sites, or remove the key.")
    for column in columns:
        require_column(key, column, sites)
        require_column(key, column, below)
        if level.existing and not codes_of(sites, column)[: level.existing].any() and codes_of(below, column).all():
            raise InputError(
                f"{key} names the column '{column}', in which {section}.existing has no value, so those facilities "
                "could serve nobody. Add the column there."
            )


def with_assigned_rows(level: Level, table: Table, name: str) -> Level:
    sites = _named_sites("demand.assign", level, None)
    ids = np.unique(sites.ids)
    otherwise = "Leave the cell blank for a row that any facility may serve."
    site = sites_named(table, table.find(name, "assign"), ids, "facilities.sites or facilities.existing", otherwise)
    named = np.unique(site[site >= 0])
    if not len(named):
        return level
    chosen = np.where(site < 0, -1, np.searchsorted(named, site))
    return replace(level, rules=(*level.rules, _stated(Assign, "demand", ids=list(ids[named]), chosen=chosen)))


def with_plugin_rules(level: Level, rules: Sequence[Rule], demand: Places, below: Places | None) -> Level:
    prepared = [copy(rule) for rule in rules]
    for rule in prepared:
        with rule.blamed():
            rule.prepare(demand, below if level.below else level.named_sites)
    return replace(level, rules=(*level.rules, *prepared))


def _stated(kind: type[Rule], section: str, **options: Any) -> Rule:
    return kind.configured(options, "the scenario", f"{section}.{kind.name}", Path())


def _named_sites(key: str, level: Level, below: Places | None) -> Places:
    sites = below if level.below else level.named_sites
    if sites is None:
        raise InputError(
            f"{key} goes by the ids or columns of sites, which new facilities that stand anywhere do not have. "
            f"Give {'the level below' if level.below else 'that level'} sites{'' if level.below else ' or existing'}, "
            "or remove the key."
        )
    return sites


def _require_ids(key: str, ids: Sequence[str], level: Level, listed: Places | None, *, must_be_offered: bool) -> None:
    section = key.partition(".")[0]
    sites = level.named_sites
    if sites is None:
        raise InputError(
            f"{key} names '{excerpt(ids[0])}', but there are no sites. Set {section}.sites or {section}.existing."
        )
    offered = set(sites.ids)
    for name in (name for name in ids if name not in offered):
        if listed is None or name not in listed.ids:
            hint = suggest(name, sites.ids)
            raise InputError(f"{key} names '{excerpt(name)}', which is no site or existing facility. {hint}")
        if must_be_offered:
            raise InputError(f"{key} names '{excerpt(name)}', which is outside {section}.within. Change one of them.")


def require_column(key: str, column: str, places: Places) -> None:
    assert places.records is not None
    columns = places.records.columns
    if column not in columns:
        hint = suggest(column, columns)
        raise InputError(f"{key} names the column '{column}', which {places.records.source} lacks. {hint}")
    # Asking for it marks it as used.
    columns[column]
