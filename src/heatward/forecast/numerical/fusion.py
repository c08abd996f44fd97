"""Replay each site's past forecasts against its observations, to get today's guidance."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from heatward.arrays import Floats, Ints, trailing_mean, zero_filled
from heatward.forecast.climate import Climate
from heatward.forecast.models.auto import Auto
from heatward.forecast.numerical.correction import latest_error, learn_weights, running_bias
from heatward.forecast.numerical.guidance import Guidance, in_degrees
from heatward.forecast.numerical.selection import (
    Selected,
    implied,
    observed_ahead,
    select,
)
from heatward.forecast.regression import LEAD, LEADS
from heatward.forecast.site import History
from heatward.risk.levels import UNKNOWN
from heatward.risk.schemes import HUMID_INDICES
from heatward.weather.days import season_slot
from heatward.weather.runs import Runs

LEARNING_DAYS = 1100
SITES_AT_ONCE = 50
COLDEST_ANOMALY = 7.0


def with_guidance(
    model: Auto, histories: Sequence[History], runs: Mapping[str, Runs], first: int
) -> list[History]:
    """Attach guidance for every as_of from `first` to the end of each history."""
    usable = {
        history.name: own
        for history in histories
        if history.name in runs
        and len(
            (
                own := runs[history.name].between(first - LEARNING_DAYS, history.record.last + 1)
            ).issued
        )
        and np.isfinite(own.values["tmax"]).any()
    }
    ordered = sorted(histories, key=lambda history: history.name)
    guidance: dict[str, Guidance] = {}
    for start in range(0, len(ordered), SITES_AT_ONCE):
        if served := [h for h in ordered[start : start + SITES_AT_ONCE] if h.name in usable]:
            guidance |= _guide(model, served, usable, first)
    return [replace(history, guidance=guidance.get(history.name)) for history in histories]


@dataclass(frozen=True)
class _Alone:
    """The history's own forecast of one variable, in °C, [as_of, day - 1]."""

    centre: Floats
    spread: Floats
    usual: Floats
    warmth: Floats


def _from_history(model: Auto, history: History, as_of: Ints, needed: Ints) -> dict[str, _Alone]:
    lags = history.lags(as_of)
    made: dict[str, Floats] = {}
    lag = lags.clip(0)
    for fit, rows in model.fits(history, as_of[needed]) if len(needed) else ():
        rows = needed[rows]
        day = np.minimum(LEAD - 1 + lag[rows, None], LEADS - 1)
        for _, _, outlook in model.unrefined(history, fit, (as_of - lag)[rows]):
            alone = made.setdefault(outlook.variable, np.full((4, len(as_of), LEADS), np.nan))
            arrays = [
                *in_degrees(outlook.blinded(lags[rows] == UNKNOWN)),
                fit.climate.usual(outlook.variable, outlook.days),
                fit.climate.warmth[season_slot(outlook.days)],
            ]
            alone[:, rows] = [np.take_along_axis(array, day, axis=1) for array in arrays]
    return {name: _Alone(*arrays) for name, arrays in made.items()}


def _guide(
    model: Auto, histories: Sequence[History], runs: Mapping[str, Runs], first: int
) -> dict[str, Guidance]:
    start = min(first, *(int(runs[history.name].issued[0]) - 1 for history in histories))
    as_of = np.arange(start, max(history.record.last for history in histories) + 1)
    selected = [
        select(_plausible(runs[history.name], model.state[history.name].fit.climate), as_of)
        for history in histories
    ]
    reached = np.array([np.isfinite(each.values["tmax"]) for each in selected])
    days = int(np.flatnonzero(reached.any(axis=(0, 1))).max(initial=0)) + 1
    records = [history.record.between(start, int(as_of[-1])) for history in histories]
    alone = [
        _from_history(model, history, as_of, np.flatnonzero(own.any(axis=1)))
        for history, own in zip(histories, reached, strict=True)
    ]

    def forecast(name: str) -> Floats:
        return np.array([each.values[name][:, :days] for each in selected])

    def observed(name: str) -> Floats:
        return np.array([observed_ahead(record[name], days) for record in records])

    weather = {name: forecast(name) for name in ("tmax", "tmin", "tmean", "dewpoint", "rh")}
    for name in ("tmax", "tmin"):
        weather[name] += running_bias(weather[name], observed(name))
    ranges = [
        np.nanmedian(np.r_[history.site.tail["tmax"] - history.site.tail["tmin"], 9])
        for history in histories
    ]
    variables = [
        implied(
            history, as_of, {name: table[site] for name, table in weather.items()}, ranges[site]
        )
        for site, history in enumerate(histories)
    ]
    context = [
        _departure(forecast("rh")) / 15,
        _departure(forecast("wind")) / 2,
        _departure(forecast("tmax") - forecast("tmin")) / 3,
    ]
    lead = np.array([each.lead[:, :days] for each in selected])

    results: list[dict[str, tuple[Floats, Floats, Floats]]] = [{} for _ in histories]
    for name in sorted({name for own in alone for name in own}):
        absent = _Alone(*np.full((4, len(as_of), LEADS), np.nan))
        centre, spread, usual, warmth = (
            np.array([getattr(own.get(name, absent), part)[:, :days] for own in alone])
            for part in ("centre", "spread", "usual", "warmth")
        )
        said, came = np.array([own[name] for own in variables]), observed(name)
        if name not in ("tmax", "tmin"):
            said += running_bias(said, came)
        others = [
            latest_error(said, came) / spread * 0.7 ** np.arange(days),
            (centre - usual) / spread,
            *context,
        ]
        inputs = np.stack(
            [(said - centre) / spread, *(zero_filled(each).clip(-4, 4) for each in others)], axis=-1
        )
        fused = learn_weights(
            inputs,
            (came - centre) / spread,
            lead,
            forecast("spread"),
            warmth,
            np.full(len(histories), float(name in HUMID_INDICES)),
        )
        for site, own in enumerate(results):
            own[name] = (
                _padded(fused.shift[site] * spread[site], np.nan),
                _padded(fused.variance[site], 1),
                _padded(fused.trust[site], 0),
            )
    return {
        history.name: _guidance(
            runs[history.name].source, start, each, own, history.site.thresholds.variable
        )
        for history, each, own in zip(histories, selected, results, strict=True)
        if history.site.thresholds.variable in own
    }


def _plausible(runs: Runs, climate: Climate) -> Runs:
    """Zeros from a broken feed must not clear a heatwave before its errors have been learned."""
    days = runs.issued[:, None] + np.arange(runs.values["tmax"].shape[1])
    spread = climate.spread[climate.variables.index("tmax"), season_slot(days)]
    absurd = runs.values["tmax"] < climate.usual("tmax", days) - COLDEST_ANOMALY * spread
    return replace(
        runs, values=runs.values | {"tmax": np.where(absurd, np.nan, runs.values["tmax"])}
    )


def _guidance(
    source: str,
    first: int,
    selected: Selected,
    results: dict[str, tuple[Floats, Floats, Floats]],
    main: str,
) -> Guidance:
    shift, variance = ({name: arrays[part] for name, arrays in results.items()} for part in (0, 1))
    return Guidance(
        source,
        first,
        shift,
        variance,
        selected.values["tmax"],
        selected.age,
        results[main][2] > 0.5,
    )


def _departure(values: Floats) -> Floats:
    """From the same forecast's own last weeks."""
    return values - trailing_mean(values.swapaxes(1, 2), 30).swapaxes(1, 2)


def _padded(values: Floats, fill: float) -> Floats:
    return np.pad(values, ((0, 0), (0, LEADS - values.shape[1])), constant_values=fill)
