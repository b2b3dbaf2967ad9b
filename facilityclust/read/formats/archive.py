"""What a zip file holds."""

import zlib
from pathlib import Path
from typing import BinaryIO
from zipfile import BadZipFile, ZipFile

from facilityclust.errors import InputError


def unpacked(stream: BinaryIO, path: Path) -> tuple[list[str], bytes | None]:
    """The names of its shapefiles and GeoPackages; or, if it has none, the bytes of its one KML file."""
    try:
        with ZipFile(stream) as archive:
            # macOS adds a hidden twin of each file.
            names = [name for name in archive.namelist() if not Path(name).name.startswith(".")]
            if layers := [name for name in names if name.lower().endswith((".shp", ".gpkg"))]:
                return layers, None
            if len(documents := [name for name in names if name.lower().endswith(".kml")]) == 1:
                return [], archive.read(documents[0])
    except (BadZipFile, RuntimeError, zlib.error) as error:
        raise InputError(f"{path} cannot be unpacked: {error}. Copy or compress it again.") from None
    raise InputError(
        f"{path} holds no shapefile, GeoPackage or single KML file, but: {', '.join(names[:10]) or 'nothing'}. "
        "Unpack it, and name the file to read."
    )
