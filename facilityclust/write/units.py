"""A plan's figures in the user's own units: "$831,381 a year", and not a bare number."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from facilityclust.cost.model import MONEY
from facilityclust.write.words import figure, weight_name

_CURRENCY_IN_A_UNIT = re.compile(r"([A-Z]{0,2}[$€£¥₹₩]|USD|EUR|GBP|CHF)(?: ?/.*| per .*)?")
_CENTS_BELOW = 1000
"""A larger sum is shown in whole units."""
_DECIBELS = "dB"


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
            or stated
            or re.split("/| per ", unit)[0].strip() in (currency or MONEY, MONEY)
        )
        weight = weight_name(scenario)
        if weight and words.get("load") and not (scenario.get("flows") or scenario["demand"].get("load")):
            weight = words["load"]
        mixed = len(summary["levels"]) > 1 and summary["objective"] == "total"
        load, per, distance = (words.get(key, "") for key in ("load", "per", "distance"))
        return cls(unit, weight, load, currency, per, distance or "km", is_money, mixed)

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
        """Such as " a year", or empty."""
        if not self.per:
            return ""
        time = re.sub(r"(?i)^(an?|per) ", "", self.per)
        if time in ("day", "week", "month", "quarter", "year"):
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
