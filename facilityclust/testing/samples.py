"""The places that a cost model or a rule is checked on."""

import os
import zlib
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from facilityclust.model.places import MissingColumnError, Places, Records
from facilityclust.read.problem import read_problem
from facilityclust.scenario.load import scenario_of

if TYPE_CHECKING:
    from pandas import DataFrame

MOST_SITES = 40
MOST_POINTS = 200
HIGHEST_CELL = 9
"""A column that is made up holds whole numbers from 1 to this, so that some are equal and none is zero."""


def read_places(table: "DataFrame | str | os.PathLike[str]", **keys: Any) -> Places:
    """Places with their columns, from a frame or a file. The keywords are those of a scenario's [demand]."""
    name, frames = (
        (os.fspath(table), {}) if isinstance(table, str | os.PathLike) else ("the frame", {"the frame": table})
    )
    file = scenario_of({"demand": {"file": name, **keys}}, "read_places()")
    places = read_problem(file, frames).demand.places
    return places.take(~np.isnan(places.x))


def some(places: Places, most: int) -> Places:
    """A copy of up to `most` places, spread evenly through them."""
    return places.take(np.linspace(0, len(places) - 1, min(most, len(places))).astype(np.int64))


def on_samples(check: Callable[[Places, Places], None], points: Places | None, sites: Places | None) -> None:
    """Call it with demand and sites: those given, or else a scatter on the plane and one on the Earth."""
    if points is not None:
        check(points, some(points, MOST_SITES) if sites is None else sites)
        return
    for earth in False, True:
        _with_columns_made_up(check, _scatter(earth))


def _scatter(earth: bool) -> Places:
    """Places near together and far apart, with a repeat."""
    rng = np.random.default_rng(0)
    near, far = rng.uniform((9, 49), (11, 51), (60, 2)), rng.uniform((-180, -90), (180, 90), (60, 2))
    x, y = np.vstack([near, far, near[:1]]).T
    places = Places.at(x, y, earth=earth, weight=rng.uniform(0.5, 3, len(x)))
    return replace(places, records=Records("the check's places"))


def _with_columns_made_up(check: Callable[[Places, Places], None], places: Places) -> None:
    """Each column that the plugin misses is added, and the check starts again."""
    columns: dict[str, np.ndarray] = {}
    while True:
        assert places.records is not None
        places = replace(places, records=replace(places.records, columns=dict(columns)))
        try:
            check(places, some(places, MOST_SITES))
            return
        except Exception as error:
            cause = error if isinstance(error, MissingColumnError) else error.__cause__
            if isinstance(cause, MissingColumnError) and cause.column not in columns:
                rng = np.random.default_rng(zlib.crc32(cause.column.encode()))
                columns[cause.column] = rng.integers(1, HIGHEST_CELL + 1, len(places)).astype(float)
            elif columns and not isinstance(error, AssertionError):
                raise AssertionError(
                    f"{type(error).__name__}: {error}, on numbers made up for {', '.join(columns)}. "
                    'If it needs other values, give the checks points=read_places("customers.csv").'
                ) from error
            else:
                raise
