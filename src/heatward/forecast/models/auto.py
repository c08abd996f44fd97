"""The default model: a learning climate, ridge regressions, sample paths and fitted cut-offs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from heatward.arrays import Bools, Floats, Ints
from heatward.forecast.climate import MAX_ANOMALY, Climate, fit_climate
from heatward.forecast.decision import Decision, fit_decision
from heatward.forecast.excess import expected_excess
from heatward.forecast.features import Features, build_features
from heatward.forecast.models.base import DAILY_VARIABLES, Model, Prediction
from heatward.forecast.numerical.guidance import Guidance, fused_errors
from heatward.forecast.outlook import Outlook
from heatward.forecast.paths import Paths
from heatward.forecast.regression import LEAD, Regression, fit_regression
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
        """With guidance, a lag may be UNKNOWN: that row rests on the numerical forecast alone."""
        guidance = history.guidance
        fused = guidance.reaches(as_of).any(axis=1) if guidance else np.zeros(len(as_of), bool)
        errors = self.state[history.name].fit.regressions[history.site.thresholds.variable].errors
        parts = []
        for kind in np.unique(fused):
            correlation = (fused_errors(errors) if kind else errors).correlation
            paths, chosen = (
                Paths(history, correlation, self.settings.seed),
                np.flatnonzero(fused == kind),
            )
            for fit, period in self.fits(history, as_of[chosen]):
                rows = chosen[period]
                made = self._predict_with(
                    fit, paths, guidance if kind else None, as_of[rows], lags[rows]
                )
                parts.append((rows, made))
        return Prediction.assembled(len(as_of), parts)

    def _predict_with(
        self, fit: Fit, paths: Paths, guidance: Guidance | None, as_of: Ints, lags: Ints
    ) -> Prediction:
        history, alone, lags = paths.history, lags == UNKNOWN, lags.clip(0)
        thresholds, decision = history.site.thresholds, self.state[history.name].decision
        unseen = fit.climate.unseen_days[season_slot(as_of[:, None] + LEAD)] > MAX_UNSEEN_DAYS
        blind = unseen | alone[:, None]
        outlooks, by_lead = self.outlooks(history, fit, as_of - lags), {}
        if guidance:
            blind &= ~guidance.stands_alone(as_of)
            outlooks = {name: outlook.blinded(alone) for name, outlook in outlooks.items()}
            if self.settings.daily:
                by_lead["tmax_history"] = outlooks["tmax"].band()[0]
            outlooks = {name: guidance.fuse(outlook, lags) for name, outlook in outlooks.items()}
        main = outlooks[thresholds.variable]
        # With no observations, the season must not speak for days that no forecast reaches.
        silenced = replace(main, centre=np.where(alone[:, None] & blind, -6, main.centre))
        chances = decision.calibrate(paths.chances(silenced, lags))
        levels = decision.level(chances)
        # Over days of which it knows nothing, the model may warn but cannot clear.
        partly = _partly_blind(blind, alone, max(thresholds.run_days))
        if not guidance:
            partly[:, 0] |= _beyond_experience(history, fit.climate, as_of - lags)
        levels[partly & (levels == 0)] = UNKNOWN

        if self.settings.daily:
            by_lead |= _daily_columns(history, outlooks)
        days = np.arange(len(lags))[:, None], lags[:, None] + np.arange(LAST_DAY)
        daily = {
            name: np.where(blind[:, :LAST_DAY], np.nan, own[days]) for name, own in by_lead.items()
        }
        if main.attention is not None:
            daily["attention"] = main.attention
        excess = None
        if thresholds.excess is not None:
            excess = np.where(
                partly[..., None], np.nan, expected_excess(paths, main, lags, thresholds.excess)
            )
        return Prediction(chances, levels, daily, excess)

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
        record = history.record.between(int(origins.min()) - MEMORY_DAYS, int(origins.max()))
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


def _beyond_experience(history: History, climate: Climate, days: Ints) -> Bools:
    """Hot days so far above the usual that the regression sees only a clipped value."""
    thresholds, value = history.site.thresholds, history.variable[days - history.record.first]
    anomaly = climate.anomaly(thresholds.variable, days, value)
    return (value >= thresholds.heat_starts_c) & (anomaly > MAX_ANOMALY)


def _partly_blind(blind: Bools, alone: Bools, longest_run: int) -> Bools:
    """[row, horizon]. A spell that starts on a horizon's last day depends on later days too."""
    return np.column_stack(
        [
            blind[:, horizon.days].any(axis=1)
            | (alone & blind[:, horizon.last : horizon.last + longest_run - 1].any(axis=1))
            for horizon in HORIZONS
        ]
    )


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
        **dict(
            zip(("expected", "expected_p10", "expected_p90"), bands[main.variable], strict=True)
        ),
        "usual": main.climate.usual(main.variable, main.days),
    }
    columns["heat_chance"] = main.chance_of_reaching(thresholds.heat_starts_c)
    for name in bands.keys() & DAILY_VARIABLES:
        columns |= dict(
            zip((f"{name}_mean", f"{name}_p10", f"{name}_p90"), bands[name], strict=True)
        )
    if "tmin" in outlooks:
        columns["hot_night_chance"] = outlooks["tmin"].chance_of_reaching(thresholds.hot_night_c)
    return columns
