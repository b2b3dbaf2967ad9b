"""The keys of the plants, and of the years over which a network changes."""

from pydantic import Field

from facilityclust.scenario.schema.fields import Amount, Off, Positive, Section, Text
from facilityclust.scenario.schema.levels import CostSection, HubSection
from facilityclust.scenario.schema.sources import Source


class SupplySection(Source):
    """The plants above the top level. All are open, and a facility may draw on several."""

    cost: CostSection | None = Field(
        default=None, description='That of their lanes, as in cost = { model = "distance" }. Left out, [cost] applies.'
    )
    rate: Amount | None = Field(
        default=None, description="The money for one unit of load × cost on a lane. Left out, it is 1."
    )
    direct: bool = Field(
        default=False, description="Whether plants may also serve rows, under [cost] and the rate of [facilities]."
    )
    capacity: Positive | Text | Off | None = Field(
        default=None,
        description="The most that a plant makes: a column, or a number for those with none in a column named "
        "capacity. With false there is no bound.",
    )
    unit_cost: Amount | Text | Off | None = Field(
        default=None,
        description="The money for making one unit of load: a column, or a number for those with none in a column "
        "named unit_cost. With false there is none.",
    )
    fixed_cost: Amount | Text | Off = Field(
        default=False, description="The money that a plant costs, as a column or a number. It changes no decision."
    )

    def as_level(self) -> HubSection:
        """The same, in the keys of a level."""
        source = Source(**{key: getattr(self, key) for key in self.model_fields_set & set(Source.model_fields)})
        shared = {key: getattr(self, key) for key in ("cost", "rate", "capacity", "unit_cost", "fixed_cost")}
        return HubSection(name="plants", sites=source, split=True, opening_cost=False, closing_cost=False, **shared)


class HorizonSection(Section):
    """The periods follow one another, and the network may change between them."""

    discount: float = Field(
        default=0.0, ge=0, lt=1, description="By how much less money counts in each later period: 0.08 for 8%."
    )
