"""Rasters as demand, against numpy."""

import numpy as np
import pytest
import rasterio
from affine import Affine
from reading import places_of, problem_of, refusal, save

from facilityclust import place
from facilityclust.read.formats import raster as reader
from facilityclust.stream import sizes
from facilityclust.stream.params import SizingParams

WEST = 500_000
NORTH = 5_600_000


def raster(folder, cells, crs="EPSG:32632", scales=None, **keys):
    cells = np.array(cells, "float32", ndmin=3)
    count, height, width = cells.shape
    keys = {"transform": Affine(100, 0, WEST, 0, -100, NORTH), "blockysize": 1} | keys
    with rasterio.open(folder / "r.tif", "w", "GTiff", width, height, count, crs, dtype="float32", **keys) as file:
        file.write(cells)
        if scales:
            file.scales = scales
    return folder / "r.tif"


def rows_of(path, **keys):
    places = places_of(path, **keys)
    return np.column_stack([*places.records.native, places.weight])


def test_each_cell_with_a_value_is_a_row_at_its_middle(tmp_path):
    path = raster(tmp_path, [[5, 0, -1], [np.nan, 2, 4]], nodata=-1, scales=[0.5])
    expected = [[WEST + 50, NORTH - 50, 2.5], [WEST + 150, NORTH - 150, 1], [WEST + 250, NORTH - 150, 2]]
    assert rows_of(path).tolist() == expected


@pytest.mark.parametrize("side", [1, 1.6, 3, 7, 100])
def test_squares_hold_their_cells_sum_at_their_centre_of_weight(tmp_path, monkeypatch, rng, side):
    monkeypatch.setattr(reader, "_STRIP_CELLS", 100)
    cells = rng.integers(0, 3, (23, 19))
    down, across = np.indices(cells.shape)
    expected = []
    for square in np.unique(squares := (down + 0.5) // side * 19 + (across + 0.5) // side):
        if (own := cells * (squares == square)).any():
            column, row = (np.average(index + 0.5, weights=own) for index in (across, down))
            expected.append([WEST + 100 * column, NORTH - 100 * row, own.sum()])
    np.testing.assert_allclose(rows_of(raster(tmp_path, cells), spacing_m=100 * side), expected, rtol=1e-12)


def test_cells_in_degrees_are_pooled_by_their_size_on_the_ground(tmp_path):
    """At 60° north, a cell of 0.001° is 56 m wide and 111 m high."""
    path = raster(tmp_path, np.ones((20, 20)), "EPSG:4326", transform=Affine(0.001, 0, 10, 0, -0.001, 60))
    assert list(places_of(path, spacing_m=556).weight) == [10 * 5] * 8


@pytest.mark.parametrize("keys", [{}, {"spacing_m": 200}])
def test_a_streamed_raster_has_the_same_rows(tmp_path, monkeypatch, rng, keys):
    path = raster(tmp_path, rng.integers(0, 5, (90, 80)))
    whole = place(path, k=2, effort=0.02, **keys).assignments
    monkeypatch.setattr(sizes, "SIZING", SizingParams(always_from_rows=0, part_rows=1000, summary_rows=1000))
    plan = place(path, k=2, effort=0.02, **keys)
    assert "streamed" in plan.summary["remarks"][-1]
    assert plan.assignments[["id", "x", "y", "weight"]].equals(whole[["id", "x", "y", "weight"]])


def test_one_of_several_bands_must_be_chosen(tmp_path):
    path = raster(tmp_path, [[[1, 2]], [[30, 0]]])
    assert "band_1, band_2" in refusal(path)
    assert rows_of(path, weight="band_2").tolist() == [[WEST + 50, NORTH - 50, 30]]
    pooled = places_of(path, weight="band_2", load="band_1", spacing_m=200)
    assert (pooled.records.native[0][0], pooled.weight[0], pooled.load[0]) == (WEST + 50, 30, 3)


def test_an_ascii_grid_is_a_raster_and_another_asc_file_is_text(tmp_path):
    grid = save(tmp_path, "NCOLS 2\nNROWS 1\nXLLCORNER 0\nYLLCORNER 0\nCELLSIZE 10\n3 4\n", "g.asc")
    assert list(places_of(grid, crs="planar").x) == [5, 15]
    assert problem_of(save(tmp_path, "lon,lat\n8,50\n", "t.asc")).demand.rows == 1


def test_faults_are_named(tmp_path, rng):
    assert "row 1, column 2: -9999 is no weight" in refusal(raster(tmp_path, [[1, -9999]]))
    assert "no cell with a value" in refusal(raster(tmp_path, [[0, 0]]))
    assert "demand.crs" in refusal(raster(tmp_path, [[1, 2]], crs=None))
    content = raster(tmp_path, rng.random((99, 99))).read_bytes()
    assert "cut short" in refusal(save(tmp_path, content[:20_000], "cut.tif"))
    assert "cannot be read" in refusal(save(tmp_path, "<VRTDataset rasterXSize='1' rasterYSize='1'/>", "v.tif"))
