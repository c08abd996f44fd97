"""A local server that follows Open-Meteo's documented protocol, with simulated weather."""

import datetime as dt
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import numpy as np

PLACES = [
    {
        "name": "Wuhan",
        "admin1": "Hubei",
        "country": "China",
        "country_code": "CN",
        "latitude": 30.58,
        "longitude": 114.27,
        "timezone": "Asia/Shanghai",
    },
    {
        "name": "Paris",
        "admin1": "Île-de-France",
        "country": "France",
        "country_code": "FR",
        "latitude": 48.85,
        "longitude": 2.35,
        "timezone": "Europe/Paris",
    },
    {
        "name": "Paris",
        "admin1": "Texas",
        "country": "United States",
        "country_code": "US",
        "latitude": 33.66,
        "longitude": -95.56,
        "timezone": "America/Chicago",
    },
]
UNITS = {
    "temperature_2m": "°C",
    "dew_point_2m": "°C",
    "pressure_msl": "hPa",
    "wind_speed_10m": "m/s",
    "precipitation": "mm",
}
FORECAST_BIAS = 1.5
SPELLS = np.convolve(np.random.default_rng(0).normal(size=40_000), 0.7 ** np.arange(30))[:40_000]


def temperature(hours, lon):
    """`hours` count from 1970 in UTC."""
    days = hours / 24
    anomaly = 1.5 * np.interp(days + 12_000, np.arange(len(SPELLS)), SPELLS)
    return (
        18
        + 11 * np.cos(2 * np.pi * (days - 205) / 365.2425)
        + anomaly
        + 4 * np.cos(2 * np.pi * (hours + lon / 15 - 15) / 24)
    )


class OpenMeteo(ThreadingHTTPServer):
    """`fault(path, query)` may return (status, body); `edit(path, hours, heat)` may alter heat."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests, self.weight = [], 0
        self.fault = self.edit = lambda *_: None
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def asked(self, path):
        return [query for asked, query in self.requests if asked == path]

    def answer(self, path, query):
        if path == "/v1/search":
            found = [
                place for place in PLACES if place["name"].lower().startswith(query["name"].lower())
            ]
            return 200, {"results": found} if found else {"generationtime_ms": 0.1}
        today = np.datetime64(dt.datetime.now(dt.UTC).date())
        if query["timezone"] == "auto":
            return 200, {
                "timezone": "Australia/Sydney" if float(query["latitude"]) < 0 else "Asia/Shanghai"
            }
        if path == "/v1/archive":
            first, last = np.datetime64(query["start_date"]), np.datetime64(query["end_date"])
            if first < np.datetime64("1940-01-01") or last > today:
                return 400, {
                    "error": True,
                    "reason": "Parameter 'end_date' is out of allowed range",
                }
        elif int(query["past_days"]) > 92:
            return 400, {"error": True, "reason": "Past days is invalid"}
        else:
            first, last = today - int(query["past_days"]), today + int(query["forecast_days"]) - 1
        times = np.arange(first, last + 1, dtype="datetime64[h]")
        hours, names = times.astype(int), query["hourly"].split(",")
        heat = temperature(hours, float(query["longitude"])) + FORECAST_BIAS * (
            path == "/v1/forecast"
        )
        if path == "/v1/archive":
            heat[times >= today - 5] = np.nan
        self.edit(path, hours, heat)
        values = dict(
            zip(UNITS, [heat, heat - 9, 1020 - heat / 2, 3 + 0 * heat, 0 * heat], strict=True)
        )
        series = {name: values[name.partition("_previous_day")[0]] for name in names}
        if path == "/v1/ensemble":
            series |= {
                f"{name}_member{n:02d}": series[name] + (n - 15) / 10
                for name in names
                for n in range(1, 31)
            }
        self.weight += max(1, len(series) / 10 * max(1, len(times) / 24 / 14))
        hourly = {
            name: [None if v != v else v for v in column.round(1).tolist()]
            for name, column in series.items()
        }
        return 200, {
            "latitude": float(query["latitude"]),
            "longitude": float(query["longitude"]),
            "utc_offset_seconds": 0,
            "timezone": "GMT",
            "hourly_units": {"time": "iso8601", **UNITS},
            "hourly": {"time": np.datetime_as_string(times, "m").tolist(), **hourly},
        }


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        request = address.path, dict(parse_qsl(address.query))
        self.server.requests.append(request)
        status, body = self.server.fault(*request) or self.server.answer(*request)
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
