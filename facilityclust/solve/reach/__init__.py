"""Bringing demand within a cost: a limit, the most coverage, or the least worst case."""

from dataclasses import dataclass

import numpy as np

from facilityclust.search.budget import Budget
from facilityclust.solve.task import Cover, Layout, Task


@dataclass(frozen=True, eq=False)
class Secured:
    layout: Layout
    cover: Cover
    """What the search for the lowest total must keep. `layout` keeps it on every row."""
    bound: float | None
    """On the worst case or the coverage, where that is the objective."""
    reason: str
    """Why this many facilities, where k was left open."""


def secure(
    task: Task,
    start: Layout | None,
    ks: tuple[int, int],
    budget: Budget,
    rng: np.random.Generator,
    thorough: bool,
) -> Secured:
    raise NotImplementedError
