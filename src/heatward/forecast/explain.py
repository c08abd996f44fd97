"""What a warning adds to its chances: the peak, the reason, the caveats and the advice."""

from typing import Any

import numpy as np
import polars as pl

from heatward.forecast.engine import Engine, SiteForecast
from heatward.forecast.excess import EXCESS_COLUMNS
from heatward.forecast.notes import data_notes, forecasts_used, scheme_notes
from heatward.forecast.reasons import reason_for
from heatward.risk.levels import HORIZONS, UNKNOWN
from heatward.risk.schemes import HUMID_INDICES, Scheme
from heatward.texts import Texts
from heatward.weather.days import to_date

DETAIL_COLUMNS: dict[str, Any] = {
    "usual_chance": pl.Float64,
    "peak_date": pl.Date,
    "index": pl.String,
    **dict.fromkeys(["threshold1", "threshold2", "threshold3"], pl.Float64),
    "hot_nights": pl.Int64,
    "cma_level": pl.Int64,
    "shows_cma": pl.Boolean,
    "last_observed": pl.Date,
    **dict.fromkeys(["reason", "notes", "forecasts", "advice", "model", "scheme"], pl.String),
    "simulated": pl.Boolean,
    **dict.fromkeys(EXCESS_COLUMNS, pl.Float64),
    "estimate": pl.String,
}


def explain(forecast: SiteForecast, engine: Engine, text: Texts) -> list[dict[str, Any]]:
    """One set of details for each horizon, for a forecast from a single as_of."""
    history, as_of = forecast.history, int(forecast.as_of[0])
    thresholds, daily = (
        history.site.thresholds,
        {k: v[0] for k, v in forecast.prediction.daily.items()},
    )
    observed = history.record.days[np.isfinite(history.variable)]
    notes = data_notes(forecast, engine.scheme.index in HUMID_INDICES, text)
    scheme = engine.scheme.for_site(history.name)
    notes += scheme_notes(scheme, as_of, text)
    usual_chances = history.usual(forecast.as_of)[0, :, 0].tolist()
    shared = {
        "index": thresholds.index,
        **{f"threshold{n}": round(float(value), 4) for n, value in enumerate(thresholds.values, 1)},
        "last_observed": to_date(observed[-1]) if len(observed) else None,
        "notes": text.join(notes + engine.model.notes(text)) or None,
        "forecasts": forecasts_used(forecast, text),
    }
    rows = []
    for number, horizon in enumerate(HORIZONS):
        level = int(forecast.prediction.levels[0, number])
        usual = usual_chances[number]
        peak = nights = None
        if (
            level != UNKNOWN
            and "expected" in daily
            and np.isfinite(daily["expected"][horizon.days]).all()
        ):
            # Where heat is out of reach on every day, the warmest expected day is the peak.
            ranking = daily["heat_chance"].round(3) + 1e-6 * daily["expected"]
            peak = horizon.first + int(ranking[horizon.days].argmax())
            if "hot_night_chance" in daily:
                nights = int(daily["hot_night_chance"][horizon.days].sum() + 0.5)
        details = {
            "usual_chance": None if np.isnan(usual) else round(usual, 4),
            "peak_date": None if peak is None else to_date(as_of + peak),
            "hot_nights": nights,
            "reason": reason_for(forecast, number, text),
            "advice": advice_for(level, number, nights, text),
        }
        rows.append(shared | details | _estimate(forecast, number, scheme, text))
    return rows


def _estimate(forecast: SiteForecast, horizon: int, scheme: Scheme, text: Texts) -> dict[str, Any]:
    excess = forecast.prediction.excess
    if excess is None or scheme.calibrated is None or np.isnan(excess[0, horizon]).any():
        return {}
    values = excess[0, horizon].round(2).tolist()
    mean, low, high = (f"{round(value, int(values[2] < 10)) + 0:,g}" for value in values)
    words = text("estimate", outcome=scheme.calibrated.outcome, mean=mean, low=low, high=high)
    return dict(zip(EXCESS_COLUMNS, values, strict=True)) | {"estimate": words}


def advice_for(level: int, horizon: int, hot_nights: int | None, text: Texts) -> str:
    if level == UNKNOWN:
        steps = [text("advice.unknown")]
    elif level == 0:
        steps = [text("advice.normal")]
    else:
        steps = [
            text("advice.long")
            if horizon == 2
            else text(f"advice.{HORIZONS[horizon].name}_{level}")
        ]
    if hot_nights and horizon < 2:
        steps.append(text("advice.hot_nights"))
    return text.join([*steps, text("official")])
