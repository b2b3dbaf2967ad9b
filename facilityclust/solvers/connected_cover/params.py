"""The tuning of the search for a connected cover. Temperatures are in units of the mean cost of a built site."""

from typing import NamedTuple


class ConnectedMoveParams(NamedTuple):
    """What the kernels read. A `chance` is a probability."""

    add_chance: float = 0.15
    """That a step closes nothing before it builds."""
    free_adds: float = 1.0
    """Of as many such steps as there are built sites, so many get a site of the mean price for nothing. It may close
    a ring, which can then be opened elsewhere."""
    demote_chance: float = 0.2
    """That a facility stays as a relay rather than closes, where that saves money or a place among the facilities."""
    widen_chance: float = 0.15
    """That a neighbour closes too, and then again: a mast with the site that fed it, or two sites for one."""
    reroute_chance: float = 0.5
    """That the sites which a closure cuts off are offered new relays before any candidate is tried."""
    candidates: int = 10
    """Tried in one step, so that they share the work of closing a site and building it again."""
    failed_links: int = 2
    """A step ends once so many candidates have proved too dear to link, since paths cost the most work."""
    resize_chance: float = 0.1
    hop_chance: float = 0.25
    far_chance: float = 0.15
    """That a candidate is another size of the closed site; else a hop from its neighbours; else for any uncovered row.
    The rest cover a row that the step has uncovered."""
    spare_relay_chance: float = 1.0
    """That a relay is tried though the step has cut nothing off."""
    serving_chance: float = 0.85
    """Where rows pay, that a candidate of the last kinds is cheap for a row instead, even if some row is uncovered."""
    promote_chance: float = 0.15
    """That it is rather a built site, which needs no path."""
    near_share: float = 1.5
    least_near: int = 8
    """It is among the row's cheapest sites: this multiple of the sites for each facility, and so many more."""
    nearby_sites: int = 12
    """With no hop limit, a step may look for a way round a closed site among only so many."""
    whole_step_sites: int = 40
    """Other steps search the whole network. Their chance is this over the built sites, so their work does not grow."""
    sweep_steps: int = 10
    """Penalties are revised after a step for each built site, and so many more."""
    rise: float = 1.05
    fall: float = 0.9
    """What a revision multiplies the penalty of a share by, if that is unmet and if it is met. So the search keeps
    crossing the edge of what is feasible."""
    row_rise: float = 1.04
    row_fall: float = 0.99
    """Likewise for a needed row that is uncovered, and for all of them when none is."""
    urgent_rise: float = 1.5
    patience: int = 300
    """With no feasible plan yet, or none for so many revisions, penalties rise faster and sites are added at any price.
    A row that needs several facilities gives the first of them nothing."""


class ConnectedParams(NamedTuple):
    moves: ConnectedMoveParams = ConnectedMoveParams()
    lanes: int = 2
    """Runs side by side. It is fixed, so that the plan does not depend on the threads."""
    hot: float = 0.15
    warm: float = 0.08
    cold: float = 0.03
    """A fresh run starts hot, and one from the best plan warm, which keeps its outline."""
    quench_share: float = 0.05
    """The end of a run cools on to the scale of the cheapest built site, which may be a relay that is almost free."""
    serving_quench: float = 0.05
    """Or to this share of what the rows pay for each built site, since a move may change that by very little."""
    stages: int = 25
    """The fewest temperatures in a run."""
    slice_work: float = 2e7
    """The most work between two looks at the clock."""
    first_work: float = 5e5
    first_work_per_pair: float = 30
    """Of the first run: this, and more for each hop and each pair of site and row."""
    growth: float = 4
    ample_work: float = 3e3
    """Each run is so many times as long as the last, up to this work for each site and built site. Beyond that, the
    best of several runs beats one long run."""
    core_plans: int = 8
    least_core_plans: int = 2
    """The core holds the places of the best plan and of so many of the latest, once there are enough to differ."""
    idle_rounds: int = 9
    timed_patience: float = 15
    """The search ends after so many rounds of ample runs with no gain, times the effort. A time limit multiplies them,
    as the time is there to be used."""
    presolve_pair_work: float = 20


SERVING_PARAMS = ConnectedParams(
    ConnectedMoveParams(add_chance=0.1, candidates=6, whole_step_sites=300, spare_relay_chance=0.02),
    hot=0.1,
    warm=0.035,
    cold=0.01,
    first_work_per_pair=100,
    ample_work=1.5e4,
)
"""Where rows pay, a move changes the cost by far less than a site's price, and a step is more work. Relays may
cost little beside the temperature, so few are built to spare, and most steps are whole, which closes the idle ones."""
