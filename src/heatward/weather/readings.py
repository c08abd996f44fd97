"""Readings within a day become local days."""

from collections import Counter

import numpy as np
import polars as pl

from heatward.arrays import Bools, Floats, Ints, zero_filled
from heatward.errors import HeatwardError
from heatward.tables.times import DAY, Stamps
from heatward.weather.quality import POSSIBLE
from heatward.weather.record import Place

HOUR = 3600
# A day has a value only if no long gap touches these hours.
AFTERNOON, DAWN, WHOLE_DAY = (13, 16), (4, 6), (3, 21)
SPIKE_C = 12.0
FEWEST_READINGS_WHEN_STUCK = 8


def within_days(stamps: Stamps) -> bool:
    steps = np.abs(np.diff(stamps.seconds[:10_000]))
    return bool(((steps > 0) & (steps < DAY / 2)).any())


def solar_hours(lon: float) -> int:
    """How far the sun's time is ahead of UTC."""
    return round(((lon + 180) % 360 - 180) / 15)


def local_seconds(stamps: Stamps, place: Place) -> Ints:
    """By the site's time zone; else as written, unless that is UTC; else by the sun."""
    if stamps.utc_offset is None or (place.timezone is None and np.any(stamps.utc_offset)):
        return stamps.seconds
    if place.timezone:
        instants = pl.Series((stamps.seconds - stamps.utc_offset) * 1000).cast(
            pl.Datetime("ms", "UTC")
        )
        return (
            instants.dt.convert_time_zone(place.timezone)
            .dt.replace_time_zone(None)
            .dt.epoch("s")
            .to_numpy()
        )
    if place.lon is None:
        raise HeatwardError(
            "its readings are stamped in UTC, and it says nothing of where they were taken. Give "
            "--timezone, such as Asia/Shanghai."
        )
    return stamps.seconds + solar_hours(place.lon) * HOUR


def to_days(
    seconds: Ints, readings: dict[str, Floats], dropped: Counter[str]
) -> tuple[Ints, dict[str, Floats]]:
    """Each day that has a reading, and its values. `seconds` are local, in any order."""
    steps = np.diff(seconds)
    if len(steps) and steps.min() <= 0:
        rows = pl.DataFrame({"seconds": seconds, **readings}).unique().sort(pl.all())
        dropped["repeated readings merged"] += len(seconds) - len(rows)
        seconds, readings = (
            rows["seconds"].to_numpy(),
            {name: rows[name].to_numpy() for name in readings},
        )
        steps = np.diff(seconds)
    day_of_reading = seconds // DAY
    starts = np.flatnonzero(np.r_[True, day_of_reading[1:] != day_of_reading[:-1]])
    days, counts = day_of_reading[starts], np.diff(starts, append=len(seconds))
    early = np.sort(steps[:1000])
    usual_step = int(early[len(early) // 2]) if len(early) else DAY
    longest_gap = min(max(usual_step, 3 * HOUR), 6 * HOUR) + HOUR // 6

    daily = {}
    for name, values in readings.items():
        values = _checked(name, values, steps, day_of_reading, dropped)
        known = ~np.isnan(values)
        gapless = known.all()
        gaps = _Gaps(seconds if gapless else seconds[known], steps if gapless else None, days)
        count = counts if gapless else np.add.reduceat(known, starts, dtype=np.int32)
        mean = np.add.reduceat(values if gapless else zero_filled(values), starts) / np.where(
            count, count, np.nan
        )
        whole = gaps.spare(WHOLE_DAY, 6 * HOUR)
        if name == "temp":
            highest, lowest = np.fmax.reduceat(values, starts), np.fmin.reduceat(values, starts)
            alive = (highest > lowest) | (count < FEWEST_READINGS_WHEN_STUCK)
            afternoon = gaps.spare(AFTERNOON, longest_gap)
            dropped["days of a stuck thermometer blanked"] += int((~alive).sum())
            dropped["days without their afternoon have no tmax"] += int((~afternoon).sum())
            daily["tmax"] = np.where(alive & afternoon, highest, np.nan)
            daily["tmin"] = np.where(alive & gaps.spare(DAWN, longest_gap), lowest, np.nan)
            daily["tmean"] = np.where(alive & whole, mean.round(2), np.nan)
        elif name == "precip":
            # Rain is stamped at the end of the step in which it fell.
            total = np.bincount(
                np.searchsorted(days, (seconds - 1) // DAY, "right"),
                zero_filled(values),
                len(days) + 1,
            )[1:]
            daily[name] = np.where(
                gaps.spare((1, 23), min(usual_step, HOUR)), total.round(2), np.nan
            )
        elif name == "filled":
            daily[name] = np.fmax.reduceat(values, starts)
        else:  # the dew point barely follows the sun, so part of a day will do for it
            daily[name] = np.where(whole | (name == "dewpoint"), mean.round(2), np.nan)
    return days, daily


def _checked(name: str, values: Floats, steps: Ints, days: Ints, dropped: Counter[str]) -> Floats:
    lowest, highest = POSSIBLE.get("tmax" if name == "temp" else name, (0, 1))
    if np.fmin.reduce(values) < lowest or np.fmax.reduce(values) > highest:
        impossible = (values < lowest) | (values > highest)
        dropped[f"impossible {name} readings blanked"] += int(impossible.sum())
        values = np.where(impossible, np.nan, values)
    if name == "temp":
        change = np.diff(values)
        jumps = np.flatnonzero(np.abs(change[:-1]) > SPIKE_C)
        back = change[jumps + 1] * np.sign(change[jumps]) < -SPIKE_C
        # Only the same day's readings judge a spike, so that later days never change this one.
        spikes = (
            jumps[
                back
                & (steps[jumps] + steps[jumps + 1] <= 2 * HOUR)
                & (days[jumps + 1] == days[jumps + 2])
            ]
            + 1
        )
        if len(spikes):
            dropped["spikes among the readings blanked"] += len(spikes)
            values = values.copy()
            values[spikes] = np.nan
    return values


class _Gaps:
    def __init__(self, seconds: Ints, steps: Ints | None, days: Ints) -> None:
        self.seconds, self.days = seconds, days
        self.steps = np.diff(seconds) if steps is None else steps

    def spare(self, hours: tuple[int, int], longest: int) -> Bools:
        """For each day, whether these hours are clear of gaps over `longest`, and of the ends."""
        if len(self.seconds) == 0:
            return np.zeros(len(self.days), bool)
        long = np.flatnonzero(self.steps > longest)
        opens, closes = (
            np.r_[self.seconds[long], self.seconds[-1]],
            np.r_[self.seconds[0], self.seconds[long + 1]],
        )
        # The stretch of readings that starts last before the hours do must outlast them.
        stretch = np.searchsorted(closes, self.days * DAY + hours[0] * HOUR, "right") - 1
        return (stretch >= 0) & (opens[stretch] >= self.days * DAY + hours[1] * HOUR)
