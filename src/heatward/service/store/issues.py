"""Every warning that was issued."""

import datetime as dt
import json
import zlib
from dataclasses import dataclass, replace
from typing import Any

from pydantic_core import to_json

from heatward.forecast.site_warning import Row
from heatward.service.store.database import Connection
from heatward.weather.days import to_day

_COLUMNS = "site, as_of, issued_at, expires, model, content, id"


@dataclass(frozen=True)
class Issue:
    """One site's warning, as JSON holds it: dates are text.

    `content` has `rows` by language. With a model it also has `trained_to`, `forecast_issued`,
    the `outlook` for days 1 to 30, the `recent` days up to as_of and the sensors' `flags`.
    """

    site: str
    as_of: int
    issued_at: float
    expires: float
    model: int | None
    content: dict[str, Any]
    id: int | None = None

    @property
    def levels(self) -> list[int | None]:
        return [row["level"] for row in self.content["rows"]["en"]]

    @property
    def last_observed(self) -> int | None:
        date = self.content["rows"]["en"][0]["last_observed"]
        return to_day(date) if date else None

    def rows(self, lang: str) -> list[Row]:
        about = {
            "issued_at": utc_text(self.issued_at),
            "expires": utc_text(self.expires),
            "model_id": self.model,
            "trained_to": self.content.get("trained_to"),
            "forecast_issued": self.content.get("forecast_issued"),
        }
        return [row | about for row in self.content["rows"][lang]]


def utc_text(moment: float) -> str:
    return dt.datetime.fromtimestamp(moment, dt.UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def as_stored(content: Any) -> Any:
    return json.loads(to_json(content, inf_nan_mode="null"))


def save_issue(connection: Connection, issue: Issue) -> Issue:
    packed = zlib.compress(to_json(issue.content), 3)
    cursor = connection.execute(
        f"INSERT INTO issues ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, NULL)",
        (issue.site, issue.as_of, issue.issued_at, issue.expires, issue.model, packed),
    )
    return replace(issue, id=cursor.lastrowid)


def load_issue(connection: Connection, issue_id: int) -> Issue:
    return _issue(
        *connection.execute(f"SELECT {_COLUMNS} FROM issues WHERE id = ?", [issue_id]).fetchone()
    )


def issues_between(
    connection: Connection, site: str, first: int, last: int, limit: int
) -> list[Issue]:
    """Newest first."""
    rows = connection.execute(
        f"SELECT {_COLUMNS} FROM issues WHERE site = ? AND as_of BETWEEN ? AND ? "
        "ORDER BY as_of DESC, id DESC LIMIT ?",
        (site, first, last, limit),
    )
    return [_issue(*row) for row in rows]


def _issue(
    site: str, as_of: int, issued_at: float, expires: float, model: int, packed: bytes, id: int
) -> Issue:
    return Issue(site, as_of, issued_at, expires, model, json.loads(zlib.decompress(packed)), id)
