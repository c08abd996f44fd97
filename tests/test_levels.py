import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import changed, day
from hypothesis import given
from hypothesis import strategies as st

from heatward import Forecaster, HeatwardError, backtest
from heatward.risk.levels import UNKNOWN, daily_levels, horizon_levels, spells
from heatward.risk.scheme_files import find_scheme
from heatward.risk.thresholds import Thresholds
from heatward.verify.cases import measured_levels
from heatward.weather.days import season_slot, to_day

CMA = Thresholds("tmax", np.array([35, 37, 40.0]), (3, 1, 1), 20)
PLAIN = Thresholds("tmax", np.array([35, 37, 40.0]), (1, 1, 1), 20)
GAP = np.nan


def levels(values, thresholds):
    return daily_levels(np.array(values, float), thresholds).tolist()


def thresholds_of(weather, scheme="local", until=None):
    return Forecaster("persistence", scheme).fit(weather, until).engine.sites["town"].thresholds


def test_values_are_compared_unrounded_and_a_gap_is_unknown():
    assert levels([19.36, 34.96, 35, 37, 40, 115.56, GAP], PLAIN) == [0, 0, 1, 2, 3, 3, UNKNOWN]


def test_a_run_needs_three_days_and_all_of_them_are_yellow():
    found = levels([30, 36, 36, 30, 36, 36, 36, 30], CMA)
    assert found == [0, 0, 0, 0, 1, 1, 1, 0]
    assert spells(np.array(found)) == [(4, 6)]


def test_a_run_that_hangs_on_a_gap_is_unknown():
    assert levels([30, 36, GAP, 36, 36, 30], CMA) == [0, *[UNKNOWN] * 4, 0]
    assert levels([30, 30, 36], CMA) == [0, 0, UNKNOWN]


@given(st.lists(st.sampled_from([30, 36, 38, 41, GAP]), min_size=1, max_size=12))
def test_cma_levels_match_a_day_by_day_reading_of_the_rule(values):
    padded = [GAP, GAP, *values, GAP, GAP]
    for position, (value, level) in enumerate(zip(values, levels(values, CMA), strict=True)):
        windows = [padded[start : start + 3] for start in range(position, position + 3)]
        if value >= 37:
            assert level == (3 if value >= 40 else 2)
        elif any(all(v >= 35 for v in window) for window in windows):
            assert level == 1
        else:
            hangs = np.isnan(value) or any(30 not in window for window in windows)
            assert level == (UNKNOWN if hangs else 0)


def test_a_horizon_takes_its_worst_day_and_is_never_normal_across_a_gap():
    daily = np.zeros(40, int)
    daily[[3, 8, 5]] = 1, 3, UNKNOWN
    assert horizon_levels(daily)[0].tolist() == [1, UNKNOWN, 3]
    assert horizon_levels(daily)[10].tolist() == [0, 0, UNKNOWN]


def test_a_spell_across_new_year_is_one_event(town):
    hot = changed(town, "2022-12-30", "2023-01-02", tmax=36.0)
    history = (
        backtest(hot, "2022-12-01", model="persistence", scheme="cma")
        .replays["persistence"]
        .forecasts[0]
        .history
    )
    found = {
        (history.record.first + a, history.record.first + b)
        for a, b in spells(measured_levels(history))
    }
    assert (to_day("2022-12-30"), to_day("2023-01-02")) in found


def test_leap_years_do_not_shift_the_season(town):
    slots = season_slot(np.array([to_day("2023-07-15"), to_day("2024-07-15")]))
    assert abs(slots[0] - slots[1]) <= 1
    for as_of in ("2020-02-29", "2020-12-31"):
        rows = Forecaster(scheme="cma").fit(town, as_of).warn(town, as_of)
        assert rows.select("p0", "usual_chance", "threshold1").null_count().row(0) == (0, 0, 0)


def test_a_southern_summer_spans_new_year(simulated):
    south = simulated(hottest_day_of_year=10)
    forecaster = Forecaster().fit(south)
    warmth = forecaster.engine.model.state["town"].fit.climate.warmth
    assert warmth[[360, 10]].min() > 0.7
    assert warmth[190] < 0.01
    assert forecaster.warn(south, "2023-12-31")["usual_chance"][0] > 0.2


def test_thresholds_are_percentiles_of_the_reference_years_only(town):
    dry = town.drop("dewpoint")
    warmer = changed(dry, "2022-01-01", "2023-12-31", tmax=pl.col("tmax") + 5)
    expected = np.percentile(dry.filter(pl.col("date") < day("2022-01-01"))["tmax"], [95, 98, 99.5])
    assert thresholds_of(warmer, until="2021-12-31").values == pytest.approx(expected)


def test_reference_years_stop_at_thirty(simulated):
    weather = simulated(years=33).drop("dewpoint")
    expected = np.percentile(
        weather.filter(pl.col("date") >= day("1994-01-01"))["tmax"], [95, 98, 99.5]
    )
    assert thresholds_of(weather).values == pytest.approx(expected)


def test_local_thresholds_stay_within_their_limits(simulated):
    assert thresholds_of(simulated(summer_tmax=16)).values.tolist() == [27, 29, 32]
    assert thresholds_of(simulated(summer_tmax=16)).hot_night_c == 20
    assert thresholds_of(simulated(summer_tmax=40)).values.tolist() == [39.4, 46, 52]


def test_ehf_matches_a_pandas_transcription(town):
    mid = pd.Series(((town["tmax"] + town["tmin"]) / 2).to_numpy())
    recent = mid.rolling(3).mean()
    ehf = (recent - mid.quantile(0.95)) * (recent - mid.rolling(30).mean().shift(3)).clip(lower=1)
    thresholds = thresholds_of(town, "ehf")
    severe = ehf[ehf > 0].quantile(0.85)
    assert thresholds.values == pytest.approx([0, severe, 3 * severe], abs=1e-6)
    assert thresholds.index_of(mid.to_numpy())[33:] == pytest.approx(ehf[33:].to_numpy(), abs=1e-6)


def test_a_toml_scheme_sets_the_levels(town, tmp_path):
    (tmp_path / "city.toml").write_text(
        'index = "tmean"\nthresholds = [24, 26, 28]\nrun_days = [2, 1, 1]'
    )
    rows = (
        Forecaster(scheme=tmp_path / "city.toml").fit(town, "2023-07-20").warn(town, "2023-07-20")
    )
    assert rows.select("scheme", "index", "threshold1", "threshold3").row(0) == (
        "city",
        "tmean",
        24,
        28,
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('index = "tmax"\nthresholds = [95, 100, 105]', "in °C"),
        ('index = "tmax"\nthresholds = [38, 35, 40]', "must rise"),
        ('index = "tmax"\nthresholds = [35, nan, 40]', "three numbers"),
        ('index = "tmax"\npercentiles = [0.95, 0.98, 0.99]', "from 50 to 100"),
        ('index = "tmax"\ntreshold = [35, 37, 40]', "treshold"),
        ('index = "wbgt"\nthresholds = [28, 30, 32]', "Choose from"),
        ('index = "tmax"', "either thresholds or percentiles"),
        ("version = 9", "version 9"),
        ("index = ", "bad.toml"),
    ],
)
def test_a_bad_scheme_names_its_fault(tmp_path, text, cause):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(HeatwardError, match=cause):
        find_scheme(tmp_path / "bad.toml")
