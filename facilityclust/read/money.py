"""Sums of money as spreadsheets show them: $600,000, 600.000 €, USD 1,250, CHF 1'200.- and $ - for nothing."""

import re
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from facilityclust.runtime.arrays import Bools
from facilityclust.runtime.arrow import to_numpy

# Each currency's code, then its other spellings. Codes that are words too, such as ALL and TOP, are left out.
_CURRENCIES = (
    "USD $ US$; EUR € Euro Euros; GBP £; JPY ¥ ￥ 円; CNY RMB CN¥ 元; INR ₹ Rs Rs.; CHF Fr. SFr.; CAD C$ CA$; "
    "AUD A$ AU$; NZD NZ$; BRL R$; MXN MX$; HKD HK$; SGD S$; TWD NT$; KRW ₩ 원; PLN zł; CZK Kč; HUF Ft; RON lei; "
    "RUB ₽ руб руб.; UAH ₴ грн; TRY ₺ TL; ILS ₪; THB ฿; VND ₫; PHP ₱; NGN ₦; IDR Rp; MYR RM; kr kr.; "  # noqa: RUF001
    "SEK; NOK; DKK; ISK; BGN; ZAR; AED; SAR; QAR; EGP; KES; MAD; PKR; BDT; ARS; CLP; COP; PEN"
)
_CURRENCY_OF = {word.lower(): words.split()[0] for words in _CURRENCIES.split(";") for word in words.split()}
_ANY = "|".join(map(re.escape, sorted(_CURRENCY_OF, key=len, reverse=True)))
_SPACE = r"[\s\x{a0}\x{202f}]*"
_DASH = r"[-\x{2013}\x{2014}]+"
_FIGURE = r"[.,]?\d(?:[\d.,'\x{2019}\s\x{a0}\x{202f}\x{2009}]*\d)?"
_SUM = (
    rf"(?i)^(?P<sign>[-+(]?){_SPACE}(?P<before>{_ANY})?{_SPACE}(?P<inner>[-+(]?)"
    rf"(?:(?P<figure>{_FIGURE})(?:[.,]{_DASH})?|{_DASH})\)?{_SPACE}(?P<after>{_ANY})?\)?$"
)
_OF_PLAIN_NUMBERS = "0123456789.,-+ "


class Money(NamedTuple):
    """A column's cells, taken apart. The currency is null or empty where a cell names none on that side."""

    figures: pa.ChunkedArray
    """Each sum's signed figure; any other cell as it was."""
    before: pa.ChunkedArray
    after: pa.ChunkedArray

    def currencies(self) -> dict[str, Bools]:
        """The cells that are in each currency, in order of first use."""
        written = pc.utf8_lower(pc.binary_join_element_wise(self.before, self.after, _nothing(self.after)))
        found: dict[str, Bools] = {}
        for word in filter(None, pc.unique(written).to_pylist()):
            cells = to_numpy(pc.match_substring_regex(written, f"^{re.escape(word)}$"))
            currency = _CURRENCY_OF.get(word, word)
            found[currency] = found.get(currency, cells) | cells
        return found

    def in_thousands(self) -> Bools:
        """Which sums, if three digits follow their one mark, are written as thousands are and prices are not.

        $1,250 and 1.250 € are, and so is any round thousand. $1.250 and 1,250 € may be prices, as of fuel.
        """

        def has(cells: pa.ChunkedArray, pattern: str) -> Bools:
            return to_numpy(pc.match_substring_regex(cells, pattern))

        english = has(self.before, ".") & has(self.figures, ",")
        continental = has(self.after, ".") & has(self.figures, r"\.")
        return english | continental | has(self.figures, "[.,]000$")


def money_in(cells: pa.ChunkedArray) -> Money | None:
    """None if no cell is a sum of money. The cells have no spaces around them."""
    # A currency stands at one end, and this is far quicker than a pattern.
    if not pc.any(pc.binary_length(pc.ascii_trim(cells, _OF_PLAIN_NUMBERS)).cast(pa.bool_())).as_py():
        return None
    parts = pc.extract_regex(cells, _SUM)
    sign, before, inner, figure, after = (pc.struct_field(parts, [index]) for index in range(parts.type.num_fields))
    is_sum = pc.xor(*(pc.binary_length(side).cast(pa.bool_()) for side in (before, after)))
    if not pc.any(is_sum).as_py():
        return None
    nothing = _nothing(figure)
    # Accountants put a negative sum in brackets, and a dash for zero.
    signs = pc.replace_substring(pc.binary_join_element_wise(sign, inner, nothing), "(", "-")
    signed = pc.binary_join_element_wise(signs, figure, nothing)
    signed = pc.replace_substring_regex(signed, "^[-+]*$", "0")
    return Money(pc.coalesce(pc.if_else(is_sum, signed, cells), cells), before, after)


def _nothing(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """An empty text for each cell. Arrow would import pandas to convert one of Python's."""
    return pc.utf8_slice_codeunits(cells, 0, 0)
