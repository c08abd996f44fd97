"""Deliver the outbox at least once. A recipient that is slow or down holds up no other."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from heatward.errors import StorageError
from heatward.service.alerts import outbox
from heatward.service.alerts.channels import Channel
from heatward.service.store.database import Database

log = logging.getLogger(__name__)
AT_ONCE = 16
LONGEST_WAIT_SECONDS = 120
SECONDS_PER_TURN = 10


@dataclass
class _Route:
    channel: Channel
    failures: int = 0
    next_try: float = 0
    work: Future[None] | None = None
    # Sent but not yet marked, as when the disk is full: it must not be sent again and again.
    unmarked: outbox.Pending | None = None


class Courier:
    def __init__(
        self, channels: list[Channel], database: Database, clock: Callable[[], float]
    ) -> None:
        self._routes = {channel.recipient.name: _Route(channel) for channel in channels}
        self._database, self._clock, self._stopped = database, clock, False
        self._pool = ThreadPoolExecutor(AT_ONCE, "courier")

    @property
    def failing(self) -> int:
        """How many recipients' latest delivery failed."""
        return sum(route.failures > 0 for route in self._routes.values())

    def dispatch(self) -> None:
        with self._database.reading() as connection:
            waiting = outbox.waiting_recipients(connection)
        for route in (self._routes[name] for name in waiting & self._routes.keys()):
            if (route.work is None or route.work.done()) and time.monotonic() >= route.next_try:
                route.work = self._pool.submit(self._deliver, route)

    def stop(self) -> None:
        self._stopped = True
        self._pool.shutdown(cancel_futures=True)

    def _deliver(self, route: _Route) -> None:
        turn_ends = time.monotonic() + SECONDS_PER_TURN
        try:
            self._mark(route)
            while queue := self._queue(route):
                for message in queue:
                    if self._stopped or time.monotonic() > turn_ends:
                        return
                    if not route.channel.send(message):
                        self._back_off(route)
                        with self._database.writing() as connection:
                            return outbox.note_attempt(connection, message, False)
                    route.failures, route.unmarked = 0, message
                    self._mark(route)
        except StorageError:
            pass  # reported by the health check, and tried again
        except Exception as error:  # its text may hold the URL
            log.error("Sending failed with an unexpected %s.", type(error).__name__)
            self._back_off(route)

    def _queue(self, route: _Route) -> list[outbox.Pending]:
        with self._database.reading() as connection:
            return outbox.next_for(connection, route.channel.recipient, self._clock())

    def _mark(self, route: _Route) -> None:
        if route.unmarked:
            with self._database.writing() as connection:
                outbox.note_attempt(connection, route.unmarked, True)
            route.unmarked = None

    def _back_off(self, route: _Route) -> None:
        wait = min(2 ** min(route.failures, 10), LONGEST_WAIT_SECONDS)
        route.failures, route.next_try = route.failures + 1, time.monotonic() + wait
        log.warning(
            "Recipient %d was not reached; trying again in %d s.", route.channel.number, wait
        )
