"""The tuning of the search for a connected cover. Temperatures are in units of the mean price of a built site."""

from typing import NamedTuple


class MoveParams(NamedTuple):
    """What the kernels read. A `chance` is a probability."""

    add_chance: float = 0.15
    """That a step closes nothing before it builds."""
    demote_chance: float = 0.2
    """That a facility stays as a relay rather than closes, where that saves money or a place among the facilities."""
    widen_chance: float = 0.2
    """That a neighbour closes too, and then again: a mast with the site that fed it, or two sites for one."""
    reroute_chance: float = 0.3
    """That the sites which a closure cuts off are offered new relays before any candidate is tried."""
    candidates: int = 16
    """Tried in one step, so that they share the work of closing a site and building it again."""
    failed_links: int = 2
    """A step ends once so many candidates have proved too dear to link, since paths cost the most work."""
    resize_chance: float = 0.1
    hop_chance: float = 0.25
    far_chance: float = 0.15
    """That a candidate is another size of the closed site; else a hop from its neighbours; else for any uncovered row.
    The rest cover a row that the step has uncovered."""
    nearby_sites: int = 12
    nearby_chance: float = 0.85
    """With no hop limit, most steps look for a way round a closed site among only so many, whatever the plan's size."""
    sweep_steps: int = 10
    """Penalties are revised after a step for each built site, and so many more."""
    rise: float = 1.03
    row_rise: float = 1.03
    fall: float = 0.99
    """What a revision multiplies by: the penalty of an unmet share, that of an uncovered row where all are needed, and
    those of a requirement that is met. So the search keeps crossing the edge of what is feasible."""
    urgent_rise: float = 1.5
    patience: int = 300
    """With no feasible plan yet, or none for so many revisions, penalties rise faster and sites are added at any price.
    A row that needs several facilities gives the first of them nothing."""


class SearchParams(NamedTuple):
    moves: MoveParams = MoveParams()
    lanes: int = 2
    """Runs side by side. It is fixed, so that the plan does not depend on the threads."""
    hot: float = 0.15
    cold: float = 0.03
    quench_share: float = 0.05
    """The end of a run cools on to the scale of the cheapest built site, which may be a relay that is almost free."""
    stages: int = 40
    """The fewest temperatures in a run."""
    slice_work: float = 2e7
    """The most work between two looks at the clock."""
    first_work: float = 1e6
    first_work_per_pair: float = 30
    """Of the first run: this, and more for each hop and each pair of site and row."""
    growth: float = 4
    """Each run is this much longer than the last, so the last takes most of the work."""
    idle_runs: int = 2
    ample_work: float = 2e4
    """The search ends after so many runs with no gain, once a run has had this work for each site and built site."""
    timed_patience: float = 30
    """A time limit multiplies that work, as the time is there to be used."""
    presolve_pair_work: float = 20
