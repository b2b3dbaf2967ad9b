"""A plan, as the terminal shows it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from facilityclust.cli.alternatives import best_runners_up, show_baselines
from facilityclust.cli.backhaul import show_hops
from facilityclust.cli.headlines import headlines
from facilityclust.cli.hierarchy import show_hierarchy, show_levels
from facilityclust.cli.money import share_text, show_costs, show_timeline
from facilityclust.cli.text import say, show_table
from facilityclust.model.problem import Demand
from facilityclust.model.solution import Solution
from facilityclust.study.plan import Plan
from facilityclust.write.figures import capacities
from facilityclust.write.lines import by_line, rows_in, without_facility
from facilityclust.write.near import near_names
from facilityclust.write.periods import worst_first
from facilityclust.write.readings import reading_line
from facilityclust.write.sentences import value_name
from facilityclust.write.tables import facility_columns
from facilityclust.write.timeline import has_horizon
from facilityclust.write.words import counted, figure

MOST_FACILITIES = 20
MOST_PERIODS = 12
MOST_IDS = 3
CURVE_NEIGHBOURS = 3


def show_plan(plan: Plan, folder: Path, written: Sequence[Path]) -> None:
    solution = plan.solution
    say(*map(reading_line, plan.summary["inputs"]), "")
    if lines := unserved_lines(solution.problem.demand, solution):
        say(*lines, "")
    _show_facilities(plan)
    show_hops(solution)
    if (level := solution.problem.levels[0]).k_min != level.k_max:
        say("", solution.k_reason)
        _show_curve(plan)
    if has_horizon(plan.summary):
        show_timeline(plan.summary)
    else:
        _show_periods(plan)
    if len(solution.tiers) > 1:
        say("")
        show_hierarchy(plan)
        say("")
        show_levels(plan)
    say("", *headlines(plan), *plan.summary["remarks"])
    show_costs(plan.summary)
    show_baselines(plan)
    say(f"Wrote {', '.join(path.name for path in written)} to {folder}.", *notices_lines(plan.summary["notices"]))


def notices_lines(notices: Sequence[str]) -> list[str]:
    """A reminder at the end, since notices are told as they arise and may have scrolled away."""
    if not notices:
        return []
    what = "notice" if len(notices) == 1 else f"{len(notices):,} notices"
    return [f"Read the {what} above before you rely on this."]


def unserved_lines(demand: Demand, solution: Solution | None = None) -> list[str]:
    """How many rows go unserved, and for each reason the first few. With no solution, those that have no position."""
    unserved = without_facility(solution) if solution else demand.unplaced
    if not (reasons := {reason: lines for reason, lines in unserved.items() if len(lines)}):
        return []
    every, tier = np.concatenate(list(reasons.values())), solution.tiers[0] if solution else None
    count = rows_in(solution, every) if solution else demand.rows_in(every)
    weight = by_line(tier, demand.places.weight) if tier else demand.places.weight
    part = figure(100 * weight[every].sum() / weight.sum(), 3)
    lines = [f"Unserved: {figure(count, 7)} of {counted(demand.rows, 'row')}, {part}% of the weight."]
    for reason, own in reasons.items():
        rows = own if tier is None or tier.row is None else tier.row[own]
        ids, others = (
            ", ".join(map(demand.places.describe, rows[:MOST_IDS])),
            demand.rows_in(rows) - len(rows[:MOST_IDS]),
        )
        lines.append(f"  {reason}: {ids}{f' and {others:,} more' if others else ''}")
    return lines


def _show_facilities(plan: Plan) -> None:
    columns = facility_columns(plan.solution)
    count = len(columns["id"])
    shown = np.arange(count)
    if count > MOST_FACILITIES:
        shown = np.argsort(-columns["weight"], kind="stable")[:MOST_FACILITIES]
    names = {"facility": "id"} | ({"name": "name"} if "name" in columns else {})
    names |= {"size": "size"} if plan.solution.problem.levels[0].sizes else {}
    cells = {header: [str(value or "") for value in columns[key][shown]] for header, key in names.items()}
    if (near := near_names(plan.solution, 0, shown)) is not None:
        cells["where"] = [f"near {name}" for name in near]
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
    figures |= {"volume through": "load"} if plan.solution.traffic else {}
    if capacities(plan.solution) is not None:
        columns["utilisation"] *= 100
        figures |= {"capacity": "capacity", "% full": "utilisation"}
    figures |= {"hops": "hops"} if level.backhaul and level.backhaul.fibre else {}
    figures |= {"fixed cost": "fixed_cost"} if level.has_fixed_costs else {}
    cells |= {header: [figure(value) for value in columns[key][shown]] for header, key in figures.items()}
    if level.discount is not None:
        cells |= {key: [name or "" for name in columns[key][shown]] for key in ("opens", "closes")}
    if level.existing:
        cells[""] = list(columns["status"][shown])
    others, legend = best_runners_up(plan, shown)
    show_table(cells | others, figures=["x", "y", *figures, *list(others)[1:]])
    say(*legend)
    if plan.solution.problem.demand.periods:
        say(f"Rows and weight are means over the periods{'; load is the peak' if level.loaded else ''}.")
    if count > len(shown):
        say(f"These are the {len(shown)} with the most weight. All {count:,} are in facilities.csv.")


def _show_periods(plan: Plan) -> None:
    """Every period, or the worst of many, in their own order."""
    summary = plan.summary
    if not (periods := summary["periods"]):
        return
    ranked = worst_first(periods, summary["objective"])[:MOST_PERIODS]
    shown, limited = [period for period in periods if period in ranked], summary["covered_share"] is not None
    keys = {"rows": "rows", "weight": "weight", value_name(summary): "value"}
    figures = {header: [figure(period[key], 7) for period in shown] for header, key in keys.items()}
    figures |= {"covered": [share_text(period["covered_share"]) for period in shown]} if limited else {}
    say("")
    show_table({"period": [period["name"] for period in shown]} | figures, figures=figures)
    if len(shown) < len(periods):
        say(f"These are the {len(shown)} worst. All {len(periods):,} periods are in summary.json.")
    why = f"{share_text(ranked[0]['covered_share'])} of its weight covered" if limited else "the highest cost"
    say(f"The worst period is '{ranked[0]['name']}', with {why}.")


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
    if shares := plan.solution.shares:
        if plan.solution.objective != "total" and not plan.solution.problem.levels[0].priced:
            name = value_name(plan.summary)
            figures = {"k": figures["k"], name: figures["total cost"]}
        header = "covered in the worst period" if plan.solution.problem.demand.periods else "covered"
        figures[header] = [share_text(shares.get(int(k))) for k in ks[near]]
    show_table(figures | {"": ["chosen" if k == plan.k else "" for k in ks[near]]}, figures=figures)
    if len(ks[near]) < len(ks):
        say(f"All {len(ks):,} values of k that were tried are in summary.json.")
