"""Schemes by name, and in TOML files."""

import datetime as dt
import math
import tomllib
from dataclasses import asdict, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, get_args

from heatward import storage
from heatward.errors import HeatwardError, check_choice
from heatward.risk.schemes import BUILT_IN, INDICES, MAX_RUN_DAYS, Basis, Calibrated, Region, Scheme
from heatward.storage import PathLike
from heatward.weather.days import to_date, to_day

# Version 2 adds the tables `calibrated` and `regions`.
FORMAT_VERSION = 2
MAX_BYTES = 16 * 2**20
_LISTS = ("thresholds", "percentiles", "floors", "ceilings", "run_days")
_CURVE = ("exposure", "excess", "excess_low", "excess_high")
_HEADING = """\
# Written by heatward calibrate. Thresholds are in °C, and the cut-offs behind them are policy.
# basis: "hottest_day" marks a level whose risk the data never reach, and "summer_median" one that
# was raised so as not to warn on most summer days. excess: estimated extra cases a day.
"""


def find_scheme(scheme: Scheme | PathLike) -> Scheme:
    """`FILE#REGION` is one region of a calibrated scheme, for a site of another name."""
    if isinstance(scheme, Scheme):
        return scheme
    if str(scheme).lower() in BUILT_IN:
        return BUILT_IN[str(scheme).lower()]
    path, region = Path(scheme), ""
    if not path.is_file() and "#" in path.name:
        name, _, region = path.name.partition("#")
        path = path.with_name(name or "#")
    if not path.is_file():
        raise HeatwardError(
            f"--scheme {scheme} is neither a TOML file nor one of: {', '.join(BUILT_IN)}."
        )
    try:
        if path.stat().st_size > MAX_BYTES:
            raise HeatwardError(f"is over {MAX_BYTES >> 20} MiB, too large for a scheme.")
        found = _from_settings(tomllib.loads(path.read_text("utf-8-sig")), path.stem)
        return found.for_region(region) if region else found
    except (ValueError, OSError, RecursionError) as error:
        raise HeatwardError(f"{path}: {error}") from None


def save_scheme(scheme: Scheme, path: PathLike) -> None:
    """A calibrated scheme. It holds curves and no counts."""
    import tomlkit

    assert scheme.calibrated
    about = asdict(scheme.calibrated)
    about |= {end: to_date(about[end]) for end in ("first", "last")}
    settings = {"version": FORMAT_VERSION, "name": scheme.name, "index": scheme.index}
    if scheme.thresholds:
        (region,) = about.pop("regions").values()
        settings |= {"thresholds": region.pop("thresholds"), "calibrated": about | region}
    else:
        settings |= {"calibrated": about, "regions": about.pop("regions")}
    storage.write(path, (_HEADING + tomlkit.dumps(settings)).encode())


def _from_settings(settings: dict[str, Any], default_name: str) -> Scheme:
    if settings.get("version", 1) not in range(1, FORMAT_VERSION + 1):
        raise HeatwardError(
            f"has version {settings['version']}; this Heatward reads up to {FORMAT_VERSION}."
        )
    for key in settings:
        check_choice(
            "the setting", key, ("version", "name", "index", *_LISTS, "calibrated", "regions")
        )
    index = check_choice("index", str(settings.get("index", "")).lower(), INDICES)
    given = {key: _three_numbers(key, settings[key], index) for key in _LISTS if key in settings}
    if len(settings.keys() & {"thresholds", "percentiles", "regions"}) != 1:
        raise HeatwardError(
            "give either thresholds or percentiles, such as thresholds = [32, 35, 38]."
        )
    if "percentiles" not in given and given.keys() & {"floors", "ceilings"}:
        raise HeatwardError("floors and ceilings go with percentiles, not with thresholds.")
    scheme = Scheme(str(settings.get("name", default_name)), index, **given)
    if scheme.floors and scheme.ceilings and any(map(float.__gt__, scheme.floors, scheme.ceilings)):
        raise HeatwardError("a floor is above its ceiling. Swap them.")
    if settings.keys().isdisjoint({"calibrated", "regions"}):
        return scheme
    try:
        return replace(scheme, calibrated=_calibrated(settings, index))
    except (KeyError, TypeError, AttributeError, OverflowError) as error:
        raise HeatwardError(f"its calibration is damaged ({error}). Calibrate again.") from None


def _calibrated(settings: dict[str, Any], index: str) -> Calibrated:
    about = settings["calibrated"]
    regions = settings.get("regions") or {"": about | {"thresholds": settings["thresholds"]}}
    if index == "ehf" or not all(isinstance(about[end], dt.date) for end in ("first", "last")):
        raise TypeError("index, first or last")
    return Calibrated(
        str(about["source"]),
        str(about["outcome"]),
        to_day(about["first"]),
        to_day(about["last"]),
        str(about["rule"]),
        tuple(map(float, about["cutoffs"])),
        bool(about["simulated"]),
        {name: _region(region, index) for name, region in regions.items()},
    )


def _region(region: dict[str, Any], index: str) -> Region:
    curve = [tuple(map(float, region[name])) for name in _CURVE]
    basis = tuple(region["basis"])
    if len({*map(len, curve)}) > 1 or not all(math.isfinite(sum(own)) and own for own in curve):
        raise TypeError("excess")
    if list(curve[0]) != sorted(curve[0]) or len(basis) != 3 or set(basis) - set(get_args(Basis)):
        raise TypeError("exposure or basis")
    return Region(_three_numbers("thresholds", region["thresholds"], index), basis, *curve)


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
