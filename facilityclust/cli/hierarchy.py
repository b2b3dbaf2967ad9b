"""The levels of a plan with hubs, as the terminal shows them."""

import sys

import numpy as np
from rich.tree import Tree

from facilityclust.cli.text import UNBOUNDED, console, printable, say, show_table
from facilityclust.runtime.arrays import Ints
from facilityclust.study.plan import Plan
from facilityclust.write.levels import arriving, linked, parents
from facilityclust.write.near import NEAR
from facilityclust.write.tables import named_columns
from facilityclust.write.words import figure, label, level_name

MOST_BRANCHES = 30
MOST_LEAVES = 4


def show_hierarchy(plan: Plan) -> None:
    """The tree from the top down, heaviest first. The first level with no room for a line each is listed briefly."""
    solution = plan.solution
    columns = [named_columns(solution, index) for index in range(len(solution.tiers))]
    above = [parents(solution, index) for index in range(len(columns))]
    if solution.problem.demand.periods:
        # The mean that is passed up, in place of the peak, so that the branches add up.
        columns[0]["load"] = np.bincount(linked(solution, 1), arriving(solution, 1, solution.problem.demand.load))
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
        title = f"{solution.problem.levels[index].name or ('hub' if index else '')} {named(index, at)}".lstrip()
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
    if any(tier.row is not None for tier in solution.tiers[1:]):
        say("A facility with several hubs stands under its main one. Every link is in links.csv.")


def show_levels(plan: Plan) -> None:
    levels, tiers = plan.summary["levels"], plan.solution.tiers
    costs = ["legs", *(["fixed"] if any(level["fixed"] for level in levels) else [])]
    figures = {key: [figure(level[key], 7) for level in levels] for key in ("k", *costs)}
    figures["dearest leg"] = [f"{figure(np.fmax.reduce(tier.cost))} {tier.unit}" for tier in tiers]
    show_table({"level": [level_name(level["level"], level["name"]) for level in levels]} | figures, figures=figures)
