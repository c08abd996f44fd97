"""Which column of the daily table a header means, in English or Chinese."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from heatward.errors import HeatwardError, check_choice
from heatward.tables.sheet import squeezed
from heatward.weather.units import UNITS, Conversion, find_unit


def _temperature_names(english: Sequence[str], chinese: str) -> list[str]:
    nouns = ("t", "temp", "temperature", "airtemp", "airtemperature")
    names = [name for word in english for noun in nouns for name in (noun + word, word + noun)]
    return names + [
        day + chinese + noun for noun in ("气温", "温度", "温", "") for day in ("", "日")
    ]


SPELLINGS = {
    "site": [
        "site",
        "sitename",
        "siteid",
        "station",
        "stationid",
        "stationname",
        "city",
        "站名",
        "站点",
        "站号",
        "区站号",
        "台站号",
        "城市",
        "地区",
    ],
    "date": [
        "date",
        "datetime",
        "timestamp",
        "日期",
        "日期时间",
        "观测时间",
        "time",
        "时间",
        "day",
        "日",
    ],
    "year": ["year", "年", "年份"],
    "month": ["month", "月", "月份"],
    "hour": ["hour", "时", "小时", "时次"],
    "minute": ["minute", "分"],
    "tmax": _temperature_names(("max", "maximum", "high"), "最高"),
    "tmin": _temperature_names(("min", "minimum", "low"), "最低"),
    "tmean": _temperature_names(("mean", "avg", "average"), "平均"),
    "temp": [
        "temp",
        "temperature",
        "airtemp",
        "airtemperature",
        "tair",
        "t2m",
        "气温",
        "温度",
        "最高气温最低气温",
        "最低气温最高气温",
        "最高最低气温",
        "最低最高气温",
        "最高温最低温",
    ],
    "dewpoint": [
        "dewpoint",
        "dewpt",
        "tdew",
        "dewpointtemperature",
        "露点",
        "露点温度",
        "平均露点温度",
    ],
    "rh": [
        "rh",
        "humidity",
        "relativehumidity",
        "rhmean",
        "湿度",
        "相对湿度",
        "平均湿度",
        "平均相对湿度",
    ],
    "wind": ["wind", "windspeed", "风速", "平均风速"],
    "pressure": ["pressure", "气压", "平均气压", "本站气压", "平均本站气压"],
    "precip": [
        "precip",
        "precipitation",
        "prcp",
        "rain",
        "rainfall",
        "降水",
        "降水量",
        "降雨量",
        "2020时降水量",
    ],
    "lat": ["lat", "latitude", "纬度"],
    "lon": ["lon", "lng", "longitude", "经度"],
    "issued": ["issued", "issuedate", "issuetime", "issuedat", "起报时间", "发布日期"],
    "timezone": ["timezone", "tz"],
    "country": ["country", "countrycode"],
    **{name: [name] for name in ("simulated", "provider", "filled", "problem")},
}
# Several columns may name the site or the day; the first spelling listed wins.
_RANKED = ("site", "date")
_TIME_QUALIFIER = re.compile(r"[ymdhs]*|utc|gmt|local|北京时间?")


@dataclass(frozen=True)
class Column:
    position: int
    title: str
    unit: Conversion | None = None
    rank: int = 0


@lru_cache(4096)
def column_meaning(title: str) -> tuple[str, int, Conversion | None] | None:
    """The variable, how good a spelling of it this is, and the unit that the title names."""
    name = squeezed(title)
    for variable, spellings in SPELLINGS.items():
        for rank, spelling in enumerate(spellings):
            if name.startswith(spelling):
                rest = name.removeprefix(spelling)
                unit = find_unit(variable, rest) if variable in UNITS else None
                if (
                    not rest
                    or unit
                    or (
                        variable == "date" and spelling != "day" and _TIME_QUALIFIER.fullmatch(rest)
                    )
                ):
                    return variable, rank, unit
    return None


def names_weather(titles: Sequence[str], chosen: Mapping[str, str]) -> bool:
    """Whether these titles have a date, a temperature, and every column that the user named."""
    if not {squeezed(title) for title in chosen.values()} <= {squeezed(title) for title in titles}:
        return False
    found = {meaning[0] for meaning in map(column_meaning, titles) if meaning} | chosen.keys()
    return "date" in found and not found.isdisjoint({"tmax", "temp"})


def match_columns(titles: Sequence[str], chosen: Mapping[str, str]) -> dict[str, Column]:
    """`chosen` are the user's own choices, which overrule the spellings."""
    found: dict[str, Column] = {}
    taken = {
        squeezed(title): check_choice("--columns", ours, SPELLINGS)
        for ours, title in chosen.items()
    }
    for position, title in enumerate(titles):
        if variable := taken.get(squeezed(title)):
            ending = re.split(r"[(\[_ ]", title)[-1]
            found[variable] = Column(
                position, title, find_unit(variable, ending) if variable in UNITS else None
            )
        elif (meaning := column_meaning(title)) and meaning[0] not in chosen:
            variable, rank, unit = meaning
            rival = found.get(variable)
            if rival and variable not in _RANKED:
                raise HeatwardError(
                    f"the columns {rival.title!r} and {title!r} both mean {variable}. Choose one "
                    "with --columns."
                )
            if rival is None or rank < rival.rank:
                found[variable] = Column(position, title, unit, rank)
    return found
