"""Buildings, as footprints and as a raster, on flat ground with cells of 90 m."""

import numpy as np
import pytest
import shapely
from landscape import EAST, NORTH, footprints, loss, places, prepared, raster

from facilityclust import InputError
from facilityclust_plugins.signal.p1812 import Radio, profile_losses

RADIO = Radio(0.9, True, 6371 * 4 / 3)
BLOCK = 1300, 980, 1320, 1020


@pytest.fixture
def flat(put):
    return raster("flat.tif", np.full((25, 25), 100.0), 90)


def as_raster(*blocks):
    heights = np.zeros((1000, 1000))
    for west, north, east, south, properties in blocks:
        heights[north // 2 : south // 2 + 1, west // 2 : east // 2 + 1] = properties["height"]
    return raster("town.tif", heights, 2, (EAST, NORTH))


def test_paths_meet_the_walls_that_shapely_finds(flat, rng):
    corners, heights = rng.uniform(200, 1800, (80, 2)), rng.uniform(5, 40, 80)
    boxes = np.hstack([corners, corners + rng.uniform(10, 90, (80, 2))])
    shapes, spots = shapely.box(*boxes.T), rng.uniform(0, 2100, (40, 2))
    spots = spots[~shapely.contains_xy(shapely.union_all(shapes), *spots.T)]
    town = footprints(*((*box, {"height": height}) for box, height in zip(boxes, heights, strict=True)))
    model, masts, phones = prepared(spots[:5], spots[5:], terrain=flat, buildings=town)
    found, km = model.matrix(masts, phones), masts.distances(phones)
    for i, j in np.ndindex(found.shape):
        line = shapely.LineString([spots[i], spots[5 + j]])
        met, which = shapely.get_coordinates(shapely.intersection(shapely.boundary(shapes), line), return_index=True)
        share = np.append(np.linalg.norm(met - spots[i], axis=1) / line.length, np.linspace(0, 1, 30))
        order, clutter = share.argsort(), np.append(heights[which], np.zeros(30))
        expected = profile_losses(share[order] * km[i, j], 0 * share, clutter[order], (30, 1.5), RADIO)
        assert found[i, j] == pytest.approx(sum(expected), abs=0.3)


@pytest.mark.parametrize("kind", [footprints, as_raster])
def test_a_building_far_smaller_than_a_cell_casts_a_shadow(flat, kind):
    ends = [(1000, 1000)], [(1350, 1000), (1000, 1350)]
    behind, beside = loss(*ends, terrain=flat, buildings=kind((*BLOCK, {"height": 20})))[0]
    expected = profile_losses([0, 0.3, 0.32, 0.35], [0] * 4, [0, 20, 20, 0], (30, 1.5), RADIO)
    assert behind == pytest.approx(sum(expected), abs=0.1) and beside == loss(*ends, terrain=flat)[0, 1]


@pytest.mark.parametrize("kind", [footprints, as_raster])
def test_a_mast_stands_on_the_roof(flat, kind):
    ends = [(1310, 1000)], [(100, 100)]
    on_roof = loss(*ends, terrain=flat, buildings=kind((*BLOCK, {"height": 20})), mast_height=10)
    assert on_roof == pytest.approx(loss(*ends, terrain=flat, mast_height=30), abs=1e-3)


@pytest.mark.parametrize("kind", [footprints, as_raster])
def test_a_phone_indoors_pays_for_its_own_building_once_and_is_shadowed_by_others(flat, kind):
    ends, home = ([(1000, 1000)], [(1311, 1001)]), (*BLOCK, {"height": 20})
    indoors = loss(*ends, terrain=flat, buildings=kind(home), indoor_loss_db=7)
    assert indoors == pytest.approx(loss(*ends, terrain=flat) + 7, abs=1e-3)
    other = 1260, 980, 1280, 1020, {"height": 18}
    shadowed = loss(*ends, terrain=flat, buildings=kind(home, other), indoor_loss_db=7)
    assert shadowed == pytest.approx(loss(*ends, terrain=flat, buildings=kind(other)) + 7, abs=1e-3)


@pytest.mark.parametrize(
    ("properties", "metres"),
    [
        ({"height": "12 m", "levels": 9}, 12),
        ({"HEIGHT": "12,5"}, 12.5),
        ({"height": "100 ft"}, 30.48),
        ({"height": None, "levels": 5}, 15),
        ({"building:levels": "4"}, 12),
        ({"height": "", "levels": None}, 10),
    ],
)
def test_a_height_else_levels_else_the_default(flat, properties, metres):
    model = prepared([(0, 0)], [(1400, 1000)], terrain=flat, buildings=footprints((*BLOCK, properties)))[0]
    assert model.scene.buildings.tops()[2] == pytest.approx([metres])
    assert ("1 with neither height nor levels, taken as 10 m" in model.describe()) == (metres == 10)


@pytest.mark.parametrize("height", ["tall", -4, 5000])
def test_a_height_that_is_none_is_refused(flat, height):
    with pytest.raises(InputError, match=f"town.geojson, feature 1: height is '{height}'"):
        loss([(0, 0)], [(1400, 1000)], terrain=flat, buildings=footprints((*BLOCK, {"height": height})))


def test_buildings_somewhere_else_are_refused(flat):
    for file in footprints((9000, 0, 9020, 20, {})), raster("far.tif", np.ones((5, 5)), first=(EAST + 9000, NORTH)):
        with pytest.raises(InputError, match="has no buildings near the places"):
            loss([(0, 0)], [(1400, 1000)], terrain=flat, buildings=file)


def test_a_roof_is_a_candidate(flat):
    model, _, phones = prepared([(0, 0)], [(1400, 1000)], terrain=flat, buildings=footprints((*BLOCK, {})))
    assert model.candidates(phones).distances(places([(1310, 1000)])).min() < 0.01
