"""The tuning numbers of a streamed run."""

from typing import NamedTuple


class SizingParams(NamedTuple):
    """When the demand is streamed, and how the memory is divided."""

    always_from_rows: int = 20_000_000
    """So many rows stream even where they would fit, since that is then the quicker way."""
    part_rows: int = 250_000
    """The most rows that are read together. Larger parts have less overhead, and smaller ones keep more cores busy."""
    summary_rows: int = 200_000
    """The usual size of the summary. A larger one has less aggregation error, and is slower to search."""
    summary_rows_per_facility: int = 40
    """With a high k the summary grows, so that each facility still has a cluster of rows to stand in."""
    min_summary_rows_per_facility: int = 4
    """Kept even if memory is short, since with fewer the search has hardly any choice."""
    min_rows: int = 1000
    """The least size of a part and of the summary, below which overhead takes all the time."""
    working_bytes: int = 300
    """What a row takes beside its cells: its position, tree, label and so on."""
    capacitated_bytes: int = 500
    """The same under a capacity."""
    cell_copies: int = 3
    """The copies of a row's cells that are allowed for, as they are read, parsed and written."""
    allocator_slack_bytes: int = 150_000_000
    """What the allocators hold on to after it is freed."""
    part_memory_divisor: int = 5
    """One part may take the spare memory over this, so that at least two can be under way."""
    parts_memory_divisor: int = 2
    """All the parts under way may take the spare memory over this. The rest is for merging their summaries."""
    summary_memory_divisor: int = 7
    """The summary may take the spare memory over this, since a few times its rows pile up between merges."""


class SummaryParams(NamedTuple):
    """How rows are merged."""

    part_summary_divisor: int = 8
    """A part is aggregated to the summary's size over this. Keeping more makes the merge, on one thread, slower."""
    assigned_divisor: int = 2
    """Assigned rows are aggregated to the summary's size over this. Their sums are exact at any size."""
    part_assigned_divisor: int = 10
    """One part's assigned rows are aggregated to that size over this, to keep the merge short."""
    max_overshoot: int = 2
    """Rows of different kinds never merge, so cells are made coarser until the groups are within this × the size."""
    remote_share: float = 0.15
    """Where the farthest rows matter: how many, for each cell, stay unmerged for lying far from its representative."""
    named_unplaced_rows: int = 10
    """The first rows with no position stay unmerged, since messages name them."""
    cost_step: float = 0.01
    """Where costs jump with position, rows merge only if their costs are within about this share of each other."""


class RowGenerationParams(NamedTuple):
    """How the summary and its constraints are changed between searches."""

    max_rounds: int = 8
    """Each round is a search and a pass over the whole input."""
    max_worst_case_rounds: int = 5
    """Fewer where a feasible plan is in hand, and a round can only lower its worst case."""
    worst_case_ratio: float = 1.001
    """A worst case on all the rows that is within this × the summary's is not worth another round."""
    max_margin_tries: int = 3
    """The searches of one round, each with a smaller margin, while the summary has no plan that keeps it."""
    near_violation: float = 0.9
    """Rows that cost this share of what is allowed are added too, since a slightly different plan may lose them."""
    added_weight: float = 1e-9
    """That of an added row, as a share of the mean: enough for the limit to bind it, and too little to add cost."""
    margin_factor: float = 1.5
    """A margin is this × what the last plan missed by, since the next plan's error may be larger."""
    min_target_margin: float = 1e-5
    """Added to the margin of a target, so that a tiny miss still changes what is asked."""
    max_limit_miss: float = 0.05
    """A row that is beyond the limit by a larger share shows a jump in cost, which no margin would mend."""


class StreamRefusalParams(NamedTuple):
    """How the cures of a refusal are measured."""

    max_open_sites: int = 5000
    """Up to so many sites, a refusal is worth a pass with all of them open."""
    cure_slack: float = 1.03
    """A cure is this much easier than what was measured, since a search on a summary may not find that plan again."""


SIZING = SizingParams()
SUMMARY = SummaryParams()
ROW_GENERATION = RowGenerationParams()
REFUSAL = StreamRefusalParams()
