"""Damaged input gets a result or a HeatwardError, and nothing else.

Seeded and quick. For a long run: HEATWARD_FUZZ=5000 pytest tests/test_fuzz.py
"""

import gzip
import io
import json
import os
import random
import re
import traceback
from functools import cache
from pathlib import Path

import polars as pl
import pytest
import xarray as xr
from grids import write_grid
from health_counts import health_counts
from provider_files import FILES, HOURS
from resaving import RESAVED, zipped

import heatward
from heatward.risk.scheme_files import find_scheme
from heatward.service.settings import load_settings
from heatward.streams.reader import read_blocks
from heatward.weather.forecast_files import load_forecasts
from heatward.weather.record import Place

ROUNDS = int(os.environ.get("HEATWARD_FUZZ", "60"))
FIXTURES = Path(__file__).with_name("fixtures")
TOKENS = [
    *("", " ", "\n", '"', ",", ";", "\0", "-", "{", "[", "[]", "{}", "null", "true", "=1", "#"),
    *("nan", "inf", "-inf", "1e999", "1e300", "-1", "0", "9" * 25, "99", "-9999", "0.5", "24:60"),
    *(
        "0000-00-00",
        "9999-12-31",
        "1750-01-01",
        "2024-02-30",
        "+99:99",
        "٣",
        "²",
        "高",
        "°F",
        "x" * 300,
    ),
]


def damaged(content, chance):
    """One to three changes, mostly to whole words, numbers and lines, which parsers then reach."""
    for _ in range(chance.randint(1, 3)):
        pattern = chance.choice(
            [rb"([\w.:+-]+)", rb"([\w.:+-]+)", rb"(\d+)", rb"([^\n]*\n)", rb"(?s)(.)"]
        )
        parts = re.split(pattern, content)
        if len(parts) < 3:
            continue
        limit = chance.choice([min(len(parts), 60), len(parts)])
        at, other = (chance.randrange(1, max(limit, 2), 2) for _ in range(2))
        token = chance.choice(
            [chance.choice(TOKENS).encode()] * 4
            + [parts[other], parts[at] * 2, chance.randbytes(1)]
        )
        kind = chance.random()
        if kind < 0.15:
            parts = [token if part == parts[at] else part for part in parts]
        else:
            parts[at] = token
        content = b"".join(parts[: at + 1] if kind > 0.95 else parts)
    return content


def weather_files(folder):
    hours = {
        "time": [f"{t:%FT%H:%M}" for t in HOURS],
        "temperature_2m": [20 + t.hour / 2 for t in HOURS],
    }
    answer = {"latitude": 30.5, "longitude": 114.2, "utc_offset_seconds": 0, "timezone": "GMT"}
    answer |= {"hourly_units": {"temperature_2m": "°C"}, "hourly": hours}
    own = "site,date,tmax,tmin,rh,lat,lon,timezone\n" + "".join(
        f"a,2024-07-0{n},3{n},20,50,1,2,UTC\n" for n in range(1, 6)
    )
    isd = "".join(f"{t:%Y %m %d %H} {200 + t.hour} 150 10130 0 0 0 -9999 -9999\n" for t in HOURS)
    return [
        text.encode()
        for text in (*(text for text, _ in FILES.values()), json.dumps(answer), own, isd)
    ]


def packed_files(folder):
    text = FILES["gsod"][0]
    pl.read_csv(text.encode()).write_parquet(parquet := io.BytesIO())
    return [
        gzip.compress(text.encode(), mtime=0),
        zipped(weather=text),
        RESAVED["workbook"](text),
        parquet.getvalue(),
    ]


def forecast_files(folder):
    table = "site,issued,date,member,tmax,rh\n" + "".join(
        f"a,2024-07-01,2024-07-0{n},{n % 2},3{n},50\n" for n in range(1, 6)
    )
    return [table.encode(), weather_files(folder)[-3], FILES["open-meteo daily"][0].encode()]


@cache
def counts():
    table = health_counts(years=3).filter(pl.col("date").dt.month().is_between(6, 9))
    return table.select(
        "date",
        "deaths",
        "tmean",
        city=pl.lit("a"),
        holiday=pl.col("date").dt.day() == 1,
        ozone="tmin",
    )


def calibrated(path):
    calibration = heatward.calibrate(
        path, "deaths", "tmean", holidays="holiday", covariates="ozone"
    )
    return calibration.summary, calibration.curve, calibration.lags, calibration.scheme


def grid_descriptions(folder):
    """Our part is names, units and axes. Damaged bytes can crash the NetCDF library itself."""
    data = xr.load_dataset(write_grid(folder / "grid.nc", 1, 2, 1, 19_900), decode_cf=False)
    return [json.dumps(data.isel(valid_time=slice(-35, None)).drop_vars("mn2t").to_dict()).encode()]


def as_netcdf(parse):
    def written(path):
        try:
            xr.Dataset.from_dict(json.loads(path.read_bytes())).to_netcdf(
                file := path.with_suffix(".nc")
            )
        except Exception:
            return  # no such NetCDF file can exist
        parse(file)

    return written


def settings_files(folder):
    starter = (Path(heatward.__file__).parent / "service" / "starter.toml").read_text("utf-8")
    return [
        re.sub(r"(?m)^# (?=\[|\w+ =)|^#.*\n", "", starter).replace("<token>", "t" * 20).encode()
    ]


PARSERS = {
    "weather": (
        10,
        weather_files,
        lambda path: heatward.read(
            path, timezone=random.Random(path.stat().st_size).choice([None, "UTC"])
        ),
    ),
    "packed": (2, packed_files, heatward.read),
    "forecasts": (2, forecast_files, lambda path: load_forecasts(path, {"a": Place(30.5, 114.2)})),
    "health": (2, lambda _: [counts().write_csv().encode()], calibrated),
    "scheme": (
        4,
        lambda _: [
            (FIXTURES / "scheme_v2.toml").read_bytes(),
            b'index = "tmax"\npercentiles = [90, 95, 99]\nrun_days = [2, 1, 1]\n',
        ],
        find_scheme,
    ),
    "settings": (4, settings_files, load_settings),
    "stream": (
        2,
        lambda _: [
            b"a,b,label\n1,x,0\n2.5,y,1\n3,x,1\n",
            b"@relation r\n@attribute a numeric\n@attribute label {p,q}\n@data\n1,p\n2,q\n",
        ],
        lambda path: list(read_blocks(path, "label", 2)),
    ),
    "model": (
        1,
        lambda _: [(FIXTURES / "model_v1.safetensors").read_bytes()],
        heatward.Forecaster.load,
    ),
    "netcdf": (3, grid_descriptions, as_netcdf(lambda path: heatward.read(path, point=(42, 100)))),
    "grid": (3, grid_descriptions, as_netcdf(lambda path: heatward.warn_grid(path, scheme="cma"))),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("parser", PARSERS)
def test_damaged_input_never_crashes(parser, tmp_path):
    effort, samples, parse = PARSERS[parser]
    chance, originals, crashes = random.Random(parser), samples(tmp_path), {}
    for number in range(effort * ROUNDS):
        (path := tmp_path / f"input{number}").write_bytes(damaged(chance.choice(originals), chance))
        try:
            parse(path)
        except heatward.HeatwardError:
            pass
        except BaseException as error:  # polars' panics are not Exceptions
            frames = [
                f
                for f in traceback.extract_tb(error.__traceback__)
                if "heatward" in Path(f.filename).parts
            ]
            place = f"{Path(frames[-1].filename).name}:{frames[-1].lineno} {type(error).__name__}"
            crashes.setdefault(place, f"{str(error)[:150]} in {path}")
            continue
        path.unlink()
    assert not crashes, "\n".join(f"{place}: {example}" for place, example in crashes.items())
