"""GHCN-Daily's own files: fixed-width `.dly`, and CSV with one value a line."""

import re
from collections.abc import Iterator

import polars as pl

from heatward.tables.archives import Member
from heatward.tables.numbers import to_numbers
from heatward.weather.formats.base import FileFormat, headerless_sheet
from heatward.weather.options import ReadOptions
from heatward.weather.table import Field, Table
from heatward.weather.units import SAME, TENTHS

ELEMENTS = {
    "TMAX": "tmax",
    "TMIN": "tmin",
    "TAVG": "tmean",
    "ADPT": "dewpoint",
    "RHAV": "rh",
    "AWND": "wind",
    "ASLP": "pressure",
    "PRCP": "precip",
}


def _tables(values: pl.DataFrame) -> Iterator[Table]:
    """`values` has site, date, element, value and flag. Each element becomes a table."""
    values = values.with_columns(
        to_numbers(values["value"]), pl.col("date").str.to_date("%Y%m%d", strict=False)
    )
    values = values.filter(pl.col("element").is_in(ELEMENTS), pl.col("value") != -9999).drop_nulls(
        "date"
    )
    for (element,), rows in values.group_by("element", maintain_order=True):
        ours = ELEMENTS[element]
        field = Field(
            rows["value"],
            SAME if ours == "rh" else TENTHS,
            rejected=rows["flag"].str.contains("[A-Z]"),
        )
        china = pl.select(
            pl.when(rows["site"].str.starts_with("CH")).then(pl.lit("CN"))
        ).to_series()
        yield Table(
            "GHCN-Daily", rows["date"], {ours: field}, {"site": rows["site"], "country": china}
        )


def read_dly(member: Member, options: ReadOptions) -> Iterator[Table]:
    line = pl.col("line")
    lines = pl.DataFrame({"line": member.content.decode().splitlines()}).filter(
        line.str.slice(17, 4).is_in(ELEMENTS)
    )
    days = [
        lines.filter(line.str.len_chars() >= start + 5).select(
            site=line.str.slice(0, 11),
            date=line.str.slice(11, 6) + f"{day:02d}",
            element=line.str.slice(17, 4),
            value=line.str.slice(start, 5),
            flag=line.str.slice(start + 6, 1),
        )
        for day, start in enumerate(range(21, 269, 8), start=1)
    ]
    return _tables(pl.concat(days))


def read_long(member: Member, options: ReadOptions) -> Iterator[Table]:
    sheet = headerless_sheet(member.content)
    names = {"site": "0", "date": "1", "element": "2", "value": "3", "flag": "5"}
    return _tables(pl.DataFrame({name: sheet.text(position) for name, position in names.items()}))


DLY = FileFormat(re.compile(r"\s*[A-Z]{2}[\w-]{9}\d{6}[A-Z][A-Z\d*]{3}[ \d-]{5}").match, read_dly)
LONG = FileFormat(
    re.compile(
        r"\s*(ID.DATE.ELEMENT.*\s+)?[A-Z]{2}[\w-]{9}([,;\t])\d{8}\2[A-Z][A-Z\d]{3}\2-?\d+(\2[^,;\t\n]*){3}"
    ).match,
    read_long,
)
