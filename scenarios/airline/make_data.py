"""Make airports.csv and routes.csv from the folder `data` of the npm package vega-datasets.

python make_data.py node_modules/vega-datasets/data
"""

import sys
from pathlib import Path

import pandas as pd

LEAST_FLIGHTS = 365
"""A flight a day."""

data, here = Path(sys.argv[1]), Path(__file__).parent
routes = pd.read_csv(data / "flights-airport.csv").rename(columns={"count": "flights"})
routes = routes[routes.flights >= LEAST_FLIGHTS]
airports = pd.read_csv(data / "airports.csv", dtype=str, keep_default_na=False)
airports = airports[airports.iata.isin(routes.origin) | airports.iata.isin(routes.destination)]
routes.to_csv(here / "routes.csv", index=False)
airports[["iata", "name", "longitude", "latitude"]].to_csv(here / "airports.csv", index=False)
