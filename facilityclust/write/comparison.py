"""The files of a comparison, which stand beside a plan without being part of it."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from facilityclust.model.trial import Trial
from facilityclust.write.csv import table_writer
from facilityclust.write.folder import REPORT, Output, check_folder, earlier_report, replace_files, with_header
from facilityclust.write.tables import as_table

NAME, CHANGES = "compare.csv", "changes.csv"
_TEXT = ("method", "variant", "note", "objective", "unit", "change", "id", "was")
_CHANGE_COLUMNS = ("method", "variant", "level", "change", "id", "was", "x", "y", "distance")
_EARLIER = (
    with_header(NAME, b'"method","variant","k","value","value_before_refinement","seconds"'),
    with_header(CHANGES, ",".join(f'"{name}"' for name in _CHANGE_COLUMNS).encode()),
    earlier_report,
)
_COMPARISON = Output("comparison", lambda folder: [name for earlier in _EARLIER for name in earlier(folder)])


def check_comparison(folder: Path, inputs: Collection[Path], variants: bool) -> None:
    """Raise InputError if a comparison cannot be written here."""
    check_folder(folder, inputs, [NAME, REPORT, *[CHANGES] * variants], _COMPARISON)


def write_comparison(folder: Path, trials: Sequence[Trial], page: bytes, inputs: Collection[Path]) -> list[Path]:
    """Write the files in place of any earlier ones, and return their paths."""
    lines = [trial.figures() for trial in trials]
    writers = {NAME: table_writer(_table(list(lines[0]), lines))}
    if any(trial.changes is not None for trial in trials):
        changes = [
            {"method": trial.method, "variant": trial.variant} | change
            for trial in trials
            for change in trial.changes or ()
        ]
        writers[CHANGES] = table_writer(_table(_CHANGE_COLUMNS, changes))
    return replace_files(folder, writers | {REPORT: lambda file: file.write(page)}, inputs, _COMPARISON)


def _table(names: Sequence[str], lines: Sequence[dict[str, object]]) -> pa.Table:
    return as_table(
        {name: np.array([line[name] for line in lines], object if name in _TEXT else float) for name in names}
    )
