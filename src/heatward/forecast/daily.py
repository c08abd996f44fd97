"""A forecast's day-by-day columns, as arrays [origin, lead]."""

import numpy as np

from heatward.arrays import Floats
from heatward.forecast.models.base import DAILY_VARIABLES
from heatward.forecast.outlook import Outlook
from heatward.risk.thresholds import Thresholds


def daily_bands(outlooks: dict[str, Outlook], main: str) -> dict[str, Floats]:
    """Means and 80 % bands. Those of the scheme's own variable are named `expected`."""
    bands = {name: outlook.band() for name, outlook in outlooks.items()}
    if "stress" in bands:
        bands["stress"] = np.maximum(bands["stress"], bands["tmax"])
    if "tmin" in bands:
        bands["tmin"] = np.minimum(bands["tmin"], bands["tmax"])
    columns = dict(zip(("expected", "expected_p10", "expected_p90"), bands[main], strict=True))
    for name in bands.keys() & DAILY_VARIABLES:
        columns |= zip((f"{name}_mean", f"{name}_p10", f"{name}_p90"), bands[name], strict=True)
    return columns


def daily_chances(outlooks: dict[str, Outlook], thresholds: Thresholds) -> dict[str, Floats]:
    """What a warning's peak, reason and hot nights draw on."""
    main = outlooks[thresholds.variable]
    columns = {
        "usual": main.climate.usual(main.variable, main.days),
        "heat_chance": main.chance_of_reaching(thresholds.heat_starts_c),
    }
    if "tmin" in outlooks:
        columns["hot_night_chance"] = outlooks["tmin"].chance_of_reaching(thresholds.hot_night_c)
    return columns
