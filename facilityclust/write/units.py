"""A plan's figures in the user's own units: "$831,381 a year", and not a bare number."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from facilityclust.cost.model import MONEY
from facilityclust.write.terms import has_further_terms
from facilityclust.write.words import counted, figure, weight_name

_CURRENCY_IN_A_UNIT = re.compile(r"([A-Z]{0,2}[$€£¥₹₩]|USD|EUR|GBP|CHF)(?: ?/.*| per .*)?")
_CENTS_BELOW = 1000
"""A larger sum is shown in whole units."""
_DECIBELS = "dB"
_TIMES = ("day", "week", "month", "quarter", "year")


@dataclass(frozen=True)
class Units:
    """The words of `[units]`, and what the costs and the weights are in."""

    cost: str
    weight: str | None
    """None if each row counts once."""
    load: str
    currency: str
    per: str
    distance: str
    is_money: bool
    """Whether the total is."""
    mixed: bool
    """Whether the total adds up levels that may each have a unit of their own."""
    periods: int = 0
    horizon: bool = False
    """Whether a total is the sum over the periods, and not their mean."""
    discount: float = 0.0

    @classmethod
    def of(cls, summary: Mapping[str, Any]) -> "Units":
        scenario = summary["scenario"]
        words = {key: text or "" for key, text in scenario.get("units", {}).items()}
        unit = summary["unit"]
        stated = _CURRENCY_IN_A_UNIT.fullmatch(unit)
        currency = words.get("currency") or (stated[1] if stated else "")
        is_money = bool(
            scenario.get("facilities", {}).get("rate") is not None
            or summary["fixed_cost"]
            or has_further_terms(summary)
            or stated
            or re.split("/| per ", unit)[0].strip() in (currency or MONEY, MONEY)
        )
        weight = weight_name(scenario)
        if weight and words.get("load") and not (scenario.get("flows") or scenario["demand"].get("load")):
            weight = words["load"]
        mixed = len(summary["levels"]) > 1 and summary["objective"] == "total"
        load, per, distance = (words.get(key, "") for key in ("load", "per", "distance"))
        units = cls(unit, weight, load, currency, per, distance or "km", is_money, mixed, len(summary["periods"]))
        horizon = scenario.get("horizon")
        return units if horizon is None else replace(units, horizon=True, discount=horizon["discount"])

    @property
    def of_one_period(self) -> "Units":
        """For the figures of a single period of a horizon."""
        return replace(self, horizon=False, discount=0.0)

    @property
    def when(self) -> str:
        """The words for a total that is a mean over the periods, or empty."""
        return " in the mean period" if self.periods and not self.horizon else ""

    @property
    def period(self) -> str:
        """What one is called, such as "year"."""
        return re.sub(r"(?i)^(an?|per) ", "", self.per) or "period"

    @property
    def weighted(self) -> str:
        """Of weight × cost."""
        return f"{self.weight} × {self.cost}" if self.weight else self.cost

    @property
    def total_is_meaningless(self) -> bool:
        """Decibels are logarithms, so only their mean says anything."""
        return self.cost == _DECIBELS and not self.is_money

    @property
    def total_unit(self) -> str:
        """For an axis or the head of a column."""
        unit = (self.currency or MONEY) if self.is_money else self.weighted
        return f"{unit}{self.each}"

    @property
    def each(self) -> str:
        """Such as " a year" or " over 5 years, discounted", or empty."""
        if self.horizon:
            span = counted(self.periods, self.period if self.period in _TIMES else "period")
            return f" over {span}, discounted" if self.discount else f" over {span}"
        if not self.per:
            return ""
        time = self.period
        if time in _TIMES:
            return f" a {time}"
        return " an hour" if time == "hour" else f" per {time}"

    def money(self, value: float, written: Callable[[float], str] | None = None) -> str:
        """A sign such as $ stands before the figure, and a word such as EUR after it. Any other total stays bare."""
        if not (self.is_money and self.currency):
            return written(value) if written else figure(value, 7)
        amount = (written or _to_the_cent)(abs(value))
        sign = "-" if value < 0 else ""
        return f"{sign}{amount} {self.currency}" if self.currency[-1].isalpha() else f"{sign}{self.currency}{amount}"

    def total(self, value: float, written: Callable[[float], str] | None = None) -> str:
        """Such as "$750 a year" or "600 kg × km"."""
        unit = "" if self.is_money or self.mixed else f" {self.weighted}"
        return f"{self.money(value, written)}{unit}{self.each}"

    def weighed(self, amount: str) -> str:
        """Such as "600 kg", or with the column's name "600 (trips)"."""
        return f"{amount} {self.weight}" if self.weight == self.load else f"{amount} ({self.weight})"

    def loaded(self, amount: str) -> str:
        return f"{amount} {self.load}" if self.load else amount


def _to_the_cent(value: float) -> str:
    if value < 1 or value >= _CENTS_BELOW:
        return figure(value)
    return f"{value:,.2f}".removesuffix(".00")
