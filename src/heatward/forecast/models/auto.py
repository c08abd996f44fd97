"""The default model: a learning climate, ridge regressions, sample paths and fitted cut-offs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from heatward.arrays import Floats, Ints
from heatward.forecast.climate import Climate, fit_climate
from heatward.forecast.decision import Decision, fit_decision
from heatward.forecast.features import Features, build_features
from heatward.forecast.models.base import DAILY_VARIABLES, Model, Prediction
from heatward.forecast.outlook import Outlook
from heatward.forecast.paths import Paths
from heatward.forecast.regression import Regression, fit_regression
from heatward.forecast.site import MEMORY_DAYS, History, reference_years
from heatward.progress import track
from heatward.risk.levels import HORIZONS, LAST_DAY, UNKNOWN
from heatward.weather.days import season_slot
from heatward.weather.record import Record

DECISION_DAYS = 3653
MAX_UNSEEN_DAYS = 10


@dataclass(frozen=True)
class Fit:
    """What the days up to `climate.last` taught; `observed` counts them."""

    climate: Climate
    regressions: dict[str, Regression]
    observed: int


@dataclass(frozen=True)
class SiteState:
    fit: Fit
    decision: Decision


class Auto(Model):
    gives_daily = True
    state_type = dict[str, SiteState]

    def fit(self, histories: Sequence[History]) -> None:
        self.state = {
            history.name: self._fit_site(history) for history in track(histories, "Training")
        }

    def _fit_site(self, history: History) -> SiteState:
        fit, features = self._learn(history, history.record)
        variable, record = history.site.thresholds.variable, history.record
        rows = np.flatnonzero(np.isfinite(history.variable))[-DECISION_DAYS:]
        regression = fit.regressions[variable]
        hindcast = Outlook(
            variable,
            fit.climate,
            record.first + rows,
            *regression.predict(features, rows),
            regression.errors,
        )
        chances = Paths(history, regression.errors.correlation, self.settings.seed).chances(
            hindcast, 0 * rows
        )
        return SiteState(fit, fit_decision(chances, history.outcomes[rows]))

    def regress(self, features: Features) -> Regression:
        return fit_regression(features)

    def _learn(self, history: History, record: Record) -> tuple[Fit, Features]:
        main = history.site.thresholds.variable
        climate, anomalies = fit_climate(record, main)
        wanted = {main, *DAILY_VARIABLES} if self.settings.daily else {main}
        features = {
            name: build_features(climate, name, record.days, anomalies)
            for name in climate.variables
            if name in wanted
        }
        regressions = {name: self.regress(inputs) for name, inputs in features.items()}
        return Fit(climate, regressions, int(np.isfinite(record[main]).sum())), features[main]

    def fits(self, history: History, as_of: Ints) -> Iterator[tuple[Fit, Ints]]:
        """Each fit with the rows it serves. Refit days do not depend on the rows asked for."""
        saved: Fit = self.state[history.name].fit
        refits = [saved.climate.last]
        while refits[-1] <= as_of[-1]:
            years = (refits[-1] - history.site.reference_start) / 365
            refits.append(refits[-1] + (7 if years < 1.2 else 91 if years < 3.9 else 365))
        period = np.maximum(np.searchsorted(refits, as_of, side="right") - 1, 0)
        for number in np.flatnonzero(np.bincount(period)):
            record = reference_years(history.record, refits[number])
            # A file of recent days alone must not replace what a saved model learned from decades.
            enough = np.isfinite(record[saved.climate.variables[0]]).sum() >= 0.9 * saved.observed
            fit = self._learn(history, record)[0] if number and enough else saved
            yield fit, np.flatnonzero(period == number)

    def predict(self, history: History, as_of: Ints, lags: Ints) -> Prediction:
        thresholds, decision = history.site.thresholds, self.state[history.name].decision
        chances = np.empty((len(as_of), len(HORIZONS), 3))
        unseen = np.empty((len(as_of), LAST_DAY))
        daily: dict[str, Floats] = {}
        attention = []
        errors = self.state[history.name].fit.regressions[thresholds.variable].errors
        paths = Paths(history, errors.correlation, self.settings.seed)
        for fit, rows in self.fits(history, as_of):
            outlooks = self.outlooks(history, fit, (as_of - lags)[rows])
            main = outlooks[thresholds.variable]
            chances[rows] = decision.calibrate(paths.chances(main, lags[rows]))
            unseen[rows] = fit.climate.unseen_days[
                season_slot(as_of[rows, None] + np.arange(1, LAST_DAY + 1))
            ]
            if self.settings.daily:
                for name, by_lead in _daily_columns(history, outlooks).items():
                    by_day = np.take_along_axis(
                        by_lead, lags[rows, None] + np.arange(LAST_DAY), axis=1
                    )
                    daily.setdefault(name, np.full(unseen.shape, np.nan))[rows] = by_day
            if main.attention is not None:
                attention.append(main.attention)
        levels = decision.level(chances)
        # In a season that the record has never seen, the model may warn but cannot clear.
        blind = np.array(
            [unseen[:, horizon.days].max(axis=1) > MAX_UNSEEN_DAYS for horizon in HORIZONS]
        ).T
        levels[blind & (levels == 0)] = UNKNOWN
        for column in daily.values():
            column[unseen > MAX_UNSEEN_DAYS] = np.nan
        if attention:
            daily["attention"] = np.concatenate(attention)
        return Prediction(chances, levels, daily)

    def outlooks(self, history: History, fit: Fit, origins: Ints) -> dict[str, Outlook]:
        made = self.unrefined(history, fit, origins)
        return {
            outlook.variable: self.refine(history, features, rows, outlook)
            for features, rows, outlook in made
        }

    def unrefined(
        self, history: History, fit: Fit, origins: Ints
    ) -> Iterator[tuple[Features, Ints, Outlook]]:
        """Each variable's outlook from its regression, after the features and rows behind it."""
        record = history.record.between(int(origins[0]) - MEMORY_DAYS, int(origins[-1]))
        anomalies = fit.climate.anomalies(record).astype(np.float32)
        for name, regression in fit.regressions.items():
            features = build_features(fit.climate, name, record.days, anomalies)
            rows = origins - record.first
            centre, scale = regression.predict(features, rows)
            # A variable that was not observed on the origin is known no better than its climate.
            scale[np.isnan(features.score[rows])] = regression.base_scale.max()
            yield (
                features,
                rows,
                Outlook(name, fit.climate, origins, centre, scale, regression.errors),
            )

    def refine(self, history: History, features: Features, rows: Ints, outlook: Outlook) -> Outlook:
        return outlook


def _daily_columns(history: History, outlooks: dict[str, Outlook]) -> dict[str, Floats]:
    """Arrays [origin, lead]: the bands, and what a warning's reason draws on."""
    thresholds = history.site.thresholds
    bands = {name: outlook.band() for name, outlook in outlooks.items()}
    if "stress" in bands:
        bands["stress"] = np.maximum(bands["stress"], bands["tmax"])
    if "tmin" in bands:
        bands["tmin"] = np.minimum(bands["tmin"], bands["tmax"])
    main = outlooks[thresholds.variable]
    columns = {
        "expected": bands[main.variable][0],
        "usual": main.climate.usual(main.variable, main.days),
    }
    columns["heat_chance"] = main.chance_of_reaching(
        thresholds.ehf_t95_c if thresholds.index == "ehf" else thresholds.values[0]
    )
    for name in bands.keys() & DAILY_VARIABLES:
        columns |= dict(
            zip((f"{name}_mean", f"{name}_p10", f"{name}_p90"), bands[name], strict=True)
        )
    if "tmin" in outlooks:
        columns["hot_night_chance"] = outlooks["tmin"].chance_of_reaching(thresholds.hot_night_c)
    return columns
