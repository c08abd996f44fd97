"""ERA5's and CF's names, units and axes, for both single places and whole grids."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from heatward.arrays import Floats
from heatward.errors import HeatwardError, needs_extra
from heatward.weather.table import Field, Table
from heatward.weather.units import find_unit

with needs_extra("netcdf"):
    import netCDF4  # noqa: F401
    import xarray as xr

NAMES = {
    "tmax": ("tasmax", "tmax", "mx2t"),
    "tmin": ("tasmin", "tmin", "mn2t"),
    "temp": ("t2m", "tas", "2t", "tmean", "2m_temperature"),
    "dewpoint": ("d2m", "tdps", "2d", "dewpoint", "2m_dewpoint_temperature"),
    "rh": ("hurs", "rh"),
    "wind": ("sfcWind", "si10", "wind"),
    "pressure": ("msl", "psl", "sp", "ps", "pressure"),
    "precip": ("tp", "pr", "precip"),
    "east_wind": ("u10",),
    "north_wind": ("v10",),
}
ALIASES = {"valid_time": "time", "date": "time", "latitude": "lat", "longitude": "lon"}
HOUR = np.timedelta64(1, "h")
MAX_AXIS = 2_000_000


@contextmanager
def reading_netcdf() -> Iterator[None]:
    try:
        yield
    except HeatwardError:
        raise
    except (
        OSError,
        ValueError,
        KeyError,
        RuntimeError,
        TypeError,
        OverflowError,
        AttributeError,
    ) as error:
        raise HeatwardError(
            f"cannot be read as NetCDF or Zarr ({str(error)[:150]}). Download it again."
        ) from None


def open_dataset(source: bytes | Path) -> xr.Dataset:
    """Lazily, under our names for the axes. A folder is a Zarr store."""
    engine = "zarr" if isinstance(source, Path) and source.is_dir() else "netcdf4"
    raw = xr.open_dataset(
        source, engine=engine, decode_cf=False, create_default_indexes=False, cache=False
    )
    # A small file can declare axes that no memory holds.
    if max(raw.sizes.values(), default=0) > MAX_AXIS:
        raise HeatwardError(f"has an axis of over {MAX_AXIS:,} steps. Split it.")
    data = xr.decode_cf(raw, decode_timedelta=False)
    for old, new in ALIASES.items():
        if old in data.variables and new not in data.variables:
            data = data.rename({old: new})
    data = data.drop_vars(
        [name for name in ("number", "expver") if name in data.coords and name not in data.dims]
    )
    data.set_close(raw.close)
    return data


def find_variables(opened: Sequence[xr.Dataset], columns: Mapping[str, str]) -> dict[str, str]:
    """Their name for each of ours. Refuses data that cannot give each day's maximum."""
    held = dict.fromkeys(str(name) for data in opened for name in data.data_vars)
    found = {}
    for ours, known in NAMES.items():
        names = (
            [columns[ours]] if ours in columns else [n for n in known if n not in columns.values()]
        )
        if present := [name for name in names if name in held]:
            found[ours] = present[0]
    heat = [data for data in opened if found.get("tmax") in data or found.get("temp") in data]
    if not heat:
        raise HeatwardError(
            f"has no air temperature (it holds {', '.join(held)}). Download 2 m temperature, or "
            "name it with --columns."
        )
    if any("time" not in data.coords or data["time"].dtype.kind != "M" for data in heat):
        raise HeatwardError(
            "has no time axis in the ordinary calendar. Give observations or a reanalysis."
        )
    times = np.unique(np.concatenate([np.atleast_1d(data["time"].values) for data in heat]))
    if len(times) < 2:
        raise HeatwardError("has only one time step. Download every hour of the days you need.")
    step = np.diff(times).min()
    if step > 24 * HOUR:
        raise HeatwardError(
            f"has a value only every {step // (24 * HOUR)} days, as monthly means do. Download "
            "hourly or daily data."
        )
    if step == 24 * HOUR and "tmax" not in found:
        raise HeatwardError(
            "has one temperature a day, which may be a mean. If it is the maximum, give "
            "--columns tmax=t2m; otherwise download hourly data."
        )
    return found


def is_simulated(data: xr.Dataset) -> bool:
    return str(data.attrs.get("simulated", "")).lower() in ("1", "true", "yes")


def series_table(
    times: np.ndarray, series: Mapping[str, Floats], units: Mapping[str, str], place: dict[str, Any]
) -> Table:
    """One place's series, under our names, at ascending times in UTC."""
    step, series, fields = np.diff(times).min() / np.timedelta64(1, "s"), dict(series), {}
    east, north = series.pop("east_wind", None), series.pop("north_wind", None)
    for name, values in series.items():
        unit = find_unit(name, units[name])
        if name == "precip":
            values, unit = _rain_mm(values, units[name], times, step), None
        fields[name] = Field(pl.Series(name, values, nan_to_null=True), unit)
    if east is not None and north is not None:
        fields.setdefault("wind", Field(pl.Series(np.hypot(east, north))))
    if step >= 86_400 and "temp" in fields:
        fields["tmean"] = fields.pop("temp")
    return Table("NetCDF", pl.Series(times.astype("datetime64[us]")), fields, place, utc_offset=0)


def _rain_mm(values: Floats, units: str, times: np.ndarray, step: float) -> Floats:
    """Rain in each step. ERA5-Land's is a running total that starts anew after 00 UTC."""
    if "s" in units:
        return np.maximum(values * step, 0)
    rain = values.astype(float) * (1000 if units == "m" else 1)
    if step != 3600:
        return np.full(len(rain), np.nan) if step < 86_400 else rain
    restarts = times.astype("datetime64[h]").astype(np.int64) % 24 == 1
    change = np.diff(rain, prepend=np.nan)
    if not (change[~restarts] < -0.01).any() and (change[~restarts] > 0).any():
        rain = np.where(restarts, rain, change)
    return np.maximum(rain, 0)
