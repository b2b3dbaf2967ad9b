"""What a plan is weighed against, as the terminal shows it: today's facilities, and the runner-up sites."""

import numpy as np

from facilityclust.cli.text import say, show_table
from facilityclust.runtime.arrays import Ints
from facilityclust.study.plan import Plan
from facilityclust.write.sentences import value_name
from facilityclust.write.words import figure, some_names

MOST_CLOSED = 10
LABELS = {"today": "Today", "reassigned": "Reassigned"}


def show_baselines(plan: Plan) -> None:
    summary = plan.summary
    if (baseline := summary["baseline"]) is None:
        return
    names = [name for name in LABELS if name in plan.solution.baselines()]
    what = {"today": "as they serve now", "reassigned": "each row to its best"}
    gains = "the plan gains" if summary["objective"] == "coverage" else "the plan saves"
    values = np.array([[baseline[name], baseline["savings"][name]] for name in names], float)
    figures = {
        value_name(summary): [figure(value, 7) for value in (*values[:, 0], plan.value)],
        gains: [figure(saving, 7) for saving in values[:, 1]] + [""],
        "%": [figure(100 * saving / value if value else np.nan, 3) for value, saving in values] + [""],
    }
    labels = [f"{LABELS[name]}: the existing facilities, {what[name]}" for name in names]
    say("")
    show_table({"": [*labels, "Proposed"]} | figures, figures=figures)
    say(*(f"{LABELS[name]}: {note}" for name in names for note in baseline["notes"][name]))
    if closed := summary["closed"]:
        names = [f"{each['id']} in {each['period']}" if "period" in each else each["id"] for each in closed]
        say(f"Closed: {some_names(names, MOST_CLOSED)}.")
    say("")


def best_runners_up(plan: Plan, shown: Ints) -> tuple[dict[str, list[str]], list[str]]:
    """Columns with the best runner-up of these facilities of the first level, and the lines that explain them."""
    found = next((each for each in plan.solution.runners_up() if not each.index), None)
    if found is None or not len(found.facility):
        return {}, []
    names = []
    extras = []
    noted = False
    for facility in shown:
        ranked = np.flatnonzero(found.facility == facility)
        if not len(ranked):
            # An existing facility that must stay open has none.
            names.append("-")
            extras.append("-")
            continue
        best = ranked[0]
        mark = "*" if found.notes[best] else ""
        noted |= bool(mark)
        names.append(found.sites.take(ranked[:1]).ids[0] + mark)
        extras.append(figure(found.extra[best]))
    header = "covers less" if plan.solution.objective == "coverage" else "costs more"
    legend = ["* Read its note in runners_up.csv."] if noted else []
    return {"runner-up": names, header: extras}, legend
