"""Make facilityclust/write/maps/outlines.npz from countries-50m.json of the npm package world-atlas 2.0.2.

python docs/outlines.py countries-50m.json
"""

import json
import sys
from pathlib import Path

import numpy as np

from facilityclust.write.maps.outlines import FILE, STEP

topology = json.loads(Path(sys.argv[1]).read_text())
scale, shift = (topology["transform"][key] for key in ("scale", "translate"))
arcs = [np.cumsum(arc, axis=0) * scale + shift for arc in topology["arcs"]]
rings = []
for country in topology["objects"]["countries"]["geometries"]:
    for polygon in country["arcs"] if country["type"] == "MultiPolygon" else [country["arcs"]]:
        # Antarctica's first ring is the pole, and its second the coast.
        found = [np.vstack([arcs[at] if at >= 0 else arcs[~at][::-1] for at in ring]) for ring in polygon]
        ring = next(each for each in found if each[:, 1].max() > -89)
        ring[:, 0] = np.unwrap(ring[:, 0], period=360)
        if abs(ring[0, 0] - ring[-1, 0]) > 180:
            ring = np.vstack([ring, [[ring[-1, 0], -90], [ring[0, 0], -90], ring[0]]])
        ring = np.round(ring / STEP).astype(np.int32)
        rings.append(ring[np.append(True, np.diff(ring, axis=0).any(axis=1))])
steps = np.diff(np.vstack(rings), axis=0, prepend=0).astype(np.int32)
np.savez_compressed(FILE, steps=steps.T.copy(), starts=np.cumsum([0, *map(len, rings[:-1])]))
