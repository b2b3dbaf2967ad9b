"""What the model assumed, in words."""

import math

import numpy as np

from facilityclust import Places, tell
from facilityclust_plugins.signal.columns import HIGHEST_M, Indoor
from facilityclust_plugins.signal.ends import ROOF, TREES
from facilityclust_plugins.signal.masts import Masts
from facilityclust_plugins.signal.roofs import Roofs
from facilityclust_plugins.signal.scene import Phones, Scene


def said_of_indoors(indoor: Indoor, demand: Places, indoor_db: float, buildings: bool) -> str:
    """To follow the phones and their height in a sentence."""
    if indoor.given is True:
        return f", all indoors, which costs {indoor_db:g} dB"
    inside = []
    if column := indoor.column(demand):
        inside.append(f"where the column '{column}' says so")
    if buildings:
        inside.append("in a building")
    if not inside:
        return " outdoors"
    return f", which lose {indoor_db:g} dB more indoors ({' or '.join(inside)})"


def said_of_locations(share: float, phone: Phones) -> str:
    margin = f" ({phone.margin_db:+.1f} dB)" if phone.margin_db else ""
    return f"at {100 * share:g}% of locations{margin}"


def tell_of_trees(scene: Scene, places: Places, file_name: str, section: str) -> None:
    """Say where the file of buildings was taken to hold trees, and where a mast relies on its holding none."""
    ends = scene.located(places)
    if count := np.count_nonzero(ends[:, TREES]):
        what = "masts" if places.level else "phones"
        tell(
            f"At {count:,} of the {what}, {file_name} is too wide or rough for a roof, or is tagged as a wood. They "
            "stand on the ground among trees, and are not indoors."
        )
    roofs = ends[:, ROOF]
    if places.level and isinstance(scene.buildings, Roofs) and roofs.any():
        tell(
            f"{np.count_nonzero(roofs):,} of the masts stand on roofs of {file_name}, up to {roofs.max():g} m high. If "
            f'that raster holds trees, give it as {section}.clutter instead, with heights = "values".'
        )


def said_of_heights(masts: Masts, places: Places | None) -> str:
    said = masts.height.said(places)
    if masts.anywhere and masts.height.column(places):
        said += f", or at {masts.height.number or masts.height.usual:g} m if new,"
    return said


def said_of_powers(masts: Masts) -> list[str]:
    """A sentence, if masts may differ in power or gain."""
    figures = masts.power, masts.gain
    columns = [f"'{column}'" for figure in figures if (column := figure.column(masts.listed))]
    if not columns:
        return []
    strongest = "" if masts.strongest_dbm is None else f" {masts.strongest_dbm:g} dBm"
    said = f"A mast's cost adds what it lacks of the strongest one's{strongest} in {' plus '.join(columns)}."
    if (masts.anywhere or masts.hops) and any(each.column(masts.listed) and np.isnan(each.default) for each in figures):
        said += f" {'One without a value' if masts.hops else 'A new one'} is as strong as that."
    return [said]


def said_of_clearance(clearance: float, wanted: float, needed_m: float, *, required: bool) -> tuple[str, ...]:
    """Remarks on one path. `needed_m` is the height of the site's mast that gives the `wanted` clearance."""
    if not clearance < wanted:
        return ()
    state = (
        "The line of sight is blocked" if clearance < 0 else f"Only {clearance:.2f} of the first Fresnel zone is clear"
    )
    result = ", so the pair is unreachable" if required else ""
    if needed_m > HIGHEST_M:
        return f"{state}{result}.", f"No mast of up to {HIGHEST_M:,} m at the site would clear the path."
    # Rounded up, so that the height which is named does clear the path.
    metres = math.ceil(10 * needed_m) / 10
    return (
        f"{state}{result}.",
        f"A mast of {metres:,.1f} m at the site would clear {wanted:g} of the first Fresnel zone.",
    )
