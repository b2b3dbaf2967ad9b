"""Radio path loss: the ITU's validation cases, measured losses, one profile's time beside pycraf, and plans in Andorra.

pycraf works out all of ITU-R P.452, a fuller model than ours: troposcatter, ducting and gases too.
"""

import json
import sys
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Bench, Goal, Row, job
from facilityclust_plugins.signal.p1812 import profile_losses
from facilityclust_plugins.signal.radio import Radio

PATHS, SAMPLES, STEP_KM = 1000, 601, 0.09
TOLERANCE_DB = 0.01
NEAREST_KM = 0.3
"""Nearer phones are below the antenna's main beam, and the measurements do not give its pattern."""


def data_file(bench: Bench, name: str) -> Path | None:
    if bench.data and (file := bench.data / name).exists():
        return file
    print(f"Skipped a job that needs {name} under --data.", file=sys.stderr)
    return None


def validation(file: Path) -> Callable[[], list[float]]:
    cases = [(case, pd.read_csv(file.parent / case.profile)) for case in pd.read_csv(file).itertuples()]

    def errors() -> list[float]:
        found = []
        for case, profile in cases:
            radio = Radio(case.frequency_mhz / 1000, case.polarisation == "vertical", case.effective_earth_radius_km)
            columns = profile.distance_km, profile.height_m, profile.clutter_m
            free, diffraction = profile_losses(*columns, (case.tx_height_m, case.rx_height_m), radio, case.sea_fraction)
            found.append(abs(free - case.Lbfs_db) + abs(diffraction - case.Ld50_db))
        return found

    errors()  # The first call loads the kernels, or compiles them.
    return errors


@job
def itu_validation(bench: Bench) -> Iterator[Row]:
    """The cost is the largest error in dB."""
    if file := data_file(bench, "radio/p1812/expected.csv"):
        measure = bench.call(validation, file)
        worst = float(np.max(measure.answer))
        if not worst <= TOLERANCE_DB:
            raise SystemExit(f"An ITU validation case is {worst:.3g} dB out.")
        yield Row(
            f"{len(measure.answer)} ITU-R P.1812 cases, all within {worst:.1g} dB", Goal(), measure.costing(worst)
        )


def _profiles() -> tuple[np.ndarray, np.ndarray]:
    walks = np.random.default_rng(0).normal(0, 8, (PATHS, SAMPLES)).cumsum(axis=1)
    return STEP_KM * np.arange(SAMPLES), walks - walks.min()


def ours() -> Callable[[], float]:
    (along, profiles), radio = _profiles(), Radio(0.9, True, 6371 * 4 / 3)

    def mean() -> float:
        return sum(sum(profile_losses(along, heights, 0.0, (30, 2), radio)) for heights in profiles) / PATHS

    mean()
    return mean


def pycraf() -> Callable[[], float]:
    from astropy import units as u
    from pycraf import conversions, pathprof

    along, profiles = _profiles()
    ends = 0 * u.deg, 45 * u.deg, 0 * u.deg, (45 + along[-1] / 111.13) * u.deg
    arguments = 0.9 * u.GHz, 288 * u.K, 1013 * u.hPa, *ends, 30 * u.m, 2 * u.m, STEP_KM * u.km, 50 * u.percent
    keys = {
        "hprof_dists": along * u.km, "hprof_bearing": 0 * u.deg, "hprof_backbearing": 180 * u.deg, "polarization": 1,
        "delta_N": 39.25 * conversions.dimless / u.km, "N0": 325 * conversions.dimless,
    }  # fmt: skip
    profiles = list(profiles * u.m)

    def mean() -> float:
        paths = (pathprof.PathProp(*arguments, hprof_heights=heights, **keys) for heights in profiles)
        return float(sum(pathprof.loss_complete(path)[1].value for path in paths) / PATHS)

    return mean


@job
def path_loss(bench: Bench) -> Iterator[Row]:
    """Each is called from Python, a profile at a time. The cost is the mean loss by diffraction and free space."""
    title, we = f"path loss, {PATHS:,} profiles of {SAMPLES} samples", bench.call(ours)
    if find_spec("pycraf") is None:
        print("Skipped pycraf, which is not installed.", file=sys.stderr)
        yield Row(title, Goal(), we.costing(we.answer))
        return
    they = bench.call(pycraf)
    yield Row(title, Goal(speedup=50), we.costing(we.answer), they.costing(they.answer), "pycraf (a fuller model)")


def drive_test(file: Path, terrain: Path, clutter: str) -> Callable[[], list[float]]:
    """The model less the measurement, for each row from Recife. The city is flat enough for a plain to stand in."""
    import rasterio

    from facilityclust import Places
    from facilityclust_plugins.signal import Signal

    rows = pd.read_csv(file).query(f"site == 'recife' and distance_km >= {NEAREST_KM}")
    corner = rasterio.Affine(0.001, 0, rows.tx_lon.mean() - 0.1, 0, -0.001, rows.tx_lat.mean() + 0.1)
    with rasterio.open(terrain, "w", "GTiff", 200, 200, 1, "EPSG:4326", corner, "float32") as plain:
        plain.write(np.zeros((200, 200), np.float32), 1)

    def errors() -> list[float]:
        found = []
        keys = ["tx_lon", "tx_lat", "tx_height_m", "rx_height_m", "frequency_mhz"]
        for (lon, lat, mast_m, phone_m, mhz), own in rows.groupby(keys):
            model = Signal(
                terrain=terrain, clutter=clutter, frequency_mhz=mhz, mast_height=mast_m, phone_height=phone_m
            )
            mast = Places.at(lon, lat, earth=True, level=1)
            phones = Places.at(own.rx_lon, own.rx_lat, earth=True)
            model.prepare(phones, mast)
            found += list(model.matrix(mast, phones)[0] - own.loss_db)
        return found

    errors()  # The first call loads the kernels, or compiles them.
    return errors


@job
def measured_loss(bench: Bench) -> Iterator[Row]:
    """The cost is the root of the mean square error in dB."""
    if file := data_file(bench, "radio/measured.csv.gz"):
        for clutter in "open", "suburban", "urban":
            measure = bench.call(drive_test, file, bench.folder / "plain.tif", clutter)
            errors = np.array(measure.answer)
            figures = f"bias {errors.mean():+.1f} dB, spread {errors.std():.1f} dB"
            title = f"{len(errors):,} losses in Recife, {clutter}: {figures}"
            yield Row(title, Goal(), measure.costing(float(np.sqrt(np.mean(errors**2)))))


@job
def masts_in_andorra(bench: Bench) -> Iterator[Row]:
    terrain, file = data_file(bench, "terrain/N42E001.hgt"), data_file(bench, "demand/cities500_andorra.csv")
    if not (terrain and file):
        return
    towns, rng = pd.read_csv(file), np.random.default_rng(0)
    phones = rng.choice(towns[["lon", "lat"]], 20_000) + rng.normal(0, 0.008, (20_000, 2))
    for name, spots in ("phones.csv", phones), ("masts.csv", rng.uniform((1.42, 42.43), (1.76, 42.65), (1000, 2))):
        pd.DataFrame(spots, columns=["lon", "lat"]).to_csv(bench.folder / name, index=False)
    (bench.folder / "andorra.toml").write_text(
        f'demand.file = "phones.csv"\ncost = {{ model = "signal", terrain = {json.dumps(str(terrain))} }}\n'
        'facilities = { k = 5, sites = "masts.csv", objective = "coverage", limit = 115 }\n',
        encoding="utf-8",
    )
    measure = bench.command("run", "andorra.toml", "--out", "andorra")
    yield Row("1,000 sites × 20,000 phones in Andorra, k = 5", Goal(seconds=20, megabytes=1500), measure)
