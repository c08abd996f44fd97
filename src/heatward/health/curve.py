"""Relative risk against exposure, with its uncertainty."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from heatward.arrays import Floats
from heatward.health.splines import b_splines

Z95 = NormalDist().inv_cdf(0.975)
DEGREE = 2
# Where cases are almost absent, limits may be too wide for a float.
_LARGEST_LOG = 50


def exposure_basis(exposure: Floats, breaks: Floats) -> Floats:
    return b_splines(exposure, breaks, DEGREE)[:, 1:]


def ratio(log_ratio: Floats) -> Floats:
    bounded = np.clip(log_ratio, -_LARGEST_LOG, _LARGEST_LOG)
    return np.exp(bounded, out=bounded)


@dataclass(frozen=True)
class Curve:
    """The log of the risk is a spline of the exposure, with these coefficients."""

    breaks: Floats
    coefficients: Floats
    covariance: Floats

    def contrasts(self, exposure: Floats, reference: float) -> Floats:
        basis = exposure_basis(np.r_[reference, exposure], self.breaks)
        return basis[1:] - basis[0]

    def errors(self, contrasts: Floats) -> Floats:
        return np.sqrt(np.maximum((contrasts @ self.covariance * contrasts).sum(axis=-1), 0))

    def risk(self, exposure: Floats, reference: float) -> Floats:
        """The relative risk, and its lower and upper 95 % limits."""
        contrasts = self.contrasts(exposure, reference)
        spread = np.array([[0], [-Z95], [Z95]]) * self.errors(contrasts)
        return ratio(contrasts @ self.coefficients + spread)

    def noise(self, count: int, seed: int) -> Floats:
        """[coefficient, draw]: errors that the coefficients might have."""
        strengths, directions = np.linalg.eigh(self.covariance)
        normal = np.random.default_rng(seed).standard_normal((len(strengths), count))
        # The symmetric root does not depend on how the directions happen to be signed.
        return directions * np.sqrt(strengths.clip(0)) @ directions.T @ normal
