"""One site's warning for one day, before it is put into any language."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from heatward.forecast.decision import published_probabilities
from heatward.forecast.engine import Engine, SiteForecast
from heatward.forecast.explain import DETAIL_COLUMNS, advice_for, explain
from heatward.risk.levels import HORIZONS, UNKNOWN
from heatward.texts import Texts
from heatward.weather.days import to_date

PROBABILITIES = ("p0", "p1", "p2", "p3")
WARNING_COLUMNS: dict[str, Any] = {
    "site": pl.String,
    "as_of": pl.Date,
    "horizon": pl.String,
    "start": pl.Date,
    "end": pl.Date,
    "level": pl.Int64,
    **dict.fromkeys(PROBABILITIES, pl.Float64),
    **DETAIL_COLUMNS,
}
Row = dict[str, Any]


@dataclass(frozen=True)
class SiteWarning:
    """Either a `forecast` from `engine`, or the `refusal` that says why there is none."""

    site: str
    as_of: int
    engine: Engine
    simulated: bool
    forecast: SiteForecast | None
    cma: SiteForecast | None = None
    refusal: str | None = None

    def rows(self, text: Texts) -> list[Row]:
        """The contract's row for each horizon."""
        reason = text("reason.refused", cause=self.refusal)
        about = {
            "model": self.engine.model_name,
            "scheme": self.engine.scheme.name,
            "simulated": self.simulated,
            "shows_cma": self.cma is not None,
        }
        rows = [row | about for row in unknown_warning(self.site, self.as_of, reason, text)]
        if self.forecast:
            prediction = self.forecast.prediction
            probabilities = published_probabilities(prediction.chances[0]).tolist()
            details = explain(self.forecast, self.engine, text)
            for number, level in enumerate(prediction.levels[0].tolist()):
                rows[number] |= details[number]
                if level != UNKNOWN:
                    rows[number] |= zip(PROBABILITIES, probabilities[number], strict=True)
                    rows[number]["level"] = level
        for number, level in enumerate(self.cma.prediction.levels[0].tolist() if self.cma else ()):
            rows[number]["cma_level"] = None if level == UNKNOWN else level
        return rows


def unknown_warning(site: str, as_of: int, reason: str, text: Texts) -> list[Row]:
    return [
        dict.fromkeys(WARNING_COLUMNS)
        | {
            "site": site,
            "as_of": to_date(as_of),
            "horizon": horizon.name,
            "start": to_date(as_of + horizon.first),
            "end": to_date(as_of + horizon.last),
            "shows_cma": False,
            "reason": reason,
            "advice": advice_for(UNKNOWN, 0, None, text),
        }
        for horizon in HORIZONS
    ]


def chance_of(row: Row, level: int = 1) -> float | None:
    """The row's chance of this level or worse."""
    return None if row["level"] is None else sum(row[name] for name in PROBABILITIES[level:])
