import numpy as np
import polars as pl
import pytest
import thermofeel
from hypothesis import given
from hypothesis import strategies as st

from heatward.risk.heat_index import dewpoint_c, heat_index_c, relative_humidity
from heatward.risk.indices import fit_humidity, with_indices
from heatward.weather.sources import load_weather


def index(temp_c, rh):
    return heat_index_c(np.array([temp_c], float), np.array([rh], float))[0]


def indices(**row):
    record = load_weather(pl.DataFrame({"date": ["2020-07-01"], **row})).records["site"]
    return with_indices(record, fit_humidity(record))


@pytest.mark.parametrize(
    ("temp", "rh", "expected"), [(20, 50, 19.36), (30, 90, 40.77), (45, 80, 115.56)]
)
def test_reference_values_in_celsius(temp, rh, expected):
    assert index(temp, rh) == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize(
    ("temp", "rh", "expected"),
    [(82, 95, 93.97), (95, 5, 88.18), (60, 90, 59.93), (79, 90, 80.83), (96, 65, 121.03)],
)
def test_adjustments_and_switch_in_fahrenheit(temp, rh, expected):
    assert index((temp - 32) / 1.8, rh) * 1.8 + 32 == pytest.approx(expected, abs=0.05)


def test_agrees_with_thermofeel():
    random = np.random.default_rng(0)
    temp, rh = random.uniform(10, 44, 2000), random.uniform(3, 100, 2000)
    theirs = thermofeel.calculate_heat_index_adjusted(temp + 273.15, dewpoint_c(temp, rh) + 273.15)
    # Its vapour formula differs slightly, which moves a few points across the equation's switch.
    assert np.quantile(np.abs(heat_index_c(temp, rh) - (theirs - 273.15)), 0.99) < 0.35


@given(st.floats(-60, 55), st.floats(1, 100))
def test_dew_point_round_trips_and_the_index_is_never_missing(temp, rh):
    temps = np.array([temp])
    assert relative_humidity(temps, dewpoint_c(temps, np.array([rh])))[0] == pytest.approx(rh)
    assert np.isfinite(index(temp, rh))


@pytest.mark.parametrize("humidity", [{"dewpoint": 22.0}, {"rh": 62.28}])
def test_tmax_is_never_paired_with_mean_humidity(humidity):
    assert indices(tmax=36.0, tmean=30.0, **humidity)["heat_index"][0] == pytest.approx(
        40.79, abs=0.05
    )


@pytest.mark.parametrize("rh", [100.0, 100.007, 101.0])
def test_humidity_just_over_saturation_counts_as_saturated(rh, caplog):
    assert indices(tmax=30.0, tmean=30.0, rh=rh)["heat_index"][0] == pytest.approx(44.36, abs=0.05)
    assert ("1 rh values just over 100" in caplog.text) == (rh > 100)


def test_humidity_as_a_fraction_is_converted_with_a_notice(caplog):
    assert indices(tmax=30.0, tmean=30.0, rh=0.9)["heat_index"][0] == pytest.approx(40.77, abs=0.05)
    assert "fractions" in caplog.text


def test_dry_heat_is_not_discounted():
    day = indices(tmax=42.0, dewpoint=-5.0)
    assert day["heat_index"][0] < 40
    assert day["stress"][0] == 42
