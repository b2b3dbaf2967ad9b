"""The search of a whole table for its totals, and what the user is told of them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facilityclust.read.formats.totals.labels import Label, labels_in
from facilityclust.read.formats.totals.sums import Column, Finding, totals_in
from facilityclust.read.formats.totals.suspects import ColumnProfile
from facilityclust.read.formats.totals.unlabelled import check_unlabelled_subtotals
from facilityclust.read.table import Table
from facilityclust.runtime.arrays import Bools, Floats, Ints
from facilityclust.runtime.errors import InputError, excerpt
from facilityclust.runtime.progress import tell
from facilityclust.scenario.schema import Source

NOTES = 10
"""The most rows of notes under a last total."""
_MOST_SUSPECTS = 500_000
"""A sheet has a million rows, so more suspects are a brand's name or a category."""
_ROWS_NAMED = 5
_NEARLY = 0.1
"""A labelled row within this share of all the others together is a total that was rounded, or is out of date."""
_FEW_ROWS = 4
"""A real row may well equal the sum of so few."""

Parts = Callable[[], Iterable[Table]]
"""The parts of a table in order, anew at each call."""


class Totals(NamedTuple):
    rows: Ints
    """Those to leave out, counted over all parts."""
    contents: frozenset[tuple[str | None, ...]]
    """Their cells, by which a part that does not know its place can tell them."""


@dataclass(frozen=True)
class _Survey:
    source: str
    length: int
    rows: Ints
    """The suspects."""
    columns: list[Column]
    """One for each measure."""
    labels: np.ndarray
    gaps: Bools
    outsized: Bools
    """Which suspects exceed every ordinary row in some measure."""
    notes: int
    """The rows at the end that fill one cell each."""


def checked_profile(head: Table, keys: Source) -> ColumnProfile:
    """`head` is a table, or its first rows."""
    profile = ColumnProfile.of(head, keys)
    check_unlabelled_subtotals(head, profile)
    return profile


def without_totals(table: Table, keys: Source) -> Table:
    profile = checked_profile(table, keys)
    if not len(profile.suspects(table)[0]):
        return table
    kept = np.ones(table.length, bool)
    kept[find_totals(lambda: [table], profile).rows] = False
    return table if kept.all() else table.take(kept)


def find_totals(parts: Parts, profile: ColumnProfile) -> Totals:
    """The totals, and the notes under the last. They are named in a notice, and so is a doubtful row that stays.

    A row that can only be a total, but does not add up, is an error.
    """
    survey = _survey(parts, profile)
    if survey is None:
        return Totals(np.zeros(0, np.int64), frozenset())
    findings = [totals_in(column) for column in survey.columns]
    best = max(findings, key=lambda finding: len(finding.totals), default=Finding([], False, []))
    # One row with no blanks and no certain label may be a real one.
    if len(best.totals) == 1 and not survey.gaps[best.totals[0]] and survey.labels[best.totals[0]] < Label.CERTAIN:
        if _shows_where_it_tells(best.totals[0], findings, profile):
            _refuse_if_named(parts, profile, survey, best.totals[0])
        else:
            findings.append(Finding([], False, best.totals))
            best = findings[-1]
    is_total = np.zeros(len(survey.rows), bool)
    is_total[best.totals] = True
    rows = survey.rows[is_total]
    notes = np.zeros(0, np.int64)
    if len(rows) and survey.length - survey.notes <= rows[-1] + 1:
        notes = np.arange(rows[-1] + 1, survey.length)
    stays = ~is_total & (survey.rows < survey.length - len(notes))
    likely = stays & (survey.labels >= Label.LIKELY)
    broken = likely & ((survey.labels == Label.CERTAIN) | (survey.gaps & survey.outsized))
    broken |= likely & survey.outsized & _nearly_the_rest(survey, profile)
    if len(rows) and not best.complete:
        broken = likely
    if broken.any():
        raise InputError(
            f"{survey.source}, {_named(parts, profile, survey.rows[broken][:1])} is labelled as a total, but it "
            "is not the sum of the other rows or of its group. Delete the rows of totals and subtotals, so that "
            "nothing counts twice; or, if this row is a real one, rename it."
        )
    doubtful = likely & (survey.gaps | survey.outsized | bool(len(rows)))
    if len(rows):
        column = profile.measures[findings.index(best)].column
        _tell_left_out(survey.source, _named(parts, profile, rows), len(rows), column, bool(len(notes)))
    else:
        doubtful[[index for finding in findings for index in finding.unsure]] = True
    if doubtful.any():
        tell(
            f"{survey.source}: {_named(parts, profile, survey.rows[doubtful])} may be a total, but the sums do not "
            "prove it, so it counts like any other row. Delete it if it is a total."
        )
    left_out = np.concatenate([rows, notes])
    contents = (content for table in _taken(parts, left_out) for content in profile.contents(table))
    return Totals(left_out, frozenset(contents))


def _shows_where_it_tells(suspect: int, findings: list[Finding], profile: ColumnProfile) -> bool:
    """Whether it is a total in most of the telling columns. Among many columns, one may hold a sum by chance."""
    pairs = zip(profile.measures, findings, strict=True)
    columns = {measure.column for measure, finding in pairs if suspect in finding.totals}
    return 2 * len(columns & profile.telling) > len(profile.telling)


def _refuse_if_named(parts: Parts, profile: ColumnProfile, survey: _Survey, suspect: int) -> None:
    """Raise InputError for a sum of a few rows that has an id of its own, as a petrol station of Total's has."""
    if survey.length - 1 > _FEW_ROWS or not survey.labels[suspect]:
        return
    rows = survey.rows[[suspect]]
    [row] = _taken(parts, rows)
    if not labels_in(row, profile.columns[:1])[0]:
        raise InputError(
            f"{survey.source}, {_named(parts, profile, rows)} equals the sum of the other rows, but is filled in like "
            "a real one. Delete it if it is a total; or else rename it."
        )


def _nearly_the_rest(survey: _Survey, profile: ColumnProfile) -> Bools:
    """Which suspects come near the sum of the ordinary rows, in a telling column."""
    near = np.zeros(len(survey.rows), bool)
    for measure, column in zip(profile.measures, survey.columns, strict=True):
        if measure.column in profile.telling and column.counts.sum() > 2:
            near |= np.isclose(column.values, column.sums.sum(), rtol=_NEARLY, atol=0)
    return near


def _survey(parts: Parts, profile: ColumnProfile) -> _Survey | None:
    """One pass over the table. None if there are no suspects, or too many."""
    measures = profile.measures
    length = 0
    suspects = 0
    found = []
    # For each measure, the sum and the count of the ordinary rows so far, and the largest.
    running = np.zeros((len(measures), 2))
    largest = np.zeros(len(measures))
    for table in parts():
        rows, labels = profile.suspects(table)
        suspects += len(rows)
        if suspects > _MOST_SUSPECTS:
            return None
        values = np.zeros((len(measures), len(rows)))
        above = np.zeros((len(measures), len(rows), 2))
        for at, figures in enumerate(measures):
            ordinary = np.nan_to_num(figures.values(table))
            values[at] = ordinary[rows]
            ordinary[rows] = 0
            above[at] = running[at] + np.column_stack([np.cumsum(ordinary)[rows], np.cumsum(ordinary != 0)[rows]])
            running[at] += ordinary.sum(), np.count_nonzero(ordinary)
            largest[at] = ordinary.max(initial=largest[at])
        found.append((length + rows, labels, profile.with_gaps(table.take(rows)), values, above))
        length += table.length
    if not suspects:
        return None
    each_rows, each_labels, each_gaps, each_values, each_above = zip(*found, strict=True)
    labels = np.concatenate(each_labels)
    gaps = np.concatenate(each_gaps)
    values = np.concatenate(each_values, axis=1)
    stretches: Floats = np.diff(np.concatenate([*each_above, running[:, None]], axis=1), axis=1, prepend=0)
    columns = [
        Column(labels, gaps, own, between[:, 0], between[:, 1].astype(np.int64), float(own_largest))
        for own, between, own_largest in zip(values, stretches, largest, strict=True)
    ]
    outsized = np.count_nonzero(values > largest[:, None], axis=0) > 0
    notes = _notes_at_end(table, profile)
    return _Survey(table.source, length, np.concatenate(each_rows), columns, labels, gaps, outsized, notes)


def _notes_at_end(table: Table, profile: ColumnProfile) -> int:
    """Only text and sheets have notes."""
    if not table.form:
        return 0
    count = 0
    for cells in reversed(profile.contents(table.part(max(table.length - NOTES, 0), table.length))):
        if sum(bool(cell and cell.strip()) for cell in cells) > 1:
            break
        count += 1
    return count


def _taken(parts: Parts, rows: Ints) -> Iterable[Table]:
    """These rows, which are in order, from each part that has any."""
    start = 0
    for table in parts() if len(rows) else ():
        own = rows[(rows >= start) & (rows < start + table.length)]
        if len(own):
            yield table.take(own - start)
        start += table.length
        if start > rows[-1]:
            break


def _named(parts: Parts, profile: ColumnProfile, rows: Ints) -> str:
    """The first of these rows by their places and labels, as in: line 4 ('North Total')."""
    names = []
    for table in _taken(parts, rows[:_ROWS_NAMED]):
        labels = np.array([labels_in(table, [column]) for column in profile.columns])
        for row, cells in enumerate(profile.contents(table)):
            label = cells[labels[:, row].argmax()]
            names.append(table.locate(row) + (f" ('{excerpt(label.strip())}')" if label else ""))
    more = f" and {len(rows) - len(names):,} more" if len(rows) > len(names) else ""
    return ", ".join(names) + more


def _tell_left_out(source: str, named: str, count: int, column: str, notes: bool) -> None:
    if count == 1:
        notice = f"{source}, {named} is left out: it is the total of '{excerpt(column)}' in other rows."
    else:
        notice = f"{source}: {count:,} rows are left out, as totals of '{excerpt(column)}' in other rows: {named}."
    if notes:
        notice += " So are the notes at the end."
    tell(notice)
