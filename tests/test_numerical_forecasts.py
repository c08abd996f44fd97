"""Except for Seoul's, the forecasts here are simulated: the truth plus noise."""

import json

import numpy as np
import polars as pl
import pytest
from helpers import PREDICTION, changed, day
from polars.testing import assert_frame_equal

import heatward
from heatward import Forecaster, HeatwardError, backtest
from heatward.verify.evidence import leads_table
from heatward.weather.days import to_day
from heatward.weather.forecast_files import load_forecasts
from heatward.weather.options import ReadOptions
from heatward.weather.sources import load_weather

AS_OF, START = "2023-07-20", "2022-05-01"


def simulated_runs(weather, first=START, noise=1.0, leads=7, seed=0):
    days, random = (
        weather.filter(pl.col("date") >= day(first)).drop_nulls("tmax"),
        np.random.default_rng(seed),
    )
    return pl.concat(
        days.select(
            "site",
            "date",
            issued=pl.col("date").dt.offset_by(f"-{lead}d"),
            tmax=pl.col("tmax") + noise * (1 + lead / 6) * random.normal(size=len(days)),
        )
        for lead in range(leads)
    ).filter(pl.col("issued") >= day(first))


def one_run(issued, tmax=40.0, leads=7):
    dates = pl.date_range(day(issued), day("2023-12-31"), eager=True)[:leads]
    return pl.DataFrame({"issued": day(issued), "date": dates, "tmax": tmax})


def rpss(weather, start, forecasts):
    return (
        backtest(weather, start, forecasts=forecasts).scores.filter(model="auto")["rpss"].to_numpy()
    )


@pytest.fixture(scope="module")
def forecaster(town):
    return Forecaster().fit(town, AS_OF)


def test_a_new_user_gains_on_the_first_day_and_the_effect_fades(town, forecaster):
    alone, fused = (
        forecaster.bulletin(town, AS_OF, forecasts=runs) for runs in (None, one_run("2023-07-21"))
    )
    assert fused.warnings["level"][0] == 3
    assert "issued 2023-07-21 (age in days: 0), up to day 7" in fused.warnings["forecasts"][0]
    assert "history alone" in alone.warnings["forecasts"][0]
    moved = (fused.daily["tmax_mean"] - alone.daily["tmax_mean"]).to_numpy()
    assert moved[6] > 4
    assert (np.diff(moved[6:13]) < 0).all()
    assert abs(moved[-1]) < 0.1


def test_a_forecast_issued_too_late_changes_nothing(town, forecaster):
    assert forecaster.warn(town, AS_OF, forecasts=one_run("2023-07-22")).equals(
        forecaster.warn(town, AS_OF)
    )


@pytest.mark.parametrize("model", ["auto", "lstm"])
def test_later_runs_and_weather_change_no_earlier_warning(simulated, model, quick_training):
    weather = pl.concat(simulated(f"site{n}", seed=n) for n in range(3))
    runs = simulated_runs(weather, leads=4).filter(
        (pl.col("site") != "site2") & (pl.col("issued") <= day("2023-07-21"))
    )
    later = simulated_runs(weather, "2023-07-22", noise=5, leads=12)
    warmer = changed(weather, "2023-07-21", "2023-12-31", tmax=pl.col("tmax") + 7)
    one, other = (
        backtest(table, START, model=model, forecasts=forecasts).predictions.filter(
            pl.col("as_of") <= day(AS_OF)
        )
        for table, forecasts in [(weather, runs), (warmer, pl.concat([runs, later]))]
    )
    assert_frame_equal(one, other, abs_tol=1e-6)


def test_warn_a_saved_model_and_a_backtest_agree(town, tmp_path):
    runs = simulated_runs(town)
    replay = backtest(town, "2023-07-21", forecasts=runs).predictions.head(3)
    Forecaster().fit(town, AS_OF, forecasts=runs.filter(pl.col("issued") <= day(AS_OF))).save(
        tmp_path / "model"
    )
    warned = Forecaster.load(tmp_path / "model").warn(
        town, AS_OF, forecasts=runs.filter(issued=day("2023-07-21"))
    )
    assert_frame_equal(warned.select(PREDICTION), replay, abs_tol=1e-6)


def test_a_run_of_zeros_changes_nothing(town, forecaster):
    assert forecaster.warn(town, AS_OF, forecasts=one_run("2023-07-21", 0.0)).equals(
        forecaster.warn(town, AS_OF)
    )


def test_a_stale_run_counts_at_its_true_lead(town, forecaster):
    fresh, stale = (
        forecaster.bulletin(town, AS_OF, forecasts=one_run(issued, leads=10))
        for issued in ("2023-07-21", "2023-07-15")
    )
    assert "age in days: 6), up to day 4" in stale.warnings["forecasts"][0]
    assert stale.daily["tmax_mean"][2] < fresh.daily["tmax_mean"][2] - 1


@pytest.mark.parametrize("scheme", ["local", "cma", "ehf"])
def test_a_dead_station_is_warned_from_a_fresh_forecast_alone(town, scheme):
    dead = changed(town, "2023-06-01", "2023-12-31", tmax=None)
    forecaster = Forecaster(scheme=scheme).fit(dead, AS_OF)
    hot = forecaster.bulletin(dead, AS_OF, forecasts=one_run(AS_OF, leads=4))
    assert hot.warnings["level"][0] >= 1
    assert hot.warnings["level"][2] is None
    assert "numerical forecast alone" in hot.warnings["notes"][0]
    assert len(hot.daily) == 3
    mild = forecaster.warn(dead, AS_OF, forecasts=one_run("2023-07-21", 20.0, leads=5))
    assert mild["level"].to_list() == [0, None, None]
    assert forecaster.warn(dead, AS_OF, forecasts=one_run("2023-07-19"))["level"].null_count() == 3


def test_a_spell_that_starts_where_the_forecast_ends_cannot_clear_a_dead_station(town):
    dead = changed(town, "2023-06-01", "2023-12-31", tmax=None)
    run = one_run("2023-07-21", leads=3).with_columns(tmax=pl.Series([25.0, 25.0, 36.5]))
    warnings = Forecaster(scheme="cma").fit(dead, AS_OF).warn(dead, AS_OF, forecasts=run)
    assert warnings["level"].to_list() == [None, None, None]


def test_a_broken_forecast_cannot_clear_a_dead_station(town):
    dead, stuck = (
        changed(town, "2023-07-10", "2023-12-31", tmax=None),
        simulated_runs(town).with_columns(tmax=15.0),
    )
    assert (
        Forecaster().fit(dead, AS_OF).warn(dead, AS_OF, forecasts=stuck)["level"].null_count() == 3
    )


@pytest.mark.parametrize(
    "fault",
    [pl.col("tmax").shuffle(0), pl.col("tmax") + 5, pl.lit(30.0)],
    ids=["shuffled", "biased", "stuck"],
)
def test_a_broken_forecast_loses_its_weight(simulated, fault):
    weather = pl.concat(simulated(f"site{n}", seed=n) for n in range(3))
    runs = simulated_runs(weather, "2023-04-15").with_columns(tmax=fault)
    assert (rpss(weather, "2023-06-14", runs) > rpss(weather, "2023-06-14", None) - 0.02).all()


def test_ensemble_spread_counts_once_it_has_earned_that(town):
    random, runs = np.random.default_rng(0), simulated_runs(town, "2021-01-01", noise=0, leads=1)
    doubt = random.choice([0.3, 2.0], len(runs))
    centre = runs["tmax"] + doubt * random.normal(size=len(runs))

    def width_ratio(spread):
        members = pl.concat(
            runs.with_columns(tmax=centre + side * spread, member=side) for side in (-1, 1)
        )
        days = backtest(town, "2023-01-01", forecasts=members, daily=True).daily.filter(
            pl.col("date") == pl.col("as_of").dt.offset_by("1d")
        )
        days = days.join(runs.with_columns(wide=pl.Series(spread > 1)), on="date")
        return np.divide(
            *(
                (days["tmax_p90"] - days["tmax_p10"]).filter(days["wide"] == wide).mean()
                for wide in (True, False)
            )
        )

    assert width_ratio(doubt) > 1.5
    assert width_ratio(random.permutation(doubt)) < 1.2


def test_forecast_humidity_is_used(town, forecaster):
    dry, humid = (
        forecaster.outlook(
            town, AS_OF, forecasts=one_run("2023-07-21", 34.0).with_columns(dewpoint=dew)
        )
        for dew in (10.0, 26.0)
    )
    assert humid["stress_mean"][1] > dry["stress_mean"][1] + 4


def test_open_meteo_downloads_as_forecasts(town, tmp_path):
    sites = load_weather(town.with_columns(lat=40.4, lon=-3.7)).places
    daily = {
        "time": ["2023-07-21", "2023-07-22"],
        "temperature_2m_max": [30, 31],
        "temperature_2m_max_member01": [34, 35],
    }
    (tmp_path / "ensemble.json").write_text(json.dumps({"daily": daily}))
    runs = load_forecasts(tmp_path / "ensemble.json", sites)["town"]
    assert (runs.issued.tolist(), runs.values["tmax"][0, :2].tolist()) == (
        [to_day("2023-07-21")],
        [32, 33],
    )
    assert (
        load_forecasts(tmp_path / "ensemble.json", sites, issued="2023-07-22")["town"].values[
            "tmax"
        ][0, 0]
        == 33
    )
    assert (
        load_forecasts(one_run(AS_OF), sites, ReadOptions(units="F"))["town"].values["tmax"][0, 0]
        == 40
    )
    (tmp_path / "far.json").write_text(
        json.dumps({"latitude": 48.9, "longitude": 2.4, "daily": daily})
    )
    with pytest.raises(HeatwardError, match="far from the site"):
        load_forecasts(tmp_path / "far.json", sites)
    hours = [f"2023-07-21T{hour:02d}:00,{hour},{hour + 1},{hour + 3}" for hour in range(24)]
    header = "time,temperature_2m,temperature_2m_previous_day1,temperature_2m_previous_day3"
    (tmp_path / "earlier.csv").write_text("\n".join([header, *hours]))
    runs = load_forecasts(tmp_path / "earlier.csv", sites)["town"]
    assert runs.issued.tolist() == [to_day("2023-07-18"), to_day("2023-07-20")]
    assert runs.values["tmax"][[0, 1], [3, 1]].tolist() == [26, 24]


@pytest.mark.parametrize(
    ("runs", "cause"),
    [
        (one_run(AS_OF).drop("issued"), "no issued column"),
        (one_run(AS_OF).with_columns(site=pl.lit("x")), "same names"),
        (one_run(AS_OF, 95.0), "unit in the header"),
    ],
)
def test_bad_forecasts_name_the_cause(town, forecaster, runs, cause):
    with pytest.raises(HeatwardError, match=cause):
        forecaster.warn(town, AS_OF, forecasts=runs)


def test_the_commands_and_the_report(cli, town, tmp_path):
    town.write_csv(tmp_path / "town.csv")
    simulated_runs(town).write_csv(
        tmp_path / "runs.csv", separator=";", date_format="%d.%m.%Y", decimal_comma=True
    )
    cli("train", "town.csv", "--forecasts", "runs.csv", "--until", AS_OF, "-o", "model")
    assert (
        "runs.csv, issued 2023-07-21"
        in cli("warn", "town.csv", "--load", "model", "--as-of", AS_OF).stdout
    )
    cli("backtest", "town.csv", "--forecasts", "runs.csv", "--from", START, "--report", "report")
    leads = pl.read_csv(tmp_path / "report/leads.csv")
    assert leads["raw"].to_list() == pytest.approx([1 + lead / 6 for lead in range(7)], rel=0.1)
    assert (leads["fused"] < leads["history"]).all()
    assert (
        "--forecasts"
        in cli(
            "warn", "town.csv", "--forecasts", "runs.csv", "--model", "persistence", expect=2
        ).stderr
    )


@pytest.mark.parametrize("site", ["shenzhen_om", "shanghai_om", "bangkok_om"])
def test_a_simulated_perfect_tmax_forecast_helps_a_humid_site(station, site):
    weather = heatward.read(station(site))
    gain = rpss(weather, "2023-01-01", simulated_runs(weather, "2023-01-01", noise=0)) - rpss(
        weather, "2023-01-01", None
    )
    assert (gain[:2] > 0.1).all()


def test_real_forecasts_for_seoul(shared):
    folder = shared / "data/forecasts"
    result = backtest(
        folder / "seoul_observed.csv.gz",
        "2015-01-01",
        scheme="cma",
        forecasts=folder / "seoul_ldaps.csv.gz",
        daily=True,
    )
    first = leads_table(result).row(0, named=True)
    assert first["days"] >= 4100
    assert first["fused"] < 1.55 < first["raw"]
