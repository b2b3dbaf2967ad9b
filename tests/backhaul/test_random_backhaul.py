"""[backhaul] with the other rules, against enumeration. BACKHAULS=0:300 runs more seeds."""

import os

import pytest
from relaying import Case

from facilityclust import InfeasibleError, evaluate, place


@pytest.mark.parametrize("seed", range(*map(int, os.environ.get("BACKHAULS", "0:18").split(":"))))
def test_the_plan_is_the_best_that_keeps_every_rule(seed, tmp_path):
    case = Case(seed)
    best = case.optimum()
    if best is None:
        with pytest.raises(InfeasibleError):
            place(case.demand, **case.keywords())
        return
    plan = place(case.demand, **case.keywords())
    assert case.judged(plan) == pytest.approx(best)
    if case.goal != "fewest":
        assert plan.value == pytest.approx(abs(best))
    if plan.summary["objective"] == "total":
        assert sum(plan.summary["costs"].values()) == pytest.approx(plan.value)
    if plan.breakdown is not None:
        money = sum(plan.summary["costs"].values())
        assert plan.breakdown.query("case == 'plan'").cost.sum() == pytest.approx(money)
        assert plan.cost_to_serve.total.sum() == pytest.approx(money)

    plan.write(tmp_path)
    again = evaluate(case.demand, tmp_path, **case.keywords())
    assert again.value == pytest.approx(plan.value) and not again.summary["broken_rules"]
    assert "its assignments were kept" in again.summary["remarks"][0]
    assert again.backhaul.equals(plan.backhaul)
    assert list(again.facilities.columns) == list(plan.facilities.columns)
