import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from health_counts import health_counts, true_log_risk
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import BSpline, CubicSpline
from scipy.optimize import minimize

import heatward
from heatward.health.curve import Curve
from heatward.health.poisson import Block, fit_poisson
from heatward.health.pooling import pool
from heatward.health.splines import b_splines, natural_splines

BREAKS = st.lists(st.floats(0.1, 10), min_size=1, max_size=7).map(
    lambda steps: np.cumsum([0, *steps])
)


@given(BREAKS, st.integers(1, 3))
def test_b_splines_are_scipys(breaks, degree):
    x = np.linspace(0, breaks[-1], 50)
    expected = BSpline.design_matrix(x, np.pad(breaks, degree, "edge"), degree).toarray()
    np.testing.assert_allclose(b_splines(x, breaks, degree), expected, atol=1e-12)


@given(BREAKS)
def test_natural_splines_span_scipys(breaks):
    x = np.linspace(0, breaks[-1], 50)
    through_breaks = CubicSpline(breaks, natural_splines(breaks, breaks), bc_type="natural")
    np.testing.assert_allclose(natural_splines(x, breaks), through_breaks(x), atol=1e-9)
    assert np.linalg.matrix_rank(natural_splines(breaks, breaks)) == len(breaks)


def test_the_regression_is_statsmodels():
    random = np.random.default_rng(0)
    design = np.c_[np.ones(600), random.normal(size=(600, 3)), np.arange(600) > 400]
    counts = random.poisson(np.exp(design @ [0.3, 0.5, 0, -0.4, 1] + random.normal(0, 0.3, 600)))
    expected = sm.GLM(counts, design, sm.families.Poisson()).fit(scale="X2")
    repeated = np.c_[design, design[:, 4], np.zeros(600)]
    fit = fit_poisson(
        [Block.of(repeated[rows], counts[rows]) for rows in np.split(np.arange(600), 3)], 7
    )
    np.testing.assert_allclose(fit.coefficients[:4], expected.params[:4], atol=1e-6)
    np.testing.assert_allclose(fit.covariance[:4, :4], expected.cov_params()[:4, :4], atol=1e-6)
    assert fit.dispersion == pytest.approx(expected.scale)
    assert fit.identified.tolist() == [True] * 4 + [False] * 3


def test_pooling_finds_the_restricted_likelihoods_maximum():
    random = np.random.default_rng(1)
    within = [np.diag(random.uniform(0.05, 1, 2)) for _ in range(11)]
    estimates = np.array(
        [random.multivariate_normal([1, 2], own + np.array([[1, 0.5], [0.5, 1]])) for own in within]
    )

    def parts(root):
        lower = np.array([[root[0], 0], [root[1], root[2]]])
        total = np.kron(np.eye(11), lower @ lower.T) + np.diag(
            np.concatenate([np.diag(w) for w in within])
        )
        fit = sm.GLS(estimates.ravel(), np.tile(np.eye(2), (11, 1)), total).fit()
        return lower @ lower.T, total, fit

    def deviance(root):
        _, total, fit = parts(root)
        return (
            np.linalg.slogdet(total)[1] - np.linalg.slogdet(fit.normalized_cov_params)[1] + fit.ssr
        )

    between, total, fit = parts(minimize(deviance, [1, 0, 1]).x)
    pooled = pool([Curve(np.arange(2.0), *own) for own in zip(estimates, within, strict=True)])
    np.testing.assert_allclose(pooled.between, between, atol=5e-3)
    best = fit.fittedvalues + np.kron(np.eye(11), between) @ np.linalg.solve(total, fit.resid)
    np.testing.assert_allclose(
        np.ravel([own.coefficients for own in pooled.curves]), best, atol=5e-3
    )


@pytest.mark.parametrize(
    ("name", "file", "exposure"),
    [("chicago", "chicago_nmmaps", "temp"), ("london", "london_1993_2006", "tmean")],
)
def test_real_fits_are_rs(shared, name, file, exposure):
    folder = shared / "data" / "health"
    expected = pl.read_csv(folder / "r_dlnm_reference.csv").filter(data=name)
    calibration = heatward.calibrate(folder / f"{file}.csv", "death", exposure)
    curve, summary = calibration.curve, calibration.summary.row(0, named=True)
    for column in ("rr", "rr_low", "rr_high"):
        ours = np.interp(expected["tmean"], curve["exposure"], curve[column])
        np.testing.assert_allclose(ours, expected[column], rtol=2e-4)
    assert summary["least_risk"] == expected["mmt"][0]
    assert summary["dispersion"] == pytest.approx(expected["dispersion"][0], rel=1e-4)


def test_a_known_curve_and_its_cases_are_found():
    table = health_counts(daily=2000, years=15)
    calibration = heatward.calibrate(table, "deaths", "tmean")
    row, tmean = calibration.summary.row(0, named=True), table["tmean"].to_numpy()
    starts = 20 + np.sqrt(np.log([1.05, 1.2, 1.4]) / 0.003)
    np.testing.assert_allclose(calibration.scheme.thresholds, starts, atol=0.4)
    caused = (table["deaths"].to_numpy() * (1 - np.exp(-true_log_risk(tmean.clip(20))))).sum()
    assert row["attributable"] == pytest.approx(caused, rel=0.12)
    assert row["attributable_low"] < row["attributable"] < row["attributable_high"]
    lags = calibration.lags["rr"]
    assert lags[0] > lags[2] > lags[5]
    assert calibration.curve["exposure"].is_sorted()
    assert calibration.curve["exposure"][[0, -1]].to_list() == [tmean.min(), tmean.max()]


def test_harmless_heat_rarely_gives_a_scheme():
    fits = [
        heatward.calibrate(health_counts(seed, 5, heat=0), "deaths", "tmean") for seed in range(60)
    ]
    assert sum(fit.summary["verdict"][0] == "calibrated" for fit in fits) <= 3


def test_lags_never_cross_a_gap():
    table = health_counts()
    summers = table.filter(pl.col("date").dt.month().is_between(6, 9), pl.col("date").dt.day() < 31)
    calibration = heatward.calibrate(summers, "deaths", "tmean")
    assert calibration.summary["days_used"][0] == 10 * (120 - 3 * 7)
    southern = summers.with_columns(pl.col("date") - pl.duration(days=200))
    np.testing.assert_allclose(
        heatward.calibrate(southern, "deaths", "tmean").curve["rr"],
        calibration.curve["rr"],
        rtol=1e-5,
    )
    gap = heatward.calibrate(table.filter(pl.int_range(pl.len()) != 999), "deaths", "tmean")
    assert gap.summary["days_used"][0] == len(table) - 21 - 22


def test_a_small_region_borrows_strength():
    regions = pl.concat(
        health_counts(seed, 6, daily).with_columns(city=pl.lit(f"city{seed}"))
        for seed, daily in enumerate([0.5, 0.001, 200, 300, 250, 150])
    )
    alone, pooled = (
        heatward.calibrate(regions, "deaths", "tmean", pooled=p) for p in (False, True)
    )
    assert alone.summary["verdict"][0] == "no_effect"
    assert pooled.scheme.for_site("CITY0").thresholds[0] == pytest.approx(24.0, abs=1)
    assert "a fit needs 50" in pooled.summary.filter(region="city1")["problem"].item()


def test_holidays_and_covariates_remove_what_they_explain(tmp_path):
    table = health_counts(daily=500).with_columns(holiday=pl.int_range(pl.len()) % 30 == 0)
    table = table.with_columns(ozone=np.random.default_rng(0).normal(size=len(table)))
    table = table.with_columns(
        (pl.col("deaths") * (0.3 * pl.col("holiday") + 0.1 * pl.col("ozone")).exp()).round()
    )
    table.filter("holiday").select("date").write_csv(tmp_path / "holidays.csv")

    def dispersion(**options):
        return heatward.calibrate(table, "deaths", "tmean", **options).summary["dispersion"][0]

    adjusted = dispersion(holidays="holiday", covariates="ozone")
    assert adjusted < 1.3 < 5 < dispersion(holidays="holiday") < dispersion()
    assert dispersion(holidays=tmp_path / "holidays.csv", covariates=["ozone"]) == adjusted
