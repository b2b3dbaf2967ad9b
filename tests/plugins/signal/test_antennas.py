"""Sectors with 3GPP's pattern, and patterns from MSI files."""

from pathlib import Path

import numpy as np
import pytest
from landscape import loss, places, raster

from facilityclust import InputError
from facilityclust_plugins.signal.msi import read_msi

DEGREES = np.arange(360)
AROUND = np.minimum(DEGREES / 5, (360 - DEGREES) / 10).clip(max=22)
"""It falls off twice as fast to the right."""
DOWN = (abs((DEGREES + 175) % 360 - 180) * 0.8).clip(max=24)
"""Its peak is 5° below the horizon."""


def panel():
    lines = ["NAME Invented panel", "FREQUENCY 900", "GAIN 13.5 dBd", "COMMENT ±45°, horizontal 65"]
    for name, cut in ("HORIZONTAL", AROUND), ("VERTICAL", DOWN):
        lines += [f"{name} 360", *(f"{angle}.0 {db:.2f}" for angle, db in enumerate(cut))]
    return "\n".join(lines) + "\n"


def saved(text, encoding="utf-8"):
    Path("panel.msi").write_bytes(text.encode(encoding))
    return Path("panel.msi")


def added(antenna, bearings, downs=0, **columns):
    """To the loss from a mast of 200 m, at these bearings and angles below the horizon."""
    bearing, down = np.radians(np.broadcast_arrays(bearings, downs))
    spots = 900 + 800 * np.column_stack([np.sin(bearing), -np.cos(bearing)])
    ends = places([(900, 900)], "m", 1, **columns), places(spots, phone_height=200 - 800 * np.tan(down))
    options = {"terrain": raster("flat.tif", np.zeros((21, 21)), 90), "mast_height": 200, "clutter": "open"}
    return (loss(*ends, antenna=antenna, **options) - loss(*ends, **options))[0]


def test_the_best_sector_has_the_pattern_of_3gpp(put, rng):
    bearings, downs = rng.uniform(0, 360, 200), rng.uniform(-10, 13, 200)
    turns = (bearings - np.array([[10], [100]]) + 180) % 360 - 180
    expected = np.minimum(12 * (turns / 70) ** 2 + 12 * ((downs - 4) / 10) ** 2, 30).min(axis=0)
    antenna = {"azimuths": [10, 100], "beamwidth": 70, "vertical_beamwidth": 10, "tilt": 4}
    np.testing.assert_allclose(added(antenna, bearings, downs), expected, atol=0.03)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [(90, [12, 0, 12]), (None, [0, 0, 0]), ("omni", [0, 0, 0])]
    + [(cell, [0, 12, 0]) for cell in ("0 180", "0, 180", "0,0;180,0", "360/180", "[0, -180]", "0° 180°")],
)
def test_a_column_of_azimuths_as_people_write_it(put, cell, expected):
    found = added({"azimuths": "faces", "beamwidth": 90}, [0, 90, 180], faces=[cell])
    np.testing.assert_allclose(found, expected, atol=0.01)


@pytest.mark.parametrize(
    ("antenna", "said"),
    [
        ({"azimuths": "faces"}, "faces is 'north' for 'm0'. Give degrees"),
        ({"azimuths": [0], "file": "a.msi", "beamwidth": 65}, "a beamwidth cannot act"),
        ({"beamwidth": 65}, "azimuths"),
        ({"azimuths": [0], "file": "none.msi"}, "none.msi does not exist"),
    ],
)
def test_an_antenna_that_cannot_be_understood_is_refused(put, antenna, said):
    with pytest.raises(InputError, match=said):
        added(antenna, [0], faces=["north"])


def test_a_files_cuts_add_up_and_mechanical_tilt_lowers_only_the_front(put):
    antenna = {"azimuths": 100, "file": saved(panel())}
    bearings, downs = [100, 130, 70, 100, 130, 280], [5, 5, 5, 0, 10, -5]
    np.testing.assert_allclose(added(antenna, bearings, downs), [0, 6, 3, 4, 10, 24], atol=0.02)
    np.testing.assert_allclose(added(antenna | {"anticlockwise": True}, [130, 70], 5), [3, 6], atol=0.02)
    np.testing.assert_allclose(added(antenna | {"tilt": 3}, [100, 10, 280], [8, 5, 2]), [0, 9, 18], atol=0.02)


@pytest.mark.parametrize(
    ("change", "encoding"),
    [
        (lambda text: text.replace("\n", "\r\n") + "\x1a", "cp1252"),
        (lambda text: text.replace(".0 ", "\t").lower(), "utf-16"),
        (lambda text: text.replace(".", ","), "utf-8-sig"),
        (lambda text: text.replace(" ", ","), "utf-8"),
        (lambda text: text.replace(".0 ", " -"), "utf-8"),
        (lambda text: text.replace("VERTICAL 360", "360 0\n\nTILT 5\nVERTICAL"), "utf-8"),
    ],
)
def test_a_file_as_makers_ship_it_gives_the_same_pattern(put, change, encoding):
    for cut, expected in zip(read_msi(saved(change(panel()), encoding)), (AROUND, DOWN), strict=True):
        np.testing.assert_allclose(np.interp(DEGREES, *cut, period=360), expected, atol=1e-9)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("\n10.0 2.00", "\n10.0 2.O0", "line 16: '10.0 2.O0' is not an angle"),
        ("\n10.0 2.00", "\n10.0", "line 16: '10.0' is not an angle"),
        ("\n10.0 2.00", "\n10.0 nan", "line 16"),
        ("\n10.0 2.00", "\n9.0 2.00", "line 16: the angle 9 stands twice"),
        ("\n10.0 2.00", "\n10.0 -20", "line 16: -20 dB is negative"),
        ("\n10.0 2.00", "", "line 5: the HORIZONTAL cut should have 360 angles, but has 359"),
        ("VERTICAL", "HORIZONTAL", "line 366: this is a second HORIZONTAL"),
        ("HORIZONTAL 360", "", "has no line 'HORIZONTAL 360'"),
    ],
)
def test_a_damaged_file_is_refused_with_the_line(put, old, new, said):
    with pytest.raises(InputError, match=said):
        read_msi(saved(panel().replace(old, new)))
