import numpy as np

from facilityclust import place


def test_workers_know_each_rows_own_weight_and_shipments(client, eager, tasks_done, towns, put):
    lines = towns.assign(id=np.arange(len(towns)), low=1, high=9).loc[np.repeat(towns.index, 2)]
    cost = {"model": "tariff", "bands": [{"per_weight_distance": 0.1}], "minimum": 2, "shipments": "toll"}
    keys = {"weight": ["low", "high"], "repeats": "sum", "crs": "planar", "sites": towns[:20], "k": 3, "cost": cost}
    file = put("lines.csv", lines.to_csv(index=False))
    assert place(file, scheduler=client, **keys).value == place(file, **keys).value
    assert tasks_done()
