"""Which files a plan has, and what writes each."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from operator import methodcaller
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import shapely

from facilityclust.model.solution import Stretch
from facilityclust.write.contents import Contents
from facilityclust.write.csv import table_writer, write_csv, write_pieces
from facilityclust.write.exports import export_writers
from facilityclust.write.folder import (
    AREAS,
    ASSIGNMENTS,
    DENDROGRAM,
    FACILITIES,
    HOP_LINES,
    HOPS,
    MARKS,
    MODEL_FILES,
    REPORT,
    SUMMARY,
    Writer,
    digest,
)
from facilityclust.write.geojson import write_geojson
from facilityclust.write.links import link_writers
from facilityclust.write.report import plan_page
from facilityclust.write.tables import merge_rows


def plan_writers(
    contents: Contents, exports: Sequence[str], summary: dict[str, Any], seconds: Callable[[], float]
) -> dict[str, Writer]:
    """Every file, in the order of writing. `summary` gains their names, and at the end the run's `seconds`."""
    added = contents.by_model.files() if contents.by_model else {}
    writers = _tables(contents) | _layers(contents)
    writers |= {name: methodcaller("write", content) for name, content in added.items()}
    writers |= export_writers(exports, contents, summary)
    writers[REPORT] = lambda file: file.write(plan_page(contents, summary))

    def write_summary(file: BinaryIO) -> None:
        summary["seconds"] = round(seconds(), 3)
        text = json.dumps(summary, indent=2, ensure_ascii=False, allow_nan=False) + "\n"
        # A path that is not valid Unicode keeps its odd bytes as JSON escapes.
        file.write(text.encode(errors="backslashreplace"))

    writers[SUMMARY] = write_summary
    summary.update({"files": list(writers), MODEL_FILES: {name: digest(content) for name, content in added.items()}})
    return writers


def _tables(contents: Contents) -> dict[str, Writer]:
    solution, tier = contents.solution, contents.solution.tiers[0]
    writers: dict[str, Writer] = {
        FACILITIES: table_writer(contents.facilities),
        ASSIGNMENTS: lambda file: write_pieces(file, [partial(_table_of, each) for each in contents.stretches]),
    }
    if (linkage := tier.linkage) is not None:
        writers[DENDROGRAM] = lambda file: write_csv(file, len(linkage), merge_rows(linkage))
    if contents.links is not None:
        writers |= link_writers(contents.links, solution.problem.demand.places.earth)
    if contents.hops is not None:
        writers |= link_writers(contents.hops, solution.problem.demand.places.earth, (HOPS, HOP_LINES))
    return writers | {f"{name}.csv": table_writer(table) for name, table in contents.tables.items()}


def _table_of(stretch: Callable[[], Stretch]) -> pa.Table:
    return stretch()[0]


def _layers(contents: Contents) -> dict[str, Writer]:
    # Drawn now even on a plane, so that any notice about them comes before the report and the summary are written.
    areas = contents.areas
    if not contents.solution.problem.demand.places.earth:
        return {}
    writers: dict[str, Writer] = {}
    x, y = contents.positions
    if (placed := ~np.isnan(x)).any():
        marks = shapely.points(x, y)
        marks[~placed] = None
        writers[MARKS] = lambda file: write_geojson(file, marks, contents.facilities)
    if areas is not None:
        writers[AREAS] = lambda file: write_geojson(file, areas, contents.area_table)
    return writers
