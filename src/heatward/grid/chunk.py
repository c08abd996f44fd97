"""Warnings for one chunk of cells, through the code that serves stations."""

from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from heatward.arrays import Floats, Ints
from heatward.errors import HeatwardError
from heatward.forecast.excess import EXCESS_COLUMNS
from heatward.forecast.forecaster import Forecaster
from heatward.forecast.site_warning import PROBABILITIES, Row
from heatward.grid import model_file
from heatward.grid.staging import Staged, read_cells
from heatward.risk.levels import HORIZONS
from heatward.risk.schemes import HUMID_INDICES, Scheme
from heatward.storage import replacing
from heatward.texts import Texts
from heatward.weather.days import to_date, to_day
from heatward.weather.formats.cf import series_table
from heatward.weather.options import ReadOptions
from heatward.weather.parts import split_table
from heatward.weather.readings import solar_hours
from heatward.weather.record import Record, Weather
from heatward.weather.sites import build_record

STATUSES = ("warned", "no_data", "stale", "refused", "partly_unknown")
BY_HORIZON = ("level", *PROBABILITIES, "usual_chance", "peak_date", "hot_nights", *EXCESS_COLUMNS)
BY_CELL = ("threshold1", "threshold2", "threshold3", "last_observed")


@dataclass(frozen=True)
class Job:
    """What all chunks share. `times` is the file of the grid's times; `load` a grid model."""

    model: str
    scheme: Scheme
    seed: int
    as_of: int
    units: dict[str, str]
    options: ReadOptions
    simulated: bool
    times: Path
    load: Path | None


@dataclass(frozen=True)
class Chunk:
    """Consecutive cells, row by row. With `save`, its trained model is written there."""

    job: Job
    number: int
    rows: Ints
    columns: Ints
    places: Floats
    blocks: list[Staged]
    save: Path | None


@dataclass
class ChunkWarnings:
    """`values` are by cell along the last axis, with NaN for unknown; `causes` are by status."""

    values: dict[str, Floats]
    causes: dict[str, str] = field(default_factory=dict)
    dropped: Counter[str] = field(default_factory=Counter)

    def mark(self, cell: int, status: str, cause: str) -> None:
        self.values["status"][cell] = STATUSES.index(status)
        self.causes.setdefault(status, cause)


def blank_values(cells: int) -> dict[str, Floats]:
    return {
        **{name: np.full((len(HORIZONS), cells), np.nan, np.float32) for name in BY_HORIZON},
        **{name: np.full(cells, np.nan, np.float32) for name in (*BY_CELL, "humid")},
        "status": np.full(cells, STATUSES.index("no_data"), np.float32),
    }


def solar_zone(lon: float) -> str:
    return f"Etc/GMT{-solar_hours(lon):+d}"


def warn_chunk(chunk: Chunk) -> ChunkWarnings:
    """Safe to repeat: all that it writes is the same each time."""
    job, result = chunk.job, ChunkWarnings(blank_values(len(chunk.rows)))
    names = {
        f"cell {row},{column}": n
        for n, (row, column) in enumerate(zip(chunk.rows, chunk.columns, strict=True))
    }
    forecaster = model_file.load_chunk(job.load, chunk.number) if job.load else None
    for name in forecaster.engine.sites if forecaster else ():
        result.mark(names[name], "stale", "It had data in training, and has none now.")
    records = _records(chunk, names, result)
    if records and not job.load:
        try:
            forecaster = Forecaster(job.model, job.scheme, seed=job.seed).fit(
                Weather(records), to_date(job.as_of)
            )
        except HeatwardError as error:
            result.causes["refused"] = str(error)
    if forecaster and chunk.save:
        with replacing(chunk.save, durable=False) as draft:
            draft.write_bytes(forecaster.to_bytes())
    trained, refusals = (
        (forecaster.engine.sites, forecaster.engine.refusals) if forecaster else ({}, {})
    )
    for name in records.keys() - trained.keys():
        result.mark(names[name], "refused", refusals.get(name, "The model was not trained on it."))
    served = {name: record for name, record in records.items() if name in trained}
    if forecaster and served:
        for warning in forecaster.assess(Weather(served), to_date(job.as_of)):
            _enter(result, names[warning.site], warning.rows(Texts("en")))
    return result


def _records(chunk: Chunk, names: dict[str, int], result: ChunkWarnings) -> dict[str, Record]:
    job, times, records = chunk.job, np.load(chunk.job.times), {}
    series = read_cells(chunk.blocks, chunk.rows, chunk.columns, times)
    heat = [series[name] for name in ("tmax", "temp") if name in series]
    for name, cell in names.items():
        if all(np.isnan(values[cell]).all() for values in heat):
            continue
        lat, lon = chunk.places[cell].tolist()
        options = replace(job.options, timezone=job.options.timezone or solar_zone(lon), site=name)
        place = {"lat": lat, "lon": lon, "simulated": job.simulated}
        try:
            table = series_table(
                times, {key: values[cell] for key, values in series.items()}, job.units, place
            )
            record, provenance = build_record(
                name, split_table(table, name, name, options)[0], options
            )
        except HeatwardError as error:
            result.mark(cell, "refused", f"At {lat:g},{lon:g}: {error}")
            continue
        # Its days are local by now, and a Chinese zone would start a second model, for CMA.
        records[name] = replace(record, place=replace(record.place, timezone="Etc/GMT-14"))
        result.dropped.update(provenance.dropped)
    return records


def _enter(result: ChunkWarnings, cell: int, rows: list[Row]) -> None:
    def number(name: str, row: Row) -> float | None:
        return (
            to_day(row[name]) if name in ("peak_date", "last_observed") and row[name] else row[name]
        )

    for name in BY_HORIZON:
        result.values[name][:, cell] = np.array([number(name, row) for row in rows], float)
    for name in BY_CELL:
        result.values[name][cell] = np.array(number(name, rows[0]), float)
    result.values["humid"][cell] = rows[0]["index"] in HUMID_INDICES
    unknown = [row for row in rows if row["level"] is None]
    status = "stale" if len(unknown) == len(rows) else "partly_unknown" if unknown else "warned"
    result.mark(cell, status, (unknown or rows)[0]["reason"])
