"""Oversized input is refused quickly, by the installed command under a cap on memory and time."""

import gzip
import resource
import subprocess
import sys
import zipfile
from pathlib import Path

import netCDF4
import polars as pl
import pytest
import xlsxwriter

MEMORY_BYTES, CPU_SECONDS = 3 * 2**30, 30
HEADER = b"date,tmax\n2024-07-01,30\n"
CONVERT = ("convert", "-o", "out.csv")
CALIBRATE = ("calibrate", "--outcome", "deaths", "--exposure", "tmax")
GRID = ("grid", "-o", "out.nc")
STREAM = ("stream", "--label", "tmax", "--block", "100")


def gzip_bomb(path):
    path.write_bytes(gzip.compress(HEADER) + gzip.compress(b"0" * 2**24) * 640)


def zip_bomb(path):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("a.nc", "w") as member,
    ):
        for _ in range(40):
            member.write(bytes(2**24))


def nested(path):
    content = HEADER
    for _ in range(50):
        content = gzip.compress(content)
    path.write_bytes(content)


def huge_file(path):
    with path.open("wb") as file:
        file.truncate(2**36)


def far_cell(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["date", "tmax"])
        sheet.write(1_048_575, 16_383, 1)


def long_cells(path):
    table = pl.DataFrame(
        {
            "date": "2024-07-01",
            "tmax": 30.0,
            "site": pl.Series(["x" * 100_000], dtype=pl.Categorical),
        }
    )
    table[[0] * 200_000].write_parquet(path)


def scattered_days(path):
    rows = (f"s{n},{year}-07-01,30,1\n" for n in range(1900) for year in (1750, 2024))
    path.write_text("site,date,tmax,deaths\n" + "".join(rows))


def empty_cells(path):
    path.write_bytes(b"date,tmax" + b",x" * 1990 + b"\n" + b"\n" * 5_000_000)


def empty_grid(time, lat, lon):
    def write(path):
        with netCDF4.Dataset(path, "w") as file:
            for name, size in {"time": time, "lat": lat, "lon": lon}.items():
                file.createDimension(name, size)
                axis = file.createVariable(name, "f8", name, zlib=True)
                if size < 10**6:
                    axis[:] = pl.int_range(size, eager=True) * (1 if name == "time" else 80 / size)
            file["time"].units = "days since 1990-01-01"
            file.createVariable("tmax", "f4", ("time", "lat", "lon"), chunksizes=(1, 10, 10))

    return write


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


@pytest.mark.parametrize(
    ("write", "command", "cause"),
    [
        (gzip_bomb, CONVERT, "Split it"),
        (gzip_bomb, CALIBRATE, "Split it"),
        (gzip_bomb, STREAM, "line of over"),
        (zip_bomb, CONVERT, "Split it"),
        (zip_bomb, GRID, "far too much"),
        (nested, CONVERT, "nested"),
        (huge_file, CONVERT, "Split it"),
        (huge_file, ("warn", "x.csv", "--scheme"), "too large"),
        (huge_file, ("warn", "x.csv", "--load"), "damaged"),
        (huge_file, ("service", "check"), "too large"),
        (far_cell, CONVERT, "cells"),
        (long_cells, CONVERT, "200 characters"),
        (scattered_days, CONVERT, "gaps"),
        (scattered_days, CALIBRATE, "gaps"),
        (empty_cells, CONVERT, "cells"),
        (lambda path: path.write_text('{"hourly":' + "[" * 10**6), CONVERT, "JSON|format"),
        (
            lambda path: path.write_text("index = " + "[" * 10**5),
            ("warn", "x.csv", "--scheme"),
            "recursion",
        ),
        (empty_grid(10**10, 10, 10), CONVERT, "axis"),
        (empty_grid(10**10, 10, 10), GRID, "axis"),
        (empty_grid(100, 10**5, 10**5), GRID, "cells"),
        (empty_grid(11_000, 3000, 3000), GRID, "scratch space"),
    ],
)
def test_oversized_input_is_refused(tmp_path, write, command, cause):
    write(tmp_path / "input")
    done = subprocess.run(
        [Path(sys.executable).with_name("heatward"), *command, "input"],
        cwd=tmp_path,
        preexec_fn=capped,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2, done.stderr[-500:]
    assert any(own in done.stderr for own in cause.split("|")), done.stderr[-500:]
    assert [path.name for path in tmp_path.iterdir()] == ["input"]
    (tmp_path / "input").unlink()
