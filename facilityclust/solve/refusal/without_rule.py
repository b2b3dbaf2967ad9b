"""Which single rule on sites or pairs stands between the scenario and a plan."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from facilityclust.constraints.counts import SiteCounts
from facilityclust.constraints.pairs import barred_pairs
from facilityclust.cost.restricted import Restricted, restricted
from facilityclust.model.rule import Rule
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.errors import InfeasibleError
from facilityclust.scoring.evaluator import Network
from facilityclust.scoring.wording import described
from facilityclust.solve.settled import settled


def with_rules_at_fault(
    refusal: InfeasibleError, subproblems: Sequence[Subproblem], solve: Callable[[Sequence[Subproblem]], Network | None]
) -> InfeasibleError:
    """The refusal, with a sentence for each rule without which `solve` finds a plan. The levels are not yet settled."""
    found = list(_breaches(subproblems, solve))
    cures = [f"A plan exists without {rule.label}. {breach}" for rule, breach in found]
    broken = [rule.label for each in subproblems for rule in each.level.rules if rule.name in refusal.rules]
    if broken and not cures:
        cures = [f"Ease {' and '.join(broken)}, perhaps with another rule."]
    message = " ".join([str(refusal), *cures])
    return InfeasibleError(message, rules=refusal.rules | {rule.name for rule, _ in found}, proved=refusal.proved)


def _breaches(
    subproblems: Sequence[Subproblem], solve: Callable[[Sequence[Subproblem]], Network | None]
) -> Iterator[tuple[Rule, str]]:
    for index, subproblem in enumerate(subproblems):
        for rule in subproblem.level.rules:
            eased = [*subproblems[:index], _without(subproblem, rule), *subproblems[index + 1 :]]
            plan = solve([settled(each) for each in eased])
            if plan is None:
                continue
            own = plan.levels[index]
            held = replace(own, subproblem=replace(own.subproblem, level=replace(own.subproblem.level, rules=(rule,))))
            if broken := [*SiteCounts(rule).violations(held), *barred_pairs(held)]:
                yield rule, described(broken[0], "That plan")


def _without(subproblem: Subproblem, rule: Rule) -> Subproblem:
    rules = tuple(each for each in subproblem.level.rules if each is not rule)
    cost = subproblem.cost
    if isinstance(cost.model, Restricted):
        cost = restricted(cost.model.cost, rules, cost.model.sites)
    return replace(subproblem, level=replace(subproblem.level, rules=rules), cost=cost)
