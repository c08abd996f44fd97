"""The Python interface to warnings."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from heatward import storage
from heatward.errors import HeatwardError
from heatward.forecast.engine import Engine, SiteForecast, Training
from heatward.forecast.frames import curves_frame, daily_frame
from heatward.forecast.models import find_model, make_model, require_daily
from heatward.forecast.models.base import Settings
from heatward.forecast.numerical.fusion import LEARNING_DAYS
from heatward.forecast.site_warning import WARNING_COLUMNS, SiteWarning
from heatward.risk.scheme_files import find_scheme
from heatward.risk.schemes import BUILT_IN, Scheme
from heatward.storage import PathLike
from heatward.texts import Texts
from heatward.weather.days import DateLike, to_date, to_day, yesterday
from heatward.weather.forecast_files import ForecastSource, load_forecasts
from heatward.weather.record import Record, Weather
from heatward.weather.runs import Runs
from heatward.weather.sources import Source, load_reference, load_weather

# Version 2 adds calibrated schemes.
FILE_KIND, FORMAT_VERSION = "model", 2


@dataclass(frozen=True)
class Bulletin:
    warnings: pl.DataFrame
    forecasts: list[SiteForecast]

    @property
    def daily(self) -> pl.DataFrame:
        return daily_frame(self.forecasts)


class Forecaster:
    """Learns each site's thresholds and weather, then warns.

    >>> weather = heatward.read("station.csv")
    >>> Forecaster().fit(weather).warn(weather)
    """

    def __init__(
        self,
        model: str = "auto",
        scheme: Scheme | PathLike = "local",
        *,
        seed: int = 0,
        device: str = "auto",
        checkpoint: PathLike | None = None,
        weights: PathLike | None = None,
    ) -> None:
        self.model, self.scheme = model, find_scheme(scheme)
        self.settings = Settings.of(seed, device, True, checkpoint, weights)
        find_model(model)  # a wrong name fails before any work
        self._engine: Engine | None = None
        self._cma: Engine | None = None
        self._runs: dict[str, Runs] = {}

    @property
    def engine(self) -> Engine:
        if self._engine is None:
            raise HeatwardError("This Forecaster is not trained. Call fit() or load() first.")
        return self._engine

    def fit(
        self,
        weather: Source,
        until: DateLike | None = None,
        *,
        reference: Source | None = None,
        forecasts: ForecastSource = None,
    ) -> Self:
        """Learn from the days up to and including `until` (default: yesterday).

        `reference` is a longer record nearby, or the name of a place, whose past the sites borrow.
        Past `forecasts` are kept, so that later warnings know their errors.
        """
        weather = load_weather(weather)
        last = min(_as_of(record, until) for record in weather.records.values())
        self._runs = {}
        self._runs = {
            site: runs.between(last - LEARNING_DAYS, last + 1)
            for site, runs in self._all_runs(forecasts, weather).items()
        }
        lender = None if reference is None else load_reference(reference, to_date(last))
        training = Training.prepare(weather, self.scheme, last, lender).require_a_site()
        self._engine = Engine.train(training, self.model, make_model(self.model, self.settings))
        self._cma = None
        chinese = {
            name: record for name, record in weather.records.items() if record.place.in_china
        }
        if chinese and self.scheme != BUILT_IN["cma"]:
            beside = Training.prepare(Weather(chinese), BUILT_IN["cma"], last, lender)
            self._cma = Engine.train(
                beside, "auto", make_model("auto", replace(self.settings, daily=False))
            )
        return self

    def warn(
        self,
        weather: Source,
        as_of: DateLike | None = None,
        *,
        forecasts: ForecastSource = None,
        lang: str = "en",
    ) -> pl.DataFrame:
        """Three rows a site, one for each horizon. A null `level` means unknown, not normal."""
        return self.bulletin(weather, as_of, forecasts=forecasts, lang=lang).warnings

    def outlook(
        self, weather: Source, as_of: DateLike | None = None, *, forecasts: ForecastSource = None
    ) -> pl.DataFrame:
        """Mean and 80 % band of tmax, tmin and stress for days 1 to 30."""
        require_daily(self.model)
        assessed = self.assess(weather, as_of, forecasts=forecasts, levels=False)
        return daily_frame([site.forecast for site in assessed if site.forecast])

    def bulletin(
        self,
        weather: Source,
        as_of: DateLike | None = None,
        *,
        forecasts: ForecastSource = None,
        lang: str = "en",
    ) -> Bulletin:
        """The warnings and the daily outlook from one pass."""
        text, assessed = Texts(lang), self.assess(weather, as_of, forecasts=forecasts)
        return Bulletin(
            pl.DataFrame([row for site in assessed for row in site.rows(text)], WARNING_COLUMNS),
            [site.forecast for site in assessed if site.forecast],
        )

    def assess(
        self,
        weather: Source,
        as_of: DateLike | None = None,
        *,
        forecasts: ForecastSource = None,
        levels: bool = True,
    ) -> list[SiteWarning]:
        weather, engine = load_weather(weather), self.engine
        refusals, runs = self._refusals(weather), self._all_runs(forecasts, weather)
        names = list(dict.fromkeys([*weather.records, *weather.problems]))
        days = {name: _as_of(weather.records.get(name), as_of) for name in names}
        served = [record for name, record in weather.records.items() if name not in refusals]
        made = _forecasts(engine, served, days, runs, levels)
        beside = _forecasts(self._cma, served, days, runs, levels) if self._cma and levels else {}
        return [
            SiteWarning(
                name,
                days[name],
                engine,
                name in weather.records and weather.records[name].place.simulated,
                made.get(name),
                beside.get(name),
                refusals.get(name),
            )
            for name in names
        ]

    def _all_runs(self, forecasts: ForecastSource, weather: Weather) -> dict[str, Runs]:
        if forecasts is None:
            return self._runs
        require_daily(self.model)
        new = load_forecasts(forecasts, weather.places)
        return self._runs | {
            site: self._runs[site].updated_by(runs) if site in self._runs else runs
            for site, runs in new.items()
        }

    def _refusals(self, weather: Weather) -> dict[str, str]:
        refusals = dict(weather.problems)
        for name in weather.records:
            if name not in self.engine.sites:
                served = ", ".join(list(self.engine.sites)[:5])
                refusals[name] = self.engine.refusals.get(
                    name,
                    f"{name}: the model was not trained on this site (it has {served}). Train "
                    "with it, or name it in a site column.",
                )
        if weather.records.keys() <= refusals.keys():
            raise HeatwardError(refusals[next(iter(weather.records))])
        return refusals

    @property
    def curves(self) -> pl.DataFrame:
        """Losses by epoch or boosting round, for the models that train in rounds."""
        return curves_frame({self.model: self.engine.model.curves()})

    def to_bytes(self) -> bytes:
        saved = {
            "main": self.engine.to_saved(),
            "cma": self._cma.to_saved() if self._cma else None,
            "runs": self._runs,
        }
        return storage.pack(FILE_KIND, FORMAT_VERSION, saved)

    def save(self, path: PathLike) -> None:
        storage.write(path, self.to_bytes())

    @classmethod
    def load(
        cls, path: PathLike | bytes, *, device: str = "auto", weights: PathLike | None = None
    ) -> Self:
        """From a file or from `to_bytes`. A model trained on one device loads on any other."""
        saved = storage.load(path, FILE_KIND, FORMAT_VERSION)
        here = Settings.of(device=device, weights=weights)
        engine = Engine.from_saved(saved["main"], here)
        forecaster = cls(engine.model_name, engine.scheme)
        forecaster.settings, forecaster._engine = engine.model.settings, engine
        forecaster._cma = Engine.from_saved(saved["cma"], here) if saved["cma"] else None
        forecaster._runs = storage.rebuild(dict[str, Runs], saved["runs"])
        return forecaster


def _forecasts(
    engine: Engine, records: list[Record], days: dict[str, int], runs: dict[str, Runs], levels: bool
) -> dict[str, SiteForecast]:
    histories = [
        engine.history(record, days[record.site])
        for record in records
        if record.site in engine.sites
    ]
    first = min((history.record.last for history in histories), default=engine.trained_to)
    if first < engine.trained_to:
        raise HeatwardError(
            f"The model has learned from days up to {to_date(engine.trained_to)}, so it cannot "
            f"replay {to_date(first)}. Train it only up to that day (--until, or fit(until=...))."
        )
    jobs = [(own, np.array([own.record.last])) for own in engine.guided(histories, runs, first)]
    return {made.history.name: made for made in engine.forecast_all(jobs, "Warning", levels=levels)}


def _as_of(record: Record | None, asked: DateLike | None) -> int:
    if record is None:
        return yesterday() if asked is None else to_day(asked)
    latest = yesterday(record.place.timezone)
    if asked is not None and to_day(asked) > latest:
        raise HeatwardError(
            f"{asked} has not ended at {record.site}. Choose {to_date(latest)} or earlier."
        )
    return latest if asked is None else to_day(asked)
