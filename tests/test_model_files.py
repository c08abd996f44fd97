import gc
import gzip
import json
import pickle
import weakref
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from cap_rules import chain_of
from grids import write_grid
from helpers import day
from polars.testing import assert_frame_equal

from heatward import Forecaster, HeatwardError, storage, warn_grid
from heatward.drift import DriftEnsemble, KLEnsemble
from heatward.forecast.models import MODELS
from heatward.risk.scheme_files import find_scheme
from heatward.weather.online.cache import Entry
from heatward.weather.online.forecasts import Kept
from heatward.weather.online.history import Download
from heatward.weather.online.places import Found

FIXTURES = Path(__file__).with_name("fixtures")


@pytest.fixture
def saved(town, tmp_path):
    Forecaster().fit(town, "2023-07-01").save(tmp_path / "model")
    return tmp_path / "model"


@pytest.mark.parametrize("model", MODELS)
def test_a_loaded_model_gives_the_same_numbers(town, tmp_path, model, quick_training):
    weather = town.with_columns(country=pl.lit("CN"))
    forecaster = Forecaster(model, seed=3).fit(weather, "2022-07-01")
    forecaster.save(tmp_path / "model")
    for as_of in ("2022-07-20", "2023-07-20"):
        before, after = (
            f.bulletin(weather, as_of) for f in (forecaster, Forecaster.load(tmp_path / "model"))
        )
        assert after.warnings.equals(before.warnings)
        assert after.daily.equals(before.daily)


def test_a_file_of_format_1_still_gives_its_numbers():
    """The fixtures are simulated, and are never regenerated: users hold files like them."""
    warned = Forecaster.load(FIXTURES / "model_v1.safetensors").warn(
        FIXTURES / "model_v1_days.csv", "2023-07-20"
    )
    expected = pl.read_csv(FIXTURES / "model_v1_warnings.csv", try_parse_dates=True)
    assert_frame_equal(warned.select(expected.columns), expected, abs_tol=1e-6)


def test_the_days_since_training_are_enough(town, saved):
    recent = town.filter(pl.col("date") > day("2023-07-01"))
    forecaster = Forecaster.load(saved)
    assert forecaster.warn(recent, "2023-07-04").equals(forecaster.warn(town, "2023-07-04"))


def test_a_site_that_the_model_lacks_is_refused(simulated, saved):
    with pytest.raises(HeatwardError, match="not trained on this site"):
        Forecaster.load(saved).warn(simulated("elsewhere"), "2023-07-20")


def test_an_unknown_version_is_refused(saved):
    storage.save(saved, "model", 99, {})
    with pytest.raises(HeatwardError, match="format version 99"):
        Forecaster.load(saved)


@pytest.mark.parametrize(
    "damage",
    [
        lambda b: b[: len(b) // 2],
        lambda b: b[:-9] + bytes([b[-9] ^ 1]) + b[-8:],
        lambda b: b"",
        pickle.dumps,
    ],
)
def test_a_damaged_file_is_refused(saved, damage):
    saved.write_bytes(damage(saved.read_bytes()))
    with pytest.raises(HeatwardError, match="damaged"):
        Forecaster.load(saved)


def test_a_failed_write_leaves_the_old_file(saved):
    def write_half():
        with storage.replacing(saved) as draft:
            draft.write_bytes(b"half")
            raise OSError(28, "No space left on device")

    before = saved.read_bytes()
    with pytest.raises(HeatwardError, match="No space left"):
        write_half()
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


@pytest.mark.parametrize("kind", [KLEnsemble, DriftEnsemble])
def test_an_ensemble_of_format_1_still_gives_its_numbers(kind, tmp_path):
    packed = (FIXTURES / f"{kind.__name__}_v1.safetensors.gz").read_bytes()
    (tmp_path / "model").write_bytes(gzip.decompress(packed))
    expected = json.loads((FIXTURES / "ensembles_v1.json").read_text())
    found = kind.load(tmp_path / "model").predict_proba(expected["rows"])
    assert found == pytest.approx(np.array(expected[kind.__name__]), abs=1e-5)


def test_a_cache_of_format_1_still_opens(tmp_path):
    def opened(name, kind):
        (tmp_path / name).write_bytes(
            gzip.decompress((FIXTURES / f"cache_v1_{name}.gz").read_bytes())
        )
        return Entry(tmp_path / name).load(kind)

    assert opened("geocoding", list[Found])[0].place.timezone == "Asia/Shanghai"
    assert np.isfinite(opened("archive", Download).archive["tmax"]).sum() > 350
    assert len(opened("forecast", Kept).runs.issued) > 90


def unpacked(name, folder):
    (folder / name).write_bytes(gzip.decompress((FIXTURES / f"{name}.gz").read_bytes()))
    return folder / name


def test_a_calibrated_model_and_scheme_of_format_2_still_open(tmp_path):
    forecaster = Forecaster.load(unpacked("model_v2.safetensors", tmp_path))
    assert forecaster.scheme == find_scheme(FIXTURES / "scheme_v2.toml")
    warned = forecaster.warn(FIXTURES / "model_v2_days.csv", "2019-07-20")
    expected = pl.read_csv(FIXTURES / "model_v2_warnings.csv")
    assert_frame_equal(warned.select(expected.columns), expected, abs_tol=1e-6)


def test_a_grid_model_of_format_1_still_gives_its_numbers(tmp_path):
    file = write_grid(tmp_path / "grid.nc", 1, 2, 6, 19558, is_land=lambda lat, lon: lon < 110)
    warnings = warn_grid(file, "2023-07-20", load=unpacked("grid_model_v1", tmp_path))
    assert warnings["p0"].values[:, 0, 0] == pytest.approx([0.104968, 0.270306, 0.068506], abs=1e-5)


def test_a_database_of_schema_1_carries_on(serve, webhook, tmp_path):
    home = {"name": "home", "sensors": ["roof"], "timezone": "UTC", "scheme": "cma"}
    running = serve(
        "2019-07-21T09:00Z",
        database=unpacked("database_v1", tmp_path).name,
        site=[home | {"simulated": True}],
        recipient=[{"name": "desk", "url": webhook.url}],
    )
    assert [message["id"] for message in webhook.received] == [
        "39443b05-84b0-4f09-ac1b-611c04e6570d"
    ]
    row = running.get("/api/v1/warnings")[0]
    assert [row[name] for name in ("level", "model_id", "last_observed", "forecast_issued")] == [
        3,
        1,
        "2019-07-20",
        "2019-07-21",
    ]
    past = running.get("/api/v1/history", site="home", to="2019-07-17")
    assert [(row["level"], row["outcome"]) for row in past[::3]] == [(0, 3), (None, None)]
    assert chain_of(running)[0].findtext("info/severity") == "Extreme"


def test_saving_keeps_no_record_alive():
    """A reference cycle would make a grid's memory grow with its cells."""
    array = np.zeros(3)
    alive = weakref.ref(array)
    gc.disable()
    try:
        storage.pack("model", 1, {"days": array[1:]})
        del array
        assert alive() is None
    finally:
        gc.enable()
