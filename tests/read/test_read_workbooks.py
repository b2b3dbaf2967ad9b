from datetime import datetime

import numpy as np
import openpyxl
import pytest
from reading import places_of, problem_of, refusal, rows_of

import facilityclust

HEADER = ["id", "lon", "lat", "w"]
CUSTOMERS = [HEADER, ["a", 8.5, 50.25, 2], ["b", 9, 51, 3]]
ROWS = [("a", 8.5, 50.25, 2), ("b", 9, 51, 3)]


@pytest.fixture
def book(tmp_path):
    """Saves a workbook of these sheets. `change` may format it first."""

    def save(change=lambda book: None, **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        change(book)
        book.save(tmp_path / "d.xlsx")
        return tmp_path / "d.xlsx"

    return save


def test_titles_margins_and_empty_rows_are_passed_over_and_errors_give_the_sheets_row(book):
    rows = [["Customers", 2026], [], *([None, *row] for row in CUSTOMERS), [" "]]
    assert rows_of(book(S=rows), weight="w") == ROWS
    assert "row 7: 'w' is '#REF!'" in refusal(book(S=[*rows, [None, "c", 9, 52, "#REF!"]]), weight="w")


def test_a_row_of_totals_is_no_customer_but_a_customer_may_be_called_total(book):
    assert rows_of(book(S=[*CUSTOMERS, ["Total", 17.5, 101.25, 5]]), weight="w") == ROWS
    assert rows_of(book(S=[*CUSTOMERS, ["Total", 9, 52, 4]]), weight="w") == [*ROWS, ("Total", 9, 52, 4)]


def test_ids_are_as_the_sheet_shows_them(book):
    def postcode(book):
        book["S"]["A5"].number_format = "00000"

    for first, shown in (("007", "007"), (1.5, "1.5"), (7, "7")):
        rows = [HEADER, *([name, 8, 50, 1] for name in (first, 1001.0, 123456789012345, 1067))]
        assert list(places_of(book(postcode, Notes=[], S=rows)).ids) == [shown, "1001", "123456789012345", "01067"]


def test_a_number_cell_is_never_read_by_the_decimal_mark_of_text_cells(book):
    rows = [HEADER, ["a", 8.125, 50, 1.234], ["b", "9,5", 51, "2.500,5"]]
    assert rows_of(book(S=rows), weight="w") == [("a", 8.125, 50, 1.234), ("b", 9.5, 51, 2500.5)]
    assert "demand.decimal" in refusal(book(S=[*CUSTOMERS, ["c", 9, 52, "1.200"]]), weight="w")


def test_dates_are_timestamps_even_at_midnight(book):
    rows = [["lon", "lat", "at"], [8, 50, datetime(2026, 3, 1)], [8, 50, datetime(2026, 3, 1, 13, 30)]]
    assert list(places_of(book(S=rows), period="at", period_length="12h").period) == [0, 1]


def test_a_sheet_is_guessed_only_if_no_other_can_be_meant(book):
    def hide(book):
        book["Old"].sheet_state = "hidden"

    other = [HEADER, ["z", 1, 2, 3]]
    assert rows_of(book(hide, Notes=[["Read me"]], Old=other, Now=CUSTOMERS), weight="w") == ROWS
    path = book(Old=other, Now=CUSTOMERS)
    assert "'Old', 'Now'. Set demand.sheet" in refusal(path)
    assert rows_of(path, sheet="now", weight="w") == ROWS
    assert "Did you mean 'Now'?" in refusal(path, sheet="Nov")
    assert problem_of(path, {"file": path, "sheet": "Old"}, sheet="Now").levels[0].sites.ids == ["z"]
    assert "demand.layer" in refusal(path, layer="Now")


@pytest.mark.parametrize(
    ("section", "value"),
    [
        ("[cost]\nmodel = 'matrix'\nfile = 'd.xlsx'\nsheet = 'Wide'", 1.125 + 2),
        ("[flows]\nfile = 'd.xlsx'", 4 * 10),
    ],
    ids=["matrix", "flows"],
)
def test_one_workbook_holds_a_whole_scenario(book, put, section, value):
    book(
        Places=[["id", "x", "y"], [1, 0, 0], [2, 10, 0]],
        Wide=[["Minutes"], [None, 101, 102], [1, 1.125, 5], [2, 2, "n/a"]],
        Flows=[["origin", "destination", "volume"], [1, 2, 4]],
    )
    text = f"[demand]\nfile = 'd.xlsx'\nsheet = 'Places'\ncrs = 'planar'\n[facilities]\nk = 1\n{section}"
    np.testing.assert_allclose(facilityclust.run(put("s.toml", text)).value, value)
