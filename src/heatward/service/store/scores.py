"""Issued warnings against what followed."""

import json
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from heatward.forecast.engine import SiteForecast
from heatward.forecast.site import History
from heatward.risk.levels import HORIZONS, UNKNOWN, horizon_levels
from heatward.service.store.database import Connection
from heatward.service.store.issues import Issue
from heatward.verify.cases import measured_levels
from heatward.verify.scores import ranked_probability_scores, skill

FEWEST_DAYS_FOR_SKILL = 30
Outcome = tuple[int, int, int]  # the level observed, the issue, the horizon


@dataclass(frozen=True)
class TrackRecord:
    """Counts are of days, at yellow or worse. An unknown warning counts as no warning."""

    horizon: str
    days: int
    unknown: int
    hits: int
    misses: int
    false_alarms: int
    rpss: float | None


def open_scores(connection: Connection, issue: Issue, forecast: SiteForecast) -> None:
    usual = forecast.history.usual(forecast.as_of)[0]
    chances = np.stack([forecast.prediction.chances[0], usual], axis=1).round(6).tolist()
    connection.executemany(
        "INSERT INTO scores VALUES (?, ?, ?, ?, ?, ?, NULL)",
        [
            (issue.id, n, issue.site, issue.as_of + h.last, issue.levels[n], json.dumps(chances[n]))
            for n, h in enumerate(HORIZONS)
        ],
    )


def new_outcomes(
    connection: Connection, site: str, as_of: int, history_for: Callable[[int], History]
) -> list[Outcome]:
    """Each warning is judged by the thresholds of the model that issued it."""
    by_model = defaultdict(list)
    for model, *row in connection.execute(
        "SELECT model, as_of, issue, horizon FROM scores JOIN issues ON issue = id "
        "WHERE scores.site = ? AND last_day <= ? AND outcome IS NULL",
        (site, as_of),
    ):
        by_model[model].append(row)
    outcomes = []
    for model, rows in by_model.items():
        history = history_for(model)
        observed = horizon_levels(measured_levels(history))
        for day, issue, horizon in rows:
            row = day - history.record.first
            if row >= 0 and observed[row, horizon] != UNKNOWN:
                outcomes.append((int(observed[row, horizon]), issue, horizon))
    return outcomes


def save_outcomes(connection: Connection, outcomes: list[Outcome]) -> None:
    connection.executemany(
        "UPDATE scores SET outcome = ? WHERE issue = ? AND horizon = ?", outcomes
    )


def outcomes_of(connection: Connection, issue: Issue) -> list[int | None]:
    rows = connection.execute(
        "SELECT outcome FROM scores WHERE issue = ? ORDER BY horizon", [issue.id]
    )
    return [outcome for (outcome,) in rows] or [None] * len(HORIZONS)


def track_record(connection: Connection, site: str) -> list[TrackRecord]:
    """From the last warning issued for each day."""
    rows = connection.execute(
        "SELECT horizon, coalesce(level, ?), outcome, chances FROM scores WHERE outcome NOT NULL "
        "AND issue IN (SELECT max(id) FROM issues WHERE site = ? GROUP BY as_of)",
        (UNKNOWN, site),
    ).fetchall()
    horizons, levels, outcomes = np.array([row[:3] for row in rows], int).reshape(-1, 3).T
    chances, usual = np.array([json.loads(row[3]) for row in rows]).reshape(-1, 2, 3).swapaxes(0, 1)
    chances = np.where(levels[:, None] == UNKNOWN, usual, chances)
    records = []
    for number, horizon in enumerate(HORIZONS):
        own = horizons == number
        warned, hot = levels[own] > 0, outcomes[own] > 0
        scored = own & np.isfinite(usual[:, 0])
        errors = (ranked_probability_scores(c[scored], outcomes[scored]) for c in (chances, usual))
        rpss = skill(*errors) if scored.sum() >= FEWEST_DAYS_FOR_SKILL and hot.any() else np.nan
        counts = (own, levels[own] == UNKNOWN, warned & hot, ~warned & hot, warned & ~hot)
        days, unknown, hits, misses, false_alarms = (int(days.sum()) for days in counts)
        shown = None if np.isnan(rpss) else round(rpss, 3)
        records.append(TrackRecord(horizon.name, days, unknown, hits, misses, false_alarms, shown))
    return records
