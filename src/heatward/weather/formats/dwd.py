"""Deutscher Wetterdienst: daily climate (KL), and hourly or ten-minute temperature (TU)."""

from heatward.tables.sheet import Sheet
from heatward.weather.formats.base import SheetFormat, has_titles, pick
from heatward.weather.options import ReadOptions
from heatward.weather.table import Table
from heatward.weather.units import CELSIUS

COLUMNS = {
    "TXK": ("tmax", CELSIUS),
    "TNK": ("tmin", CELSIUS),
    "TMK": ("tmean", CELSIUS),
    **dict.fromkeys(["TT_TU", "TT_10"], ("temp", CELSIUS)),
    "TD_10": ("dewpoint", CELSIUS),
    **dict.fromkeys(["UPM", "RF_TU", "RF_10"], ("rh", None)),
    "FM": ("wind", None),
    "PM": ("pressure", None),
    "RSK": ("precip", None),
}


def read(sheet: Sheet, options: ReadOptions) -> Table:
    when = sheet.text("MESS_DATUM").str.replace(r"^(\d{10})$", "${1}00")
    when = when.str.replace(r"^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)$", "${1}-${2}-${3}T${4}:${5}")
    place = {"site": sheet["STATIONS_ID"], "timezone": "Europe/Berlin", "country": "DE"}
    return Table(
        "DWD", when, pick(sheet, COLUMNS), place, sheet.first_line, utc_offset=0, revisable=True
    )


FORMAT = SheetFormat(
    has_titles(*(f"STATIONS_ID MESS_DATUM {heat}" for heat in ("TXK", "TT_TU", "TT_10"))), read
)
