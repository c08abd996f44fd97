"""ERA5 and other CF NetCDF, at one grid cell or at named locations."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from heatward.arrays import Floats
from heatward.errors import HeatwardError, needs_extra
from heatward.tables.archives import Member
from heatward.tables.sheet import MAX_CELLS
from heatward.weather.options import ReadOptions
from heatward.weather.table import Field, Table
from heatward.weather.units import find_unit

with needs_extra("netcdf"):
    import netCDF4  # noqa: F401
    import xarray as xr

NAMES = {
    "tmax": ("tasmax", "tmax", "mx2t"),
    "tmin": ("tasmin", "tmin", "mn2t"),
    "temp": ("t2m", "tas", "2t"),
    "dewpoint": ("d2m", "tdps", "2d"),
    "rh": ("hurs",),
    "wind": ("sfcWind", "si10"),
    "pressure": ("msl", "psl", "sp", "ps"),
    "precip": ("tp", "pr"),
}
ALIASES = {"valid_time": "time", "latitude": "lat", "longitude": "lon"}
HOUR = np.timedelta64(1, "h")


def read(members: Sequence[Member], options: ReadOptions) -> Iterator[Table]:
    """The members of one download hold different variables, or different times, of one place."""
    try:
        opened = [_tidied(xr.open_dataset(member.content, engine="netcdf4")) for member in members]
        names = {
            ours: (options.columns[ours],)
            if ours in options.columns
            else tuple(name for name in known if name not in options.columns.values())
            for ours, known in NAMES.items()
        }
        _check(opened, names)
        wanted = {name for known in names.values() for name in known} | {"u10", "v10"}
        points = [
            _at_point(data[list(wanted & set(data.data_vars))], options)
            for data in opened
            if wanted & set(data.data_vars)
        ]
        merged = xr.merge(points, join="outer", compat="no_conflicts", combine_attrs="override")
        others = [dimension for dimension in merged.dims if dimension != "time"]
        for site in (
            (merged.isel({others[0]: n}) for n in range(merged.sizes[others[0]]))
            if others
            else [merged]
        ):
            yield _table(site, names, str(site[others[0]].item()) if others else None)
    except HeatwardError:
        raise
    except (OSError, ValueError, KeyError, RuntimeError) as error:
        raise HeatwardError(
            f"cannot be read as NetCDF ({str(error)[:150]}). Download it again."
        ) from None


def _tidied(data: xr.Dataset) -> xr.Dataset:
    data = data.rename(
        {
            old: new
            for old, new in ALIASES.items()
            if old in data.variables and new not in data.variables
        }
    )
    return data.drop_vars(
        [name for name in ("number", "expver") if name in data.coords and name not in data.dims]
    )


def _check(opened: list[xr.Dataset], names: dict[str, tuple[str, ...]]) -> None:
    heat = [
        data for data in opened if any(name in data for name in (*names["tmax"], *names["temp"]))
    ]
    if not heat:
        held = ", ".join(str(name) for data in opened for name in data.data_vars)
        raise HeatwardError(
            f"has no air temperature (it holds {held}). Download 2 m temperature, or name it with "
            "--columns."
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
    if step == 24 * HOUR and not any(name in data for name in names["tmax"] for data in heat):
        raise HeatwardError(
            "has one temperature a day, which may be a mean. If it is the maximum, give "
            "--columns tmax=t2m; otherwise download hourly data."
        )


def _at_point(data: xr.Dataset, options: ReadOptions) -> xr.Dataset:
    if "lat" in data.dims and "lon" in data.dims:
        lat, lon = data["lat"].values, data["lon"].values
        extent = (
            f"latitudes {lat.min():g} to {lat.max():g}, longitudes {lon.min():g} to {lon.max():g}"
        )
        if options.point is None and lat.size * lon.size > 1:
            raise HeatwardError(f"is a grid ({extent}). Choose a cell with --point LAT,LON.")
        point = options.point or (lat[0], lon[0])
        apart = np.abs(lat - point[0]), np.abs((lon - point[1] + 180) % 360 - 180)
        if any(
            distance.min() > np.abs(np.diff(axis)).min(initial=2.5) / 2 + 0.13
            for distance, axis in zip(apart, (lat, lon), strict=True)
        ):
            raise HeatwardError(f"does not reach --point {point[0]:g},{point[1]:g} ({extent}).")
        data = data.isel(lat=int(apart[0].argmin()), lon=int(apart[1].argmin()))
    if sum(variable.size for variable in data.data_vars.values()) > MAX_CELLS:
        raise HeatwardError(f"holds over {MAX_CELLS:,} values. Split it by site.")
    if "expver" in data.dims:  # final and preliminary data, each missing where the other is not
        data = data.mean("expver", keep_attrs=True)
    data = data.squeeze(
        [dimension for dimension in data.dims if dimension != "time" and data.sizes[dimension] == 1]
    )
    if len(data.dims) > 2 or "number" in data.dims:
        raise HeatwardError(
            f"has the dimensions {', '.join(map(str, data.dims))}. Reduce it to time and place."
        )
    return data.sortby("time").load()


def _table(site: xr.Dataset, names: dict[str, tuple[str, ...]], name: str | None) -> Table:
    times, fields = site["time"].values, {}
    step = np.diff(times).min() / np.timedelta64(1, "s")
    for ours, known in names.items():
        if (found := next((site[each] for each in known if each in site), None)) is None:
            continue
        values, units = found.values, str(found.attrs.get("units", ""))
        unit = find_unit(ours, units)
        if ours == "precip":
            values, unit = _rain_mm(values, units, times, step), None
        fields[ours] = Field(pl.Series(str(found.name), values, nan_to_null=True), unit)
    if "u10" in site and "v10" in site:
        fields.setdefault(
            "wind", Field(pl.Series(np.hypot(site["u10"].values, site["v10"].values)))
        )
    if step >= 86_400 and "temp" in fields:
        fields["tmean"] = fields.pop("temp")
    place: dict[str, Any] = {axis: float(site[axis]) for axis in ("lat", "lon") if axis in site}
    return Table(
        "NetCDF",
        pl.Series(times.astype("datetime64[us]")),
        fields,
        place | {"site": name},
        utc_offset=0,
    )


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
