"""One site's turn in an update: gather its data, forecast, and judge earlier warnings."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from heatward.errors import HeatwardError, StorageError
from heatward.forecast.engine import SiteForecast
from heatward.forecast.models import find_model
from heatward.forecast.site import History
from heatward.forecast.site_warning import unknown_warning
from heatward.service.board import Watched, service_texts
from heatward.service.network import Flag, combine_nodes
from heatward.service.sources import Contents, describe_failure
from heatward.service.store import posted, readings, scores
from heatward.service.store.database import Connection, Database
from heatward.service.store.issues import Issue, as_stored
from heatward.service.store.models import Models
from heatward.texts import LANGUAGES
from heatward.weather.days import to_date, to_day
from heatward.weather.quality import clean
from heatward.weather.record import Record, Weather
from heatward.weather.runs import Runs

RECENT_DAYS = 14


@dataclass(frozen=True)
class Assessment:
    """`site` has its new place and problem, but still its old issue and alert."""

    site: Watched
    issue: Issue
    forecast: SiteForecast | None = None
    outcomes: list[scores.Outcome] = field(default_factory=list)


class Assessor:
    def __init__(self, database: Database, models: Models) -> None:
        self._database, self._models = database, models

    def assess(
        self, connection: Connection, site: Watched, contents: Contents, now: float
    ) -> Assessment:
        """Whatever goes wrong with the site gives an unknown warning that says why."""
        own, flags = contents.records.get(site.name), list[Flag]()
        site = replace(site, found=own.place if own else site.found)
        as_of = _as_of(site, now)
        problem = None
        if own is None and (site.source.file or site.source.place):
            problem = contents.failure or contents.problems.get(site.name, "Its file lacks it.")
        try:
            from_nodes = None
            if site.source.sensors:
                from_nodes, flags = self._from_nodes(site, as_of)
            sent = posted.load_observations(connection, site.name)
            if sent and sent.place.simulated:
                site = replace(site, found=replace(site.found or site.place, simulated=True))
            record = _merged([from_nodes, own, sent], as_of)
            if record is None:
                raise HeatwardError("No observations have arrived.")
            site = replace(site, problem=problem or contents.forecast_failure)
            record = replace(record, site=site.name, place=site.place)
            return self._warn(connection, site, record, contents, flags, as_of, now)
        except StorageError:
            raise
        except Exception as error:
            problem = problem or describe_failure(error, site.source)
        return Assessment(replace(site, problem=problem), _failed(site, problem, flags, as_of, now))

    def _from_nodes(self, site: Watched, as_of: int) -> tuple[Record | None, list[Flag]]:
        nodes = {
            node: readings.node_days(self._database, site.name, node, site.place)
            for node in site.source.sensors
        }
        moved = site.source.sensors_moved
        return combine_nodes(site.name, nodes, as_of, to_day(moved) if moved else None)

    def _warn(
        self,
        connection: Connection,
        site: Watched,
        record: Record,
        contents: Contents,
        flags: list[Flag],
        as_of: int,
        now: float,
    ) -> Assessment:
        model = self._models.for_site(record, site.source, as_of)
        runs = None
        if find_model(site.source.model).gives_daily:
            runs = _all_runs(connection, site.name, contents, as_of)
        (warning,) = model.forecaster.assess(
            Weather({site.name: record}), to_date(as_of), forecasts=runs and {site.name: runs}
        )
        forecast = warning.forecast
        assert forecast
        history, daily = forecast.history, forecast.prediction.daily
        recent = history.record.between(as_of - RECENT_DAYS + 1, as_of)
        variable = history.site.thresholds.variable
        content: dict[str, Any] = {
            "rows": {lang: warning.rows(service_texts(lang)) for lang in LANGUAGES},
            "trained_to": to_date(history.site.trained_to),
            "forecast_issued": to_date(runs.issued[-1]) if runs else None,
            "variable": variable,
            "heat_starts": history.site.thresholds.heat_starts_c,
            "recent": recent[variable].round(1).tolist(),
            "outlook": {
                name: daily[name][0].round(1).tolist()
                for name in ("expected", "expected_p10", "expected_p90")
                if name in daily
            },
            "flags": flags,
        }

        def history_for(model_id: int) -> History:
            if model_id == model.id:
                return history
            return self._models.by_id(site.name, model_id).engine.history(record, as_of)

        issue = Issue(
            site.name, as_of, now, site.schedule.expires(as_of), model.id, as_stored(content)
        )
        outcomes = scores.new_outcomes(connection, site.name, as_of, history_for)
        return Assessment(site, issue, forecast, outcomes)


def _as_of(site: Watched, now: float) -> int:
    """Until its morning, a site with a warning keeps that warning's day, so nobody is woken."""
    if (current := site.current(now)) and current.model is not None:
        return max(current.as_of, site.schedule.latest_due(now))
    return site.schedule.yesterday(now)


def _merged(layers: list[Record | None], as_of: int) -> Record | None:
    """Later layers overrule earlier ones. What was joined here is checked as a file would be."""
    from_nodes, _, sent = layers
    given = [layer for layer in layers if layer and layer.first <= as_of]
    if not given:
        return None
    record = given[0]
    for layer in given[1:]:
        record = record.overlaid_by(layer)
    if from_nodes or sent:
        record = replace(record, values={k: np.array(v) for k, v in record.values.items()})
        clean(record.values)
    return record


def _all_runs(connection: Connection, site: str, contents: Contents, as_of: int) -> Runs | None:
    sent, read = posted.load_runs(connection, site, as_of), contents.runs.get(site)
    runs = read.updated_by(sent) if read and sent else read or sent
    runs = runs and runs.between(0, as_of + 1)
    return runs if runs and len(runs.issued) else None


def _failed(site: Watched, problem: str, flags: list[Flag], as_of: int, now: float) -> Issue:
    rows = {
        lang: unknown_warning(site.name, as_of, text("reason.refused", cause=problem), text)
        for lang in LANGUAGES
        for text in [service_texts(lang)]
    }
    for row in (row for own in rows.values() for row in own):
        row["simulated"] = site.place.simulated
    content = as_stored({"rows": rows, "flags": flags})
    return Issue(site.name, as_of, now, site.schedule.expires(as_of), None, content)
