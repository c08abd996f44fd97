"""What a warning must admit about its data and the forecasts behind it."""

import numpy as np

from heatward.forecast.engine import SiteForecast
from heatward.risk.heat_index import HIGHEST_TABULATED_C
from heatward.risk.levels import LAST_DAY, UNKNOWN, daily_levels, spells
from heatward.risk.schemes import Scheme
from heatward.texts import Texts
from heatward.weather.days import to_date
from heatward.weather.record import OPEN_METEO

SUSPECT_JUMP_C = 7.0
OLD_MODEL_DAYS = 730


def forecasts_used(forecast: SiteForecast, text: Texts) -> str:
    guidance, as_of = forecast.history.guidance, int(forecast.as_of[0])
    if (
        not guidance
        or (forecast.prediction.levels == UNKNOWN).all()
        or not (reached := guidance.reaches(forecast.as_of)[0, :LAST_DAY]).any()
    ):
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


def scheme_notes(scheme: Scheme, as_of: int, text: Texts) -> list[str]:
    if not (about := scheme.calibrated):
        return []
    notes = [text("note.simulated_scheme")] * about.simulated
    if about.last > as_of:
        notes.append(text("note.later_scheme", date=to_date(about.last).isoformat()))
    if scheme.region and "hottest_day" in scheme.region.basis:
        level = text.level(scheme.region.basis.index("hottest_day") + 1)
        notes.append(text("note.hottest_day", level=level))
    return notes


def data_notes(forecast: SiteForecast, humid_scheme: bool, text: Texts) -> list[str]:
    history, as_of, lag = forecast.history, int(forecast.as_of[0]), int(forecast.lags[0])
    thresholds, notes = history.site.thresholds, []
    if history.record.place.simulated:
        notes.append(text("note.simulated"))
    if history.record.place.provider == OPEN_METEO:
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
