"""Daily observations and numerical forecasts that were sent to the service."""

import json

import numpy as np

from heatward.forecast.numerical.fusion import LEARNING_DAYS
from heatward.service.store.database import Connection
from heatward.weather.record import STORED, Place, Record
from heatward.weather.runs import MAX_LEAD, Runs

_SAVE_DAY = (
    f"INSERT INTO observations (site, day, {', '.join(STORED)}, simulated) "
    f"VALUES (?, ?, {'?, ' * len(STORED)} ?) ON CONFLICT DO UPDATE SET "
    + "".join(f"{name} = coalesce(excluded.{name}, {name}), " for name in STORED)
    + "simulated = excluded.simulated"
)


def save_observations(connection: Connection, record: Record) -> int:
    """Later values correct earlier ones. SQLite stores NaN as null. Returns the days stored."""
    table = np.column_stack([record[name] for name in STORED])
    known = np.isfinite(table).any(axis=1)
    connection.executemany(
        _SAVE_DAY,
        (
            (record.site, day, *values, record.place.simulated)
            for day, values in zip(record.days[known].tolist(), table[known].tolist(), strict=True)
        ),
    )
    return int(known.sum())


def load_observations(connection: Connection, site: str) -> Record | None:
    rows = connection.execute(
        f"SELECT day, simulated, {', '.join(STORED)} FROM observations WHERE site = ?", [site]
    ).fetchall()
    if not rows:
        return None
    days, simulated, *columns = np.array(rows, float).T
    values = dict(zip(STORED, columns, strict=True))
    return Record.of_days(site, days.astype(int), values, Place(simulated=bool(simulated.any())))


def save_runs(connection: Connection, site: str, runs: Runs) -> int:
    if not len(runs.issued):
        return 0
    kept = _runs_between(connection, site, int(runs.issued[0]), int(runs.issued[-1]))
    merged = kept.updated_by(runs) if kept else runs
    for row in np.searchsorted(merged.issued, runs.issued):
        content = {
            name: table[row, : np.flatnonzero(np.isfinite(table[row])).max(initial=-1) + 1].tolist()
            for name, table in merged.values.items()
        }
        connection.execute(
            "REPLACE INTO forecast_runs VALUES (?, ?, ?, ?)",
            (site, int(merged.issued[row]), runs.source, json.dumps(content)),
        )
    return len(runs.issued)


def load_runs(connection: Connection, site: str, as_of: int) -> Runs | None:
    return _runs_between(connection, site, as_of - LEARNING_DAYS, as_of + 1)


def _runs_between(connection: Connection, site: str, first: int, last: int) -> Runs | None:
    rows = connection.execute(
        "SELECT issued, source, content FROM forecast_runs "
        "WHERE site = ? AND issued BETWEEN ? AND ? ORDER BY issued",
        (site, first, last),
    ).fetchall()
    if not rows:
        return None
    contents = [json.loads(row[2]) for row in rows]
    values = {name: np.full((len(rows), MAX_LEAD + 1), np.nan) for name in contents[0]}
    for row, content in enumerate(contents):
        for name, by_lead in content.items():
            values[name][row, : len(by_lead)] = by_lead
    return Runs(rows[-1][1], np.array([row[0] for row in rows]), values)
