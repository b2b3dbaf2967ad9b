"""The checks that every method, cost model and rule must pass, as pytest cases or as plain calls."""

from collections.abc import Callable, Iterable
from typing import Any

from facilityclust.cluster.method import Method
from facilityclust.cost.model import CostModel
from facilityclust.model.places import Places
from facilityclust.model.rule import Rule
from facilityclust.testing.check import Check
from facilityclust.testing.costs import cost_checks
from facilityclust.testing.methods import method_checks
from facilityclust.testing.rules import rule_checks
from facilityclust.testing.samples import read_places

__all__ = ["Check", "check_plugin", "checks_for", "parametrize_with_checks", "read_places"]

Subject = Method | CostModel | Rule | type[Method] | type[CostModel] | type[Rule]


def checks_for(plugin: Subject, *, points: Places | None = None, sites: Places | None = None) -> list[Check]:
    """Every check of a plugin, not yet run. A class stands for its default options.

    A cost model or a rule is checked on `points` and `sites` if they are given. Sites default to some of the points.
    """
    ready = plugin() if isinstance(plugin, type) else plugin
    if isinstance(ready, CostModel | Rule):
        if points is None and sites is not None:
            raise TypeError("sites need the points that they serve. Give points too.")
        return rule_checks(ready, points, sites) if isinstance(ready, Rule) else cost_checks(ready, points, sites)
    if not isinstance(ready, Method):
        raise TypeError(f"{plugin!r} is neither a Method nor a CostModel nor a Rule.")
    if points is not None or sites is not None:
        raise TypeError(f"points and sites are for cost models, and '{ready.name}' is a method. Remove them.")
    return method_checks(ready)


def check_plugin(plugin: Subject, *, points: Places | None = None, sites: Places | None = None) -> None:
    """Run every check, and raise one AssertionError that lists all that fail."""
    failures = []
    for check in checks_for(plugin, points=points, sites=sites):
        try:
            check()
        except AssertionError as failure:
            failures.append(failure)
    if failures:
        raise AssertionError("\n".join(map(str, failures))) from failures[0]


def parametrize_with_checks(
    plugins: Iterable[Subject], *, points: Places | None = None, sites: Places | None = None
) -> Callable[[Any], Any]:
    """Decorate a pytest function of one argument, `check`, to get a named case for each plugin and check."""
    import pytest

    checks = [check for plugin in plugins for check in checks_for(plugin, points=points, sites=sites)]
    return pytest.mark.parametrize("check", checks, ids=str)
