"""Warnings for every cell of a NetCDF or Zarr grid, a chunk of cells at a time."""

from heatward.errors import needs_extra

with needs_extra("grid"):
    import netCDF4  # noqa: F401
    import xarray  # noqa: F401
