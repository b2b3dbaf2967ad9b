"""A plan, as the terminal shows it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from facilityclust.arrays import Ints
from facilityclust.cli.headlines import headlines
from facilityclust.cli.text import counted, figure, say, show_table
from facilityclust.model.places import Places
from facilityclust.model.solution import Tier
from facilityclust.plan import Plan
from facilityclust.write.lines import by_line, rows_in, without_facility
from facilityclust.write.tables import facility_columns

MOST_FACILITIES = 20
MOST_IDS = 3
CURVE_NEIGHBOURS = 3


def show_plan(plan: Plan, folder: Path, written: Sequence[Path]) -> None:
    solution = plan.solution
    if lines := unserved_lines(solution.problem.demand.places, without_facility(solution), solution.tiers[0]):
        say(*lines, "")
    _show_facilities(plan)
    if (level := solution.problem.levels[0]).k_min != level.k_max:
        say("", solution.k_reason)
        _show_curve(plan)
    say("", *headlines(plan), *plan.summary["remarks"])
    say(f"Wrote {', '.join(path.name for path in written)} to {folder}.")


def unserved_lines(demand: Places, unserved: Mapping[str, Ints], tier: Tier | None = None) -> list[str]:
    """How many rows go unserved, and for each reason the first few. With a tier, `unserved` holds its lines."""
    reasons = {reason: rows for reason, rows in unserved.items() if len(rows)}
    if not reasons:
        return []
    every = np.concatenate(list(reasons.values()))
    count, weight = (rows_in(tier, every), by_line(tier, demand.weight)) if tier else (len(every), demand.weight)
    percent = figure(100 * weight[every].sum() / weight.sum(), 3)
    lines = [f"Unserved: {figure(count, 7)} of {counted(len(demand), 'row')}, {percent}% of the weight."]
    for reason, own in reasons.items():
        rows = own if tier is None or tier.row is None else tier.row[own]
        ids = ", ".join(map(demand.describe, rows[:MOST_IDS]))
        more = f" and {len(rows) - MOST_IDS:,} more" if len(rows) > MOST_IDS else ""
        lines.append(f"  {reason}: {ids}{more}")
    return lines


def _show_facilities(plan: Plan) -> None:
    columns = facility_columns(plan.solution)
    count = len(columns["id"])
    shown = np.arange(count)
    if count > MOST_FACILITIES:
        shown = np.argsort(-columns["weight"], kind="stable")[:MOST_FACILITIES]
    names = {"facility": "id"} | ({"name": "name"} if "name" in columns else {})
    cells = {header: [str(value or "") for value in columns[key][shown]] for header, key in names.items()}
    if not np.isnan(columns["x"]).all():
        cells |= {axis: ["-" if np.isnan(at) else f"{at:.7g}" for at in columns[axis][shown]] for axis in ("x", "y")}
    figures = {
        "rows": "count",
        "weight": "weight",
        f"mean {plan.unit}": "mean_cost",
        f"max {plan.unit}": "max_cost",
    }
    level = plan.solution.problem.levels[0]
    figures |= {"load": "load"} if level.loaded else {}
    if "capacity" in columns:
        columns["utilisation"] *= 100
        figures |= {"capacity": "capacity", "% full": "utilisation"}
    figures |= {"fixed cost": "fixed_cost"} if level.priced else {}
    cells |= {header: [figure(value) for value in columns[key][shown]] for header, key in figures.items()}
    if level.existing:
        cells[""] = ["existing" if old else "new" for old in columns["existing"][shown]]
    show_table(cells, figures=["x", "y", *figures])
    if count > len(shown):
        say(f"These are the {len(shown)} with the most weight. All {count:,} are in facilities.csv.")


def _show_curve(plan: Plan) -> None:
    """The chosen k among the nearest that were tried, with what each facility added since the last saves."""
    curve = sorted(plan.solution.curve)
    if len(curve) < 2:
        return
    ks, values = np.array(curve).T
    saved = np.append(np.nan, (values[:-1] - values[1:]) / np.diff(ks))
    at = int(np.searchsorted(ks, plan.k))
    near = slice(max(at - CURVE_NEIGHBOURS, 0), at + CURVE_NEIGHBOURS + 1)
    figures = {
        "k": [figure(k) for k in ks[near]],
        "total cost": [figure(value, 7) for value in values[near]],
        "saved per added facility": [figure(value) for value in saved[near]],
    }
    show_table(figures | {"": ["chosen" if k == plan.k else "" for k in ks[near]]}, figures=figures)
    if len(ks[near]) < len(ks):
        say(f"All {len(ks):,} values of k that were tried are in summary.json.")
