import datetime as dt
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")

import polars as pl
import pytest
from helpers import changed
from hypothesis import settings
from playwright.sync_api import sync_playwright
from receivers import Webhook
from serving import Running, write_settings

import heatward
from heatward.forecast.models import best, boosted_trees
from heatward.forecast.networks import committee, pretrained, published, recipes
from heatward.weather.days import to_day
from heatward.weather.record import Weather
from heatward.weather.simulate import SimulatedClimate, simulate

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the real data in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def station(shared):
    return lambda site: shared / "data" / "weather" / f"{site}.csv.gz"


@pytest.fixture(scope="session")
def simulated():
    def make(site="town", last=dt.date(2023, 12, 31), years=8, seed=0, **climate):
        record = simulate(site, to_day(last), years, SimulatedClimate(**climate), seed)
        return Weather({site: record}).to_frame()

    return make


@pytest.fixture(scope="session")
def town(simulated):
    return simulated()


@pytest.fixture
def cli(tmp_path):
    """Run the installed command in a scratch folder."""

    def run(*arguments, expect=0, stdin=None, **environment):
        done = subprocess.run(
            [Path(sys.executable).with_name("heatward"), *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | {"LC_ALL": "C.UTF-8", "COLUMNS": "200"} | environment,
            input=stdin,
            capture_output=True,
            text=True,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == expect, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def tiny_chronos(tmp_path_factory):
    """The real architecture with a few random weights: it runs the real code, with no skill."""
    import torch
    from chronos.chronos2 import Chronos2CoreConfig, Chronos2Model

    forecasting = {
        "context_length": 4096,
        **dict.fromkeys(["input_patch_size", "input_patch_stride", "output_patch_size"], 16),
        "max_output_patches": 4,
        "use_reg_token": True,
        "quantiles": [tenth / 10 for tenth in range(1, 10)],
    }
    config = Chronos2CoreConfig(
        d_model=8, d_kv=4, d_ff=8, num_layers=1, num_heads=1, chronos_config=forecasting
    )
    torch.manual_seed(0)
    folder = tmp_path_factory.mktemp("chronos")
    Chronos2Model(config).save_pretrained(folder)
    return folder


@pytest.fixture
def quick_training(monkeypatch, tiny_chronos):
    """The slow recipes with fewer rounds, for tests of anything but their skill."""
    monkeypatch.setattr(pretrained, "HUB_NAME", str(tiny_chronos))
    monkeypatch.setattr(pretrained, "CONTEXT_DAYS", 64)
    monkeypatch.setattr(pretrained, "OUT_OF_REACH", 0.7)
    monkeypatch.setattr(best, "TRIALS_IN_ALL", 1)
    monkeypatch.setattr(committee, "PLAN", replace(committee.PLAN, epochs=1))
    monkeypatch.setitem(recipes.RUNS, "run1", recipes.Recipe(epochs=1, batch=64))
    monkeypatch.setattr(published, "WIDTH", 8)
    monkeypatch.setattr(boosted_trees, "TREES", 3)
    monkeypatch.setitem(boosted_trees.PARAMETERS, "eta", 1)


@pytest.fixture
def read(tmp_path):
    def read(content, name="weather", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return heatward.read(tmp_path / name, **options)

    return read


@pytest.fixture
def webhook():
    yield (hook := Webhook())
    hook.stop()


@pytest.fixture
def serve(tmp_path):
    """Start the service at a moment of our choosing. Starting it again stops the one before."""
    running = []

    def start(now="2023-07-21T07:00Z", **settings):
        while running:
            running.pop().stop()
        running.append(Running(write_settings(tmp_path, **settings), now))
        return running[0]

    yield start
    for service in running:
        service.stop()


@pytest.fixture
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def town_site(town, tmp_path):
    """The simulated town up to 20 July 2023, in a mild week, as a site of the service."""
    mild = changed(town, "2023-07-21", "2023-12-31", tmax=None).drop_nulls("tmax")
    cooled = pl.when(pl.col("date") > dt.date(2023, 6, 20)).then(8).otherwise(0)
    mild.with_columns(pl.col("tmax", "tmin", "dewpoint") - cooled).write_csv(tmp_path / "town.csv")
    (tmp_path / "plan.toml").write_text('index = "tmax"\nthresholds = [37, 40, 43]')
    return {"name": "town", "file": "town.csv", "timezone": "UTC", "scheme": "plan.toml"}
