"""Blank what cannot be weather, and refuse what looks misread.

`clean` judges a day by itself and the days before it, so later data never change an earlier day.
"""

from collections import Counter
from dataclasses import replace

import numpy as np

from heatward.arrays import Bools, Floats, Ints, is_absent, shifted, trailing
from heatward.errors import HeatwardError
from heatward.weather.record import TEMPERATURES, Record
from heatward.weather.units import TENTHS, Conversion

POSSIBLE = {
    "tmax": (-90, 60),
    "tmin": (-95, 45),
    "tmean": (-92, 52),
    "dewpoint": (-95, 38),
    "rh": (0.5, 105),  # a dead hygrometer reads 0; a wet one a little over 100
    "wind": (0, 80),
    "pressure": (450, 1100),
    "precip": (0, 2000),
}
MISSING_CODES = (
    *(-99999, -9999, -9999.9, -999, -999.9, -99, -99.9, -99.99),
    *(9999, 9999.9, 32766, 32744, 99999, 999998, 999999),
)
HOT_C = 27.0
STUCK_DAYS = 5
SPIKE_C = 14.0
COLLAPSE_C = 20.0


def missing_codes(variable: str, values: Floats, unit: Conversion) -> Bools:
    """Runs before units are converted, which could turn a code into a plausible value."""
    codes = {*MISSING_CODES, np.inf, -np.inf, 999, 999.9, *[99.99] * (variable == "precip")}
    if variable == "pressure":
        codes -= {9999, 999, 999.9}
    if unit == TENTHS:
        codes -= {-99, 999}  # real values: -9.9 °C and 99.9 mm
    lowest, highest = np.fmin.reduce(values), np.fmax.reduce(values)
    within = [code for code in codes if lowest <= code <= highest]
    return np.isin(values, within) if within else np.zeros(1, bool)


def check_reading(values: dict[str, Floats], *, converted: bool, remedy: str | None = None) -> None:
    """Refuse values that suggest a wrong unit or swapped columns."""
    for name in values.keys() & {*TEMPERATURES, "temp"}:
        column, highest = values[name], POSSIBLE.get(name, POSSIBLE["tmax"])[1]
        if not np.fmax.reduce(column) > highest:
            continue
        known = column[np.isfinite(column) & (column != 99) & (column != 99.9)]
        if (known > highest).sum() > max(0.15 * len(known), 1):
            hottest = np.nanmax(values.get("tmax", column))
            advice = (
                "Check the unit in the header or --units."
                if converted
                else "Give --units F, --units K or --units tenths."
            )
            raise HeatwardError(
                f"its temperatures reach {hottest:g}, which is not °C. {remedy or advice}"
            )
    if "tmax" not in values:
        return
    tmax = values["tmax"][np.isfinite(values["tmax"])]
    if converted and len(tmax) and tmax.max() < 12 and (len(tmax) > 300 or tmax.max() < -90):
        raise HeatwardError(
            f"once converted, tmax never passes {tmax.max():.0f} °C, so it was probably in °C "
            "already. Check the unit in the header or --units."
        )
    if "tmin" in values and (values["tmin"] > values["tmax"]).sum() > max(len(tmax) / 2, 1):
        raise HeatwardError("tmin is above tmax on most days. Check the order of the columns.")


def _days_unchanged(values: Floats) -> Ints:
    """How many days running, up to each, have had its value."""
    position = np.arange(len(values))
    return position - np.maximum.accumulate(np.where(values != shifted(values, 1), position, 0)) + 1


def _stuck(tmax: Floats, tmin: Floats) -> Bools:
    """From the day on which a run of equal values is too long to be weather."""
    run = _days_unchanged(tmax)
    if run.max() < STUCK_DAYS:
        return np.zeros(len(tmax), bool)
    # Whole degrees repeat more readily, a hot run may be real, and a first run may be made up.
    limit = np.where(tmax % 1 == 0, 2, 1) * np.where(
        _days_unchanged(tmin) >= run, STUCK_DAYS, 2 * STUCK_DAYS
    )
    limit = np.where(tmax >= 35, 14, limit)
    return run >= np.where(run > np.arange(len(run)), 45, limit)


def _collapsed(tmax: Floats) -> Bools:
    """A plunge from a warm week, and the days that repeat it: loggers write 0 when they fail."""
    coolest = shifted(trailing(np.fmin, tmax, 7, np.nan), 1)
    plunged = (coolest >= COLLAPSE_C) & (tmax <= coolest - COLLAPSE_C)
    return plunged[np.arange(len(tmax)) - _days_unchanged(tmax) + 1] if plunged.any() else plunged


def without_spikes(record: Record) -> Record:
    """Blank a tmax far from both neighbours and from the month around it.

    This looks ahead, so it serves only for days that are all past. The last day is never blanked.
    """
    tmax = record["tmax"]
    before, after = tmax - shifted(tmax, 1), tmax - shifted(tmax, -1)
    cleaned = tmax.copy()
    for day in np.flatnonzero(
        (np.minimum(before, after) > SPIKE_C) | (np.maximum(before, after) < -SPIKE_C)
    ):
        around = np.r_[tmax[max(day - 15, 0) : day], tmax[day + 1 : day + 16]]
        if not np.nanmin(around) - 12 < tmax[day] < np.nanmax(around) + 10:
            cleaned[day] = np.nan
    return replace(record, values=record.values | {"tmax": cleaned})


def clean(values: dict[str, Floats]) -> Counter[str]:
    """Correct the arrays in place, and count what was done."""
    done: Counter[str] = Counter()

    present = [name for name in POSSIBLE if not is_absent(values[name])]

    def blank(name: str, wrong: Bools, why: str | None = None) -> None:
        if name in present and wrong.any():
            done[why or f"impossible {name} values blanked"] += int(
                (wrong & ~np.isnan(values[name])).sum()
            )
            values[name][wrong] = np.nan

    rh = values["rh"]
    if "rh" in present and (rh > 0).any() and (rh > 1.05).sum() <= 0.001 * (rh > 0).sum():
        rh *= 100
        done["rh values read as fractions and turned into per cent"] = int((rh > 0).sum())
    for name in present:
        lowest, highest = POSSIBLE[name]
        blank(name, (values[name] < lowest) | (values[name] > highest))
    if "rh" in present:
        done["rh values just over 100 % set to 100"] = int((rh > 100).sum())
        rh[rh > 100] = 100

    tmax, tmin, tmean = values["tmax"], values["tmin"], values["tmean"]
    # Either of a crossed pair may be wrong, but a hot tmax is kept: dropping it could hide heat.
    # Two zeros are what dead loggers write.
    crossed = (tmin > tmax) | ((tmax == 0) & (tmin == 0))
    blank("tmax", (crossed | (tmean > tmax + 5)) & (tmax < HOT_C))
    blank("tmin", crossed)
    blank("tmean", (tmean > tmax + 5) | (tmean < tmin - 5))
    blank("dewpoint", values["dewpoint"] > tmax + 5)
    blank("tmax", _collapsed(tmax))
    stuck = _stuck(tmax, tmin)
    done["days of a stuck thermometer blanked"] = int(stuck.sum())
    for name in {"tmax", "tmin", "tmean"}.intersection(present):
        values[name][stuck] = np.nan
    for name in {"dewpoint", "rh"}.intersection(present):
        run = _days_unchanged(values[name])
        # Fog can hold a hygrometer at 100 % for weeks, and a first run may be made up.
        stuck = (run >= 2 * STUCK_DAYS) & (run <= np.arange(len(run))) & (values[name] < 99)
        blank(name, stuck, "days of a stuck hygrometer blanked")
    return +done
