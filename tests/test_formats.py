import gzip
import io
import json
import tarfile

import numpy as np
import polars as pl
import pytest
import xarray as xr
from helpers import day
from provider_files import FILES, HOURS, heat, hourly
from resaving import RESAVED, zipped

import heatward
from heatward import Forecaster, HeatwardError


def first_of_july(table):
    return table.filter(date=day("2024-07-01")).row(0, named=True)


@pytest.mark.parametrize("form", RESAVED)
@pytest.mark.parametrize("name", FILES)
def test_each_format_as_people_save_it_again(read, name, form):
    text, expected = FILES[name]
    if name == "dly" and form in ("excel csv", "workbook"):
        pytest.skip("a spreadsheet cannot keep fixed columns")
    row = first_of_july(read(RESAVED[form](text)))
    assert {key: row[key] for key in ["tmax", *expected]} == pytest.approx({"tmax": 35, **expected})


def test_gbk_parquet_and_named_columns(read, town):
    assert first_of_july(read(FILES["chinese"][0].encode("gbk")))["tmax"] == 35
    town.write_parquet(saved := io.BytesIO())
    assert read(saved.getvalue()).equals(town)
    row = first_of_july(
        read("Tag;Hoch (°F);temp\n2024-07-01;95;1\n", columns={"date": "tag", "tmax": "Hoch (°F)"})
    )
    assert row["tmax"] == 35


def test_whole_numbers_that_could_be_any_unit_are_refused(read):
    winter = "STATION,NAME,DATE,TMAX,TMIN\nUS1,X,2024-01-01,41,32\n"
    with pytest.raises(HeatwardError, match="--units F, C or tenths"):
        read(winter)
    assert read(winter, units="F")["tmax"][0] == 5


def test_a_stations_files_join(read, tmp_path):
    isd = [
        hourly(
            "",
            lambda t, v, y=year: f"{y} {t:%m %d %H} {v * 10:5.0f} 200 -9999 0 0 0 -9999 -9999",
            8,
        )
        for year in (2023, 2024)
    ]
    with tarfile.open(tmp_path / "isd.tar.gz", "w:gz") as tar:
        for year, text in zip((2023, 2024), isd, strict=True):
            (tmp_path / "part").write_bytes(gzip.compress(text.encode()))
            tar.add(tmp_path / "part", f"574940-99999-{year}.gz")
    with pytest.raises(HeatwardError, match="--timezone"):
        heatward.read(tmp_path / "isd.tar.gz")
    table = heatward.read(tmp_path / "isd.tar.gz", timezone="Asia/Shanghai")
    assert (table["site"].unique().item(), table["tmax"].count()) == ("574940-99999", 6)

    cma = {
        "X-TEM-12001": FILES["cma"][0],
        "X-RHU-13003": "57494 3036 11403 236 2024 7 1 60 40 0 0\n",
        "X-GST-12030": FILES["cma"][0].replace("350", "590"),
    }
    assert read(zipped(**cma)).select("tmax", "rh").row(0) == (35, 60)
    checked = FILES["dwd"][0]
    recent = checked.replace("35.0", "35.4") + "3379;20240702;30;20;50;eor\n"
    assert read(zipped(recent=recent, historical=checked))["tmax"].to_list() == [35, 30]


def test_days_filled_by_a_model_are_marked_in_the_warning(town):
    source = (
        pl.when(pl.col("date") > day("2023-12-26"))
        .then(pl.lit("dwd_mosmix"))
        .otherwise(pl.lit("ghcnd"))
    )
    weather = heatward.read(town.select("date", "tmax", tmax_source=source))
    assert weather["filled"].sum() == 5
    assert (
        "5 come from a weather model"
        in Forecaster().fit(weather).warn(weather, "2023-12-31")["notes"][0]
    )


def test_open_meteo_json_is_made_local_whatever_offset_it_came_with(read):
    utc = np.arange("2026-03-06", "2026-03-11", dtype="datetime64[h]")
    tables = []
    for offset in (-7, -6):
        times = np.datetime_as_string(utc + offset, "m").tolist()
        response = {
            "utc_offset_seconds": 3600 * offset,
            "timezone": "America/Denver",
            "hourly": {"time": times, "temperature_2m": (np.arange(120) / 10).tolist()},
        }
        tables.append(read(json.dumps(response)))
    assert tables[0].equals(tables[1])
    assert tables[0].filter(date=day("2026-03-08")).select("tmin", "tmax").row(0) == (
        5.5,
        7.7,
    )  # 23 hours


def era5(variable, values, units):
    times = np.array(HOURS, "datetime64[ns]")
    coordinates = {
        "valid_time": times,
        "latitude": [0.0, -0.25],
        "longitude": [359.75],
        "number": 0,
        "expver": ("valid_time", ["0001"] * 72),
    }
    cube = np.array(values, np.float32)[:, None, None] + np.zeros((1, 2, 1), np.float32)
    return bytes(
        xr.Dataset(
            {variable: (("valid_time", "latitude", "longitude"), cube, {"units": units})},
            coordinates,
        ).to_netcdf(engine="netcdf4")
    )


@pytest.mark.parametrize(
    "rain",
    [[(t.hour or 24) / 1000 for t in HOURS], [0.002 * (t.hour % 2) for t in HOURS]],
    ids=["running total", "by the hour"],
)
def test_a_cds_download_that_is_really_a_zip(read, rain):
    download = zipped(
        instant=era5("t2m", [heat(t.hour) + 273.15 for t in HOURS], "K"),
        accum=era5("tp", rain, "m"),
    )
    with pytest.raises(HeatwardError, match="--point"):
        read(download, "era5.nc")
    with pytest.raises(HeatwardError, match="does not reach"):
        read(download, "era5.nc", point=(40, 0))
    row = first_of_july(read(download, "era5.nc", point=(0, -0.2)))
    assert (row["site"], row["tmax"], row["precip"], row["lon"]) == ("era5", 35, 24, -0.25)


def test_deep_archives_are_refused(read):
    content = b"date,tmax\n2024-07-01,35\n"
    for _ in range(5):
        content = zipped(inner=content)
    with pytest.raises(HeatwardError, match="nested"):
        read(content)


def test_convert_writes_the_table_and_says_what_it_did(cli, tmp_path):
    (tmp_path / "g.csv").write_text(FILES["gsod"][0])
    shown = cli("convert", "g.csv", "-o", "daily.csv").stdout
    assert all(
        words in shown
        for words in ("GSOD", "tmax from °F", "1 missing-value codes in precip", "dewpoint always")
    )
    assert heatward.read(tmp_path / "daily.csv").equals(heatward.read(tmp_path / "g.csv"))
