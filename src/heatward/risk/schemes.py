"""Level schemes: built in, or from a TOML file."""

import math
import tomllib
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from heatward.errors import HeatwardError, check_choice
from heatward.storage import PathLike

INDICES = ("stress", "heat_index", "tmax", "tmean", "ehf")
HUMID_INDICES = ("stress", "heat_index")
MAX_RUN_DAYS = 5
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Scheme:
    """Levels 1 to 3 start at fixed `thresholds`, or at `percentiles` held within limits.

    With neither, the index is `ehf` and its usual severity rule applies. A level counts only when
    its threshold is reached `run_days` days running.
    """

    name: str
    index: str
    thresholds: tuple[float, ...] | None = None
    percentiles: tuple[float, ...] | None = None
    floors: tuple[float, ...] | None = None
    ceilings: tuple[float, ...] | None = None
    run_days: tuple[int, ...] = (1, 1, 1)

    @property
    def needs_climate(self) -> bool:
        return self.thresholds is None or self.index == "ehf"


BUILT_IN = {
    "local": Scheme("local", "stress", None, (95, 98, 99.5), (27, 29, 32), (39.4, 46, 52)),
    "nws": Scheme("nws", "heat_index", tuple((f - 32) / 1.8 for f in (90, 103, 125))),
    "cma": Scheme("cma", "tmax", (35, 37, 40), run_days=(3, 1, 1)),
    "ehf": Scheme("ehf", "ehf"),
}


def find_scheme(scheme: Scheme | PathLike) -> Scheme:
    if isinstance(scheme, Scheme):
        return scheme
    if str(scheme).lower() in BUILT_IN:
        return BUILT_IN[str(scheme).lower()]
    path = Path(scheme)
    if not path.is_file():
        raise HeatwardError(
            f"--scheme {scheme} is neither a TOML file nor one of: {', '.join(BUILT_IN)}."
        )
    try:
        if path.stat().st_size > 1_000_000:
            raise HeatwardError("is over 1 MB, too large for a scheme.")
        return _from_settings(tomllib.loads(path.read_text("utf-8-sig")), path.stem)
    except (ValueError, OSError, RecursionError) as error:
        raise HeatwardError(f"{path}: {error}") from None


def _from_settings(settings: dict[str, Any], default_name: str) -> Scheme:
    lists = ("thresholds", "percentiles", "floors", "ceilings", "run_days")
    for key in settings:
        check_choice("the setting", key, ("version", "name", "index", *lists))
    if settings.get("version", FORMAT_VERSION) != FORMAT_VERSION:
        raise HeatwardError(
            f"has version {settings['version']}; this Heatward reads version {FORMAT_VERSION}."
        )
    index = check_choice("index", str(settings.get("index", "")).lower(), INDICES)
    given = {key: _three_numbers(key, settings[key], index) for key in lists if key in settings}
    if ("thresholds" in given) == ("percentiles" in given):
        raise HeatwardError(
            "give either thresholds or percentiles, such as thresholds = [32, 35, 38]."
        )
    if "thresholds" in given and given.keys() & {"floors", "ceilings"}:
        raise HeatwardError("floors and ceilings go with percentiles, not with thresholds.")
    scheme = Scheme(str(settings.get("name", default_name)), index, **given)
    if scheme.floors and scheme.ceilings and any(map(float.__gt__, scheme.floors, scheme.ceilings)):
        raise HeatwardError("a floor is above its ceiling. Swap them.")
    return scheme


def _three_numbers(key: str, values: Any, index: str) -> Any:
    if not (
        isinstance(values, list)
        and len(values) == 3
        and all(type(v) in (int, float) and math.isfinite(v) for v in values)
    ):
        raise HeatwardError(f"{key} needs three numbers, for yellow, orange and red.")
    if key == "run_days":
        if not all(days in range(1, MAX_RUN_DAYS + 1) for days in values):
            raise HeatwardError(f"run_days must be whole numbers from 1 to {MAX_RUN_DAYS}.")
        return tuple(map(int, values))
    if any(lower > higher for lower, higher in pairwise(values)):
        raise HeatwardError(f"{key} must rise from yellow to red.")
    if key == "percentiles":
        if values[0] < 50 or values[2] > 100:
            raise HeatwardError("percentiles must lie from 50 to 100, such as [95, 98, 99.5].")
    elif index != "ehf" and values[2] > 70:
        raise HeatwardError(f"{key} reach {values[2]}, which no day would. Give them in °C.")
    return tuple(map(float, values))
