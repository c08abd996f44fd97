"""The real downloads in ../shared, against their raw text."""

import datetime as dt
import gzip
import json

import polars as pl
import pytest
from helpers import day
from resaving import RESAVED

import heatward
from heatward import HeatwardError

# Read off each file's raw text: a date, and that day's tmax in °C.
REAL = {
    "chinese/four_cities_utf8.csv": ("2020-01-03", 7),
    "chinese/processed_57494_武汉.csv": ("2017-01-03", 14.6),
    "chinese/station_daily.xlsx": ("1951-01-04", 19.1),
    "dwd/produkt_klima_tag_19540601_20221231_03379.txt": ("2022-12-30", 12.7),
    "era5_netcdf/xclim_daily_cancities_1990-1993.nc": ("1990-01-01", 279.677 - 273.15),
    "ghcnd_cdo/beijing_CHM00054511.csv": ("2016-01-03", (38 - 32) / 1.8),
    "ghcnd_dly/USW00003870.dly": ("2010-01-30", -0.6),
    "gsod/72429793812_2023.csv": ("2023-01-01", (55.9 - 32) / 1.8),
    "hobo/20024354_comma.csv": None,
    "isd_lite/725300-2017.gz": None,
    "knmi/etmgeg_356.txt": ("2026-06-28", 27.5),
    "meteostat/export.csv": ("2024-01-05", 30.2),
    "nasa_power/POWER_Point_Daily_crete.csv": ("2018-01-03", 13.61),
    "nasa_power/daily_doy_no_header_sudan.csv": ("2026-03-30", 41.53),
    "open_meteo_csv/archive_hourly_and_daily.csv": ("2025-04-16", 25.4),
    "open_meteo_csv/forecast_hourly.csv": None,
    "open_meteo_json/archive_hourly.json": None,
    "open_meteo_json/forecast_hourly.json": None,
}


def raw_readings(name, content):
    """Local date and temperature of each reading, by plain splitting."""
    if "json" in name:
        hours = json.loads(content)["hourly"]
        return [
            (time[:10], value)
            for time, value in zip(hours["time"], hours["temperature_2m"], strict=True)
        ]
    if "isd" in name:
        rows = [list(map(int, line.split())) for line in content.splitlines()]
        return [
            (str(dt.datetime(*row[:4]) - dt.timedelta(hours=6))[:10], row[4] / 10)
            for row in rows
            if row[4] != -9999
        ]
    rows = [line.split(",") for line in content.splitlines()]
    if "hobo" in name:
        return [("20" + row[1][:8].replace(".", "-"), float(row[2])) for row in rows[2:] if row[2]]
    return [(row[0][:10], float(row[1])) for row in rows[4:] if len(row) > 1]


@pytest.mark.parametrize("name", REAL)
def test_real_downloads_against_their_raw_text_and_saved_again(shared, read, name):
    content = (shared / "data/formats" / name).read_bytes()
    options = {"timezone": "Etc/GMT+6"} if "isd" in name else {}
    table = read(content, **options)
    text = (
        None
        if name.endswith(("xlsx", "nc"))
        else (gzip.decompress(content) if "isd" in name else content)
        .decode("utf-8-sig")
        .replace("\r", "")
    )
    if REAL[name]:
        assert table.filter(date=day(REAL[name][0]))["tmax"][0] == pytest.approx(
            REAL[name][1], abs=0.001
        )
    else:
        highest = dict(
            pl.DataFrame(raw_readings(name, text), ["date", "temp"], orient="row")
            .group_by("date")
            .max()
            .rows()
        )
        found = table.drop_nulls("tmax")
        assert len(found) >= len(highest) - 2
        assert found["tmax"].to_list() == [highest[str(date)] for date in found["date"]]
    for form, save in RESAVED.items() if text else ():
        if form not in ("excel csv", "workbook") or not name.endswith(("dly", "json")):
            assert read(save(text), **options).equals(table), form


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("new_cds_hourly_tcw_only", "no air temperature"),
        ("new_cds_one_step_t2m", "one time step"),
        ("old_cds_monthly_t2m_d2m", "monthly"),
    ],
)
def test_real_downloads_without_daily_heat_are_refused(shared, name, cause):
    with pytest.raises(HeatwardError, match=cause):
        heatward.read(shared / f"data/formats/era5_netcdf/{name}.nc")
