"""Onset HOBO loggers, as HOBOware and HOBOconnect export them."""

import re

from heatward.errors import HeatwardError
from heatward.tables.sheet import Sheet
from heatward.weather.formats.base import SheetFormat
from heatward.weather.options import ReadOptions
from heatward.weather.table import Field, Table
from heatward.weather.units import find_unit

WHEN = re.compile(r"(?i)date[ -]time\b.*(gmt|\()|^time, gmt")
CHANNEL = r"(?i)^(ch:\s*\d+\s*-\s*)?"
COLUMNS = {
    "temp": CHANNEL + r"(air )?temp",
    "rh": CHANNEL + r"rh\b",
    "dewpoint": CHANNEL + r"dew ?p",
}


def read(sheet: Sheet, options: ReadOptions) -> Table:
    fields = {}
    for ours, pattern in COLUMNS.items():
        titles = [title for title in sheet.header if re.match(pattern, title)]
        if len(titles) > 1 and ours == "temp":
            raise HeatwardError(
                f"has {len(titles)} temperature channels. Choose one with --columns "
                f"'date=...,temp={titles[0]}'."
            )
        if titles:
            degrees = re.search(r"[°*][CF]|癈|癋", titles[0])
            fields[ours] = Field(sheet[titles[0]], find_unit(ours, degrees[0]) if degrees else None)
    title = next(title for title in sheet.header if WHEN.search(title))
    when = sheet.text("Date") + " " + sheet.text(title) if "Date" in sheet else sheet[title]
    offset = re.search(r"GMT ?([+-])(\d\d):(\d\d)", title)
    serial = re.search(r"S/N: ?(\d+)", " ".join(sheet.header))
    seconds = int(offset[1] + "1") * (3600 * int(offset[2]) + 60 * int(offset[3])) if offset else 0
    # A logger's clock was set where it stands, so even GMT+00:00 is its local time.
    return Table(
        "HOBO",
        when,
        fields,
        {"site": serial[1]} if serial else {},
        sheet.first_line,
        seconds or None,
    )


def _recognises(header: list[str]) -> bool:
    return (
        "#" in header
        and any(map(WHEN.search, header))
        and any(re.match(COLUMNS["temp"], title) for title in header)
    )


FORMAT = SheetFormat(_recognises, read)
