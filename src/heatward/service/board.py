"""What stands for each site now. Pages and the API read this, and never wait for an update."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

from pydantic_core import to_json

from heatward.forecast.site_warning import Row, unknown_warning
from heatward.service.alerts.policy import Alert
from heatward.service.schedule import Schedule
from heatward.service.settings import Settings, SiteSettings
from heatward.service.store.database import Connection
from heatward.service.store.issues import Issue, as_stored, load_issue, utc_text
from heatward.texts import Texts
from heatward.weather.record import Place

_NOT_ISSUED = ("issued_at", "expires", "model_id", "trained_to", "forecast_issued")


def service_texts(lang: str) -> Texts:
    return Texts(lang, {"reason.stale": "service.stale"})


@dataclass(frozen=True)
class Watched:
    """`found` is where the data say the site is; `lost` is what the operator was last told."""

    name: str
    source: SiteSettings
    settings: Settings
    found: Place | None = None
    issue: Issue | None = None
    alert: Alert = field(default_factory=Alert)
    lost: bool = False
    problem: str | None = None

    @cached_property
    def place(self) -> Place:
        given = self.source.model_dump(include={"lat", "lon", "timezone", "country"})
        found = self.found or Place()
        return replace(
            found,
            simulated=found.simulated or self.source.simulated,
            **{name: value for name, value in given.items() if value is not None},
        )

    @property
    def schedule(self) -> Schedule:
        return Schedule(self.settings.update_at, self.place.timezone)

    @property
    def flags(self) -> list[dict[str, Any]]:
        return self.issue.content["flags"] if self.issue else []

    def current(self, now: float) -> Issue | None:
        return self.issue if self.issue and now < self.issue.expires else None

    def levels(self, now: float) -> list[int | None]:
        return issue.levels if (issue := self.current(now)) else [None] * len(self.alert.levels)

    def is_unknown(self, now: float) -> bool:
        return None in self.levels(now)

    def rows(self, now: float, lang: str) -> list[Row]:
        """A warning that has outlived its day is unknown."""
        if issue := self.current(now):
            rows = issue.rows(lang)
        else:
            text = service_texts(lang)
            reason = (
                text("service.expired", time=utc_text(self.issue.expires))
                if self.issue
                else text("service.not_yet")
            )
            blank = unknown_warning(self.name, self.schedule.yesterday(now), reason, text)
            rows = [row | dict.fromkeys(_NOT_ISSUED) for row in as_stored(blank)]
        return [
            row | {"simulated": self.place.simulated, "alert_level": standing or None}
            for row, standing in zip(rows, self.alert.levels, strict=True)
        ]

    def rows_json(self, now: float, lang: str) -> bytes:
        """The rows without the list's brackets, made once for as long as they stand."""
        if not self.current(now):
            return to_json(self.rows(now, lang))[1:-1]
        if lang not in self._json:
            self._json[lang] = to_json(self.rows(now, lang))[1:-1]
        return self._json[lang]

    @cached_property
    def _json(self) -> dict[str, bytes]:
        return {}


class Board:
    """`sites` is replaced whole and never changed, so any thread may read it."""

    def __init__(self, settings: Settings, connection: Connection) -> None:
        sites = {
            name: Watched(name, source, settings)
            for source in settings.site
            for name in ([source.single] if source.single else source.only)
        }
        sources = {source.key: source for source in settings.site if not source.single}
        for name, key in connection.execute("SELECT name, source FROM sites ORDER BY name"):
            if name not in sites and key in sources and name not in sources[key].skip:
                sites[name] = Watched(name, sources[key], settings)
        self.sites = {name: remembered(connection, site) for name, site in sites.items()}

    def show(self, sites: Iterable[Watched]) -> None:
        self.sites = self.sites | {site.name: site for site in sites}

    def drop(self, names: set[str]) -> None:
        self.sites = {name: site for name, site in self.sites.items() if name not in names}


def remembered(connection: Connection, site: Watched) -> Watched:
    """With what was kept under its name, so that a moved file does not drop an alert."""
    row = connection.execute(
        "SELECT place, issue, alert, lost FROM sites WHERE name = ?", [site.name]
    ).fetchone()
    if row is None:
        return site
    return replace(
        site,
        found=Place(**json.loads(row[0])) if row[0] else None,
        issue=load_issue(connection, row[1]),
        alert=Alert(**json.loads(row[2])),
        lost=bool(row[3]),
    )


def save_site(connection: Connection, site: Watched) -> None:
    assert site.issue
    place = json.dumps(asdict(site.found)) if site.found else None
    connection.execute(
        "REPLACE INTO sites VALUES (?, ?, ?, ?, ?, ?)",
        (site.name, site.source.key, place, site.issue.id, json.dumps(vars(site.alert)), site.lost),
    )
