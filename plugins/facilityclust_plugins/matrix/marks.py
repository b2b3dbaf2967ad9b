"""The figures that routers and planners write in place of a cost where there is no route."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facilityclust import Table, tell
from facilityclust_plugins.matrix.durations import costs_as_numbers

Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]

_DEAREST = 1e15
"""Anything higher is a limit of 64 bits or of a float, and ordinary costs would vanish in a sum with it."""
_LIMITS = (2**31 - 1, 2**32 - 1)
"""The largest signed and unsigned integers of 32 bits. OSRM and r5r have written the first for no route."""
_SHORT_LIMITS = (2**15 - 1, 2**16 - 1)
_DIVISORS = np.array([1, 10, 100, 1000, 60, 600, 6000, 60_000, 3600, 36_000, 3_600_000, 1609.344, 16_093.44, 1852])
"""Changes of unit: from seconds or metres, or their tenths, hundredths or thousandths, to minutes, hours or miles."""
_NINES = re.compile(r"9{4,}(\.9*)?")
_MINUTES_OF_NINES = 10.0 ** np.arange(6, 11) / 60
"""Such as Valhalla's 99999999.9999 seconds."""
_ROUNDING = 1e-4
"""A mark may be off by this share, after rounding or with a short walk to the road added."""
_SURE_GAP = 10
"""A figure that could also be a real cost is a mark if it is over so many times every real one."""
_DOUBTFUL_GAP = 2
"""From here up to `_SURE_GAP` it may be either, as 9999 may among tariffs of 1999 and 3999."""
_BIG_M = re.compile(r"999|10{4,}")
"""Planners write these to forbid a pair, but also as a real penalty."""
_ODD_FROM = 1e6
_ODD_GAP = 1000
"""One figure of `_ODD_FROM` or more that is so many times all the others is too like a mark to pass unasked."""


class Figures(NamedTuple):
    """How to read the costs. The fields are the model's options."""

    no_route: Sequence[float] | None
    """These marks stand in place of those that are guessed."""
    measured_in: str


def costs_in(table: Table, column: str, figures: Figures) -> Floats:
    """A column's costs, infinite for a blank or a mark."""
    stated = figures.no_route
    cost = costs_as_numbers(table, column, figures.measured_in)
    cost[np.isnan(cost)] = np.inf
    if stated:
        cost[np.isin(cost, stated)] = np.inf
    marks = np.isfinite(cost) & (cost > _DEAREST)
    for limit in _LIMITS:
        # As a float of 32 bits, a limit is one higher.
        marks |= (cost == limit) | (cost == limit + 1)
    if stated is None:
        marks |= _negative_marks(cost)
        marks |= _high_marks(np.where(marks, np.inf, cost))
    if marks.any():
        row = int(marks.argmax())
        tell(
            f"{table.source}, {table.locate(row)}: {cost[row]:.12g} is taken as a mark for no route. "
            f"Pairs with such marks ({marks.sum():,} in all) are unreachable."
        )
        cost[marks] = np.inf
    if (negative := cost < 0).any():
        problem = f"but a cost must be 0 or more. If it means no route, list it in {table.section}.no_route."
        raise table.fault(negative, column, problem)
    if stated is None:
        _check_highest(table, column, cost)
    return cost


def _negative_marks(cost: Floats) -> Bools:
    """A table with several different negative figures is more likely one of gains than one with marks."""
    negative = cost < 0
    figures = np.unique(cost[negative])
    if len(figures) != 1:
        return np.zeros_like(negative)
    size = -figures[0]
    # After a change of unit, -1 may have been rounded to two digits.
    minus_one = np.isclose(size, 1 / _DIVISORS, rtol=0.05, atol=0).any()
    return negative & (minus_one or size in (99, 999, 2**15) or size > _DEAREST or _is_like_mark(size))


def _high_marks(cost: Floats) -> Bools:
    """The highest figures, for as long as each is like a mark, down to a gap that parts them from the real costs."""
    lowest_mark = np.inf
    top = _highest_below(cost, np.inf)
    while _is_like_mark(top):
        bottom = top * (1 - _ROUNDING)
        top = _highest_below(cost, bottom)
        if 0 < top * _SURE_GAP < bottom:
            lowest_mark = bottom
    return np.isfinite(cost) & (cost >= lowest_mark)


def _is_like_mark(figure: float) -> bool:
    if figure in _SHORT_LIMITS or _NINES.fullmatch(f"{figure:.15g}"):
        return True
    converted = np.append(np.divide.outer(_LIMITS, _DIVISORS), _MINUTES_OF_NINES)
    return bool(np.isclose(figure, converted, rtol=_ROUNDING, atol=0).any())


def _check_highest(table: Table, column: str, cost: Floats) -> None:
    """Refuse a highest cost that may well be a mark, and name one that may be meant to forbid its pairs."""
    top = _highest_below(cost, np.inf)
    second = _highest_below(cost, top * (1 - _ROUNDING))
    if not second:
        return
    gap = top / second
    cells = cost == top
    key = f"{table.section}.no_route"
    cure = f"If it means no route, set {key} = [{top:.17g}]. If it is a cost, set {key} = []."
    if top >= _ODD_FROM and gap >= _ODD_GAP:
        raise table.fault(cells, column, f"which is over {_ODD_GAP:,} times every lower cost. {cure}")
    repeated_nines = _NINES.fullmatch(f"{top:.15g}") and cells.sum() > 1
    if repeated_nines or (_is_like_mark(top) and gap > _DOUBTFUL_GAP):
        raise table.fault(cells, column, f"which could be a mark for no route. {cure}")
    if _BIG_M.fullmatch(f"{top:.15g}") and gap > _SURE_GAP:
        place = table.locate(int(cells.argmax()))
        tell(f"{table.source}, {place}: {top:.15g} is taken as a cost, though it is far above all others. {cure}")


def _highest_below(cost: Floats, bound: float) -> float:
    return float(cost.max(initial=0, where=cost < bound))
