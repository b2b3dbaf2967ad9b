"""The tables of a plan. Each is None where it would have no rows."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from facilityclust.model.solution import Solution
from facilityclust.write.contents import Contents
from facilityclust.write.lines import without_facility
from facilityclust.write.maps.labels import labels_of
from facilityclust.write.promises import price, terms
from facilityclust.write.readings import others, roles
from facilityclust.write.report.facilities import ShownFacilities
from facilityclust.write.report.headline import Summary, value_unit
from facilityclust.write.report.page import MOST_ROWS, PageSection
from facilityclust.write.terms import TERMS
from facilityclust.write.units import Units
from facilityclust.write.words import figure, headed, label, level_name, percent, weight_name

MOST_EXAMPLES = 20


def cells(values: Any, digits: int = 4) -> list[str]:
    return [figure(value, digits) for value in np.array(values, float).tolist()]


def levels(summary: Summary) -> PageSection | None:
    if len(each := summary["levels"]) < 2:
        return None
    headers = {"k": "Facilities", "legs": "Cost of the legs", "fixed": "Fixed cost"}
    figures = {header: cells([level[key] for level in each]) for key, header in headers.items()}
    for term in ("handling", "stock", "opening", "closing"):
        if any(term in level["costs"] for level in each):
            figures[TERMS[term]] = cells([level["costs"].get(term, 0) for level in each])
    names = {"Level": [level_name(level["level"], level["name"]) for level in each]}
    units = {"Legs measured in": [level["unit"] for level in each]}
    return PageSection("levels", "Level by level", table=names | units | figures, figures=figures, wide=True)


def promises(summary: Summary) -> PageSection | None:
    if not (listed := summary["service"][:MOST_ROWS]):
        return None
    words = {"Promise": [each["name"] for each in listed], "Terms": [terms(each) for each in listed]}
    figures = {
        "Promised": [f"{figure(100 * each['target'], 7)}%" for each in listed],
        "Reached": [percent(each["share"], 4, up=False) for each in listed],
    }
    prices = [price(each, summary) for each in listed]
    notes = ["The share reached is that of the worst period."] if summary["periods"] else []
    if any(prices):
        unit = value_unit(summary)
        notes.append(f"A short search dropped each promise in turn, so it costs at least this much, in {unit}.")
    table = words | figures | ({"Without it": prices} if any(prices) else {})
    return PageSection("promises", "Promises of service", table=table, figures=figures, note=" ".join(notes), wide=True)


def facility_list(facilities: ShownFacilities, summary: Summary) -> PageSection:
    """From the top level down, and by falling load; and then the relays."""
    every = summary["levels"]
    by_level = [facilities.largest(level["level"], MOST_ROWS) for level in reversed(every)]
    lines = np.concatenate([*by_level, facilities.relays])[:MOST_ROWS]
    own = [every[level - 1] for level in np.array(facilities.texts("level"))[lines]]
    words = {"Facility": [facilities.labels[at] for at in lines]}
    words |= {"Level": [level_name(level["level"], level["name"]) for level in own]} if every[1:] else {}
    described = {
        "Main supplier" if every[-1]["supply"] else "Hub": facilities.hubs,
        "Role": facilities.texts("role") if len(facilities.relays) else [],
        "Size": facilities.sizes,
        "Status": facilities.texts("status"),
        "Opens": facilities.texts("opens"),
        "Closes": facilities.texts("closes"),
    }
    for header, texts in described.items():
        if any(texts):
            words[header] = [texts[at] or "" for at in lines]
    unit = f" ({summary['unit']})" if len({level["unit"] for level in every}) == 1 else ""
    weight, load = facilities.numbers("weight"), facilities.numbers("load")
    columns = {"Serves": facilities.numbers("count")}
    columns |= {f"Weight ({column})": weight} if (column := weight_name(summary["scenario"])) else {}
    units = Units.of(summary)
    columns |= {headed("Load", units.load): load} if "utilisation" in facilities or (load != weight).any() else {}
    if "utilisation" in facilities:
        columns[headed("Capacity", units.load)] = facilities.numbers("capacity")
        columns["% full"] = 100 * facilities.numbers("utilisation")
    if "fixed_cost" in facilities:
        columns[headed("Fixed cost", units.currency)] = facilities.numbers("fixed_cost")
    columns |= {f"Mean{unit or ' cost'}": facilities.numbers("mean_cost")}
    columns |= {f"Highest{unit or ' cost'}": facilities.numbers("max_cost")}
    if not np.isnan(facilities.hops).all():
        columns["Hops to the fibre"] = facilities.hops
    figures = {header: cells(values[lines], 3) for header, values in columns.items()}
    if not np.isnan(facilities.x).all():
        degrees = summary["crs"] == "EPSG:4326"
        for key, header in ("x", "Longitude"), ("y", "Latitude"):
            at = facilities.numbers(key)[lines]
            figures[header if degrees else key] = [f"{each:.5f}" for each in at] if degrees else cells(at, 7)
    notes = ["Rows and weight are means over the periods."] * bool(summary["periods"])
    notes += [rest(len(lines), len(weight), "facilities.csv")]
    return PageSection(
        "facilities", "The facilities", table=words | figures, figures=figures, note=" ".join(notes), wide=True
    )


def closed(contents: Contents) -> PageSection | None:
    if (table := contents.tables.get("closed")) is None:
        return None
    rows = table[:MOST_ROWS].to_pylist()
    names = [label(row.get("name"), row["id"])[:100] for row in rows]
    if contents.solution.tiers[0].open_in is not None:
        names = [f"{name} in {row['closes']}" for name, row in zip(names, rows, strict=True)]
    text = ", ".join(names) + "."
    return PageSection(
        "closed", "Facilities that close", text, note=rest(len(rows), len(table), "closed.csv"), wide=True
    )


def runners_up(contents: Contents, facilities: ShownFacilities, summary: Summary) -> PageSection | None:
    if (table := contents.tables.get("runners_up")) is None:
        return None
    rows = table[:MOST_ROWS].to_pylist()
    names = facilities.by_id
    words = {"In place of": [names[row["level"], row["facility"]] if row["rank"] == 1 else "" for row in rows]}
    if len(every := summary["levels"]) > 1:
        words["Level"] = [level_name(row["level"], every[row["level"] - 1]["name"]) for row in rows]
    words["Site"] = [label(row.get("name"), row["site"]) for row in rows]
    if any(row.get("size") for row in rows):
        words["Size"] = [str(row.get("size") or "") for row in rows]
    extra = np.array([row["extra"] for row in rows], float)
    figures = {f"Worse by ({value_unit(summary)})": cells(extra, 3)}
    figures |= {"% of the plan": [f"{100 * each / summary['value']:.2f}" for each in extra]} if summary["value"] else {}
    notes = {"Note": [row["note"] or "" for row in rows]} if any(row["note"] for row in rows) else {}
    text = "The next best sites for each facility, with all the others left where they are."
    text += " A figure below zero is an improvement." * bool((extra < 0).any())
    text += "" if all(row["exact"] for row in rows) else " These figures are estimates."
    note = rest(len(rows), len(table), "runners_up.csv")
    title = "If a site cannot be had"
    return PageSection("runners-up", title, text, table=words | figures | notes, figures=figures, note=note, wide=True)


def unserved(solution: Solution, summary: Summary) -> PageSection | None:
    if not (reasons := dict(list(summary["unserved_reasons"].items())[:MOST_ROWS])):
        return None
    tier, points, lines = solution.tiers[0], solution.problem.demand.places, without_facility(solution)

    def examples(reason: str) -> str:
        own = lines.get(reason, np.zeros(0, np.int64))[:MOST_EXAMPLES]
        names = labels_of(points.take(own if tier.row is None else tier.row[own]))
        return ", ".join(names) + (", …" if reasons[reason] > len(names) else "")

    table = {"Reason": list(reasons), "Rows": cells(list(reasons.values()), 7), "Which": list(map(examples, reasons))}
    note = "Each is in assignments.csv, with its reason."
    return PageSection("unserved", "Demand that is not served", table=table, figures=["Rows"], note=note, wide=True)


def inputs(summary: Summary) -> PageSection | None:
    if not (readings := summary["inputs"]):
        return None
    table = {
        "Input": [each["section"] for each in readings],
        "File": [each["source"] for each in readings],
        "Rows": [f"{each['rows']:,}" for each in readings],
        "Read with": ["; ".join(filter(None, [each["form"], roles(each)])) for each in readings],
        "Other columns": [others(each) for each in readings],
    }
    note = "The other columns act only where the cost model reads them."
    return PageSection("inputs", "What was read", table=table, figures=["Rows"], note=note, wide=True)


def settings(summary: Summary) -> PageSection:
    facts = {"Rows of demand": f"{summary['rows']:,}", "Coordinates": summary["crs"] or "none"}
    given = facts | dict(_flattened("", summary["scenario"]))
    table = {"Setting": list(given), "Value": list(given.values())}
    return PageSection("settings", "Settings", "The scenario as it was run, with its defaults.", table=table, wide=True)


def _flattened(key: str, value: Any) -> Iterator[tuple[str, str]]:
    """Each setting under the name that `--set` knows it by."""
    if isinstance(value, Mapping):
        for name, own in value.items():
            yield from _flattened(f"{key}.{name}" if key else name, own)
    elif isinstance(value, Sequence) and not isinstance(value, str):
        for index, own in enumerate(value[:MOST_ROWS]):
            yield from _flattened(f"{key}[{index}]", own)
    elif value is not None:
        yield (
            key,
            str(value).lower() if isinstance(value, bool) else str(value).removesuffix(".0" * isinstance(value, float)),
        )


def rest(shown: int, count: int, file: str) -> str:
    return f"These are {shown:,} of the {count:,} in {file}." if shown < count else ""
