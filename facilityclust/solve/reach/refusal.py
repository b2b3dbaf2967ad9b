"""Saying why no plan meets the limit, and what would work."""

from dataclasses import replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

import numpy as np

from facilityclust.arrays import Floats
from facilityclust.errors import InfeasibleError
from facilityclust.search.budget import Budget
from facilityclust.search.cover.radius import radius_of
from facilityclust.solve.reach.arena import Arena
from facilityclust.solve.reach.coverage import allowance, missed_by, required, widest
from facilityclust.solve.reach.fewest import fewest, plenty
from facilityclust.solve.reach.worst import narrowest
from facilityclust.solve.task import Layout, Task

NAMED = 5


def out_of_reach(arena: Arena) -> bool:
    """Whether the target is known to be missed even with every site open."""
    task, floor = arena.task, arena.least_costs
    return floor is not None and bool(task.points.weight[floor > required(task).limit].sum() > allowance(task))


def goal(task: Task) -> str:
    """What the level asks for, as the object of a sentence."""
    share = task.level.share_needed
    return (
        f"{'every row' if share == 1 else f'{100 * share:.6g}% of the weight'} within the limit of {task.level.limit:g}"
    )


def refusal(arena: Arena, layout: Layout | None, proved: bool, enough: Layout | None = None) -> InfeasibleError:
    """`layout` is the best try with the most facilities allowed, or None if any number is.

    `enough` is a layout that meets the target with more of them, if one is known.
    """
    task, budget = arena.task, arena.budget
    # The search for a plan has spent its share, and a cure is worth as much again.
    arena.budget = budget = Budget(budget.size / 2, budget.timed, budget.interrupted)
    level, weight, spare = task.level, task.points.weight, allowance(task)
    limit, floor = required(task).limit, arena.least_costs
    hopeless = out_of_reach(arena)
    if enough is None and not hopeless:
        many = plenty(arena)
        if missed_by(arena, many) <= spare:
            enough = fewest(arena, many, len(layout or ()) + 1, budget.part(0.4))[0]
        elif layout is None:
            layout = many
    if layout is None:
        assert floor is not None
        near = wide = floor
    else:
        wide = arena.paid(widest(arena, layout, budget.part(0.4)).layout if level.objective != "worst" else layout)
        near = wide if spare else arena.paid(narrowest(_without_idle_rows(arena), layout, budget)[0])
    count = "" if layout is None or level.k_max is None else f" with k = {len(layout):,}"
    asked = f"facilities.limit = {limit:g}" + (f" and facilities.target = {level.target:g}" if spare else "")
    if hopeless:
        assert floor is not None
        opening = f"No plan meets {asked}. No site is within the limit of {_rows(task, floor, 'least cost')}."
    else:
        verdict = f"No plan{count} meets {asked}" if proved else f"No plan{count} was found that meets {asked}"
        opening = f"{verdict}. The nearest one leaves out {_rows(task, near, 'cost', floor)}."
    # A search on stand-ins may not find the same plan again, so its cures leave it some room.
    rough = layout is not None and len(weight) > 200 and not arena.whole(limit, len(layout))
    cures, room = [], 1.03 if rough else 1.0
    if np.isfinite(radius := radius_of(near, weight, spare)):
        cures.append(f"facilities.limit = {_rounded(radius * room, ROUND_CEILING)}")
    if enough is not None:
        cures.append(f"facilities.k = {int(len(enough) * room)}")
    if level.objective != "worst" and (share := weight[wide <= limit].sum() / weight.sum()) > 0:
        cures.append(f"facilities.target = {_rounded(share / room, ROUND_FLOOR)}")
    cure = f"Set {', or '.join(cures)}." if cures else "Add a site that reaches them, or give them a weight of 0."
    return InfeasibleError(f"{opening} {cure}")


def _without_idle_rows(arena: Arena) -> Arena:
    """Serving rows without weight must not raise the limit that is suggested."""
    task, counted = arena.task, arena.task.points.weight > 0
    return arena if counted.all() else Arena(replace(task, points=task.points.take(counted)), arena.budget, arena.rng)


def _rows(task: Task, paid: Floats, label: str, floor: Floats | None = None) -> str:
    points = task.points
    beyond = np.flatnonzero((paid > required(task).limit) & (points.weight > 0))

    def named(row: int) -> str:
        cost = f"{label} {paid[row]:.7g}" if np.isfinite(paid[row]) else "unreachable"
        least = "" if floor is None or floor[row] == paid[row] else f"; {floor[row]:.7g} from its cheapest site"
        return f"{points.describe(row)} ({cost}{least})"

    more = f" and {len(beyond) - NAMED:,} more" if len(beyond) > NAMED else ""
    return f"{len(beyond):,} row{'s' * (len(beyond) != 1)}: {', '.join(map(named, beyond[:NAMED]))}{more}"


def _rounded(value: float, rounding: str) -> str:
    """Four digits, on the side where the value still works."""
    return f"{float(Context(4, rounding).create_decimal(repr(float(value)))):.12g}"
