"""One path, taken apart: the terms of its loss, and its profile."""

import numpy as np

from facilityclust import Profile
from facilityclust_plugins.signal.clearance import cleared_losses, ground_profile, zone_m2
from facilityclust_plugins.signal.clutter import FREE_KM, clearing
from facilityclust_plugins.signal.ends import ANTENNA, CLEAR, COLUMN, EXTRA_DB, GROUND, OWN, ROW
from facilityclust_plugins.signal.obstacles import NO_ROOFS, NO_WALLS
from facilityclust_plugins.signal.p1812 import Path, earth_bulge, free_space
from facilityclust_plugins.signal.radio import Radio
from facilityclust_plugins.signal.ridges import relief_of
from facilityclust_plugins.signal.sampling import Floats
from facilityclust_plugins.signal.scene import Scene

EVEN_SAMPLES = 2000
"""Of a profile, beside the terrain's own. They draw the buildings and the Fresnel zone."""
NEGLIGIBLE_DB = 1e-9


def path_terms(
    scene: Scene, mast: Floats, far: Floats, km: float, radio: Radio, margin_db: float, hop: bool
) -> dict[str, float]:
    """Each term is what the loss gains as one more thing is put on the path. `mast` and `far` are rows of ends."""
    whole = scene.surface
    bare = whole._replace(roofs=relief_of(NO_ROOFS, sloping=False), walls=NO_WALLS)
    ends = np.array([mast, far])
    at_median = ends.copy()
    at_median[1, EXTRA_DB] -= margin_db
    uncluttered = at_median.copy()
    uncluttered[:, CLEAR] = 1
    outdoors = at_median.copy()
    outdoors[1, EXTRA_DB] = 0
    uncluttered[1, EXTRA_DB] = 0
    on_ground = uncluttered.copy()
    on_ground[1, OWN] = 0
    stages = {
        "diffraction": (bare, on_ground),
        "buildings": (whole, uncluttered),
        "clutter": (whole, outdoors),
        "indoor": (whole, at_median),
        "locations": (whole, ends),
    }
    loss = free_space(Path(km, mast[GROUND], far[GROUND], mast[ANTENNA], far[ANTENNA], 0.0), radio)
    terms = {"free space": loss}
    for name, (surface, pair) in stages.items():
        after = float(cleared_losses(surface, pair[:1], pair[1:], np.array([[km]]), radio, None, hop)[0, 0])
        if np.isnan(after):
            break
        if name == "diffraction" or abs(after - loss) > NEGLIGIBLE_DB:
            terms[name] = after - loss
        loss = after
    return terms


def profile_of(scene: Scene, mast: Floats, far: Floats, km: float, radio: Radio, least: float | None) -> Profile:
    start = mast[COLUMN], mast[ROW]
    end = far[COLUMN], far[ROW]
    sampled, heights = ground_profile(scene.surface, mast, far, km)
    share = np.union1d(sampled, np.linspace(0, 1, EVEN_SAMPLES + 1))
    column = start[0] + share * (end[0] - start[0])
    row = start[1] + share * (end[1] - start[1])
    ground = np.interp(share, sampled, heights)
    lon, lat = scene.terrain.positions(column, row)
    above = scene.buildings.heights(lon, lat)
    if km > FREE_KM and not (mast[CLEAR] and far[CLEAR]):
        cluttered = np.minimum(share, 1 - share) >= clearing(km)
        above = np.fmax(above, cluttered * scene.clutter.locate(lon, lat)[2])
    inward = share * (1 - share)
    return Profile(
        km=share * km,
        ground_m=ground,
        obstacles_m=ground + above,
        bulge_m=earth_bulge(km, radio) * inward,
        antennas_m=(float(mast[ANTENNA]), float(far[ANTENNA])),
        fresnel_m=np.sqrt(zone_m2(km, radio) * inward),
        least_clearance=least,
    )
