"""compare.csv, which stands beside a plan without being part of it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from facilityclust.write.csv import write_csv
from facilityclust.write.folder import Output, check_folder, replace_files, with_header
from facilityclust.write.tables import as_table

NAME = "compare.csv"
_START = b'"method","variant","k","value","value_before_refinement","seconds"'
_TEXT = ("method", "variant", "note")


@dataclass(frozen=True)
class Trial:
    """One line of the comparison. A method that failed has no figures, and the reason as its note."""

    method: str
    variant: str | None = None
    k: int | None = None
    value: float | None = None
    value_before_refinement: float | None = None
    seconds: float | None = None
    unserved: float | None = None
    note: str | None = None


_COMPARISON = Output("comparison", with_header(NAME, _START))


def check_comparison(folder: Path, inputs: Collection[Path]) -> None:
    """Raise InputError if a comparison cannot be written here."""
    check_folder(folder, inputs, [NAME], _COMPARISON)


def write_comparison(folder: Path, trials: Sequence[Trial], inputs: Collection[Path]) -> Path:
    """Write the file in place of any earlier one, and return its path."""
    table = as_table(
        {
            name: np.array([getattr(trial, name) for trial in trials], object if name in _TEXT else float)
            for name in (field.name for field in fields(Trial))
        }
    )
    (path,) = replace_files(
        folder,
        {NAME: lambda file: write_csv(file, len(table), lambda rows: table[rows])},
        inputs,
        _COMPARISON,
    )
    return path
