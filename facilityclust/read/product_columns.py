"""The columns `capacity_<product>` of a table of sites."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from facilityclust.read.figures import figure_column, has_unit
from facilityclust.read.table import Table, folded
from facilityclust.runtime.errors import InputError, did_you_mean, excerpts
from facilityclust.runtime.spelling import plain_spelling

_OF_A_PRODUCT = re.compile(r"capacity[\s_.-]+(\w.*)", re.IGNORECASE)
_BESIDE_CAPACITY = re.compile(r"capacity[\s_.(\[-]*(.+?)[)\]]?|(.+?)[\s_.-]*capacity", re.IGNORECASE)
"""Looser, so it counts only where the rest is just the name of a product."""


def product_key(product: str) -> str:
    return f"capacity_{product}"


def product_columns(table: Table, products: Sequence[str], total: float | str | bool | None) -> dict[str, str]:
    """The column for each `product_key` that has one. `total` is the level's key `capacity`.

    Raises InputError for a column that names a product which the demand lacks.
    """
    if not products or total is False:
        return {}
    found = product_headers(table.names, products, table.source)
    whole = figure_column(without(table, found.values()), "capacity", total)
    require_known_products(
        [name for name in table.names if name not in (whole, *found.values())], products, table.source
    )
    return found


def product_headers(headers: Iterable[str], products: Sequence[str], source: str) -> dict[str, str]:
    """Each may spell its product as the demand might, and end in a unit."""
    exact = {_spelling(name): name for name in products}
    found: dict[str, str] = {}
    for header in headers:
        if not (match := _BESIDE_CAPACITY.fullmatch(header)):
            continue
        with_unit = (name for name in products if has_unit(header, product_key(name)))
        if (product := exact.get(_spelling(match[1] or match[2])) or next(with_unit, None)) is None:
            continue
        if (other := found.setdefault(product_key(product), header)) != header:
            raise InputError(f"{source}: both '{other}' and '{header}' bound the product '{product}'. Remove one.")
    return found


def require_known_products(others: Iterable[str], products: Sequence[str], source: str) -> None:
    """Among headers that bound none of the products."""
    for header in others:
        if (match := _OF_A_PRODUCT.fullmatch(header)) and not has_unit(header, "capacity"):
            hint = did_you_mean(match[1], products) or f"Its products are {excerpts(products)}."
            raise InputError(
                f"{source}: '{header}' bounds the product '{match[1]}', which the demand does not have. {hint} "
                "Correct the name, or remove it."
            )


def without(table: Table, columns: Iterable[str]) -> Table:
    """With these headers blank, so that the capacity for a product named boxes is not taken for one in boxes."""
    hidden = set(columns)
    return replace(
        table, headers=["" if name in hidden else each for name, each in zip(table.names, table.headers, strict=True)]
    )


def _spelling(product: str) -> str:
    return folded(plain_spelling(product))
