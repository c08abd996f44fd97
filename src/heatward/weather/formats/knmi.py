"""KNMI's daily (etmgeg) and hourly (uurgeg) files. Their RH is rain, not humidity."""

from heatward.tables.numbers import to_numbers
from heatward.tables.sheet import Sheet
from heatward.weather.formats.base import SheetFormat, has_titles, pick
from heatward.weather.options import ReadOptions
from heatward.weather.table import Field, Table
from heatward.weather.units import TENTHS

COLUMNS = {
    "TX": ("tmax", TENTHS),
    "TN": ("tmin", TENTHS),
    "TG": ("tmean", TENTHS),
    "T": ("temp", TENTHS),
    "TD": ("dewpoint", TENTHS),
    **dict.fromkeys(["UG", "U"], ("rh", None)),
    **dict.fromkeys(["FG", "FH"], ("wind", TENTHS)),
    **dict.fromkeys(["PG", "P"], ("pressure", TENTHS)),
}


def read(sheet: Sheet, options: ReadOptions) -> Table:
    fields, when = pick(sheet, COLUMNS), sheet.text("YYYYMMDD")
    if "RH" in sheet:
        fields["precip"] = Field(to_numbers(sheet["RH"]).replace(-1, 0), TENTHS)  # -1 is a trace
    if "HH" in sheet:
        when = when + " " + sheet.text("HH") + ":00"  # 1 to 24, the end of each hour
    place = {"site": sheet["STN"], "timezone": "Europe/Amsterdam", "country": "NL"}
    return Table("KNMI", when, fields, place, sheet.first_line, utc_offset=0)


FORMAT = SheetFormat(has_titles("STN YYYYMMDD TX", "STN YYYYMMDD HH T"), read)
