import os
import signal
import subprocess
import sys
import threading
import zipfile
from pathlib import Path

import netCDF4
import numpy as np
import polars as pl
import pytest
import xarray as xr
from distributed import Client
from grids import grid_of, write_grid
from helpers import PROBABILITIES
from PIL import Image
from receivers import wait_until

import heatward
from heatward import HeatwardError
from heatward.grid import layout
from heatward.weather.days import to_day
from heatward.weather.record import MEASUREMENTS

AS_OF = "2023-07-20"


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("grid") / "era5.nc"
    return write_grid(
        path, 3, 4, 6, to_day("2023-08-10"), is_land=lambda lat, lon: lon < 120 or lat > 25
    )


@pytest.fixture(scope="module")
def expected(file):
    return heatward.warn_grid(file, AS_OF)


def assert_cell_is(cell, rows):
    np.testing.assert_array_equal(cell["level"], rows["level"].cast(float))
    for name in (*PROBABILITIES, "usual_chance", "hot_nights"):
        np.testing.assert_allclose(cell[name], rows[name].cast(float), atol=1e-6)
    assert float(cell["threshold2"]) == pytest.approx(rows["threshold2"][0])


def test_the_command_writes_cf_netcdf_and_a_map(cli, file, expected, tmp_path):
    done = cli("grid", file, "-o", "out.nc", "--as-of", AS_OF)
    assert "SIMULATED" in done.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.nc", "out.png"]
    assert Image.open(tmp_path / "out.png").width > 1000
    xr.testing.assert_equal(xr.load_dataset(tmp_path / "out.nc"), expected)
    with netCDF4.Dataset(tmp_path / "out.nc") as written:
        assert written["level"].flag_meanings == "normal yellow orange red"
        assert written["level"][:].mask.sum(axis=(1, 2)).tolist() == [1, 1, 1]
        assert written["level"][:, -1, -1].mask.all()
        assert written["lat"].units == "degrees_north"
    assert str(expected["start"].values[1])[:10] == "2023-07-24"
    stale = cli("grid", file, "-o", "out.nc", "--no-map", expect=3)
    assert "--as-of 2023-08-10" in stale.stderr
    assert xr.load_dataset(tmp_path / "out.nc")["level"].isnull().all()


def test_a_cell_is_what_warn_says_of_it(file, expected):
    weather = heatward.read(file, point=(31.5, 108))
    rows = heatward.Forecaster().fit(weather, AS_OF).warn(weather, AS_OF)
    assert_cell_is(expected.sel(lat=31.5, lon=108), rows)


def test_a_grid_of_the_real_stations_is_what_warn_says(shared, tmp_path):
    files = sorted((shared / "data" / "weather").glob("*.csv.gz"))
    tables = [heatward.read(file) for file in files]
    grid_of(tables, len(tables), **{name: name for name in MEASUREMENTS}).to_netcdf(
        tmp_path / "stations.nc"
    )
    warnings, compared = heatward.warn_grid(tmp_path / "stations.nc", "2022-07-12"), 0
    for column, table in enumerate(tables):
        rows = heatward.Forecaster().fit(table, "2022-07-12").warn(table, "2022-07-12")
        if rows["level"][0] is None:
            assert warnings["level"].isel(lat=0, lon=column).isnull().all()
        else:
            assert_cell_is(warnings.isel(lat=0, lon=column), rows)
            compared += 1
    assert compared > 20


def test_storage_and_chunks_change_nothing(file, expected, tmp_path, monkeypatch):
    monkeypatch.setattr(layout, "VALUES_PER_BLOCK", 3000)
    data = xr.load_dataset(file).drop_encoding()
    data.to_zarr(
        tmp_path / "a.zarr",
        encoding={name: {"chunks": (500, 2, 3)} for name in data},
        zarr_format=2,
    )
    data.transpose("longitude", "valid_time", "latitude").expand_dims(number=[0]).to_netcdf(
        tmp_path / "turned.nc"
    )
    final = data["valid_time"] < np.datetime64("2023-05-01")
    xr.concat([data.where(final), data.where(~final)], "expver").to_netcdf(tmp_path / "expver.nc")
    with zipfile.ZipFile(tmp_path / "download.nc", "w") as archive:
        for number, part in enumerate(
            [
                data[["d2m"]],
                data.drop_vars("d2m").isel(valid_time=slice(900, None)),
                data.drop_vars("d2m").isel(valid_time=slice(1000)),
            ]
        ):
            archive.writestr(f"../{number}.nc", bytes(part.to_netcdf()))
    for chunk, name in enumerate(["a.zarr", "turned.nc", "expver.nc", "download.nc"], 1):
        xr.testing.assert_identical(
            heatward.warn_grid(tmp_path / name, AS_OF, chunk=2 * chunk - 1), expected
        )


def test_hours_become_days_by_the_sun_in_either_convention(town, tmp_path):
    days = town.filter(pl.col("date") <= pl.date(2023, 7, 22)).tail(800)
    hours = np.arange(24 * len(days))
    warmth = (1 + np.cos((hours - 15) * np.pi / 12)) / 2
    low, high = (days[name].to_numpy().repeat(24) for name in ("tmin", "tmax"))
    local = low + (high - low) * warmth + 273.15
    times = np.datetime64(days["date"][0], "ns") + hours * np.timedelta64(1, "h")
    values = np.stack([np.roll(local, -8), np.roll(local, 7)], axis=1)[:, None]
    results = []
    for west in (255.0, -105.0):
        data = xr.Dataset(
            {"t2m": (("time", "latitude", "longitude"), values, {"units": "K"})},
            {"time": times, "latitude": [35.0], "longitude": [120.0, west]},
        )
        data.isel(time=slice(24, None)).to_netcdf(tmp_path / f"{west}.nc")
        results.append(heatward.warn_grid(tmp_path / f"{west}.nc", AS_OF, scheme="cma"))
    np.testing.assert_array_equal(results[0]["p0"], results[1]["p0"])
    np.testing.assert_allclose(results[0]["p0"][..., 0], results[0]["p0"][..., 1], atol=0.02)
    point = heatward.read(tmp_path / "255.0.nc", point=(35, -105))
    rows = heatward.Forecaster(scheme="cma").fit(point, AS_OF).warn(point, AS_OF)
    assert_cell_is(results[0].isel(lat=0, lon=1), rows)


def test_a_saved_model_needs_only_the_days_since(file, expected, tmp_path):
    model, data = tmp_path / "grid.model", xr.load_dataset(file)
    xr.testing.assert_identical(heatward.warn_grid(file, AS_OF, save=model, chunk=5), expected)
    xr.testing.assert_identical(heatward.warn_grid(file, AS_OF, load=model), expected)
    recent = data.sel(valid_time=slice("2023-07-21", None)).copy(deep=True)
    recent["mx2t"][:, 0, 0] = np.nan
    recent.to_netcdf(tmp_path / "recent.nc")
    later, whole = (
        heatward.warn_grid(own, "2023-08-05", load=model) for own in (tmp_path / "recent.nc", file)
    )
    xr.testing.assert_equal(later.isel(lat=[1, 2]), whole.isel(lat=[1, 2]))
    assert later["level"][:, 0, 0].isnull().all()
    assert later["status"][0, :2].values.tolist() == [2, 0]
    data.isel(latitude=[2, 1, 0]).to_netcdf(tmp_path / "flipped.nc")
    for source, options, cause in [
        (tmp_path / "flipped.nc", {"as_of": AS_OF}, "other cells"),
        (file, {"as_of": "2023-07-01"}, "cannot replay"),
        (file, {"scheme": "cma"}, "its own"),
    ]:
        with pytest.raises(HeatwardError, match=cause):
            heatward.warn_grid(source, load=model, **options)


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (lambda data: data.rename(mx2t="t2m"), {}, "may be a mean"),
        (lambda data: data.assign(mx2t=data["mx2t"].drop_attrs()), {}, "not °C"),
        (lambda data: data.isel(valid_time=slice(-400, None)), {}, "5 whole years"),
        (lambda data: data.expand_dims(level=3), {}, "dimensions level"),
        (lambda data: data * np.nan, {}, "missing"),
        (lambda data: data, {"model": "lstm"}, "cannot be split"),
    ],
)
def test_refusals(file, tmp_path, change, options, cause):
    change(xr.load_dataset(file).drop_vars(["mn2t", "d2m"])).to_netcdf(tmp_path / "bad.nc")
    with pytest.raises(HeatwardError, match=cause):
        heatward.warn_grid(tmp_path / "bad.nc", AS_OF, **options)


def test_a_killed_worker_changes_nothing(tmp_path):
    file = write_grid(tmp_path / "large.nc", 10, 12, 6, to_day(AS_OF))
    alone, killed = heatward.warn_grid(file, AS_OF, chunk=7), []
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "set_as_default": False}
    with Client(n_workers=2, threads_per_worker=1, **local) as client:
        processes = client.run(os.getpid)

        def kill_a_busy_one():
            wait_until(lambda: len(list(tmp_path.glob(".heatward-*/[0-9]*.model"))) > 3, 60)
            busy = wait_until(lambda: [own for own, tasks in client.processing().items() if tasks])
            os.kill(processes[busy[0]], signal.SIGKILL)
            killed.append(busy[0])

        (killer := threading.Thread(target=kill_a_busy_one)).start()
        with heatward.cluster(scheduler=client.scheduler.address):
            spread = heatward.warn_grid(file, AS_OF, chunk=3, save=tmp_path / "m", scratch=tmp_path)
        killer.join()
        assert killed[0] not in client.nthreads()
    xr.testing.assert_identical(spread, alone)
    xr.testing.assert_identical(heatward.warn_grid(file, AS_OF, load=tmp_path / "m"), alone)


def test_an_interrupted_run_leaves_what_was_there(tmp_path):
    file = write_grid(tmp_path / "large.nc", 20, 20, 6, to_day(AS_OF))
    (out := tmp_path / "out.nc").write_text("yesterday's")
    command = [
        Path(sys.executable).with_name("heatward"),
        "grid",
        file,
        "-o",
        out,
        "--save",
        tmp_path / "m",
        "--chunk",
        "5",
        "--workers",
        "2",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        wait_until(lambda: list(tmp_path.glob(".heatward-*/[0-9]*.model")), 60)
        process.terminate()
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 128 + signal.SIGTERM
    assert sorted(path.name for path in tmp_path.iterdir()) == ["large.nc", "out.nc"]
    assert out.read_text() == "yesterday's"


def test_stations_give_the_same_on_workers(cli, simulated, tmp_path):
    pl.concat(simulated(f"s{n}", years=6, seed=n) for n in range(5)).write_csv(tmp_path / "all.csv")
    for workers in (1, 2):
        cli(
            "backtest",
            "all.csv",
            "--from",
            "2023-06-01",
            "--workers",
            workers,
            "--predictions",
            f"p{workers}",
            "--daily",
            f"d{workers}",
        )
    for name in "pd":
        assert (tmp_path / f"{name}1").read_bytes() == (tmp_path / f"{name}2").read_bytes()
