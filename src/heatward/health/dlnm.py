"""One region's distributed-lag non-linear model (Gasparrini and others, Lancet 2015)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from heatward.arrays import Floats, Ints
from heatward.errors import HeatwardError
from heatward.health.curve import Curve, exposure_basis
from heatward.health.poisson import Block, fit_poisson
from heatward.health.series import Series
from heatward.health.splines import lag_splines, natural_splines
from heatward.weather.days import date_column

MAX_LAGS, MAX_KNOTS, MAX_SEASON_DF = 60, 8, 26
FEWEST_CASES, DAYS_PER_PARAMETER = 50, 4
MAX_PARAMETERS = 2000
ROWS_PER_BLOCK = 512


@dataclass(frozen=True)
class Design:
    """`knots` are percentiles of the exposure; `season_df` is for each calendar year or season."""

    lags: int
    lag_knots: int
    knots: tuple[float, ...]
    season_df: int

    @classmethod
    def of(
        cls,
        seasonal: bool,
        lags: int | None = None,
        lag_knots: int | None = None,
        knots: Sequence[float] | None = None,
        season_df: int | None = None,
    ) -> "Design":
        usual = SEASONAL if seasonal else ALL_YEAR
        return cls(
            usual.lags if lags is None else lags,
            usual.lag_knots if lag_knots is None else lag_knots,
            usual.knots if knots is None else tuple(knots),
            usual.season_df if season_df is None else season_df,
        )

    def __post_init__(self) -> None:
        for option, value, least, most in (
            ("--lags", self.lags, 0, MAX_LAGS),
            ("--lag-knots", self.lag_knots, 0, MAX_KNOTS),
            ("--season-df", self.season_df, 1, MAX_SEASON_DF),
        ):
            if not least <= value <= most:
                raise HeatwardError(f"{option} must lie from {least} to {most}.")
        rising = all(low < high for low, high in pairwise((0, *self.knots, 100)))
        if not rising or len(self.knots) > MAX_KNOTS:
            raise HeatwardError(
                f"--knots are up to {MAX_KNOTS} rising percentiles, as in 10,75,90."
            )


ALL_YEAR = Design(21, 3, (10, 75, 90), 8)
SEASONAL = Design(7, 2, (50, 90), 4)


@dataclass(frozen=True)
class Dlnm:
    """`coefficients` are [exposure function, lag function]; `covariance` is of them in a row."""

    breaks: Floats
    lag_basis: Floats
    coefficients: Floats
    covariance: Floats
    dispersion: float
    days_used: int

    def curve(self, lags: slice = slice(None)) -> Curve:
        """The risk summed over these lags."""
        weights = self.lag_basis[lags].sum(axis=0)
        reduce = np.kron(np.eye(len(self.coefficients)), weights)
        return Curve(self.breaks, self.coefficients @ weights, reduce @ self.covariance @ reduce.T)


def fit_dlnm(series: Series, design: Design) -> Dlnm:
    """A day counts only if all its lags were observed, so lags never cross a gap."""
    exposure = np.pad(series.exposure, (design.lags, 0), constant_values=np.nan)
    whole = sliding_window_view(np.isfinite(exposure), design.lags + 1).all(axis=1)
    rows = np.flatnonzero(whole & series.observed & np.isfinite(series.controls).all(axis=1))
    if (cases := series.counts[rows].sum()) < FEWEST_CASES:
        raise HeatwardError(
            f"only {cases:.0f} cases fall on the {len(rows)} days whose last {design.lags} are "
            f"known, and a fit needs {FEWEST_CASES}. Give more years, or fewer --lags."
        )
    breaks = np.percentile(series.exposures, [0, *design.knots, 100])
    if np.diff(breaks).min() <= 0:
        raise HeatwardError("the exposure is equal at two knots. Check it, or give fewer --knots.")
    by_exposure = exposure_basis(np.nan_to_num(exposure, nan=breaks[0]), breaks)
    past = sliding_window_view(by_exposure, design.lags + 1, axis=0)
    lag_basis, time_basis = lag_splines(design.lags, design.lag_knots), _time(series, design)

    def columns(own: Ints) -> Floats:
        weekday = (series.days[own] % 7)[:, None] == np.arange(1, 7)
        cross = (past[own].reshape(-1, design.lags + 1) @ lag_basis[::-1]).reshape(len(own), -1)
        return np.hstack([cross, weekday, series.controls[own], time_basis(own)])

    width = columns(rows[:1]).shape[1]
    if width > MAX_PARAMETERS:
        raise HeatwardError(f"the model has over {MAX_PARAMETERS:,} parameters. Lower --season-df.")
    if len(rows) < DAYS_PER_PARAMETER * width:
        raise HeatwardError(
            f"only {len(rows)} days have their last {design.lags} known, too few for {width} "
            "parameters. Give more years, or fewer --lags."
        )
    parts = np.array_split(rows, -(-len(rows) // ROWS_PER_BLOCK))
    fit = fit_poisson([Block.of(columns(own), series.counts[own]) for own in parts], width)
    size = by_exposure.shape[1] * lag_basis.shape[1]
    if not fit.identified[:size].all() or fit.dispersion < 1e-3:
        raise HeatwardError(
            "the exposure's effect cannot be told from the season, a covariate or the counts "
            "themselves. Check the columns, or give fewer --knots."
        )
    return Dlnm(
        breaks,
        lag_basis,
        fit.coefficients[:size].reshape(-1, lag_basis.shape[1]),
        fit.covariance[:size, :size],
        fit.dispersion,
        len(rows),
    )


def _time(series: Series, design: Design) -> Callable[[Ints], Floats]:
    """Season and trend: one spline through the years, or one through each season."""
    days = series.days.astype(float)

    def breaks(listed: Floats, df: int) -> Floats:
        return np.quantile(listed, np.linspace(0, 1, max(df, 1) + 1))

    if (seasons := series.seasons) is None:
        years = date_column(series.days[series.listed]).dt.year().n_unique()
        through_years = breaks(days[series.listed], design.season_df * years)
        return lambda rows: natural_splines(days[rows], through_years)
    numbers, lengths = np.unique(seasons[series.listed], return_counts=True)
    by_season = {
        number: breaks(days[series.listed & (seasons == number)], round(design.season_df * share))
        for number, share in zip(numbers, lengths / lengths.max(), strict=True)
    }
    return lambda rows: np.hstack(
        [
            natural_splines(days[rows].clip(own[0], own[-1]), own)
            * (seasons[rows] == number)[:, None]
            if own[-1] > own[0]
            else (seasons[rows] == number)[:, None]
            for number, own in by_season.items()
        ]
    )
