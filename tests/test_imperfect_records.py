import datetime as dt
from zoneinfo import ZoneInfo

import polars as pl
import pytest
from helpers import PROBABILITIES, changed, day

import heatward
from heatward import Forecaster, HeatwardError

AS_OF = "2023-07-20"


def bulletin(weather, as_of=AS_OF, **settings):
    return Forecaster(**settings).fit(weather, as_of).bulletin(weather, as_of)


def warn(weather, as_of=AS_OF, **settings):
    return bulletin(weather, as_of, **settings).warnings


@pytest.mark.parametrize("scheme", ["local", "ehf"])
def test_short_and_summer_records_refuse_percentiles_but_serve_a_fixed_scheme(simulated, scheme):
    summers = simulated(years=25).filter(pl.col("date").dt.month().is_between(5, 9))
    for weather in (simulated(years=4), summers):
        with pytest.raises(HeatwardError, match="--scheme cma"):
            warn(weather, scheme=scheme)
        assert warn(weather, scheme="cma")["level"].null_count() == 0


def test_a_season_never_seen_is_not_cleared(town):
    spring = town.filter(pl.col("date") >= day("2023-02-01"))
    rows = warn(spring, "2023-05-20", scheme="cma")
    assert rows["level"].to_list() == [0, 0, None]
    assert "too little of this time of year" in rows["reason"][2]


def test_without_humidity_the_index_is_tmax_and_nws_refuses(town):
    dry = town.drop("dewpoint")
    rows = warn(dry)
    assert rows["index"][0] == "tmax"
    assert "no humidity" in rows["notes"][0]
    with pytest.raises(HeatwardError, match="no humidity"):
        warn(dry, scheme="nws")


def test_a_model_trained_without_humidity_keeps_its_index(town):
    forecaster = Forecaster().fit(town.drop("dewpoint"), AS_OF)
    assert forecaster.warn(town, AS_OF).equals(forecaster.warn(town.drop("dewpoint"), AS_OF))


@pytest.mark.parametrize("lost", [["dewpoint"], ["dewpoint", "tmin"]])
def test_missing_humidity_is_estimated_and_flagged(town, lost):
    hot = changed(town, "2023-07-17", AS_OF, tmax=35.0, tmin=25.0, dewpoint=23.0)
    rows = warn(changed(hot, "2023-06-01", AS_OF, **dict.fromkeys(lost)))
    assert "Humidity is estimated on 14" in rows["notes"][0]
    assert rows["p0"][0] == pytest.approx(warn(hot)["p0"][0], abs=0.2)
    assert rows["level"][0] >= 1


@pytest.mark.parametrize("model", ["auto", "climatology", "persistence"])
@pytest.mark.parametrize(
    ("first", "last", "answered"),
    [
        ("2023-07-18", "2023-07-20", False),
        ("2023-07-19", "2023-07-20", True),
        ("2023-07-10", "2023-07-17", False),
        ("2023-07-10", "2023-07-16", True),
    ],
)
def test_thin_recent_data_are_unknown(town, model, first, last, answered):
    result = bulletin(changed(town, first, last, tmax=None), model=model)
    assert (
        result.warnings.select("level", *PROBABILITIES).null_count().row(0)
        == (0 if answered else 3,) * 5
    )
    assert len(result.daily) == (30 if answered and model == "auto" else 0)


def test_a_missing_last_day_is_forecast_at_the_true_lead(town):
    forecaster = Forecaster().fit(town, "2023-07-01")
    late = forecaster.bulletin(changed(town, AS_OF, AS_OF, tmax=None), AS_OF)
    day_before = forecaster.outlook(town, "2023-07-19")
    assert late.daily.drop("as_of")[:29].equals(day_before.drop("as_of")[1:])
    assert "newest observation is from 19 Jul" in late.warnings["notes"][0]


def test_a_suspect_hot_reading_is_kept_and_flagged(town):
    rows = warn(changed(town, AS_OF, AS_OF, tmax=47.0))
    assert rows["level"][0] >= 2
    assert "check the sensor" in rows["notes"][0]


def test_heat_beyond_the_equation_is_red_and_flagged(town):
    rows = warn(changed(town, "2023-07-19", AS_OF, tmax=45.0, tmin=36.0, dewpoint=35.0))
    assert rows["level"][0] == 3
    assert "beyond the range" in rows["notes"][0]


def test_an_old_file_is_unknown_and_names_the_replay(simulated):
    old = simulated(last=dt.date(1985, 8, 28))
    for as_of in (None, "2026-07-01"):
        rows = warn(old, as_of)
        assert rows["level"].to_list() == [None] * 3
        assert "--as-of 1985-08-28" in rows["reason"][0]


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
def test_as_of_is_yesterday_at_the_site(town, zone):
    rows = warn(town.with_columns(timezone=pl.lit(zone)), None, model="persistence")
    assert rows["as_of"][0] == dt.datetime.now(ZoneInfo(zone)).date() - dt.timedelta(1)


def test_bad_sites_are_unknown_and_change_nothing_for_the_rest(town, simulated):
    young = simulated("young", years=2)
    clashing = simulated("clashing")
    clashing = pl.concat([clashing, clashing.tail(1).with_columns(tmax=pl.col("tmax") + 1)])
    rows = warn(pl.concat([town, young, clashing]))
    assert rows.filter(site="town").equals(warn(town))
    assert rows.filter(pl.col("site") != "town")["level"].to_list() == [None] * 6
    assert "whole years" in rows.filter(site="young")["reason"][0]
    assert "two values" in rows.filter(site="clashing")["reason"][0]


def test_a_cma_run_may_begin_before_as_of_and_a_gap_does_not_break_it(town):
    def chance(day_before):
        weather = changed(
            changed(town, AS_OF, AS_OF, tmax=35.5), "2023-07-19", "2023-07-19", tmax=day_before
        )
        return Forecaster(scheme="cma").fit(town, "2023-07-01").warn(weather, AS_OF)["p1"][0]

    assert chance(35.1) > chance(34.9) + 0.1
    assert chance(None) == pytest.approx(chance(35.1), abs=0.03)


def test_sites_in_china_show_the_cma_level_too(town):
    hot = changed(town, "2023-07-16", AS_OF, tmax=41.0).with_columns(country=pl.lit("CN"))
    assert warn(hot)["cma_level"].to_list() == warn(hot, scheme="cma")["level"].to_list()
    assert warn(hot)["cma_level"][0] >= 2
    assert not warn(town)["shows_cma"].any()


def test_hot_nights_come_with_advice(town):
    rows = warn(changed(town, "2023-07-14", AS_OF, tmax=38.0, tmin=29.0))
    assert rows["hot_nights"][0] >= 2
    assert "Hot nights" in rows["advice"][0]
    assert warn(town, "2023-01-20")["hot_nights"].to_list() == [0, 0, 0]


def test_a_day_that_has_not_ended_cannot_be_as_of(town):
    with pytest.raises(HeatwardError, match="has not ended"):
        warn(town, dt.date.today())


def test_heat_beyond_all_experience_is_never_cleared(simulated):
    steady = simulated(summer_tmax=22, winter_tmax=21, variability=0.5)
    forecaster = Forecaster(scheme="cma").fit(steady, "2023-06-30")
    hot = changed(steady, "2023-07-20", "2023-07-20", tmax=47.0)
    assert forecaster.warn(steady, "2023-07-20")["level"][0] == 0
    assert forecaster.warn(hot, "2023-07-20")["level"][0] is None


def test_a_summer_read_in_the_wrong_unit_is_never_cleared(town):
    forecaster = Forecaster().fit(town, "2023-06-30")
    july = town.filter(pl.col("date").is_between(pl.date(2023, 7, 1), pl.date(2023, 7, 20)))
    misread = heatward.read(july.select("site", "date", "tmax", "tmin", "dewpoint"), units="F")
    assert 0 not in forecaster.warn(misread, "2023-07-20")["level"].to_list()
