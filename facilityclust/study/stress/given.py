"""A stored plan's facilities among the sites of one scenario, to be valued even where the load no longer fits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from facilityclust.model.problem import Problem
from facilityclust.model.solution import Solution
from facilityclust.read.stored.plan import Stored
from facilityclust.runtime.arrays import Ints
from facilityclust.runtime.errors import InfeasibleError
from facilityclust.solve.given import solve_given
from facilityclust.stream.solve import given_streamed
from facilityclust.study.evaluation import AFRESH, KEPT, with_given
from facilityclust.study.evaluation.assignment import Assigner
from facilityclust.study.job import Job


@dataclass(frozen=True, eq=False)
class GivenPlan:
    """The fields after `stored` are what `with_given` returns."""

    job: Job
    stored: Stored
    problem: Problem
    facilities: Sequence[Ints | None]
    remarks: Sequence[str]
    unchanged: bool

    @classmethod
    def of(cls, job: Job, stored: Stored) -> "GivenPlan":
        """The job's own models stay unprepared, for a fresh search."""
        own = job.with_copied_models()
        return cls(own, stored, *with_given(own, stored))

    def prepared(self) -> "GivenPlan":
        """For further cases on the same sites, once one has prepared the models."""
        stages = tuple(stage.frozen() for stage in self.job.stages)
        return replace(self, job=replace(self.job, stages=stages))

    @property
    def serves_nobody(self) -> bool:
        """Whether a level through which every load must pass has no facility."""
        empty = [sites is not None and not len(sites) for sites in self.facilities]
        has_direct_lanes = len(self.problem.levels[0].direct_sites) > 0
        return empty[-1] if has_direct_lanes else any(empty)

    def as_stored(self) -> Solution:
        """As `evaluate` has it, so with the plan's own assignments if those still hold."""
        try:
            solution, how = Assigner(self.job, self.problem, self.facilities, self.stored, self.unchanged).solve()
        except InfeasibleError:
            return self.afresh()
        return self._on_all_rows(solution, [remark for remark in how if remark not in (KEPT, AFRESH)])

    def afresh(self) -> Solution:
        """With the rows assigned anew. Those that do not fit are unserved."""
        if any(sites is not None and not len(sites) for sites in self.facilities):
            raise InfeasibleError("A level has no facility left, so only the plants' direct lanes could serve.")
        return self._on_all_rows(solve_given(self.problem, self.job.stages, self.facilities, shedding=True))

    def _on_all_rows(self, solution: Solution, remarks: Sequence[str] = ()) -> Solution:
        if self.job.survey:
            solution = given_streamed(self.job.survey.source, solution, self.prepared().job.stages)
        return replace(solution, remarks=(*remarks, *self.remarks, *solution.remarks))
