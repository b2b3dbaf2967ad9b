"""Degrees as people write them: decimal, or with minutes, seconds and a letter for the hemisphere."""

# ruff: noqa: RUF001

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from facilityclust.read import numbers
from facilityclust.read.geometry.names import plain
from facilityclust.read.table import Table, blanks
from facilityclust.runtime.arrays import Bools, Floats
from facilityclust.runtime.arrow import from_numpy, to_numpy
from facilityclust.runtime.errors import InputError

_NUMBER = r"\d+(?:[.,]\d+)?"
_SIDE = r"[\pL.]*"
_ANGLE = (
    rf"^(?P<before>{_SIDE}) ?(?P<sign>[-+]?) ?(?P<degrees>{_NUMBER})"
    rf"(?:(?: ?[°:] ?|[ -])(?P<minutes>{_NUMBER})(?:(?: ?[':] ?|[ -])(?P<seconds>{_NUMBER}) ?\"?| ?')?| ?°)?"
    rf" ?(?P<after>{_SIDE})$"
)
_IN_THOUSANDS = r"^[-+]?\d{1,3}((\.\d{3}){2,}|(,\d{3}){2,})$"
_SPELLINGS = (
    (r"[\s\x{a0}\x{202f}]+", " "),
    (r"[º˚度]", "°"),
    # Whatever stands between degrees and minutes is a degree sign, even if the wrong encoding has garbled it.
    (r"^(\D*\d+) ?(?:[o*]|[^[:ascii:]′’‘´″”]{1,2}) ?(\d)", r"\1°\2"),
    (r"[′’‘´`分]", "'"),
    (r"''|[″”“秒]", '"'),
    (r"(\d) ?(?:deg|d)( ?\d| ?\pL?$)", r"\1°\2"),
    (r"(\d) ?m ?([\d.,]+) ?s", "\\1'\\2\""),
    (r"(\d) ?m( ?\pL?)$", r"\1'\2"),
)
_SIDES = {
    "east": "e east est este l leste ost oost в вд 东经 東経 東經",
    "west": "w west oeste ouest ovest з зд 西经 西経 西經",
    "north": "n north nord norte noord с сш 北纬 北緯",
    "south": "s south sud süd sur sul z zuid ю юш 南纬 南緯",
}
_SIDE_OF = {word: side for side, words in _SIDES.items() for word in words.split()}
_AXES = (("east", "west"), ("north", "south"))
# O is oeste, ouest or ovest, but also Ost or oost. The header "longitude" is too common everywhere to tell.
_O_BY_HEADER = {"west": r"\blongitud(ine)?\b", "east": r"la?e?nge|lengte"}


def read_degrees(table: Table, column: str, axis: int, letter_o: str | None) -> Floats:
    """A column of longitudes (axis 0) or latitudes (1), NaN where blank. `letter_o` is the side that O stands for."""
    try:
        return table.numbers(column, grouped=False)
    except InputError:
        cells = numbers.tidied(table.texts(column))
        if (grouped := to_numpy(pc.match_substring_regex(cells, _IN_THOUSANDS))).any():
            raise table.fault(
                grouped,
                column,
                "which has lost its decimal mark and gained marks for thousands, as when Excel opens a file of another "
                "language. Export it again from its source. If these are metres on a map grid, set "
                f"{table.section}.crs.",
            ) from None
        if not (numbers.misfits(cells, ".") & numbers.misfits(cells, ",")).any():
            raise
    before, sign, *parts, after = _fields(cells)
    degrees, minutes, seconds = (_numbers(part) for part in parts)
    wrong = (np.isnan(degrees) & ~blanks(cells)) | (minutes > 60) | (seconds > 60)
    wrong |= ((degrees % 1 > 0) & (minutes >= 0)) | ((minutes % 1 > 0) & (seconds >= 0))
    sides, minus = _sides(before, after), to_numpy(pc.match_substring(sign, "-"))
    if (wrong := wrong | (sides == "?")).any():
        raise table.fault(wrong, column, "which is not a number of degrees. Write it as 40.4239 or 40°25'26\"N.")
    if (swapped := np.isin(sides, _AXES[1 - axis]) | ((sides == "o") & bool(axis))).any():
        keys = f"{table.section}.x to the longitude and {table.section}.y to the latitude"
        raise table.fault(swapped, column, f"which is no {('longitude', 'latitude')[axis]}. Correct it, or set {keys}.")
    if (unsure := sides == "o").any():
        sides[unsure] = letter_o or _side_of_o(table, column, unsure)
    if (clash := minus & (sides == _AXES[axis][0])).any():
        raise table.fault(clash, column, "where the sign and the letter disagree. Keep one of them.")
    size = degrees + np.nan_to_num(minutes) / 60 + np.nan_to_num(seconds) / 3600
    return np.where(minus | (sides == _AXES[axis][1]), -size, size)


def _fields(cells: pa.ChunkedArray) -> list[pa.ChunkedArray]:
    """The groups of `_ANGLE` in tidied cells."""
    for written, usual in _SPELLINGS:
        cells = pc.replace_substring_regex(cells, written, usual)
    found = pc.extract_regex(cells, _ANGLE)
    return [pc.struct_field(found, [index]) for index in range(6)]


def _numbers(cells: pa.ChunkedArray) -> Floats:
    cells = cells.take(from_numpy(np.arange(len(cells)), blanks(cells)))
    return to_numpy(pc.replace_substring(cells, ",", ".").cast(pa.float64()))


def _sides(before: pa.ChunkedArray, after: pa.ChunkedArray) -> np.ndarray:
    """For each row its side, "o" for that letter, "?" for any other word, or ""."""
    known = _SIDE_OF | {"": "", "o": "o"}
    words = zip(before.to_pylist(), after.to_pylist(), strict=True)
    spelt = ("?" if first and last else (first or last or "").lower().replace(".", "") for first, last in words)
    return np.array([known.get(word, "?") for word in spelt], dtype="U5")


def _side_of_o(table: Table, column: str, rows: Bools) -> str:
    def is_written(side: str) -> bool | None:
        def find(part: Table) -> bool | None:
            before, *_, after = _fields(numbers.tidied(part.texts(column)))
            return side in _sides(before, after) or None

        return table.first((side, column), find)

    others = [side for side in _AXES[0] if not is_written(side)]
    if len(others) == 2:
        others = [side for side, header in _O_BY_HEADER.items() if re.search(header, plain(column))]
    if len(others) != 1:
        cure = f'Set {table.section}.letter_o to "west" or "east".'
        raise table.fault(rows, column, f"where O could be west (oeste, ouest) or east (Ost, oost). {cure}")
    return others[0]
