"""What a weather file cannot say for itself."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from heatward.errors import HeatwardError


@dataclass(frozen=True)
class ReadOptions:
    """`columns` maps our column names to the file's; `point` picks a cell of a NetCDF grid."""

    units: str | None = None
    date_order: str | None = None
    encoding: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    timezone: str | None = None
    site: str | None = None
    point: tuple[float, float] | None = None


def parse_columns(text: str | None) -> dict[str, str]:
    """From `date=Day,tmax=High`. A comma starts a new pair only before another `name=`."""
    pairs = [pair.partition("=") for pair in re.split(r",(?=\s*\w+\s*=)", text)] if text else []
    if not all(ours.strip() and theirs.strip() for ours, _, theirs in pairs):
        raise HeatwardError(
            f"--columns {text!r} is not understood. Write it as date=Day,tmax=High."
        )
    return {ours.strip().lower(): theirs.strip() for ours, _, theirs in pairs}


def parse_point(text: str) -> tuple[float, float] | None:
    """Latitude and longitude, if the text is two numbers."""
    number = r"\s*([-+]?\d+(?:\.\d+)?)\s*"
    if not (found := re.fullmatch(f"{number}[,，; ]{number}", text.replace("−", "-"))):
        return None
    lat, lon = float(found[1]), float(found[2])
    if abs(lat) > 90 or not -180 <= lon <= 360:
        raise HeatwardError(f"{text} is not on Earth. Give the latitude first, as in 30.6,114.05.")
    return lat, lon - 360 if lon > 180 else lon
