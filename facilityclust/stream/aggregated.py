"""Aggregated demand: real rows that each represent some others. Those of different parts join, and aggregate again."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from facilityclust.geometry.cells import cells
from facilityclust.model.places import Places
from facilityclust.model.problem import Demand
from facilityclust.runtime.arrays import Bools, Ints, sums_by
from facilityclust.runtime.arrow import from_numpy, to_numpy
from facilityclust.stream.params import SUMMARY

_SUMMED = ("weight", "load", "count")
_HASH_MULTIPLIER = 0x5851F42D4C957F2D
"""Odd and with mixed bits, so that different codes give different kinds as the product wraps round."""


class Partition(NamedTuple):
    """The rows that have a position, divided into compact cells."""

    placed: Ints
    """Their indices among all the rows."""
    points: Places
    centre: Ints
    """For each of the points, the one in the middle of its cell."""


Unmerged = Callable[["AggregatedRows", Partition], Bools]
"""Chooses the rows that must represent only themselves."""


@dataclass(frozen=True, eq=False)
class AggregatedRows:
    """The rows as the file has them, and figures for each.

    The figures are `number` (its place in the input), `x` and `y`; the `weight`, `load` and `count` of the rows that
    it represents; and `kind`, which all of those share. Assigned rows add their `facility`, mean `cost` and `reason`.
    """

    raw: pa.Table
    earth: bool
    figures: dict[str, NDArray[Any]]
    reasons: dict[int, str] = field(default_factory=dict)
    """Why rows are unserved, by the code that the figure `reason` has."""

    @classmethod
    def of(cls, raw: pa.Table, demand: Demand, first_number: int) -> "AggregatedRows":
        """Each row for itself."""
        places = demand.places
        kind = np.zeros(len(places), np.int64)
        for reason, unplaced in demand.unplaced.items():
            kind[unplaced] = code_of(reason)
        figures = {
            "number": first_number + np.arange(len(places)),
            "x": places.x,
            "y": places.y,
            "kind": kind,
            "weight": places.weight,
            "load": demand.load,
            "count": np.ones(len(places)),
        }
        # No limit binds a row of no weight, so it must not come to carry that of others.
        rows = cls(raw, places.earth, figures).split_by(places.weight > 0)
        if places.records and places.records.located_by is not None:
            rows = rows.split_by(places.records.located_by)
        if places.period is None:
            return rows
        return rows.split_by(codes_of(demand.periods)[places.period])

    @classmethod
    def joined(cls, parts: Sequence["AggregatedRows"]) -> "AggregatedRows":
        figures = {name: np.concatenate([part[name] for part in parts]) for name in parts[0].figures}
        reasons = {code: reason for part in parts for code, reason in part.reasons.items()}
        return cls(pa.concat_tables(part.raw for part in parts), parts[0].earth, figures, reasons)

    def __len__(self) -> int:
        return len(self["x"])

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.figures[name]

    def with_figures(self, **figures: NDArray[Any]) -> "AggregatedRows":
        return replace(self, figures=self.figures | figures)

    def split_by(self, *codes: NDArray[Any]) -> "AggregatedRows":
        """With finer kinds, so that no row comes to represent one that differs in any of these."""
        kind = self["kind"]
        for each in codes:
            kind = kind * _HASH_MULTIPLIER + each
        return self.with_figures(kind=kind)

    def take(self, rows: Ints) -> "AggregatedRows":
        figures = {name: values[rows] for name, values in self.figures.items()}
        return replace(self, raw=self.raw.take(from_numpy(rows)), figures=figures)

    def aggregated(self, size: int, unmerged: Unmerged, points: Places | None = None) -> "AggregatedRows":
        """About `size` rows, in their order. `points` are those that have a position, if the caller has their tree.

        Rows of one kind in a compact cell become one, apart from those that `unmerged` chooses.
        """
        if len(self) <= size:
            return self
        placed = np.flatnonzero(~np.isnan(self["x"]))
        if points is None:
            points = Places(self["x"], self["y"], self.earth, self["weight"]).take(placed)
        group, cell, centres = self._groups(size, placed, points)
        alone = unmerged(self, Partition(placed, points, centres[cell[placed]]))
        alone[np.flatnonzero(cell < 0)[: SUMMARY.named_unplaced_rows]] = True
        group[alone] = group.max() + 1 + np.arange(alone.sum())
        return self._merged(group, placed[centres])

    def _groups(self, size: int, placed: Ints, points: Places) -> tuple[Ints, Ints, Ints]:
        """Each row's group, which is a kind in a cell; its cell, or -1; and the point in the middle of each cell."""
        kind = _renumbered(self["kind"])
        cell = np.full(len(self), -1)
        centres = np.zeros(0, np.int64)
        n_cells = size
        while True:
            if len(placed):
                cell[placed], _, _, centres = cells(points.tree, self["weight"][placed], n_cells)
            group = _renumbered(kind * (len(centres) + 1) + cell)
            n_groups = group.max() + 1
            if n_groups <= SUMMARY.max_overshoot * size or n_cells == 1:
                return group, cell, centres
            n_cells = max(min(n_cells // 2, n_cells * size // n_groups), 1)

    def _merged(self, group: Ints, preferred: Ints) -> "AggregatedRows":
        """A row for each group, with its sums: one of the `preferred` if it has any, and else its first."""
        representative = np.full(group.max() + 1, -1)
        representative[group[::-1]] = np.arange(len(self))[::-1]
        representative[group[preferred]] = preferred
        kept = np.sort(representative[representative >= 0])
        sums = {name: sums_by(group, self[name])[group[kept]] for name in _SUMMED}
        merged = self.take(kept).with_figures(**sums)
        if "cost" not in self.figures:
            return merged
        # The mean is measured from the representative's own cost, so that equal costs stay equal to the last bit.
        offset = self["cost"] - self["cost"][representative[group]]
        total_offset = sums_by(group, self["weight"] * offset)[group[kept]]
        mean_offset = total_offset / np.where(sums["weight"] > 0, sums["weight"], np.inf)
        return merged.with_figures(cost=merged["cost"] + mean_offset)


def merge_and_reduce(parts: Iterable[AggregatedRows], size: int, unmerged: Unmerged) -> AggregatedRows:
    """All the parts as about `size` rows, with never more than a few times as many in memory."""
    pending: list[AggregatedRows] = []
    max_pending_rows = 2 * size
    for part in parts:
        pending.append(part)
        if sum(map(len, pending)) > max_pending_rows:
            pending = [AggregatedRows.joined(pending).aggregated(size, unmerged)]
            max_pending_rows = len(pending[0]) + size
    return AggregatedRows.joined(pending).aggregated(size, unmerged)


def code_of(text: str) -> int:
    """A number for a text, the same in every part and process."""
    digest = hashlib.blake2b(text.encode(), digest_size=np.dtype(np.int64).itemsize).digest()
    return int.from_bytes(digest, signed=True)


def codes_of(texts: Iterable[str]) -> Ints:
    return np.array(list(map(code_of, texts)), np.int64)


def _renumbered(keys: Ints) -> Ints:
    """From 0 in order of first use."""
    return to_numpy(from_numpy(keys).dictionary_encode().indices).astype(np.int64)
