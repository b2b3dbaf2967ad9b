"""The tuning numbers of siting."""

from typing import NamedTuple


class ClusterSampleParams(NamedTuple):
    """How far large clusters are aggregated before they are sited. More rows are truer, and slower to cost."""

    rows_anywhere: int = 50_000
    """For a search over positions, which costs every row many times."""
    rows_on_sites: int = 100_000
    """For a choice among sites, which costs each row once for each site."""
    rows_per_cluster: int = 20
    """The least on average, so that each of very many clusters keeps its shape."""

    def anywhere(self, k: int) -> int:
        return max(self.rows_anywhere, self.rows_per_cluster * k)

    def on_sites(self, k: int) -> int:
        return max(self.rows_on_sites, self.rows_per_cluster * k)


class BlockParams(NamedTuple):
    """How many pairs of site and row are costed in one call of the model."""

    most_pairs: int = 2_000_000
    """Bounds the memory of a block."""
    batch_pairs: int = 6000
    """A plugin is asked for several clusters at once up to this many pairs, which cost about as much as a call."""


class AnywhereParams(NamedTuple):
    """The search for one cluster's position. A precision is a share of the cluster's radius."""

    precision: float = 1e-7
    """Of a final position: finer than any input's coordinates."""
    rough_precision: float = 1e-2
    """Of a position that a later search will move anyway."""
    rugged_precision: float = 1e-3
    """The finest under a rugged cost, where smaller steps only follow noise."""
    weiszfeld_steps: int = 500
    """The most under Euclidean distance, where they give the answer."""
    start_steps: int = 10
    """Weiszfeld's steps under any other cost, where they give only a start."""
    start_rows: int = 32
    """How many of a cluster's own rows are tried before the pattern search, which finds only a local best."""
    box_margin: float = 1.05
    """Cutting planes start from a square this many times as wide as the rows need, so that none is on its edge."""
    widest_half_chord: float = 0.65
    """As a share of Earth's radius: about 80° of arc. The tangent plane cannot hold a point at 90°."""
    intersection_pairs: int = 500_000
    """How many pairs of trial and row may go into trying the intersections of circles."""
    fewest_intersections: int = 16
    """Tried for each cluster even where that passes `intersection_pairs`."""
    rounded_digits: int = 3
    """A round position is tried with this many digits beyond the first of the cluster's radius."""


class PatternParams(NamedTuple):
    """The searches that need no derivatives."""

    most_steps: int = 200
    """Ends a pattern search that creeps along a valley."""
    inner_ring: float = 0.4
    """The size of the turning ring, as a share of the step: each round so tries two step lengths."""
    shrink_after_inner: float = 0.5
    """Scales the step when the turning ring wins, which shows that the step is too long."""
    shrink_after_stall: float = 0.2
    """Scales the step when neither ring gains, to below the inner ring that has just failed."""
    stall: float = 0.05
    """A move under this share of the step is no progress: projection can hold a trial back to next to nothing."""
    cuts_per_e_fold: int = 3
    """Cuts for each factor of e in precision. A cut takes about half the area, so three take that factor in length."""
    extra_cuts: int = 8
    """For cuts that take less than half, and a start square that is wider than the cluster."""
    difference: float = 1e-9
    """The step of a finite difference, as a share of the square: small, but well above rounding."""


class OnSitesParams(NamedTuple):
    """How many sites each cluster tries. More find a better site, and take longer."""

    pairs: int = 40_000_000
    """Past this many pairs of site and row, a cluster tries only the sites nearest its middle."""
    round_pairs: int = 4_000_000
    """The same for one round of locate-allocate, which is one of many."""
    nearby: int = 32
    """The fewest sites that a cluster tries, and as many existing facilities."""
    existing_pairs: int = 1_000_000
    """Past this many pairs of cluster and existing facility, a cluster tries only those nearby, and one more."""
    widening: int = 4
    """Multiplies the sites tried when they allow no matching. Each try costs them all again, so it is large."""
    middle_steps: int = 30
    """Weiszfeld's steps toward a cluster's middle, which only says what sites are near."""
    dense_pairs: int = 4_000_000
    """The most pairs of cluster and site that are matched in a full table, which is quicker but takes more memory."""


class RelocateParams(NamedTuple):
    """Locate-allocate with each row at its cheapest facility."""

    rounds: int = 40
    """The most at each precision. Late rounds gain little, and each calls the cost model many times."""
    compiled_rounds: int = 500
    """The most under Euclidean distance, where a round is cheap."""
    worst_case_patience: int = 5
    """The highest cost can stand still for some rounds and then fall, but tied rows can change hands for ever."""
    cover_teams: int = 3
    """Facilities move for cover in this many groups. More see each other's moves sooner, and take more rounds."""
    cover_turns: int = 4
    """The most moves of each group."""
    cover_precision: float = 1e-3
    """Covered weight changes in steps, so a finer position seldom covers more."""


AGGREGATION = ClusterSampleParams()
BLOCKS = BlockParams()
ANYWHERE = AnywhereParams()
PATTERN = PatternParams()
ON_SITES = OnSitesParams()
RELOCATE = RelocateParams()
