"""Rows of totals add nothing to the weight, and real rows with such a name stay."""

import numpy as np
import pandas as pd
import pytest
from reading import column_of, places_of, problem_of, refusal, save

from facilityclust import InputError
from facilityclust.read.formats.opening import open_table
from facilityclust.read.formats.totals import ColumnProfile
from facilityclust.read.parts import totals
from facilityclust.scenario.schema import Source

NORTH = ["a,8,50,10", "b,8.2,50,20"]
SOUTH = ["c,9,51,4", "d,9.2,51,7"]
REAL = ["a", "b", "c", "d"]
TABLES = {
    "pivot": [*NORTH, "North Total,8.1,50,30", *SOUTH, "South Total,9.1,51,11", "Grand Total,8.6,50.5,41"],
    "no positions": [*NORTH, "Subtotal,,,30", *SOUTH, "Subtotal,,,11", "TOTAL:,,,41"],
    "no grand total": [*NORTH, "Nord Ergebnis,1,1,30", *SOUTH, "Süd Ergebnis,1,1,11"],
    "word first": [*NORTH, "Total Nord,8.1,50,30", *SOUTH, "Total Sud,9.1,51,11", "Total général,8.6,50.5,41"],
    "over the groups": ["Summe Nord,8,50,30", *NORTH, "Summe Süd,9,51,11", *SOUTH, "Gesamtergebnis,8,50,41"],
    "first row": ["Total,8.6,50.5,41", *NORTH, *SOUTH],
    "first row in words": ["All customers,8.6,50.5,41", *NORTH, *SOUTH],
    "first row and subtotals": ["Razem,8,50,41", *NORTH, "Suma,8,50,30", *SOUTH, "Suma,9,51,11"],
    "listed apart": [*NORTH, *SOUTH, "North Total,8.1,50,30", "South Total,9.1,51,11"],
    "groups of one": [*NORTH, "N Total,8,50,30", SOUTH[0], "C Total,9,51,4", SOUTH[1], "D Total,9.2,51,7"],
    "only groups of one": [line for row in NORTH + SOUTH for line in (row, f"{row[0]} Total{row[1:]}")],
    "one group only": [*NORTH, "Итого,,,30", *SOUTH],
    "no labels": [*NORTH, ",,,30", *SOUTH, ",,,11", ",,,41"],
    "rounded": [*NORTH, *SOUTH, "Total,8,50,41.1"],
}


def saved(folder, lines):
    return save(folder, "\n".join(["id,lon,lat,kg", *lines, ""]))


@pytest.fixture(autouse=True)
def notices_and_short_scans(caplog, monkeypatch):
    caplog.set_level("INFO", "facilityclust")
    monkeypatch.setattr(totals, "SCAN_ROWS", 5)


@pytest.mark.parametrize("part_rows", [None, 2])
@pytest.mark.parametrize("layout", TABLES)
def test_totals_are_left_out_and_named(tmp_path, caplog, layout, part_rows):
    lines = TABLES[layout]
    first = next(line for line in lines if line not in NORTH + SOUTH)

    assert column_of(saved(tmp_path, lines), "id", part_rows) == REAL
    assert f"line {lines.index(first) + 2}" in caplog.text
    assert first.split(",")[0] in caplog.text


def test_so_they_are_in_a_sheet_a_frame_and_parquet(tmp_path):
    frame = pd.read_csv(saved(tmp_path, TABLES["pivot"]))
    frame.to_excel(tmp_path / "d.xlsx", index=False)
    frame.to_parquet(tmp_path / "d.parquet")

    for origin in (frame, tmp_path / "d.xlsx", tmp_path / "d.parquet"):
        assert places_of(origin, weight="kg").weight.sum() == 41
    assert column_of(tmp_path / "d.parquet", "id", 2) == REAL


def test_and_among_sites(tmp_path):
    path = saved(tmp_path, TABLES["no positions"])

    assert list(problem_of(path, sites=path).levels[0].sites.ids) == REAL


def test_sums_are_read_with_the_files_own_marks(tmp_path):
    text = "Nr;lon;lat;kg\n1;8,5;50;1.200\n2;9;50;30\nSumme;8;50;1.230\n"

    assert column_of(save(tmp_path, text), "Nr") == ["1", "2"]


def test_later_rows_keep_their_lines(tmp_path):
    lines = [*NORTH, "Subtotal,,,30", "c,9,95,4", SOUTH[1], "Subtotal,,,11"]

    assert "line 5: the position" in refusal(saved(tmp_path, lines))


@pytest.mark.parametrize("part_rows", [None, 2])
@pytest.mark.parametrize(
    "lines",
    [
        [*NORTH, "Total Wine,9,50,30", *SOUTH],
        [*NORTH, "Total Wine,9,50,30"],
        [*NORTH, "Total,9,50,12", *SOUTH],
        [*NORTH, "Dim Sum,,,12"],
        [f"Total {number},8,50,1" for number in range(6)],
        ["1,8,50,7", "2,8,51,9", "Total,9,50,3"],
        ["a,8,50,1", "b,8,51,1", "heavy,9,50,2"],
    ],
    ids=range(7),
)
def test_a_real_row_stays(tmp_path, lines, part_rows):
    assert len(column_of(saved(tmp_path, lines), "id", part_rows)) == len(lines)


def test_an_id_that_happens_to_be_a_sum_proves_nothing(tmp_path):
    path = save(tmp_path, "id,brand,lon,lat,kg\n1,Esso,8,50,7\n2,Aral,8,51,9\n3,Total,9,50,3\n")

    assert column_of(path, "id") == ["1", "2", "3"]


@pytest.mark.parametrize("keys", [{}, {"weight": "kg"}])
def test_a_sum_in_one_column_of_several_proves_nothing(tmp_path, caplog, keys):
    path = save(tmp_path, "id,lon,lat,kg,pumps\nEsso,8,50,7,2\nAral,8,51,9,2\nTotal,9,50,5,4\n")

    assert len(places_of(path, **keys)) == 3
    assert "line 4 ('Total') may be a total" in caplog.text


def test_a_sum_of_the_weights_is_enough(tmp_path):
    path = save(tmp_path, "id,lon,lat,kg,floor\na,8,50,7,2\nb,8,51,9,2\nTotal,9,50,16,1\n")

    assert len(places_of(path, weight="kg")) == 2


def test_a_sum_of_a_few_rows_with_an_id_of_its_own_is_refused(tmp_path):
    path = save(tmp_path, "id,brand,lon,lat,kg\n1,Esso,8,50,7\n2,Aral,8,51,9\n3,Total,9,50,16\n")

    assert "line 4 ('Total') equals the sum" in refusal(path)


@pytest.mark.parametrize("label", ["Grand Total,8,50,82", "Total,,,82", "Total,8,50,43"])
def test_a_total_that_does_not_add_up_is_refused(tmp_path, label):
    assert "line 6" in refusal(saved(tmp_path, [*NORTH, *SOUTH, label]))


def test_a_row_that_may_be_a_total_stays_and_is_named(tmp_path, caplog):
    assert len(column_of(saved(tmp_path, [*NORTH, "North Total,8,50,30", *SOUTH]), "id")) == 5
    assert "line 4 ('North Total') may be a total" in caplog.text


@pytest.mark.parametrize("part_rows", [None, 2])
def test_a_first_row_for_the_whole_country_needs_no_label(tmp_path, part_rows):
    people = [3645, 1841, 1472, 1086, 753, 635, 619]
    lines = [f"Germany,10,51,{sum(people)}", *(f"t{count},8,50,{count}" for count in people)]

    assert "Germany" not in column_of(saved(tmp_path, lines), "id", part_rows)


@pytest.mark.parametrize("part_rows", [None, 2])
@pytest.mark.parametrize(
    "lines",
    [["North,8,50,30", *NORTH, "South,9,51,11", *SOUTH], [*NORTH, "North,8,50,30", *SOUTH, "South,9,51,11"]],
    ids=["over", "under"],
)
def test_subtotals_under_their_regions_bare_names_are_named_or_refused(tmp_path, caplog, lines, part_rows):
    assert len(column_of(saved(tmp_path, lines), "id", part_rows)) == 6
    assert f"line {lines.index('North,8,50,30') + 2} and line" in caplog.text
    with pytest.raises(InputError, match="sums of 'kg'"):
        column_of(saved(tmp_path, lines * 4), "id", part_rows)


def test_a_counter_does_not_set_off_a_search(tmp_path):
    path = save(
        tmp_path, "order,lon,lat\n" + "".join(f"{number},8,50\n" for number in [*range(1000), *range(900_000, 900_009)])
    )
    keys = Source(file="d.csv")
    table = open_table(path, keys, "demand", ("lon", "lat"))

    assert len(ColumnProfile.of(table, keys).suspects(table)[0]) == 0


@pytest.mark.parametrize("seed", range(20))
def test_any_nested_pivot_table_gives_its_rows(tmp_path, seed):
    """Customers called Total stand among the rows, and the subtotals over or under their groups."""
    rng = np.random.default_rng(seed)
    label = rng.choice(["{} Total", "Total {}", "Zwischensumme {}"])
    over = rng.random() < 0.5
    real = []

    def group(name, depth):
        if depth == 0:
            real.append(f"Total Wine {name}" if rng.random() < 0.2 else name)
            kg = int(rng.integers(1, 10_000))
            return [f"{real[-1]},{rng.uniform(8, 9)},50,{kg}"], kg
        members = [group(f"{name}x{number}", depth - 1) for number in range(rng.integers(1 + (depth > 1), 5))]
        lines = [line for own, _ in members for line in own]
        kg = sum(own for _, own in members)
        total = f"{label.format(name)},8.5,50,{kg}"
        return [total, *lines] if over else [*lines, total], kg

    path = saved(tmp_path, group("r", 3)[0])

    assert column_of(path, "id") == real
    assert column_of(path, "id", 3) == real
