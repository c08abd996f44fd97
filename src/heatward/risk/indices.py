"""The daily indices that levels are set on."""

from dataclasses import replace

import numpy as np

from heatward.arrays import Floats, constant, is_absent, shifted, trailing_mean
from heatward.risk.heat_index import dewpoint_c, heat_index_c, relative_humidity
from heatward.weather.days import DAYS_PER_YEAR
from heatward.weather.record import Record

EHF_DAYS = 33


def with_indices(record: Record, humidity_fit: Floats | None) -> Record:
    """Add `heat_index`, `stress`, `midrange` and `humidity_estimated`; complete `tmean`.

    Days without humidity get it from `humidity_fit`. With no fit the site has no humidity at all,
    and heat index and stress stay NaN.
    """
    tmax, absent = record["tmax"], constant(np.nan, len(record))
    measured = measured_dewpoint(record)
    derived = {
        "tmean": _tmean(record),
        "dewpoint": measured,
        "midrange": _midrange(record),
        "heat_index": absent,
        "stress": absent,
        "humidity_estimated": constant(0, len(record)),
    }
    if humidity_fit is not None:
        dewpoint, estimated = measured, np.isnan(measured) & np.isfinite(tmax)
        if estimated.any():
            with_tmin, without = (
                (_humidity_inputs(record, use) @ fit)
                for use, fit in zip((True, False), humidity_fit, strict=True)
            )
            dewpoint = np.where(estimated, _filled(with_tmin, without), measured)
            derived["humidity_estimated"] = estimated.astype(float)
        heat_index = heat_index_c(tmax, relative_humidity(tmax, dewpoint))
        derived |= {"heat_index": heat_index, "stress": np.maximum(tmax, heat_index)}
    return replace(record, values=record.values | derived)


def _filled(values: Floats, others: Floats) -> Floats:
    return others if is_absent(values) else np.where(np.isnan(values), others, values)


def _midrange(record: Record) -> Floats:
    return record["tmin"] if is_absent(record["tmin"]) else (record["tmax"] + record["tmin"]) / 2


def _tmean(record: Record) -> Floats:
    return _filled(record["tmean"], _midrange(record))


def measured_dewpoint(record: Record) -> Floats:
    """From the dew point, else from mean humidity at the mean temperature: never at tmax."""
    if is_absent(record["rh"]):
        return record["dewpoint"]
    return _filled(record["dewpoint"], dewpoint_c(_tmean(record), record["rh"]))


def fit_humidity(record: Record) -> Floats | None:
    """Regress the dew point on temperature and season, with tmin and without it."""
    dewpoint = measured_dewpoint(record)
    if is_absent(dewpoint) or not np.isfinite(dewpoint + record["tmax"]).any():
        return None
    # With few days to go on, assume moist air (dew point near tmin), which errs towards warning.
    priors = np.zeros((2, 10))
    priors[0, :3], priors[1, :3] = (-1, 0, 1), (-9, 1, 0)
    hot = record["tmax"] >= np.nanquantile(record["tmax"], 0.75)
    fits = []
    for use_tmin, prior in zip((True, False), priors, strict=True):
        inputs = _humidity_inputs(record, use_tmin)
        error = dewpoint - inputs @ prior
        known = np.isfinite(error)
        weighted = inputs[known].T * np.where(hot[known], 1, 0.1)
        penalty = np.diag([0.1, 300, 300, 3, 3, 3, 3, 1000, 1000, 1000])
        fits.append(
            prior + np.linalg.solve(weighted @ inputs[known] + penalty, weighted @ error[known])
        )
    return np.array(fits)


def _humidity_inputs(record: Record, use_tmin: bool) -> Floats:
    angle = 2 * np.pi * record.days / DAYS_PER_YEAR
    sine, cosine, tmax = np.sin(angle), np.cos(angle), record["tmax"]
    tmin = record["tmin"] if use_tmin else np.zeros(len(record))
    moisture = tmin if use_tmin else tmax
    season = [sine, cosine, sine * cosine, sine**2 - 0.5, sine * moisture, cosine * moisture]
    return np.array([np.ones(len(record)), tmax, tmin, *season, np.maximum(tmax - 30, 0)]).T


def excess_heat_factor(midrange: Floats, t95: float) -> Floats:
    """Nairn and Fawcett's EHF for the three days ending on each day, along the last axis."""
    recent = trailing_mean(midrange, 3, at_least=3)
    month_before = shifted(trailing_mean(midrange, 30, at_least=15), 3)
    return (recent - t95) * np.maximum(1, recent - month_before)
