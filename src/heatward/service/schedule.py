"""When a site's warning is due, and how long it stands. Moments are seconds from 1970."""

import datetime as dt
from dataclasses import dataclass

from heatward.weather.days import to_date, to_day, zone

# Time for the next morning's update to finish.
GRACE_SECONDS = 2 * 3600


@dataclass(frozen=True)
class Schedule:
    update_at: dt.time
    timezone: str | None

    def local(self, moment: float) -> dt.datetime:
        return dt.datetime.fromtimestamp(int(moment), dt.UTC).astimezone(zone(self.timezone))

    def yesterday(self, now: float) -> int:
        return to_day(self.local(now).date()) - 1

    def moment(self, day: int, time: dt.time = dt.time.min) -> float:
        return dt.datetime.combine(to_date(day), time, zone(self.timezone)).timestamp()

    def due_at(self, as_of: int) -> float:
        return self.moment(as_of + 1, self.update_at)

    def latest_due(self, now: float) -> int:
        """The newest as_of whose morning has come."""
        yesterday = self.yesterday(now)
        return yesterday if now >= self.due_at(yesterday) else yesterday - 1

    def expires(self, as_of: int) -> float:
        return self.due_at(as_of + 1) + GRACE_SECONDS
