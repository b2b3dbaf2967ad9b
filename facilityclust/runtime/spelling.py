"""One spelling for the texts that a person would call the same."""

import re
import unicodedata

_WHOLE_NUMBER = re.compile(r"0*(\d+)(\.0*)?")
_STROKED = str.maketrans("łđøħ", "ldoh")
"""Unicode does not part these letters from their strokes."""


def without_accents(text: str) -> str:
    """Of text in lower case."""
    if text.isascii():
        return text
    parted = unicodedata.normalize("NFKD", text.translate(_STROKED))
    return "".join(each for each in parted if not unicodedata.combining(each))


def plain_spelling(text: str) -> str:
    """Without letter case, spacing, how Unicode spells a letter, and zeros that a spreadsheet drops or adds."""
    text = " ".join(unicodedata.normalize("NFKC", text).split()).casefold()
    number = _WHOLE_NUMBER.fullmatch(text)
    return number[1] if number else text
