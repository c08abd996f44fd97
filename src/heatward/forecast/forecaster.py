"""The Python interface to warnings."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl

from heatward import storage
from heatward.errors import HeatwardError
from heatward.forecast.engine import Engine, SiteForecast, Training
from heatward.forecast.explain import DETAIL_COLUMNS, explain, explain_refusal
from heatward.forecast.frames import curves_frame, daily_frame, predictions_frame, unknown_rows
from heatward.forecast.models import find_model, make_model, require_daily
from heatward.forecast.models.base import Settings
from heatward.progress import track
from heatward.risk.levels import UNKNOWN
from heatward.risk.schemes import BUILT_IN, HUMID_INDICES, Scheme, find_scheme
from heatward.storage import PathLike
from heatward.texts import Texts
from heatward.weather.days import DateLike, to_date, to_day, yesterday
from heatward.weather.record import Record, Weather
from heatward.weather.sources import Source, load_reference, load_weather

FILE_KIND, FORMAT_VERSION = "model", 1


@dataclass(frozen=True)
class Bulletin:
    warnings: pl.DataFrame
    daily: pl.DataFrame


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

    @property
    def engine(self) -> Engine:
        if self._engine is None:
            raise HeatwardError("This Forecaster is not trained. Call fit() or load() first.")
        return self._engine

    def fit(
        self, weather: Source, until: DateLike | None = None, *, reference: Source | None = None
    ) -> Self:
        """Learn from the days up to and including `until` (default: yesterday).

        `reference` is a longer record nearby, or the name of a place, whose past the sites borrow.
        """
        weather = load_weather(weather)
        last = min(_as_of(record, until) for record in weather.records.values())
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
        self, weather: Source, as_of: DateLike | None = None, *, lang: str = "en"
    ) -> pl.DataFrame:
        """Three rows a site, one for each horizon. A null `level` means unknown, not normal."""
        return self.bulletin(weather, as_of, lang=lang).warnings

    def outlook(self, weather: Source, as_of: DateLike | None = None) -> pl.DataFrame:
        """Mean and 80 % band of tmax, tmin and stress for days 1 to 30."""
        require_daily(self.model)
        return self.bulletin(weather, as_of).daily

    def bulletin(
        self, weather: Source, as_of: DateLike | None = None, *, lang: str = "en"
    ) -> Bulletin:
        """The warnings and the daily outlook from one pass."""
        weather, text, engine = load_weather(weather), Texts(lang), self.engine
        refusals = self._refusals(weather)
        names = list(dict.fromkeys([*weather.records, *weather.problems]))
        days, chances, levels, details, forecasts = [], [], [], [], []
        for name in track(names, "Warning"):
            record = weather.records.get(name)
            days.append(np.array([_as_of(record, as_of)]))
            if record is None or name in refusals:
                (chance, level), rows = unknown_rows(1), explain_refusal(refusals[name], text)
            else:
                forecasts.append(forecast := self._forecast(engine, record, int(days[-1][0])))
                chance, level = forecast.prediction.chances, forecast.prediction.levels
                rows = explain(
                    forecast, self.scheme.index in HUMID_INDICES, engine.model.notes(text), text
                )
            chances.append(chance)
            levels.append(level)
            simulated = record is not None and record.place.simulated
            about = {"model": self.model, "scheme": self.scheme.name, "simulated": simulated}
            beside = self._cma_levels(record, int(days[-1][0]))
            details += [row | about | cma for row, cma in zip(rows, beside, strict=True)]
        warnings = predictions_frame(names, days, chances, levels)
        return Bulletin(
            warnings.hstack(pl.DataFrame(details, DETAIL_COLUMNS)), daily_frame(forecasts)
        )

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

    def _forecast(self, engine: Engine, record: Record, as_of: int) -> SiteForecast:
        if as_of < engine.trained_to:
            raise HeatwardError(
                f"The model has learned from days up to {to_date(engine.trained_to)}, so it "
                "cannot replay "
                f"{to_date(as_of)}. Train it only up to that day (--until, or fit(until=...))."
            )
        return engine.forecast(engine.history(record, as_of), np.array([as_of]))

    def _cma_levels(self, record: Record | None, as_of: int) -> list[dict[str, Any]]:
        if self._cma is None or record is None or record.site not in self._cma.sites:
            return [{"shows_cma": False}] * 3
        levels = self._forecast(self._cma, record, as_of).prediction.levels[0].tolist()
        return [
            {"shows_cma": True, "cma_level": None if level == UNKNOWN else level}
            for level in levels
        ]

    @property
    def curves(self) -> pl.DataFrame:
        """Losses by epoch or boosting round, for the models that train in rounds."""
        return curves_frame({self.model: self.engine.model.curves()})

    def save(self, path: PathLike) -> None:
        saved = {"main": self.engine.to_saved(), "cma": self._cma.to_saved() if self._cma else None}
        storage.save(path, FILE_KIND, FORMAT_VERSION, saved)

    @classmethod
    def load(cls, path: PathLike, *, device: str = "auto", weights: PathLike | None = None) -> Self:
        """A model trained on any device loads on any other."""
        saved, here = (
            storage.load(path, FILE_KIND, FORMAT_VERSION),
            Settings.of(device=device, weights=weights),
        )
        engine = Engine.from_saved(saved["main"], here)
        forecaster = cls(engine.model_name, engine.scheme)
        forecaster.settings, forecaster._engine = engine.model.settings, engine
        forecaster._cma = Engine.from_saved(saved["cma"], here) if saved["cma"] else None
        return forecaster


def _as_of(record: Record | None, asked: DateLike | None) -> int:
    if record is None:
        return yesterday() if asked is None else to_day(asked)
    latest = yesterday(record.place.timezone)
    if asked is not None and to_day(asked) > latest:
        raise HeatwardError(
            f"{asked} has not ended at {record.site}. Choose {to_date(latest)} or earlier."
        )
    return latest if asked is None else to_day(asked)
