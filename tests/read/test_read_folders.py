"""A folder or a glob is one table."""

import gzip

import geopandas
import pandas as pd
import pytest
from reading import places_of, refusal, rows_of, save

from facilityclust.read.formats.opening import files_behind


def test_files_follow_in_natural_order_each_with_its_own_layout(tmp_path):
    save(tmp_path, gzip.compress(b"Title\nLat;ID;lon\n52;c;10\n"), "part-10.csv.gz")
    save(tmp_path, "id,lon,lat\na,8,50\nb,9,51\n", "part-2.csv")
    save(tmp_path, "id,lon,lat\n", "part-1.csv")
    for name in ("_SUCCESS", ".part-2.csv", "_log.csv", "notes.md"):
        save(tmp_path, "no table", name)
    save(tmp_path, "", "part-0.csv")
    expected = [("a", 8, 50, 1), ("b", 9, 51, 1), ("c", 10, 52, 1)]
    assert rows_of(tmp_path) == rows_of(tmp_path / "*.csv*") == expected
    assert [file.name for file in files_behind(tmp_path / "part-1*")] == ["part-1.csv", "part-10.csv.gz"]


@pytest.mark.parametrize("pattern", ["", "*", "**/*.parquet", "town=*/*"])
def test_hive_folders_are_columns(tmp_path, pattern):
    frame = pd.DataFrame({"lon": [8, 9, 10], "lat": 50, "town": ["Bad Ems", "Ulm", "Bad Ems"]})
    frame.to_parquet(tmp_path, partition_cols=["town"], index=False)
    places = places_of(tmp_path / pattern)
    assert list(zip(places.x, places["town"], strict=True)) == [(8, "Bad Ems"), (10, "Bad Ems"), (9, "Ulm")]


def test_whole_numbers_and_categories_join_decimals_and_text(tmp_path):
    pd.DataFrame({"lon": [8], "lat": [50], "id": pd.Categorical(["a"])}).to_parquet(tmp_path / "1.parquet")
    pd.DataFrame({"id": ["b"], "lat": [50.5], "lon": [8.5]}).to_parquet(tmp_path / "2.parquet")
    assert rows_of(tmp_path) == [("a", 8, 50, 1), ("b", 8.5, 50.5, 1)]
    pd.DataFrame({"id": [3], "lat": [50.5], "lon": [8.5]}).to_parquet(tmp_path / "3.parquet")
    assert "3.parquet holds 'id' as int64" in refusal(tmp_path)


def test_files_in_two_crss_are_refused(tmp_path):
    for code in (25832, 25833):
        points = geopandas.GeoSeries.from_xy([5e5], [56e5], crs=code)
        geopandas.GeoDataFrame(geometry=points).to_parquet(tmp_path / f"{code}.parquet")
    assert "CRS" in refusal(tmp_path)
    assert places_of(tmp_path / "*2.parquet").x == pytest.approx([9])


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("b.csv", "id,lon,lat\n\n2,8,50\n3,8,north\n", "b.csv, line 4: 'lat' is 'north'"),
        ("b.csv", "id,lon,lat\n1,8,50\n", "b.csv, line 2: 'id' is '1', which repeats the id on a.csv, line 2"),
        ("b.csv", "id,lon,lat\n2,8,50,1\n", "b.csv, line 2: there are 4 cells"),
        ("b.csv", "lon,lat\n8,50\n", "b.csv has no column 'id'"),
        ("b.csv", "id,lon,lat,w\n2,8,50,1\n", "b.csv has a column 'w'"),
        ("b.parquet", "", "both text and Parquet"),
        ("b.xlsx", "", "only CSV or Parquet"),
    ],
)
def test_a_fault_names_its_file(tmp_path, name, text, words):
    save(tmp_path, "id,lon,lat\n1,8,50\n", "a.csv")
    save(tmp_path, text, name)
    assert words in refusal(tmp_path / "*", id="id")


def test_a_real_name_is_no_glob(tmp_path):
    (folder := tmp_path / "run [1]").mkdir()
    save(folder, "lon,lat\n9,51\n", "d1.csv")
    assert list(places_of(save(folder, "lon,lat\n8,50\n", "d[1].csv")).x) == [8]
    assert list(places_of(folder / "d?.csv").x) == [9]
    assert "matches no file" in refusal(folder / "e*.csv")
