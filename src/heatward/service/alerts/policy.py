"""Which level stands. It rises at once, and falls only when three days of new data agree."""

from dataclasses import dataclass, field

from heatward.risk.levels import HORIZONS

DAYS_TO_FALL = 3


@dataclass(frozen=True)
class Alert:
    """`peaks[horizon]` are the latest days that brought news, each with its highest level.

    `observed` is the newest observation so far, and `observed_before` the newest before as_of's.
    """

    levels: list[int] = field(default_factory=lambda: [0] * len(HORIZONS))
    peaks: list[list[list[int]]] = field(default_factory=lambda: [[] for _ in HORIZONS])
    as_of: int = 0
    observed: int = 0
    observed_before: int = 0

    @property
    def public(self) -> list[int]:
        """The levels that CAP carries: outlooks are not alerts."""
        return self.levels[:2]

    def after(self, as_of: int, issued: list[int | None], last_observed: int | None) -> "Alert":
        observed_before = self.observed_before if as_of == self.as_of else self.observed
        # Without new observations a forecast fades towards the usual, which is no reason to fall.
        has_news = (last_observed or 0) > observed_before
        levels, peaks = list(self.levels), list(self.peaks)
        for horizon, level in enumerate(issued):
            if level is not None and (has_news or level > levels[horizon]):
                by_day = {peak[0]: peak[1] for peak in peaks[horizon]}
                by_day[as_of] = max(by_day.get(as_of, 0), level)
                peaks[horizon] = [list(peak) for peak in by_day.items()][-DAYS_TO_FALL:]
                levels[horizon] = max(peak for _, peak in peaks[horizon])
        return Alert(levels, peaks, as_of, max(self.observed, last_observed or 0), observed_before)
