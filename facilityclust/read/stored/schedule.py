"""When given facilities are open under a horizon, by their columns `opens` and `closes`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from facilityclust.model.listing import some_of
from facilityclust.model.places import Places
from facilityclust.model.problem import Level
from facilityclust.rules.values import BLANK, code_of, codes_of
from facilityclust.runtime.arrays import Ints
from facilityclust.runtime.errors import InputError, excerpts


def with_schedule(level: Level, site: Ints, given: Places, periods: Sequence[str]) -> Level:
    """`site` says which of the level's sites each given facility is. A blank stands for the whole horizon."""
    assert given.records is not None and level.sites is not None
    opens = _periods(given, "opens", periods, 0)
    closes = _periods(given, "closes", periods, len(periods))
    today = level.figures.at(site).stands_today
    faults = {
        "is an existing facility, so it cannot open later. Leave 'opens' blank": today & (opens > 0),
        "is new, and a new facility stays. Leave 'closes' blank": ~today & (closes < len(periods)),
        "is never open. Remove its line, and it closes at once": closes == 0,
    }
    for fault, wrong in faults.items():
        if wrong.any():
            raise InputError(f"{given.records.source}: {some_of(given, np.flatnonzero(wrong)[:1])} {fault}.")
    schedule = np.ones((len(level.sites), len(periods)), bool)
    period = np.arange(len(periods))
    schedule[site] = (opens[:, None] <= period) & (period < closes[:, None])
    return replace(level, schedule=schedule)


def _periods(given: Places, column: str, periods: Sequence[str], blank: int) -> Ints:
    assert given.records is not None
    if column not in given.records.columns:
        return np.full(len(given), blank)
    codes = codes_of(given, column)
    matches = codes[:, None] == np.array([code_of(name) for name in periods])
    if (unknown := (codes != BLANK) & ~matches.any(axis=1)).any():
        raise InputError(
            f"{given.records.source}: '{column}' of {given.describe(int(unknown.argmax()))} is none of the periods. "
            f"Leave it blank, or write one of: {excerpts(periods)}."
        )
    return np.where(codes == BLANK, blank, matches.argmax(axis=1))
