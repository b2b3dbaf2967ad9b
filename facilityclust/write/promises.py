"""The promises of service in summary.json, and in words."""

from collections.abc import Mapping
from typing import Any

from facilityclust.model.promise import PromiseKept
from facilityclust.model.solution import Solution
from facilityclust.write.words import counted, figure, percent

_NOTHING = 1e-9
"""A saving under this share of the value is rounding."""


def service_figures(solution: Solution) -> list[dict[str, Any]]:
    return [
        {
            "name": kept.promise.name,
            "limit": kept.promise.limit,
            "unit": kept.unit,
            "times": kept.promise.times,
            "target": kept.promise.target,
            "share": kept.share,
            "without": _without(solution, kept),
        }
        for kept in solution.promises
    ]


def _without(solution: Solution, kept: PromiseKept) -> dict[str, Any] | None:
    if kept.without is None:
        return None
    k, value = kept.without
    gain = value - solution.value if solution.objective == "coverage" else solution.value - value
    return {"k": k, "value": value, "gain": gain if abs(gain) > _NOTHING * abs(solution.value) else 0.0}


def terms(promise: Mapping[str, Any]) -> str:
    """Such as "within 250 km of 2 facilities"."""
    backed = f" of {promise['times']:,} facilities" if promise["times"] > 1 else ""
    return f"within {figure(promise['limit'], 7)} {promise['unit']}{backed}"


def price(promise: Mapping[str, Any], summary: Mapping[str, Any]) -> str:
    """What a plan would gain without it; empty if that was not searched for."""
    without = promise["without"]
    if without is None:
        return ""
    gains = []
    if (fewer := summary["k"] - without["k"]) > 0:
        gains.append(f"{counted(fewer, 'facility', 'facilities')} fewer")
    if (gain := without["gain"]) > 0:
        share = f" ({figure(100 * gain / summary['value'], 3)}%)" if summary["value"] else ""
        gains.append(f"{figure(gain, 4)} {'more covered' if summary['objective'] == 'coverage' else 'less'}{share}")
        if not fewer and not isinstance(summary["scenario"]["facilities"]["k"], int):
            gains[-1] += ", with as many facilities"
    return " and ".join(gains) or "no better plan was found"


def promise_lines(summary: Mapping[str, Any]) -> list[str]:
    when = " in the worst period" if summary["periods"] else ""
    lines = []
    for promise in summary["service"]:
        reached = percent(promise["share"], 4, up=False)
        promised = figure(100 * promise["target"], 7)
        line = f"'{promise['name']}': {reached} is {terms(promise)}{when}, where {promised}% is promised."
        without = price(promise, summary)
        lines.append(f"{line} Without it: {without}." if without else line)
    return lines
