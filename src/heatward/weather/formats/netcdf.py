"""ERA5 and other CF NetCDF, at one grid cell or at named locations."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from heatward.errors import HeatwardError, needs_extra
from heatward.tables.archives import Member
from heatward.tables.sheet import MAX_CELLS
from heatward.weather.formats import cf
from heatward.weather.options import ReadOptions
from heatward.weather.table import Table

with needs_extra("netcdf"):
    import xarray as xr


def read(members: Sequence[Member], options: ReadOptions) -> Iterator[Table]:
    """The members of one download hold different variables, or different times, of one place."""
    with cf.reading_netcdf():
        opened = [cf.open_dataset(member.content) for member in members]
        names = cf.find_variables(opened, options.columns)
        points = [
            _at_point(data[wanted], options)
            for data in opened
            if (wanted := [name for name in names.values() if name in data])
        ]
        merged = xr.merge(points, join="outer", compat="no_conflicts", combine_attrs="override")
        across = next((dimension for dimension in merged.dims if dimension != "time"), None)
        for site in (
            (merged.isel({across: n}) for n in range(merged.sizes[across])) if across else [merged]
        ):
            place: dict[str, Any] = {
                axis: float(site[axis]) for axis in ("lat", "lon") if axis in site
            }
            place |= {
                "site": str(site[across].item()) if across else None,
                "simulated": cf.is_simulated(merged),
            }
            yield cf.series_table(
                site["time"].values,
                {ours: site[name].values for ours, name in names.items()},
                {ours: str(site[name].attrs.get("units", "")) for ours, name in names.items()},
                place,
            )


def _at_point(data: xr.Dataset, options: ReadOptions) -> xr.Dataset:
    if "lat" in data.dims and "lon" in data.dims:
        lat, lon = data["lat"].values, data["lon"].values
        extent = (
            f"latitudes {lat.min():g} to {lat.max():g}, longitudes {lon.min():g} to {lon.max():g}"
        )
        if options.point is None and lat.size * lon.size > 1:
            raise HeatwardError(
                f"is a grid ({extent}). Choose a cell with --point LAT,LON, or use heatward grid."
            )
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
    data = data.load()
    return data.assign_coords(
        {name: data[name].values for name in data.dims if name in data.coords}
    ).sortby("time")
