"""The Python interface to grids."""

import logging
import os
import shutil
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import xarray as xr

from heatward.arrays import Floats
from heatward.errors import HeatwardError
from heatward.forecast.forecaster import Forecaster
from heatward.forecast.models import find_model
from heatward.forecast.site import MEMORY_DAYS, REFERENCE_YEARS
from heatward.grid import model_file
from heatward.grid.chunk import STATUSES, Chunk, Job, blank_values, solar_zone, warn_chunk
from heatward.grid.dataset import to_dataset
from heatward.grid.layout import Layout, find_files, read_layout, same_grid
from heatward.grid.staging import Staged, plan_staging, stage
from heatward.progress import track
from heatward.risk.schemes import Scheme
from heatward.storage import PathLike
from heatward.weather.days import DateLike, to_date, to_day, yesterday
from heatward.weather.options import ReadOptions
from heatward.weather.units import chosen_unit
from heatward.workers import spread

log = logging.getLogger(__name__)
CELLS_PER_CHUNK, MAX_CELLS_PER_CHUNK = 100, 2000
VALUES_PER_CHUNK = 16_000_000
# The quality checks look further back than the model does.
RECENT_DAYS = MEMORY_DAYS + 60
SECONDS_PER_TRAINING, SECONDS_PER_UPDATE = 0.02, 0.005


def warn_grid(
    source: PathLike | Sequence[PathLike],
    as_of: DateLike | None = None,
    *,
    model: str | None = None,
    scheme: Scheme | PathLike | None = None,
    load: PathLike | None = None,
    save: PathLike | None = None,
    chunk: int | None = None,
    scratch: PathLike | None = None,
    units: str | None = None,
    columns: Mapping[str, str] | None = None,
    timezone: str | None = None,
    seed: int = 0,
) -> xr.Dataset:
    """Warnings for each cell. `level` is NaN where it is unknown. The options are the command's.

    Call it inside `heatward.cluster()` to use more than one core.
    """
    options = ReadOptions(units, columns=columns or {}, timezone=timezone)
    chosen_unit(options)
    saved = model_file.describe(Path(load)) if load else None
    recipe = _recipe(model, scheme, saved, bool(save or chunk))
    if chunk is not None and not 1 <= chunk <= MAX_CELLS_PER_CHUNK:
        raise HeatwardError(f"--chunk must lie from 1 to {MAX_CELLS_PER_CHUNK:,} cells.")
    paths = [source] if isinstance(source, str | os.PathLike) else source
    with _scratch_folder(scratch) as folder:
        layout = read_layout(find_files([Path(path) for path in paths], folder), options.columns)
        day = _as_of(as_of, layout, timezone, saved)
        staged, times = plan_staging(layout, *_span(layout, day, trains=saved is None), folder)
        np.save(folder / "times.npy", times)
        loaded = Path(load).resolve() if load else None
        job = Job(
            recipe.model,
            recipe.scheme,
            seed,
            day,
            layout.units,
            options,
            layout.simulated,
            folder / "times.npy",
            loaded,
        )
        fitting = max(VALUES_PER_CHUNK // (len(times) * len(layout.names)), 1)
        size = saved.cells_per_chunk if saved else chunk or min(CELLS_PER_CHUNK, fitting)
        seconds = layout.cells * (SECONDS_PER_UPDATE if saved else SECONDS_PER_TRAINING)
        for _ in track(spread(stage, staged, seconds), "Reading", len(staged)):
            pass
        values = _warn(
            _chunks(job, layout, staged, size, folder if save else None), layout, size, seconds
        )
        trained_to = saved.trained_to if saved else int(np.nanmax(values["last_observed"]))
        if save:
            description = model_file.GridModel(
                job.model, job.scheme, trained_to, layout.lat, layout.lon, size
            )
            files = {int(file.stem): file for file in folder.glob("[0-9]*.model")}
            model_file.save(Path(save), description, dict(sorted(files.items())))
    return to_dataset(values, layout, job, trained_to)


def _recipe(
    model: str | None,
    scheme: Scheme | PathLike | None,
    saved: model_file.GridModel | None,
    trains: bool,
) -> Forecaster:
    recipe = Forecaster(
        model or (saved.model if saved else "auto"), scheme or (saved.scheme if saved else "local")
    )
    if saved and (trains or (recipe.model, recipe.scheme) != (saved.model, saved.scheme)):
        raise HeatwardError(
            f"--load brings its own chunks, model ({saved.model}) and scheme "
            f"({saved.scheme.name}), "
            "and is not saved again. Drop those options, or train again."
        )
    if not find_model(recipe.model).sites_apart:
        raise HeatwardError(
            f"--model {recipe.model} cannot be split into chunks of cells. Use auto or drift."
        )
    return recipe


@contextmanager
def _scratch_folder(parent: PathLike | None) -> Iterator[Path]:
    try:
        folder = Path(mkdtemp(prefix=".heatward-", dir=parent)).resolve()
    except OSError as error:
        raise HeatwardError(
            f"Cannot write in {parent}: {error.strerror}. Give --scratch FOLDER."
        ) from None
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _as_of(
    asked: DateLike | None, layout: Layout, timezone: str | None, saved: model_file.GridModel | None
) -> int:
    """One day for the whole grid: the last that has ended in every cell."""
    latest = min(map(yesterday, {timezone or solar_zone(lon) for lon in layout.lon.tolist()}))
    day = latest if asked is None else to_day(asked)
    if day > latest:
        raise HeatwardError(
            f"{asked} has not ended in every cell. Choose {to_date(latest)} or earlier."
        )
    if saved and not same_grid((saved.lat, saved.lon), (layout.lat, layout.lon)):
        raise HeatwardError(
            "The model was trained on other cells, or another order of them. Train again."
        )
    if saved and day < saved.trained_to:
        raise HeatwardError(
            f"The model has learned from days up to {to_date(saved.trained_to)}, so it cannot "
            f"replay {to_date(day)}. Train it with that --as-of."
        )
    return day


def _span(layout: Layout, as_of: int, *, trains: bool) -> tuple[np.datetime64, np.datetime64]:
    """The times to read. A local day lies within the UTC days on either side of it."""
    times = layout.times[layout.times < np.datetime64(as_of + 2, "D")]
    days = 366 * (REFERENCE_YEARS + 1) if trains else RECENT_DAYS
    if len(times) < 2 or times[-1] - times[-2] > np.timedelta64(RECENT_DAYS, "D"):
        raise HeatwardError(f"The grid has too few days up to {to_date(as_of)}. Check --as-of.")
    return times[-1] - np.timedelta64(days, "D"), times[-1]


def _chunks(
    job: Job, layout: Layout, staged: list[Staged], size: int, models: Path | None
) -> Iterator[Chunk]:
    for number, start in enumerate(range(0, layout.cells, size)):
        rows, columns = np.divmod(
            np.arange(start, min(start + size, layout.cells)), len(layout.lon)
        )
        near = [
            own
            for own in staged
            if own.block.box[0].start <= rows[-1] and rows[0] < own.block.box[0].stop
        ]
        places = np.column_stack([layout.lat[rows], layout.lon[columns]])
        yield Chunk(job, number, rows, columns, places, near, models and models / f"{number}.model")


def _warn(chunks: Iterator[Chunk], layout: Layout, size: int, seconds: float) -> dict[str, Floats]:
    values, causes, dropped = blank_values(layout.cells), dict[str, str](), Counter[str]()
    starts = range(0, layout.cells, size)
    results = track(spread(warn_chunk, chunks, seconds), "Chunks of cells", len(starts))
    for start, result in zip(starts, results, strict=True):
        for name, array in result.values.items():
            values[name][..., start : start + size] = array
        causes, dropped = result.causes | causes, dropped + result.dropped
    if np.isnan(values["last_observed"]).all():
        raise HeatwardError(
            f"No cell can be warned. {causes.get('refused', 'All its temperatures are missing.')}"
        )
    if dropped:
        log.warning(
            "Over all cells: %s.", "; ".join(f"{n:,} {what}" for what, n in dropped.items())
        )
    counts = np.bincount(values["status"].astype(int), minlength=len(STATUSES))
    for status, count in zip(STATUSES[1:], counts[1:], strict=True):
        if count:
            example = f" For one: {causes[status]}" if status in causes else ""
            log.warning("Unknown, %s: %s cells.%s", status.replace("_", " "), f"{count:,}", example)
    return values
