"""The keys of a scenario.

A field's description says what the key means. It ends the message for a missing or wrong value, and
docs/scenario.py copies it into the reference.
"""

from facilityclust.scenario.schema.backhaul import BackhaulSection
from facilityclust.scenario.schema.chain import HorizonSection, SupplySection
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
    StockSection,
)
from facilityclust.scenario.schema.locate import Locate
from facilityclust.scenario.schema.sources import COLUMN_KEYS, Along, Join, Layer, On, Source, Within
from facilityclust.scenario.schema.units import UnitsSection
from facilityclust.scenario.schema.whole import RuleSection, Scenario, ServiceSection

__all__ = [
    "COLUMN_KEYS",
    "Along",
    "BackhaulSection",
    "CalibrationSection",
    "CostSection",
    "DemandSection",
    "FacilitiesSection",
    "FlowsSection",
    "HorizonSection",
    "HubSection",
    "Join",
    "Layer",
    "LevelSection",
    "Locate",
    "On",
    "PlacesSection",
    "Range",
    "RuleSection",
    "Scenario",
    "Section",
    "ServiceSection",
    "SizeSection",
    "Source",
    "StockSection",
    "SupplySection",
    "Text",
    "UnitsSection",
    "Within",
]
