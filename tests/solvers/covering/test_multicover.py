"""Promises that decide k, beside scipy's exact set multicover."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import LinearConstraint, milp
from scipy.sparse import block_array, diags_array
from scipy.spatial.distance import cdist

from facilityclust import place

ROWS = 450
"""Too many for the general solver to follow, so the plan is the covering search's own."""


def drawn(seed):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(rng.uniform(0, 100, (ROWS, 2)), columns=["x", "y"]).assign(weight=rng.integers(1, 9, ROWS))
    sites = pd.DataFrame(rng.uniform(0, 100, (45, 2)), columns=["x", "y"])
    return rows, sites, cdist(rows[["x", "y"]], sites)


def fewest(costs, weight, promises):
    """With a variable for each site, and one for each row of each promise."""
    count = len(promises)
    blocks, least = [], []
    for at, each in enumerate(promises):
        own = [None] * count
        near = (costs <= each["limit"]).astype(float)
        blocks.append([near, *own[:at], diags_array(np.full(ROWS, -float(each["times"]))), *own[at + 1 :]])
        blocks.append([None, *own[:at], weight[None].astype(float), *own[at + 1 :]])
        least += [np.zeros(ROWS), [each["target"] * weight.sum()]]
    price = np.append(np.ones(costs.shape[1]), np.zeros(count * ROWS))
    kept = LinearConstraint(block_array(blocks), lb=np.concatenate(least))
    return round(milp(price, constraints=kept, integrality=np.ones(len(price)), bounds=(0, 1)).fun)


@pytest.mark.parametrize(
    ("seed", "promises"),
    [
        (0, [{"limit": 36, "times": 2, "target": 1}]),
        (1, [{"limit": 42, "times": 3, "target": 1}]),
        (2, [{"limit": 45, "times": 2, "target": 1}, {"limit": 18, "times": 1, "target": 0.7}]),
    ],
)
def test_the_plan_has_the_fewest_facilities_and_no_swap_lowers_its_total(seed, promises):
    rows, sites, costs = drawn(seed)
    weight = rows.weight.to_numpy()
    plan = place(rows, sites=sites, crs="planar", service=promises, effort=0.2)
    opened = plan.facilities.id.to_numpy(int) - 1

    def keeps(own):
        covered = ((costs[:, own] <= each["limit"]).sum(axis=1) >= each["times"] for each in promises)
        return all(weight @ rows >= each["target"] * weight.sum() for rows, each in zip(covered, promises, strict=True))

    assert keeps(opened) and plan.k == fewest(costs, weight, promises)
    swaps = (np.append(np.delete(opened, slot), site) for slot in range(plan.k) for site in range(len(sites)))
    totals = [weight @ costs[:, own].min(axis=1) for own in swaps if len(set(own)) == plan.k and keeps(own)]
    assert plan.bound <= plan.value == pytest.approx(min(totals))
