"""NOAA's Global Summary of the Day."""

from heatward.tables.sheet import Sheet
from heatward.weather.formats.base import SheetFormat, described, has_titles, pick
from heatward.weather.options import ReadOptions
from heatward.weather.table import Table
from heatward.weather.units import FAHRENHEIT, INCHES, KNOTS

COLUMNS = {
    "MAX": ("tmax", FAHRENHEIT),
    "MIN": ("tmin", FAHRENHEIT),
    "TEMP": ("tmean", FAHRENHEIT),
    "DEWP": ("dewpoint", FAHRENHEIT),
    "WDSP": ("wind", KNOTS),
    "SLP": ("pressure", None),  # STP loses its leading digit above 1000 hPa
    "PRCP": ("precip", INCHES),
}


def read(sheet: Sheet, options: ReadOptions) -> Table:
    place = described(sheet, site="STATION", lat="LATITUDE", lon="LONGITUDE")
    if "NAME" in sheet and sheet.text("NAME").str.ends_with(", CH").all():  # FIPS, not ISO
        place["country"] = "CN"
    return Table("GSOD", sheet["DATE"], pick(sheet, COLUMNS), place, sheet.first_line)


FORMAT = SheetFormat(has_titles("STATION DATE MAX MIN TEMP", "STATION DATE MAX MIN DEWP"), read)
