"""Branch and cut by HiGHS, held to a budget."""

from itertools import count
from typing import Any, NamedTuple

import numpy as np

from facilityclust.formulation.mip import Matrix
from facilityclust.runtime.arrays import Floats, Ints
from facilityclust.runtime.budget import Budget


class HighsParams(NamedTuple):
    """HiGHS's seconds do not repeat, so work is counted by its nodes, pivots and checks for an interrupt."""

    work_per_pivot: float = 6e4
    """With the cuts and the propagation that go with it, however small the program."""
    work_per_pivot_entry: float = 4
    """What each entry of the matrix adds to that."""
    least_pivots: int = 10
    """Only nodes can be limited. A node, or a round of cuts, takes this many pivots and the root of the rows more."""
    free_checks: int = 10
    """Presolve and the root need about so many, and a solve that is stopped before them gives nothing."""


HIGHS = HighsParams()

_WITHOUT_HEURISTICS = {
    "mip_heuristic_effort": 0.0,
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_root_reduced_cost": False,
    "mip_heuristic_run_feasibility_jump": False,
    "mip_pscost_minreliable": 0,
    "mip_allow_restart": False,
    "mip_allow_cut_separation_at_nodes": False,
}
_MOST_NODES = 2**31 - 1


class Start(NamedTuple):
    """Values for some of the variables, which HiGHS completes."""

    columns: Ints
    values: Floats


class MipResult(NamedTuple):
    values: Floats | None
    """The best solution found, if any."""
    bound: float
    """No solution costs less; infinite if there is none."""


def cost_unit(cost: Floats) -> float:
    """A power of two to divide the costs by. HiGHS's tolerances are absolute, and suit costs near one."""
    if not cost.any():
        return 1.0
    return float(2.0 ** np.floor(np.log2(np.median(np.abs(cost[cost != 0])))))


def loaded(matrix: Matrix, unit: float) -> Any:
    """A silent solver that holds the program, with its costs divided by `unit`."""
    import highspy

    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    rows = matrix.rows
    highs.passModel(
        len(matrix.cost),
        len(matrix.row_lower),
        rows.nnz,
        int(highspy.MatrixFormat.kRowwise),
        int(highspy.ObjSense.kMinimize),
        0.0,
        matrix.cost / unit,
        matrix.lower,
        matrix.upper,
        matrix.row_lower,
        matrix.row_upper,
        rows.indptr[:-1].astype(np.int32),
        rows.indices.astype(np.int32),
        rows.data,
        matrix.integer.astype(np.int32),
    )
    return highs


def solve_mip(
    matrix: Matrix,
    budget: Budget,
    start: Start | None = None,
    *,
    gap: float = 1e-9,
    proving: bool = False,
    cutoff: float = np.inf,
) -> MipResult:
    """Solve to within the share `gap`, or as far as the budget goes.

    `proving` leaves out HiGHS's own heuristics, which seldom repay their time where a good plan is known.
    With a `cutoff`, only solutions under it are sought, and the bound is no higher.
    """
    import highspy

    unit = cost_unit(matrix.cost)
    highs = loaded(matrix, unit)
    options: dict[str, Any] = {"mip_rel_gap": gap, "mip_abs_gap": 0.0, "objective_bound": cutoff / unit}
    if proving:
        options |= _WITHOUT_HEURISTICS
    pivot_work = HIGHS.work_per_pivot + HIGHS.work_per_pivot_entry * matrix.rows.nnz
    node_work = pivot_work * (HIGHS.least_pivots + np.sqrt(len(matrix.lazy)))
    if budget.timed:
        options["time_limit"] = budget.left
    else:
        options["mip_max_nodes"] = int(min(1 + budget.left / node_work, _MOST_NODES))
    for name, setting in options.items():
        highs.setOptionValue(name, setting)
    if start is not None:
        highs.setSolution(len(start.columns), start.columns.astype(np.int32), start.values.astype(float))

    checks = count()

    def watch(event: Any) -> None:
        spent = node_work * (next(checks) - HIGHS.free_checks)
        event.interrupt(budget.interrupted.is_set() or (not budget.timed and spent > budget.left))

    highs.cbMipInterrupt.subscribe(watch)
    highs.run()
    info = highs.getInfo()
    budget.spend(max(node_work * next(checks) / 2, pivot_work * info.simplex_iteration_count))

    status = highs.getModelStatus()
    if status in (highspy.HighsModelStatus.kInfeasible, highspy.HighsModelStatus.kObjectiveBound):
        return MipResult(None, cutoff)
    bound = -np.inf
    if matrix.integer.any():
        bound = info.mip_dual_bound
    elif status == highspy.HighsModelStatus.kOptimal:
        bound = info.objective_function_value
    if info.primal_solution_status != highspy.SolutionStatus.kSolutionStatusFeasible:
        return MipResult(None, min(bound * unit, cutoff))
    return MipResult(np.array(highs.getSolution().col_value), min(bound * unit, cutoff))
