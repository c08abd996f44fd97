"""Why a level was issued, or could not be, in one sentence."""

import numpy as np

from heatward.forecast.engine import SiteForecast
from heatward.forecast.site import MAX_LAG, History
from heatward.risk.levels import HORIZONS, UNKNOWN
from heatward.risk.thresholds import Thresholds
from heatward.texts import Texts
from heatward.weather.days import to_date


def reason_for(forecast: SiteForecast, horizon: int, text: Texts) -> str:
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


def _yellow_start(thresholds: Thresholds, text: Texts) -> str:
    if thresholds.index == "ehf":
        return text("reason.ehf_start", value=thresholds.ehf_t95_c)
    rule = "reason.run_start" if thresholds.run_days[0] > 1 else "reason.start"
    return text(rule, value=thresholds.values[0], days=thresholds.run_days[0])


def _why_unknown(history: History, as_of: int, text: Texts) -> str:
    observed = history.record.days[np.isfinite(history.variable)]
    if len(observed) == 0:
        return text("reason.thin", observed=0)
    if as_of - observed[-1] > MAX_LAG:
        return text(
            "reason.stale", date=to_date(observed[-1]).isoformat(), days=as_of - observed[-1]
        )
    return text("reason.thin", observed=(observed > as_of - 14).sum())
