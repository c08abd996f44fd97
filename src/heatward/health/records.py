"""A health file as each region's series, with the exposure from it or from a weather file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from heatward.arrays import Floats, Ints
from heatward.errors import HeatwardError, about
from heatward.health.columns import Columns, HealthTable, read_table
from heatward.health.dlnm import MAX_LAGS
from heatward.health.series import Series
from heatward.risk.indices import fit_humidity, with_indices
from heatward.weather.days import check_span, to_date
from heatward.weather.options import ReadOptions
from heatward.weather.record import Record, Weather

MAX_REGIONS = 5000


@dataclass(frozen=True)
class Records:
    """`series` are by outcome; `problems` are the regions that could not be read."""

    name: str
    series: dict[str, list[Series]]
    problems: dict[str, str]
    simulated: bool


def load_records(
    source: Any,
    columns: Columns,
    index: str | None,
    weather: Weather | None,
    span: tuple[float, float],
    options: ReadOptions,
) -> Records:
    name = Path(source).name if isinstance(source, str | Path) else "The table"
    with about(name):
        table = read_table(source, columns, index, options)
        by_region = _rows_by_region(table, span)
    series: dict[str, list[Series]] = {outcome: [] for outcome in columns.outcomes}
    problems = {}
    for region, rows in by_region.items():
        try:
            record = (
                None
                if weather is None
                else _weather_of(region, weather, len(by_region), table.days[rows])
            )
            own = _series(table, region, rows, record, index, columns.outcomes)
        except HeatwardError as error:
            problems[region] = str(error)
            continue
        for outcome, one in zip(columns.outcomes, own, strict=True):
            series[outcome].append(one)
    if len(problems) == len(by_region):
        region, problem = next(iter(problems.items()))
        raise HeatwardError(": ".join(filter(None, [name, region, problem])))
    simulated = table.simulated or any(
        place.simulated for place in (weather.places.values() if weather else ())
    )
    return Records(name, series, problems, simulated)


def _rows_by_region(table: HealthTable, span: tuple[float, float]) -> dict[str, Ints]:
    rows = pl.DataFrame({"region": table.regions, "day": table.days}).with_row_index()
    groups = (
        rows.filter(pl.col("day").is_between(*span))
        .group_by("region", maintain_order=True)
        .agg("index", days=pl.col("day").max() - pl.col("day").min())
    )
    if groups.is_empty():
        first, last = to_date(table.days.min()), to_date(table.days.max())
        raise HeatwardError(f"runs from {first} to {last}, so --from and --until leave nothing.")
    if len(groups) > MAX_REGIONS:
        raise HeatwardError(f"has over {MAX_REGIONS:,} regions. Check --region, or split it.")
    check_span(int(groups["days"].sum()), len(rows))
    return {
        region: own.to_numpy()
        for region, own in zip(groups["region"], groups["index"], strict=True)
    }


def _weather_of(region: str, weather: Weather, regions: int, days: Ints) -> Record:
    """Nothing after the last health day is used, not even to estimate humidity."""
    if regions == len(weather.records) == 1:
        found = list(weather.records.values())
    else:
        found = [
            own for site, own in weather.records.items() if site.casefold() == region.casefold()
        ]
    if not found:
        raise HeatwardError(
            "the weather has no site of this name (it has "
            f"{', '.join(list(weather.records)[:5])}). "
            "Name regions and sites alike, or give one site."
        )
    record = found[0].until(int(days.max()))
    return with_indices(record, fit_humidity(record))


def _series(
    table: HealthTable,
    region: str,
    rows: Ints,
    weather: Record | None,
    index: str | None,
    outcomes: Sequence[str],
) -> list[Series]:
    # Joined weather also gives the lags before the first count.
    first, last = int(table.days[rows].min()) - MAX_LAGS, int(table.days[rows].max())
    days, position = np.arange(first, last + 1), table.days[rows] - first

    def by_day(values: Floats) -> Floats:
        laid = np.full((len(days), *values.shape[1:]), np.nan)
        laid[position] = own = values[rows]
        clashes = (laid[position] != own) & ~(np.isnan(own) & np.isnan(laid[position]))
        if len(wrong := np.flatnonzero(clashes.reshape(len(own), -1).any(axis=1))):
            raise HeatwardError(
                f"line {table.lines[rows[wrong[0]]]}: {to_date(days[position[wrong[0]]])} has "
                "another row with other values. Keep one row a day, or give --region COLUMN."
            )
        return laid

    if weather is not None and index:
        exposure = weather.between(first, last)[index]
    else:
        assert table.exposure is not None
        exposure = by_day(table.exposure)
    listed, controls = np.isin(days, table.days[rows]), by_day(table.controls)
    series = [
        Series(region, days, listed, by_day(table.counts[o]), exposure, controls, weather)
        for o in outcomes
    ]
    for outcome, own in zip(outcomes, series, strict=True):
        if not own.observed.any():
            raise HeatwardError(
                f"no day from {to_date(first + MAX_LAGS)} to {to_date(last)} has both {outcome} "
                f"and {index or 'the exposure'}. Check the dates and columns."
            )
    return series
