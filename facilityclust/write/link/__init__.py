"""One explained pair, in words and as a picture."""

from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from facilityclust.cost.checked import Cost
from facilityclust.model.link import Link
from facilityclust.model.places import Places
from facilityclust.runtime.errors import InputError
from facilityclust.write.folder import Output, replace_files


class LinkScene(NamedTuple):
    """What the picture needs beyond the summary."""

    link: Link
    start: Places
    end: Places
    cost: Cost
    inputs: Collection[Path]


def write_link_picture(path: Path, summary: Mapping[str, Any], scene: LinkScene) -> None:
    if path.suffix.lower() != ".png":
        raise InputError(f"--png {path}: the picture is a PNG. Give a file's name that ends in .png.")
    from facilityclust.write.link.picture import write_picture

    write = partial(write_picture, summary=summary, link=scene.link, ends=(scene.start, scene.end), cost=scene.cost)
    output = Output("picture", lambda folder: [], "Choose another name with --png", path.name)
    replace_files(path.parent, {path.name: write}, scene.inputs, output)
