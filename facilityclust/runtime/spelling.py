"""One spelling for the texts that a person would call the same."""

import re
import unicodedata

_WHOLE_NUMBER = re.compile(r"0*(\d+)(\.0*)?")


def plain_spelling(text: str) -> str:
    """Without letter case, spacing, how Unicode spells a letter, and zeros that a spreadsheet drops or adds."""
    text = " ".join(unicodedata.normalize("NFKC", text).split()).casefold()
    number = _WHOLE_NUMBER.fullmatch(text)
    return number[1] if number else text
