"""Open-Meteo's CSV, Excel and JSON, hourly or daily."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from heatward.errors import HeatwardError
from heatward.tables.archives import Member
from heatward.tables.numbers import to_number
from heatward.tables.sheet import Sheet, squeezed
from heatward.tables.text import find_header, head_lines, split_line, text_sheet
from heatward.weather.formats.base import FileFormat, NotWeatherError, SheetFormat
from heatward.weather.options import ReadOptions
from heatward.weather.record import OPEN_METEO
from heatward.weather.table import Field, Table
from heatward.weather.units import find_unit

# By preference, for each of our columns.
VARIABLES = {
    "tmax": "temperature_2m_max",
    "tmin": "temperature_2m_min",
    "tmean": "temperature_2m_mean",
    "temp": "temperature_2m",
    "dewpoint": "dew_point_2m(_mean)?",
    "rh": "relative_humidity_2m(_mean)?",
    "wind": "wind_speed_10m(_mean)?",
    "pressure": "pressure_msl(_mean)? surface_pressure(_mean)?",
    "precip": "precipitation(_sum)?",
}


def _field(sheet: Sheet, ours: str, variant: str) -> Field | None:
    for pattern in VARIABLES[ours].split():
        for title, cells in zip(sheet.header, sheet.columns, strict=True):
            if found := re.fullmatch(
                rf"{pattern.replace('_', '')}{variant}(?P<unit>.*)", squeezed(title)
            ):
                unit = find_unit(ours, found["unit"])
                if unit or not found["unit"]:
                    return Field(cells.alias(title), unit)
    return None


def _table(sheet: Sheet, location: Mapping[str, Any]) -> Table:
    """Its times all carry the one offset that was in force when they were downloaded."""
    names = re.findall(r"member\d+|previousday\d+", " ".join(map(squeezed, sheet.header)))
    variants = {
        name: {ours: field for ours in VARIABLES if (field := _field(sheet, ours, name))}
        for name in dict.fromkeys(["", *names])
    }
    fields = variants.pop("")
    when = sheet["time" if "time" in sheet else "date"]
    zone = str(location.get("timezone") or "GMT")
    place = {
        "lat": location.get("latitude"),
        "lon": location.get("longitude"),
        "provider": OPEN_METEO,
    }
    place["timezone"] = zone if "/" in zone and not zone.startswith("Etc/") else None
    offset = None
    if "utc_offset_seconds" in location:
        if (seconds := to_number(location["utc_offset_seconds"], 86_400)) is None:
            raise HeatwardError("has a utc_offset_seconds that is no offset. Download it again.")
        offset = int(seconds)
    if when.cast(pl.String).str.contains(r"^-?\d{9,10}$").all():
        when = pl.from_epoch(when.cast(pl.Int64) + (offset or 0))
    return Table("Open-Meteo", when, fields, place, sheet.first_line, offset, variants=variants)


def _best(tables: list[Table]) -> Table:
    """Hours give true local days, but days serve better if only they have the humidity."""

    def merit(table: Table) -> tuple[bool, ...]:
        names = set(table.fields).union(*table.variants.values())
        return (
            bool(names & {"temp", "tmax"}),
            len(table.when) > 1,
            bool(names & {"dewpoint", "rh"}),
            "temp" in names,
        )

    best = max(tables, key=merit, default=None)
    if best is None or not merit(best)[0]:
        raise NotWeatherError(
            "has neither temperature_2m nor temperature_2m_max. Download one from Open-Meteo, "
            "for a single model."
        )
    return best


def response_table(response: Mapping[str, Any]) -> Table:
    tables = []
    for section in ("hourly", "daily"):
        if section in response:
            units = response.get(f"{section}_units", {})
            header = [
                name if name == "time" else f"{name} ({units.get(name, '')})"
                for name in response[section]
            ]
            columns = [
                pl.Series(values, dtype=None if name == "time" else pl.Float64, strict=False)
                for name, values in response[section].items()
            ]
            if len({len(column) for column in columns}) != 1 or "time" not in header:
                raise HeatwardError(
                    f"has {section} lists of unequal length, or no times. Download it again."
                )
            tables.append(_table(Sheet(header, columns), response))
    return _best(tables)


def _numbered(tables: list[Table], stem: str) -> list[Table]:
    for number, table in enumerate(tables if len(tables) > 1 else [], start=1):
        table.place["site"] = f"{stem} {number}"
    return tables


def read_json(member: Member, options: ReadOptions) -> list[Table]:
    try:
        content = json.loads(member.content)
        if isinstance(content, dict) and content.get("error"):
            raise HeatwardError(
                f"is an error message, not weather: {str(content.get('reason'))[:200]!r}. "
                "Download it again."
            )
        return _numbered(
            [
                response_table(each)
                for each in (content if isinstance(content, list) else [content])
            ],
            member.stem,
        )
    except HeatwardError:
        raise
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise NotWeatherError(
            f"is not JSON from Open-Meteo, or is cut short ({str(error)[:100]}). Download it again."
        ) from None


def _has_times(header: list[str]) -> bool:
    return len(header) > 1 and bool({"time", "date"} & set(map(squeezed, header)))


def _locations(lines: list[str]) -> list[dict[str, str]]:
    if not (
        found := find_header(lines, lambda cells: "utc_offset_seconds" in map(str.lower, cells))
    ):
        return [{}]
    number, header, separator = found
    rows = [split_line(line, separator) for line in lines[number:]]
    return [
        {name.lower(): cell.replace(",", ".") for name, cell in zip(header, row, strict=False)}
        for row in rows
        if len(row) >= 4
        and re.fullmatch(r"-?[\d.,]+", row[0])
        and re.fullmatch(r"-?[\d.,]+", row[1])
    ] or [{}]


def read_csv(member: Member, options: ReadOptions) -> Iterator[Table]:
    """Locations come first, then a section each for current, hourly and daily values."""
    head, *sections = re.split(
        rb'(?im)^(?=(?:.*[,;\t])? *"?time"? *(?:[,;\t]|\r?$))', member.content
    )
    sheets = [sheet for section in sections if (sheet := text_sheet(section, _has_times))]
    tables = []
    for location in _locations(head_lines(head)):
        own = sheets
        if "location_id" in location:
            own = [
                Sheet(
                    s.header,
                    [c.filter(s.text("location_id") == location["location_id"]) for c in s.columns],
                )
                for s in sheets
            ]
        tables.append(_best([_table(sheet, location) for sheet in own]))
    yield from _numbered(tables, member.stem)


def read_sheet(sheet: Sheet, options: ReadOptions) -> Table:
    return _best([_table(sheet, {})])


JSON = FileFormat(re.compile(r"\s*(\[\s*)?\{\s*\"").match, read_json)
CSV = FileFormat(
    re.compile(r'(?im)^"?(location_id\W+)?latitude\W+longitude\W.*utc_offset_seconds').search,
    read_csv,
)
SHEET = SheetFormat(
    lambda header: (
        _has_times(header) and any(squeezed(title).startswith("temperature2m") for title in header)
    ),
    read_sheet,
)
