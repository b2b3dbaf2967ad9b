"""assignments.geojson: each line of assignments.csv as a point."""

from collections.abc import Mapping
from typing import Any, BinaryIO

from facilityclust.write.contents import Contents
from facilityclust.write.geojson import write_points


def write(file: BinaryIO, contents: Contents, summary: Mapping[str, Any]) -> None:
    write_points(file, contents.assignments())
