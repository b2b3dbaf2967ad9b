"""What air absorbs, summed line by line as in Annex 1 of Recommendation ITU-R P.676-13.

The coefficients in the formulas are the Recommendation's. The air is its standard atmosphere at sea level.
"""

from functools import cache

import numpy as np

from facilityclust_plugins.signal.gas_lines import OXYGEN, WATER_VAPOUR
from facilityclust_plugins.signal.sampling import Floats

DRY_HPA = 1013.25
KELVIN = 288.15
VAPOUR_G_PER_M3 = 7.5
VAPOUR_HPA = VAPOUR_G_PER_M3 * KELVIN / 216.7
THETA = 300 / KELVIN


@cache
def absorption_db_per_km(ghz: float) -> float:
    return 0.182 * ghz * (_oxygen(ghz) + _dry_continuum(ghz) + _water_vapour(ghz))


def _oxygen(ghz: float) -> float:
    centre, a1, a2, a3, a4, a5, a6 = np.array(OXYGEN).T
    strength = 1e-7 * a1 * DRY_HPA * THETA**3 * np.exp(a2 * (1 - THETA))
    width = 1e-4 * a3 * (DRY_HPA * THETA ** (0.8 - a4) + 1.1 * VAPOUR_HPA * THETA)
    with_zeeman = np.sqrt(width**2 + 2.25e-6)
    interference = 1e-4 * (a5 + a6 * THETA) * (DRY_HPA + VAPOUR_HPA) * THETA**0.8
    return float(strength @ _shape(ghz, centre, with_zeeman, interference))


def _water_vapour(ghz: float) -> float:
    centre, b1, b2, b3, b4, b5, b6 = np.array(WATER_VAPOUR).T
    strength = 0.1 * b1 * VAPOUR_HPA * THETA**3.5 * np.exp(b2 * (1 - THETA))
    width = 1e-4 * b3 * (DRY_HPA * THETA**b4 + b5 * VAPOUR_HPA * THETA**b6)
    with_doppler = 0.535 * width + np.sqrt(0.217 * width**2 + 2.1316e-12 * centre**2 / THETA)
    return float(strength @ _shape(ghz, centre, with_doppler, 0.0))


def _shape(ghz: float, centre: Floats, width: Floats, interference: Floats | float) -> Floats:
    apart = np.array([centre - ghz, centre + ghz])
    return ghz / centre * ((width - interference * apart) / (apart**2 + width**2)).sum(axis=0)


def _dry_continuum(ghz: float) -> float:
    width = 5.6e-4 * (DRY_HPA + VAPOUR_HPA) * THETA**0.8
    debye = 6.14e-5 / (width * (1 + (ghz / width) ** 2))
    nitrogen = 1.4e-12 * DRY_HPA * THETA**1.5 / (1 + 1.9e-5 * ghz**1.5)
    return ghz * DRY_HPA * THETA**2 * (debye + nitrogen)
