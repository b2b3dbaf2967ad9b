"""How long a search may go on: by counted work, which repeats exactly, or by the clock."""

import time
from dataclasses import dataclass, field
from threading import Event

from facilityclust.runtime.compiled import compile_seconds

WORK_PER_SECOND = 1e9
"""A unit of work is about one pair visited: a nanosecond of one core."""
WORK_PER_EFFORT = 3e9
"""What the tuned solvers may spend at an effort of 1: about three seconds of one core."""
OVERTIME_SHARE = 0.1
OVERTIME_SECONDS = 0.3
"""Under a time limit, a step that must be taken may have this share of it on top, or these seconds if they are more."""


def clock() -> float:
    """Seconds, standing still while kernels compile."""
    return time.perf_counter() - compile_seconds()


@dataclass(eq=False)
class Budget:
    """An allowance of `size` units of work or, if `timed`, seconds. Only the main thread spends it."""

    size: float
    timed: bool = False
    interrupted: Event = field(default_factory=Event)
    """Once set, every search winds up with the best that it has."""
    whole: "Budget | None" = None
    effort: float = 1.0
    """Scales how long a search with work to spare goes on after its last gain."""
    spent: float = 0.0
    started: float = field(default_factory=clock)

    @staticmethod
    def for_effort(effort: float, interrupted: Event | None = None) -> "Budget":
        return Budget(effort * WORK_PER_EFFORT, False, interrupted or Event(), effort=effort)

    def spend(self, work: float) -> None:
        self.spent += work
        if self.whole:
            self.whole.spend(work)

    @property
    def left(self) -> float:
        """In the budget's own unit."""
        used = clock() - self.started if self.timed else self.spent
        return 0.0 if self.interrupted.is_set() else max(self.size - used, 0.0)

    @property
    def work_left(self) -> float:
        """What is left as work, roughly so if the budget is timed."""
        return self.left * WORK_PER_SECOND if self.timed else self.left

    @property
    def over(self) -> bool:
        return self.left <= 0

    def extra(self, share: float) -> "Budget":
        """A budget for a step that must run even if this one is spent: a share of its size, on top of it."""
        return Budget(share * self.size, self.timed, self.interrupted, effort=self.effort)

    def side(self, share: float) -> "Budget":
        """For another, smaller search: this share of the time limit or of the effort, and never of more than 1."""
        if self.timed:
            return Budget(share * self.size, True, self.interrupted)
        return Budget.for_effort(share * min(self.effort, 1), self.interrupted)

    @property
    def out_of_time(self) -> bool:
        """Counted work that runs out is no reason to skip a step that matters, but the clock is."""
        return self.interrupted.is_set() or (self.timed and self.over)

    def part(self, share: float) -> "Budget":
        """A budget for one step: a share of what is left. What it does not use stays for later steps."""
        return Budget(share * self.left, self.timed, self.interrupted, self, self.effort)

    def overtime(self, work: float) -> "Budget":
        """This much work whatever is left, as far as a time limit can bear it: for a step that a plan depends on."""
        if not self.timed:
            return Budget(work, False, self.interrupted, self)
        run = self
        while run.whole:
            run = run.whole
        allowed = max(self.left, OVERTIME_SHARE * run.size, OVERTIME_SECONDS)
        return Budget(min(work / WORK_PER_SECOND, allowed), True, self.interrupted, self)

    def at_least(self, work: float) -> "Budget":
        """All that is left or, if that is less than this work, overtime."""
        return self.part(1) if self.work_left >= work else self.overtime(work)

    def aside(self, work: float) -> "Budget":
        """Up to this much work of what is left, for another thread. The caller then spends here what that has spent."""
        size = work / WORK_PER_SECOND if self.timed else work
        return Budget(min(size, self.left), self.timed, self.interrupted, None, self.effort)

    def portion(self, share: float) -> "Budget":
        """As `part`, but a share of the whole size, as far as that much is left."""
        return Budget(min(share * self.size, self.left), self.timed, self.interrupted, self, self.effort)
