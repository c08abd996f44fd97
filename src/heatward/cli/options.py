"""Options that several commands share."""

from collections.abc import Callable
from enum import StrEnum
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from heatward.errors import HeatwardError
from heatward.weather.options import ReadOptions, parse_columns, parse_point
from heatward.workers import cluster


class OutputFormat(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"


SOURCES = Argument(metavar="SOURCE...", help="Weather files, archives or folders.")
Sources = Annotated[list[Path], SOURCES]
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
SOME_UNKNOWN = 3
SETTINGS_FILE = Path("heatward.toml")
SettingsFile = Annotated[Path, Argument(metavar="[SETTINGS]", help="The service's TOML file.")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="Text encoding, if it is misread.")]
Forecasts = Annotated[
    Path | None,
    Option(metavar="FILE", help="Numerical forecasts, as our table or from Open-Meteo."),
]
Reference = Annotated[
    str | None,
    Option(metavar="FILE|PLACE", help="A longer record nearby, for a short one to borrow from."),
]
Compare = Annotated[
    str | None,
    Option(
        metavar="SCHEME,...", help="Compare these schemes in the report, by heat's cases covered."
    ),
]
Report = Annotated[
    Path | None, Option(metavar="DIR", help="Write an HTML report here, with PNG and CSV files.")
]
Units = Annotated[
    str | None,
    Option(metavar="C|F|K|tenths", help="Unit of temperatures whose header names none."),
]
DateOrder = Annotated[str | None, Option(metavar="dmy|mdy|ymd", help="Order of ambiguous dates.")]
Columns = Annotated[
    str | None,
    Option(metavar="OURS=THEIRS,...", help="Name the columns, as in date=Day,tmax=High."),
]
AsOf = Annotated[str | None, Option(metavar="DATE", help="Replay this day; by default yesterday.")]
WORKER_OPTIONS = {
    "workers": Annotated[
        int | None,
        Option(metavar="N", help="Local Dask workers; by default one a core, for large jobs."),
    ],
    "scheduler": Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")],
}
READING_OPTIONS = {
    "units": Units,
    "columns": Columns,
    "date_order": DateOrder,
    "timezone": Annotated[
        str | None, Option(metavar="NAME", help="The sites' time zone, as in Asia/Shanghai.")
    ],
    "site": Annotated[
        str | None, Option(metavar="NAME", help="Read all the files as this one site.")
    ],
    "point": Annotated[
        str | None, Option(metavar="LAT,LON", help="The cell to read from a NetCDF grid.")
    ],
    "encoding": Encoding,
}


def reads_weather(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options for reading files, which it receives together as `reading`."""

    @wraps(command)
    def with_options(**arguments: Any) -> None:
        given = {name: arguments.pop(name) for name in READING_OPTIONS}
        point = parse_point(given["point"]) if given["point"] else None
        if given["point"] and point is None:
            raise HeatwardError(
                f"--point {given['point']} is not understood. Write it as 30.6,114.05."
            )
        given.update(columns=parse_columns(given["columns"]), point=point)
        command(**arguments, reading=ReadOptions(**given))

    return _with_options(with_options, READING_OPTIONS)


def spreads_work(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options that say where its work runs."""

    @wraps(command)
    def on_cluster(workers: int | None, scheduler: str | None, **arguments: Any) -> None:
        with cluster(workers, scheduler):
            command(**arguments)

    return _with_options(on_cluster, WORKER_OPTIONS)


def _with_options(wrapper: Callable[..., None], options: dict[str, Any]) -> Callable[..., None]:
    own = [p for p in signature(wrapper).parameters.values() if p.name != "reading"]
    added = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in options.items()
    ]
    vars(wrapper)["__signature__"] = Signature([*own, *added])
    wrapper.__annotations__ = wrapper.__annotations__ | options
    return wrapper


def listed(text: str | None) -> list[str]:
    return [part.strip() for part in (text or "").split(",") if part.strip()]


def numbers(option: str, text: str | None) -> list[float] | None:
    try:
        return None if text is None else [float(part) for part in listed(text)]
    except ValueError:
        raise HeatwardError(f"{option} {text} is not a list of numbers, as in 1.5,2,4.") from None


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
