"""The option `antenna`: what a mast's best sector loses against its boresight."""

import math
from pathlib import Path
from typing import Annotated, NamedTuple, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from facilityclust import Places, tight_kernel
from facilityclust_plugins.signal.msi import read_msi
from facilityclust_plugins.signal.radio import Radio
from facilityclust_plugins.signal.sampling import Floats

Azimuth = Annotated[float, Field(ge=-360, le=360, strict=True)]

USUAL_BEAMWIDTH = 65.0
DEEPEST_DB = 30.0
"""Both are those of 3GPP TR 38.901, Table 7.3-1."""
DB_AT_A_BEAMWIDTH = 12.0
"""So that its parabola is 3 dB down at half the beamwidth."""
STEPS_PER_DEGREE = 20
ANGLES = np.linspace(-180, 180, 360 * STEPS_PER_DEGREE + 1)
"""Those at which a pattern is tabulated."""


class Antenna(BaseModel):
    """The option as a table."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    azimuths: Annotated[list[Azimuth], Field(min_length=1)] | Azimuth | str = Field(
        description="Of the sectors, in degrees clockwise from north; or a column of the sites."
    )
    beamwidth: float | None = Field(default=None, ge=1, le=360, description="Degrees between the 3 dB points; 65.")
    vertical_beamwidth: float | None = Field(default=None, ge=1, le=180, description="The same from top to bottom; 65.")
    tilt: float = Field(default=0.0, ge=-90, le=90, description="Degrees downward. With a file, it is mechanical.")
    file: Path | None = Field(default=None, description="A pattern in the MSI Planet format, in place of 3GPP's.")
    anticlockwise: bool = Field(default=False, description="Whether the file's horizontal angles run that way.")

    @model_validator(mode="after")
    def _has_one_pattern(self) -> Self:
        if self.file and (self.beamwidth or self.vertical_beamwidth):
            raise ValueError("The file gives the pattern, so a beamwidth cannot act. Remove one of the two.")
        if self.anticlockwise and not self.file:
            raise ValueError("anticlockwise describes a file. Add file, or remove anticlockwise.")
        return self

    def said(self) -> str:
        if isinstance(self.azimuths, str):
            facing = f"as the column '{self.azimuths}' says"
        else:
            facing = ", ".join(f"{each:g}°" for each in np.atleast_1d(self.azimuths))
        widths = f"{self.beamwidth or USUAL_BEAMWIDTH:g}° wide and {self.vertical_beamwidth or USUAL_BEAMWIDTH:g}° high"
        pattern = f"the pattern of {self.file.name}" if self.file else f"3GPP's pattern, {widths}"
        tilted = f", tilted down by {self.tilt:g}°" if self.tilt else ""
        return f"Sectors face {facing}, with {pattern}{tilted}."


class Pattern(NamedTuple):
    """The loss is the sum of the two cuts, which are in dB at each of ANGLES, up to `deepest_db`."""

    horizontal: Floats
    """By the angle clockwise from the boresight."""
    vertical: Floats
    """By the angle below the horizon."""
    deepest_db: float
    lean: float
    """Degrees of mechanical tilt, which lowers the front of the pattern and lifts its back."""


def pattern_of(antenna: Antenna) -> Pattern:
    if antenna.file is None:
        horizontal = DB_AT_A_BEAMWIDTH * (ANGLES / (antenna.beamwidth or USUAL_BEAMWIDTH)) ** 2
        vertical = DB_AT_A_BEAMWIDTH * ((ANGLES - antenna.tilt) / (antenna.vertical_beamwidth or USUAL_BEAMWIDTH)) ** 2
        return Pattern(horizontal, vertical, DEEPEST_DB, 0.0)
    around, down = read_msi(antenna.file)
    horizontal = np.interp(-ANGLES if antenna.anticlockwise else ANGLES, *around, period=360)
    vertical = np.interp(ANGLES, *down, period=360)
    deepest_db = float(max(horizontal.max(), vertical.max()))
    # A horizontal cut that was taken above a tilted beam holds a loss which the vertical one has too.
    return Pattern(horizontal - horizontal.min(), vertical - vertical.min(), deepest_db, antenna.tilt)


def sector_losses(
    pattern: Pattern, masts: Places, azimuths: Floats, points: Places, drop_m: Floats, km: Floats, radio: Radio
) -> Floats:
    """Masts × points, as are `km` and `drop_m`, by which the far antenna is lower above sea level.

    `azimuths` is masts × sectors, with NaN for none. A mast with none at all loses nothing.
    """
    lon = np.radians(masts.x)
    lat = np.radians(masts.y)
    east = np.column_stack([-np.sin(lon), np.cos(lon), np.zeros(len(masts))])
    north = np.column_stack([-np.sin(lat) * np.cos(lon), -np.sin(lat) * np.sin(lon), np.cos(lat)])
    eastward = np.empty(km.shape)
    northward = np.empty(km.shape)
    for out, axis in (eastward, east), (northward, north):
        # Not a matrix product, whose rounding would depend on the shape of the block.
        out[:] = sum((points.space[:, each] - masts.space[:, each, None]) * axis[:, each, None] for each in range(3))
    loss = np.empty(km.shape)
    _fill(pattern, np.ascontiguousarray(azimuths), eastward, northward, drop_m, km, radio.earth_km, loss)
    return loss


@tight_kernel
def _fill(
    pattern: Pattern, azimuths: Floats, east: Floats, north: Floats, drop_m: Floats, km: Floats, earth_km: float,
    out: Floats,
) -> None:  # fmt: skip
    for i in range(out.shape[0]):
        for j in range(out.shape[1]):
            bearing = math.degrees(math.atan2(east[i, j], north[i, j]))
            down = math.degrees(math.atan2(drop_m[i, j] / 1000 + km[i, j] ** 2 / (2 * earth_km), km[i, j]))
            best = np.inf
            for azimuth in azimuths[i]:
                if not np.isnan(azimuth + bearing + down):
                    turn = bearing - azimuth
                    lean = pattern.lean * math.cos(math.radians(turn)) if pattern.lean else 0.0
                    best = min(best, _at(pattern.horizontal, turn) + _at(pattern.vertical, down - lean))
            out[i, j] = min(best, pattern.deepest_db) if best < np.inf else 0.0


@tight_kernel
def _at(cut: Floats, degrees: float) -> float:
    turns = degrees / 360 + 0.5
    place = (turns - math.floor(turns)) * (len(cut) - 1)
    step = min(int(place), len(cut) - 2)
    return cut[step] + (place - step) * (cut[step + 1] - cut[step])
