"""Which unused columns look, by their headers, as if they should act, and what would make them act."""

import re
from collections.abc import Iterator, Mapping, Sequence

from facilityclust.model.idle import IdleColumns
from facilityclust.model.places import Places
from facilityclust.model.problem import SUPPLY
from facilityclust.model.reading import Reading
from facilityclust.read.columns import Columns
from facilityclust.read.geometry.names import plain
from facilityclust.read.table import Table
from facilityclust.scenario.schema import LevelSection, Scenario

# Each is searched for in a header's words, as `plain` gives them.
_STATUS = (
    r"\b(status|open|opened|closed|close|existing|active|forbid|forbidden|excluded?|required|mandatory|available)$"
    r"|^(fixed|locked|keep|selected|allowed)$"
)
_MIN_LOAD = r"\bmin(imum)? ?(load|cap|capacity|throughput|volume)\b|\b(load|capacity) min(imum)?$"
_UNIT_COST = r"\b(unit|variable|handling) ?(costs?|rate)\b|\bcosts? per (unit|kg)\b"
_RATE = r"^rate\b|\b(freight|transport) ?(costs?|rate)\b|\bcosts? per (km|mile)\b"
_LIMIT = r"^(limit|range|reach)\b|\bradius\b|\bmax(imum)? ?(distance|dist|km|miles|time|minutes|range)\b"
_CAPACITY = r"capacit|capacidad|kapazit"
_LIKE_CAPACITY = r"^(cap|size|sizes)\b|\bthroughput\b|\bmax(imum)? ?(load|cap|volume|weight|pallets|kg)\b"
_FIXED_COST = r"\bfix(ed)? ?(cos|kost|charge)"
_LIKE_FIXED_COST = r"\b(rent|rental|lease|costs?|price|capex|opex|miete|kosten|loyer)\b"
_AMOUNT = (
    r"\b(weights?|loads?|demand|population|pop|inhabitants|residents|households|kg|lbs|tons|tonnes|tonnage|volume|"
    r"quantity|qty|amount|units|orders|trips|deliveries|shipments|pallets|parcels|sales|revenue|users|subscribers|"
    r"count|gewicht|menge|bedarf|einwohner|poids|peso|demanda|poblacion)\b"
)
_NO_AMOUNT = r"\b(id|no|nr|number|code|date|type|class|name|rank|density)\b"
_SAMPLE_ROWS = 100
"""A column that is blank on so many first rows is not named."""


def idle_in_demand(table: Table, reading: Reading, places: Places, scenario: Scenario) -> Iterator[IdleColumns]:
    keys = scenario.demand
    cures = {}
    if not scenario.flows:
        if keys.weight is None and not keys.vehicle_capacity and "weight" not in reading.used:
            counts = "Each shape weighs its size" if keys.spacing_m else "Each row counts once"
            cures[_AMOUNT] = counts + '. Set demand.weight = "{}" to weigh them, or to false if that is right.'
        if keys.vehicle_capacity:
            cures["^weight$"] = "Under demand.vehicle_capacity, a row's weight is its trips."
        if not keys.load:
            cures["^load$"] = 'A row\'s load is its weight. Set demand.load = "{}" to use this instead.'
        if not keys.period and any(_varies(table, column) for column in table.matches("period")):
            cures["^period$"] = 'All rows count together. Set demand.period = "{}" to keep the periods apart.'
    if scenario.facilities.existing and not keys.current:
        cures["^current$"] = 'If it names the facility that serves each row today, set demand.current = "{}".'
    for section, level in scenario.levels().items():
        if level.sites == "demand":
            cures |= _figure_cures(section, level, reading, scenario, loosely=False)
    columns = [column for column in reading.unused if not re.search(_NO_AMOUNT, plain(column))]
    yield from _grouped(table, columns, cures, _asked(places))
    if reading.id_like and not keys.spacing_m:
        cure = 'Rows go by their numbers. Set demand.id = "{}" if it names them, with demand.repeats for order lines.'
        yield IdleColumns(table.source, reading.id_like[:1], cure, _asked(places))


def amount_columns(table: Table) -> list[str]:
    """Those whose headers and first cells say that they hold amounts, such as kg or population."""
    named = (name for name in table.names if re.search(_AMOUNT, plain(name)) and not re.search(_NO_AMOUNT, plain(name)))
    return [column for column in named if _could_act(table, column, needs_figures=True)]


def idle_in_sites(table: Table, reading: Reading, places: Places, scenario: Scenario) -> Iterator[IdleColumns]:
    """For a table of candidate sites or of existing facilities."""
    section, _, kind = reading.section.partition(".")
    level = scenario.levels()[section]
    status = f"Any of these sites may open. List those that must in {section}.open, and the barred in {section}.forbid."
    if kind == "existing":
        status = f"All of these count as open today. Remove any that are not; {section}.max_closures lets some close."
    cures = {
        _UNIT_COST: f'If it is the money for one unit of load at each site, set {section}.unit_cost = "{{}}".',
        _MIN_LOAD: f"{section}.min_load sets one least load for all the facilities.",
        _RATE: f"{section}.rate sets one rate for all the facilities; a table of costs can hold one for each.",
        _LIMIT: f"{section}.limit sets one limit for all the facilities; a table of costs can leave pairs out.",
        **_figure_cures(section, level, reading, scenario, loosely=True),
        _STATUS: status,
    }
    if section == SUPPLY:
        cures = {pattern: cure for pattern, cure in cures.items() if pattern not in (_MIN_LOAD, _LIMIT)}
        cures[_STATUS] = "Every plant is open. Remove any that is not, or leave it out with supply.where."
        cures[_FIXED_COST] = 'Every plant is open. To count its cost in the total, set supply.fixed_cost = "{}".'
    if level.unit_cost is not None or "unit_cost" in reading.used:
        del cures[_UNIT_COST]
    # Where new facilities stand anywhere, the core copies every column of the existing ones, and no plugin can use one.
    asked = _asked(places) if level.sites else frozenset[str]()
    return _grouped(table, reading.unused, cures, asked)


def _figure_cures(
    section: str, level: LevelSection, reading: Reading, scenario: Scenario, *, loosely: bool
) -> dict[str, str]:
    """Beside a column that is in use, only a namesake is worth a word; and none is, once the key has chosen."""
    cures = {}
    kinds = {"fixed_cost": (_FIXED_COST, _LIKE_FIXED_COST)}
    if not scenario.flows:
        kinds["capacity"] = (_CAPACITY, _LIKE_CAPACITY)
    for key, (namesake, likeness) in kinds.items():
        setting = getattr(level, key)
        if setting is False or isinstance(setting, str):
            continue
        pattern = f"{namesake}|{likeness}" if loosely and key not in reading.used else namesake
        cures[pattern] = f'If it is the {key.replace("_", " ")} of each site, set {section}.{key} = "{{}}".'
    return cures


def _grouped(
    table: Table, columns: Sequence[str], cures: Mapping[str, str], asked: set[str] | frozenset[str]
) -> Iterator[IdleColumns]:
    """Each column under the first pattern that fits its header."""
    found: dict[str, list[str]] = {}
    for column in columns:
        pattern = next((each for each in cures if re.search(each, plain(column))), None)
        if pattern and _could_act(table, column, needs_figures=pattern == _AMOUNT):
            found.setdefault(cures[pattern], []).append(column)
    for cure, own in found.items():
        yield IdleColumns(table.source, tuple(own), cure, asked)


def _varies(table: Table, column: str) -> bool:
    first = set(table.head(1).codes(column)[0])
    return bool(table.first(("varies", column), lambda part: set(part.codes(column)[0]) != first or None))


def _could_act(table: Table, column: str, *, needs_figures: bool) -> bool:
    cells = table.head(_SAMPLE_ROWS).texts(column).to_pylist()
    wanted = r"\W*\d" if needs_figures else r"\s*\S"
    return any(re.match(wanted, cell or "") for cell in cells)


def _asked(places: Places) -> set[str]:
    assert places.records is not None and isinstance(places.records.columns, Columns)
    return places.records.columns.asked
