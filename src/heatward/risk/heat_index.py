"""The US National Weather Service's heat index, and the humidity arithmetic it needs."""

import numpy as np

from heatward.arrays import Floats

# The NWS table ends at 137 °F; beyond it the polynomial only extrapolates.
HIGHEST_TABULATED_C = 58.3


def saturation_hpa(temp_c: Floats) -> Floats:
    """Magnus formula over water, with the WMO's constants."""
    return 6.112 * np.exp(17.62 * temp_c / (243.12 + temp_c))


def dewpoint_c(temp_c: Floats, rh: Floats) -> Floats:
    log_ratio = np.log(rh / 100) + 17.62 * temp_c / (243.12 + temp_c)
    return 243.12 * log_ratio / (17.62 - log_ratio)


def relative_humidity(temp_c: Floats, dew_c: Floats) -> Floats:
    return np.minimum(100 * saturation_hpa(dew_c) / saturation_hpa(temp_c), 100)


def heat_index_c(temp_c: Floats, rh: Floats) -> Floats:
    """The published equation with both adjustments; NaN only where an input is NaN.

    Source: https://www.wpc.ncep.noaa.gov/html/heatindex_equation.shtml
    """
    temp_f = temp_c * 1.8 + 32
    index_f = 0.5 * (temp_f + 61 + 1.2 * (temp_f - 68) + 0.094 * rh)
    hot = (index_f + temp_f) / 2 >= 80
    index_f[hot] = _rothfusz_f(temp_f[hot], rh[hot])
    return (index_f - 32) / 1.8


def _rothfusz_f(t: Floats, rh: Floats) -> Floats:
    constant = -42.379 + t * (2.04901523 - 0.00683783 * t)
    linear = 10.14333127 + t * (-0.22475541 + 0.00122874 * t)
    quadratic = -0.05481717 + t * (0.00085282 - 0.00000199 * t)
    dry = np.maximum(13 - rh, 0) / 4 * np.sqrt(np.maximum(1 - np.abs(t - 95) / 17, 0))
    humid = np.maximum(rh - 85, 0) / 10 * np.maximum(87 - t, 0) / 5
    return constant + rh * (linear + rh * quadratic) + (t >= 80) * (humid - dry)
