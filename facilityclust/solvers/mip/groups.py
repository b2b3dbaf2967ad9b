"""Rows that a restricted program cannot tell apart, merged into one point each.

Rows with one pair lose nothing by it. Rows with several then take the same shares, which only narrows the choice a
little, and makes the program of a large problem as small as that of a small one.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from facilityclust.formulation.data import Pairs, Points
from facilityclust.runtime.arrays import Bools, Floats, Ints, sums_by


@dataclass(frozen=True, eq=False)
class RowGroups:
    group: Ints
    """Of each row."""
    points: Points
    pairs: Pairs
    """Of the groups. A cost is the mean over the group's weight."""
    merged_pair: Ints
    """For each pair of a row, that of its group."""

    @classmethod
    def of(cls, points: Points, pairs: Pairs, kind: Ints, mergeable: Bools, own_keys: Sequence[Ints]) -> "RowGroups":
        """`mergeable` rows merge if they share a period, the constraints' keys, their sites and each `kind` of pair."""
        count = len(points.weight)
        period = np.zeros(count, np.int64) if points.period is None else points.period
        optional = np.broadcast_to(points.optional, count)
        # A sum of random words stands for the set of a row's pairs. Two sets have one chance in 2⁶⁴ to share it.
        shape = pairs.site.max(initial=0) + 1, kind.max(initial=0) + 1
        words = np.random.default_rng(0).integers(np.iinfo(np.int64).max, size=shape)
        pattern = np.zeros(count, np.int64)
        np.add.at(pattern, pairs.point, words[pairs.site, kind])
        alone = np.where(mergeable, -1, np.arange(count))
        keys = np.column_stack([alone, pattern, points.kind, points.weight > 0, optional, *own_keys])
        _, first, group = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        group = group.ravel()

        own, merged_pair = np.unique(pairs.site * len(first) + group[pairs.point], return_inverse=True)
        site, point = np.divmod(own, len(first))
        part = np.where(points.weight > 0, points.weight, 1)[pairs.point]
        cost = sums_by(merged_pair, part * pairs.cost) / sums_by(merged_pair, part)
        # Rounding must not carry a mean across a limit that all its costs keep.
        cost = np.clip(
            cost, _extreme(np.minimum, merged_pair, pairs.cost), _extreme(np.maximum, merged_pair, pairs.cost)
        )
        load = points.weight if points.load is None else points.load
        merged = Points(
            sums_by(group, points.weight),
            sums_by(group, load),
            period[first],
            points.periods,
            optional[first],
            count,
            first,
            None if points.product is None else points.product[first],
            points.products,
            points.discount,
        )
        return cls(group, merged, Pairs(site, point, cost), merged_pair)

    def of_pairs(self, flags: Bools) -> Bools:
        """For the groups' pairs: whether any of their rows' pairs has the flag."""
        merged = np.zeros(len(self.pairs.site), bool)
        merged[self.merged_pair[flags]] = True
        return merged


def _extreme(which: np.ufunc, labels: Ints, values: Floats) -> Floats:
    extreme = np.zeros(labels.max(initial=-1) + 1)
    extreme[labels] = values
    which.at(extreme, labels, values)
    return extreme
