"""A reduction: sites that a rule keeps shut are dropped, and those that one forces open count as existing facilities.

The tuned solvers know both, so `open`, `forbid` and `assign` cost them nothing. In two cases the rule also stays, for
the general solver. With `max_closures`, the tuned solvers could close a locked site in place of an existing facility.
With `sizes`, it is not yet known which of a locked site's entries opens.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facilityclust.model.listing import some_of
from facilityclust.model.problem import section_of
from facilityclust.model.rule import Rule
from facilityclust.network.subproblem import Subproblem
from facilityclust.rules.count_table import CountTable
from facilityclust.runtime.arrays import Bools
from facilityclust.runtime.errors import InfeasibleError


class _Verdict(NamedTuple):
    """What one rule says of each of the level's sites."""

    rule: Rule
    opened: Bools
    shut: Bools
    wanted: Bools
    """Those that are opened, and each size of a site that must open in one of them."""


def settled(subproblem: Subproblem) -> Subproblem:
    """Raises InfeasibleError if those rules contradict each other or k."""
    level = subproblem.level
    said = [_settled_by(rule, subproblem) for rule in level.rules if rule.settles_sites]
    if not said:
        return subproblem
    opened = np.any([each.opened for each in said], axis=0)
    shut = np.any([each.shut for each in said], axis=0)
    wanted = np.any([each.wanted for each in said], axis=0)
    _check_agreement(subproblem, said, wanted & shut)
    existing = np.arange(len(opened)) < level.existing
    closable = existing & ~opened & ~shut
    others_kept = max(level.kept - int((existing & opened).sum()), 0)
    assert level.sites is not None
    ids = level.sites.ids
    _check_count(subproblem, said, len(set(ids[wanted])), others_kept, len(set(ids[~shut])) - len(level.direct_sites))

    # Anywhere, existing facilities are the ones that do not move, even if they may all close.
    standing = closable & (others_kept > 0 or level.stands_anywhere)
    order = np.concatenate([np.flatnonzero(each) for each in (opened, standing, ~(opened | standing | shut))])
    closures = int(standing.sum()) - others_kept
    rules = [rule for rule in level.rules if not rule.settles_sites]
    rules += [each.rule for each in said if (each.wanted & (~opened | (closures > 0))).any()]
    reduced = replace(
        level.on_sites(order), existing=int((opened | standing).sum()), max_closures=closures, rules=tuple(rules)
    )
    if not len(order):
        reduced = replace(reduced, sites=None, site_costs=None, site_capacities=None)
    return replace(subproblem, level=reduced, origin=order)


def _settled_by(rule: Rule, subproblem: Subproblem) -> _Verdict:
    sites = subproblem.level.sites
    assert sites is not None
    every = np.arange(len(sites))
    table = CountTable.among(rule, sites, ~subproblem.level.is_direct(every))
    needed = table.least[table.row] > 0
    alone = np.bincount(table.row)[table.row] == 1
    shut = table.most[table.row] == 0
    return _Verdict(rule, *(np.isin(every, table.site[each]) for each in (needed & alone, shut, needed)))


def _check_agreement(subproblem: Subproblem, said: Sequence[_Verdict], both: Bools) -> None:
    if not both.any():
        return
    assert subproblem.level.sites is not None
    opening = [each.rule for each in said if (each.wanted & both).any()]
    shutting = [each.rule for each in said if (each.shut & both).any()]
    names = some_of(subproblem.level.sites, np.flatnonzero(both))
    reason = f"Under {_labels(opening)}, {names} must open, but under {_labels(shutting)} may not."
    raise _refusal(f"{reason} Remove each from one of them.", *opening, *shutting)


def _check_count(subproblem: Subproblem, said: Sequence[_Verdict], opened: int, others_kept: int, left: int) -> None:
    level = subproblem.level
    section = section_of(subproblem.points)
    needed = opened + others_kept
    if opened and level.k_max is not None and needed > level.k_max:
        rules = [each.rule for each in said if each.wanted.any()]
        beside = f", beside {others_kept:,} of {section}.existing" if others_kept else ""
        raise _refusal(
            f"Under {_labels(rules)}, {opened:,} {'site' if opened == 1 else 'sites'} must open{beside}, but "
            f"{section}.k allows {level.k_max:,}. Set k to {needed:,}, or name fewer sites.",
            *rules,
        )
    if not level.anywhere and left < level.k_min <= len(subproblem.given):
        rules = [each.rule for each in said if each.shut.any()]
        cure = f"Set k to {left:,}, or name fewer sites." if left else "Name fewer sites."
        raise _refusal(
            f"Under {_labels(rules)}, {left:,} of the sites may open, but {section}.k needs {level.k_min:,}. {cure}",
            *rules,
        )


def _labels(rules: Sequence[Rule]) -> str:
    return " and ".join(rule.label for rule in rules)


def _refusal(reason: str, *rules: Rule) -> InfeasibleError:
    return InfeasibleError(f"No plan exists. {reason}", rules=frozenset(rule.name for rule in rules), proved=True)
