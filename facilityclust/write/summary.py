"""The contents of summary.json."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from facilityclust import __version__
from facilityclust.model.solution import Solution
from facilityclust.scoring.wording import described
from facilityclust.write.backhaul import backhaul_figures
from facilityclust.write.breakdown import product_costs
from facilityclust.write.closures import closures
from facilityclust.write.figures import covered_share, gap, mean_cost, traffic_figures
from facilityclust.write.folder import GENERATOR, MODEL_FILES, has_breakdown
from facilityclust.write.ledger import counted_levels
from facilityclust.write.levels import added_up, level_figures, plan_costs
from facilityclust.write.lines import rows_in, without_facility
from facilityclust.write.periods import period_figures, worst_first
from facilityclust.write.promises import service_figures
from facilityclust.write.tables import schedule_columns
from facilityclust.write.terms import BASELINES

INTERRUPTED = "The search was interrupted: this is the best plan that it had found."


def summarise(
    solution: Solution, scenario: Mapping[str, Any], seconds: float, notices: Sequence[str]
) -> dict[str, Any]:
    """Plain values that strict JSON can hold."""
    first, levels = solution.tiers[0], level_figures(solution)
    counted = [levels[index] for index in counted_levels(solution)]
    placed = not (np.isnan(first.facilities.x).all() and np.isnan(solution.problem.demand.places.x).all())
    periods = period_figures(solution)
    return {
        "format": 1,
        "rows": solution.problem.demand.rows,
        "unserved": rows_in(solution, first.facility < 0),
        "unserved_reasons": {reason: rows_in(solution, lines) for reason, lines in without_facility(solution).items()},
        "interrupted": solution.interrupted,
        "remarks": [
            *([INTERRUPTED] if solution.interrupted else []),
            *solution.remarks,
            *map(described, solution.violations),
        ],
        "broken_rules": sorted({violation.key for violation in solution.violations}),
        "notices": list(notices),
        "inputs": [each.as_json() for each in solution.problem.readings],
        "objective": solution.objective,
        "value": _figure(solution.value),
        "unit": first.unit,
        "mean_cost": _figure(mean_cost(solution)),
        "cost_description": first.description,
        "bound": _figure(solution.bound),
        "bound_holds_for": None if solution.bound is None else solution.bound_holds_for,
        "gap": gap(solution),
        "fixed_cost": sum(level["fixed"] for level in counted),
        "serving_cost": _figure(sum(level["legs"] for level in counted)),
        "costs": _figures(added_up([level["costs"] for level in counted])),
        "product_costs": _product_costs(solution),
        "k": first.k,
        "k_reason": solution.k_reason,
        "curve": [_tried(solution, k, value) for k, value in solution.curve],
        "method": first.method,
        "covered_share": covered_share(solution),
        "service": service_figures(solution),
        "periods": periods,
        "worst_period": worst_first(periods, solution.objective)[0]["name"] if periods else None,
        "crs": solution.problem.demand.crs if placed else None,
        "seconds": round(seconds, 3),
        "levels": [level | {"legs": _figure(level["legs"]), "costs": _figures(level["costs"])} for level in levels],
        "flows": traffic_figures(solution),
        "backhaul": backhaul_figures(solution),
        "baseline": _baseline(solution),
        "opened": _opened(solution),
        "closed": _closed(solution),
        # TOML has inf and nan, but JSON has not, so such a setting becomes text.
        "scenario": json.loads(json.dumps(dict(scenario), default=str), parse_constant=str),
        "generator": GENERATOR,
        "version": __version__,
        "files": [],
        MODEL_FILES: {},
    }


def _baseline(solution: Solution) -> dict[str, Any] | None:
    if not (found := solution.baselines()):
        return None
    values, savings = dict.fromkeys(BASELINES), dict.fromkeys(BASELINES)
    notes = {name: list[str]() for name in BASELINES}
    costs = dict.fromkeys(BASELINES)
    by_product = dict.fromkeys(BASELINES)
    for name, baseline in found.items():
        if baseline.solution is not None:
            costs[name] = _figures(plan_costs(baseline.solution))
            by_product[name] = _product_costs(baseline.solution)
        values[name], notes[name] = _figure(baseline.value), list(baseline.notes)
        if baseline.comparable:
            change = solution.value - baseline.value
            change = 0.0 if abs(change) <= 1e-12 * abs(solution.value) else change
            savings[name] = _figure(change if solution.objective == "coverage" else 0.0 - change)
    return values | {"savings": savings, "notes": notes, "costs": costs, "product_costs": by_product}


def _product_costs(solution: Solution) -> dict[str, dict[str, float | None]]:
    products = product_costs(solution) if has_breakdown(solution.problem) else {}
    return {name: _figures(costs) for name, costs in products.items()}


def _opened(solution: Solution) -> list[dict[str, Any]]:
    """Under a horizon: each new facility, with the first period in which it is open."""
    found = []
    for index, tier in enumerate(solution.tiers):
        if tier.open_in is not None:
            opens = schedule_columns(solution, index)["opens"][: tier.k]
            pairs = zip(tier.facilities.ids[: tier.k], opens, strict=True)
            found += [{"level": index + 1, "id": name, "period": period} for name, period in pairs if period]
    return found


def _closed(solution: Solution) -> list[dict[str, Any]]:
    found = []
    for index, places, periods, _ in closures(solution):
        for at, name in enumerate(places.ids):
            when = {} if periods is None else {"period": periods[at]}
            found.append({"level": index + 1, "id": name} | when)
    return found


def _tried(solution: Solution, k: int, value: float) -> dict[str, Any]:
    share = {"covered_share": _figure(solution.shares.get(k))} if solution.shares else {}
    return {"k": int(k), "value": _figure(value), **share}


def _figures(values: Mapping[str, float]) -> dict[str, float | None]:
    return {name: _figure(value) for name, value in values.items()}


def _figure(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None
