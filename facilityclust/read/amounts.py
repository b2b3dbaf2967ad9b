"""A column of amounts that a plugin asks for, such as orders. It is summed and shared as the weights are."""

from dataclasses import replace
from functools import partial

import numpy as np

from facilityclust.model.places import Amounts
from facilityclust.read.table import LARGEST, Table
from facilityclust.runtime.arrays import Floats, Ints, sums_by


def of_lines(table: Table, blank: float | None) -> Amounts:
    return partial(_of_lines, table, blank)


def summed(amounts: Amounts | None, group: Ints) -> Amounts | None:
    """For rows that each add up a `group` of the present ones."""
    return amounts and partial(_summed, amounts, group)


def shared(amounts: Amounts | None, share: Floats | float, row: Ints | slice = slice(None)) -> Amounts | None:
    """For rows that each have a `share` of some present `row`."""
    return amounts and partial(_shared, amounts, share, row)


def amounts_in(table: Table, column: str, what: str, blank: float | None) -> Floats:
    """A column in which every row has a finite number of 0 or more, or takes that of a `blank`."""
    values = table.numbers(column)
    if blank is not None:
        values[np.isnan(values)] = blank
    if not (values.min() >= 0 and values.max() <= LARGEST):
        cure = "Correct it, or write 0 for none."
        if np.isnan(values).any() and table.section == "demand":
            cure += " Set demand.blank = 0 if that is what a blank means."
        raise table.fault(
            ~((values >= 0) & (values <= LARGEST)),
            column,
            f"but {what} must be a finite number from 0 to {LARGEST:g}. {cure}",
        )
    return values


def _of_lines(table: Table, blank: float | None, name: str | None, key: str) -> Floats:
    if name is None:
        return np.ones(table.length)
    section, _, option = key.rpartition(".")
    column = replace(table, section=section).find(name, option)
    return amounts_in(table, column, f"for {key} it", blank)


def _summed(amounts: Amounts, group: Ints, name: str | None, key: str) -> Floats:
    return sums_by(group, amounts(name, key))


def _shared(amounts: Amounts, share: Floats | float, row: Ints | slice, name: str | None, key: str) -> Floats:
    return amounts(name, key)[row] * share
