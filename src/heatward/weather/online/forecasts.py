"""Open-Meteo's forecasts for a place. Every run is kept, to learn from."""

import logging
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from heatward.errors import HeatwardError, UnavailableError
from heatward.weather.days import yesterday
from heatward.weather.forecast_files import forecast_rows
from heatward.weather.formats.open_meteo import response_table
from heatward.weather.online.cache import Entry
from heatward.weather.online.settings import Online
from heatward.weather.options import ReadOptions
from heatward.weather.record import Place
from heatward.weather.runs import Runs

log = logging.getLogger(__name__)
SOURCE = "Open-Meteo"
HOURLY = ("temperature_2m", "dew_point_2m")
SINGLE_RUN_LEADS = 8  # later days come from the ensemble, whose mean is better there
EARLIER_RUNS = ",".join(f"{name}_previous_day{lead}" for name in HOURLY for lead in range(1, 8))


@dataclass(frozen=True)
class Kept:
    runs: Runs | None = None
    has_earlier_runs: bool = False
    complete_on: int = 0


def fetch_runs(place: Place, *, refresh: bool = True) -> Runs | None:
    """All runs so far. With `refresh`, today's is fetched; a failure is only reported."""
    online = Online.from_environment()
    entry, today = (
        Entry.of(online, "forecast", f"{place.lat},{place.lon} {place.timezone}"),
        yesterday(place.timezone) + 1,
    )
    kept = entry.load(Kept) or Kept()
    if refresh and kept.complete_on != today:
        with entry.locked():
            kept = entry.load(Kept) or Kept()
            if kept.complete_on != today:
                entry.save(kept := _refreshed(kept, place, online, today))
    return kept.runs


def _refreshed(kept: Kept, place: Place, online: Online, today: int) -> Kept:
    def ask(api: str, **parameters: Any) -> Runs | None:
        try:
            return _download(online, api, place, today, parameters)
        except HeatwardError as error:
            log.warning("%s Going on without it.", error)
            return None

    # A day in the past is asked for because, east of Greenwich, today began in yesterday's GMT.
    single = ask(
        "forecast", hourly=",".join(HOURLY), past_days=1, forecast_days=SINGLE_RUN_LEADS + 1
    )
    ensemble = ask(
        "ensemble", hourly=",".join(HOURLY), models="ncep_gefs05", past_days=1, forecast_days=35
    )
    earlier = (
        None
        if kept.has_earlier_runs
        else ask("previous_runs", hourly=EARLIER_RUNS, past_days=92, forecast_days=1)
    )
    runs = None
    for newer in (earlier and earlier.between(0, today - 1), kept.runs, ensemble, single):
        runs = runs.updated_by(newer) if runs and newer else runs or newer
    return replace(
        kept,
        runs=runs,
        has_earlier_runs=kept.has_earlier_runs or earlier is not None,
        complete_on=today if single and ensemble else 0,
    )


def _download(
    online: Online, api: str, place: Place, today: int, parameters: dict[str, Any]
) -> Runs:
    from heatward.weather.online.client import get, unusable

    answer = get(online, api, latitude=place.lat, longitude=place.lon, timezone="GMT", **parameters)
    try:
        tables = forecast_rows(response_table(answer), ReadOptions(timezone=place.timezone), today)
        runs = Runs.from_rows(SOURCE, pl.concat((rows for _, rows in tables), how="diagonal"))
    except (ValueError, TypeError, AttributeError) as error:
        raise unusable(api, error) from None
    if np.isnan(runs.values["tmax"]).all():
        raise UnavailableError(f"Open-Meteo's {api} service sent no temperatures.")
    return runs
