"""From a region's curve to where its levels start. The cut-offs are policy, not findings."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from heatward.errors import HeatwardError, check_choice
from heatward.health.effects import Effect
from heatward.risk.schemes import Basis

CUTOFFS: dict[str, tuple[float, ...]] = {"risk": (1.05, 1.2, 1.4), "cases": (75.0, 50.0, 25.0)}
MOST_SUMMER_DAYS = 0.5


@dataclass(frozen=True)
class Levels:
    """`summer_share` is the share of summer days at yellow or worse."""

    thresholds: tuple[float, ...]
    basis: tuple[Basis, ...]
    summer_share: float


def check_cutoffs(rule: str, cutoffs: Sequence[float] | None) -> tuple[float, ...]:
    given = CUTOFFS[check_choice("--rule", rule, CUTOFFS)]
    given = given if cutoffs is None else tuple(map(float, cutoffs))
    ordered = (1, *given, np.inf) if rule == "risk" else (0, *given[::-1], 100)
    if len(given) != 3 or not all(low < high for low, high in pairwise(ordered)):
        kind = "rising relative risks above 1" if rule == "risk" else "falling percentages"
        usual = ",".join(f"{cutoff:g}" for cutoff in CUTOFFS[rule])
        raise HeatwardError(f"With --rule {rule}, --cutoffs are three {kind}, as in {usual}.")
    return given


def find_levels(effect: Effect, rule: str, cutoffs: Sequence[float]) -> Levels:
    summer = effect.series.exposure[effect.series.summer]
    find = _where_risk_reaches if rule == "risk" else _where_cases_fell
    starts, basis = [], list[Basis]()
    # The coolest threshold that leaves half of the summer's days without a warning.
    floor = min(
        np.floor(np.sort(summer)[(len(summer) - 1) // 2] * 10 + 1 + 1e-6) / 10, effect.hottest
    )
    for start in find(effect, cutoffs):
        if start is None:
            starts.append(effect.hottest)
            basis.append("hottest_day")
        elif rule == "cases" and start < floor:
            starts.append(floor)
            basis.append("summer_median")
        else:
            starts.append(start)
            basis.append("fitted")
    # Rounded down, so that the hottest day itself reaches a level that starts there.
    thresholds = tuple(float(np.floor(start * 100 + 1e-6) / 100) for start in starts)
    return Levels(thresholds, tuple(basis), float((summer >= thresholds[0]).mean()))


def _where_risk_reaches(effect: Effect, cutoffs: Sequence[float]) -> list[float | None]:
    """On the last climb to the hot side's highest risk: a bump in mild weather is not heat."""
    exposure = np.linspace(effect.least_risk, effect.hottest, 1000)
    risk = effect.risk(exposure)[0]
    hot = exposure >= np.percentile(effect.series.exposures, 90)
    peak = int(np.where(hot, risk, 0).argmax())

    def crossing(cutoff: float) -> float:
        below = np.flatnonzero(risk[:peak] < cutoff)[-1]
        return float(np.interp(cutoff, risk[below : below + 2], exposure[below : below + 2]))

    return [crossing(cutoff) if risk[peak] >= cutoff else None for cutoff in cutoffs]


def _where_cases_fell(effect: Effect, percentages: Sequence[float]) -> list[float | None]:
    days = np.flatnonzero(effect.heat_cases)
    days = days[np.argsort(-effect.series.exposure[days])]
    share = 100 * effect.heat_cases[days].cumsum() / effect.heat_cases.sum()
    return effect.series.exposure[days[np.searchsorted(share, percentages)]].tolist()
