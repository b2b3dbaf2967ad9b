"""The files of a stress test, which may stand beside the plan that was tested."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from facilityclust.model.stress_case import StressCase
from facilityclust.runtime.errors import InputError
from facilityclust.write.csv import table_writer
from facilityclust.write.folder import (
    REPORT,
    SUMMARY,
    Output,
    Writer,
    check_folder,
    earlier_report,
    replace_files,
    with_header,
)
from facilityclust.write.tables import as_table

NAME = "stress.csv"
WORKBOOK = "stress.xlsx"
PAGE_BESIDE_A_PLAN = "stress.html"
"""In a plan's folder, report.html stays the plan's."""
_TEXT = ("case", "note")
_earlier_table = with_header(NAME, b'"case","value","unserved_weight"')
_ALONE = Output("stress test", lambda folder: _earlier_table(folder) + earlier_report(folder), label="stress")
_BESIDE_A_PLAN = Output("stress test", _earlier_table, label="plan-stress")


def promise_names(cases: Sequence[StressCase]) -> list[str]:
    """Those of any case, since a variant may have its own."""
    return list(dict.fromkeys(name for case in cases if case.kept for name in case.kept.promise_shares))


def stress_lines(cases: Sequence[StressCase]) -> list[dict[str, Any]]:
    """The lines of stress.csv. The first case is the one that the others are set against."""
    promises = promise_names(cases)
    return [_line(case, cases[0], promises) for case in cases]


def _line(case: StressCase, first: StressCase, promises: Sequence[str]) -> dict[str, Any]:
    kept = case.kept
    best = case.best
    return {
        "case": case.name,
        "value": kept and kept.value,
        "unserved_weight": kept and kept.unserved_weight,
        "covered_share": kept and kept.covered_share,
        **{f"share_{name}": kept and kept.promise_shares.get(name) for name in promises},
        "change": kept and kept.change_from(first.kept),
        "best_value": best and best.value,
        "best_k": best and best.k,
        "against_best": kept and kept.change_from(best),
        "lost_level": case.lost_level,
        "note": case.note or None,
    }


def stress_table(cases: Sequence[StressCase]) -> pa.Table:
    lines = stress_lines(cases)
    return as_table(
        {name: np.array([line[name] for line in lines], object if name in _TEXT else float) for name in lines[0]}
    )


def check_stress(folder: Path, inputs: Collection[Path], exports: Collection[str]) -> None:
    """Raise InputError if a stress test cannot be written here, or in these formats."""
    if others := [name for name in exports if name != "xlsx"]:
        raise InputError(
            f"A stress test exports only xlsx. Leave '{others[0]}' out of --export; `evaluate` writes the whole plan "
            "for one case."
        )
    page, output = _page_and_output(folder)
    check_folder(folder, inputs, [NAME, page, *([WORKBOOK] if exports else [])], output)


def write_stress(
    folder: Path, cases: Sequence[StressCase], page: Callable[[], bytes], inputs: Collection[Path], *, workbook: bool
) -> list[Path]:
    """Write the files in place of any earlier ones, and return their paths."""
    table = stress_table(cases)
    page_name, output = _page_and_output(folder)
    writers: dict[str, Writer] = {NAME: table_writer(table), page_name: lambda file: file.write(page())}
    if workbook:
        writers[WORKBOOK] = partial(_write_workbook, table)
    return replace_files(folder, writers, inputs, output)


def _page_and_output(folder: Path) -> tuple[str, Output]:
    return (PAGE_BESIDE_A_PLAN, _BESIDE_A_PLAN) if (folder / SUMMARY).is_file() else (REPORT, _ALONE)


def _write_workbook(table: pa.Table, file: BinaryIO) -> None:
    from xlsxwriter import Workbook

    from facilityclust.write.exports.xlsx import write_table

    with Workbook(file, {"in_memory": True}) as book:
        write_table(book, "stress", [table])
