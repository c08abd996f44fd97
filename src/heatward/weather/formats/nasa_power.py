"""NASA POWER point data, daily or hourly."""

import re

import polars as pl

from heatward.tables.numbers import to_numbers
from heatward.tables.sheet import Sheet
from heatward.weather.formats.base import SheetFormat, described, has_titles, joined_time, pick
from heatward.weather.options import ReadOptions
from heatward.weather.table import Table
from heatward.weather.units import CELSIUS, FAHRENHEIT, INCHES, KILOPASCALS, MPH


def read(sheet: Sheet, options: ReadOptions) -> Table:
    def says(pattern: str) -> bool:
        return bool(re.search(pattern, sheet.title))

    degrees = FAHRENHEIT if says(r"T2M.*\(F\)") else CELSIUS if says(r"T2M.*\(C\)") else None
    hourly = "HR" in sheet
    columns = {
        "T2M_MAX": ("tmax", degrees),
        "T2M_MIN": ("tmin", degrees),
        "T2M": ("temp" if hourly else "tmean", degrees),
        "T2MDEW": ("dewpoint", degrees),
        "RH2M": ("rh", None),
        **dict.fromkeys(["WS10M", "WS2M"], ("wind", MPH if says(r"\(mph\)") else None)),
        "PS": ("pressure", KILOPASCALS),
    }
    if not hourly:  # hourly rain has come both in mm a day and in mm an hour
        columns |= dict.fromkeys(
            ["PRECTOTCORR", "PRECTOT"], ("precip", INCHES if says(r"\(in") else None)
        )
    if "DOY" in sheet:
        when = pl.select(
            pl.date(pl.lit(to_numbers(sheet["YEAR"])), 1, 1)
            + pl.duration(days=pl.lit(to_numbers(sheet["DOY"])).cast(pl.Int64, strict=False) - 1)
        ).to_series()
    else:
        when = joined_time(sheet["YEAR"], sheet["MO"], sheet["DY"], sheet["HR"] if hourly else None)
    place = described(sheet, lat="LAT", lon="LON")
    if found := re.search(
        r"(?i)latitude[\s,;]+(-?[\d.]+)[\s,;]+longitude[\s,;]+(-?[\d.]+)", sheet.title
    ):
        place = {"lat": found[1], "lon": found[2]}
    utc_offset = 0 if hourly and says(r"\bUTC\b") else None
    return Table("NASA POWER", when, pick(sheet, columns), place, sheet.first_line, utc_offset)


FORMAT = SheetFormat(
    has_titles(*(f"YEAR {day} {heat}" for day in ("DOY", "MO DY") for heat in ("T2M", "T2M_MAX"))),
    read,
)
