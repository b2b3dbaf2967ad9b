"""What OpenStreetMap's tags say of who may use a way, and how fast. Plugins have this as `facilityclust.highways`."""

from facilityclust.read.highways.access import Access, Tags, blocks, first_of, permission
from facilityclust.read.highways.quantities import duration_minutes
from facilityclust.read.highways.tags import SIGN_DELAY_S, Driving, as_permitted, bears_on_travel, delay_s, driving
from facilityclust.read.highways.vehicles import VEHICLES, WALKING_KMH, RoutingProfile, Vehicle

__all__ = [
    "SIGN_DELAY_S",
    "VEHICLES",
    "WALKING_KMH",
    "Access",
    "Driving",
    "RoutingProfile",
    "Tags",
    "Vehicle",
    "as_permitted",
    "bears_on_travel",
    "blocks",
    "delay_s",
    "driving",
    "duration_minutes",
    "first_of",
    "permission",
]
