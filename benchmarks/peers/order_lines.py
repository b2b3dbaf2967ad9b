"""Order lines with ZIP codes to a plan, with pandas, zipcodes, pyproj and scikit-learn.

Usage: FILE K FOLDER. It prints the total of kg × km.
"""

import sys
from pathlib import Path

import geopandas as gpd
import pandas as pd
import zipcodes
from pyproj import Geod
from sklearn.cluster import KMeans

file, k, out = sys.argv[1:]
folder = Path(out)
folder.mkdir(exist_ok=True)

lines = pd.read_csv(file, dtype={"zip": str})
lines["zip"] = lines["zip"].str.split("-").str[0].str.zfill(5)
demand = lines.groupby(["customer", "zip"], as_index=False)["kg"].sum()
known = pd.DataFrame(zipcodes.list_all())[["zip_code", "long", "lat"]].astype({"long": float, "lat": float})
demand = demand.merge(known, left_on="zip", right_on="zip_code")

grid = "EPSG:5070"
located = gpd.GeoSeries.from_xy(demand["long"], demand["lat"], crs="EPSG:4326").to_crs(grid)
kmeans = KMeans(n_clusters=int(k), n_init=10, random_state=0)
demand["facility"] = kmeans.fit_predict(located.get_coordinates(), sample_weight=demand["kg"])
facilities = gpd.GeoSeries.from_xy(*kmeans.cluster_centers_.T, crs=grid).to_crs("EPSG:4326")
own = facilities.get_coordinates().iloc[demand["facility"]]
demand["km"] = Geod(ellps="WGS84").inv(demand["long"], demand["lat"], own["x"], own["y"])[2] / 1000

facilities.to_file(folder / "facilities.geojson")
demand.to_csv(folder / "assignments.csv", index=False)
print(demand["kg"] @ demand["km"])
