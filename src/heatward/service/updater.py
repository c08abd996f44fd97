"""Find the sites that are due, assess them, and store each result with the messages it causes."""

import logging
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from heatward.service.alerts.announce import announce
from heatward.service.assessment import Assessment, Assessor
from heatward.service.board import Board, Watched, remembered
from heatward.service.settings import Settings, SiteSettings
from heatward.service.sources import Contents, Signature, file_label, read_source, signature
from heatward.service.store import posted
from heatward.service.store.database import Database
from heatward.service.store.models import Models

log = logging.getLogger(__name__)
SITES_PER_TRANSACTION, SECONDS_PER_TRANSACTION = 100, 2.0
RETRY_SECONDS = 1800
KEEP_FILE_SECONDS = 600


@dataclass(frozen=True)
class _Check:
    """When a site was last assessed, and from which inputs."""

    at: float
    arrivals: int
    files: Signature


class Updater:
    def __init__(
        self, settings: Settings, database: Database, board: Board, clock: Callable[[], float]
    ) -> None:
        self._settings, self._database, self._board, self._clock = settings, database, board, clock
        self._assessor = Assessor(database, Models(database, settings.retrain_days))
        self._arrivals, self._checks = Counter[str](), dict[str, _Check]()
        self._read: dict[str, tuple[_Check, Contents]] = {}
        self._waiting: list[tuple[Assessment, _Check]] = []
        self._stored_at = time.monotonic()
        self.after_storing: Callable[[], None] = lambda: None

    def data_arrived(self, site: str) -> None:
        self._arrivals[site] += 1

    def run_round(self, between_sites: Callable[[], bool] = lambda: True) -> int:
        """Returns how many sites were assessed. What cannot be stored stays due.

        `between_sites` stops the round by returning False.
        """
        self._waiting, self._stored_at, done = [], time.monotonic(), 0
        with self._database.reading() as connection:
            for site, contents, check in self._due():
                self._waiting.append(
                    (self._assessor.assess(connection, site, contents, check.at), check)
                )
                done += 1
                if (
                    len(self._waiting) >= SITES_PER_TRANSACTION
                    or time.monotonic() - self._stored_at > SECONDS_PER_TRANSACTION
                ):
                    self._store()
                if not between_sites():
                    break
        self._store()
        return done

    def _due(self) -> Iterator[tuple[Watched, Contents, _Check]]:
        now = self._clock()
        self._read = {
            k: read for k, read in self._read.items() if now - read[0].at < KEEP_FILE_SECONDS
        }
        by_source = defaultdict(list)
        for site in self._board.sites.values():
            by_source[site.source.key].append(site)
        # Downloads go last: they may hang.
        for source in sorted(self._settings.site, key=lambda source: source.place is not None):
            files, sites = signature(source), by_source[source.key]
            if sites and not any(self._is_due(site, files, self._clock()) for site in sites):
                continue
            if source.place:
                self._store()
            contents = self._contents(source, files, sites)
            for site in sites if source.single else self._sites_in(source, contents, sites):
                if self._is_due(site, files, now := self._clock()):
                    yield site, contents, _Check(now, self._arrivals[site.name], files)

    def _is_due(self, site: Watched, files: Signature, now: float) -> bool:
        check = self._checks.get(site.name)
        if check is None or check.arrivals != self._arrivals[site.name] or check.files != files:
            return True
        schedule = site.schedule
        if check.at < schedule.due_at(schedule.latest_due(now)) or not site.current(now):
            return True
        lacking = site.problem or (site.issue and site.issue.last_observed != site.issue.as_of)
        return bool(lacking) and now - check.at >= RETRY_SECONDS

    def _contents(self, source: SiteSettings, files: Signature, sites: list[Watched]) -> Contents:
        """A large file is not read again for each of its sites that gets a post."""
        now = self._clock()
        if (read := self._read.get(source.key)) and read[0].files == files:
            days = {site.schedule.yesterday(at) for site in sites[:1] for at in (read[0].at, now)}
            if len(days) == 1:
                return read[1]
        contents = read_source(source)
        if source.forecasts and contents.runs:  # the file may hold only the latest run
            with self._database.writing() as connection:
                for name, runs in contents.runs.items():
                    posted.save_runs(connection, name, runs)
            contents = replace(contents, runs={})
        if not source.single:
            self._read[source.key] = (_Check(now, 0, files), contents)
        return contents

    def _sites_in(
        self, source: SiteSettings, contents: Contents, known: list[Watched]
    ) -> list[Watched]:
        """A site that has had data stays when its file loses it, and so turns unknown."""
        sites = {site.name: site for site in known if site.found or site.name in source.only}
        others = {name for name, site in self._board.sites.items() if site.source is not source}
        names = [name for name in (*contents.records, *contents.problems) if name not in others]
        taken = sorted(others & {*contents.records, *contents.problems})
        if taken or not (names or sites):
            # The file itself stands on the board as an unknown site, so that it is not overlooked.
            names.append(label := file_label(source))
            contents.problems[label] = (
                f"Another entry has a site named {taken[0]}. Rename or skip one."
                if taken
                else "It holds no site to watch."
            )
        with self._database.reading() as connection:
            for name in names:
                if name not in sites and name not in others:
                    sites[name] = self._board.sites.get(name) or remembered(
                        connection, Watched(name, source, self._settings)
                    )
        self._board.drop({site.name for site in known} - sites.keys())
        self._board.show(site for site in sites.values() if site.name not in self._board.sites)
        return list(sites.values())

    def _store(self) -> None:
        if self._waiting:
            with self._database.writing() as connection:
                assessments = [assessment for assessment, _ in self._waiting]
                sites = announce(connection, self._settings, assessments, self._clock())
            for site in sites:
                earlier = self._board.sites.get(site.name)
                if site.problem and (earlier is None or earlier.problem != site.problem):
                    log.warning("%r: %s", site.name, site.problem)
            self._board.show(sites)
            self._checks |= {assessment.site.name: check for assessment, check in self._waiting}
            self.after_storing()
        self._waiting, self._stored_at = [], time.monotonic()
