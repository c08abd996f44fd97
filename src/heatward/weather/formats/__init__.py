"""Tell a file's format from its content, and read it. Each format has one small module."""

from collections.abc import Iterator
from dataclasses import replace

from heatward.errors import HeatwardError
from heatward.tables.archives import Member
from heatward.tables.sheet import Sheet, parquet_sheet, worksheet_texts
from heatward.tables.text import text_sheet, to_utf8
from heatward.weather.columns import names_weather
from heatward.weather.formats import (
    cma,
    dwd,
    generic,
    ghcn_cdo,
    ghcn_raw,
    ghcnh,
    gsod,
    hobo,
    isd_lite,
    knmi,
    meteostat,
    nasa_power,
    open_meteo,
)
from heatward.weather.formats.base import NotWeatherError, SheetFormat
from heatward.weather.options import ReadOptions
from heatward.weather.table import Table

FILE_FORMATS = (
    open_meteo.JSON,
    open_meteo.CSV,
    ghcn_raw.DLY,
    ghcn_raw.LONG,
    isd_lite.FORMAT,
    cma.TEXT,
)
SHEET_FORMATS = (
    *(module.FORMAT for module in (gsod, ghcn_cdo, ghcnh, nasa_power, meteostat, dwd, knmi, hobo)),
    cma.TABLE,
    open_meteo.SHEET,
)


def read_members(members: list[Member], options: ReadOptions) -> Iterator[tuple[str, Table]]:
    """Each table of one file, with the name its site takes if it names none."""
    found, refusal = False, NotWeatherError("is an empty archive.")
    if grids := [member for member in members if member.is_netcdf]:
        from heatward.weather.formats import netcdf

        yield from (("", table) for table in netcdf.read(grids, options))
        return
    for member in members:
        try:
            tables = list(_read_member(member, options))
        except NotWeatherError as error:
            refusal = error
        except HeatwardError as error:
            raise HeatwardError(
                f"{member.name}: {error}" if len(members) > 1 else str(error)
            ) from None
        else:
            found = found or bool(tables)
            yield from tables
    if not found:
        raise refusal


def _read_member(member: Member, options: ReadOptions) -> Iterator[tuple[str, Table]]:
    if member.content.startswith(b"PAR1"):
        yield member.stem, read_sheet(parquet_sheet(member.content), options)
    elif member.is_workbook:
        yield from _read_workbook(member, options)
    else:
        yield from ((member.stem, table) for table in _read_text(member, options))


def _read_workbook(member: Member, options: ReadOptions) -> Iterator[tuple[str, Table]]:
    found, refusal = {}, NotWeatherError("is an empty workbook.")
    for name, text in reversed(worksheet_texts(member.content).items()):
        try:
            found[name] = _read_text(
                replace(member, content=text), replace(options, encoding="utf_8")
            )
        except NotWeatherError as error:
            refusal = error
    if not found:
        raise refusal
    for name, tables in reversed(found.items()):
        # Worksheets named by year or month are one site's; other names are the sites' own.
        own_site = len(found) > 1 and not any(character.isdigit() for character in name)
        yield from ((name if own_site else member.stem, table) for table in tables)


def _read_text(member: Member, options: ReadOptions) -> list[Table]:
    try:
        text = to_utf8(member.content, options.encoding)
    except HeatwardError as error:
        raise NotWeatherError(str(error)) from None
    start = text[:4000].decode(errors="ignore")
    if not start.strip():
        raise NotWeatherError("is empty. Export or download it again.")
    if not options.columns and (
        known := next((f for f in FILE_FORMATS if f.recognises(start)), None)
    ):
        return list(known.read(replace(member, content=text), options))
    if (sheet := text_sheet(text, lambda header: _sheet_format(header, options))) is None:
        raise _no_header(start.strip().partition("\n")[0], options)
    return [read_sheet(sheet, options)]


def read_sheet(sheet: Sheet, options: ReadOptions) -> Table:
    known = _sheet_format(list(sheet.header), options)
    if known is None:
        raise _no_header(",".join(sheet.header), options)
    return known.read(sheet, options)


def _sheet_format(header: list[str], options: ReadOptions) -> SheetFormat | None:
    """Columns that the user names overrule any provider's layout."""
    any_table = SheetFormat(lambda header: names_weather(header, options.columns), generic.read)
    candidates = (any_table,) if options.columns else (*SHEET_FORMATS, any_table)
    return next(
        (known for known in candidates if len(header) > 1 and known.recognises(header)), None
    )


def _no_header(start: str, options: ReadOptions) -> NotWeatherError:
    seen = f" (it starts {start.strip()[:120]!r})" if start else ""
    if options.columns:
        return NotWeatherError(
            f"has no header with {', '.join(options.columns.values())}, a date and a "
            f"temperature{seen}. Check --columns."
        )
    return NotWeatherError(
        "is in no known format, and has no header that names both a date and a tmax or "
        f"temperature column{seen}. "
        "Name them with --columns date=...,tmax=..."
    )
