"""Which row of a file is its header, and which of its sheets or layers is meant."""

import re
from collections.abc import Collection, Mapping, Sequence

from facilityclust.read.formats.expected import USUAL_NAMES, preparing_columns
from facilityclust.read.geometry.addresses import address_columns
from facilityclust.read.geometry.names import first_axis, names_shapes, pairs_in
from facilityclust.read.geometry.wkt import is_wkt
from facilityclust.read.numbers import is_figure
from facilityclust.read.table import folded, no_header_cure
from facilityclust.runtime.errors import InputError, excerpt, excerpts, suggest
from facilityclust.runtime.progress import tell
from facilityclust.scenario.schema import Source

HEAD_ROWS = 100
"""The header is looked for among this many rows that are not empty."""
_TITLE_ROWS = 10
"""A report's titles and filters take up to so many rows, and may hold the names of columns themselves."""
_PAIR = 2
"""So many expected names make a row the header, as a pair of position columns does."""
_YEAR = re.compile(r"(19|20)\d\d")
_FRACTION = re.compile(r"[-+]?\d+[.,]\d+")


def wants_positions(expected: Collection[str]) -> bool:
    return "lon" in expected


def is_header(cells: Sequence[str], expected: Collection[str]) -> bool:
    """Whether a row holds two of the `expected` names. Where lon is one, any name of a position counts."""
    return _count(cells, expected) >= _PAIR or _names_positions(cells, expected)


def named_header(rows: Sequence[Sequence[str]], expected: Collection[str]) -> int | None:
    """The row that its names show to be the header, if any does."""
    scores: dict[int, int] = {}
    for index, cells in enumerate(rows):
        if scores and index > min(scores) + _TITLE_ROWS:
            break
        if _names_positions(cells, expected):
            scores[index] = _PAIR + _count(cells, _asked_for(expected))
            break
        if (count := _count(cells, expected)) >= _PAIR:
            scores[index] = count
    return max(scores, key=scores.__getitem__, default=None)


def likely_header(rows: Sequence[Sequence[str]], expected: Collection[str]) -> int:
    """Where no row has two names: the first that is over half as full as the fullest, which a title is not.

    One that has a column which the keys name, or a postcode or a town, and no figure, comes before it.
    """
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    full = [index for index, count in enumerate(filled) if 2 * count > max(filled)]
    worded = [index for index in full[:_TITLE_ROWS] if not any(map(is_figure, rows[index]))]
    named = [index for index in worded if _count(rows[index], _asked_for(expected))]
    if not named and wants_positions(expected):
        # A row of data may well hold Kansas City, but it is no fuller than its header.
        named = [index for index in worded if filled[index] > filled[full[0]] and address_columns(rows[index])]
    return max(named, key=filled.__getitem__, default=full[0])


def _count(cells: Sequence[str], names: Collection[str]) -> int:
    return len(set(map(folded, names)) & set(map(folded, cells)))


def _asked_for(expected: Collection[str]) -> list[str]:
    """The names that come from the scenario's keys."""
    return [name for name in expected if name not in USUAL_NAMES or not wants_positions(expected)]


def _names_positions(cells: Sequence[str], expected: Collection[str]) -> bool:
    if not wants_positions(expected):
        return False
    known = _count(cells, expected)
    if len(cells) > 1 and known and any(first_axis(cell) is not None for cell in cells):
        return True
    return bool(pairs_in(cells) or (known and any(names_shapes(cell) and len(cell) < 12 for cell in cells)))


def refuse_data_as_header(cells: Sequence[str], expected: Collection[str], place: str, section: str) -> None:
    """Raise if the row that would be the header looks like data, which would be lost. `place` says where it is."""
    cells = [cell.strip() for cell in cells]
    wanted = set(map(folded, expected))
    suspects = [cell for cell in cells if is_wkt(cell)]
    figures = [cell for cell in cells if is_figure(cell)]
    # A key that names a figure was most likely copied from a first row. Volumes do go under years, though.
    words = [cell for cell in cells if cell not in figures]
    if not (wants_positions(expected) and (is_header(words, expected) or _count(words, _asked_for(expected)))):
        named = [cell for cell in figures if folded(cell) in wanted]
        under_years = words and all(map(_YEAR.fullmatch, named)) and named == sorted(named)
        suspects += [] if under_years else named
    if not is_header(cells, expected):
        # Whole numbers after a corner cell may be the ids of a wide table's sites.
        suspects += [cell for cell in figures if len(figures) == len(cells) or _FRACTION.fullmatch(cell)]
    if suspects:
        raise InputError(
            f"{place} would be the header, but it holds '{excerpt(suspects[0])}', which looks like data. "
            f"{no_header_cure(section)} If it is the header, set {section}.header = true."
        )


def best_fitting(
    headers: Mapping[str, Sequence[str]], expected: Collection[str], keys: Source, drawn: Collection[str] = ()
) -> list[str]:
    """The sheets or layers that have the most of what is wanted, by their headers. Those `drawn` have a geometry.

    The columns that keys name count first. Positions then break a tie, unless they may come from elsewhere.
    """
    asked = _asked_for(expected)
    fewest = 1 if wants_positions(expected) else min(_PAIR, len(asked))
    joined = {folded(join.sheet or join.layer or "") for join in keys.join or () if join.file == keys.file}
    scores = {}
    for part, cells in headers.items():
        count = _count(cells, asked)
        placed = part in drawn or _names_positions(cells, expected)
        matches = count >= fewest or (keys.join and _count(cells, preparing_columns(keys)))
        if (placed or matches) and folded(part) not in joined:
            scores[part] = count, placed and not (keys.locate or keys.join)
    return [part for part, score in scores.items() if score == max(scores.values())]


def part_named(name: str, parts: Sequence[str], source: str, section: str, key: str) -> str:
    """The sheet or layer that the scenario's `key` names, in any letter case."""
    found = [part for part in parts if part == name] or [part for part in parts if folded(part) == folded(name)]
    if len(found) != 1:
        raise InputError(f"{source} has no {key} '{name}' for {section}.{key}. {suggest(name, parts)}")
    return found[0]


def refuse_encoding(encoding: str | None, source: object, section: str) -> None:
    """For a format that settles its own."""
    if encoding:
        raise InputError(f'{source} has its own encoding, so {section}.encoding = "{encoding}" cannot act. Remove it.')


def only_part(filled: Sequence[str], fitting: Sequence[str], source: str, section: str, key: str) -> str:
    """The one sheet or layer that can be meant: of those with data, those `fitting` have what is wanted."""
    if not filled:
        raise InputError(f"{source} has no rows. Add at least one, or correct {section}.file.")
    if len(filled) == 1:
        return filled[0]
    if len(fitting) != 1:
        listed = excerpts(f"'{part}'" for part in filled)
        raise InputError(
            f"{source} has {len(filled)} {key}s with data: {listed}. Set {section}.{key} to the one to read."
        )
    tell(f"{source}: of its {len(filled)} {key}s, only '{fitting[0]}' fits {section}. Set {section}.{key} for another.")
    return fitting[0]
