"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from heatward.errors import HeatwardError


class OutputFormat(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"


Sources = Annotated[
    list[Path], Argument(metavar="SOURCE...", help="Daily weather as CSV, plain or gzipped.")
]
MODEL_NAMES = (
    "auto (the default), best, lstm, chronos, drift, xgboost, lstm-focal, climatology, persistence"
)
Model = Annotated[str | None, Option(metavar="NAME", help=f"One of: {MODEL_NAMES}.")]
Scheme = Annotated[
    str | None,
    Option(metavar="NAME|FILE", help="local (the default), nws, cma, ehf or a TOML file."),
]
Daily = Annotated[Path | None, Option(metavar="FILE", help="Write the daily outlook as CSV.")]
Format = Annotated[
    OutputFormat, Option("--format", case_sensitive=False, help="How to print the result.")
]
Lang = Annotated[str | None, Option(metavar="en|zh", help="Language; by default the locale's.")]
Seed = Annotated[int, Option(min=0, max=2**31 - 1, help="Sets all randomness.")]
Device = Annotated[
    str, Option(metavar="auto|cpu|cuda", help="Where models that can use a GPU run.")
]
Checkpoint = Annotated[
    Path | None, Option(metavar="DIR", help="Save each epoch here, and resume from it.")
]
Weights = Annotated[
    Path | None, Option(metavar="DIR", help="Folder with Chronos-2; by default it is downloaded.")
]
Units = Annotated[
    str | None, Option(metavar="C|F|K|tenths", help="Unit of temperatures whose header names none.")
]
DateOrder = Annotated[str | None, Option(metavar="dmy|mdy|ymd", help="Order of ambiguous dates.")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="Text encoding, if it is misread.")]


def check_outputs(outputs: list[Path | None], inputs: list[Path | None]) -> None:
    """Refuse before any work is done, and never write over an input or another output."""
    taken = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise HeatwardError(
                f"{path} is already an input or output of this command. Choose another name."
            )
        if not path.resolve().parent.is_dir() or path.is_dir():
            raise HeatwardError(f"Cannot write {path}: name a file in a folder that exists.")
        taken.add(path.resolve())
