"""Which run speaks for each coming day, and what it implies for each of our variables."""

from dataclasses import dataclass

import numpy as np

from heatward.arrays import Floats, Ints, shifted
from heatward.forecast.regression import LEAD
from heatward.forecast.site import History
from heatward.risk.indices import with_indices
from heatward.weather.record import STORED, Record
from heatward.weather.runs import MAX_LEAD, Runs

OLDEST_RUN_DAYS = 7


@dataclass(frozen=True)
class Selected:
    """Arrays are [as_of, day - 1], NaN where no run issued in time reaches that day."""

    values: dict[str, Floats]
    lead: Ints
    age: Ints


def select(runs: Runs, as_of: Ints) -> Selected:
    """The newest run issued by the morning after as_of. Its age is 0 if issued that morning."""
    values = {name: np.full((len(as_of), len(LEAD)), np.nan) for name in runs.values}
    ages = np.zeros((len(as_of), len(LEAD)), int)
    for age in range(OLDEST_RUN_DAYS, -1, -1):
        run = np.searchsorted(runs.issued, as_of + 1 - age).clip(0, len(runs.issued) - 1)
        leads = np.s_[run, age : age + len(LEAD)]
        usable = (runs.issued[run] == as_of + 1 - age)[:, None] & np.isfinite(
            runs.values["tmax"][leads]
        )
        ages[usable] = age
        for name, table in runs.values.items():
            # An older run keeps what a newer one lacks, such as the tmin of a night already past.
            np.copyto(
                values[name],
                table[leads],
                where=usable & (np.isfinite(table[leads]) | (name == "spread")),
            )
    return Selected(values, np.minimum(LEAD - 1 + ages, MAX_LEAD), ages)


def implied(
    history: History, as_of: Ints, weather: dict[str, Floats], usual_range: float
) -> dict[str, Floats]:
    """Our variables from forecast weather. Humidity that it lacks comes from the site's own link
    of dew point to temperature and season, so a dry hot day need not mean a day of high stress.
    """
    columns = []
    for day in range(weather["tmax"].shape[1]):
        values = {
            name: weather[name][:, day] if name in weather else np.full(len(as_of), np.nan)
            for name in STORED
        }
        made = with_indices(
            Record("", int(as_of[0]) + day + 1, values), history.site.humidity_fit
        ).values
        middle = values["tmax"] - usual_range / 2
        columns.append(
            made
            | {
                name: np.where(np.isnan(made[name]), middle, made[name])
                for name in ("tmean", "midrange")
            }
        )
    return {name: np.stack([column[name] for column in columns], axis=1) for name in columns[0]}


def observed_ahead(series: Floats, days: int) -> Floats:
    """[as_of, day - 1]: what came."""
    return np.stack([shifted(series, -day) for day in range(1, days + 1)], axis=1)
