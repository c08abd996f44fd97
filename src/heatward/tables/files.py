"""The one table in a file or frame, for readers that know no provider's format."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from heatward.errors import HeatwardError
from heatward.tables.archives import unpack
from heatward.tables.sheet import Sheet, frame_sheet, parquet_sheet, worksheet_texts
from heatward.tables.text import text_sheet, to_utf8


def open_sheet(
    source: Any, is_header: Callable[[list[str]], object], encoding: str | None = None
) -> Sheet | None:
    if not isinstance(source, str | os.PathLike):
        return frame_sheet(source)
    sheets: list[Sheet | None] = []
    for member in unpack(Path(source)):
        if member.content.startswith(b"PAR1"):
            sheets.append(parquet_sheet(member.content))
        elif member.is_workbook:
            sheets += [
                text_sheet(own, is_header) for own in worksheet_texts(member.content).values()
            ]
        else:
            sheets.append(text_sheet(to_utf8(member.content, encoding), is_header))
    if len(found := [sheet for sheet in sheets if sheet]) > 1:
        raise HeatwardError(f"holds {len(found)} tables. Join them into one, or save one alone.")
    return found[0] if found else None
