"""Small files written here in each provider's layout."""

import datetime as dt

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
