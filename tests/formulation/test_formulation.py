"""The formulation and its relaxation, against brute force and scipy's linprog."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, milp

from facilityclust.constraints.capacity import Capacity
from facilityclust.formulation.data import DiscreteLevel, OfferedSizes, Pairs, Points
from facilityclust.formulation.highs import solve_mip
from facilityclust.formulation.mip import Term
from facilityclust.formulation.model import Formulation
from facilityclust.formulation.relaxation import Relaxation
from facilityclust.runtime.budget import Budget


def level_of(costs, capacity, single_source=False):
    site, point = np.nonzero(np.isfinite(costs))
    return DiscreteLevel(
        np.arange(len(costs)), Pairs(site, point, costs[site, point]), single_source, capacity=capacity
    )


def stated(points, tables, capacities, fixed_costs, single_source=False):
    """Fixed costs and serving costs, with a capacity for each site of each level."""
    model = Formulation(points, [level_of(*each, single_source) for each in zip(tables, capacities, strict=True)])
    objective = []
    for level, capacity, fixed in zip(model.levels, capacities, fixed_costs, strict=True):
        Capacity(capacity).add_to(level)
        objective += [*level.serving_cost(), Term(0, level.open, fixed)]
    return model, model.program.minimising(objective)


def relaxed(matrix, core=None, work=np.inf):
    relaxation = Relaxation(matrix, np.ones(len(matrix.cost), bool) if core is None else core)
    relaxation.solve(Budget(work))
    return relaxation


@pytest.mark.parametrize("seed", range(12))
def test_single_source_location_over_periods_is_that_of_brute_force(seed):
    rng = np.random.default_rng(seed)
    costs, fixed = rng.uniform(1, 9, (3, 6)), rng.uniform(0, 20, 3)
    load, period, capacity = rng.integers(1, 6, 6) * 1.0, np.arange(6) % 2, rng.integers(2, 9, 3) * 1.0
    best = np.inf
    for site in map(np.array, product(range(3), repeat=6)):
        if all((np.bincount(site, load * (period == each), 3) <= capacity).all() for each in range(2)):
            best = min(best, costs[site, np.arange(6)].sum() + fixed[np.unique(site)].sum())
    _, matrix = stated(Points(np.ones(6), load, period, 2), [costs], [capacity], [fixed], single_source=True)
    assert solve_mip(matrix, Budget(np.inf)).bound == pytest.approx(best)


@pytest.mark.parametrize("seed", range(6))
def test_sifting_from_a_small_core_ends_at_the_linear_optimum_and_never_passes_it(seed):
    rng = np.random.default_rng(seed)
    capacity = np.append(40.0, rng.uniform(3, 9, 9))
    model, matrix = stated(Points(np.ones(40)), [rng.uniform(1, 9, (10, 40))], [capacity], [rng.uniform(5, 30, 10)])
    rows = LinearConstraint(matrix.rows, matrix.row_lower, matrix.row_upper)
    optimum = milp(matrix.cost, constraints=rows, bounds=(matrix.lower, matrix.upper)).fun
    core = np.ones(len(matrix.cost), bool)
    core[model.first.serve] = model.first.pairs.site == 0
    assert relaxed(matrix, core).bound == pytest.approx(optimum)
    cut_short = relaxed(matrix, core, work=1)
    assert not cut_short.solved and -np.inf < cut_short.bound < optimum


def test_the_relaxation_pays_for_whole_facilities():
    # Five units need three sites of 2, not two and a half.
    _, matrix = stated(Points(np.ones(5)), [np.zeros((4, 5))], [np.full(4, 2.0)], [10.0])
    assert relaxed(matrix).bound == pytest.approx(30)


def test_points_that_may_be_left_out_need_no_room():
    points = Points(np.ones(5), optional=np.arange(5) > 1)
    _, matrix = stated(points, [np.zeros((4, 5))], [np.full(4, 2.0)], [10.0])
    assert solve_mip(matrix, Budget(np.inf)).bound == pytest.approx(10)


def sized(points, costs, capacity, fixed):
    """Each site in each size. `capacity` and `fixed` are sites × sizes."""
    sizes = OfferedSizes(np.arange(len(costs)).repeat(capacity.shape[1]), np.arange(capacity.size))
    model = Formulation(points, [replace(level_of(costs, np.inf, single_source=True), sizes=sizes)])
    Capacity(capacity.ravel()).add_to(model.first)
    return model.program.minimising([*model.first.serving_cost(), Term(0, model.first.open_as, fixed.ravel())])


@pytest.mark.parametrize("seed", range(20))
def test_sizes_over_periods_are_those_of_brute_force(seed):
    rng = np.random.default_rng(seed)
    costs, load, period = rng.uniform(1, 9, (2, 9)), rng.integers(1, 6, 9) * 1.0, np.arange(9) % 2
    capacity = np.sort(rng.uniform(2, 20, (2, 3)))
    fixed = np.sort(rng.uniform(0, 20, (2, 3)))
    best = np.inf
    for site in map(np.array, product(range(2), repeat=9)):
        peak = np.max([np.bincount(site, load * (period == each), 2) for each in range(2)], axis=0)
        cheapest_size = np.where(capacity >= peak[:, None], fixed, np.inf).min(axis=1)
        best = min(best, costs[site, np.arange(9)].sum() + cheapest_size[peak > 0].sum())
    matrix = sized(Points(np.ones(9), load, period, 2), costs, capacity, fixed)
    assert solve_mip(matrix, Budget(np.inf)).bound == pytest.approx(best)


def test_the_relaxation_pays_in_full_for_the_size_that_a_site_needs():
    """Each site has six points to itself. Without cuts, a quarter of the large size would hold them."""
    costs = np.where(np.arange(12) // 6 == np.arange(2)[:, None], 0.0, 100.0)
    matrix = sized(Points(np.ones(12)), costs, np.tile([4.0, 12.0], (2, 1)), np.tile([1.0, 5.0], (2, 1)))
    assert relaxed(matrix).bound == pytest.approx(2 * 5)
