"""Sizes and promises on more rows than the general solver takes whole."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from facilityclust import place

CENTRES = np.array([[0, 0], [100, 0], [0, 100], [100, 100]])


@pytest.mark.parametrize("count", [600, 6000], ids=["merged", "aggregated"])
def test_each_town_gets_the_size_that_holds_it(rng, count):
    """Two towns have 40% of the rows each and two 10%, and the promise reaches no town from another."""
    town = np.repeat(np.arange(4), np.array([4, 4, 1, 1]) * count // 10)
    rows = pd.DataFrame(rng.normal(CENTRES[town], 3), columns=["x", "y"])
    sites = pd.DataFrame(np.vstack([CENTRES, CENTRES + 15, [[50, 50]]]), columns=["x", "y"])
    sizes = [
        {"name": "small", "capacity": 0.15 * count, "fixed_cost": 20 * count},
        {"name": "large", "capacity": 0.6 * count, "fixed_cost": 30 * count},
    ]
    plan = place(
        rows, sites=sites, crs="planar", rate=1, sizes=sizes, service=[{"limit": 30, "target": 0.95}], effort=0.3
    )
    found = dict(zip(plan.facilities.id, plan.facilities["size"], strict=True))
    assert found == {"1": "large", "2": "large", "3": "small", "4": "small"}
    assert plan.value == pytest.approx(100 * count + cdist(rows, CENTRES).min(axis=1).sum())
    assert plan.summary["service"][0]["without"]["gain"] > 0
