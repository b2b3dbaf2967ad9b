"""The options of the signal model, and the masts that they describe."""

from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from facilityclust import CostModel, InputError, Places, tell
from facilityclust_plugins.signal.antenna import Antenna
from facilityclust_plugins.signal.clearance import FREE_SPACE_CLEARANCE
from facilityclust_plugins.signal.columns import Figure, Indoor, tell_if_overruled
from facilityclust_plugins.signal.cover import Kind, LandCover, Metres
from facilityclust_plugins.signal.footprints import holds_footprints
from facilityclust_plugins.signal.masts import Masts, unknown_power

Finite = Annotated[float, Field(allow_inf_nan=False)]
USUAL_MAST_M = 30.0
USUAL_PHONE_M = 1.5
MEDIAN = 0.5
HIGHEST_PHONE_MHZ = 6000
"""ITU-R P.1812 ends there."""
POWER_DBM = -100, 100
"""Up to 10 MW. A column beyond that is in another unit."""
GAIN_DBI = -100, 100


class SignalOptions(CostModel):
    terrain: Annotated[Path | list[Path], Field(description="A raster of heights, or a list of tiles.")]
    sea_level: Annotated[
        Finite | Literal["none"] | None,
        Field(description="Metres: lower ground is under water. Left out, the sea is told from low land by its shape."),
    ] = None
    clutter: Annotated[
        Kind | Metres | LandCover | None,
        Field(
            description="What stands round the phone: a kind, metres, or land cover. Left out, it is suburban, or "
            "open with buildings."
        ),
    ] = None
    buildings: Annotated[Path | None, Field(description="Footprints, or a raster of heights above ground.")] = None
    layer: Annotated[str | None, Field(description="The layer of the footprints, where a file has several.")] = None
    frequency_mhz: Annotated[
        float, Field(ge=30, le=80_000, description="From 30 to 6,000; between masts, up to 80,000.")
    ] = 900.0
    fresnel: Annotated[
        Annotated[float, Field(ge=-10, le=10)] | Literal["none"] | None,
        Field(
            description="The least clearance, in first Fresnel radii. Left out, 0.6 between masts and none to a phone."
        ),
    ] = None
    mast_height: Annotated[
        float | str | None,
        Field(description="Metres above ground or roof, or a column; 30. The sites' column of this name stands first."),
    ] = None
    phone_height: Annotated[
        float | str | None,
        Field(description="Metres above ground, or a column. Left out, the demand's column of this name, or 1.5."),
    ] = None
    indoor: Annotated[
        bool | str | None,
        Field(description="Whether rows are indoors, or a column that says so. Left out, a column of this name."),
    ] = None
    locations: Annotated[
        float, Field(ge=0.01, le=0.99, description="The share of locations at which the loss is not exceeded.")
    ] = MEDIAN
    location_spread_db: Annotated[Finite, Field(ge=0, description="The standard deviation among locations.")] = 5.5
    polarisation: Annotated[Literal["vertical", "horizontal"], Field(description="Of the antennas.")] = "vertical"
    earth_radius_factor: Annotated[Finite, Field(ge=0.1, le=1000, description="For refraction.")] = 4 / 3
    indoor_loss_db: Annotated[
        Annotated[Finite, Field(ge=0)] | None, Field(description="Added for a phone indoors. Left out, it is 11.")
    ] = None
    building_height: Annotated[Finite, Field(ge=0, description="Metres, without height or levels.")] = 10.0
    level_height: Annotated[Finite, Field(gt=0, description="Metres for each of a footprint's levels.")] = 3.0
    antenna: Annotated[Antenna | None, Field(description="The masts' sectors. Left out, they send all round.")] = None
    power_dbm: Annotated[
        Finite | str | None, Field(description="Link budget: the transmitter's power, or a column.")
    ] = None
    sensitivity_dbm: Annotated[Finite | None, Field(description="Link budget: the weakest usable signal.")] = None
    mast_gain_dbi: Annotated[
        Finite | str, Field(description="Link budget: the mast's antenna less its cables, or a column.")
    ] = 0.0
    phone_gain_dbi: Annotated[Finite, Field(description="Link budget: the phone's antenna.")] = 0.0
    margin_db: Annotated[Finite, Field(ge=0, description="Link budget: kept in hand for fading.")] = 0.0

    def least_clearance(self, hops: bool) -> float | None:
        """For paths between masts, or else to phones."""
        if self.fresnel is None:
            return FREE_SPACE_CLEARANCE if hops else None
        return None if self.fresnel == "none" else self.fresnel

    def _masts_of(
        self, listed: Places | None, *, hops: bool, anywhere: bool = False, given: Places | None = None
    ) -> Masts:
        """A site's own power and gain are those of its antenna for phones, so for hops a column must be named."""
        section = self.options_section
        power_cure = "Give a power in dBm, such as 43 for 20 W."
        gain_cure = "Give a gain in dBi, such as 15."
        return Masts(
            Figure("mast_height", self.mast_height, USUAL_MAST_M, section),
            Figure("power_dbm", self.power_dbm, np.nan, section, POWER_DBM, power_cure, by_own_name=not hops),
            Figure("mast_gain_dbi", self.mast_gain_dbi, 0.0, section, GAIN_DBI, gain_cure, by_own_name=not hops),
            self.antenna.azimuths if self.antenna else None,
            listed,
            anywhere,
            given,
            hops,
        )

    def _phone_height(self) -> Figure:
        key = "phone_height"
        by_own_name = self.phone_height is None
        return Figure(key, self.phone_height, USUAL_PHONE_M, self.options_section, by_own_name=by_own_name)

    def _budget_db(self, masts: Masts) -> float | None:
        """The most loss that the strongest mast's link can bear. Infinite while no mast's power is known."""
        section = self.options_section
        if self.sensitivity_dbm is None:
            if masts.power.number is not None or masts.gain.number or self.phone_gain_dbi or self.margin_db:
                raise unknown_power(section)
            return None
        if masts.strongest_dbm is None:
            return np.inf
        budget = masts.strongest_dbm + self.phone_gain_dbi - self.margin_db - self.sensitivity_dbm
        if budget <= 0:
            raise InputError(
                f"The link budget allows a loss of {budget:g} dB, which no path meets. Check the sign of "
                f"{section}.sensitivity_dbm = {self.sensitivity_dbm:g}: a receiver's is negative, such as -95."
            )
        return budget

    def _check_options(self, demand: Places) -> None:
        section = self.options_section
        if not demand.earth:
            raise InputError(
                "The cost model 'signal' needs positions on the Earth, but demand.crs is 'planar'. Set demand.crs to "
                "the file's real CRS, such as EPSG:25832."
            )
        if not demand.level and self.frequency_mhz > HIGHEST_PHONE_MHZ:
            raise InputError(
                f"{section}.frequency_mhz = {self.frequency_mhz:g} is above the {HIGHEST_PHONE_MHZ:,} up to which the "
                "loss to a phone is modelled. Lower it. Links between masts may go up to 80,000, in the cost of "
                "[backhaul] or of [[hubs]]."
            )

    def _terrain_files(self) -> list[Path]:
        if not self.terrain:
            raise InputError(f"{self.options_section}.terrain is an empty list. Name at least one raster of heights.")
        return self.terrain if isinstance(self.terrain, list) else [self.terrain]

    def _tell_of_idle_keys(self, demand: Places, masts: Masts) -> None:
        section = self.options_section
        fixed_sites = None if masts.hops or masts.anywhere else masts.listed
        for figure in masts.height, masts.power, masts.gain:
            if figure.named and figure.by_own_name:
                tell_if_overruled(section, figure.key, figure.named, masts.listed)
            elif figure.number and fixed_sites and not np.isnan(figure.stated(fixed_sites)).any():
                tell(
                    f"Every site has a value in the column '{figure.column(fixed_sites)}', which stands in place of "
                    f"{section}.{figure.key} = {figure.number:g}."
                )
        if demand.level:
            # A level of hubs may share the options of the level below, where they act.
            return
        tell_if_overruled(section, "phone_height", self.phone_height, demand)
        tell_if_overruled(section, "indoor", self.indoor, demand)
        if self.indoor_loss_db is not None and not self.buildings and not np.any(Indoor(self.indoor).of(demand)):
            tell(
                f"{section}.indoor_loss_db has no effect, since no row is indoors. Set {section}.indoor, or "
                f"give {section}.buildings."
            )
        if self.locations == MEDIAN and self.location_spread_db != SignalOptions.location_spread_db:
            tell(
                f"{section}.location_spread_db has no effect on the median loss. Set {section}.locations, such as 0.9."
            )
        has_gain = self.mast_gain_dbi or masts.gain.column(masts.listed)
        if self.antenna and self.antenna.file and self.sensitivity_dbm is not None and not has_gain:
            tell(
                f"{self.antenna.file.name} gives only the pattern. Put its gain into {section}.mast_gain_dbi, which is "
                "now 0; a gain in dBd is 2.15 more in dBi."
            )
        if not (self.buildings and holds_footprints(self.buildings)):
            for key in "layer", "building_height", "level_height":
                if getattr(self, key) != getattr(SignalOptions, key):
                    tell(f"{section}.{key} has no effect, since {section}.buildings names no footprints.")
