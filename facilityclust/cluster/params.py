"""The tuning numbers of what the clustering methods share."""

from typing import NamedTuple


class GroupingParams(NamedTuple):
    """How finely the demand is aggregated for centres that move. Finer is slower, and closer to the true cost."""

    detail: int = 40
    """Aggregated points to each centre. With fewer, a cluster's border is too coarse to move by small steps."""
    min_centres: int = 100
    """Under a formula, fewer centres get as many points as this many would: those are cheap all the same."""
    finish_factor: int = 6
    """The last descent is on this many times the points, to place the borders more finely."""
    finish_max_points: int = 100_000
    """The most points of the last descent, so that it stays quick beside labelling the rows."""
    finish_detail: int = 80
    """Its fewest points to each centre, which overrules that limit: under a large k it must still be finer."""
    finish_steps: int = 30
    """It starts near a local optimum, so its gain is in the first steps."""
    finish_tolerance: float = 2e-5
    """Stricter than the usual one, as no later step mends what it leaves."""
    matrix_max_k: int = 2000
    """Past this, a plugin's cost gives way to straight lines: its matrix would hold too few points to each centre."""
    matrix_detail_divisor: int = 4
    """On a matrix each centre gets so many times fewer points, since the work grows with their square."""
    matrix_min_points: int = 1500
    """A matrix this wide is cheap whatever k is."""
    matrix_max_points: int = 6000
    """A matrix this wide takes 288 MB."""

    def formula_points(self, k: int, detail: int) -> int:
        return max(self.min_centres, k) * detail

    def finish_points(self, k: int, n_points: int) -> int:
        return max(min(self.finish_factor * n_points, self.finish_max_points), self.finish_detail * k)

    def matrix_points(self, k: int, detail: int) -> int:
        wanted = max(self.matrix_min_points, detail * k // self.matrix_detail_divisor)
        return max(min(wanted, self.matrix_max_points), 2 * k)


class LocateAllocateParams(NamedTuple):
    """When `Grouping.settle` stops, unless told."""

    steps: int = 100
    """A safeguard: the tolerance usually ends it sooner."""
    tolerance: float = 1e-4
    """The share of the total that a step must save. Smaller gains are lost in the error of aggregation."""


class BreathingParams(NamedTuple):
    """Breathing k-means, which adds centres and then removes as many."""

    tolerance: float = 1e-3
    """The share of the total that a try must save to count as a success."""
    grown_tolerance_factor: int = 3
    """The descent with the extra centres is so many times rougher: it only has to show which can go."""
    first_divisor: int = 8
    """One centre in so many moves at first. Many at once mend a poor start in few tries, but seldom a good one."""
    first_at_least: int = 4
    """So many move at first under a small k, if that is no more than half."""
    decay: tuple[int, int] = (2, 3)
    """The fraction of that number that moves after a failure."""

    def first_count(self, k: int) -> int:
        return max(k // self.first_divisor, min(k // 2, self.first_at_least))

    def after_failure(self, count: int) -> int:
        numerator, denominator = self.decay
        return max(1, count * numerator // denominator)


class AutoParams(NamedTuple):
    """The core's own clustering. Time grows in proportion to both numbers, while the gain dwindles."""

    restarts: int = 4
    """Independent starts, which run side by side."""
    moves: int = 20
    """Tries of breathing k-means in each."""


class SummariseParams(NamedTuple):
    """Aggregating demand."""

    periods_per_cell: int = 3
    """Each cell parts into a point for each of its periods, so there are this many times fewer cells."""


class AgglomerationParams(NamedTuple):
    """Complete and average linkage under a formula of distance."""

    matrix_clusters: int = 1500
    """The last so many clusters merge on a matrix. They are large, so chains would measure each pair many times."""
    block_rows: int = 32
    """Places that are measured against all later clusters at once, which bounds the memory of that matrix's making."""


class SpanningParams(NamedTuple):
    """The minimum spanning tree."""

    max_exact_points: int = 20_000
    """The most points whose every pair is measured, under a cost that does not grow with distance."""
    aggregated_points: int = 5_000
    """The size of the aggregated demand beyond that. Time grows with its square."""
    compact_every: int = 256
    """Prim's algorithm drops the points that it has reached after so many edges, since dropping copies the rest."""
    plugin_block: int = 96
    """Edges measured at once under a plugin's cost. A block is priced as a square, and only its diagonal is used."""
    formula_block: int = 100_000
    """Edges measured at once under a formula: enough to repay handing them to a thread."""


GROUPING = GroupingParams()
LOCATE_ALLOCATE = LocateAllocateParams()
BREATHING = BreathingParams()
AUTO = AutoParams()
SUMMARISE = SummariseParams()
AGGLOMERATION = AgglomerationParams()
SPANNING = SpanningParams()
