"""China Meteorological Administration daily data: version 3.0 text, and tables made from it."""

import re
from collections.abc import Iterator

import polars as pl

from heatward.tables.archives import Member
from heatward.tables.numbers import to_numbers
from heatward.tables.sheet import Sheet
from heatward.weather.formats.base import (
    FileFormat,
    NotWeatherError,
    SheetFormat,
    described,
    has_titles,
    headerless_sheet,
    joined_time,
    pick,
)
from heatward.weather.options import ReadOptions
from heatward.weather.table import Field, Table
from heatward.weather.units import SAME, TENTHS

CHINA = {"timezone": "Asia/Shanghai", "country": "CN"}
# Each kind of file's values, which start in its eighth column; their quality codes follow them.
KINDS: dict[str, list[str | None]] = {"TEM": ["tmean", "tmax", "tmin"], "RHU": ["rh", None]}


def read_text(member: Member, options: ReadOptions) -> Iterator[Table]:
    sheet = headerless_sheet(member.content)
    named = re.search(r"-([A-Z]{3})-\d{5}", member.name.upper())
    kind = named[1] if named else {13: "TEM", 11: "RHU"}.get(len(sheet.header), "other")
    if kind not in KINDS or len(sheet.header) != 7 + 2 * len(KINDS[kind]):
        raise NotWeatherError("is a CMA file, but not of air temperature (TEM) or humidity (RHU).")
    fields = {
        ours: Field(
            sheet.columns[position],
            SAME if ours == "rh" else TENTHS,
            rejected=to_numbers(sheet.columns[position + len(KINDS[kind])]) == 2,
        )
        for position, ours in enumerate(KINDS[kind], start=7)
        if ours
    }
    lat, lon = (value // 100 + value % 100 / 60 for value in map(to_numbers, sheet.columns[1:3]))
    yield Table(
        "CMA daily",
        joined_time(*sheet.columns[4:7]),
        fields,
        {"site": sheet["0"], "lat": lat, "lon": lon, **CHINA},
    )


def read_table(sheet: Sheet, options: ReadOptions) -> Table:
    """Such tables come in tenths or in whole units. A pressure like 10205 tells which."""
    pressure = next((title for title in ("Pa_avg", "PRS_Avg") if title in sheet), None)
    usual = to_numbers(sheet[pressure]).median() if pressure else None
    unit = TENTHS if isinstance(usual, float) and 4500 < usual < 11_000 else None
    titles = {
        "tmax": "Tair_max TEM_Max",
        "tmin": "Tair_min TEM_Min",
        "tmean": "Tair_avg TEM_Avg",
        "pressure": "Pa_avg PRS_Avg",
        "wind": "WIN_Avg WIN_S_2mi_Avg",
    }
    columns = {title: (ours, unit) for ours, names in titles.items() for title in names.split()}
    fields = pick(sheet, columns | dict.fromkeys(["RH_avg", "RHU_Avg"], ("rh", None)))
    for title in ("Prcp_20-20", "PRE_Time_2020"):
        if title in sheet:
            rain = to_numbers(sheet[title]).replace([32700, 999990], 0)  # a trace
            coded = rain.is_between(30_000, 32_699)  # the thousands say snow, sleet or dew
            fields["precip"] = Field(
                pl.select(pl.when(coded).then(rain % 1000).otherwise(rain)).to_series(), unit
            )
    when = (
        sheet["date"] if "date" in sheet else joined_time(sheet["Year"], sheet["Mon"], sheet["Day"])
    )
    place = described(
        sheet, site="site" if "site" in sheet else "Station_Id_C", lat="Lat", lon="Lon"
    )
    return Table("CMA table", when, fields, place | CHINA, sheet.first_line)


TEXT = FileFormat(
    re.compile(r"\s*5\d{4}([ ,;\t]+-?\d+){3}[ ,;\t]+(19|20)\d\d([ ,;\t]+-?\d+){6,}").match,
    read_text,
)
TABLE = SheetFormat(
    has_titles(
        "date Tair_max RH_avg", "date Tair_max Tair_avg", "Station_Id_C Year Mon Day TEM_Max"
    ),
    read_table,
)
