"""What each mast has of its own: a height, a power and a gain, and the directions of its sectors."""

import re
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from facilityclust import InputError, Places, tell
from facilityclust_plugins.signal.columns import Figure, require
from facilityclust_plugins.signal.sampling import Floats

AZIMUTH_CURE = 'Give degrees from north for each sector, as in "0 120 240", or leave it blank for all round.'


@dataclass(frozen=True, eq=False)
class Masts:
    """The masts of one level. A column stands before an option's number, which is for the masts without a value."""

    height: Figure
    power: Figure
    gain: Figure
    azimuths: list[float] | float | str | None
    listed: Places | None = None
    """The scenario's sites and existing masts."""
    anywhere: bool = False
    """Whether new masts stand beside those. They have no columns."""
    given: Places | None = None
    """The masts of a plan that is evaluated. Any other that lacks a figure then reaches nothing."""
    hops: bool = False
    """Whether they are the ends of hops. Those may come from several files, so blanks are allowed."""
    existing: Places | None = None
    """Those that the search passes as bare positions."""
    strongest_dbm: float | None = field(init=False, default=None)
    """The most power and gain that any has; None if no power is known."""
    _power: Figure = field(init=False)
    """0 for every mast if none has a power, so that only the gains differ."""
    _most_db: float = field(init=False, default=0.0)
    _spots: dict[tuple[float, float], int] = field(init=False, default_factory=dict)

    def __post_init__(self) -> None:
        has_power = self.power.number is not None or self._is_listed(self.power)
        power = self.power if has_power or self.power.named else replace(self.power, usual=0.0, by_own_name=False)
        vars(self)["_power"] = power
        totals = [np.array([power.default + self.gain.default])] if self.anywhere or not self.listed else []
        if self.listed:
            totals.append(power.values(self.listed) + self.gain.values(self.listed))
        known = np.concatenate(totals)
        known = known[np.isfinite(known)]
        if len(known):
            vars(self).update(_most_db=float(known.max()), strongest_dbm=float(known.max()) if has_power else None)
        if self.existing:
            spots = zip(self.existing.x, self.existing.y, strict=True)
            vars(self)["_spots"] = {spot: index for index, spot in enumerate(spots)}

    def check(self, masts: Places) -> None:
        """Raise for a figure that one of them needs and lacks."""
        needed = masts if self.given is None else self.given
        for figure in self.height, self._power, self.gain:
            self._require(figure, needed)
        self.azimuths_of(needed)
        if self.given is not None and (lacking := np.count_nonzero(self.lacks_figures(masts))):
            tell(
                f"{lacking:,} sites outside the plan lack a height, a power or azimuths, and count as reaching nothing."
            )

    def lacks_figures(self, masts: Places) -> NDArray[np.bool_]:
        return np.isnan(self.heights(masts) + self.shortfalls(masts)) | np.isinf(self.azimuths_of(masts)).any(axis=1)

    def heights(self, masts: Places) -> Floats:
        """Metres above the ground or the roof."""
        return self._values(self.height, masts, self.height.usual)

    def shortfalls(self, masts: Places) -> Floats:
        """The dB by which each one's power and gain are below the strongest's. A new one with neither equals that."""
        # Infinity marks the masts that fall back on the strongest.
        total = self._values(self._power, masts, np.inf) + self._values(self.gain, masts, np.inf)
        return np.where(np.isinf(total), 0.0, self._most_db - total)

    def azimuths_of(self, masts: Places) -> Floats:
        """Masts × sectors, filled up with NaN. Infinite for a mast outside the `given` plan where they are unknown."""
        column = self.azimuths
        if not isinstance(column, str):
            return np.tile(np.array([] if column is None else column, float), (len(masts), 1))
        if masts.records is None and self.existing:
            own = self.azimuths_of(self.existing)
            return np.vstack([own, np.full(own.shape[1], np.nan)])[self._which(masts)]
        if self._are_new(masts, column):
            return np.empty((len(masts), 0))
        cells, which = np.unique(masts[column].astype(str), return_inverse=True)
        sectors = [_azimuths_in(cell) for cell in cells]
        table = np.full((len(cells), max(map(len, sectors), default=0)), np.nan)
        for row, own_sectors in zip(table, sectors, strict=True):
            row[: len(own_sectors)] = own_sectors
        if self.given is None or masts is self.given:
            require(~np.isinf(table).any(axis=1)[which], masts, column, AZIMUTH_CURE)
        return table[which]

    def _values(self, figure: Figure, masts: Places, otherwise: float) -> Floats:
        """With `otherwise` for a mast that may lack the figure, where the options give it none."""
        if masts.records is None and self.existing:
            new = figure.default if np.isfinite(figure.default) else otherwise
            return np.append(self._values(figure, self.existing, otherwise), new)[self._which(masts)]
        values = figure.values(masts)
        if np.isfinite(values).all():
            return values
        if self.given is None:
            self._require(figure, masts)
        if self.hops or self.anywhere:
            return np.where(np.isnan(values), otherwise, np.where(np.isinf(values), np.nan, values))
        return np.where(np.isfinite(values), values, np.nan)

    def _require(self, figure: Figure, masts: Places) -> None:
        if not (figure.named and self._are_new(masts, figure.named)):
            figure.check(masts, blanks=self.hops or self.anywhere)

    def _are_new(self, masts: Places, column: str) -> bool:
        """Whether they lack a column and need none, since the listed masts are those that it is meant for."""
        if _has(masts, column):
            return False
        return (self.hops and masts.records is None) or (self.anywhere and _has(self.listed, column))

    def _is_listed(self, figure: Figure) -> bool:
        return self.listed is not None and not np.isnan(figure.stated(self.listed)).all()

    def _which(self, masts: Places) -> list[int]:
        return [self._spots.get(spot, -1) for spot in zip(masts.x, masts.y, strict=True)]

    def heights_from_above(self, masts: Places) -> Floats:
        """As the hops of the level above have them. Those may bring rows of other files, which lack the column."""
        if masts.records is None and self.existing:
            return self.heights(masts)
        values = self.height.values(masts)
        if self.given is None and np.isinf(values).any():
            self.height.check(masts, blanks=True)
        # A site outside the given plan may lack its height, and can then have no hop.
        return np.where(np.isfinite(values), values, self.height.usual if self.given is None else np.nan)


def _has(places: Places | None, column: str) -> bool:
    return places is not None and places.records is not None and column in places.records.columns


def _azimuths_in(cell: str) -> list[float]:
    """None in a blank cell; infinity for one that cannot be read."""
    text = cell.strip().strip("[]()").replace("°", " ")
    if text in ("", "nan") or text.casefold() == "omni":
        return []
    if re.search("[;/|]", text):
        # Between such marks a comma is a decimal one.
        text = text.replace(",", ".")
    try:
        angles = [float(each) for each in re.split(r"[\s,;/|]+", text) if each]
    except ValueError:
        return [np.inf]
    return angles if all(abs(angle) <= 360 for angle in angles) else [np.inf]


def unknown_power(section: str) -> InputError:
    return InputError(
        f"A link budget needs both {section}.power_dbm and {section}.sensitivity_dbm, such as 43 and -95. The power "
        "may also be a column of the sites. Give both, or leave out the whole budget and set the limit."
    )
