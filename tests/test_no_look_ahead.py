import polars as pl
import pytest
from helpers import PREDICTION, changed, day
from polars.testing import assert_frame_equal

from heatward import Forecaster, HeatwardError, backtest
from heatward.forecast.models import MODELS, find_model

pytestmark = pytest.mark.usefixtures("quick_training")
CASES = [(model, "local") for model in MODELS] + [("auto", s) for s in ("nws", "cma", "ehf")]


def until(table, last):
    return table.filter(pl.col("as_of") <= day(last))


@pytest.mark.parametrize(("model", "scheme"), CASES)
@pytest.mark.parametrize("sites", [1, 2])
def test_later_data_change_no_earlier_warning(simulated, model, scheme, sites):
    weather = pl.concat(
        simulated(f"site{n}", years=7, seed=n, summer_tmax=33) for n in range(sites)
    )
    weather = changed(weather, "2023-07-12", "2023-07-12", tmax=None, dewpoint=None)
    last = "2023-07-14"  # after a yearly refit, in the middle of a summer
    altered = changed(
        weather,
        "2023-07-15",
        "2023-12-31",
        tmax=pl.col("tmax") + 9,
        tmin=None,
        dewpoint=5.0,
        wind=3.0,
    )
    daily = find_model(model).gives_daily
    first, *others = (
        backtest(table, "2022-06-01", model=model, scheme=scheme, daily=daily)
        for table in (weather, altered, weather.filter(pl.col("date") <= day(last)))
    )
    assert until(first.predictions, last)["p0"].n_unique() > 1
    for other in others:
        assert_frame_equal(
            until(other.predictions, last), until(first.predictions, last), abs_tol=1e-6
        )
        assert_frame_equal(until(other.daily, last), until(first.daily, last), abs_tol=0.011)


@pytest.mark.parametrize(("model", "scheme"), CASES)
def test_warn_gives_the_first_rows_of_a_backtest(town, model, scheme):
    replay = backtest(town, "2023-07-21", model=model, scheme=scheme).predictions
    warned = Forecaster(model, scheme).fit(town, "2023-07-20").warn(town, "2023-07-20")
    assert_frame_equal(warned.select(PREDICTION), replay.head(3), abs_tol=1e-6)


def test_a_trained_model_keeps_learning_as_the_backtest_does(town):
    replay = backtest(town, "2021-06-01").predictions.filter(as_of=day("2023-07-20"))
    warned = Forecaster().fit(town, "2021-05-31").warn(town, "2023-07-20")
    assert_frame_equal(warned.select(PREDICTION), replay, abs_tol=1e-6)


def test_a_model_refuses_to_replay_days_that_it_learned_from(town):
    with pytest.raises(HeatwardError, match="cannot replay 2023-07-20"):
        Forecaster().fit(town).warn(town, "2023-07-20")
