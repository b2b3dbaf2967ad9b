"""A whole scenario, with its promises and rules."""

from typing import Any, Self

from pydantic import ConfigDict, Field, model_validator

from facilityclust.scenario.schema.backhaul import BackhaulSection
from facilityclust.scenario.schema.chain import HorizonSection, SupplySection
from facilityclust.scenario.schema.demand import DemandSection, FlowsSection, PlacesSection
from facilityclust.scenario.schema.fields import Amount, Section, Text, Texts, require_distinct
from facilityclust.scenario.schema.levels import CostSection, FacilitiesSection, HubSection, LevelSection
from facilityclust.scenario.schema.units import UnitsSection


class ServiceSection(Section):
    """A promise of service."""

    name: Text | None = Field(default=None, description="What the output calls it.")
    limit: Amount = Field(description="The highest cost at which it is kept, in the cost's unit and before rate.")
    target: float = Field(
        default=1.0,
        gt=0,
        le=1,
        description="The share of the weight that it is kept for, in every period: 0.8 for 80%.",
    )
    times: int = Field(default=1, ge=1, description="How many open facilities must be within the limit.")
    cost: CostSection | None = Field(
        default=None, description='Its own measure, as in cost = { model = "distance" }. Left out, [cost] applies.'
    )
    where: dict[str, Texts] | None = Field(
        default=None, description='The rows that it is made to, as in { segment = "gold" }. Left out, all.'
    )
    demand: Text | PlacesSection | None = Field(
        default=None, description="A file of other places that it is made to, which are assigned to nobody."
    )


class RuleSection(Section):
    """The name of a plugin's rule. The other keys are its options, which the rule itself checks."""

    model_config = ConfigDict(extra="allow")

    name: Text = Field(description="The rule's name.")
    level: int = Field(default=1, ge=1, description="Its level: 1 for [facilities], 2 for the first hubs.")

    def options(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


class Scenario(Section):
    name: str | None = Field(default=None, description="A title for the plan.")
    seed: int = Field(default=0, ge=0, description="The same input and seed give the same plan.")
    units: UnitsSection = Field(default=UnitsSection(), description="What the figures are in, under [units].")
    demand: DemandSection = Field(description="The rows to serve, under [demand].")
    cost: CostSection = Field(default=CostSection(), description="The cost model and its options, under [cost].")
    facilities: FacilitiesSection = Field(
        default=FacilitiesSection(), description="What to place, and by which rules, under [facilities]."
    )
    hubs: list[HubSection] = Field(
        default=[], description="Levels above the facilities, each under [[hubs]], in double brackets."
    )
    supply: SupplySection | None = Field(default=None, description="The plants above the top level, under [supply].")
    horizon: HorizonSection | None = Field(
        default=None, description="That the network may change from period to period, under [horizon]."
    )
    backhaul: BackhaulSection | None = Field(
        default=None, description="The hops that link the facilities to the fibre or to one another, under [backhaul]."
    )
    flows: FlowsSection | None = Field(default=None, description="Traffic between the demand rows, under [flows].")
    service: list[ServiceSection] = Field(
        default=[], description="Promises of service, each under [[service]], in double brackets."
    )
    rules: list[RuleSection] = Field(
        default=[], description="Rules that plugins offer, each under [[rules]], in double brackets."
    )

    @model_validator(mode="after")
    def _promises_fit(self) -> Self:
        require_distinct([each.name for each in self.service if each.name], "promises of [[service]]")
        if self.service and self.facilities.choose != "auto":
            raise ValueError(
                "facilities.choose reads k from the data, but [[service]] decides it. Remove one of the two."
            )
        return self

    @model_validator(mode="after")
    def _a_horizon_adds_up_money(self) -> Self:
        if self.horizon and (objective := self.facilities.objective) != "total":
            raise ValueError(
                f'[horizon] adds up the money of the periods, so objective = "{objective}" cannot act. '
                "Remove it, and state the goal as a limit or under [[service]]."
            )
        return self

    @model_validator(mode="after")
    def _backhaul_fits(self) -> Self:
        if self.backhaul is None:
            return self
        if self.backhaul.relay_cost is not None and self.facilities.sizes:
            raise ValueError(
                "backhaul.relay_cost cannot be combined with facilities.sizes, under which a relay has a size and its "
                "price. Remove relay_cost."
            )
        others = {"[flows]": self.flows, "[horizon]": self.horizon, "supply.direct": self.supply and self.supply.direct}
        for key in (key for key, value in others.items() if value):
            raise ValueError(f"[backhaul] cannot be combined with {key}. Remove one of the two.")
        return self

    def promises(self) -> dict[str, ServiceSection]:
        return {f"service[{index}]": keys for index, keys in enumerate(self.service)}

    def levels(self) -> dict[str, LevelSection]:
        """Each level's keys from the lowest up, under the name that messages give them."""
        hubs = {f"hubs[{index}]": keys for index, keys in enumerate(self.hubs)}
        plants = {"supply": self.supply.as_level()} if self.supply else {}
        return {"facilities": self.facilities, **hubs, **plants}
