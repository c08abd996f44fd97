"""NOAA's hourly GHCNh. Rain is left out: its reports overlap in time."""

from heatward.tables.sheet import Sheet
from heatward.weather.formats.base import (
    SheetFormat,
    described,
    flagged,
    has_titles,
    joined_time,
    pick,
)
from heatward.weather.options import ReadOptions
from heatward.weather.table import Table
from heatward.weather.units import CELSIUS

COLUMNS = {
    "temperature": ("temp", CELSIUS),
    "dew_point_temperature": ("dewpoint", CELSIUS),
    "relative_humidity": ("rh", None),
    "wind_speed": ("wind", None),
    "sea_level_pressure": ("pressure", None),
}
# Suspect or erroneous in the ISD's codes. Small letters are GHCNh's own failed checks.
REJECTED = r"^[2367](\.0)?$|[a-z]"


def read(sheet: Sheet, options: ReadOptions) -> Table:
    fields = flagged(sheet, pick(sheet, COLUMNS), "_Quality_Code", REJECTED)
    station = "STATION" if "STATION" in sheet else "Station_ID"
    when = (
        sheet["DATE"]
        if "DATE" in sheet
        else joined_time(*(sheet[part] for part in ("Year", "Month", "Day", "Hour", "Minute")))
    )
    place = described(sheet, site=station, lat="LATITUDE", lon="LONGITUDE")
    if sheet.text(station).head(1).str.starts_with("CH").all():
        place["country"] = "CN"
    return Table("GHCNh", when, fields, place, sheet.first_line, utc_offset=0)


FORMAT = SheetFormat(
    has_titles(
        *(
            f"{station} {when} temperature {particular}"
            for station in ("STATION", "Station_ID")
            for when in ("DATE", "Year Month Day Hour Minute")
            for particular in ("dew_point_temperature", "temperature_Quality_Code")
        )
    ),
    read,
)
