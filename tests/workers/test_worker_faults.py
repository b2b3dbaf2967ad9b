import os
import signal
import socket
import subprocess
import sys
import threading
import time

import dask
import pytest
from distributed import LocalCluster

from facilityclust import CostModel, InputError, Interrupted, farm, place
from facilityclust.workers import connect, executor, versions, workers
from facilityclust.workers.params import WorkersParams


@pytest.fixture
def impatient(monkeypatch):
    for module in (connect, executor):
        monkeypatch.setattr(module, "WORKERS", WorkersParams(connect_timeout_s=0.5))


def tripping(act, once):
    """Straight-line distance, but the first worker to be asked calls `act` first."""
    home = os.getpid()

    class Tripping(CostModel):
        name = "tripping"

        def matrix(self, sites, points):
            if os.getpid() != home:
                try:
                    once.touch(exist_ok=False)
                except FileExistsError:
                    pass
                else:
                    act()
            return sites.distances(points)

    return Tripping()


def test_a_worker_killed_mid_run_changes_nothing(client, eager, towns, tmp_path):
    model = tripping(lambda: os._exit(9), tmp_path / "died")
    keys = {"crs": "planar", "k": 4, "cost": model, "sites": towns[:40], "effort": 0.01}
    assert place(towns, scheduler=client, **keys).assignments.equals(place(towns, **keys).assignments)
    assert (tmp_path / "died").exists()
    client.wait_for_workers(2, timeout=60)


@pytest.mark.skipif(sys.platform == "win32", reason="There, a signal from another process kills.")
def test_ctrl_c_winds_up_with_a_whole_plan(client, eager, towns, tmp_path, foreground):
    home = os.getpid()
    model = tripping(lambda: os.kill(home, signal.SIGINT), tmp_path / "pressed")
    with pytest.raises(Interrupted) as stop:
        place(towns, crs="planar", k=4, cost=model, sites=towns[:40], scheduler=client)
    assert stop.value.plan.k == 4 and stop.value.plan.assignments["facility"].notna().all()


def test_an_absent_scheduler_is_named(cli, put, impatient):
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{own.getsockname()[1]}"
    said = cli("run", put("a.csv", "lon,lat\n1,2\n"), "--scheduler", address, code=2).stderr
    assert said.startswith(f"Error: No Dask scheduler answers at {address}.") and said.count("\n") == 1


@pytest.mark.parametrize("text", ["", "lokal", "tcp://127.0.0.1", "tcp://127.0.0.1:x", "odd://127.0.0.1:1"])
def test_what_is_no_address_is_refused(cli, put, text):
    assert "is no address" in cli("run", put("a.csv", "lon,lat\n1,2\n"), "--scheduler", text, code=2).stderr


def test_a_scheduler_without_workers_is_refused(towns, impatient):
    options = {"dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None, scheduler_kwargs=options) as empty,
        pytest.raises(InputError, match="has no workers"),
    ):
        place(towns, crs="planar", k=2, scheduler=empty.scheduler_address)


SCHEDULER = """
import sys, distributed
options = {"dashboard_address": "127.0.0.1:0"}
cluster = distributed.LocalCluster(
    n_workers=1, processes=False, protocol="tcp://", host="127.0.0.1", dashboard_address=None, scheduler_kwargs=options
)
print(cluster.scheduler_address, flush=True)
sys.stdin.read()
"""


def test_a_scheduler_that_dies_mid_run_is_an_error(impatient, capfd, tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", SCHEDULER], text=True, cwd=tmp_path, **pipes) as process:
        address = process.stdout.readline().strip()
        with pytest.raises(InputError, match="stopped answering"), workers(address):
            threading.Timer(0.3, process.kill).start()
            farm(time.sleep, [60, 60])
    assert "Traceback" not in capfd.readouterr().err


def test_a_model_that_cannot_be_pickled_is_named(client, eager, towns):
    class Locked(CostModel):
        name = "locked"

        def prepare(self, demand, sites):
            self._lock = threading.Lock()

        def matrix(self, sites, points):
            return sites.distances(points)

    with pytest.raises(InputError, match=r"The cost model 'locked' cannot be sent to the workers: .*lock"):
        place(towns, crs="planar", k=4, cost=Locked(), sites=towns[:40], scheduler=client)


def test_a_file_that_a_worker_cannot_see_is_named(client, eager, towns, tmp_path):
    home = os.getpid()

    class Tolls(CostModel):
        name = "tolls"

        def matrix(self, sites, points):
            return sites.distances(points) if os.getpid() == home else (tmp_path / "tolls.csv").read_text()

    with pytest.raises(InputError, match=r"The worker \S+ cannot see \S+tolls.csv"):
        place(towns, crs="planar", k=4, cost=Tolls(), sites=towns[:40], scheduler=client)


def test_a_worker_with_another_version_is_refused(client, monkeypatch):
    monkeypatch.setattr(executor, "__version__", "0.0.1")
    with pytest.raises(InputError, match=r"but this is facilityclust 0\.0\.1"), workers(client):
        farm(abs, [1])


@pytest.mark.parametrize("connects", [True, False])
def test_another_version_of_dask_is_named_even_if_no_client_can_connect(client, monkeypatch, connects):
    def mismatch(*_, **__):
        raise TypeError("Scheduler.identity() got an unexpected keyword argument")

    monkeypatch.setattr(versions, "get_versions", lambda: {"packages": {"dask": "1.0", "distributed": "1.0"}})
    if not connects:
        monkeypatch.setattr("distributed.Client.__init__", mismatch)
        monkeypatch.delattr("distributed.Client.__del__")
    said = rf"versions of Dask differ. The scheduler \S+ has dask {dask.__version__}, but this program has 1.0"
    with pytest.raises(InputError, match=said), workers(client.scheduler.address):
        farm(abs, [1])


def test_without_dask_the_cure_is_given(cli, put, monkeypatch):
    monkeypatch.setattr(connect, "find_spec", lambda name: None)
    assert 'pip install ".[dask]"' in cli("run", put("a.csv", "lon,lat\n1,2\n"), "--scheduler", "local", code=2).stderr
