"""plan.gpkg: the plan's maps and tables as the layers of one GeoPackage."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, count
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import pyarrow as pa
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from pyogrio.raw import write_arrow

from facilityclust.model.stamp import stamp_of
from facilityclust.write.contents import Contents
from facilityclust.write.exports.wkb import wkb_points
from facilityclust.write.shapes.globe import Shapes
from facilityclust.write.shapes.links import link_shapes

# GDAL knows this name, and writes the standard's own entry for flat coordinates, with srs_id -1.
PLANAR = 'LOCAL_CS["Undefined Cartesian SRS"]'
# Older GIS programs warn of a later version, and nothing here needs one.
VERSION = "1.2"

Chunks = Iterable[tuple[pa.Table, pa.Array | None]]
"""Rows, each with its geometry as well-known binary, or None for a layer that is only a table."""


def write(file: BinaryIO, contents: Contents, summary: Mapping[str, Any]) -> None:
    crs = "EPSG:4326" if contents.solution.problem.demand.places.earth else PLANAR
    # The draft is cleared even if the run is killed. But pyogrio takes a path with "!" for one inside an archive.
    draft = Path(file.name).absolute().parent
    with TemporaryDirectory(dir=None if "!" in str(draft) else draft) as folder:
        path = Path(folder, "plan.gpkg")
        for name, kind, chunks in _layers(contents):
            _write_layer(path, name, kind, crs, chunks, stamp_of(summary))
        with path.open("rb") as built:
            copyfileobj(built, file)


def _layers(contents: Contents) -> Iterator[tuple[str, str | None, Chunks]]:
    yield "facilities", "Point", [(contents.facilities, wkb_points(*contents.positions))]
    if (areas := contents.areas) is not None:
        yield "service_areas", "MultiPolygon", [(contents.area_table, _wkb(areas))]
    for name, links in ("links", contents.links), ("backhaul", contents.hops):
        if links is not None:
            lines = link_shapes(links, contents.solution.problem.demand.places.earth)
            yield name, "MultiLineString", [(links.table, _wkb(lines))]
    yield "assignments", "Point", ((table, wkb_points(x, y)) for table, x, y in contents.assignments())
    for name, table in contents.tables.items():
        yield name, None, [(table, None)]


def _wkb(shapes: Shapes) -> pa.Array:
    return pa.array(shapely.to_wkb(shapes), pa.binary(), mask=shapely.is_empty(shapes))


def _write_layer(path: Path, layer: str, kind: str | None, crs: str, chunks: Chunks, stamp: dict[str, str]) -> None:
    """One stream, so that GDAL builds the spatial index once, at the end."""
    rest = iter(chunks)
    first = next(rest)
    # The layer's own two columns give way, so that a user's `fid` or `geom` keeps its name and its values.
    *names, fid, geom = _distinct([*first[0].column_names, "fid", "geom"])
    fields = [field.with_name(name) for field, name in zip(first[0].schema, names, strict=True)]
    schema = pa.schema([*fields, (geom, pa.binary())] if kind else fields)
    stopped: list[BaseException] = []

    def batches() -> Iterator[pa.RecordBatch]:
        # Raised through GDAL, Ctrl-C or an InputError would come back as an error of GDAL's.
        try:
            for table, shapes in chain([first], rest):
                yield from pa.table([*table.columns, shapes] if kind else table.columns, schema=schema).to_batches()
        except (Exception, KeyboardInterrupt) as error:
            stopped.append(error)

    spatial = {"geometry_name": geom, "geometry_type": kind, "crs": crs} if kind else {}
    try:
        write_arrow(
            pa.RecordBatchReader.from_batches(schema, batches()),
            path,
            layer=layer,
            driver="GPKG",
            dataset_metadata=stamp,
            dataset_options={"VERSION": VERSION},
            layer_options={"FID": fid, "GEOMETRY_NAME": geom},
            **spatial,
        )
    except (DataSourceError, DataLayerError) as error:
        raise OSError(str(error)) from error
    if stopped:
        raise stopped[0]


def _distinct(names: list[str]) -> list[str]:
    """SQLite ignores case, so a name that repeats an earlier one in any case gets a number: `Name`, `name_2`."""
    given, taken, result = {name.casefold() for name in names}, set[str](), []
    for name in names:
        if name.casefold() in taken:
            name = next(new for n in count(2) if (new := f"{name}_{n}").casefold() not in given | taken)
        taken.add(name.casefold())
        result.append(name)
    return result
