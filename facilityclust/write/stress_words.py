"""What both the terminal and the report say of a stress test."""

from collections.abc import Callable, Sequence

from facilityclust.model.stress_case import CaseFigures, StressCase
from facilityclust.write.stress import promise_names
from facilityclust.write.words import figure, percent

BLANK = "-"
MARK = "*"
PARTIAL = f"A value with {MARK} leaves out the unserved weight, so it does not compare with one that serves more."
LOST_COSTS_NOTHING = "A lost facility costs nothing, so its own fixed cost is saved."
_DIGITS = 7
_SHARE_DIGITS = 3


def value_cell(outcome: CaseFigures | None) -> str:
    if outcome is None or outcome.value is None:
        return BLANK
    return (MARK if outcome.is_partial else "") + figure(outcome.value, _DIGITS)


def change_cell(outcome: CaseFigures | None, other: CaseFigures | None) -> str:
    change = outcome.change_from(other) if outcome else None
    return BLANK if change is None else f"{change:+z.2%}"


def unserved_cell(outcome: CaseFigures) -> str:
    if not outcome.unserved_weight:
        return "0"
    return f"{figure(outcome.unserved_weight)} ({percent(outcome.unserved_share, _SHARE_DIGITS, up=True)})"


def has_partial_value(cases: Sequence[StressCase]) -> bool:
    return any(value_cell(outcome).startswith(MARK) for case in cases for outcome in (case.kept, case.best))


def figure_columns(cases: Sequence[StressCase], heading: str) -> dict[str, list[str]]:
    """Cells by their header, without the columns that no case has. `heading` says what the first case's value is."""
    first = cases[0].kept

    def of_kept(cell: Callable[[CaseFigures], str]) -> list[str]:
        return [cell(case.kept) if case.kept else BLANK for case in cases]

    def promise_cells(name: str) -> list[str]:
        return of_kept(lambda kept: _share_cell(kept.promise_shares.get(name)))

    alike = len({(case.kept.objective, case.kept.unit) for case in cases if case.kept}) == 1
    columns = {
        heading if alike else "value": of_kept(value_cell),
        "change": [BLANK, *(change_cell(case.kept, first) for case in cases[1:])],
        "unserved weight": of_kept(unserved_cell),
        "within the limit": of_kept(lambda kept: _share_cell(kept.covered_share)),
        **{f"'{name}'": promise_cells(name) for name in promise_names(cases)},
        "fresh plan": [value_cell(case.best) for case in cases],
        "its k": [f"{case.best.k:,}" if case.best else BLANK for case in cases],
        "against it": [change_cell(case.kept, case.best) for case in cases],
    }
    return {header: cells for header, cells in columns.items() if set(cells) != {BLANK}}


def _share_cell(share: float | None) -> str:
    return BLANK if share is None else percent(share, _SHARE_DIGITS, up=False)
