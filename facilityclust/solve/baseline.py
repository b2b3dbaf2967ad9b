"""What the existing facilities are worth: as they serve the demand today, and as they best could."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from facilityclust.model.assignment import Assignment
from facilityclust.model.listing import some_of
from facilityclust.model.problem import Level, Problem, section_at
from facilityclust.model.solution import Baseline, Solution, Tier
from facilityclust.runtime.arrays import Floats, Ints, sums_by
from facilityclust.runtime.errors import InfeasibleError, InputError
from facilityclust.runtime.progress import doing
from facilityclust.scoring.wording import described
from facilityclust.solve.given import solve_given
from facilityclust.solve.prepare import LevelPlugins
from facilityclust.solve.tier import assignment_of, links_of_tier

SAME_SHARE = 1e-9
"""Shares of a row, or of the volume, that differ by less differ by rounding alone."""


def baselines(
    plan: Solution, level_plugins: Sequence[LevelPlugins], judge: Callable[[str, Solution], Baseline] | None = None
) -> dict[str, Baseline]:
    """They are held to the plan's own rules, but one that breaks them is still valued, with a note.

    A `judge` values each by its name, where the plan's rows are not all of them.
    """
    levels = plan.problem.levels
    current = plan.problem.demand.current
    if not any(level.existing for level in levels):
        return {}
    doing("Valuing the existing facilities")
    problem = replace(plan.problem, levels=tuple(map(_held, levels, plan.tiers)))
    problem, sites = _with_relays(problem, [np.arange(len(level.sites or ())) for level in problem.levels], plan)
    notes = [
        f"{section_at(index)}.existing is not set, so that level stands as in the plan."
        for index, level in enumerate(levels)
        if not (level.existing or level.supply)
    ]
    try:
        found = {"reassigned": _reassigned(problem, level_plugins, sites)}
        if current is not None:
            first, *above = _lines(found["reassigned"])
            # A chain's links were for other loads, which its plants may not have the room for.
            above = [] if levels[0].in_chain else above
            # One facility for each row is a single allocation, whatever the plan may do.
            problem = replace(problem, flows=problem.flows and replace(problem.flows, single=True))
            found["today"] = solve_given(problem, level_plugins, sites, [_today(current, first), *above])
    except (InfeasibleError, InputError) as error:
        names = ["reassigned"] if current is None else ["today", "reassigned"]
        return dict.fromkeys(names, Baseline(np.nan, False, (f"It has no value. {error}", *notes)))
    valued = {name: judge(name, each) if judge else _beside(plan, each) for name, each in found.items()}
    return {name: replace(each, notes=(*each.notes, *notes)) for name, each in valued.items()}


def _held(level: Level, tier: Tier) -> Level:
    """The level with only its existing facilities or, if it has none, with only the plan's."""
    if level.existing:
        direct = tier.site[tier.k :]
        held = replace(level, schedule=None).on_sites(np.append(np.arange(level.existing), direct))
    else:
        held = replace(level.with_figures_of(tier.site), sites=tier.facilities, schedule=tier.open_in)
    held = replace(held, anywhere=False, sites_move=False, below=False)
    return replace(held, existing=level.existing or len(tier.site), max_closures=0)


def _with_relays(problem: Problem, sites: list[Ints], plan: Solution) -> tuple[Problem, list[Ints]]:
    """Existing facilities get the cheapest among all the sites. A level that stands as in the plan has the plan's."""
    first, *hubs = problem.levels
    whole = plan.problem.levels[0]
    if first.backhaul is None or plan.backhaul is None:
        return problem, sites
    if whole.existing:
        offering = replace(whole, backhaul=replace(first.backhaul, given=None))
        return replace(problem, levels=(offering, *hubs)), [np.arange(whole.existing), *sites[1:]]
    first = replace(first, backhaul=replace(first.backhaul, given=plan.backhaul.relays))
    return replace(problem, levels=(first, *hubs)), sites


def _reassigned(problem: Problem, level_plugins: Sequence[LevelPlugins], sites: Sequence[Ints]) -> Solution:
    """Where the load does not fit, every row goes to its best facility all the same."""
    try:
        return solve_given(problem, level_plugins, sites)
    except InfeasibleError:
        roomy = replace(problem, levels=tuple(level.without_loads() for level in problem.levels))
        return solve_given(problem, level_plugins, sites, _lines(solve_given(roomy, level_plugins, sites)))


def _lines(solution: Solution) -> list[Assignment]:
    return [links_of_tier(tier, solution.problem.demand) for tier in solution.tiers]


def _today(current: Ints, best: Assignment) -> Assignment:
    """Each row at its current facility, and each new customer as in the best assignment."""
    old = np.flatnonzero(current >= 0)
    new = current[best.row] < 0
    row = np.append(old, best.row[new])
    order = np.argsort(row, kind="stable")
    facility = np.append(current[old], best.facility[new])
    share = np.append(np.ones(len(old)), best.share[new])
    return Assignment.uncosted(row[order], facility[order], share[order])


def _beside(plan: Solution, baseline: Solution) -> Baseline:
    """Under coverage, serving less shows in the value. Any other value falls by it, which is no saving."""
    points = plan.problem.demand.places
    unlike = []
    if plan.traffic and baseline.traffic:
        if not np.isclose(baseline.traffic.unrouted, plan.traffic.unrouted, 0, SAME_SHARE * plan.traffic.volume):
            volumes = f"{baseline.traffic.unrouted:,.7g} with no route, and the plan {plan.traffic.unrouted:,.7g}"
            unlike.append(f"It leaves a volume of {volumes}, so their values do not compare.")
    elif plan.objective != "coverage":
        more = np.where(points.weight > 0, _unserved(baseline) - _unserved(plan), 0)
        for rows, who, other in (more > SAME_SHARE, "It", "the plan"), (more < -SAME_SHARE, "The plan", "this"):
            if count := int(rows.sum()):
                unlike.append(
                    f"{who} leaves unserved {count:,} {'row' if count == 1 else 'rows'} that {other} serves, so their "
                    f"values do not compare: {some_of(points, np.flatnonzero(rows))}."
                )
    relays = len(baseline.backhaul.relays) if baseline.backhaul else 0
    broken = [f"It counts the cheapest relays found for it: {relays:,}."] if relays else []
    broken += [described(violation, "It") for violation in baseline.violations]
    return Baseline(baseline.value, not unlike, (*unlike, *baseline.remarks, *broken), baseline)


def _unserved(solution: Solution) -> Floats:
    """The share of each row that has no facility."""
    assignment = assignment_of(solution.tiers[0])
    return sums_by(assignment.row, np.where(assignment.facility < 0, assignment.share, 0))
