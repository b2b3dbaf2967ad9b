"""How the pipeline shares out its budget, and when each step is worth taking."""

from typing import NamedTuple


class LevelParams(NamedTuple):
    """One level's first plan."""

    count_share: float = 0.7
    """For the search that finds k, where another follows at that k."""
    repair_share: float = 0.5
    """For moving a method's facilities until they keep the limit."""
    rough_rows: int = 25_000
    """With more rows, clusters that are to be refined are only sited roughly."""
    relaxed_share: float = 0.15
    relaxed_work: float = 1e9
    """For the plan that ignores the loads: this share, up to this work, since it is only a start."""
    fitting_share: float = 0.7
    """For a full search without the loads, where its start already fits."""
    first_share: float = 0.7
    hub_share: float = 0.4
    """Of what is left, for the first of several levels and for each above it."""


class DispatchParams(NamedTuple):
    general_work: float = 3.0
    """What the general solver may spend, as a multiple of the tuned solvers' work. It mostly stops far sooner."""
    sole_work: float = 4.0
    """The same for many rows under rules that no tuned solver knows, where it starts far from any good plan."""
    chain_work: float = 7.0
    """And for such a chain, whose annealing ends sooner where there are few sites."""
    last_word: float = 6e9
    """The least that it spends on finding any plan before a refusal, however low the effort."""
    general_rows: int = 5000
    """With more rows the general solver only repairs: its steps would each see too little of the plan."""
    general_rows_anywhere: int = 1000
    """The same where facilities stand anywhere, and its candidates are only a sample of the rows."""
    full_work: float = 8e8
    """With less work, those numbers shrink in proportion: a step cannot be cut short, and grows with the rows."""
    classical_pairs: int = 5000
    """Capacitated location goes to it only up to so many rows × sites, where it can prove the tuned solver's plan."""
    small_rows: int = 400
    """With up to this many it settles nearly any problem, so the tuned solvers need only give it a start."""
    start_share: float = 0.1
    """Their share then."""
    small_chain_share: float = 0.4
    chain_share: float = 0.75
    """That of a chain's own search, with few rows and with many. Its bound has the same share again, or the rest."""
    bound_work: float = 3e9
    """But never less than this, since routing may have used all that was left."""
    polishing_share: float = 0.15
    """Of the work then left, for the general solver on a chain with few rows. It mostly has only packing to mend."""
    chain_start_share: float = 0.05
    chain_sites: int = 400
    """For the classical plan from which a chain's search starts, with up to so many sites. Among more, that search
    can only improve on its start."""
    timed_share: float = 0.5
    """Their share of a time limit otherwise."""
    unlinked_share: float = 0.3
    """Their share under a backhaul, whose plan is then searched with its relays."""
    relay_work: float = 2.0
    cover_share: float = 0.85
    """For that search: a multiple of the tuned solvers' work or, if it is the main one, this share of a time limit."""
    compared_relay_work: float = 0.5
    """The multiple where rows pay, for a plan that is only there to compare with."""
    after_cover_share: float = 0.25
    """Of its usual work, for the general solver after such a search on many hops. It has mostly ties to break."""
    provable_hops: int = 300
    closable_gap: float = 0.05
    """Where rows pay and the hops are more, it has that share too; but none if its relaxation leaves a wider gap than
    this, as it does for long chains, since branching then neither proves the plan nor improves it."""
    first_plan_share: float = 0.2
    """Of the tuned solvers' budget, for placing several levels one after another before they are searched together."""
    coarse_share: float = 0.5
    finer_share: float = 0.4
    """For a search on coarsely aggregated demand, and for the one on finer demand that goes on from its plan."""
    bound_rounding: float = 1e-6
    """The share of the value by which a solver's tolerances may put a true bound beyond it."""
    relocations: int = 4
    """Rounds of the general solver where facilities stand anywhere, each on their newest positions."""
    moves: int = 20
    """Rounds of locate-allocate, where the sites were only positions to start from."""
    relocation_share: float = 0.6
    relocation_gain: float = 1e-4
    """The share of the value that such a round must save for another to follow."""


class NeighbourParams(NamedTuple):
    steps: int = 2
    """So many values of k are tried on each side of the plan's."""
    facilities_per_step: int = 12
    """A step is one facility, and one more for every so many, so that it changes the value visibly."""
    plain_pairs: float = 5e6
    pairs: float = 5e4
    """The most rows × facilities: for one level with no loads under a formula of distance, and otherwise."""
    judged_pairs: float = 3e7
    """Where a limit decided k: the most costs, or searches of a tree, that go into valuing the plans with fewer."""
    judged_rugged_pairs: float = 1e5
    """The same for facilities anywhere under a rugged cost, whose own search asks for only twenty times as many."""
    plain_effort: float = 0.05
    effort: float = 0.3
    """Each of those plans is searched at this share of the run's effort."""
    time_share: float = 0.04
    """Under a time limit each gets no more than this share of it, on top."""


class RefusalParams(NamedTuple):
    effort: float = 0.2
    """For each search for a cure, as a share of the run's effort, and never more than at an effort of 1."""
    margin: float = 1.03
    """A search that is not exact may not find the same plan again, so its cures leave it this much room."""
    exact_rows: int = 200
    """With up to this many rows it does find the plan again."""
    packed_rows: int = 20_000
    """A trial packing places this many of the largest rows one by one, and takes the rest as evenly divisible."""
    count_growth: float = 1.01
    """Each trial packing has this many times the facilities of the last, and one more."""
    far_rows: int = 5000
    """Up to this many rows beyond the limit each get a facility, to see what limit any plan could keep."""
    named_rows: int = 5


LEVEL = LevelParams()
DISPATCH = DispatchParams()
CURVE = NeighbourParams()
REFUSAL = RefusalParams()
GIVEN_SHARE = 1 / 3
"""Of a search's work, for each try at assigning rows to given facilities."""
PROMISE_EFFORT = 0.15
"""Of the run's, for the search without each promise. It starts from the plan, so it needs little."""
