"""The first pass: check every row, and aggregate them all into a summary that the search can work on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from facilityclust.cost.model import CostModel
from facilityclust.read.demand import DemandRead
from facilityclust.read.files import Files, Frames
from facilityclust.read.parts.ids import Repeats, id_hashes, stream_id_column
from facilityclust.read.parts.runs import Hashes
from facilityclust.read.problem import states_capacity
from facilityclust.runtime.arrays import Bools, Ints
from facilityclust.runtime.errors import InputError
from facilityclust.scenario.load import ScenarioFile
from facilityclust.scenario.schema import DemandSection
from facilityclust.stream.aggregated import AggregatedRows, Partition, Unmerged, codes_of, merge_and_reduce
from facilityclust.stream.params import SUMMARY
from facilityclust.stream.repeats import add_up, tally
from facilityclust.stream.sizes import sizes_for
from facilityclust.stream.source import DemandSource


@dataclass(frozen=True, eq=False)
class DemandSurvey:
    """What the first pass leaves for the search and for later passes."""

    source: DemandSource
    summary: AggregatedRows


class _PartSummary(NamedTuple):
    length: int
    """The part's rows before they were aggregated."""
    rows: AggregatedRows
    id_hashes: Hashes | None


def source_of(file: ScenarioFile, frames: Frames, model: CostModel) -> DemandSource | None:
    """None if the demand is to be read whole."""
    keys = file.scenario.demand
    stream = Files(file, frames, []).stream(keys)
    if stream is None:
        return None
    sizes = sizes_for(stream, file.scenario, model, partial(states_capacity, file, frames))
    if sizes is None:
        return None
    rows_are_sites = any(level.sites == "demand" for level in file.scenario.levels().values())
    return DemandSource(stream, keys, stream_id_column(stream, keys), sizes, rows_are_sites)


def survey(source: DemandSource, *, remote: bool) -> DemandSurvey:
    """`remote` keeps the rows that lie far from the others, as a limit or the worst case needs."""
    keys = source.keys
    unique_column = source.id_column
    if source.id_column and (keys.repeats or keys.period_length):
        source = _with_tallies(source)
        # The tallies settle every repeat, so the ids need no other check.
        unique_column = None
    unmerged = partial(_outlying_rows, remote)
    part_size = source.sizes.summary_rows // SUMMARY.part_summary_divisor
    summarise = partial(_summarise_part, keys, unique_column, part_size, unmerged)
    part_lengths: list[int] = []
    repeats = Repeats()

    def part_summaries() -> Iterator[AggregatedRows]:
        n_rows = 0
        for part in source.map_parts("Summarising", summarise):
            if part is None:
                part_lengths.append(0)
                continue
            part_lengths.append(part.length)
            if part.id_hashes is not None:
                repeats.add(part.id_hashes)
            yield part.rows.with_figures(number=part.rows["number"] + n_rows)
            n_rows += part.length
        if not n_rows:
            raise InputError(f"{source.stream.source} has no rows. Add at least one, or correct demand.file.")

    summary = merge_and_reduce(part_summaries(), source.sizes.summary_rows, unmerged)
    if unique_column:
        period_column = keys.period and source.stream.table(summary.raw).find(keys.period, "period")
        repeats.check(source.stream, source.sizes.part_rows, unique_column, period_column)
    return DemandSurvey(replace(source, part_lengths=tuple(part_lengths)), summary)


def _with_tallies(source: DemandSource) -> DemandSource:
    """After a pass that adds up the rows of each id and period."""
    keys = source.keys
    parts = source.map_parts("Counting each id's rows", lambda _, read: tally(read, keys))
    tallies, lines = add_up(parts, keys)
    return replace(source, tallies=tallies, lines=lines)


def _summarise_part(
    keys: DemandSection,
    unique_column: str | None,
    size: int,
    unmerged: Unmerged,
    rows: AggregatedRows,
    read: DemandRead,
) -> _PartSummary:
    table = read.table
    if keys.current:
        texts, codes = table.codes(table.find(keys.current, "current"))
        rows = rows.split_by(codes_of(texts)[codes])
    period_column = keys.period and table.find(keys.period, "period")
    hashes = id_hashes(table, unique_column, period_column) if unique_column else None
    return _PartSummary(table.length, rows.aggregated(size, unmerged), hashes)


def _outlying_rows(remote: bool, rows: AggregatedRows, partition: Partition) -> Bools:
    """Those at the edges are always kept, so that a cost model that is prepared on the summary knows the extent."""
    placed = partition.placed
    points = partition.points
    outlying = np.zeros(len(rows), bool)
    if not len(placed):
        return outlying
    axes = [points.x, points.y]
    if points.earth:
        axes += list(points.space.T)
    for axis in axes:
        outlying[placed[[axis.argmin(), axis.argmax()]]] = True
    if remote:
        outlying[placed[_farthest_from_centres(partition)]] = True
    return outlying


def _farthest_from_centres(partition: Partition) -> Ints:
    """The points that merging would move the most."""
    space = partition.points.space
    offset = space - space[partition.centre]
    squared_distance = np.einsum("ij,ij->i", offset, offset)
    n_cells = np.count_nonzero(np.bincount(partition.centre))
    rank = -int(SUMMARY.remote_share * n_cells) - 1
    threshold = np.partition(squared_distance, rank)[rank]
    return np.flatnonzero(squared_distance > threshold)
