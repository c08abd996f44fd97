"""Each site's models. Old ones are kept, as warnings refer to them."""

import json
import logging
from dataclasses import dataclass

import numpy as np

from heatward.errors import HeatwardError
from heatward.forecast.forecaster import Forecaster
from heatward.forecast.site import reference_years
from heatward.service.settings import SiteSettings
from heatward.service.store.database import Database
from heatward.weather.days import to_date
from heatward.weather.record import Record, Weather

log = logging.getLogger(__name__)
GROWTH = 1.25


@dataclass(frozen=True)
class Trained:
    id: int
    recipe: str
    trained_on: int
    observed_days: int
    forecaster: Forecaster


class Models:
    def __init__(self, database: Database, retrain_days: int) -> None:
        self._database, self._retrain_days = database, retrain_days
        self._latest: dict[str, Trained] = {}

    def for_site(self, record: Record, source: SiteSettings, as_of: int) -> Trained:
        """The site's model, trained again first if that is due."""
        reference = source.reference and source.reference.name
        recipe = json.dumps([source.model, reference, record.place.in_china])
        source = source.model_copy(update={"scheme": source.scheme.for_site(record.site)})
        observed = int(np.isfinite(reference_years(record, as_of)["tmax"]).sum())
        model = self._latest.get(record.site) or self._stored(record.site)
        if (
            model is None
            or (model.recipe, model.forecaster.scheme) != (recipe, source.scheme)
            or model.trained_on > as_of
        ):
            model = self._train(record, source, as_of, recipe, observed)
        elif observed > GROWTH * model.observed_days or (
            # A file of recent days alone must not replace what was learned from decades.
            as_of - model.trained_on >= self._retrain_days and observed > 0.9 * model.observed_days
        ):
            try:
                model = self._train(record, source, as_of, recipe, observed)
            except HeatwardError as error:
                log.warning("Keeping the model of %s: %s", to_date(model.trained_on), error)
        self._latest[record.site] = model
        return model

    def by_id(self, site: str, model_id: int) -> Forecaster:
        if (latest := self._latest.get(site)) and latest.id == model_id:
            return latest.forecaster
        with self._database.reading() as connection:
            query = connection.execute("SELECT content FROM models WHERE id = ?", [model_id])
            return Forecaster.load(query.fetchone()[0])

    def _stored(self, site: str) -> Trained | None:
        with self._database.reading() as connection:
            row = connection.execute(
                "SELECT id, recipe, trained_on, observed_days, content FROM models "
                "WHERE site = ? ORDER BY id DESC LIMIT 1",
                [site],
            ).fetchone()
        try:
            return Trained(*row[:4], forecaster=Forecaster.load(row[4])) if row else None  # type: ignore[misc]
        except HeatwardError as error:
            log.warning("%s: %s", site, error)
            return None

    def _train(
        self, record: Record, source: SiteSettings, as_of: int, recipe: str, observed: int
    ) -> Trained:
        forecaster = Forecaster(source.model, source.scheme).fit(
            Weather({record.site: record}), to_date(as_of), reference=source.reference
        )
        with self._database.writing() as connection:
            (model_id,) = connection.execute(
                "INSERT INTO models VALUES (NULL, ?, ?, ?, ?, ?) RETURNING id",
                (record.site, recipe, as_of, observed, forecaster.to_bytes()),
            ).fetchone()
        return Trained(model_id, recipe, as_of, observed, forecaster)
