import logging

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

from facilityclust.cost import checked, sending


@pytest.fixture(scope="session")
def client(tmp_path_factory):
    """A real scheduler with two worker processes on loopback. Dask replaces one that dies."""
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, memory_limit=0,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}, silence_logs=logging.CRITICAL,
            local_directory=tmp_path_factory.mktemp("workers"),
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):  # fmt: skip
        # Every two seconds Dask would drop the copies that no task is using, and tests count the copies sent.
        client.amm.stop()
        yield client


@pytest.fixture
def tasks_done(client):
    """How many tasks the workers have done since the test began."""

    def done():
        return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    before = done()
    return lambda: done() - before


@pytest.fixture
def eager(monkeypatch):
    """Blocks are small, and go to the workers however cheap they are."""
    monkeypatch.setattr(checked, "BLOCK", 8192)
    monkeypatch.setattr(sending, "TRIP_S", 1e-6)
    monkeypatch.setattr(sending, "TRIP_PER_PAIR_S", 0.0)


@pytest.fixture
def towns(rng):
    spots = rng.uniform(0, 100, (12, 2))[rng.integers(12, size=1500)] + rng.normal(0, 4, (1500, 2))
    return pd.DataFrame({"x": spots[:, 0], "y": spots[:, 1], "toll": np.arange(1500) % 7})
