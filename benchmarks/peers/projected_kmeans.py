"""The job done with pandas, geopandas and scikit-learn: k-means on a UTM projection.

Usage: FILE WEIGHT K RESTARTS FOLDER
"""

import sys
from pathlib import Path

import geopandas as gpd
import pandas as pd
from sklearn.cluster import KMeans

file, weight, k, restarts, out = sys.argv[1:]
folder = Path(out)
folder.mkdir(exist_ok=True)

demand = pd.read_csv(file)
located = gpd.GeoSeries.from_xy(demand["lon"], demand["lat"], crs="EPSG:4326")
grid = located.estimate_utm_crs()
kmeans = KMeans(n_clusters=int(k), n_init=int(restarts), random_state=0)
demand["facility"] = kmeans.fit_predict(located.to_crs(grid).get_coordinates(), sample_weight=demand[weight])

facilities = gpd.GeoDataFrame(
    {"id": [str(label) for label in range(int(k))]},
    geometry=gpd.GeoSeries.from_xy(*kmeans.cluster_centers_.T, crs=grid),
)
facilities.to_crs("EPSG:4326").to_file(folder / "facilities.geojson")
demand.filter(["id", "facility"]).to_csv(folder / "assignments.csv", index=False)
