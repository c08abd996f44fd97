"""From daily distributions to the chance of each level in each horizon, for every scheme.

Sample paths join the days through a Gaussian copula. The paths that reach a threshold on a day
are held as a set of bits, so "on any day" is an OR and "three days running" an AND.
"""

from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from heatward.arrays import Floats, Ints
from heatward.forecast.outlook import Outlook
from heatward.forecast.regression import LEADS
from heatward.forecast.site import History
from heatward.risk.indices import EHF_DAYS
from heatward.risk.levels import HORIZONS, in_runs

PATHS = 1024
EHF_PATHS = 256  # EHF needs each path's values, which costs more than its bits
ORIGINS_AT_ONCE = 512
FEW_ORIGINS = 8  # for more, a table of every set pays for itself
Bits = NDArray[np.uint64]
_EVERY_PATH = np.uint64(2**64 - 1)


@cache
def _noise(seed: int, paths: int) -> Floats:
    """Mirrored and whitened, so that a few paths have exactly the right mean and covariance."""
    half = np.random.default_rng(seed).standard_normal((paths // 2, LEADS))
    whitened = np.linalg.qr(half)[0].T * np.sqrt(len(half))
    return np.hstack([whitened, -whitened])


class Paths:
    def __init__(self, history: History, correlation: Floats, seed: int) -> None:
        self.history, self.thresholds = history, history.site.thresholds
        self.count = EHF_PATHS if self.thresholds.index == "ehf" else PATHS
        self._correlation, self._seed = correlation, seed

    @cached_property
    def _coolness(self) -> Floats:
        """[lead, path]."""
        root = np.linalg.cholesky(self._correlation + 1e-4 * np.eye(LEADS))
        return -root @ _noise(self._seed, self.count)

    @cached_property
    def _sorted(self) -> Floats:
        return np.c_[np.sort(self._coolness, axis=1), np.full(LEADS, np.inf)]

    @cached_property
    def _every_set(self) -> Bits:
        single = np.zeros((LEADS, self.count + 1, self.count // 64), np.uint64)
        word, bit = np.divmod(np.argsort(self._coolness, axis=1).astype(np.uint64), 64)
        single[np.arange(LEADS)[:, None], np.arange(1, self.count + 1), word] = np.uint64(1) << bit
        return single.cumsum(axis=1, out=single).reshape(-1, self.count // 64)

    def _hottest(self, counts: Ints) -> Bits:
        """[lead, origin, word]: the sets of each lead's `counts[origin, lead]` hottest paths."""
        position = (counts + np.arange(LEADS) * (self.count + 1)).T
        if len(counts) > FEW_ORIGINS:
            return self._every_set.take(position, axis=0)
        hot = self._coolness[:, None] < self._sorted.take(position)[..., None]
        return np.packbits(hot, axis=2, bitorder="little").view(np.uint64)

    def chances(self, outlook: Outlook, lags: Ints) -> Floats:
        """[origin, horizon, level - 1]: that level or worse, for as_of `lags` after the origin."""
        chances = np.zeros((len(lags), len(HORIZONS), 3))
        ehf = self.thresholds.index == "ehf"
        starts = [self.thresholds.ehf_t95_c] if ehf else self.thresholds.values
        hot_paths = [
            (outlook.chance_of_reaching(start) * self.count + 0.5).astype(np.intp)
            for start in starts
        ]
        possible = hot_paths[0].any(axis=1)
        if ehf:
            possible |= (self._past(outlook.origins, 2) > starts[0]).any(axis=1)
        for lag in np.flatnonzero(np.bincount(lags)):
            candidates = np.flatnonzero(possible & (lags == lag))
            for first in range(0, len(candidates), ORIGINS_AT_ONCE):
                rows = candidates[first : first + ORIGINS_AT_ONCE]
                reached = (
                    self._reached_ehf(outlook[rows])
                    if ehf
                    else self._reached(outlook.origins[rows], [n[rows] for n in hot_paths])
                )
                chances[rows] = self._by_horizon(reached, int(lag))
        return chances

    def ranks(self) -> Floats:
        """[path, lead]: the chance of a cooler day than that path's."""
        return 1 - (self._coolness.argsort(axis=1).argsort(axis=1).T + 0.5) / self.count

    def _past(self, origins: Ints, days: int) -> Floats:
        wanted = origins[:, None] + np.arange(1 - days, 1)
        span = self.history.record.between(int(wanted.min()), int(wanted.max()))
        return span[self.thresholds.variable][wanted - span.first]

    def _reached(self, origins: Ints, hot_paths: list[Ints]) -> list[Bits]:
        """By level, [day, origin, word], from the earliest observed day that a run may include."""
        reached = []
        for start, run, count in zip(
            self.thresholds.values, self.thresholds.run_days, hot_paths, strict=True
        ):
            bits = self._hottest(count)
            if run > 1:
                # A missing day counts as hot: a gap must not break a run into an all-clear.
                past = np.where(start > self._past(origins, run - 1).T, np.uint64(0), _EVERY_PATH)
                bits = np.concatenate([np.repeat(past[..., None], bits.shape[2], axis=2), bits])
            reached.append(bits)
        return reached

    def _reached_ehf(self, outlook: Outlook) -> list[Bits]:
        past = self._past(outlook.origins, EHF_DAYS + max(self.thresholds.run_days))
        days = outlook.origins[:, None] + np.arange(1 - past.shape[1], 1)
        stand_in = outlook.climate.usual(outlook.variable, days)
        stand_in[:, -3:] = np.where(np.isnan(past[:, -1:]), stand_in[:, -3:], past[:, -1:])
        past = np.where(np.isnan(past), stand_in, past)
        future = outlook.quantile(self.ranks())
        paths = np.concatenate([np.broadcast_to(past, (self.count, *past.shape)), future], axis=2)
        index = self.thresholds.index_of(paths).T
        return [
            np.packbits(np.ascontiguousarray(index[-(LEADS + run - 1) :] >= start), axis=2).view(
                np.uint64
            )
            for start, run in zip(self.thresholds.values, self.thresholds.run_days, strict=True)
        ]

    def _by_horizon(self, reached: list[Bits], lag: int) -> Floats:
        hits = np.array(
            [
                [np.bitwise_or.reduce(days[horizon.days], axis=0) for horizon in HORIZONS]
                for bits, run in zip(reached, self.thresholds.run_days, strict=True)
                for days in [in_runs(bits.T, run).T[run - 1 + lag :]]
            ]
        )
        hits[1] |= hits[2]
        hits[0] |= hits[1]
        return np.bitwise_count(hits).sum(axis=3).T / self.count
