"""GeoNames' postal files, each fetched once. The request names a country, and holds nothing of the user's."""

import logging
from pathlib import Path

from facilityclust.atlas.cache import atlas_folder
from facilityclust.runtime.progress import doing, tell

POSTAL_FILES = "https://download.geonames.org/export/zip"
_SILENCE_S = 15
"""A server that says nothing for so long is given up."""
_NOT_FOUND = 404


def postal_file(country: str, offline: bool) -> Path | None:
    """The country's file in the cache; None if GeoNames has none. Raises OSError if it cannot be fetched.

    `offline` says that the last request failed, so that no other is waited for.
    """
    file = atlas_folder() / "postal" / f"{country}.zip"
    if file.exists():
        return file
    if offline:
        raise ConnectionError
    import pooch
    from requests import HTTPError

    url = f"{POSTAL_FILES}/{file.name}"
    doing(f"Fetching {url}")
    pooch.get_logger().setLevel(logging.WARNING)
    try:
        pooch.retrieve(url, None, file.name, file.parent, downloader=pooch.HTTPDownloader(timeout=_SILENCE_S))
    except HTTPError as error:
        if error.response is not None and error.response.status_code == _NOT_FOUND:
            return None
        raise
    tell(f"Fetched the postcodes of {country}, once, from {url} (GeoNames, CC BY 4.0). No row was sent.")
    return file
