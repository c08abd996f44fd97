"""Data sent over HTTP or MQTT. Each call stores all of it or none, before it returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from heatward.errors import HeatwardError
from heatward.service.board import Board, Watched
from heatward.service.store import posted
from heatward.service.store.database import Database
from heatward.service.store.readings import Reading, earliest_by, save_readings
from heatward.tables.archives import Member
from heatward.weather.forecast_files import load_forecasts
from heatward.weather.options import ReadOptions
from heatward.weather.record import Weather
from heatward.weather.sources import load_weather

# A sensor whose clock was never set starts in 1970 or 2000.
EARLIEST_READING = 978_307_200
CLOCK_ERROR_SECONDS = 3600
_UNNAMED = "the upload"
Upload = Member | pl.DataFrame


@dataclass(frozen=True)
class Receipt:
    """`stored` counts readings, days or forecast runs. `dropped` is what was not kept, and why."""

    stored: int
    dropped: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Intake:
    database: Database
    board: Board
    clock: Callable[[], float]
    arrived: Callable[[str], None]

    def check(self, readings: Sequence[Reading]) -> None:
        latest = self.clock() + CLOCK_ERROR_SECONDS
        for number, reading in enumerate(readings, 1):
            if reading.node not in self._site(reading.site).source.sensors:
                raise HeatwardError(
                    f"reading {number}: {reading.node[:60]!r} is not among its site's sensors. Add "
                    "it to the settings."
                )
            if not EARLIEST_READING <= reading.time.timestamp() <= latest:
                raise HeatwardError(
                    f"reading {number}: {reading.time.isoformat()} is in the future or before "
                    "2001. Set the sensor's clock."
                )

    def readings(self, readings: Sequence[Reading]) -> Receipt:
        self.check(readings)
        with self.database.writing() as connection:
            save_readings(connection, readings)
        for name, moment in earliest_by(readings, lambda reading: reading.site).items():
            site = self.board.sites[name]
            # Today's readings cannot change a warning that is as of yesterday.
            as_of = site.issue.as_of if site.issue else site.schedule.yesterday(self.clock())
            if moment < site.schedule.moment(as_of + 1):
                self.arrived(name)
        return Receipt(len(readings))

    def observations(self, upload: Upload, site: str | None) -> Receipt:
        """With `site`, rows that name none are that site's."""
        # The first reading, where days end first, only tells which sites the rows are for.
        weather = _read(upload, site, self._site(site).place.timezone if site else "Etc/GMT-14")
        zones = {name: self._own(name, site).place.timezone for name in weather.records}
        if not site:
            by_zone = {zone: _read(upload, site, zone) for zone in set(zones.values())}
            weather = Weather(
                {name: by_zone[zone].records[name] for name, zone in zones.items()},
                provenance={name: by_zone[zone].provenance[name] for name, zone in zones.items()},
            )
        with self.database.writing() as connection:
            days = sum(posted.save_observations(connection, r) for r in weather.records.values())
        for name in weather.records:
            self.arrived(name)
        dropped = [
            f"{name}: {count} {what}"
            for name, provenance in weather.provenance.items()
            for what, count in provenance.dropped.items()
        ]
        return Receipt(days, dropped)

    def forecasts(self, upload: Upload, site: str | None) -> Receipt:
        sites = [self._site(site)] if site else list(self.board.sites.values())
        places = {own.name: own.place for own in sites}
        options = ReadOptions(timezone=sites[0].place.timezone if len(sites) == 1 else None)
        by_site = load_forecasts(upload, places, options, only_known_sites=True)
        for name, runs in by_site.items():
            today = self.board.sites[name].schedule.yesterday(self.clock()) + 1
            if not len(runs.issued) or runs.issued[-1] > today + 1:
                raise HeatwardError(
                    f"{name}: a forecast must be issued by today, for its next 45 days. Check the "
                    "dates."
                )
        with self.database.writing() as connection:
            stored = sum(
                posted.save_runs(connection, name, replace(runs, source="HTTP"))
                for name, runs in by_site.items()
            )
        for name in by_site:
            self.arrived(name)
        return Receipt(stored)

    def _own(self, name: str, site: str | None) -> Watched:
        if name == _UNNAMED:
            raise HeatwardError("The rows name no site. Add a site column, or ?site=NAME.")
        if site and name != site:
            raise HeatwardError(f"The rows are for {name[:60]!r}, not {site!r}. Drop ?site=.")
        return self._site(name)

    def _site(self, name: str) -> Watched:
        if name not in self.board.sites:
            raise HeatwardError(f"The site {name[:60]!r} is not watched. Add it to the settings.")
        return self.board.sites[name]


def _read(upload: Upload, site: str | None, timezone: str | None) -> Weather:
    weather = load_weather(upload, ReadOptions(timezone=timezone), site or _UNNAMED)
    if weather.problems:
        raise HeatwardError(next(iter(weather.problems.values())))
    return weather
