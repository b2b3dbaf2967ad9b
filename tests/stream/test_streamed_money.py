import numpy as np
import pytest

import facilityclust
from facilityclust.study.keywords import job_of_keywords

BANDS = [{"up_to": 10, "per_weight": 1}, {"per_weight": 2, "per_weight_distance": 0.1}]


@pytest.fixture
def rows(tiny_parts, towns, put):
    towns = towns.dropna()
    put("rows.csv", towns.to_csv(index=False))
    put("sites.csv", towns[["id", "x", "y"]][:20].to_csv(index=False))
    return towns


def streams(**keys):
    return job_of_keywords("place()", "rows.csv", {"crs": "planar", "k": 3} | keys, ()).survey is not None


def test_a_tariff_with_no_minimum_streams_and_its_value_is_exact(rows):
    keys = {"weight": "w", "sites": "sites.csv", "cost": {"model": "tariff", "bands": BANDS}}
    assert streams(**keys)
    plan = facilityclust.place("rows.csv", crs="planar", k=3, **keys)
    far = np.min([np.hypot(rows.x - site.x, rows.y - site.y) for site in plan.facilities.itertuples()], axis=0)
    assert plan.value == pytest.approx(np.where(far <= 10, 1, 2 + 0.1 * far) @ rows.w)


@pytest.mark.parametrize(
    "keys", [{"cost": {"model": "tariff", "bands": BANDS, "minimum": 5}}, {"weight": ["w", "pallets"]}]
)
def test_what_needs_all_the_rows_is_read_whole(rows, keys):
    assert not streams(**keys)
