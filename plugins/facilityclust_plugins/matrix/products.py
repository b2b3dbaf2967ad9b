"""A long table with a column of products, where a pair may have a cost for each."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facilityclust import InputError, Places, plain_spelling, tell
from facilityclust_plugins.matrix.ids import Ids
from facilityclust_plugins.matrix.lines import ONE_LINE, Lines
from facilityclust_plugins.matrix.store import Costs, Floats, Ints, stored

_FOREIGN = -1
"""The product of a line that is for none of the demand's."""
_BARRED = np.finfo(float).max
"""A product's own line with no cost. Infinity would pass for no line, and let the pair's general line apply."""


@dataclass(frozen=True)
class ProductCosts:
    """Costs by site, point and product. The product numbered `count` has the general lines, which name none."""

    count: int
    keys: Ints
    """Each point and product that has a line, in order. They are the points of `costs`."""
    costs: Costs
    has_general: bool
    least: Costs
    """By site and point alone: the least cost over the products."""

    def block(self, sites: Ints, points: Ints, product: Ints | None) -> Floats:
        if product is None:
            return self.least.block(sites, points)
        costs = self._lines(sites, points, product)
        if self.has_general:
            costs = np.where(np.isinf(costs), self._lines(sites, points, self.count), costs)
        costs[costs == _BARRED] = np.inf
        return costs

    def reached(self, sites: Ints, points: Ints, product: Ints | None) -> NDArray[np.bool_]:
        """For each point, whether any of these sites has a cost to it."""
        reached = np.zeros(len(points), bool)
        for site in sites[:, None]:
            reached |= np.isfinite(self.block(site, points, product)[0])
        return reached

    def complete(self, sites: Ints, points: Ints, product: Ints | None) -> bool:
        """Whether each of these sites has a cost to each of these points."""
        return all(self.block(site, points, product).max() < np.inf for site in np.unique(sites)[:, None])

    def _lines(self, sites: Ints, points: Ints, product: Ints | int) -> Floats:
        wanted = _key(points, product, self.count)
        at = np.searchsorted(self.keys, wanted).clip(max=len(self.keys) - 1)
        return self.costs.block(sites, np.where(self.keys[at] == wanted, at, -1))


def by_product(lines: Lines, column: str, demand: Places) -> ProductCosts | None:
    """None if the demand or the `column` names no product, once each pair is known to have one cost."""
    table = lines.table
    if table.missing(column).all():
        lines.stored(ONE_LINE)
        return None
    if not demand.products:
        lines.stored(
            f"If the costs differ by '{column}', set demand.product to the demand's column of products, or keep one "
            f"product with {table.section}.where. Else keep one line for each pair."
        )
        return None
    count = len(demand.products)
    product = _products_of(lines, column, demand.products)
    lines = lines.take(product != _FOREIGN)
    product = product[product != _FOREIGN]
    general = product == count

    keys, point = np.unique(_key(lines.point, product, count), return_inverse=True)
    cost = np.where(np.isinf(lines.cost) & ~general, _BARRED, lines.cost)
    costs, clash = stored(lines.site, point.astype(np.int32), cost, len(lines.sites.labels), len(keys))
    if clash is not None:
        raise lines.clash(clash, "Keep one line for each pair and product.", among=product == product[clash])
    least = lines.take(~(general & _all_have_own_lines(lines, product, count))).least()
    return ProductCosts(count, keys, costs, bool(general.any()), least)


def _key(point: NDArray[np.integer], product: Ints | int, count: int) -> Ints:
    return point.astype(np.int64) * (count + 1) + product


def _all_have_own_lines(lines: Lines, product: Ints, count: int) -> NDArray[np.bool_]:
    """For each line, whether its pair has one for every product, so that a general line prices none."""
    own = product < count
    if own.all():
        return own
    pair = np.unique(lines.cells(), return_inverse=True)[1]
    different = np.unique(pair[own] * count + product[own])
    return (np.bincount(different // count, minlength=pair.max() + 1) == count)[pair]


def _products_of(lines: Lines, column: str, names: tuple[str, ...]) -> Ints:
    """Which of the `names` each line is for; one past the last if it is blank."""
    table = lines.table
    written, codes = table.codes(column)
    labels = Ids(written, table.source, table.locate).restored()
    known = {plain_spelling(name): index for index, name in enumerate(names)}
    product = np.array([known.get(plain_spelling(label), _FOREIGN) for label in labels], np.int64)[codes]
    general = table.missing(column)
    product[general] = len(names)

    foreign = product == _FOREIGN
    stray = ""
    if foreign.any():
        first = int(foreign.argmax())
        stray = f"{table.locate(first)} has '{labels[codes[first]]}', which is no product of the demand"
    named = np.bincount(product[~foreign], minlength=len(names) + 1)[:-1] > 0
    if not named.all():
        lacking = ", ".join(f"'{names[index]}'" for index in np.flatnonzero(~named))
        absent = f"{table.source} has no line whose '{column}' is {lacking}"
        if not general.any():
            raise InputError(
                f"{absent}{f', but {stray}' if stray else ''}. Write the products alike in both files, or add "
                "lines. A line with a blank product prices every product that has none of its own."
            )
        tell(f"{absent}, so the lines with a blank product apply.")
    if stray:
        tell(f"{table.source}: {stray}. Such lines ({int(foreign.sum()):,} in all) are left out.")
    return product
