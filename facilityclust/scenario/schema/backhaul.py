"""The keys of the hops that link facilities to the fibre, or to one another."""

from typing import Self

from pydantic import Field, model_validator

from facilityclust.scenario.schema.fields import Amount, Section, Text
from facilityclust.scenario.schema.levels import CostSection
from facilityclust.scenario.schema.sources import Source


class BackhaulSection(Section):
    """Facilities relay for one another, and further sites may open only to relay."""

    to: Text | Source | None = Field(
        default=None,
        description="A file of the places with fibre. Left out, the facilities and relays form one connected mesh.",
    )
    max_hops: int | None = Field(
        default=None, ge=1, description="The most hops from a facility to one of those places. Left out, any number."
    )
    limit: Amount | None = Field(
        default=None, description="The highest cost of one hop, in either direction. Left out, any that is reachable."
    )
    relay_cost: Amount | None = Field(
        default=None, description="The money for a site that only relays. Left out, its fixed and opening cost."
    )
    cost: CostSection | None = Field(
        default=None, description='That of a hop, as in cost = { model = "distance" }. Left out, [cost] applies.'
    )

    @model_validator(mode="after")
    def _hops_lead_somewhere(self) -> Self:
        if self.max_hops is not None and self.to is None:
            raise ValueError("max_hops counts the hops to the fibre. Name its file as backhaul.to, or remove max_hops.")
        return self
