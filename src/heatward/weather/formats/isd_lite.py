"""NOAA's ISD-Lite: hourly, in UTC, with neither header nor coordinates."""

import re
from collections.abc import Iterator

from heatward.tables.archives import Member
from heatward.weather.formats.base import FileFormat, headerless_sheet, joined_time, pick
from heatward.weather.options import ReadOptions
from heatward.weather.table import Table
from heatward.weather.units import TENTHS

# Rain is left out: most stations report it for some hours only.
COLUMNS = {
    "4": ("temp", TENTHS),
    "5": ("dewpoint", TENTHS),
    "6": ("pressure", TENTHS),
    "8": ("wind", TENTHS),
}


def read(member: Member, options: ReadOptions) -> Iterator[Table]:
    sheet = headerless_sheet(member.content)
    station = re.sub(r"-(19|20)\d\d$", "", member.stem)  # a station's files differ by the year
    yield Table(
        "ISD-Lite",
        joined_time(*sheet.columns[:4]),
        pick(sheet, COLUMNS),
        {"site": station},
        utc_offset=0,
    )


FORMAT = FileFormat(
    re.compile(r"\s*(19|20)\d\d([ ,;\t]+\d\d?){3}([ ,;\t]+-?\d+){8} *(\r?\n|$)").match, read
)
