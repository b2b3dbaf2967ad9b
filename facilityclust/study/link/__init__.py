"""One pair of places explained: its cost, and the terms that add up to it."""

import math
import os
from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from facilityclust.cost.checked import Cost
from facilityclust.cost.restricted import allowed_pairs
from facilityclust.model.calibration import Calibration
from facilityclust.model.link import Link, Profile
from facilityclust.model.places import Places
from facilityclust.model.problem import SIZE
from facilityclust.read.stored.plan import Stored
from facilityclust.runtime.arrays import Floats
from facilityclust.runtime.errors import InputError, excerpt, suggest
from facilityclust.runtime.spelling import plain_spelling
from facilityclust.stream.sizes import too_large
from facilityclust.study.evaluation import with_given
from facilityclust.study.job import Job
from facilityclust.study.link.pairs import ROW, AskedEnd, FoundPair, PairEnd, find_pair
from facilityclust.write.link import LinkScene, write_link_picture
from facilityclust.write.words import figure, span

ROUNDING = 1e-5
"""Terms that miss the cost by less than this share of it add up. A model may work in single precision."""


@dataclass(frozen=True, eq=False)
class ExplainedLink:
    summary: Mapping[str, Any]
    """What `link --json` prints."""
    _scene: LinkScene = field(repr=False)

    @property
    def cost(self) -> float:
        """Infinite if the pair is unreachable."""
        return math.inf if self.summary["cost"] is None else self.summary["cost"]

    @property
    def terms(self) -> Mapping[str, float]:
        return self.summary["terms"]

    @property
    def profile(self) -> Profile | None:
        return self._scene.link.profile

    @property
    def route(self) -> tuple[Floats, Floats] | None:
        return self._scene.link.route

    def write_png(self, path: str | os.PathLike[str]) -> None:
        write_link_picture(Path(path), self.summary, self._scene)


def explain_link(job: Job, site: AskedEnd, other: AskedEnd, plan: Stored | None = None) -> ExplainedLink:
    """The facilities of a `plan` count among the sites, in the sizes that it gives them."""
    if job.survey:
        raise too_large(job.survey.source.stream, "`link` looks a row up by its id")
    problem = with_given(job, plan)[0] if plan else job.problem
    pair = find_pair(problem, job.stages, site, other)
    cost = pair.measure.cost
    shared_size = _shared_size(pair)
    start = _one(pair.site, plan, None)
    end = _one(pair.other, plan, shared_size)

    placed = not cost.model.uses_positions or (start.located and end.located)
    value = float(cost.matrix(start, end)[0, 0]) if placed else math.inf
    link = _model_link(cost, start, end) if placed else Link({}, remarks=("The row has no position.",))
    back = float(cost.matrix(end, start)[0, 0]) if pair.measure.both_ways else value
    barred = [
        rule.label for rule in pair.measure.rules if rule.bars_pairs and not allowed_pairs([rule], start, end)[0, 0]
    ]
    limit = pair.measure.limit
    highest = max(value, back)
    remarks = [*map(str, link.remarks), *(f"{label} bars this pair." for label in barred)]
    if math.isinf(value) and not remarks:
        remarks.append(f"The cost model '{cost.model.name}' has no cost for this pair.")
    if placed:
        remarks += _other_costs(pair, start, value, back)
    summary = {
        "site": _described(pair.site, start),
        "other": _described(pair.other, end),
        "model": cost.model.name,
        "unit": cost.unit,
        "distance_unit": cost.model._scenario_distance or "km",
        "cost": _finite(value),
        "limit": limit,
        "allowed": math.isfinite(highest) and not barred and (limit is None or highest <= limit),
        "terms": _terms(cost, link, start, end, value),
        "facts": {name: _finite(fact) for name, fact in link.facts.items()},
        "sizes": _by_size(pair, end) if placed else {},
        "remarks": remarks,
    }
    return ExplainedLink(summary, LinkScene(link, start, end, cost, problem.inputs))


def _sizes(end: PairEnd) -> list[str]:
    """Those of its entries. An existing facility has none."""
    level = end.among.level
    if level is None or not level.sizes or end.places.records is None:
        return []
    return [name for name in map(str, end.places[SIZE]) if name in level.sizes]


def _shared_size(pair: FoundPair) -> str | None:
    """Two sites of one level are of one size, unless the other's is given too."""
    same_level = pair.site.among.level is pair.other.among.level
    return pair.site.asked.size if same_level and _sizes(pair.other) else None


def _one(end: PairEnd, plan: Stored | None, otherwise: str | None) -> Places:
    """The entry of the size that is asked for, else of that in the plan, else of `otherwise`, else the first."""
    sizes = _sizes(end)
    asked = end.asked.size
    if asked and not sizes:
        raise InputError(f"The {end.among.noun} '{excerpt(end.asked.name)}' has no sizes. Leave the size out.")
    wanted = asked or (_size_in(plan, end.places.ids[0]) if plan and sizes else None) or otherwise
    if not wanted:
        return end.places.take(slice(1))
    spellings = [plain_spelling(name) for name in sizes]
    if plain_spelling(wanted) not in spellings:
        raise InputError(f"No size is named '{excerpt(wanted)}'. {suggest(wanted, sizes)}")
    return end.places.take(np.array([spellings.index(plain_spelling(wanted))]))


def _size_in(plan: Stored, site_id: str) -> str | None:
    table = plan.table
    if not (table.matches("id") and table.matches(SIZE)):
        return None
    ids, sizes = (table.texts(table.matches(name)[0]).to_pylist() for name in ("id", SIZE))
    return sizes[ids.index(site_id)] if site_id in ids else None


def _described(end: PairEnd, place: Places) -> dict[str, Any]:
    noun = end.among.noun
    name = end.asked.name
    return {
        "id": name if name == place.ids[0] else name.removeprefix(f"{noun}:"),
        "kind": noun,
        "size": str(place[SIZE][0]) if _sizes(end) else None,
    }


def _model_link(cost: Cost, start: Places, end: Places) -> Link:
    with cost.blamed(" to explain the pair"):
        link = cost.model.link(start, end) or Link({})
        terms = {str(name): float(term) for name, term in link.terms.items()}
        facts = {str(name): float(fact) for name, fact in link.facts.items()}
        return Link(terms, facts, tuple(link.remarks), link.profile, link.route)


def _terms(cost: Cost, link: Link, start: Places, end: Places, value: float) -> dict[str, float]:
    """In the scenario's unit. What the model's own terms leave unexplained is one more, as is the calibration."""
    model = cost.model
    stated = model._scenario_calibration
    to_unit = (cost.calibration or Calibration()).scale / (stated or Calibration()).scale
    terms = {name: to_unit * term for name, term in link.terms.items() if math.isfinite(term)}
    if math.isinf(value):
        return terms
    uncalibrated = copy(model)
    uncalibrated._scenario_calibration = None
    own = float(Cost(uncalibrated, start.earth).matrix(start, end)[0, 0]) if stated else value
    rest = own - sum(terms.values())
    if not terms:
        terms[model.name] = own
    elif abs(rest) > ROUNDING * max(own, 1):
        terms[f"rest of {model.name}"] = rest
    if stated:
        terms["calibration"] = value - own
    return terms


def _by_size(pair: FoundPair, end: Places) -> dict[str, float | None]:
    """The cost from each size of the site."""
    sizes = _sizes(pair.site)
    if len(sizes) < 2:
        return {}
    return dict(zip(sizes, map(_finite, pair.measure.cost.matrix(pair.site.places, end)[:, 0]), strict=True))


def _other_costs(pair: FoundPair, start: Places, value: float, back: float) -> Iterator[str]:
    cost = pair.measure.cost
    if not math.isclose(back, value, rel_tol=ROUNDING):
        way_back = "is unreachable" if math.isinf(back) else f"costs {figure(back, 5)} {cost.unit}"
        yield f"A hop must hold both ways, and the way back {way_back}."
    rows = pair.other.places
    if pair.other.among.noun == ROW and (rows.located or not cost.model.uses_positions):
        costs = cost.matrix(start, rows)[0]
        if (costs != costs[0]).any():
            paid = f"{span(costs.tolist())} {cost.unit}"
            yield f"This is the first of {len(rows):,} rows with that id, which cost {paid}."


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
