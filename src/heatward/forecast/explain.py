"""What a warning adds to its chances: the peak, the reason, the caveats and the advice."""

from typing import Any

import numpy as np
import polars as pl

from heatward.forecast.engine import SiteForecast
from heatward.forecast.site import History
from heatward.risk.heat_index import HIGHEST_TABULATED_C
from heatward.risk.levels import HORIZONS, LAST_DAY, UNKNOWN, daily_levels, spells
from heatward.risk.thresholds import Thresholds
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
}
SUSPECT_JUMP_C = 7.0
OLD_MODEL_DAYS = 730


def explain_refusal(cause: str, text: Texts) -> list[dict[str, Any]]:
    return [
        {"reason": text("reason.refused", cause=cause), "advice": _advice(UNKNOWN, 0, None, text)}
        for _ in HORIZONS
    ]


def explain(
    forecast: SiteForecast, humid_scheme: bool, model_notes: list[str], text: Texts
) -> list[dict[str, Any]]:
    """One set of details for each horizon, for a forecast from a single as_of."""
    history, as_of = forecast.history, int(forecast.as_of[0])
    thresholds, daily = (
        history.site.thresholds,
        {k: v[0] for k, v in forecast.prediction.daily.items()},
    )
    observed = history.record.days[np.isfinite(history.variable)]
    shared = {
        "index": thresholds.index,
        **{f"threshold{n}": round(float(value), 4) for n, value in enumerate(thresholds.values, 1)},
        "last_observed": to_date(observed[-1]) if len(observed) else None,
        "notes": text.join(_notes(forecast, humid_scheme, text) + model_notes) or None,
        "forecasts": _forecasts_used(forecast, text),
    }
    rows = []
    for number, horizon in enumerate(HORIZONS):
        level = int(forecast.prediction.levels[0, number])
        usual = float(history.usual(forecast.as_of)[0, number, 0])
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
            "reason": _reason(forecast, number, text),
            "advice": _advice(level, number, nights, text),
        }
        rows.append(shared | details)
    return rows


def _reason(forecast: SiteForecast, horizon: int, text: Texts) -> str:
    history, as_of, lag = forecast.history, int(forecast.as_of[0]), int(forecast.lags[0])
    if forecast.prediction.levels[0, horizon] == UNKNOWN:
        return (
            _why_unknown(history, as_of, text) if lag == UNKNOWN else text("reason.unseen_season")
        )
    days = HORIZONS[horizon].days
    if (
        history.guidance
        and (reached := history.guidance.reaches(forecast.as_of)[0, days]).any()
        and (horizon < 2 or lag == UNKNOWN)
    ):
        expected = np.where(reached, forecast.prediction.daily["expected"][0, days], np.nan)
        if np.isfinite(expected).any():
            peak, thresholds = int(np.nanargmax(expected)), history.site.thresholds
            date = text.date(to_date(as_of + HORIZONS[horizon].first + peak))
            return text(
                "reason.forecast",
                index=text(f"index.{thresholds.variable}"),
                value=expected[peak],
                date=date,
            ) + _yellow_start(thresholds, text)
    if lag == UNKNOWN:
        return text("note.forecast_alone")
    if horizon > 0:
        issued = max(forecast.prediction.levels[0, horizon] - 1, 0)
        chance = forecast.prediction.chances[0, horizon, issued]
        usual = history.usual(forecast.as_of)[0, horizon, issued]
        if np.isnan(usual):
            return text("reason.no_usual")
        side = "usual" if abs(chance - usual) < 0.08 else "above" if chance > usual else "below"
        return text(f"reason.{HORIZONS[horizon].name}_{side}")
    thresholds, daily = history.site.thresholds, forecast.prediction.daily
    latest = float(history.variable[as_of - lag - history.record.first])
    fact = text(
        "reason.latest",
        index=text(f"index.{thresholds.variable}"),
        value=latest,
        date=text.date(to_date(as_of - lag)),
    )
    if "usual" in daily and np.isfinite(departure := latest - daily["usual"][0, 0]):
        side = "usual" if abs(departure) < 1 else "above" if departure > 0 else "below"
        fact += text(f"reason.latest_{side}", by=abs(departure))
    return fact + _yellow_start(thresholds, text)


def _forecasts_used(forecast: SiteForecast, text: Texts) -> str:
    guidance, as_of = forecast.history.guidance, int(forecast.as_of[0])
    if not guidance or not (reached := guidance.reaches(forecast.as_of)[0, :LAST_DAY]).any():
        return text("forecasts.none")
    if (forecast.prediction.levels == UNKNOWN).all():
        return text("forecasts.none")
    ages = guidance.age[as_of - guidance.first, :LAST_DAY]
    runs = [
        text(
            "forecasts.run",
            source=guidance.source,
            date=to_date(as_of + 1 - age).isoformat(),
            age=age,
            last=np.flatnonzero(reached & (ages == age))[-1] + 1,
        )
        for age in np.unique(ages[reached])
    ]
    if not guidance.trusted[as_of - guidance.first, :LAST_DAY][reached][0]:
        runs.append(text("forecasts.distrusted"))
    return text.join(runs + [text("forecasts.unverified")] * bool(reached[8:].any()))


def _yellow_start(thresholds: Thresholds, text: Texts) -> str:
    if thresholds.index == "ehf":
        return text("reason.ehf_start", value=thresholds.ehf_t95_c)
    rule = "reason.run_start" if thresholds.run_days[0] > 1 else "reason.start"
    return text(rule, value=thresholds.values[0], days=thresholds.run_days[0])


def _why_unknown(history: History, as_of: int, text: Texts) -> str:
    observed = history.record.days[np.isfinite(history.variable)]
    if len(observed) == 0:
        return text("reason.thin", observed=0)
    if as_of - observed[-1] > 2:
        return text(
            "reason.stale", date=to_date(observed[-1]).isoformat(), days=as_of - observed[-1]
        )
    return text("reason.thin", observed=(observed > as_of - 14).sum())


def _notes(forecast: SiteForecast, humid_scheme: bool, text: Texts) -> list[str]:
    history, as_of, lag = forecast.history, int(forecast.as_of[0]), int(forecast.lags[0])
    thresholds, notes = history.site.thresholds, []
    if history.record.place.simulated:
        notes.append(text("note.simulated"))
    if history.record.place.provider == "open-meteo":
        notes.append(text("note.open-meteo"))
    if history.site.borrowed_from:
        notes.append(text("note.borrowed", reference=history.site.borrowed_from))
    if humid_scheme and thresholds.index == "tmax":
        notes.append(text("note.no_humidity"))
    if lag == UNKNOWN:
        warned = (forecast.prediction.levels != UNKNOWN).any()
        return notes + [text("note.forecast_alone")] * bool(warned)
    recent = history.record.between(as_of - lag - 59, as_of - lag)
    last_day = text.date(to_date(recent.last))
    if lag:
        notes.append(text("note.late", date=last_day))
    if gaps := int(np.isnan(recent[thresholds.variable][lag - 14 :]).sum()):
        notes.append(text("note.gaps", days=gaps + lag))
    if filled := int(np.nansum(recent["filled"][lag - 14 :])):
        notes.append(text("note.filled", days=filled))
    if humid_scheme and (estimated := int(np.nansum(recent["humidity_estimated"][lag - 14 :]))):
        notes.append(text("note.humidity_estimated", days=estimated))
    if (
        recent["tmax"][-1] > np.nanmax(recent["tmax"][-15:-1]) + SUSPECT_JUMP_C
        and recent["tmax"][-1] > 30
    ):
        notes.append(text("note.suspect", value=recent["tmax"][-1], date=last_day))
    if recent["heat_index"][-1] > HIGHEST_TABULATED_C:
        notes.append(text("note.beyond_table", date=last_day))
    running = spells(daily_levels(recent[thresholds.variable], thresholds))
    if running and running[-1][1] == len(recent) - 1:
        notes.append(text("note.spell", date=text.date(to_date(recent.first + running[-1][0]))))
    if recent["tmin"][-1] >= thresholds.hot_night_c:
        notes.append(text("note.hot_night", value=recent["tmin"][-1], date=last_day))
    if "attention" in forecast.prediction.daily:
        attention = forecast.prediction.daily["attention"][0]
        days = [
            f"{text.date(to_date(recent.last - back))} ({attention[back]:.0%})"
            for back in np.argsort(-attention)[:3]
        ]
        even = attention.max() < 1.25 * attention.mean()
        notes.append(
            text("note.even_attention", days=len(attention))
            if even
            else text("note.attention", days=", ".join(days))
        )
    if as_of - history.site.trained_to > OLD_MODEL_DAYS:
        notes.append(text("note.old_model", date=to_date(history.site.trained_to).isoformat()))
    return notes


def _advice(level: int, horizon: int, hot_nights: int | None, text: Texts) -> str:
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
