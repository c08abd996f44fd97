"""Read what one entry of the settings names: a file, a folder or a place."""

import logging
from dataclasses import dataclass, field, replace

from heatward.errors import HeatwardError
from heatward.service.settings import SiteSettings
from heatward.weather.forecast_files import load_forecasts
from heatward.weather.record import Place, Record, Weather
from heatward.weather.runs import Runs
from heatward.weather.sources import files_in, load_place, load_weather, place_forecasts

log = logging.getLogger(__name__)
Signature = int


@dataclass(frozen=True)
class Contents:
    """`failure` is why nothing could be read; `problems` are those of single sites."""

    records: dict[str, Record] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)
    runs: dict[str, Runs] = field(default_factory=dict)
    failure: str | None = None
    forecast_failure: str | None = None


def signature(source: SiteSettings) -> Signature:
    """Changes when any of its files does."""
    found = []
    for path in filter(None, (source.file, source.forecasts)):
        try:
            stats = [(file, file.stat()) for file in files_in([path])]
            found += [(file, stat.st_mtime_ns, stat.st_size) for file, stat in stats]
        except (HeatwardError, OSError):
            found.append((path, 0, 0))
    return hash(tuple(found))


def file_label(source: SiteSettings) -> str:
    return "/".join(source.file.parts[-2:]) if source.file else source.key


def read_source(source: SiteSettings) -> Contents:
    try:
        contents = _read_weather(source)
    except Exception as error:  # whatever one source does, the others go on
        return Contents(failure=describe_failure(error, source))
    if source.forecasts:
        sites = Weather(contents.records).places or {source.key: Place()}
        try:
            runs = load_forecasts(source.forecasts, sites, source.reading)
            return replace(contents, runs=contents.runs | runs)
        except Exception as error:
            return replace(contents, forecast_failure=describe_failure(error, source))
    return contents


def describe_failure(error: Exception, source: SiteSettings) -> str:
    """For pages, so without the server's folders."""
    if not isinstance(error, HeatwardError):
        log.error("%s failed unexpectedly.", source.key, exc_info=error)
        return f"An unexpected {type(error).__name__}; the service's log has the details."
    return without_folders(str(error), source)


def without_folders(message: str, source: SiteSettings) -> str:
    for path in filter(None, (source.file, source.forecasts, source.reference)):
        message = message.replace(str(path), path.name)
    return message


def _read_weather(source: SiteSettings) -> Contents:
    if source.place:
        (record,) = load_place(source.place).records.values()
        records = {source.key: replace(record, site=source.key)}
        return Contents(records, runs={} if source.forecasts else place_forecasts(Weather(records)))
    if not source.file:
        return Contents()
    weather = load_weather(source.file, source.reading)

    def wanted(name: str) -> bool:
        return name not in source.skip and (not source.only or name in source.only)

    return Contents(
        {name: record for name, record in weather.records.items() if wanted(name)},
        {
            name: without_folders(problem, source)
            for name, problem in weather.problems.items()
            if wanted(name)
        },
    )
