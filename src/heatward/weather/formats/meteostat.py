"""Meteostat: the website's exports and the bulk files, daily or hourly."""

from heatward.tables.sheet import Sheet
from heatward.weather.formats.base import SheetFormat, described, has_titles, joined_time, pick
from heatward.weather.options import ReadOptions
from heatward.weather.table import Table
from heatward.weather.units import KILOMETRES_AN_HOUR


def read(sheet: Sheet, options: ReadOptions) -> Table:
    daily = "tmax" in sheet
    # The website can also export in °F, so the temperatures' unit is left to the usual checks.
    columns = {
        "tmax": ("tmax", None),
        "tmin": ("tmin", None),
        **dict.fromkeys(["tavg", "temp"], ("tmean" if daily else "temp", None)),
        "dwpt": ("dewpoint", None),
        "rhum": ("rh", None),
        "wspd": ("wind", KILOMETRES_AN_HOUR),
        "pres": ("pressure", None),
        "prcp": ("precip", None),
    }
    bulk = "year" in sheet
    if bulk:
        when = joined_time(sheet["year"], sheet["month"], sheet["day"], sheet.get("hour"))
    else:
        when = sheet["date" if "date" in sheet else "time"]
    source = "tmax_source" if daily else "temp_source"
    return Table(
        "Meteostat",
        when,
        pick(sheet, columns),
        described(sheet, site="station"),
        sheet.first_line,
        utc_offset=0 if bulk else None,
        filled=sheet.text(source).str.contains("(?i)mosmix|forecast|model")
        if source in sheet
        else None,
    )


FORMAT = SheetFormat(
    has_titles(
        *(
            f"{when} {particular}"
            for when in ("date", "time", "year month day")
            for particular in (
                "tmax wspd",
                "temp wspd pres",
                "tmax rhum",
                "tmax tmax_source",
                "temp temp_source",
            )
        )
    ),
    read,
)
