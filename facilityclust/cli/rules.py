"""A level's rules and promises, as `check` lists them."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from facilityclust.runtime.errors import excerpts
from facilityclust.write.words import counted, figure

if TYPE_CHECKING:
    from facilityclust.model.problem import Level
    from facilityclust.model.promise import Promise


def rule_lines(level: "Level") -> Iterator[str]:
    if level.sizes:
        yield f"Sizes:      {excerpts(level.sizes)}"
    for rule in (rule for rule in level.rules if not rule.key.endswith(".sizes")):
        options = [value for value in rule.options().values() if isinstance(value, str | int | float | list)]
        listed = [str(each) for value in options for each in (value if isinstance(value, list) else [value])]
        yield f"Rule:       {rule.label}{': ' if listed else ''}{excerpts(listed)}"
    for promise in level.promises:
        yield f"Promise:    {_promised(promise)}"


def _promised(promise: "Promise") -> str:
    whose = "the weight"
    if promise.places is not None:
        whose = counted(len(promise.places), "other place")
    elif promise.rows is not None:
        whose = f"the weight of {counted(int(promise.rows.sum()), 'row')}"
    backed = f" of {promise.times:,} facilities" if promise.times > 1 else ""
    measure = ", in its own cost" if promise.own_cost else ""
    share = figure(100 * promise.target, 7)
    return f"'{promise.name}': {share}% of {whose} within {figure(promise.limit, 7)}{backed}{measure}"
