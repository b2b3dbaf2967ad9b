"""Numbers from text, with a decimal point or a decimal comma, and with thousands marks."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from facilityclust.read.money import money_in
from facilityclust.runtime.arrays import Bools, Floats
from facilityclust.runtime.arrow import from_numpy, texts, to_numpy
from facilityclust.runtime.parallel import chunks, spread

MARKS = (".", ",")
SAMPLE = 1000
"""The rows that are looked at for a quick verdict on a column."""

_GAPS = r" '\x{2019}\x{a0}\x{202f}\x{2009}"
_THOUSANDS = {".": f"[,{_GAPS}]", ",": f"[.{_GAPS}]"}
# What spreadsheets, R and databases write for no value.
_NO_VALUE = r"(?i)^(|[-\x{2013}\x{2014}]|na|#?n/a|nan|null|none)$"
# East Asian keyboards type a full-width twin of each ASCII character, and of the space.
_FULL_WIDTH = r"[\x{ff01}-\x{ff5e}\x{3000}]"
_NARROW = {ord("\N{FULLWIDTH EXCLAMATION MARK}") + step: ord("!") + step for step in range(ord("~") - ord(" "))}
_NARROW[ord("\N{IDEOGRAPHIC SPACE}")] = ord(" ")
_FIGURE = re.compile(r"""[-+\u2212(]?[NSEWO]? ?[.,]?\d(?:[-+\d\s.,;:°º'"\u2032\u2033)]|[NSEWO]\b|e(?=[-+]?\d))*""")


def is_figure(cell: str) -> bool:
    """Whether a cell holds nothing but numbers or degrees, as in 8,5 or 53°48'N 1°33'W."""
    return bool(_FIGURE.fullmatch(cell.translate(_NARROW).strip()))


def plain_numbers(cells: pa.ChunkedArray) -> Floats | None:
    """The cells as a program would write them, NaN for a null; None if any is written otherwise."""
    values = np.empty(len(cells))

    def convert(rows: slice) -> None:
        values[rows] = to_numpy(cells[rows].cast(pa.float64()))

    try:
        spread(convert, chunks(len(cells), 125_000))
    except pa.ArrowInvalid:
        return None
    return values


def tidied(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """The cells without spaces around them, and null where they say that there is no value."""
    cells = pc.utf8_trim_whitespace(_in_ascii_forms(cells))
    empty = to_numpy(pc.match_substring_regex(cells, _NO_VALUE))
    return cells.take(from_numpy(np.arange(len(cells)), empty)) if empty.any() else cells


def _in_ascii_forms(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """NFKC would do more than this, and make 52 of 5²."""
    if pc.all(pc.string_is_ascii(cells), min_count=0).as_py():
        return cells
    if pc.any(pc.match_substring_regex(cells, _FULL_WIDTH)).as_py():
        cells = pa.chunked_array([texts(cell and cell.translate(_NARROW) for cell in cells.to_pylist())])
    return pc.replace_substring(cells, "\N{MINUS SIGN}", "-")


def figures(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """The cells tidied, and without any currency."""
    cells = tidied(cells)
    money = money_in(cells)
    return money.figures if money else cells


def holds_codes(cells: pa.ChunkedArray) -> bool:
    """Whether a cell that can be read as a number may as well be a code, as 007 and CAD 101 may."""
    code = r"^\s*[-+]?0\d|[A-Za-z]{2}"
    return bool(to_numpy(pc.match_substring_regex(_in_ascii_forms(cells), code)).any())


def misfits(cells: pa.ChunkedArray, mark: str, grouped: bool = True) -> Bools:
    """Which tidied cells are no number with this decimal mark. `grouped` allows thousands marks."""
    gap = _THOUSANDS[mark]
    whole = rf"\d+|[1-9]\d{{0,2}}({gap}\d\d)*({gap}\d\d\d)+" if grouped else r"\d+"
    number = rf"^[-+]?(({whole})([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?$"
    return to_numpy(pc.invert(pc.match_substring_regex(cells, number)))


def fitting_marks(cells: pa.ChunkedArray, grouped: bool = True) -> list[str]:
    """The decimal marks under which every tidied cell is a number."""
    return [
        mark
        for mark in MARKS
        if not any(misfits(part, mark, grouped).any() for part in (cells[:SAMPLE], cells[SAMPLE:]))
    ]


def marked(cells: pa.ChunkedArray) -> Bools:
    """Which cells hold a point or a comma."""
    return to_numpy(pc.match_substring_regex(cells, "[.,]"))


def numbers_with(cells: pa.ChunkedArray, mark: str) -> Floats:
    """Tidied cells that all fit this decimal mark, as numbers."""
    bare = pc.replace_substring(pc.replace_substring_regex(cells, _THOUSANDS[mark], ""), ",", ".")
    return np.array(to_numpy(bare.cast(pa.float64())))


def numbers_or_nan(cells: pa.ChunkedArray, mark: str) -> Floats:
    """Cells of text as numbers with this decimal mark, and NaN for each that is none."""
    if mark == "." and (values := plain_numbers(cells)) is not None:
        return values
    cells = figures(cells)
    return numbers_with(cells.take(from_numpy(np.arange(len(cells)), misfits(cells, mark))), mark)
