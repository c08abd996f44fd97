import json

import numpy as np
import polars as pl
import pytest
import xgboost
from helpers import PROBABILITIES, changed, day

from heatward import Forecaster, HeatwardError, backtest
from heatward.forecast.models.base import Settings
from heatward.forecast.models.windows import daily_features, windows
from heatward.forecast.paths import Paths
from heatward.forecast.regression import LEADS
from heatward.risk.levels import daily_levels, horizon_levels
from heatward.verify.cases import cases_by_horizon
from heatward.weather.days import to_day
from heatward.weather.sources import load_weather


@pytest.mark.parametrize("scheme", ["local", "nws", "cma", "ehf"])
def test_auto_is_skilful_and_calibrated_under_every_scheme(simulated, scheme):
    result = backtest(simulated(years=30, summer_tmax=33), "2009-01-01", scheme=scheme)
    assert result.scores.filter(model="auto", horizon="short")["rpss"].item() > 0.15
    assert np.allclose(result.predictions.select(PROBABILITIES).sum_horizontal(), 1)
    short = cases_by_horizon(result.replays["auto"].forecasts[0])[0]
    for low, high in [(0, 0.1), (0.1, 0.5), (0.5, 1.01)]:
        rows = (short.chances[:, 0] >= low) & (short.chances[:, 0] < high)
        assert (short.observed[rows] > 0).mean() == pytest.approx(
            short.chances[rows, 0].mean(), abs=0.06
        )


@pytest.mark.parametrize("scheme", ["local", "cma", "ehf"])
def test_bit_sets_agree_with_levels_read_off_plain_sample_paths(simulated, scheme):
    weather = changed(simulated(summer_tmax=33), "2023-07-19", "2023-07-20", tmax=35.5, tmin=25.0)
    engine = Forecaster(scheme=scheme).fit(weather, "2023-07-20").engine
    origin = np.array([to_day("2023-07-20")])
    history = engine.history(load_weather(weather).records["town"], origin[0])
    thresholds = history.site.thresholds
    outlook = engine.model.outlooks(history, engine.model.state["town"].fit, origin)[
        thresholds.variable
    ]
    noise = np.random.default_rng(1).multivariate_normal(
        np.zeros(LEADS), outlook.errors.correlation, 3000, tol=1e-5
    )
    futures = outlook.quantile((noise.argsort(axis=0).argsort(axis=0) + 0.5) / len(noise))[:, 0]
    past = history.variable[-40:]
    levels = np.array(
        [horizon_levels(daily_levels(np.r_[past, f], thresholds))[39] for f in futures]
    )
    expected = (levels[..., None] >= [1, 2, 3]).mean(axis=0)
    found = Paths(history, outlook.errors.correlation, seed=0).chances(outlook, np.array([0]))[0]
    assert found == pytest.approx(expected, abs=0.06)


def test_the_band_holds_four_days_in_five(simulated):
    weather = simulated(years=20)
    days = backtest(weather, "2014-01-01", daily=True).daily.join(weather, on=["site", "date"])
    for lead in (1, 3, 7):
        rows = days.filter((pl.col("date") - pl.col("as_of")).dt.total_days() == lead)
        for name in ("tmax", "tmin"):
            assert (
                0.76 < rows[name].is_between(rows[f"{name}_p10"], rows[f"{name}_p90"]).mean() < 0.84
            )
    assert (days["stress_mean"] >= days["tmax_mean"]).all()


def test_the_seasonal_climate_follows_a_lasting_change(simulated):
    weather = simulated(years=12)
    summer = pl.col("date").dt.month().is_between(6, 8)
    warmer = changed(weather, "2019-01-01", "2022-12-31", tmax=pl.col("tmax") + 4 * summer)
    forecaster = Forecaster().fit(weather, "2018-12-31")
    before, after = (
        forecaster.outlook(w, "2023-06-25")["tmax_mean"][-1] for w in (weather, warmer)
    )
    assert after > before + 1


def test_a_likelier_than_not_level_is_always_issued(town):
    rows = backtest(town, "2021-06-01").predictions
    assert rows.filter(pl.col("p0") < 0.5)["level"].min() >= 1


def test_the_seed_sets_all_randomness(town):
    def run(seed):
        return Forecaster(seed=seed).fit(town, "2023-07-20").warn(town, "2023-07-20")["p0"]

    assert run(1).equals(run(1))
    assert not run(1).equals(run(2))
    assert (run(1) - run(2)).abs().max() < 0.04


@pytest.mark.parametrize("model", ["auto", "xgboost"])
def test_a_variable_unseen_in_training_changes_nothing(town, model, quick_training):
    forecaster = Forecaster(model).fit(town, "2023-07-20")
    windy = town.with_columns(wind=pl.int_range(pl.len()) % 9)
    assert forecaster.warn(windy, "2023-07-20").equals(forecaster.warn(town, "2023-07-20"))
    dry = changed(town, "2023-07-20", "2023-07-20", dewpoint=None)
    assert forecaster.warn(dry, "2023-07-20")["p0"].is_finite().all()


def test_xgboost_follows_the_published_recipe(simulated):
    weather = simulated(years=1)
    engine = Forecaster("xgboost", "nws").fit(weather).engine
    trees = engine.model.state["town"][0]
    booster = xgboost.Booster(model_file=bytearray(trees.booster))
    assert (booster.num_boosted_rounds(), booster.num_features()) == (200, 266)
    assert json.loads(booster.save_config())["learner"]["learner_model_param"]["num_class"] == "4"
    assert trees.curves.keys() == {"mlogloss", "merror"}
    history = engine.history(load_weather(weather).records["town"], engine.trained_to)
    features = daily_features(history.record)
    assert np.array_equal(windows(features)[50], features[37:51], equal_nan=True)


def test_xgboost_trains_when_levels_are_absent(simulated, tmp_path, caplog, quick_training):
    (tmp_path / "s.toml").write_text('index = "tmax"\nthresholds = [30, 34, 34]')
    town, cold = simulated(years=2), simulated(years=2, summer_tmax=15)
    rows = backtest(town, "2023-06-01", model="xgboost", scheme=tmp_path / "s.toml").predictions
    assert set(rows["level"]) == {0, 1, 3}
    assert np.allclose(rows.select(PROBABILITIES).sum_horizontal(), 1)
    rows = Forecaster("xgboost", "cma").fit(cold).warn(cold, day("2023-12-31"))
    assert rows["level"].to_list() == [0, 0, 0]
    assert "will always give level 0" in caplog.text


def test_models_without_days_refuse_a_daily_outlook(town):
    with pytest.raises(HeatwardError, match="level probabilities only"):
        backtest(town, "2023-01-01", model="xgboost", daily=True)


def test_bad_settings_are_refused():
    with pytest.raises(HeatwardError, match="Choose from: auto"):
        Forecaster("forest")
    with pytest.raises(HeatwardError, match="--seed"):
        Settings(seed=-1)
