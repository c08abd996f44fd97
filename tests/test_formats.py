"""Small files written here in each provider's layout."""

import datetime as dt
import gzip
import io
import json
import tarfile

import numpy as np
import polars as pl
import pytest
import xarray as xr
from helpers import day
from resaving import RESAVED, zipped

import heatward
from heatward import Forecaster, HeatwardError

HOURS = [dt.datetime(2024, 6, 30) + dt.timedelta(hours=n) for n in range(72)]


def heat(local_hour):
    return 35 - abs(local_hour % 24 - 15) / 2


def hourly(header, line, offset=0):
    """Three days whose highest temperature is 35 °C, at 15:00 local time."""
    return header + "".join(line(t, heat(t.hour + offset)) + "\n" for t in HOURS)


def dly(element, value, flag=" "):
    return f"CHM00057494202407{element}{value:5d}  S{300:5d} {flag}S" + "-9999   " * 29 + "\n"


GHCNH = "STATION|DATE|LONGITUDE|temperature|temperature_Quality_Code|dew_point_temperature\n"
# Each gives 35 °C for 1 July 2024, and these other values.
FILES = {
    "gsod": (
        'STATION,DATE,NAME,TEMP,DEWP,MAX,MIN,PRCP\n01,2024-07-01,"X, CH",86,9999.9,95,77,99.99\n',
        {"site": "01", "dewpoint": None, "precip": None, "country": "CN"},
    ),
    "cdo standard": (
        "STATION,NAME,DATE,PRCP,TMAX,TMIN\nUS1,X,2024-07-01,0.5,95,77\n",
        {"tmin": 25, "precip": 12.7},
    ),
    "cdo metric": (
        "STATION,NAME,DATE,PRCP,TMAX,TMIN\nUS1,X,2024-07-01,0.5,35.0,25.6\n",
        {"precip": 0.5},
    ),
    "cdo tenths": (
        "STATION,DATE,TMAX,TMAX_ATTRIBUTES,TMIN,TMIN_ATTRIBUTES\n"
        'US1,2024-07-01,  350,",,S",  250,",I,S"\n',
        {"tmin": None},
    ),
    "dly": (
        dly("TMAX", 350) + dly("TMIN", -99) + dly("SNOW", 5),
        {"site": "CHM00057494", "tmin": -9.9},
    ),
    "ghcn long": (
        "USW00003870,20240701,TMAX,350,,,W,2400\nUSW00003870,20240701,TMIN,250,,X,W,\n",
        {"tmin": None},
    ),
    "ghcnh": (
        hourly(
            GHCNH,
            lambda t, v: f"A|{t:%FT%T}|120|{v}|1|20",
            8,
        )
        + GHCNH
        + "A|2024-07-01T07:30:00|120|44|3|20\n",
        {"dewpoint": 20, "tmin": 27.5},
    ),
    "ghcnh in parts": (
        hourly(
            "Station_ID|Year|Month|Day|Hour|Minute|Longitude|temperature|dew_point_temperature\n",
            lambda t, v: f"A|{t:%Y|%m|%d|%H|%M}|-90|{v}|",
            -6,
        ),
        {},
    ),
    "power": (
        "-BEGIN HEADER-\nLocation: Latitude  15.6   Longitude 32.5\n-END "
        "HEADER-\nYEAR,DOY,T2M_MAX,RH2M,PS\n2024,183,35,-999,96.5\n",
        {"lat": 15.6, "rh": None, "pressure": 965},
    ),
    "power hourly": (
        hourly("YEAR,MO,DY,HR,T2M\n", lambda t, v: f"{t.year},{t.month},{t.day},{t.hour},{v}"),
        {"tmin": 27.5},
    ),
    "meteostat bulk": (
        "year,month,day,temp,tmax,tmax_source,rhum,wspd\n2024,7,1,30,35,dwd_mosmix,60,36\n",
        {"tmean": 30, "wind": 10, "filled": True},
    ),
    "meteostat hourly": (
        hourly("time,temp,dwpt,rhum,wspd,pres\n", lambda t, v: f"{t},{v},20,50,18,1000"),
        {"wind": 5},
    ),
    "dwd": (
        "STATIONS_ID;MESS_DATUM; TXK; TNK; UPM;eor\n   3379;20240701;  35.0;-999;  60.00;eor\n",
        {"site": "3379", "tmin": None, "rh": 60},
    ),
    "dwd hourly": (
        hourly(
            "STATIONS_ID;MESS_DATUM;QN_9;TT_TU;RF_TU;eor\n",
            lambda t, v: f"44;{t:%Y%m%d%H};3;{v};50;eor",
            2,
        ),
        {"tmin": 27.5},
    ),
    "knmi": (
        "Bron\n# STN,YYYYMMDD,   TX,   RH,   UG\n\n  260,20240701,  350,   -1,   60\n",
        {"precip": 0, "rh": 60},
    ),
    "knmi hourly": (
        hourly(
            "# STN,YYYYMMDD,   HH,    T\n",
            lambda t, v: f"260,{t - dt.timedelta(hours=1):%Y%m%d},{t.hour or 24},{v * 10:.0f}",
            2,
        ),
        {"tmin": 27.5},
    ),
    "cma": (
        "57494 3036 11403    236 2024  7  1    300    350  32766 0 0 8\n",
        {"lat": 30.6, "tmin": None, "tmean": 30, "country": "CN"},
    ),
    "hobo": (
        hourly(
            '"Plot Title: a"\n"#","Date Time, GMT-05:00","Temp, °F (LGR S/N: 7, SEN S/N: 7)"\n',
            lambda t, v: f"1,{t:%m/%d/%y %I:%M:%S %p},{v * 1.8 + 32:.2f}",
        ),
        {"site": "7", "tmin": 27.5},
    ),
    "open-meteo daily": (
        "latitude,longitude,elevation,utc_offset_seconds,timezone,timezone_abbreviation\n30.5,114.25,30,28800,Asia/Shanghai,CST\n\n"
        "time,temperature_2m_max (°F),wind_speed_10m_mean (km/h)\n2024-07-01,95,36\n",
        {"wind": 10, "timezone": "Asia/Shanghai"},
    ),
    "chinese": (
        "日期,最高气温,最低气温,平均相对湿度(%)\n2024年07月01日 星期一,35℃,27℃,60\n",
        {"tmin": 27, "rh": 60},
    ),
    "chinese pair": (
        "日期,天气状况,气温,风力风向\n2024年07月01日,晴 /晴,27℃ / 35℃,南风 1-2级\n"
        "2024年07月02日,雪,-3℃~-9℃,北风\n",
        {"tmin": 27},
    ),
    "day numbers": (
        hourly("time,temp\n", lambda t, v: f"{45473 + (t - HOURS[0]) / dt.timedelta(1):.6f},{v}"),
        {"tmin": 27.5},
    ),
    "logger": (
        hourly(
            "Date,Time,Temperature (°C),Humidity (%)\n", lambda t, v: f"{t:%d/%m/%Y,%H:%M},{v},50"
        ),
        {"rh": 50},
    ),
}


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
