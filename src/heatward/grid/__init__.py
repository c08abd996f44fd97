"""Warnings for every cell of a NetCDF or Zarr grid, a chunk of cells at a time."""
