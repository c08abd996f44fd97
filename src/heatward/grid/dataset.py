"""A grid's warnings as CF NetCDF."""

from importlib.metadata import version
from typing import Any

import numpy as np
import xarray as xr

from heatward.arrays import Floats
from heatward.forecast.excess import EXCESS_COLUMNS
from heatward.forecast.notes import scheme_notes
from heatward.grid.chunk import STATUSES, Job
from heatward.grid.layout import Layout
from heatward.risk.levels import HORIZONS, UNKNOWN
from heatward.storage import PathLike, replacing
from heatward.texts import Texts, printable
from heatward.weather.days import to_date

_DATE = {"units": "days since 1970-01-01", "calendar": "proleptic_gregorian"}
_LEVELS = ("normal", "yellow", "orange", "red")


def _flags(*meanings: str) -> dict[str, Any]:
    return {
        "flag_values": np.arange(len(meanings), dtype=np.int8),
        "flag_meanings": " ".join(meanings),
    }


def _attributes(index: str) -> dict[str, dict[str, Any]]:
    unit = "K2" if index == "ehf" else "degree_Celsius"
    excess = ("estimated extra cases a day", "its lower 95 % limit", "its upper 95 % limit")
    return {
        "level": {
            "long_name": "heat level; missing is unknown, not an all-clear",
            **_flags(*_LEVELS),
        },
        **{
            f"p{n}": {"long_name": f"probability of exactly {name}", "units": "1"}
            for n, name in enumerate(_LEVELS)
        },
        "usual_chance": {"long_name": "usual chance of yellow or worse", "units": "1"},
        "peak_date": {"long_name": "day most likely to reach yellow", **_DATE},
        "hot_nights": {"long_name": "expected number of hot nights", "units": "1"},
        **{
            name: {"long_name": words, "units": "day-1"}
            for name, words in zip(EXCESS_COLUMNS, excess, strict=True)
        },
        **{
            f"threshold{n}": {"long_name": f"where {_LEVELS[n]} starts", "units": unit}
            for n in (1, 2, 3)
        },
        "last_observed": {"long_name": "newest day used", **_DATE},
        "humid": {"long_name": "whether the thresholds allow for humidity", **_flags("no", "yes")},
        "status": {"long_name": "why a level is unknown", **_flags(*STATUSES)},
    }


def to_dataset(values: dict[str, Floats], layout: Layout, job: Job, trained_to: int) -> xr.Dataset:
    text, attributes = Texts("en"), _attributes(job.scheme.index)
    shape = (len(layout.lat), len(layout.lon))
    variables = {
        name: (
            ("horizon", "lat", "lon")[2 - array.ndim :],
            array.reshape(*array.shape[:-1], *shape),
            attributes[name],
        )
        for name, array in values.items()
        if job.scheme.calibrated or name not in EXCESS_COLUMNS
    }
    coordinates = {
        "horizon": ("horizon", [h.name for h in HORIZONS], {"long_name": "days 1-3, 4-7 and 8-30"}),
        "start": (
            "horizon",
            [job.as_of + h.first for h in HORIZONS],
            {"long_name": "first day", **_DATE},
        ),
        "end": (
            "horizon",
            [job.as_of + h.last for h in HORIZONS],
            {"long_name": "last day", **_DATE},
        ),
        "as_of": ((), job.as_of, {"long_name": "last complete day", **_DATE}),
        "lat": (
            "lat",
            layout.lat,
            {"standard_name": "latitude", "units": "degrees_north", "axis": "Y"},
        ),
        "lon": (
            "lon",
            layout.lon,
            {"standard_name": "longitude", "units": "degrees_east", "axis": "X"},
        ),
    }
    notes = [text("note.simulated")] * job.simulated + scheme_notes(job.scheme, job.as_of, text)
    about = {
        "Conventions": "CF-1.11",
        "title": "Heat warnings" + " (SIMULATED data)" * job.simulated,
        "source": f"Heatward {version('heatward')}, from each cell's history alone",
        "comment": text.join([*notes, text("official")]),
        "model": job.model,
        "scheme": printable(job.scheme.name),
        "index": job.scheme.index,
        "trained_to": to_date(trained_to).isoformat(),
        "simulated": str(job.simulated).lower(),
    }
    dataset = xr.decode_cf(xr.Dataset(variables, coordinates, about))
    for name, variable in dataset.variables.items():
        if variable.dtype.kind == "M":
            variable.encoding |= {
                "dtype": "int32",
                "_FillValue": None if name in dataset.coords else -999_999,
            }
        elif "flag_values" in variable.attrs:
            variable.encoding |= {"dtype": "int8", "_FillValue": UNKNOWN}
        elif name in ("lat", "lon"):
            variable.encoding["_FillValue"] = None
        if name in dataset.data_vars:
            variable.encoding |= {"zlib": True, "complevel": 1}
    return dataset


def write_dataset(dataset: xr.Dataset, path: PathLike) -> None:
    with replacing(path) as draft:
        try:
            dataset.to_netcdf(draft, engine="netcdf4")
        except RuntimeError as error:  # the library's way to report a full disk
            raise OSError(error) from error
