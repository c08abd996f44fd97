"""Sensor readings, and each node's local days."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Self, TypeVar

import numpy as np
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, model_validator

from heatward.drift.nodes import Summary
from heatward.service.store.database import Connection, Database
from heatward.tables.times import DAY, Stamps
from heatward.weather.quality import POSSIBLE
from heatward.weather.readings import local_seconds, to_days
from heatward.weather.record import Place

Key = TypeVar("Key")
QUANTITIES = ("temp", "rh", "dewpoint")
Value = Annotated[float | None, Field(allow_inf_nan=False, strict=True)]


class Reading(BaseModel):
    model_config = ConfigDict(extra="ignore")

    site: str
    node: str
    time: AwareDatetime = Field(description="ISO 8601 with an offset, or seconds from 1970.")
    temp: Value = Field(None, description="°C")
    rh: Value = Field(None, description="%")
    dewpoint: Value = Field(None, description="°C")

    @model_validator(mode="after")
    def _holds_a_value(self) -> Self:
        if not self.model_fields_set & set(QUANTITIES):
            raise ValueError("has none of temp, rh and dewpoint")
        return self


@dataclass(frozen=True)
class NodeDay:
    """`summaries` are of the day's readings, for `temp` and `rh`."""

    values: dict[str, float]
    summaries: dict[str, Summary]


def earliest_by(readings: Sequence[Reading], key: Callable[[Reading], Key]) -> dict[Key, int]:
    earliest: dict[Key, int] = {}
    for reading in readings:
        own, time = key(reading), int(reading.time.timestamp())
        earliest[own] = min(time, earliest.get(own, time))
    return earliest


def save_readings(connection: Connection, readings: Sequence[Reading]) -> None:
    """Of two values for one moment the higher stands, so their order does not matter."""
    rows = [(r.site, r.node, int(r.time.timestamp()), r.temp, r.rh, r.dewpoint) for r in readings]
    connection.executemany(
        "INSERT INTO readings VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET "
        + ", ".join(
            f"{q} = coalesce(max({q}, excluded.{q}), {q}, excluded.{q})" for q in QUANTITIES
        ),
        rows,
    )
    earliest = earliest_by(readings, lambda reading: (reading.site, reading.node))
    connection.executemany(
        "INSERT INTO nodes VALUES (?, ?, NULL, ?, 1) ON CONFLICT DO UPDATE SET "
        "stale_from = min(stale_from, excluded.stale_from), arrivals = arrivals + 1",
        [(*node, time) for node, time in earliest.items()],
    )


def last_heard(connection: Connection, site: str, node: str) -> int | None:
    return connection.execute(
        "SELECT max(time) FROM readings WHERE site = ? AND node = ?", (site, node)
    ).fetchone()[0]


def node_days(database: Database, site: str, node: str, place: Place) -> dict[int, NodeDay]:
    """Every day of one node. Only days that new readings touch are made again."""
    key = (site, node)
    with database.reading() as connection:
        connection.execute("BEGIN")
        state = connection.execute(
            "SELECT timezone, stale_from, arrivals FROM nodes WHERE site = ? AND node = ?", key
        ).fetchone()
        if state is None:
            return {}
        timezone, stale_from, arrivals = state
        # Local days lie within a day of UTC's, and a reading may close a gap in the day before.
        first = stale_from // DAY - 2 if timezone == place.timezone else 0
        contents = dict(
            connection.execute(
                "SELECT day, content FROM node_days WHERE site = ? AND node = ? AND day < ?",
                (*key, first),
            )
        )
        rows = connection.execute(
            "SELECT time, temp, rh, dewpoint FROM readings "
            "WHERE site = ? AND node = ? AND time >= ? ORDER BY time",
            (*key, (first - 2) * DAY),
        ).fetchall()
    fresh = {day: text for day, text in _days_of(np.array(rows, float), place) if day >= first}
    with database.writing() as connection:
        connection.execute(
            "DELETE FROM node_days WHERE site = ? AND node = ? AND day >= ?", (*key, first)
        )
        connection.executemany(
            "INSERT INTO node_days VALUES (?, ?, ?, ?)", [(*key, *day) for day in fresh.items()]
        )
        # Readings that came meanwhile leave the mark where they put it.
        connection.execute(
            "UPDATE nodes SET timezone = ?, stale_from = iif(arrivals = ?, ?, stale_from) "
            "WHERE site = ? AND node = ?",
            (place.timezone, arrivals, rows[-1][0], *key),
        )
    return {day: _parsed(text) for day, text in (contents | fresh).items()}


def _days_of(table: np.ndarray, place: Place) -> list[tuple[int, str]]:
    seconds = local_seconds(Stamps(table[:, 0].astype(np.int64), 0), place)
    readings = dict(zip(QUANTITIES, table[:, 1:].T, strict=True))
    days, daily = to_days(seconds, readings, Counter())
    order = np.argsort(seconds)
    starts = np.searchsorted(seconds[order], days[1:] * DAY)
    summaries: list[dict[str, Summary]] = [{} for _ in days]
    for name, limits in (("temp", POSSIBLE["tmax"]), ("rh", POSSIBLE["rh"])):
        for own, values in zip(summaries, np.split(readings[name][order], starts), strict=True):
            if len(values := values[(values >= limits[0]) & (values <= limits[1])]):
                own[name] = Summary(values.mean(), np.ptp(values), len(values))
    return [
        (day, json.dumps([{name: daily[name][row] for name in daily}, summaries[row]]))
        for row, day in enumerate(days.tolist())
    ]


def _parsed(text: str) -> NodeDay:
    values, summaries = json.loads(text)
    return NodeDay(values, {name: Summary(*summary) for name, summary in summaries.items()})
