"""The keys of `[units]`."""

from typing import Literal

from pydantic import Field

from facilityclust.scenario.schema.fields import Section, Text


class UnitsSection(Section):
    distance: Literal["km", "mi"] | None = Field(
        default=None,
        description="The unit of distances, and so of their limits, rates, outputs and scale bars. Left out, it is km.",
    )
    currency: Text | None = Field(default=None, description='What money is shown in, such as "$". Words only.')
    per: Text | None = Field(default=None, description='The time that the weights stand for, such as "year".')
    load: Text | None = Field(default=None, description='The unit of the load, such as "kg". Words only.')
