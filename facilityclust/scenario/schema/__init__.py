"""The keys of a scenario.

A field's description says what the key means. It ends the message for a missing or wrong value, and
docs/scenario.py copies it into the reference.
"""

from facilityclust.scenario.schema.demand import DemandSection, FlowsSection, PlacesSection
from facilityclust.scenario.schema.fields import Section, Text
from facilityclust.scenario.schema.levels import (
    CalibrationSection,
    CostSection,
    FacilitiesSection,
    HubSection,
    LevelSection,
    Range,
    SizeSection,
)
from facilityclust.scenario.schema.sources import Layer, Source
from facilityclust.scenario.schema.whole import RuleSection, Scenario, ServiceSection

__all__ = [
    "CalibrationSection",
    "CostSection",
    "DemandSection",
    "FacilitiesSection",
    "FlowsSection",
    "HubSection",
    "Layer",
    "LevelSection",
    "PlacesSection",
    "Range",
    "RuleSection",
    "Scenario",
    "Section",
    "ServiceSection",
    "SizeSection",
    "Source",
    "Text",
]
