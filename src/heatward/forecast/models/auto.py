"""The default model: a learning climate, ridge regressions, sample paths and fitted cut-offs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from heatward.arrays import Floats, Ints, keep_memory_for_reuse, trailing
from heatward.forecast.climate import Climate, fit_climate
from heatward.forecast.daily import daily_bands, daily_chances
from heatward.forecast.decision import Decision, fit_decision
from heatward.forecast.doubt import beyond_experience, partly_blind
from heatward.forecast.excess import expected_excess
from heatward.forecast.features import Features, build_features
from heatward.forecast.models.base import DAILY_VARIABLES, Model, Prediction, Settings
from heatward.forecast.numerical.guidance import Guidance, fused_errors
from heatward.forecast.outlook import Outlook
from heatward.forecast.paths import Paths
from heatward.forecast.regression import LEAD, LEADS, Regression, fit_regression
from heatward.forecast.site import MEMORY_DAYS, History, reference_years
from heatward.progress import track
from heatward.risk.levels import HORIZONS, LAST_DAY, UNKNOWN
from heatward.weather.days import season_slot
from heatward.weather.record import Record

DECISION_DAYS = 3653
MAX_UNSEEN_DAYS = 10
# No path gets this many standard deviations above the usual.
OUT_OF_REACH = 4.5


@dataclass(frozen=True)
class Fit:
    """What the days up to `climate.last` taught; `observed` counts them."""

    climate: Climate
    regressions: dict[str, Regression]
    observed: int


@dataclass(frozen=True)
class SiteState:
    fit: Fit
    decision: Decision | None


class Auto(Model):
    gives_daily = sites_apart = True
    state_type = dict[str, SiteState]

    def __init__(self, settings: Settings, variant: Sequence[str] = ()) -> None:
        super().__init__(settings, variant)
        self._undecided: dict[str, tuple[History, Floats]] = {}

    def fit(self, histories: Sequence[History]) -> None:
        """Cut-offs cost as much as all the rest, so they wait until a level is asked for."""
        keep_memory_for_reuse()
        self.state, self._undecided = {}, {}
        for history in track(histories, "Training"):
            fit, anomalies = self._learn(history, history.record)
            self.state[history.name] = SiteState(fit, None)
            self._undecided[history.name] = (
                history,
                anomalies[:, -DECISION_DAYS - MEMORY_DAYS :].copy(),
            )

    def decision(self, site: str) -> Decision:
        if waiting := self._undecided.get(site):
            fit = self.state[site].fit
            self.state[site] = SiteState(fit, _decide(*waiting, fit, self.settings.seed))
            self._undecided.pop(site, None)
        return self.state[site].decision

    def settle(self, sites: Iterable[str]) -> None:
        for site in sites:
            self.decision(site)

    def regress(self, features: Features) -> Regression:
        return fit_regression(features)

    def _learn(self, history: History, record: Record) -> tuple[Fit, Floats]:
        main = history.site.thresholds.variable
        climate, anomalies = fit_climate(record, main)
        wanted = {main, *DAILY_VARIABLES} if self.settings.daily else {main}
        regressions = {
            name: self.regress(build_features(climate, name, record.days, anomalies))
            for name in climate.variables
            if name in wanted
        }
        return Fit(climate, regressions, int(np.isfinite(record[main]).sum())), anomalies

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

    def predict(
        self, history: History, as_of: Ints, lags: Ints, *, levels: bool = True
    ) -> Prediction:
        """With guidance, a lag may be UNKNOWN: that row rests on the numerical forecast alone.

        Without `levels` they stay unknown, and only the daily bands are made.
        """
        guidance = history.guidance
        fused = guidance.reaches(as_of).any(axis=1) if guidance else np.zeros(len(as_of), bool)
        errors = self.state[history.name].fit.regressions[history.site.thresholds.variable].errors
        parts = []
        for kind in {bool(fused.min()), bool(fused.max())}:
            correlation = (fused_errors(errors) if kind else errors).correlation
            paths, chosen = (
                Paths(history, correlation, self.settings.seed),
                np.flatnonzero(fused == kind),
            )
            for fit, period in self.fits(history, as_of[chosen]):
                rows = chosen[period]
                made = self._predict_with(
                    fit, paths, guidance if kind else None, as_of[rows], lags[rows], levels
                )
                parts.append((rows, made))
        return Prediction.assembled(len(as_of), parts)

    def _predict_with(
        self,
        fit: Fit,
        paths: Paths,
        guidance: Guidance | None,
        as_of: Ints,
        lags: Ints,
        with_levels: bool,
    ) -> Prediction:
        history, alone, lags = paths.history, lags == UNKNOWN, lags.clip(0)
        thresholds = history.site.thresholds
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
        if self.settings.daily:
            by_lead |= daily_bands(outlooks, main.variable)
            by_lead |= daily_chances(outlooks, thresholds) if with_levels else {}
        days = np.arange(len(lags))[:, None], lags[:, None] + np.arange(LAST_DAY)
        daily = {
            name: np.where(blind[:, :LAST_DAY], np.nan, own[days]) for name, own in by_lead.items()
        }
        if main.attention is not None:
            daily["attention"] = main.attention
        if not with_levels:
            return replace(Prediction.assembled(len(as_of), []), daily=daily)

        # With no observations, the season must not speak for days that no forecast reaches.
        silenced = replace(main, centre=np.where(alone[:, None] & blind, -6, main.centre))
        decision = self.decision(history.name)
        chances = decision.calibrate(paths.chances(silenced, lags))
        levels = decision.level(chances)
        # Over days of which it knows nothing, the model may warn but cannot clear.
        doubtful = partly_blind(blind, alone, max(thresholds.run_days))
        if not guidance:
            doubtful |= beyond_experience(history, fit.climate, as_of - lags)
        levels[doubtful & (levels == 0)] = UNKNOWN
        excess = None
        if thresholds.excess is not None:
            excess = expected_excess(paths, main, lags, thresholds.excess)
            excess[doubtful] = np.nan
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


def _decide(history: History, anomalies: Floats, fit: Fit, seed: int) -> Decision:
    """From forecasts of the last ten years. `anomalies` are those of the record's last days."""
    thresholds, record = history.site.thresholds, history.record
    variable, days = thresholds.variable, record.days[-anomalies.shape[1] :]
    features = build_features(fit.climate, variable, days, anomalies)
    rows = np.flatnonzero(np.isfinite(features.score))
    rows = rows[rows >= len(days) - DECISION_DAYS]
    near = (
        fit.climate.score(variable, days, np.array(thresholds.heat_starts_c, np.float32))
        < OUT_OF_REACH
    )
    warm = trailing(np.logical_or, near[::-1], LEADS, True)[::-1][rows]
    chances, regression = np.zeros((len(rows), len(HORIZONS), 3)), fit.regressions[variable]
    if len(origins := rows[warm]):
        centre, scale = regression.predict(features, origins, np.float32)
        hindcast = Outlook(variable, fit.climate, days[origins], centre, scale, regression.errors)
        paths = Paths(history, regression.errors.correlation, seed)
        chances[warm] = paths.chances(hindcast, 0 * origins)
    return fit_decision(chances, history.outcomes[days[rows] - record.first])
