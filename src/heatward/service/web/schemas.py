"""The API's bodies, as OpenAPI describes them."""

import datetime as dt
from typing import Any

from pydantic import BaseModel, Field, create_model

from heatward.forecast.site_warning import WARNING_COLUMNS
from heatward.service.store.scores import TrackRecord

_ALWAYS = {"site", "as_of", "horizon", "start", "end", "reason", "advice", "simulated"}
_COLUMNS: dict[str, Any] = {
    name: (kind.to_python() if name in _ALWAYS else kind.to_python() | None, ...)
    for name, kind in WARNING_COLUMNS.items()
}
_COLUMNS["level"] = (int | None, Field(description="0 to 3. Null is unknown, not an all-clear."))
IssuedRow = create_model(
    "IssuedRow",
    **_COLUMNS,
    issued_at=(dt.datetime | None, ...),
    expires=(dt.datetime | None, ...),
    model_id=(int | None, ...),
    trained_to=(dt.date | None, ...),
    forecast_issued=(dt.date | None, ...),
)
WarningRow = create_model(
    "WarningRow",
    __base__=IssuedRow,
    alert_level=(int | None, Field(description="The level that people were last told, if any.")),
)
PastRow = create_model(
    "PastRow",
    __base__=IssuedRow,
    outcome=(int | None, Field(description="The level that was observed, once it is known.")),
)


class SensorFlag(BaseModel):
    node: str
    quantity: str
    kind: str
    departure: float
    since: dt.date


class Site(BaseModel):
    name: str
    lat: float | None
    lon: float | None
    timezone: str | None
    simulated: bool
    levels: list[int | None] = Field(description="Short, medium and long; null is unknown.")
    last_observed: dt.date | None
    problem: str | None
    sensors: list[str]
    flags: list[SensorFlag]


class Scores(BaseModel):
    site: str
    simulated: bool
    horizons: list[TrackRecord]


class Problem(BaseModel):
    detail: str


def table_body(example: list[dict[str, Any]]) -> dict[str, Any]:
    """A list of rows in JSON, or any file that the commands read."""
    content = {
        "application/json": {
            "schema": {"type": "array", "items": {"type": "object"}},
            "example": example,
        },
        "text/csv": {"schema": {"type": "string"}},
    }
    return {"requestBody": {"required": True, "content": content}}
