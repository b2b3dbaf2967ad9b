"""Any mix of method, cost model, objective and rules ends in a plan that holds, or in a refusal that is true.

COMBINATIONS=0:5000 runs those seeds instead of the usual few.
"""

import os
import re

import pytest
from drawing import draw
from exact import optimum
from judging import judge
from pricing import Uphill

import facilityclust
from facilityclust import InfeasibleError, InputError

SEEDS = range(*map(int, os.environ.get("COMBINATIONS", "0:450:5").split(":")))
HARD = (43, 131, 218, 1059, 1503)
"""Cases in which the first search breaks a rule or misleads the bound."""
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


def check(seed):
    case = draw(seed)
    # With periods, a hub keeps room for the peaks of all its facilities, which the integer program does not ask.
    by_peaks = case.rows.period.nunique() > 1 and any("capacity" in level.keys for level in case.levels[1:])
    on_sites = all("sites" in level.keys for level in case.levels) and not by_peaks
    try:
        plan = facilityclust.run("case.toml", plugins=[Uphill])
    except InputError as error:
        assert re.search("|".join(REFUSED), str(error)), f"refused: {error}"
        return
    except InfeasibleError as error:
        assert not on_sites or optimum(case) is None, f"a plan exists: {error}"
        return
    judge(case, plan)
    plan.write("plan")
    assert facilityclust.evaluate("case.toml", "plan", plugins=[Uphill]).value == pytest.approx(plan.value), "evaluate"
    if on_sites and plan.bound is not None and not plan.summary["unserved"]:
        best = optimum(case, plan.facilities.groupby("level").size().tolist())
        sign = -1 if case.objective == "coverage" else 1
        assert best is None or sign * plan.bound <= sign * best + 1e-5 * (1 + best), "bound"
