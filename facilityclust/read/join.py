"""Which row of another table each row is joined to. No row is dropped, and none is multiplied."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from facilityclust.read.idle import amount_columns
from facilityclust.read.joined import NO_PARTNER, with_columns
from facilityclust.read.table import Table, blanks
from facilityclust.runtime.arrays import Bools, Ints
from facilityclust.runtime.arrow import from_numpy, joined, texts, to_numpy
from facilityclust.runtime.errors import InputError, excerpt
from facilityclust.runtime.spelling import plain_spelling
from facilityclust.scenario.schema import Join

_IDS_NAMED = 10
"""A message names so many ids, and counts the rest."""
_BETWEEN = "\x1f"
"""Stands between the cells of a key of several columns. It is ASCII's unit separator, which no id holds."""


class _Matches(NamedTuple):
    """For each key that is looked for."""

    first: Ints
    """The first row that has it, or NO_PARTNER."""
    rows: Ints
    """How many have it."""


def joined_to(table: Table, other: Table, keys: Join, optional: bool) -> Table:
    """The table with the other's columns. If a partner is `optional`, a row with none gets blanks."""
    here = [table.find(name, "join.on") for name in keys.on.here]
    there = [other.find(name, "on") for name in keys.on.there]
    own_keys = _keys(table, here).dictionary_encode(null_encoding="encode")
    codes = to_numpy(own_keys.indices)
    their_keys = _keys(other, there)
    matches = _matches(own_keys.dictionary, their_keys)
    if (several := matches.rows > 1).any():
        raise _would_multiply(table, other, here, several[codes], own_keys.dictionary.filter(from_numpy(several)))
    if (alone := matches.rows == 0).any():
        _without_partner(table, other, here, alone[codes], own_keys.dictionary.filter(from_numpy(alone)), optional)
    # A part of an input cannot tell which rows the other parts ask for.
    if table.whole is None:
        _tell_left_over(table, other, their_keys, matches.first)
    names = _new_names(table, other, there, keys)
    return with_columns(table, other, matches.first[codes], names, dict(zip(here, there, strict=True)))


def _keys(table: Table, columns: Sequence[str]) -> pa.Array:
    """Each row's cells as one text, without spaces round them. Null if any is blank."""
    cells = [joined(pc.utf8_trim_whitespace(table.texts(column))) for column in columns]
    blank = np.logical_or.reduce([blanks(each) for each in cells])
    keys = cells[0] if len(cells) == 1 else pc.binary_join_element_wise(*cells, texts([_BETWEEN])[0])
    return keys.take(from_numpy(np.arange(table.length), blank)) if blank.any() else keys


def _matches(wanted: pa.Array, offered: pa.Array) -> _Matches:
    """By the text as it is written or, for a key that no row has in that way, by its plain spelling."""
    first, count = _exact_matches(wanted, offered)
    if len(lacking := np.flatnonzero(count == 0)):
        first[lacking], count[lacking] = _exact_matches(_plain(wanted.take(from_numpy(lacking))), _plain(offered))
    return _Matches(first, count)


def _exact_matches(wanted: pa.Array, offered: pa.Array) -> _Matches:
    """A null matches nothing."""
    coded = pa.concat_arrays([wanted, offered]).dictionary_encode()
    null_code = len(coded.dictionary)
    codes = np.nan_to_num(to_numpy(coded.indices), nan=null_code).astype(np.int64)
    wanted_codes, offered_codes = np.split(codes, [len(wanted)])
    count = np.bincount(offered_codes, minlength=null_code + 1)
    first = np.full(null_code + 1, NO_PARTNER)
    first[offered_codes[::-1]] = np.arange(len(offered))[::-1]
    count[null_code] = 0
    first[null_code] = NO_PARTNER
    return _Matches(first[wanted_codes], count[wanted_codes])


def _plain(keys: pa.Array) -> pa.Array:
    return texts(key and _BETWEEN.join(map(plain_spelling, key.split(_BETWEEN))) for key in keys.to_pylist())


def _named(keys: pa.Array) -> str:
    shown = (key.replace(_BETWEEN, ", ") if key else "" for key in keys[:_IDS_NAMED].to_pylist())
    named = ", ".join(f"'{excerpt(key)}'" if key else "a blank" for key in shown)
    return named if len(keys) <= _IDS_NAMED else f"{named} and {len(keys) - _IDS_NAMED:,} more"


def _would_multiply(table: Table, other: Table, here: Sequence[str], rows: Bools, keys: pa.Array) -> InputError:
    return InputError(
        f"{table.source}, {table.locate(int(rows.argmax()))}: {other.source} has several rows for the "
        f"{' and '.join(here)} {_named(keys)}, so {other.section} would multiply rows. Keep one row for each, or add a "
        f"column to its `on` or `where`. If those are order lines, make them {table.section}.file, join this table "
        'to them, and set demand.repeats = "sum".'
    )


def _without_partner(
    table: Table, other: Table, here: Sequence[str], rows: Bools, keys: pa.Array, optional: bool
) -> None:
    lack = f"{other.source} has no row for the {' and '.join(here)} {_named(keys)}"
    if not optional or (rows.all() and table.whole is None):
        cure = f"Add those rows there, check {other.section}.on, or leave them out with {table.section}.where."
        if not optional:
            cure += " To keep them, with blanks in the joined columns, give the join `optional = true`."
        raise InputError(f"{table.source}, {table.locate(int(rows.argmax()))}: {lack}. {cure}")
    table.tell(f"{table.source}: {lack}, so the joined columns are blank there.", ("no partner", other.section))


def _tell_left_over(table: Table, other: Table, keys: pa.Array, partners: Ints) -> None:
    left = np.ones(other.length, bool)
    left[partners[partners != NO_PARTNER]] = False
    if count := np.count_nonzero(left):
        table.tell(
            f"{other.source}: no row of {table.source} is joined to {count:,} of its {other.length:,} rows: "
            f"{_named(keys.filter(from_numpy(left)))}.{''.join(_amounts_left(other, left))}"
        )


def _amounts_left(other: Table, left: Bools) -> Iterator[str]:
    """A mistyped id may take much of the weight with it."""
    for column in amount_columns(other):
        with suppress(InputError):
            amounts = np.abs(np.nan_to_num(other.numbers(column)))
            if amounts.any():
                yield f" They hold {100 * amounts[left].sum() / amounts.sum():.3g}% of its '{column}'."


def _new_names(table: Table, other: Table, there: Sequence[str], keys: Join) -> dict[str, str]:
    """A column whose name is taken gets that of its sheet, layer or file in front."""
    prefix = keys.sheet or keys.layer or Path(keys.file).stem
    names = {}
    for column in other.names:
        if not table.matches(column):
            names[column] = column
        elif column not in there:
            name = f"{prefix}.{column}"
            while table.matches(name):
                name = f"{prefix}.{name}"
            names[column] = name
            table.tell(f"{table.source} has a column '{column}' already, so that of {other.source} is named '{name}'.")
    return names
