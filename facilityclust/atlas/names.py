"""One key for all the ways in which people write the name of a place."""

import pyarrow as pa
import pyarrow.compute as pc

from facilityclust.runtime.arrow import texts

_REWRITES = (
    (r"\p{Mn}", ""),
    # Unicode does not part these letters from their marks.
    *{"ł": "l", "đ": "d", "ð": "d", "ø": "o", "ħ": "h", "ı": "i", "ß": "ss", "æ": "ae", "œ": "oe"}.items(),  # noqa: RUF001
    (r"\b(saint|sankt)\b", "st"),
    (r"\bsainte\b", "ste"),
    (r"\bfort\b", "ft"),
    (r"\bmount\b", "mt"),
    (r"[^\pL\pN]", ""),
)


def name_keys(names: pa.Array) -> pa.Array:
    """Without letter case, accents, spaces and punctuation, and with Saint, Fort and Mount cut short."""
    keys = pc.utf8_lower(pc.utf8_normalize(names, "NFKD"))
    for pattern, plain in _REWRITES:
        keys = pc.replace_substring_regex(keys, pattern, plain)
    return keys


def keys_of(names: list[str]) -> list[str]:
    return name_keys(texts(names)).to_pylist()
