import datetime as dt
import json
import tomllib
import warnings

import numpy as np
import polars as pl
import pytest
from health_counts import health_counts

import heatward
from heatward import Forecaster, HeatwardError
from heatward.health.report import write_report
from heatward.risk.scheme_files import find_scheme

FIT = ("calibrate", "counts.csv", "--outcome", "deaths", "--exposure", "tmean")
FILES = ("--curve", "curve.csv", "-o", "scheme.toml")


@pytest.fixture(scope="module")
def counts():
    return health_counts(daily=300)


@pytest.fixture(scope="module")
def calibration(counts):
    return heatward.calibrate(counts, "deaths", "tmean", until="2017-12-31")


def test_the_command_writes_a_curve_and_a_scheme(cli, counts, calibration, tmp_path):
    counts.write_csv(tmp_path / "counts.csv")
    assert "SIMULATED" in cli(*FIT, *FILES, "--until", "2017-12-31").stdout
    assert pl.read_csv(tmp_path / "curve.csv").columns[:4] == [
        "exposure",
        "rr",
        "rr_low",
        "rr_high",
    ]
    written = tomllib.loads((tmp_path / "scheme.toml").read_text("utf-8"))
    assert (written["index"], written["calibrated"]["source"]) == ("tmean", "counts.csv")
    assert [written["calibrated"][end].year for end in ("first", "last")] == [2010, 2017]
    assert (tmp_path / "scheme.toml").stat().st_size < 3000
    assert find_scheme(tmp_path / "scheme.toml").region == calibration.scheme.region


def test_no_heat_effect_gives_a_curve_but_no_scheme(cli, tmp_path):
    health_counts(heat=0).write_csv(tmp_path / "counts.csv")
    assert "does not show that heat is safe" in cli(*FIT, *FILES, expect=3).stderr
    assert [path.name for path in sorted(tmp_path.iterdir())] == ["counts.csv", "curve.csv"]


def test_a_scheme_for_most_summer_days_is_refused(cli, tmp_path):
    calls = health_counts(daily=1, log_risk=lambda t, _: 0.3 * (t - 15).clip(0))
    calls.write_csv(tmp_path / "counts.csv")
    assert "--rule cases" in cli(*FIT, *FILES, expect=2).stderr
    assert not (tmp_path / "scheme.toml").exists()
    (row,) = json.loads(cli(*FIT, *FILES, "--rule", "cases", "--format", "json").stdout)
    assert row["summer_share"] <= 0.5
    extra = (calls["deaths"] - 1) * (calls["tmean"] > 15)
    assert extra.filter(calls["tmean"] >= row["threshold3"]).sum() / extra.sum() == pytest.approx(
        0.25, abs=0.03
    )


def test_a_risk_beyond_the_data_starts_at_the_hottest_day(counts):
    scheme = heatward.calibrate(counts, "deaths", "tmean", cutoffs=[1.05, 1.2, 9]).scheme
    assert scheme.thresholds[2] == counts["tmean"].max()
    assert scheme.region.basis == ("fitted", "fitted", "hottest_day")
    notes = Forecaster(scheme=scheme).fit(counts).warn(counts, "2019-12-31")["notes"][0]
    assert "Red starts at the hottest day on record" in notes


def test_joined_weather_gives_the_same_curve(counts):
    joined = heatward.calibrate(counts.select("date", "deaths"), "deaths", weather=counts)
    assert joined.curve.equals(heatward.calibrate(counts, "deaths", "tmean").curve)


@pytest.mark.parametrize(
    "saved",
    [
        lambda t: t.write_csv(separator=";", decimal_comma=True, date_format="%d.%m.%Y"),
        lambda t: (
            "Deaths by day\n\n" + t.reverse().write_csv(date_format="%m/%d/%Y") + "Total,9,,,,\n"
        ),
        lambda t: pl.concat([t, t[:9]]).rename({"deaths": " DEATHS"}).write_csv(),
        lambda t: (
            t.with_columns(pl.col("tmean") * 1.8 + 32).rename({"tmean": "tmean (°F)"}).write_csv()
        ),
        lambda t: t.with_columns(deaths=pl.Series([f"{n:,}" for n in t["deaths"]])).write_csv(),
        lambda t: (
            t.with_columns(
                year=pl.col("date").dt.year(),
                month=pl.col("date").dt.month(),
                day=pl.col("date").dt.day(),
            )
            .drop("date")
            .write_csv()
        ),
    ],
)
def test_files_as_people_save_them(saved, tmp_path):
    table = health_counts(years=3, daily=1000)
    (tmp_path / "saved.csv").write_text(saved(table), "utf-8")
    read, clean = (
        heatward.calibrate(source, "deaths", "tmean") for source in (tmp_path / "saved.csv", table)
    )
    assert read.summary.equals(clean.summary)


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (
            {"deaths": pl.when(pl.int_range(pl.len()) == 5).then(pl.lit("<5")).otherwise("deaths")},
            {},
            "line 6: '<5'",
        ),
        ({"deaths": -pl.col("deaths")}, {}, "not a count"),
        ({"deaths": 7}, {}, "cannot be told from"),
        ({"deaths": None}, {}, "has both deaths"),
        ({"tmean": pl.col("tmean") * 1.8 + 32}, {}, "--units F"),
        ({"tmean": 20}, {}, "equal at two knots"),
        ({"date": pl.col("date").dt.truncate("2d")}, {}, "--region"),
        ({"temp": pl.col("tmean")}, {"exposure": "temp"}, "--index"),
        ({}, {"index": "tmax"}, "is tmean, but"),
        ({}, {"exposure": "heat"}, "no columns named 'heat'"),
        ({}, {"start": "2019-11-01"}, "too few"),
        ({}, {"until": "1999-01-01"}, "leave nothing"),
        ({}, {"lags": -1}, "--lags"),
        ({}, {"knots": [90, 10]}, "--knots"),
        ({}, {"cutoffs": [1.4, 1.2, 1.05]}, "rising"),
    ],
)
def test_bad_input_names_its_cause(counts, change, options, cause):
    with pytest.raises(HeatwardError, match=cause):
        _ = heatward.calibrate(
            counts.with_columns(**change), "deaths", **{"exposure": "tmean"} | options
        ).scheme


def test_expected_excess_matches_what_followed(counts, calibration):
    weather = counts.drop("deaths")
    rows = heatward.backtest(weather, "2018-01-01", scheme=calibration.scheme).predictions
    short, region = rows.filter(horizon="short")[:-3], calibration.scheme.region
    by_day = np.interp(counts["tmean"][-730:], region.exposure, region.excess)
    followed = np.convolve(by_day, np.ones(3) / 3, "valid")
    assert short["excess_per_day"].mean() == pytest.approx(followed.mean(), rel=0.2)
    assert np.corrcoef(short["excess_per_day"], followed)[0, 1] > 0.7
    inside = (short["excess_low"].to_numpy() <= followed) & (
        followed <= short["excess_high"].to_numpy()
    )
    assert inside[followed > 5].mean() > 0.88
    # About 270 deaths a day in summer, and a risk of 1.2 where orange starts.
    assert np.interp(region.thresholds[1], region.exposure, region.excess) == pytest.approx(
        54, rel=0.1
    )

    forecaster = Forecaster.load(
        Forecaster(scheme=calibration.scheme).fit(weather, "2017-12-31").to_bytes()
    )
    warned = forecaster.warn(weather, "2018-07-20")
    assert warned.select(rows.columns).equals(rows.filter(as_of=dt.date(2018, 7, 20)))
    assert warned["estimate"][0].startswith("Estimated excess (deaths): ")
    assert "no fair test" not in warned["notes"][0]
    assert forecaster.warn(weather, "2020-07-20")["excess_per_day"].is_null().all()


def test_a_scheme_from_later_years_says_so(cli, counts, calibration, tmp_path):
    counts.write_csv(tmp_path / "town.csv")
    calibration.save_scheme(tmp_path / "scheme.toml")
    given = ("town.csv", "--scheme", "scheme.toml")
    assert (
        "up to 2017-12-31" in cli("warn", *given, "--as-of", "2016-07-01", "--format", "csv").stdout
    )
    done = cli(
        "backtest",
        *given,
        "--from",
        "2017-01-01",
        "--format",
        "csv",
        "--report",
        "r",
        "--compare",
        "local,cma",
    )
    assert "no fair test" in done.stderr
    assert "no fair test" in (tmp_path / "r" / "index.html").read_text("utf-8")
    own, local, cma = pl.read_csv(tmp_path / "r" / "schemes.csv").filter(level=1)["cases_share"]
    assert 1 > own > local > cma


def test_regions_serve_their_own_sites(serve, counts, tmp_path):
    both = pl.concat(
        [
            counts.with_columns(site=pl.lit("north")),
            health_counts(1, daily=300, heat=0.5).with_columns(site=pl.lit("south")),
        ]
    )
    calibration = heatward.calibrate(both, "deaths", "tmean")
    calibration.save_scheme(tmp_path / "plan.toml")
    pl.concat([both, counts.with_columns(site=pl.lit("other"))]).write_csv(tmp_path / "all.csv")
    counts.write_csv(tmp_path / "one.csv")
    sites = [
        {"file": "all.csv", "scheme": "plan.toml"},
        {"file": "one.csv", "scheme": "plan.toml#South"},
    ]
    running = serve("2019-07-21T12:00Z", site=sites)
    rows = {row["site"]: row for row in running.get("/api/v1/warnings")[::3]}
    north, south = calibration.summary["threshold1"]
    assert [rows[site]["threshold1"] for site in ("north", "south", "one")] == [north, south, south]
    assert "has no region other" in rows["other"]["reason"]
    assert rows["north"]["estimate"] in running.http.get("/site?name=north").text


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_the_report(counts, tmp_path, lang, browser):
    name = "<b>$x$ 北区"
    table = pl.concat(
        counts.with_columns(region=pl.lit(own), old=pl.col("deaths") // 2) for own in (name, "b")
    )
    with warnings.catch_warnings(action="error"):
        path = write_report(heatward.calibrate(table, ["deaths", "old"], "tmean"), tmp_path, lang)
    page = browser.new_page()
    page.goto(path.as_uri())
    assert name in page.inner_text("body")
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 4


def test_japan(cli, shared, tmp_path):
    file = shared / "data" / "health" / "japan_heatstroke_ambulance.csv"
    cli("calibrate", file, "--outcome", "HSAD", "--exposure", "Tempmax", "--rule", "cases", *FILES)
    scheme = find_scheme(tmp_path / "scheme.toml")
    assert len(scheme.calibrated.regions) == 47
    yellow, _, red = scheme.for_site("Tokyo").thresholds
    assert 30 < yellow < 35 < red


def test_chicago_before_1995(cli, shared, station):
    deaths, weather = shared / "data" / "health" / "chicago_nmmaps.csv", station("chicago_wu")
    done = cli(
        "calibrate",
        deaths,
        "--outcome",
        "death",
        "--weather",
        weather,
        "--until",
        "1994-12-31",
        *FILES,
    )
    assert "--lags 7" in done.stdout
    rows = json.loads(
        cli(
            "warn", weather, "--scheme", "scheme.toml", "--as-of", "1995-07-12", "--format", "json"
        ).stdout
    )
    assert rows[0]["level"] is not None
    assert "no fair test" not in rows[0]["notes"]
