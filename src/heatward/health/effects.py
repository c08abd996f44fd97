"""What a region's curve says of heat: whether it harms, from where, and how much."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from heatward.arrays import Floats, trailing_mean
from heatward.health.curve import Curve, exposure_basis, ratio
from heatward.health.series import Series

DRAWS, TEST_DRAWS = 1000, 4000
FALSE_ALARM_CHANCE = 0.025
FIRST_DAYS = 4
GRID_STEP = 0.1
EXCESS_POINTS = 25
_HOT_PERCENTILES = [90, 95, 97.5, 99, 99.5]
_MILD_PERCENTILES = [1, 10, 25, 50, 60, 70, 75, 80, 85, 90, 95]


@dataclass(frozen=True)
class Effect:
    """`curve` is the risk over all lags, and `early` that over the first days."""

    series: Series
    curve: Curve
    early: Curve
    lags: int
    seed: int

    @cached_property
    def least_risk(self) -> float:
        """The least risky of percentiles 1 to 99."""
        candidates = np.percentile(self.series.exposures, np.arange(1, 100))
        return float(candidates[self.curve.risk(candidates, candidates[0])[0].argmin()])

    @property
    def hottest(self) -> float:
        return float(self.curve.breaks[-1])

    @cached_property
    def grid(self) -> Floats:
        """Every tenth of a degree that was observed, both ends, and the exposure of least risk."""
        coldest = self.curve.breaks[0]
        steps = np.arange(np.ceil(coldest / GRID_STEP), self.hottest / GRID_STEP) * GRID_STEP
        exact = np.array([coldest, self.least_risk, self.hottest])
        return np.union1d(steps[np.abs(steps[:, None] - exact).min(axis=1) > 1e-4].round(6), exact)

    def risk(self, exposure: Floats) -> Floats:
        return self.curve.risk(exposure, self.least_risk)

    @cached_property
    def p_value(self) -> float:
        """For a rise with heat over all lags or in the first days, allowing for the two tests.

        Heat strikes within days, and three weeks of noise can hide that.
        """
        return min(2 * self._p_over_all_lags, 2 * self._chance_of_rise(self.early), 1)

    @property
    def is_clear_only_early(self) -> bool:
        return self.is_shown and self._p_over_all_lags >= FALSE_ALARM_CHANCE

    @cached_property
    def _p_over_all_lags(self) -> float:
        return self._chance_of_rise(self.curve)

    def _chance_of_rise(self, curve: Curve) -> float:
        """Were heat harmless, the chance of so clear a rise from some milder day to some hot one.

        The least risk is found in the same data, so the limits against it alone would flatter.
        """
        hot = np.percentile(self.series.exposures, _HOT_PERCENTILES)
        mild = np.percentile(self.series.exposures, _MILD_PERCENTILES)
        rises = exposure_basis(hot, curve.breaks)[:, None] - exposure_basis(mild, curve.breaks)
        rises = rises[hot[:, None] > mild]
        rises /= curve.errors(rises)[:, None]
        by_chance = (rises @ curve.noise(TEST_DRAWS, self.seed)).max(axis=0)
        clearest = (rises @ curve.coefficients).max()
        return float(((by_chance >= clearest).sum() + 1) / (len(by_chance) + 1))

    @property
    def is_shown(self) -> bool:
        return (
            self.p_value < FALSE_ALARM_CHANCE
            and float(self._attributable(self.curve.coefficients)) > 0
        )

    @cached_property
    def _draws(self) -> Floats:
        """The estimate, then coefficients that might be the true ones."""
        noise = np.pad(self.curve.noise(DRAWS, self.seed), ((0, 0), (1, 0)))
        return self.curve.coefficients[:, None] + noise

    def _heat_contrasts(self, exposure: Floats) -> Floats:
        """Cold does not count."""
        return self.curve.contrasts(np.maximum(exposure, self.least_risk), self.least_risk)

    def _heat_risks(self, exposure: Floats) -> Floats:
        return ratio(self._heat_contrasts(exposure) @ self._draws)

    @cached_property
    def attributable(self) -> Floats:
        """Cases that days above the least risk caused over their lags, with 95 % limits."""
        return _with_limits(self._attributable(self._draws))

    def _attributable(self, coefficients: Floats) -> Floats:
        series = self.series
        padded = np.r_[series.counts, np.full(self.lags, np.nan)]
        following = trailing_mean(padded, self.lags + 1)[self.lags :]
        hot = series.observed & (series.exposure > self.least_risk)
        exposures, alike = np.unique(series.exposure[hot], return_inverse=True)
        cases = np.bincount(alike, following[hot])
        return cases.sum() - cases @ ratio(-self._heat_contrasts(exposures) @ coefficients)

    @cached_property
    def heat_cases(self) -> Floats:
        """The part of each day's own cases that the curve puts down to heat."""
        series, cases = self.series, np.zeros(len(self.series.days))
        hot = series.observed & (series.exposure > self.least_risk)
        cases[hot] = series.counts[hot] * (1 - 1 / self.risk(series.exposure[hot])[0]).clip(0)
        return cases

    def excess(self) -> Floats:
        """Exposures from the least risk up, and the extra cases of such a day, with limits."""
        series, exposure = self.series, np.linspace(self.least_risk, self.hottest, EXCESS_POINTS)
        at_risk = self._heat_risks(series.exposure[series.summer]).sum(axis=0)
        without_heat = series.counts[series.summer].sum() / at_risk
        excess = _with_limits((self._heat_risks(exposure) - 1) * without_heat)
        # A curve may dip over its last few days, but a hotter day must never look safer.
        excess[::2] = np.maximum.accumulate(excess[::2], axis=1)
        return np.vstack([exposure, excess])


def _with_limits(draws: Floats) -> Floats:
    return np.array([draws[..., 0], *np.quantile(draws[..., 1:], [0.025, 0.975], axis=-1)])
