"""Iterated local search in small trials: perturb a few neighbouring facilities, descend, and undo what did not help.

Several runs start from the same plan. A trial is local, so one that helped in one run usually helps in another: the
first run replays the trials that the others kept, and all go on from the best result.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from facilityclust.runtime.arrays import Ints, signed
from facilityclust.runtime.budget import Budget
from facilityclust.runtime.compiled import tight_kernel
from facilityclust.runtime.parallel import spread
from facilityclust.solvers.median.flips import begin_trial, flip, undo_trial
from facilityclust.solvers.median.instance import Instance
from facilityclust.solvers.median.interchange import descend_queued, rank_weak, weakest
from facilityclust.solvers.median.params import WORK, PerFacility
from facilityclust.solvers.median.state import EXCESS_NOISE, MOST_FLIPS, State, mixed

KINDS = 10
"""A perturbation's kind is drawn below this. Most are swaps, which disturb the plan least."""
ADD_BELOW = 2
"""The kinds below this add a facility anywhere, which is how one moves from a region to another."""
DROP_BELOW = 4
"""The others below this close facilities with none in their place, where the count may fall."""
MOST_MOVES = 4
"""The swaps or closings of one perturbation. The descent would simply reverse most single ones."""
JUMP_ODDS = 20
"""One move in so many goes anywhere, since the lists need not connect all sites."""
DESCENT_FLIPS = MOST_FLIPS - 20
"""Where a trial's descent stops, safely short of what can be undone."""
RANKINGS = 20
"""The weak sites are ranked about this often in as many trials as there are facilities: it is a pass over them all."""
TRIAL_WORK = 100
"""The work of a trial, apart from its flips and pricing."""
TIE = 1e-3
"""The share of the state's noise by which a kept trial may be worse, small so that many ties add up to nothing."""
_SEEDS = 1 << 61
"""Leaves a run's counter room to count."""


class PerturbationParams(NamedTuple):
    runs: int = 4
    """It is fixed, so that the number of threads changes no plan."""
    least_run_work: int = 15_000_000
    """Between poolings. Less wastes time on starting threads, and more lets the runs repeat each other's gains."""
    run_work_per_row: int = 300
    """Pooling sums every row afresh, so on many rows the runs are longer."""
    trial_units: PerFacility = PerFacility(1, 25)
    """What the patience is multiplied by. Few facilities get more than their share, as each has more sites to try."""
    log_length: PerFacility = PerFacility(20, 5 * MOST_FLIPS)
    """A run also ends when the log of its kept trials is full."""
    gain: float = 1e-10
    """A smaller share of the total saved is a rounding error."""


PERTURBATION = PerturbationParams()


def perturbed_search(
    instance: Instance, opened: Ints, budget: Budget, rng: np.random.Generator, patience: float
) -> Ints:
    """A plan no worse, once the budget is spent or `patience` trials for each facility have all failed."""
    params = PERTURBATION
    by_row = instance.by_row()
    budget.spend(WORK.sort_pair * len(by_row.cost))
    states = [State.of(instance, by_row, opened, int(seed)) for seed in rng.integers(_SEEDS, size=params.runs)]
    logs = np.empty((params.runs, params.log_length.of(len(opened))), np.int64)
    run_work = max(params.least_run_work, params.run_work_per_row * len(instance.beyond))

    def run(work: int, trials: int, number: int) -> tuple[int, int]:
        return _run_trials(states[number], work, trials, logs[number])

    failed = 0
    while not budget.over:
        most_failed = patience * params.trial_units.of(len(opened))
        if failed >= most_failed:
            break
        before = instance.score(opened)
        work = int(min(run_work, budget.work_left / params.runs + 1))
        outcomes = spread(partial(run, work, int(most_failed / params.runs) + 1), range(params.runs))
        trials, lengths = zip(*outcomes, strict=True)
        for number in range(1, params.runs):
            _replay(states[0], logs[number, : lengths[number]])
        opened = min((state.sites for state in states), key=instance.score)
        after = instance.score(opened)
        failed += sum(trials)
        if after.violation < before.violation or after.total < before.total * (1 - params.gain):
            failed = 0
        for state in states:
            state.reset(opened)
            budget.spend(state.collect_work() + WORK.run)
    return opened


@tight_kernel
def _random_below(state: State, count: int) -> int:
    now = state.now[0]
    now.random += 1
    return mixed(now.random) % count


@tight_kernel
def _swap_near(state: State, site: int) -> tuple[int, int]:
    """A random site that shares a row with this one, and the facility that serves that row."""
    start = state.by_site.start
    length = start[site + 1] - start[site]
    if length == 0 or _random_below(state, signed(JUMP_ODDS)) == 0:
        entering = _random_below(state, len(state.queue))
        return entering, state.opened[_random_below(state, state.now[0].open)]
    i = state.by_site.other[start[site] + _random_below(state, length)]
    first = state.by_row.start[i]
    choices = state.by_row.start[i + 1] - first
    # The lower of two draws favours the row's cheaper sites.
    rank = min(_random_below(state, choices), _random_below(state, choices))
    return signed(state.by_row.other[first + rank]), state.serves[i, 0]


@tight_kernel
def _perturb(state: State) -> int:
    """Force a few moves around a random site. Returns a site that is tabu for the descent, or -1."""
    now = state.now[0]
    m = len(state.queue)
    site = state.opened[_random_below(state, now.open)]
    kind = _random_below(state, signed(KINDS))
    tabu = -1
    if kind < ADD_BELOW:
        # Descend with one facility more, and then close the weakest if that is too many.
        site = _random_below(state, m)
        if state.slot[site] >= 0:
            return tabu
        flip(state, site, True)
        fewest = now.fewest
        now.fewest = now.open
        descend_queued(state, signed(MOST_FLIPS // 2), signed(-1), False)
        now.fewest = fewest
        if now.open > now.most:
            tabu = weakest(state, now.existing > now.keep)[0]
            if tabu >= 0:
                flip(state, tabu, True)
        return tabu
    for _ in range(1 + _random_below(state, signed(MOST_MOVES))):
        entering, leaving = _swap_near(state, site)
        if state.slot[entering] >= 0 or leaving == m:
            continue
        needs_existing = state.existing[leaving] and now.existing == now.keep
        if needs_existing and not state.existing[entering]:
            continue
        if kind >= DROP_BELOW or now.open == now.fewest or needs_existing:
            flip(state, entering, True)
        flip(state, leaving, True)
        site = entering
        if tabu < 0:
            tabu = leaving
    return tabu


@tight_kernel
def _score(state: State) -> tuple[float, float]:
    """The violation, and the total without penalties."""
    now = state.now[0]
    return now.excess, now.total - now.penalty


@tight_kernel
def _accepts(state: State, old_excess: float, old_total: float) -> bool:
    """Whether the trial is allowed, and no worse. A tie is kept, so that the search crosses plateaus."""
    now = state.now[0]
    if not (now.fewest <= now.open <= now.most and now.existing >= now.keep and now.change):
        return False
    excess, total = _score(state)
    if excess < old_excess * (1 - EXCESS_NOISE):
        return True
    return excess <= old_excess * (1 + EXCESS_NOISE) and total <= old_total + TIE * now.noise


@tight_kernel
def _run_trials(state: State, work: int, most_trials: int, log: Ints) -> tuple[int, int]:
    """Returns the number of trials made, and the length of the log.

    Each kept trial is logged as the number of sites that it changed, and then those sites, a closed one as ~site.
    """
    now = state.now[0]
    stop = now.work + work
    trials = 0
    end = 0
    while trials < most_trials and now.work < stop and end + MOST_FLIPS < len(log):
        if trials % (1 + now.open // RANKINGS) == 0:
            rank_weak(state)
        trials += 1
        now.work += TRIAL_WORK
        excess, total = _score(state)
        begin_trial(state)
        tabu = _perturb(state)
        descend_queued(state, signed(DESCENT_FLIPS), tabu, False)
        if not _accepts(state, excess, total):
            undo_trial(state)
            continue
        head = end
        end += 1
        # A site has changed if it was flipped an odd number of times.
        is_odd = state.extra
        for site in state.flips[: now.flips]:
            is_odd[site] = 1 - is_odd[site]
        for site in state.flips[: now.flips]:
            if is_odd[site]:
                is_odd[site] = 0
                log[end] = site if state.slot[site] >= 0 else ~site
                end += 1
        log[head] = end - head - 1
    return trials, end


@tight_kernel
def _replay(state: State, log: Ints) -> None:
    """Try another run's kept trials here."""
    head = 0
    while head < len(log):
        steps = log[head + 1 : head + 1 + log[head]]
        head += 1 + len(steps)
        excess, total = _score(state)
        begin_trial(state)
        for step in steps:
            opens = step >= 0
            site = step if opens else ~step
            is_open = state.slot[site] >= 0
            if is_open != opens:
                flip(state, site, False)
        if not _accepts(state, excess, total):
            undo_trial(state)
