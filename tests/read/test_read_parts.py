"""A file read in parts gives what it gives in memory."""

import gzip
import logging
import pickle
import re

import geopandas
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from reading import save

from facilityclust import InputError
from facilityclust.read.formats.expected import USUAL_NAMES
from facilityclust.read.formats.opening import open_table
from facilityclust.read.geometry.positions import read_positions
from facilityclust.read.ids import read_ids
from facilityclust.read.parts import ids, open_stream, runs, stream, totals
from facilityclust.read.parts.ids import Repeats, id_hashes, stream_id_column
from facilityclust.read.periods import read_periods
from facilityclust.scenario.schema import DemandSection


@pytest.fixture(autouse=True)
def short_sight(monkeypatch):
    """Heads and searches see a few rows at a time, as they do in a long file."""
    monkeypatch.setattr(stream, "SAMPLE", 3)
    monkeypatch.setattr(stream, "SCAN_ROWS", 4)
    monkeypatch.setattr(runs, "HELD", 8)


def opened(path, **keys):
    return open_stream(path, DemandSection(file=path.name, **keys), "demand", USUAL_NAMES)


def outcome(path, size=None, **keys):
    """Each row's cells, place, position, weight and period, or the message. In parts if they have a `size`."""
    section, rows = DemandSection(file=path.name, **keys), []
    try:
        if size:
            tables = (pickle.loads(pickle.dumps(part)).read()[1] for part in opened(path, **keys).parts(size))
        else:
            tables = [open_table(path, section, "demand", USUAL_NAMES)]
        for table in tables:
            at, periods = read_positions(table, section), read_periods(table, section)
            columns = [table.texts(name).to_pylist() for name in table.names]
            columns += [map(table.locate, range(table.length)), map(str, at.x), map(str, at.y)]
            columns += [map(str, table.numbers("w"))] if "w" in table.names else []
            columns += [[periods.names[each] for each in periods.of_row]] if periods else []
            rows += zip(*columns, strict=True)
    except InputError as error:
        return re.sub(" The same goes for.*", "", str(error))
    return rows


NOTES = ["a", "", "Köln", '5" pipe', '"x\ny"', '"x\r\n""y"",\n;"', '"a,b;c"', '""', "Total"]
WEIGHTS = [["1", "2.5", "1.200", ""], ["1", '"2,5"', "1.200"], ["7", "1.200"], ["3", '"1,200"', '"1,200.5"']]


@st.composite
def files(draw):
    separator, weights = draw(st.sampled_from([",", ";", "\t", ", "])), draw(st.sampled_from(WEIGHTS))
    places = st.sampled_from([("8.5", "50.25"), ("0", "0"), ("", ""), ("9", "51")])
    cells = st.tuples(st.sampled_from(NOTES), places, st.sampled_from(weights))
    rows = [[note, *place, weight] for note, place, weight in draw(st.lists(cells, min_size=1, max_size=30))]
    for extra in draw(st.lists(st.sampled_from([[], [""] * 4, ["b", "1", "1"]]), max_size=3)):
        rows.insert(draw(st.integers(0, len(rows))), extra)
    top = [["Report"], []] * draw(st.booleans()) + [["note", "lon", "lat", "w"]]
    top += [["", "deg", "deg", "kg"]] * draw(st.booleans()) + [["first", "8.25", "50", "1"]]
    end = draw(st.sampled_from(["\n", "\r\n", "\r"]))
    text = end.join(map(separator.join, top + rows)) + end * draw(st.integers(0, 2))
    data = text.encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"])))
    return (gzip.compress(data), "d.csv.gz") if draw(st.booleans()) else (data, "d.csv")


@settings(max_examples=150, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck))
@given(files(), st.integers(1, 7))
def test_text_in_parts_is_the_text_in_memory(tmp_path, file, size):
    path = save(tmp_path, *file)
    assert outcome(path, size) == outcome(path)


@pytest.mark.parametrize("row", ["1,2,3,4", '1,"2,3', "8,95,1", "8,50,many", '8,50,"2,5"'])
def test_a_bad_row_gets_the_same_message(tmp_path, row):
    path = save(tmp_path, "lon,lat,w\n" + "8,50,0.5\n" * 20 + row + "\n" + "8,50,0.5\n" * 20)
    assert "line 22" in outcome(path, 3)
    assert outcome(path, 3) == outcome(path)


@pytest.mark.parametrize(
    ("header", "early", "late", "keys"),
    [
        ("x,y", "5,6", "500000,5600000", {"crs": "EPSG:25832"}),
        ("lon,lat", "5,6", "500000,5600000", {"crs": "EPSG:25832"}),
        ("lon,lat", "0,0", "1,1", {}),
        ("lon,lat", "0,0", "50,50", {}),
        ("lon,lat", "3°30'O,40°N", "3°30'E,40°N", {}),
        ("n,wkt", "1,SRID=25832;POINT (500000 5600000)", "2,POINT (500001 5600000)", {}),
        ("n,wkt", "1,SRID=25832;POINT (500000 5600000)", "2,SRID=4326;POINT (8 50)", {}),
        ("n,GPS", "1,53.8N 1.5W", "2,", {}),
        ("lon,lat,t", "8,50,01/02/2024 10:00", "8,50,13/02/2024 10:00", {"period": "t", "period_length": "1h"}),
        ("lon,lat,t", "8,50,2024-03-30 10:00+01", "8,50,2024-04-01 10:00+02", {"period": "t", "period_length": "1d"}),
    ],
)
def test_no_part_decides_alone(tmp_path, header, early, late, keys):
    path = save(tmp_path, "\n".join([header, *[early] * 20, *[late] * 20]))
    assert outcome(path, 4, **keys) == outcome(path, **keys)


def test_units_and_totals_are_left_out_with_one_notice_each(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(totals, "SCAN_ROWS", 12)
    path = save(tmp_path, "n,lon,lat,w\n,deg,deg,kg\n" + "a,8,50,2\n" * 60 + "Total,,,120\nA note\n" + ",,,\n" * 40)
    with caplog.at_level(logging.INFO, "facilityclust"):
        found = opened(path)
        assert [sum(len(part.read()[0]) for part in found.parts(size)) for size in (1, 7)] == [60, 60]
    assert re.findall(r"line (\d+).* is left out", caplog.text) == ["2", "63"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["d.csv", "d.csv.gz"])
def test_a_long_file_is_estimated_and_decoded_from_its_head(tmp_path, encoding, name):
    rows = [f"place,{x:.6f},{y:.6f}\n" for x, y in np.random.default_rng(0).uniform(10, 50, (40_000, 2))]
    data = "".join(["n,lon,lat\n", *rows, "Müller Straße in Köln,8,50\n" * 9]).encode(encoding)
    found = opened(save(tmp_path, gzip.compress(data, 1) if name.endswith("gz") else data, name))
    cells = pa.concat_tables(part.read()[0] for part in found.parts(9000))
    assert (len(cells), cells["n"][-1].as_py()) == (40_009, "Müller Straße in Köln")
    assert found.rows == pytest.approx(40_000, rel=0.1)
    assert found.row_bytes == pytest.approx(cells.nbytes / 40_000, rel=0.2)


@pytest.mark.parametrize("group", [1, 7, 100])
@pytest.mark.parametrize("encoding", ["WKB", "geoarrow"])
def test_row_groups_are_split_and_joined(tmp_path, group, encoding):
    points = geopandas.GeoSeries.from_xy(np.arange(40) + 5e5, np.full(40, 56e5), crs=25832)
    frame = geopandas.GeoDataFrame({"w": range(40)}, geometry=points.buffer(1) if group == 7 else points)
    frame.to_parquet(path := tmp_path / "d.parquet", row_group_size=group, geometry_encoding=encoding)
    assert outcome(path, 10) == outcome(path)
    found = opened(path)
    parts = [part.read()[0] for part in found.parts(10)]
    assert found.rows == 40
    assert all(5 <= len(cells) <= 10 for cells in parts)
    sample = found.table(pa.concat_tables(parts).take([3, 30]))
    assert read_positions(sample, found.keys).written[0] == pytest.approx([500_003, 500_030], abs=1e-3)


@pytest.mark.parametrize("header", ["n,lon,lat,w\na,8.5,50,1", "n,wkt,w\na,POINT (8 50),1", "n,GPS,w\na,53N 1W,1"])
def test_a_part_with_no_rows_converts(tmp_path, header):
    found = opened(save(tmp_path, header), period="n")
    table = found.table(next(found.parts(5)).read()[0][:0])
    assert len(read_positions(table, found.keys).x) == len(table.numbers("w")) == 0
    assert len(read_periods(table, found.keys).of_row) == len(id_hashes(table, "n", "n")) == 0


def check_ids(path, period=None):
    found, repeats = opened(path), Repeats()
    for part in found.parts(5):
        repeats.add(ids.id_hashes(part.read()[1], "id", period))
    repeats.check(found, 5, "id", period)


@pytest.mark.parametrize("period", [None, "t"])
def test_a_repeated_id_is_refused_with_both_lines(tmp_path, period):
    rows = ["id,t,lon,lat", *(f"{n},a,8,50" for n in range(60))]
    check_ids(save(tmp_path, "\n".join(rows + ["3,b,8,50"] * bool(period))), period)
    path = save(tmp_path, "\n".join([*rows, "3, a,8,50"]))
    keys = DemandSection(file="d.csv", period=period)
    table = open_table(path, keys, "demand", USUAL_NAMES)
    with pytest.raises(InputError) as usual:
        read_ids(table, "id", True, read_periods(table, keys))
    with pytest.raises(InputError, match=r"line 62.*line 5") as streamed:
        check_ids(path, period)
    assert str(streamed.value) == str(usual.value)


def test_ids_that_only_share_a_hash_pass(tmp_path, monkeypatch):
    monkeypatch.setattr(ids, "id_hashes", lambda table, *_: table.numbers("id").astype(np.uint64) % np.uint64(29))
    check_ids(save(tmp_path, "id,lon,lat\n" + "".join(f"{n},8,50\n" for n in range(30))))


@pytest.mark.parametrize(("early", "late", "column"), [("", "", None), ("7", "7", None), ("7", "8", "id")])
def test_an_id_column_counts_unless_it_is_one_value_throughout(tmp_path, early, late, column):
    found = opened(save(tmp_path, "id,lon,lat\n" + f"{early},8,50\n" * 30 + f"{late},8,50\n"))
    assert stream_id_column(found, found.keys) == column


def test_memory_is_bounded_by_the_part_and_not_the_row_group(tmp_path):
    values = np.random.default_rng(0).random((2, 1_000_000))
    pq.write_table(pa.table(dict(zip("xy", values, strict=True))), path := tmp_path / "d.parquet", compression=None)
    before = pa.total_allocated_bytes()
    assert max(pa.total_allocated_bytes() for _ in opened(path).parts(10_000)) - before < values.nbytes / 2
