"""Simulated grids, laid out as ERA5's are."""

import netCDF4
import numpy as np
import xarray as xr

from heatward.weather.simulate import SimulatedClimate, simulate

NAMES = {"tmax": "mx2t", "tmin": "mn2t", "dewpoint": "d2m"}


def write_grid(path, rows, columns, years, last, chunks=None, is_land=lambda lat, lon: True):
    """Daily, in kelvin, written a row at a time. Neighbouring cells share most of their weather."""
    lat, lon = np.linspace(42, 21, rows), np.linspace(100, 124, columns)
    climate = SimulatedClimate(hottest_day_of_year=last % 365.2425)
    patterns = [simulate("", last, years, climate, seed) for seed in range(9)]
    centres = np.stack(np.meshgrid([42, 31, 21], [100, 112, 124]), -1).reshape(-1, 2)
    with netCDF4.Dataset(path, "w") as file:
        file.simulated = "true"
        for name, values in {
            "valid_time": patterns[0].days,
            "latitude": lat,
            "longitude": lon,
        }.items():
            file.createDimension(name, len(values))
            file.createVariable(name, "f8", name)[:] = values
        file["valid_time"].units = "days since 1970-01-01"
        for ours, name in NAMES.items():
            variable = file.createVariable(
                name, "f4", tuple(file.dimensions), chunksizes=chunks, fill_value=np.nan
            )
            variable.units = "K"
            series = np.array([pattern[ours] for pattern in patterns]).T
            for row, north in enumerate(lat):
                weights = np.exp(
                    -((north - centres[:, :1]) ** 2 + (lon - centres[:, 1:]) ** 2) / 40
                )
                land = np.where([is_land(north, east) for east in lon], 0, np.nan)
                values = series @ (weights / weights.sum(axis=0)) - 0.3 * (north - 28) + land
                variable[:, row] = values.round(1) + 273.15
    return path


def grid_of(cells, columns, **names):
    """Daily tables as the cells of a grid, row by row."""
    days = np.arange(
        min(t["date"].min() for t in cells),
        np.datetime64(max(t["date"].max() for t in cells)) + 1,
        dtype="datetime64[D]",
    )
    shape = (len(cells) // columns, columns, len(days))
    variables = {}
    for ours, name in names.items():
        values = np.full((len(cells), len(days)), np.nan)
        for own, table in zip(values, cells, strict=True):
            own[np.searchsorted(days, table["date"].to_numpy())] = table[ours].to_numpy()
        variables[name] = (("lat", "lon", "time"), values.reshape(shape))
    coordinates = {
        "lat": np.arange(shape[0]) + 10.0,
        "lon": np.arange(columns) + 0.0,
        "time": days.astype("datetime64[ns]"),
    }
    return xr.Dataset(variables, coordinates)
