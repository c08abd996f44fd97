"""Which column of the daily table a header means."""

from collections.abc import Sequence
from dataclasses import dataclass

from heatward.errors import HeatwardError
from heatward.weather.units import UNITS, Conversion, find_unit, squeezed


def _temperature_names(*words: str) -> list[str]:
    nouns = ("t", "temp", "temperature")
    return [name for word in words for noun in nouns for name in (noun + word, word + noun)]


SPELLINGS = {
    "site": ["site", "sitename", "siteid", "station", "stationid", "stationname", "city"],
    "date": ["date", "datetime", "time", "timestamp", "day"],
    "year": ["year"],
    "month": ["month"],
    "tmax": _temperature_names("max", "maximum", "high"),
    "tmin": _temperature_names("min", "minimum", "low"),
    "tmean": _temperature_names("mean", "avg", "average"),
    "dewpoint": ["dewpoint", "dewpt", "tdew"],
    "rh": ["rh", "humidity", "relativehumidity", "rhmean"],
    "wind": ["wind", "windspeed"],
    "pressure": ["pressure"],
    "precip": ["precip", "precipitation", "prcp", "rain", "rainfall"],
    "lat": ["lat", "latitude"],
    "lon": ["lon", "lng", "longitude"],
    "timezone": ["timezone", "tz"],
    "country": ["country", "countrycode"],
    "simulated": ["simulated"],
    "problem": ["problem"],
}
# Several columns may name the site or the day; the first spelling listed wins.
_RANKED = ("site", "date")


@dataclass(frozen=True)
class Column:
    position: int
    title: str
    unit: Conversion | None = None
    rank: int = 0


def _meaning(title: str) -> tuple[str, int, Conversion | None] | None:
    name = squeezed(title)
    for variable, spellings in SPELLINGS.items():
        for rank, spelling in enumerate(spellings):
            if name.startswith(spelling):
                rest = name.removeprefix(spelling)
                unit = find_unit(variable, rest) if variable in UNITS else None
                if not rest or unit or (spelling == "date" and set(rest) <= set("ymd")):
                    return variable, rank, unit
    return None


def is_header(titles: Sequence[str]) -> bool:
    return {"date", "tmax"} <= {meaning[0] for meaning in map(_meaning, titles) if meaning}


def match_columns(titles: Sequence[str]) -> dict[str, Column]:
    found: dict[str, Column] = {}
    for position, title in enumerate(titles):
        if (meaning := _meaning(title)) is None:
            continue
        variable, rank, unit = meaning
        rival = found.get(variable)
        if rival and variable not in _RANKED:
            raise HeatwardError(
                f"the columns {rival.title!r} and {title!r} both mean {variable}. Remove one."
            )
        if rival is None or rank < rival.rank:
            found[variable] = Column(position, title, unit, rank)
    return found
