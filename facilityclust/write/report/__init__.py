"""report.html: one page that opens offline.

Figures come from the summary and the table of facilities. The rows give only dots, shares and examples.
"""

from collections.abc import Sequence
from dataclasses import replace

from facilityclust.model.stress_case import StressCase
from facilityclust.model.trial import Trial
from facilityclust.runtime.progress import keeping
from facilityclust.write.contents import Contents
from facilityclust.write.report import charts, headline, money, stress, tables, timeline
from facilityclust.write.report.backhaul import hops_table
from facilityclust.write.report.compared import Compared
from facilityclust.write.report.dendrogram import dendrogram
from facilityclust.write.report.facilities import ShownFacilities
from facilityclust.write.report.flow_chart import flow_chart
from facilityclust.write.report.map import plan_map
from facilityclust.write.report.page import render


def plan_page(contents: Contents, summary: headline.Summary) -> bytes:
    solution, facilities, scenario = contents.solution, ShownFacilities(contents), summary["scenario"]
    sections = [
        plan_map(contents, facilities, summary),
        headline.findings(solution, summary),
        money.breakdown(summary),
        money.products(summary),
        flow_chart(solution, facilities, summary),
        timeline.timeline(solution, summary),
        timeline.period_costs(summary),
        tables.promises(summary),
        charts.baseline(summary),
        charts.cost_against_k(solution, summary),
        charts.share_within(solution, summary),
        *(charts.loads(facilities, summary, level["level"]) for level in summary["levels"]),
        charts.periods(summary),
        dendrogram(solution.tiers[0].linkage, summary),
        tables.levels(summary),
        tables.facility_list(facilities, summary),
        hops_table(contents, facilities, summary),
        tables.closed(contents),
        tables.runners_up(contents, facilities, summary),
        tables.unserved(solution, summary),
        tables.inputs(summary),
        tables.settings(summary),
    ]
    title = scenario.get("name") or "Facility plan"
    lead, cards = headline.lead(facilities, summary), headline.cards(solution, facilities, summary)
    return render(title, lead, cards, headline.warnings(summary), sections)


def compare_page(title: str, heading: str, trials: Sequence[Trial], best: Contents, summary: headline.Summary) -> bytes:
    """`best` and `summary` are of the first trial that has a plan, and `heading` says what its value is."""
    compared = Compared(trials, heading)
    others = [places for trial in compared.mapped for places in trial.facilities]
    with keeping() as map_notices:
        drawn = plan_map(best, ShownFacilities(best), summary, others, compared.overlay)
    sections = [
        compared.values(),
        compared.effort(),
        compared.table(),
        drawn and replace(drawn, text=compared.map_text()),
        compared.changes(),
        tables.inputs(summary),
    ]
    return render(title, compared.lead(), compared.cards(), [*compared.warnings(), *map_notices], sections)


def stress_page(
    title: str, cases: Sequence[StressCase], plan: Contents, summary: headline.Summary, notices: Sequence[str]
) -> bytes:
    """`plan` and `summary` are of the first case, which is the scenario itself."""
    with keeping(tuple(notices)) as told:
        drawn = plan_map(plan, ShownFacilities(plan), summary)
    sections = [
        stress.variant_values(cases, summary),
        stress.loss_values(cases, summary),
        stress.unserved(cases),
        stress.table(cases, summary),
        stress.notes(cases),
        drawn,
        tables.inputs(summary),
    ]
    return render(title, stress.lead(cases), stress.cards(cases, summary), [*stress.warnings(cases), *told], sections)
