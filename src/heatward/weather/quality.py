"""Blank what cannot be weather, and refuse what looks misread.

A day's values are judged by that day alone, so later data never change an earlier day.
"""

from collections import Counter

import numpy as np

from heatward.arrays import Bools, Floats
from heatward.errors import HeatwardError
from heatward.weather.record import TEMPERATURES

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


def blank_missing_codes(variable: str, values: Floats) -> tuple[Floats, int]:
    """Runs before units are converted, which could turn a code into a plausible value."""
    coded = np.isin(values, MISSING_CODES) | np.isinf(values)
    if variable != "pressure":
        coded |= (values == 999) | (values == 999.9)
    if variable == "precip":
        coded |= values == 99.99
    return np.where(coded, np.nan, values), int(coded.sum())


def check_reading(values: dict[str, Floats], *, converted: bool) -> None:
    """Refuse a site whose values suggest a wrong unit or swapped columns."""
    for name in TEMPERATURES:
        known = values[name][np.isfinite(values[name])]
        known = known[(known != 99) & (known != 99.9)]
        if (known > POSSIBLE[name][1]).sum() > max(0.15 * len(known), 1):
            raise HeatwardError(
                f"{name} reaches {known.max():g}, which is not °C. "
                + (
                    "Check the unit in the header or --units."
                    if converted
                    else "Give --units F, --units K or --units tenths."
                )
            )
    tmax = values["tmax"][np.isfinite(values["tmax"])]
    if converted and len(tmax) and tmax.max() < 12 and (len(tmax) > 300 or tmax.max() < -90):
        raise HeatwardError(
            f"once converted, tmax never passes {tmax.max():.0f} °C, so it was probably in °C "
            "already. Check the unit in the header or --units."
        )
    if (values["tmin"] > values["tmax"]).sum() > max(len(tmax) / 2, 1):
        raise HeatwardError("tmin is above tmax on most days. Check the order of the columns.")


def clean(values: dict[str, Floats]) -> Counter[str]:
    """Correct the arrays in place, and count what was done."""
    done: Counter[str] = Counter()

    def blank(name: str, wrong: Bools) -> None:
        done[f"impossible {name} values blanked"] += int((wrong & ~np.isnan(values[name])).sum())
        values[name][wrong] = np.nan

    rh = values["rh"]
    if (rh > 0).any() and (rh > 1.05).sum() <= 0.001 * (rh > 0).sum():
        rh *= 100
        done["rh values read as fractions and turned into per cent"] = int((rh > 0).sum())
    for name, (lowest, highest) in POSSIBLE.items():
        blank(name, (values[name] < lowest) | (values[name] > highest))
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
    return +done
