import polars as pl
import pytest
from helpers import changed, day
from polars.testing import assert_frame_equal

from heatward import Forecaster, HeatwardError, backtest

AS_OF = "2023-07-20"


@pytest.fixture(scope="module")
def hill(town):
    """Three degrees cooler than the town."""
    return town.with_columns(pl.col("tmax", "tmin", "dewpoint") - 3, site=pl.lit("hill"))


def test_a_short_record_gets_the_thresholds_of_its_whole_past(town, hill, tmp_path):
    short = town.filter(pl.col("date") >= day("2023-03-01"))
    with pytest.raises(HeatwardError, match="--reference"):
        Forecaster().fit(short, AS_OF)
    Forecaster().fit(short, AS_OF, reference=hill).save(tmp_path / "model")
    borrowed, own = (
        Forecaster.load(tmp_path / "model").warn(short, AS_OF),
        Forecaster().fit(town, AS_OF).warn(town, AS_OF),
    )
    assert borrowed["threshold1"][0] == pytest.approx(own["threshold1"][0], abs=0.1)
    assert borrowed["p0"].to_list() == pytest.approx(own["p0"].to_list(), abs=0.05)
    assert "borrowed from hill" in borrowed["notes"][0]


def test_a_living_reference_does_not_revive_a_dead_station(town, hill):
    short = changed(town.tail(400), "2023-07-08", "2023-07-19", tmax=None)
    assert (
        Forecaster().fit(short, AS_OF, reference=hill).warn(short, AS_OF)["level"].null_count() == 3
    )


def test_the_reference_gives_no_look_ahead(town, hill):
    later = changed(hill, "2023-06-01", "2023-12-31", tmax=pl.col("tmax") + 8)
    one, other = (
        backtest(town.tail(500), "2023-06-01", reference=each).predictions for each in (hill, later)
    )
    assert_frame_equal(one, other)


def test_a_reference_must_share_days_and_weather(town, hill, simulated):
    for reference, cause in [
        (hill.head(2000), "shares only 0 days"),
        (simulated("far", seed=9), "does not follow"),
        ("absent.csv", "no such file"),
    ]:
        with pytest.raises(HeatwardError, match=cause):
            Forecaster().fit(town.tail(400), reference=reference)
