"""Try a settings file's sites as the service would, without storing or sending anything."""

from collections.abc import Iterator
from dataclasses import dataclass

from heatward.errors import HeatwardError
from heatward.forecast.engine import Training
from heatward.forecast.site import MAX_LAG
from heatward.service.alerts.channels import open_channels
from heatward.service.settings import Settings, SiteSettings
from heatward.service.sources import describe_failure, file_label, read_source
from heatward.weather.days import to_date, yesterday
from heatward.weather.record import Weather
from heatward.weather.sources import load_reference


@dataclass(frozen=True)
class Finding:
    subject: str
    words: str
    good: bool = False


def check_settings(settings: Settings) -> Iterator[Finding]:
    open_channels(settings)
    names: set[str] = set()
    for source in settings.site:
        for finding in _check_source(source):
            if finding.subject in names and finding.good:
                yield Finding(finding.subject, "another entry has a site of this name.")
            else:
                yield finding
            names.add(finding.subject)
    for number, recipient in enumerate(settings.recipient, 1):
        if unknown := [site for site in recipient.sites if site not in names]:
            yield Finding(f"recipient {number}", f"follows {unknown[0]}, which is not watched.")
    if not settings.recipient:
        yield Finding("recipients", "none, so nobody is sent a message.", True)
    elif not any(recipient.operator for recipient in settings.recipient):
        yield Finding("recipients", "none has operator = true, so nobody hears of lost data.", True)


def _check_source(source: SiteSettings) -> Iterator[Finding]:
    contents, label = read_source(source), source.single or file_label(source)
    try:
        lender = load_reference(source.reference) if source.reference else None
    except HeatwardError as error:
        yield Finding(label, describe_failure(error, source))
        return
    if contents.forecast_failure:
        yield Finding(f"{label}, forecasts", contents.forecast_failure)
    if contents.failure:
        yield Finding(label, contents.failure)
    elif not (source.file or source.place):
        yield Finding(label, "waits for sensors or posted observations.", True)
    else:
        for name in set(source.only) - {*contents.records, *contents.problems}:
            yield Finding(name, "its file lacks it.")
    yield from (Finding(name, problem) for name, problem in contents.problems.items())
    for name, record in contents.records.items():
        as_of = yesterday(record.place.timezone)
        training = Training.prepare(Weather({name: record}), source.scheme, as_of, lender)
        if training.refusals:
            yield Finding(name, training.refusals[name].removeprefix(f"{name}: "))
            continue
        last = training.histories[0].site.trained_to
        fresh = as_of - last <= MAX_LAG
        words = f"{to_date(record.first)} to {to_date(last)}"
        yield Finding(name, words + ("." if fresh else "; too old, so it is unknown."), fresh)
