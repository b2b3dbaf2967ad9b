"""The town near a position, and the cache that its table is kept in."""

import numpy as np
import pytest
from pyproj import Geod

from facilityclust.atlas.cache import atlas_folder, kept_table
from facilityclust.atlas.centres import country_centred_at
from facilityclust.atlas.towns import nearest_disc, nearest_towns, town_discs
from facilityclust.runtime.arrow import texts


@pytest.mark.parametrize("town, lon, lat", [
    ("Bismarck", -100.784, 46.808), ("Timbuktu", -3.007, 16.773),
    ("Warsaw", 21.04, 52.19), ("Chicago", -87.70, 41.92), ("New York City", -73.95, 40.65), ("Paris", 2.29, 48.84),
    ("Newark", -74.17, 40.73), ("Yokohama", 139.64, 35.44), ("Labasa", -179.9, -16.4),
])  # fmt: skip
def test_a_district_is_named_for_its_city_and_a_neighbour_for_itself(town, lon, lat):
    assert nearest_towns([lon], [lat]) == [town]


def test_the_search_by_latitude_misses_no_nearer_town(rng):
    towns = town_discs()
    everywhere = np.ones(len(towns.lon))
    for lon, lat in [(0, 90), (0, -90), *rng.uniform([-180, -90], [180, 90], (4, 2))]:
        km = Geod(ellps="WGS84").inv(towns.lon, towns.lat, lon * everywhere, lat * everywhere)[2] / 1000
        outside = np.maximum(km - towns.radius_km, 0)
        assert outside[nearest_disc(towns, lon, lat)] == pytest.approx(outside.min(), rel=0.01)


@pytest.mark.parametrize("country, lon, lat", [
    ("Germany", 10.4515, 51.1657), ("United States", -95.71, 37.09), (None, -120, 45), (None, -3.703, 40.417),
])  # fmt: skip
def test_the_middle_of_a_country_is_known_and_its_capital_is_not_taken_for_it(country, lon, lat):
    assert country_centred_at(lon, lat) == country


@pytest.fixture
def builds(tmp_path, monkeypatch):
    """Reads a kept table from a cache of its own, and says how often it has been built."""
    monkeypatch.setenv("FACILITYCLUST_CACHE_DIR", str(tmp_path / "cache"))
    calls = []

    def build():
        calls.append(1)
        return {"name": texts(["Ash", "Elm"])}

    def read():
        assert kept_table("trees", "geonamescache", build).to_pydict() == {"name": ["Ash", "Elm"]}
        return len(calls)

    return read


@pytest.mark.parametrize("damage", [lambda data: data[:0], lambda data: data[:99], lambda d: d.replace(b"Ash", b"Oak")])
def test_a_table_is_built_once_and_again_when_damaged(builds, damage):
    assert [builds(), builds()] == [1, 1]
    (file,) = atlas_folder().iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert [builds(), builds()] == [2, 2]


def test_new_data_replaces_the_old_table(builds, monkeypatch):
    builds()
    monkeypatch.setattr("geonamescache.__version__", "99")
    assert builds() == 2 and len(list(atlas_folder().iterdir())) == 1


def test_a_cache_that_cannot_be_written_does_no_harm(builds, tmp_path):
    (tmp_path / "cache").write_text("a file, not a folder")
    assert [builds(), builds()] == [1, 2]
