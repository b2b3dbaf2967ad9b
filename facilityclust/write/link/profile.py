"""A radio path from the side. The ground is lifted by the Earth's bulge, so that the line of sight is straight."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from facilityclust.geometry.earth import KM_PER_MILE
from facilityclust.model.link import Profile
from facilityclust.write.maps.palette import BLUE, BORDER, INK, MUTED, RED

_GROUND, _GROUND_EDGE, _OBSTACLES, _BULGE = "#ddd3bf", "#8c7b5c", "#9db58a", "#b9ad94"
_MARGIN = 0.12
"""Above and below all that is drawn, as a share of its height."""


def draw_profile(ax: Axes, profile: Profile, names: Sequence[str], distance_unit: str) -> None:
    along = profile.km / (KM_PER_MILE if distance_unit == "mi" else 1)
    ground = profile.ground_m + profile.bulge_m
    tops = profile.obstacles_m + profile.bulge_m
    sight = np.interp(along, along[[0, -1]], profile.antennas_m)
    zone = profile.fresnel_m
    drawn = np.concatenate([profile.ground_m, tops, sight - zone, sight + zone])
    margin = _MARGIN * (np.nanmax(drawn) - np.nanmin(drawn) or 1)
    floor = np.nanmin(drawn) - margin

    ax.fill_between(along, floor, ground, color=_GROUND, linewidth=0, label="Ground")
    ax.plot(along, ground, color=_GROUND_EDGE, linewidth=0.8)
    bulge = f"Earth's bulge, {np.nanmax(profile.bulge_m):.1f} m"
    ax.fill_between(along, floor, floor + profile.bulge_m, color=_BULGE, linewidth=0, label=bulge)
    if (tops > ground).any():
        ax.fill_between(along, ground, tops, color=_OBSTACLES, linewidth=0, label="Buildings or clutter")
    ax.fill_between(along, sight - zone, sight + zone, color=BLUE, alpha=0.18, linewidth=0, label="First Fresnel zone")
    needed = sight
    if profile.least_clearance is not None:
        needed = sight - profile.least_clearance * zone
        label = f"{profile.least_clearance:g} of it, to be clear"
        ax.plot(along, needed, color=BLUE, linewidth=0.9, linestyle="dashed", label=label)
    ax.plot(along, sight, color=BLUE, linewidth=1.2, label="Line of sight")
    in_the_way = (tops > needed) & (zone > 0)
    if in_the_way.any():
        ax.fill_between(
            along,
            needed,
            tops,
            where=in_the_way,
            interpolate=True,
            color=RED,
            alpha=0.55,
            linewidth=0.8,
            label="In the way",
        )

    for end, antenna, name, side in zip((0, -1), profile.antennas_m, names, ("left", "right"), strict=True):
        ax.plot(
            [along[end]] * 2, [ground[end], antenna], color=INK, linewidth=2, marker="o", markevery=[1], markersize=5
        )
        text = f"{name}, {antenna - ground[end]:.3g} m above ground"
        ax.text(along[end], 1.01, text, transform=ax.get_xaxis_transform(), ha=side, va="bottom", size=10)
    ax.margins(x=0.015)
    ax.set_ylim(floor, np.nanmax(drawn) + margin)
    ax.set_xlabel(distance_unit, loc="right", color=MUTED, labelpad=0)
    ax.set_ylabel("m above sea level, plus the bulge", color=MUTED)
    ax.tick_params(colors=MUTED)
    ax.ticklabel_format(useOffset=False)
    ax.spines[:].set_color(BORDER)
    ax.legend(loc="upper left", bbox_to_anchor=(0, -0.05), ncols=4, frameon=False, fontsize=9)
