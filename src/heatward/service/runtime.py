"""The running service: its parts, their threads, and whether they can do their job."""

import logging
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from filelock import FileLock, Timeout

from heatward.errors import HeatwardError, StorageError
from heatward.service.alerts import outbox
from heatward.service.alerts.channels import open_channels
from heatward.service.alerts.courier import Courier
from heatward.service.board import Board
from heatward.service.intake import Intake
from heatward.service.mqtt import Subscriber
from heatward.service.settings import Settings
from heatward.service.store.database import Database
from heatward.service.updater import Updater

log = logging.getLogger(__name__)
ROUND_SECONDS, RETRY_SECONDS, DELIVERY_SECONDS = 20.0, 2.0, 1.0
STALLED_SECONDS = 1800
LEAST_FREE_BYTES = 2**20
# Python runs one thread at a time: under heavy reading, an update keeps to this share of it.
UPDATE_SHARE = 0.25
BUSY_REQUESTS_PER_SECOND = 100


@dataclass(frozen=True)
class Health:
    """`failing` means that warnings cannot be made, stored or delivered to anyone."""

    status: Literal["ok", "degraded", "failing"]
    problems: list[str]
    unknown: list[str]
    sites: int


class Service:
    def __init__(self, settings: Settings, clock: Callable[[], float] = time.time) -> None:
        self.settings, self.clock, channels = settings, clock, open_channels(settings)
        self._lock = _exclusive(settings)
        self.database = Database(settings.database)
        with self.database.reading() as connection:
            self.board = Board(settings, connection)
        self.updater = Updater(settings, self.database, self.board, clock)
        self.courier = Courier(channels, self.database, clock)
        self.intake = Intake(self.database, self.board, clock, self._data_arrived)
        self.subscriber = Subscriber(settings.mqtt, self.intake) if settings.mqtt else None
        self.requests, self.rounds, self.updating, self.last_round_seconds = 0, 0, False, 0.0
        self._round_failure: str | None = None
        self._progress_at, self._requests_seen = time.monotonic(), 0
        self._stopped, self._update_now, self._deliver_now = (threading.Event() for _ in range(3))
        self.updater.after_storing = self._deliver_now.set
        self._threads = [
            threading.Thread(target=work, name=work.__name__, daemon=True)
            for work in (self._keep_updating, self._keep_delivering)
        ]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()
        if self.subscriber:
            self.subscriber.start()

    def stop(self) -> None:
        for event in (self._stopped, self._update_now, self._deliver_now):
            event.set()
        if self.subscriber:
            self.subscriber.stop()
        for thread in filter(threading.Thread.is_alive, self._threads):
            thread.join(10)  # a download may hang; whatever is unfinished is done after a restart
        self.courier.stop()
        self.database.close()
        self._lock.release()

    def wake(self) -> None:
        self._update_now.set()

    def health(self) -> Health:
        now, sites = self.clock(), list(self.board.sites.values())
        fatal = list(dict.fromkeys(filter(None, [self.database.failure, self._round_failure])))
        if not self.settings.database.exists():
            fatal.append("The database file has been removed.")
        elif shutil.disk_usage(self.settings.database).free < LEAST_FREE_BYTES:
            fatal.append("The database's disk is full.")
        stalled = time.monotonic() - self._progress_at > STALLED_SECONDS
        if stalled or not all(thread.is_alive() for thread in self._threads):
            fatal.append("The scheduler has stopped.")
        lesser: list[str] = []
        if failing := self.courier.failing:
            total = len(self.settings.recipient)
            problems = fatal if failing == total else lesser
            problems.append(f"{failing} of {total} recipients cannot be reached.")
        if self.subscriber and not self.subscriber.working:
            lesser.append("The MQTT broker cannot be reached.")
        lesser += [f"{site.name}: {site.problem}" for site in sites if site.problem][:20]
        unknown = [site.name for site in sites if site.is_unknown(now)]
        if fatal:
            return Health("failing", fatal + lesser, unknown, len(sites))
        return Health("degraded" if lesser or unknown else "ok", lesser, unknown, len(sites))

    def _data_arrived(self, site: str) -> None:
        self.updater.data_arrived(site)
        self.wake()

    def _keep_updating(self) -> None:
        while not self._stopped.is_set():
            self._update_now.clear()
            self._round()
            # A short rest gathers a burst of posts into one round.
            self._stopped.wait(0.05)
            self._update_now.wait(RETRY_SECONDS if self._round_failure else ROUND_SECONDS)

    def _round(self) -> None:
        started = self._progress_at = time.monotonic()
        self._requests_seen, self.updating = self.requests, True
        try:
            with self.database.writing() as connection:
                connection.execute("REPLACE INTO heartbeat VALUES (1, ?)", [self.clock()])
                if expired := outbox.expire(connection, self.clock()):
                    log.warning("%d messages expired undelivered.", expired)
            if done := self.updater.run_round(self._give_way):
                self.last_round_seconds = time.monotonic() - started
                log.info("Updated %d sites in %.1f s.", done, self.last_round_seconds)
            self._round_failure = None
        except Exception as error:
            stored = isinstance(error, StorageError)
            failure = str(error) if stored else f"The update failed ({type(error).__name__})."
            if failure != self._round_failure:
                log.error("%s", failure, exc_info=not stored)
            self._round_failure = failure
        self.rounds, self.updating = self.rounds + 1, False

    def _give_way(self) -> bool:
        worked = time.monotonic() - self._progress_at
        if self.requests - self._requests_seen > max(BUSY_REQUESTS_PER_SECOND * worked, 1):
            self._stopped.wait(min(worked * (1 / UPDATE_SHARE - 1), 1))
        self._progress_at, self._requests_seen = time.monotonic(), self.requests
        return not self._stopped.is_set()

    def _keep_delivering(self) -> None:
        while not self._stopped.is_set():
            self._deliver_now.clear()
            with suppress(StorageError):
                self.courier.dispatch()
            self._deliver_now.wait(DELIVERY_SECONDS)


def _exclusive(settings: Settings) -> FileLock:
    """Two services on one database would send every message twice."""
    lock = FileLock(f"{settings.database}.lock", thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise HeatwardError(
            f"Another service is using {settings.database}. Stop it first."
        ) from None
    except OSError as error:
        raise HeatwardError(f"Cannot write beside {settings.database}: {error.strerror}.") from None
    return lock
