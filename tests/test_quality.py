import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import changed, day
from hypothesis import given
from hypothesis import strategies as st

import heatward
from heatward import Forecaster
from heatward.tables import text
from heatward.weather.sources import load_weather
from heatward.weather.summary import with_hindsight


def readings(first="2024-06-28", days=8, seed=0, zone="UTC"):
    times = pd.date_range(first, periods=24 * days, freq="h", tz=zone)
    return pd.DataFrame(
        {"time": times, "temp": np.random.default_rng(seed).uniform(20, 30, len(times)).round(1)}
    )


def test_a_utc_evening_is_the_next_day_in_shanghai():
    table = readings()
    table.loc[table.time == "2024-07-01 21:00Z", "temp"] = 31.5
    days = heatward.read(table, timezone="Asia/Shanghai")
    assert days.filter(tmax=31.5)["date"].to_list() == [day("2024-07-02")]


@given(
    st.sampled_from(["America/Denver", "Europe/Berlin", "Australia/Lord_Howe", "Asia/Kathmandu"]),
    st.sampled_from(["2024-03-05", "2024-03-28", "2024-10-01", "2024-10-24", "2024-10-30"]),
    st.integers(0, 3),
)
def test_local_days_match_pandas_in_any_order_and_with_repeats(zone, first, seed):
    table = readings(first, seed=seed)
    expected = (
        table.set_index("time")
        .tz_convert(zone)
        .temp.resample("D")
        .agg(["max", "min", "mean"])[1:-1]
    )
    days = heatward.read(
        pd.concat([table, table[30:60]]).sample(frac=1, random_state=seed), timezone=zone
    )
    found = days.filter(pl.col("date").is_in(list(expected.index.date))).select(
        "tmax", "tmin", "tmean"
    )
    assert found.to_numpy() == pytest.approx(expected.to_numpy(), abs=0.006)


@pytest.mark.parametrize(
    ("lost", "has_tmax"),
    [((12, 17), False), ((14, 23), False), ((0, 14), False), ((14, 15), True), ((0, 8), True)],
)
def test_a_day_that_lacks_its_afternoon_has_no_tmax(lost, has_tmax):
    table = readings(zone=None)
    table = table[~((table.time.dt.day == 1) & table.time.dt.hour.between(*lost))]
    days = heatward.read(table)
    assert (
        days["tmax"].null_count()
        == days.filter(date=day("2024-07-01"))["tmax"].null_count()
        == (not has_tmax)
    )


@pytest.mark.parametrize("step", [3, 6])
def test_synoptic_stations_have_a_tmax(step):
    assert heatward.read(readings(zone=None)[2::step])["tmax"].count() == 8


def test_spikes_and_stuck_days_among_readings():
    table = readings(zone=None)
    table.loc[14, "temp"] = 55
    table.loc[48:71, "temp"] = 21.0
    days = heatward.read(table)
    assert days["tmax"].max() <= 30
    assert days["tmax"].is_null().arg_true().to_list() == [2]


def test_a_large_file_reads_the_same_tidy_or_not(tmp_path, monkeypatch):
    table = readings(days=400, zone=None).assign(site="007")
    table.to_csv(tmp_path / "tidy.csv", index=False)
    (tmp_path / "untidy.csv").write_text(
        (tmp_path / "tidy.csv").read_text() + "2025-08-01 23:30:00,n/a,007\n"
    )
    expected = heatward.read(tmp_path / "tidy.csv")
    monkeypatch.setattr(text, "PARSE_ON_READING_BYTES", 0)
    assert expected["site"][0] == "007"
    assert heatward.read(tmp_path / "tidy.csv").equals(expected)
    assert heatward.read(tmp_path / "untidy.csv").equals(expected)


def test_a_stuck_station_becomes_unknown_not_normal(town):
    stuck = changed(town, "2023-07-08", "2023-07-20", tmax=24.3, tmin=17.1)
    assert (
        Forecaster().fit(stuck, "2023-07-20").warn(stuck, "2023-07-20")["level"].null_count() == 3
    )


def test_a_stuck_hygrometer_is_replaced_by_an_estimate(town):
    hot = changed(town, "2023-07-18", "2023-07-20", tmax=34.5, tmin=26.0)
    stuck = changed(hot, "2023-06-01", "2023-07-20", dewpoint=2.0)
    rows = Forecaster().fit(stuck, "2023-07-20").warn(stuck, "2023-07-20")
    assert rows["level"][0] >= 2
    assert "Humidity is estimated" in rows["notes"][0]


def test_a_logger_that_writes_zeros_in_summer_is_unknown(town):
    dead = changed(town.drop("tmin", "dewpoint"), "2023-07-18", "2023-07-20", tmax=0.0)
    assert Forecaster().fit(dead, "2023-07-20").warn(dead, "2023-07-20")["level"].null_count() == 3


def test_a_past_spike_is_blanked_but_the_newest_reading_is_kept(town):
    spiked = changed(
        changed(town, "2020-07-10", "2020-07-10", tmax=57.0), "2023-12-31", "2023-12-31", tmax=39.0
    )
    cleaned = with_hindsight(load_weather(spiked)).to_frame()
    assert cleaned.filter(pl.col("tmax").is_null())["date"].to_list() == [dt.date(2020, 7, 10)]


def test_no_true_extreme_is_removed_from_the_real_stations(shared):
    files = sorted((shared / "data/weather").glob("*.gz"))
    raw = pl.concat(
        pl.read_csv(
            file,
            columns=["site", "date", "tmax"],
            schema_overrides={"date": pl.Date, "tmax": pl.Float64},
        )
        for file in files
    )
    kept = raw.drop_nulls().join(
        with_hindsight(load_weather(files)).to_frame(), on=["site", "date"], suffix="_kept"
    )
    warm = kept.filter(pl.col("tmax") >= pl.col("tmax").quantile(0.9).over("site"))
    assert warm["site"].n_unique() == 29
    assert (warm["tmax"] == warm["tmax_kept"].fill_null(0)).all()
