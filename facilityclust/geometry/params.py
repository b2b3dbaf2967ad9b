"""The tuning numbers of the geometry. Those that a kernel reads stand in the kernel's own module."""

from typing import NamedTuple


class TreeParams(NamedTuple):
    """The shape of a k-d tree."""

    smallest_leaf: int = 12
    """Points in a leaf. Smaller leaves mean more boxes to test, each of which rules out few points."""
    largest_leaf: int = 48
    """Larger leaves mean measuring more points that a box would have ruled out."""
    leaves: int = 20_000
    """Between those sizes, leaves grow so as to stay about this many: a smaller tree is quicker to build."""
    parallel_from: int = 100_000
    """Points from which branches grow on separate threads. Fewer do not repay joining the branches."""
    branches: int = 6
    """At least this many then grow side by side. It is fixed, so that the tree is the same on any machine."""

    def leaf_size(self, n_points: int) -> int:
        return min(max(n_points // self.leaves, self.smallest_leaf), self.largest_leaf)


class JobSizes(NamedTuple):
    """Points in one thread's job: enough to repay handing it over, so the cheaper the loop, the more."""

    projection: int = 100_000
    """Turning longitude and latitude into positions."""
    ranking: int = 50_000
    """Finding the cheapest centres."""
    neighbours: int = 30_000
    """Searching the tree for neighbours."""
    lookup: int = 125_000
    """Looking through neighbours that are already listed."""


class CellParams(NamedTuple):
    """Cutting a tree into cells."""

    zero_weight: float = 1e-12
    """Each row counts for this share of the mean weight more, so that spare cells part rows of no weight too."""
    growth_divisor: int = 8
    """A cut with too few cells is repeated for one in this many more, so that the repeats stay few."""


class WeiszfeldParams(NamedTuple):
    """Finding the geometric medians of given clusters."""

    max_steps: int = 500
    """Convergence is linear, and slow where a median lies close to a heavy point."""
    tolerance: float = 1e-6
    """A centre has converged once its step is under this share of its cluster's radius."""
    cycle: int = 4
    """The last step of so many is not over-relaxed, so that a centre can land exactly on a demand point."""
    drop_converged_from: int = 10_000
    """With more rows, those of converged clusters are dropped after each cycle. Fewer do not repay the copy."""


class ChainParams(NamedTuple):
    """Nearest-neighbour chains. These change the order in which merges are found, and so the time."""

    leaf_size: int = 16
    """Clusters in a leaf. It is small, since a leaf's box is fitted anew after each merge in it."""
    first_max_size: int = 4
    """Clusters of more places wait for a later sweep: they are slow to measure. Each sweep doubles it."""
    heavy_ratio: float = 4.0
    """Under Ward, no chain starts from a cluster of over this many times the median weight.

    Its nearest may be a light one far away, which takes a wide search.
    """


class BoruvkaParams(NamedTuple):
    """The Euclidean minimum spanning tree."""

    listed_neighbours: int = 4
    """Found in advance for each point. They answer most of the early rounds with no search."""


class ReachParams(NamedTuple):
    """Finding the points that some sites might serve."""

    block: int = 64
    """So many consecutive points are ruled out by one test. Longer blocks take fewer tests, but are less compact."""


TREE = TreeParams()
JOB_SIZES = JobSizes()
CELLS = CellParams()
WEISZFELD = WeiszfeldParams()
CHAINS = ChainParams()
BORUVKA = BoruvkaParams()
REACH = ReachParams()
