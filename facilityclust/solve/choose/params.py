"""The tuning numbers of choosing k."""

from typing import NamedTuple

from facilityclust.cost.checked import Cost


class RangeParams(NamedTuple):
    """Which values of k are tried."""

    highest: int = 150
    """The end of the search when no range is given. A grid of 100 groups has false peaks at 4, 9, 16 and 26."""
    rows_per_group: int = 3
    """With fewer rows to a group, every score runs away toward one group for each row."""
    max_values: int = 200
    """A wider range is tried at about this many values, since each takes a descent."""
    overshoot_divisor: int = 4
    """A peak at the end of a range shows as one only from beyond it, so scores go on for one part in this many."""
    overshoot: int = 5
    """And for this many more, so that a short range is passed too."""

    def past(self, highest: int) -> int:
        return highest + highest // self.overshoot_divisor + self.overshoot


class SeriesParams(NamedTuple):
    """Finding centres for each k from those of its neighbours."""

    first_moves: int = 10
    """Tries of breathing k-means at the lowest k, which has no neighbour to start from."""
    tolerance: float = 1e-3
    """Of the descent after a split. It is rough, since the way down repeats it at the usual tolerance."""


class ValidityParams(NamedTuple):
    """The indices that tell how well each k fits the groups in the data."""

    restarts: int = 2
    """Independent series. One poor local optimum would show as a false dip or peak."""
    moves: int = 2
    """Tries of breathing k-means at each k."""
    damping: float = 1.5
    """The power of 1 − k / rows that levels the variance ratio of even random scatter."""
    clear_rise: float = 1.05
    """A peak this many times the score at the search's end shows real groups."""
    chance_rise: float = 3.0
    """Few rows clump by chance, so the peak must be higher by this ÷ √rows."""
    max_chance_rise: float = 0.2
    """The most that is added so, or else a handful of rows could never show groups."""
    tight_ratio: float = 300.0
    """At the search's very end there is no later score. A variance ratio of this much for each row is clear there."""
    silhouette_min_points: int = 2000
    """The silhouette measures every pair, so it runs on aggregated demand of at least this size."""
    silhouette_max_points: int = 6000
    """And at most this, whose matrix takes 288 MB."""
    silhouette_detail: int = 10
    """Between those, points to each centre: a cluster of fewer has no meaningful mean distance."""
    references: int = 4
    """Sets of even scatter that the gap statistic compares with. Each takes a whole series."""
    reference_detail: int = 20
    """Points to each centre in such a set."""
    reference_min_centres: int = 100
    """Fewer centres get as many points as this many would: those are cheap all the same."""

    def needed_rise(self, n_rows: int) -> float:
        return self.clear_rise + min(self.max_chance_rise, self.chance_rise / n_rows**0.5)

    def silhouette_points(self, k: int) -> int:
        return min(max(self.silhouette_min_points, self.silhouette_detail * k), self.silhouette_max_points)

    def reference_points(self, k: int) -> int:
        return self.reference_detail * max(k, self.reference_min_centres)


class QuickPlanParams(NamedTuple):
    """The quick plans whose totals give the knee."""

    detail: int = 10
    """The fewest aggregated points to each facility, which overrules the sizes below under a large k."""
    formula_rows: int = 100_000
    """The most rows that every plan is priced on under a formula, where a tree finds each row's facility."""
    plugin_rows: int = 5000
    """The same under any other cost, where each row is priced at every facility."""
    existing_rows: int = 3000
    """Aggregated points on which new facilities move around existing ones, once for each k."""
    existing_tolerance: float = 1e-3
    """Of that descent. Smaller gains are lost in the error of so few points."""
    table_values: int = 30
    """About so many values of k are tried on a table of costs, where each takes a descent on all the rows."""
    table_rounds: int = 2
    """Of that descent. Each lists the pairs anew, and the first two make most of the gain."""
    table_growth_divisor: int = 8
    """While rows are left unserved, k grows past its range by one part in this many."""

    def priced_rows(self, cost: Cost, k: int) -> int:
        rows = self.plugin_rows if cost.norm is None else self.formula_rows
        return max(rows, self.detail * k)


class CurveParams(NamedTuple):
    """The curve that a user sees. It only informs, so it should take a small part of a run."""

    neighbours: int = 2
    """Plans on each side of the chosen k that are polished. Those are the ones that a planner weighs against it."""
    rows_per_facility: int = 40
    """Aggregated points to polish on. With fewer, a gain there is often none on all the rows."""
    min_rows: int = 800
    """So many are cheap whatever k is."""
    sites_per_facility: int = 6
    """Candidate sites to polish among. The work grows in proportion."""
    min_sites: int = 150
    """So many are cheap whatever k is."""
    margin: float = 1.0
    """How far the lists of pairs reach past each row's second facility, as in `CandidateSet.instance`."""
    tolerance: float = 1e-2
    """Of the locate-allocate that follows, anywhere. It starts from good positions."""
    formula_rows: int = 10_000_000
    """Rows × plans that are priced under a formula, where the rows are too many to price every plan."""
    plugin_pairs: int = 5_000_000
    """The same under any other cost, in rows × facilities."""
    rugged_pairs: int = 500_000
    """The same under a rugged cost, whose pairs are far dearer."""

    def polish_rows(self, k: int) -> int:
        return max(self.min_rows, self.rows_per_facility * k)

    def polish_sites(self, k: int) -> int:
        return max(self.min_sites, self.sites_per_facility * k)

    def affordable_plans(self, cost: Cost, n_rows: int, k: int) -> int:
        """How many plans of about k facilities may be priced on all the rows."""
        if cost.norm is not None:
            return self.formula_rows // n_rows
        pairs = self.rugged_pairs if cost.model.rugged else self.plugin_pairs
        return pairs // (n_rows * k)


RANGE = RangeParams()
SERIES = SeriesParams()
VALIDITY = ValidityParams()
QUICK_PLANS = QuickPlanParams()
CURVE = CurveParams()
