"""Any mix of method, cost model, objective and rules ends in a plan that holds, or in a refusal that is true.

COMBINATIONS=0:5000 runs those seeds instead of the usual few, and LARGE_COMBINATIONS the same for large scenarios,
and CHAINS for supply chains.
"""

import os
import re

import numpy as np
import pandas as pd
import pytest
from drawing import draw
from exact import optimum
from exact_chain import chain_optimum
from judging import judge
from judging_chain import judge_chain
from pricing import Uphill

import facilityclust
from facilityclust import InfeasibleError, InputError

SEEDS = range(*map(int, os.environ.get("COMBINATIONS", "0:450:7").split(":")))
LARGE = range(*map(int, os.environ.get("LARGE_COMBINATIONS", "0:12").split(":")))
CHAINS = range(*map(int, os.environ.get("CHAINS", "0:260:13").split(":")))
BOUNDED = {"capacity", "sizes"}
HARD = (43, 131, 218, 1059, 1503)
"""Cases in which the first search breaks a rule or misleads the bound."""
HARD_RULED = (1094, 2448)
"""A back-up that does not match its row, under hubs; and a move that brings a row nearer to another facility."""
REFUSED = (
    r"is more than the \d+ (facilities below|sites)",
    r"is fewer than the \d+ existing",
    r"holds (only \d+|none) of the \d+ sites",
    r"is above the largest capacity",
    r"min_load cannot be held in each of the periods",
)
"""The keys that the draw can set against each other."""


@pytest.mark.parametrize("seed", sorted({*SEEDS, *HARD}))
def test_a_random_scenario_ends_in_a_sound_plan_or_a_true_refusal(seed, put):
    check(seed)


@pytest.mark.parametrize("seed", LARGE)
def test_on_given_sites_a_plan_is_within_half_a_percent_however_many_sites_are_useless(seed, put):
    check(seed, large=True)


@pytest.mark.parametrize("seed", sorted({*SEEDS[::2], *HARD_RULED}))
def test_so_it_does_with_locks_sizes_matches_and_promises(seed, put):
    check(seed, ruled=True)


@pytest.mark.parametrize("seed", LARGE[::2])
def test_so_it_is_with_locks_sizes_matches_and_promises(seed, put):
    check(seed, large=True, ruled=True)


@pytest.mark.parametrize("seed", CHAINS)
def test_so_it_does_with_products_plants_years_and_the_costs_of_facilities(seed, put):
    case = draw(seed, ruled=seed % 5 < 2, chained=True)
    modelled = case.objective == "total" and all("sites" in each.keys or each.plants for each in case.levels)
    plan = _plan(lambda: not modelled or chain_optimum(case) is None)
    if plan is None:
        return
    judge_chain(case, plan)
    _check_stored(plan)
    if modelled and plan.bound is not None and not plan.summary["unserved"]:
        best = chain_optimum(case, plan.facilities.groupby("level").size().tolist())
        assert best is None or plan.bound <= best + 1e-5 * (1 + best), "bound"


def _plan(is_infeasible):
    """None after a refusal, which must be true."""
    try:
        return facilityclust.run("case.toml", plugins=[Uphill])
    except InputError as error:
        assert re.search("|".join(REFUSED), str(error)), f"refused: {error}"
    except InfeasibleError as error:
        # The integer program would leave out a row that these two send different ways.
        torn = "together leave no site" in str(error) and error.rules == {"assign", "match"}
        assert torn or is_infeasible(), f"a plan exists: {error}"
    return None


def _check_stored(plan):
    plan.write("plan")
    assert facilityclust.evaluate("case.toml", "plan", plugins=[Uphill]).value == pytest.approx(plan.value), "evaluate"


def pad(case, count=150):
    """Add sites far from everything, which no good plan uses and the independent program never sees."""
    if case.levels[0].prices.keys["model"] not in ("distance", "delivery") or "within" in case.levels[0].keys:
        return
    sites = pd.read_csv("sites0.csv")
    far = sites.iloc[[0] * count].assign(id=[f"far{number}" for number in range(count)])
    far["x"], far["y"] = case.levels[0].prices.position(np.full((count, 2), 400.0) + np.arange(count)[:, None]).T
    pd.concat([sites, far]).to_csv("sites0.csv", index=False)


def check(seed, *, large=False, ruled=False):
    case = draw(seed, large=large, ruled=ruled)
    if large:
        pad(case)
    # With periods, a hub keeps room for the peaks of all its facilities, which the integer program does not ask.
    unmodelled = case.rows.period.nunique() > 1 and any(level.keys.keys() & BOUNDED for level in case.levels[1:])
    loaded = any(level.keys.keys() & {"min_load", *BOUNDED} for level in case.levels)
    # Nor does it know which facility a row has under coverage, if that may not be its cheapest.
    unmodelled |= bool(case.promises) and case.objective == "coverage" and (loaded or len(case.levels) > 1)
    on_sites = all("sites" in level.keys for level in case.levels) and not unmodelled
    plan = _plan(lambda: not on_sites or optimum(case) is None)
    if plan is None:
        return
    judge(case, plan)
    _check_stored(plan)
    first = case.levels[0]
    costs_decide = first.counts[0] != first.counts[1] and first.sites.fixed_cost.any()
    costs_decide &= "limit" in first.keys or bool(case.promises)
    assert plan.bound is not None or not large or costs_decide or not plan.value, "no bound"
    if on_sites and plan.bound is not None and not plan.summary["unserved"]:
        best = optimum(case, plan.facilities.groupby("level").size().tolist())
        sign = -1 if case.objective == "coverage" else 1
        assert best is None or sign * plan.bound <= sign * best + 1e-5 * (1 + best), "bound"
        if large and best is not None and not (case.objective != "total" and costs_decide):
            assert sign * plan.value <= sign * best + 0.005 * best + 1e-6, "value"
