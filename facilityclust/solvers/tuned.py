"""A level as the tuned solvers see it: a relaxation, with only the rules that they know."""

from dataclasses import replace

from facilityclust.network.subproblem import Subproblem


def for_tuned_solvers(subproblem: Subproblem) -> Subproblem:
    """They know one limit with one target. If the level has none, its widest promise to every row is that one."""
    subproblem = subproblem.without_backhaul()
    level = subproblem.level
    if not level.promises:
        return subproblem
    eased = replace(level, promises=())
    known = [each for each in level.promises if each.to_every_row and (level.objective == "total" or each.target == 1)]
    if known and level.limit is None:
        widest = max(known, key=lambda each: (each.target, -each.limit))
        eased = replace(eased, limit=widest.limit, target=widest.target)
    # The general solver adds the facilities that the other promises need.
    from_fewest = level.wants_fewest and eased.limit is None
    return replace(subproblem, level=eased, preferred_k=level.k_min if from_fewest else subproblem.preferred_k)
