"""The numbers of a backtest's report, as tables."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from heatward.arrays import Ints
from heatward.forecast.engine import SiteForecast
from heatward.forecast.excess import excess_of
from heatward.forecast.numerical.selection import observed_ahead
from heatward.health.comparison import coverage
from heatward.risk.levels import HORIZONS, LAST_DAY, LEVELS, spells
from heatward.verify.backtest import Backtest
from heatward.verify.cases import Cases, measured_levels
from heatward.verify.scores import confusion
from heatward.weather.days import DAYS_PER_YEAR, to_date

BLOCK_DAYS = 45
RESAMPLES = 2000
FEWEST_HOT_BLOCKS = 4
HEATWAVE_DAYS = 3


def _by_model_and_horizon(result: Backtest) -> Iterator[tuple[dict[str, str], list[Cases]]]:
    for model, replay in result.replays.items():
        for number, horizon in enumerate(HORIZONS):
            yield (
                {"model": model, "horizon": horizon.name},
                [cases[number] for cases in replay.cases.values()],
            )


def skill_interval(sites: Sequence[Cases], seed: int) -> tuple[float, float]:
    """95 % limits of the mean RPSS, or NaN where too few blocks of days held any heat.

    All sites are resampled by the same blocks, since one heatwave visits many of them.
    """
    days = np.concatenate([cases.as_of for cases in sites])
    hot_days = days[np.concatenate([cases.observed for cases in sites]) > 0]
    if len(np.unique(hot_days // BLOCK_DAYS)) < FEWEST_HOT_BLOCKS:
        return np.nan, np.nan
    blocks = np.unique(days // BLOCK_DAYS)
    totals = np.array(
        [
            [
                np.bincount(np.searchsorted(blocks, cases.as_of // BLOCK_DAYS), errors, len(blocks))
                for errors in cases.errors()
            ]
            for cases in sites
        ]
    )
    draws = np.random.default_rng(seed).multinomial(
        len(blocks), np.ones(len(blocks)) / len(blocks), RESAMPLES
    )
    own, usual = (totals @ draws.T).swapaxes(0, 1)
    skills = (1 - np.ma.divide(own, usual)).mean(axis=0).compressed()
    low, high = np.quantile(skills, [0.025, 0.975]) if len(skills) else (np.nan, np.nan)
    return float(low), float(high)


def scores_table(result: Backtest, seed: int) -> pl.DataFrame:
    limits = [
        key | dict(zip(("rpss_low", "rpss_high"), skill_interval(sites, seed), strict=True))
        for key, sites in _by_model_and_horizon(result)
    ]
    table = result.scores.join(
        pl.DataFrame(limits).fill_nan(None), on=["model", "horizon"], maintain_order="left"
    )
    return table.with_columns(better_than_calendar=(pl.col("rpss_low") > 1e-9).fill_null(False))


def _counts(sites: Sequence[Cases]) -> Ints:
    return np.sum([confusion(cases.issued, cases.observed) for cases in sites], axis=0)


def confusion_table(result: Backtest) -> pl.DataFrame:
    return pl.DataFrame(
        key | {"observed": observed, "issued": issued, "days": int(days)}
        for key, sites in _by_model_and_horizon(result)
        for (observed, issued), days in np.ndenumerate(_counts(sites))
    )


def hits_table(result: Backtest) -> pl.DataFrame:
    """Each level counts together with those above it."""
    table = pl.DataFrame(
        key
        | {
            "level": n,
            "hits": int(counts[n:, n:].sum()),
            "misses": int(counts[n:, :n].sum()),
            "false_alarms": int(counts[:n, n:].sum()),
        }
        for key, sites in _by_model_and_horizon(result)
        for counts in [_counts(sites)]
        for n in range(1, LEVELS)
    )
    hits, misses, false_alarms = pl.col("hits"), pl.col("misses"), pl.col("false_alarms")
    return table.with_columns(
        hit_rate=hits / (hits + misses), false_alarm_ratio=false_alarms / (hits + false_alarms)
    ).fill_nan(None)


def reliability_table(result: Backtest) -> pl.DataFrame:
    """The chance of level 1 or worse, by tenths, against how often it came."""
    parts = []
    for key, sites in _by_model_and_horizon(result):
        chances = np.concatenate([cases.chances[:, 0] for cases in sites])
        happened = np.concatenate([cases.observed > 0 for cases in sites])
        days = pl.DataFrame(
            {
                **key,
                "tenth": np.minimum(10 * chances, 9).astype(int),
                "chance": chances,
                "frequency": 1.0 * happened,
            }
        )
        parts.append(
            days.group_by("model", "horizon", "tenth")
            .agg(pl.all().mean(), days=pl.len())
            .sort("tenth")
        )
    return pl.concat(parts)


def days_of_notice(forecast: SiteForecast, onset: int) -> int:
    """For how many days, unbroken up to its eve, `onset` was under a warning or watch."""
    for lead in range(1, HORIZONS[1].last + 1):
        row = onset - lead - int(forecast.as_of[0])
        if row < 0 or forecast.prediction.levels[row, int(lead > HORIZONS[0].last)] < 1:
            return lead - 1
    return HORIZONS[1].last


def heatwaves_table(result: Backtest) -> pl.DataFrame:
    """One row for each heatwave that began in the test period, and each model."""
    rows = []
    for model, replay in result.replays.items():
        for forecast in replay.forecasts:
            history, first = forecast.history, forecast.history.record.first
            levels = measured_levels(history)
            for start, end in spells(levels):
                if first + start >= result.start and end - start + 1 >= HEATWAVE_DAYS:
                    days = slice(start, end + 1)
                    peak = round(float(history.variable[days].max()), 1)
                    notice = days_of_notice(forecast, first + start)
                    rows.append(
                        (
                            history.name,
                            to_date(first + start),
                            end - start + 1,
                            int(levels[days].max()),
                            peak,
                            model,
                            notice,
                        )
                    )
    schema = {
        "site": pl.String,
        "start": pl.Date,
        "days": pl.Int64,
        "level": pl.Int64,
        "peak": pl.Float64,
        "model": pl.String,
        "days_of_notice": pl.Int64,
    }
    return pl.DataFrame(rows, schema, orient="row")


def attention_table(result: Backtest) -> pl.DataFrame:
    """Mean attention to each past day, over the forecasts that gave heat a fair chance."""
    rows = []
    for model, replay in result.replays.items():
        made = [
            forecast.prediction
            for forecast in replay.forecasts
            if "attention" in forecast.prediction.daily
        ]
        attention = [
            row for each in made for row in each.daily["attention"][each.chances[:, 0, 0] > 0.05]
        ]
        if attention:
            rows += [
                (model, back, float(share)) for back, share in enumerate(np.mean(attention, axis=0))
            ]
    return pl.DataFrame(
        rows, {"model": pl.String, "days_back": pl.Int64, "attention": pl.Float64}, orient="row"
    )


def leads_table(result: Backtest) -> pl.DataFrame:
    """RMSE of tmax by day ahead, raw, from history alone and fused, on the same days."""
    schema = {"day": pl.Int64, **dict.fromkeys(["raw", "history", "fused"], pl.Float64)}
    parts = [pl.DataFrame(schema=schema)]
    for forecast in result.replays[result.models[0]].forecasts:
        history, daily = forecast.history, forecast.prediction.daily
        if history.guidance and "tmax_history" in daily:
            came = observed_ahead(history.record["tmax"], LAST_DAY)[
                forecast.as_of - history.record.first
            ]
            raw = history.guidance.raw_tmax[forecast.as_of - history.guidance.first, :LAST_DAY]
            errors = [
                (said - came).ravel() for said in (raw, daily["tmax_history"], daily["tmax_mean"])
            ]
            parts.append(
                pl.DataFrame(
                    [np.tile(np.arange(1, LAST_DAY + 1), len(came)), *errors], schema
                ).drop_nans()
            )
    return (
        pl.concat(parts)
        .group_by("day")
        .agg(pl.all().pow(2).mean().sqrt(), days=pl.len())
        .sort("day")
    )


def schemes_table(result: Backtest, others: Sequence[Backtest]) -> pl.DataFrame:
    """Each day counts at the level issued on its eve. Cases are estimated by the scheme."""
    tables, own = [], result.replays[result.models[0]].forecasts
    for backtest in (result, *others):
        issued = {
            f.history.name: f.prediction.levels
            for f in backtest.replays[backtest.models[0]].forecasts
        }
        sites = []
        for forecast in own:
            history, curve = forecast.history, forecast.history.site.thresholds.excess
            assert curve is not None
            observed = history.variable[forecast.as_of[:-1] + 1 - history.record.first]
            levels = (
                issued[history.name][:-1, 0]
                if history.name in issued
                else np.zeros(len(observed), int)
            )
            known = np.isfinite(observed)
            sites.append(
                (
                    levels[known],
                    excess_of(observed[known], curve).clip(0),
                    len(observed) / DAYS_PER_YEAR,
                )
            )
        tables.append(coverage(backtest.scheme.name, sites))
    return pl.concat(tables)
