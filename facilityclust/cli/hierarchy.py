"""The levels of a plan with hubs or plants, as the terminal shows them."""

import sys

import numpy as np
from rich.tree import Tree

from facilityclust.cli.text import UNBOUNDED, console, printable, say, show_table
from facilityclust.runtime.arrays import Ints
from facilityclust.study.plan import Plan
from facilityclust.write.ledger import loads_of
from facilityclust.write.levels import parents
from facilityclust.write.near import NEAR
from facilityclust.write.tables import named_columns
from facilityclust.write.terms import TERMS
from facilityclust.write.words import figure, label, level_name

MOST_BRANCHES = 30
MOST_LEAVES = 4


def show_hierarchy(plan: Plan) -> None:
    """The tree from the top down, heaviest first. The first level with no room for a line each is listed briefly."""
    solution = plan.solution
    columns = [named_columns(solution, index) for index in range(len(solution.tiers))]
    above = [parents(solution, index)[: tier.k] for index, tier in enumerate(solution.tiers)]
    periods = solution.problem.demand.period_count
    if solution.problem.demand.periods:
        # The mean that is passed up, in place of the peak, so that the branches add up.
        for index, own in enumerate(columns):
            own["load"] = loads_of(solution, index).sum(axis=(0, 1)) / periods
    lines = np.cumsum([len(own["id"]) for own in reversed(columns)])
    lowest = len(columns) - max(int((lines <= MOST_BRANCHES).sum()), 1)

    def under(index: int, hub: int) -> Ints:
        own = np.flatnonzero(above[index] == hub)
        return own[np.argsort(-columns[index]["load"][own], kind="stable")]

    def named(index: int, at: int) -> str:
        own = columns[index]
        name, near = (own[column][at] if column in own else None for column in ("name", NEAR))
        return label(name, own["id"][at], near)

    def branch(index: int, at: int) -> Tree:
        level = solution.problem.levels[index]
        kind = level.name or ("hub" if index else "")
        if level.supply:
            kind = "" if "plant" in named(index, at).casefold() else "plant"
        title = f"{kind} {named(index, at)}".lstrip()
        text = f"{title}, load {figure(columns[index]['load'][at])}"
        below = under(index - 1, at) if index else np.empty(0, np.int64)
        if index == lowest and len(below):
            more = f" and {len(below) - MOST_LEAVES:,} more" if len(below) > MOST_LEAVES else ""
            text += f": {', '.join(named(index - 1, each) for each in below[:MOST_LEAVES])}{more}"
        tree = Tree(printable(text))
        tree.children = [branch(index - 1, each) for each in below] if index > lowest else []
        return tree

    top = under(len(columns) - 1, -1)
    for at in top[:MOST_BRANCHES]:
        console(sys.stdout, UNBOUNDED).print(branch(len(columns) - 1, at))
    if len(top) > MOST_BRANCHES:
        say(f"These are the {MOST_BRANCHES} with the most load. All {len(top):,} are in facilities.csv.")
    if solution.problem.levels[-1].supply:
        say("A facility stands under its main supplier, though it may have several. Every link is in links.csv.")
    elif any(tier.row is not None for tier in solution.tiers[1:]):
        say("A facility with several hubs stands under its main one. Every link is in links.csv.")


def show_levels(plan: Plan) -> None:
    levels, tiers = plan.summary["levels"], plan.solution.tiers
    figures = {key: [figure(level[key], 7) for level in levels] for key in ("k", "legs")}
    for term in (term for term in TERMS if term not in ("serving", "links")):
        if any(level["costs"].get(term) for level in levels):
            figures[term] = [figure(level["costs"].get(term) or 0, 7) for level in levels]
    figures["dearest leg"] = [f"{figure(np.fmax.reduce(tier.cost, initial=np.nan))} {tier.unit}" for tier in tiers]
    show_table({"level": [level_name(level["level"], level["name"]) for level in levels]} | figures, figures=figures)
