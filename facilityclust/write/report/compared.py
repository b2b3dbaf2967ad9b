"""The parts of a comparison's page."""

from collections.abc import Sequence

import numpy as np

from facilityclust.model.trial import Trial
from facilityclust.write.maps.labels import labels_of
from facilityclust.write.maps.palette import BLUE, PALE, RED
from facilityclust.write.report.headline import brief
from facilityclust.write.report.layers import MOST_MARKS, joining
from facilityclust.write.report.page import MOST_ROWS, Card, PageSection
from facilityclust.write.report.plotting import Json, axis, bars, chart, named_axis, plain, tip
from facilityclust.write.report.tables import cells, rest
from facilityclust.write.report.view import View
from facilityclust.write.sentences import excess
from facilityclust.write.words import counted, percent

MOST_MAPPED = 12
SHAPES = ("diamond", "triangle-up", "square", "triangle-down", "pentagon", "hourglass")


class Compared:
    """Trials by variant, each variant's best first. `heading` says what the value of the first plan is."""

    def __init__(self, trials: Sequence[Trial], heading: str) -> None:
        self._trials, self._heading = trials, heading[:1].upper() + heading[1:]
        self._done = [trial for trial in trials if trial.value is not None]
        self._first, self._varied = self._done[0], any(trial.variant for trial in trials)
        kind = self._first.objective, self._first.unit
        self._alike = [trial for trial in self._done if (trial.objective, trial.unit) == kind]
        earth = self._first.facilities[0].earth
        self.mapped = [trial for trial in self._done[1:] if trial.facilities[0].earth == earth][:MOST_MAPPED]

    def name(self, trial: Trial) -> str:
        methods = len({each.method for each in self._trials}) > 1
        return ", ".join([trial.label] * self._varied + [trial.method] * (methods or not self._varied))

    def lead(self) -> str:
        if not self._varied:
            return f"{counted(len(self._trials), 'method')} on the same scenario, the best first."
        variants = len({trial.variant for trial in self._trials} - {None})
        return f"The scenario as written, beside {counted(variants, 'variant')} of it."

    def cards(self) -> list[Card]:
        """The best plan of each of the first few variants, or else the best few methods."""
        best = {trial.variant if self._varied else trial.method: trial for trial in reversed(self._done)}
        cards = []
        for trial in [each for each in self._done if each in best.values()][:5]:
            what = self._heading.lower() if trial in self._alike else f"{trial.objective}, {trial.unit}"
            change = excess(trial, self._first)
            note = what if trial is self._first or change == "-" else change
            count = counted(trial.k or 0, "facility", "facilities")
            cards.append(Card(self.name(trial), brief(trial.value), f"{note}, with {count}"))
        return cards

    def warnings(self) -> list[str]:
        lines = [f"No plan for {self.name(trial)}: {trial.note}" for trial in self._trials if trial.value is None]
        if not self._varied and len({trial.k for trial in self._done}) > 1:
            lines.append("The methods chose different numbers of facilities, and more facilities do better.")
        if len({(trial.unserved_weight, trial.unserved) for trial in self._done}) > 1:
            lines.append("These plans serve different rows, and an unserved row adds nothing to a cost.")
        return lines + self._notices()

    def _notices(self) -> list[str]:
        """Each once, with the plans that it bears on unless that is all of them."""
        lines = []
        for notice in dict.fromkeys(notice for trial in self._done for notice in trial.notices):
            names = [self.name(trial) for trial in self._done if notice in trial.notices]
            if len(names) == len(self._done):
                lines.append(notice)
            else:
                lines.append(f"For {'; '.join(names)}: {notice}")
        return lines

    def values(self) -> PageSection:
        before = np.array([trial.value_before_refinement for trial in self._alike], float)
        series = {"final plan": np.array([trial.value for trial in self._alike], float)}
        if not self._varied and np.isfinite(before).any():
            series["before refinement"] = before
        text = "More is better." if self._first.objective == "coverage" else "Less is better."
        note = "Plans with another objective or unit are only in the table." * (self._alike != self._done)
        return PageSection(
            "values", "What each plan is worth", text, self._bars(self._alike, series, self._heading), note=note
        )

    def effort(self) -> PageSection:
        """What is paid for a value: facilities in a variant, and time in a method."""
        if self._varied:
            drawn = self._bars(self._done, {"facilities": [trial.k for trial in self._done]}, "Facilities")
            return PageSection("counts", "How many facilities each opens", "At the first level.", drawn)
        drawn = self._bars(self._done, {"seconds": [trial.seconds for trial in self._done]}, "Seconds")
        return PageSection("seconds", "How long each took", "With siting and refinement.", drawn)

    def _bars(self, trials: Sequence[Trial], series: Json, title: str) -> Json:
        names, traces = list(map(self.name, trials)), []
        for (key, values), colour in zip(series.items(), (BLUE, PALE), strict=False):
            tips = [tip(name, f"{key}: {value}") for name, value in zip(names, cells(values, 7), strict=True)]
            traces.append(bars(values, tips, colour, lying=True, name=key))
        axes = axis(title), named_axis(names, autorange="reversed")
        return chart(traces, *axes, showlegend=len(series) > 1, height=120 + 34 * len(names), bargap=0.3)

    def table(self) -> PageSection:
        done = self._done
        words = {"Variant": [trial.label for trial in done]} if self._varied else {}
        words["Method"] = [trial.method for trial in done]
        if self._alike != done:
            words["Objective"] = [f"{trial.objective}, {trial.unit}" for trial in done]
        figures = {
            "Facilities": cells([trial.k for trial in done]),
            self._heading if self._alike == done else "Value": cells([trial.value for trial in done]),
            "Against the first": [excess(trial, self._first) for trial in done],
        }
        if any(trial.covered_share is not None for trial in done):
            shares = (trial.covered_share for trial in done)
            figures["Within the limit"] = ["-" if share is None else percent(share, 3, up=False) for share in shares]
        keys = ["opened", "closed", "moved"] if self._varied else ["value_before_refinement"]
        for key in [*keys, *["unserved"] * any(trial.unserved for trial in done), "seconds"]:
            figures[key.replace("_", " ").capitalize()] = cells([getattr(trial, key) for trial in done], 2)
        notes = {"Note": [trial.note or "" for trial in done]} if any(trial.note for trial in done) else {}
        return PageSection("trials", "Side by side", table=words | figures | notes, figures=figures, wide=True)

    def changes(self) -> PageSection | None:
        found = [(trial, change) for trial in self._done for change in trial.changes or ()]
        if not (shown := found[:MOST_ROWS]):
            return None
        names = {
            trial: [dict(zip(places.ids, labels_of(places), strict=True)) for places in trial.facilities]
            for trial in self._done
        }

        def named(trial: Trial, change: Json, key: str) -> str:
            own = names[trial if key == "id" else self._base(trial)][change["level"] - 1 :]
            return own[0].get(change[key], change[key] or "") if own else ""

        words = {"Variant": [self.name(trial) for trial, _ in shown]}
        if any(change["level"] > 1 for _, change in shown):
            words["Level"] = [str(change["level"]) for _, change in shown]
        words["Change"] = [change["change"] for _, change in shown]
        words |= {header: [named(*each, key) for each in shown] for key, header in (("was", "Was"), ("id", "Is now"))}
        header = "Moved by" + f" ({self._first.distance_unit})" * self._first.facilities[0].earth
        figures = {header: cells([change["distance"] for _, change in shown], 3)}
        note = rest(len(shown), len(found), "changes.csv")
        return PageSection(
            "changes", "What opened, closed and moved", table=words | figures, figures=figures, note=note, wide=True
        )

    def _base(self, trial: Trial) -> Trial:
        """The plan that a variant's changes are counted from."""
        return next((each for each in self._done if not each.variant and each.method == trial.method), self._first)

    def map_text(self) -> str:
        others = " Click another plan in the legend to lay its facilities over it, in red." * bool(self.mapped)
        return f"The colours and the dark marks are the plan “{self.name(self._first)}”.{others}"

    def overlay(self, view: View) -> list[Json]:
        """Each other plan's facilities, with a line from where any moved. Only the first shows at the start."""
        traces = []
        for number, trial in enumerate(self.mapped):
            group = {"legendgroup": f"trial {number}", "visible": not number or "legendonly"}
            most, base = MOST_MARKS // len(self.mapped), self._base(trial).facilities
            for index, every in enumerate(trial.facilities):
                places = every.take(slice(most))
                own = {each["id"]: each for each in trial.changes or () if each["level"] == index + 1}
                changes = [own.get(name, {}) for name in places.ids]
                if moved := [at for at, change in enumerate(changes) if change.get("change") == "moved"]:
                    before = dict(zip(base[index].ids, np.column_stack([base[index].x, base[index].y]), strict=True))
                    start = np.array([before.get(changes[at]["was"], (np.nan, np.nan)) for at in moved])
                    end = np.column_stack([places.x, places.y])[moved]
                    traces.append(joining(view, start, end, line={"color": RED, "width": 1.5}, **group))
                tips = [
                    tip(name, self.name(trial), f"level {index + 1}" * bool(index), change.get("change", ""))
                    for name, change in zip(labels_of(places), changes, strict=True)
                ]
                marker = {"symbol": SHAPES[number % len(SHAPES)], "size": (17 if len(places) <= 50 else 9) + 5 * index}
                marker |= {"color": "#ffffffb0", "line": {"color": RED, "width": 2}}
                look = {"name": plain(self.name(trial)), "showlegend": not index, "marker": marker}
                traces.append(view.marks(places.x, places.y, tips, **look, **group))
        return traces
