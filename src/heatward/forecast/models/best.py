"""The most skilful blend: `auto`, `lstm` and `chronos`, weighted by horizon."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from heatward.arrays import Floats, Ints
from heatward.errors import MissingExtraError, WeightsUnavailableError, needs_extra
from heatward.forecast.decision import DAYS_PER_CASE
from heatward.forecast.features import Features
from heatward.forecast.models.auto import Auto
from heatward.forecast.models.base import Settings
from heatward.forecast.models.lstm import LSTM
from heatward.forecast.models.refined import Refiner
from heatward.forecast.networks.committee import Networks
from heatward.forecast.networks.pretrained import Pretrained
from heatward.forecast.networks.residual import normal_crps
from heatward.forecast.outlook import Outlook
from heatward.forecast.regression import LEAD
from heatward.forecast.site import History
from heatward.progress import track
from heatward.risk.levels import HORIZONS, LAST_DAY
from heatward.texts import Texts
from heatward.weather.days import season_slot

with needs_extra("torch"):
    import torch

log = logging.getLogger(__name__)
MEMBERS = ("auto", "lstm", "chronos")
# Two held-out summers say little, so weights start here and move as far as the evidence goes.
PRIOR_WEIGHTS = np.array([[0.2, 0.7, 0.1], [0.3, 0.6, 0.1], [0.6, 0.4, 0.0]])
PRIOR_DOUBT = 0.15
HELD_OUT_DAYS, FEWEST_EARLIER_DAYS = 730, 1000
TRIALS_IN_ALL, TRIALS_PER_SITE = 480, (12, 60)
HORIZON_OF_LEAD = np.searchsorted([horizon.last for horizon in HORIZONS[:-1]], LEAD)


class Best(LSTM):
    def __init__(self, settings: Settings, variant: Sequence[str] = ()) -> None:
        super().__init__(settings, variant)
        self.weights = PRIOR_WEIGHTS
        self.pretrained: list[Refiner] = []
        try:
            self.pretrained = [Pretrained(settings)]
        except (MissingExtraError, WeightsUnavailableError) as error:
            log.warning("best goes on without chronos. %s", error)

    def fit(self, histories: Sequence[History]) -> None:
        super().fit(histories)
        self.weights = PRIOR_WEIGHTS[:, : 2 + len(self.pretrained)]
        if trials := self._trials(histories):
            self.weights = fit_weights(
                self.weights, *map(np.concatenate, zip(*trials, strict=True))
            )

    def _trials(self, histories: Sequence[History]) -> list[tuple[Floats, Floats]]:
        """Errors and scales [trial, member, lead] of members trained without the last two years."""
        cut = max(history.record.last for history in histories) - HELD_OUT_DAYS
        chosen = [
            h
            for h in histories
            if np.isfinite(h.variable[: max(cut - h.record.first, 0)]).sum() >= FEWEST_EARLIER_DAYS
        ]
        if not chosen:
            return []
        earlier = [History(history.site, history.record.until(cut)) for history in chosen]
        settings = replace(self.settings, daily=False)
        auto, networks = Auto(settings), Networks(settings)
        auto.fit(earlier)
        networks.fit(earlier, [auto.state[history.name].fit for history in earlier])
        count = int(np.clip(TRIALS_IN_ALL // len(chosen), *TRIALS_PER_SITE))
        trials: list[tuple[Floats, Floats]] = []
        for history in track(chosen, "Weighing the members"):
            climate, days = auto.state[history.name].fit.climate, history.record.days
            warm = climate.warmth[season_slot(days + 10)] > 0.3
            days = days[
                warm & (days >= cut) & (days <= days[-1] - LAST_DAY) & np.isfinite(history.variable)
            ]
            days = days[:: -(-len(days) // count) or 1]
            for fit, rows in auto.fits(history, days) if len(days) else ():
                features, positions, outlook = next(auto.unrefined(history, fit, days[rows]))
                members = [
                    outlook,
                    *(
                        m.refine(history, features, positions, outlook)
                        for m in (networks, *self.pretrained)
                    ),
                ]
                span = history.record.between(int(days[0]), int(outlook.days.max()))
                observed = fit.climate.score(
                    outlook.variable,
                    outlook.days,
                    span[outlook.variable][outlook.days - span.first],
                )
                trials.append(
                    (
                        np.stack([observed - m.centre for m in members], axis=1),
                        np.stack([m.scale for m in members], axis=1),
                    )
                )
        return trials

    def _usable_weights(self) -> Floats:
        """Without Chronos-2 here, its share goes to the others."""
        weights = self.weights[:, : 2 + len(self.pretrained)] + 1e-9
        return weights / weights.sum(axis=1, keepdims=True)

    def refine(self, history: History, features: Features, rows: Ints, outlook: Outlook) -> Outlook:
        weights = self._usable_weights()[HORIZON_OF_LEAD].T[:, None]
        refiners = [self.refiner, *self.pretrained][: len(weights) - 1]
        members = [
            outlook,
            *(member.refine(history, features, rows, outlook) for member in refiners),
        ]
        return replace(
            members[1],
            centre=(weights * [member.centre for member in members]).sum(axis=0),
            scale=(weights * [member.scale for member in members]).sum(axis=0),
        )

    def notes(self, text: Texts) -> list[str]:
        weights = self._usable_weights().T
        shares = [
            f"{name} {'/'.join(f'{100 * w:.0f}' for w in row)} %"
            for name, row in zip(MEMBERS, weights, strict=False)
        ]
        notes = [text("note.members", members=", ".join(shares))]
        return (
            notes
            if len(weights) == len(MEMBERS)
            else [*notes, text("note.member_missing", member="chronos")]
        )

    def to_saved(self) -> Any:
        return super().to_saved() | {"weights": self.weights}

    def restore(self, saved: Any) -> None:
        super().restore(saved)
        self.weights = saved["weights"]


def fit_weights(prior: Floats, errors: Floats, scales: Floats) -> Floats:
    """For each horizon, the blend with the best CRPS, held towards the prior."""
    steps = [shares for shares in product(range(21), repeat=prior.shape[1]) if sum(shares) == 20]
    candidates = np.array(steps) / 20
    weights = prior / prior.sum(axis=1, keepdims=True)
    for number, horizon in enumerate(HORIZONS):
        blended = (
            torch.tensor(candidates @ array[..., horizon.days]) for array in (errors, scales)
        )
        loss = normal_crps(*blended).nanmean(dim=(0, 2)).numpy()
        # Trials are about four days apart. CRPS grows as the spread, whose log is the likelihood's.
        cases = len(errors) * min(1, 4 / DAYS_PER_CASE[number])
        doubt = ((candidates - weights[number]) ** 2).sum(axis=1) / (2 * PRIOR_DOUBT**2)
        weights[number] = candidates[np.argmin(np.nan_to_num(cases * np.log(loss)) + doubt)]
    return weights
