"""GHCN-Daily as CSV, from Climate Data Online or NOAA's bulk folder. It never names its units."""

import polars as pl

from heatward.errors import HeatwardError
from heatward.tables.numbers import to_numbers
from heatward.tables.sheet import Sheet
from heatward.weather.formats.base import SheetFormat, described, flagged, has_titles, pick
from heatward.weather.options import ReadOptions
from heatward.weather.table import Table
from heatward.weather.units import (
    CELSIUS,
    FAHRENHEIT,
    INCHES,
    MPH,
    SAME,
    TENTHS,
    Conversion,
    chosen_unit,
)

TEMPERATURES = {"TMAX": "tmax", "TMIN": "tmin", "TAVG": "tmean", "ADPT": "dewpoint"}
RAIN_AND_WIND = {CELSIUS: (SAME, SAME), FAHRENHEIT: (INCHES, MPH), TENTHS: (TENTHS, TENTHS)}
# The attributes are the measurement, quality and source flags; any quality flag is a failed check.
REJECTED = r"^[^,]*,\s*[A-Z]"


def _temperature_unit(sheet: Sheet) -> Conversion:
    """Metric has decimal degrees; standard, whole °F and decimal inches; raw, whole tenths."""
    values = pl.concat(to_numbers(sheet[title]) for title in ("TMAX", "TMIN") if title in sheet)
    values = values.filter(values != -9999)
    rain = to_numbers(sheet["PRCP"]) if "PRCP" in sheet else pl.Series([], dtype=pl.Float64)
    if (values % 1 != 0).any():
        return CELSIUS
    if (values > 135).sum() > 1:
        return TENTHS
    if (values > 60).sum() > 1 and (
        (rain % 1 != 0).any() or (len(values) > 700 and (values > -80).all())
    ):
        return FAHRENHEIT
    if (rain > 0).sum() > 10 and (rain % 1 == 0).all():
        return TENTHS
    raise HeatwardError(
        "is GHCN-Daily with whole numbers that could be °F, °C or tenths of °C. Give --units F, "
        "C or tenths."
    )


def read(sheet: Sheet, options: ReadOptions) -> Table:
    unit = chosen_unit(options) or _temperature_unit(sheet)
    rain, wind = RAIN_AND_WIND.get(unit, (SAME, SAME))
    columns = {
        title: (ours, unit)
        for title, ours in TEMPERATURES.items()
        if title != "ADPT" or unit == TENTHS
    }
    fields = pick(
        sheet, columns | {"PRCP": ("precip", rain), "AWND": ("wind", wind), "RHAV": ("rh", SAME)}
    )
    fields = flagged(sheet, fields, "_ATTRIBUTES", REJECTED)
    place = described(sheet, site="STATION", lat="LATITUDE", lon="LONGITUDE")
    if sheet.text("STATION").str.starts_with("CH").all():
        place["country"] = "CN"
    return Table("GHCN-Daily CSV", sheet["DATE"], fields, place, sheet.first_line)


def _recognises(header: list[str]) -> bool:
    """Others also call their columns station, date and tmax, but not in capitals or with these."""
    particular = has_titles("STATION DATE TMAX TMAX_ATTRIBUTES", "STATION DATE TMAX NAME PRCP")
    return particular(header) or {"STATION", "NAME", "DATE", "TMAX"} <= set(header)


FORMAT = SheetFormat(_recognises, read)
