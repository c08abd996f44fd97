"""A service of simulated sites, with five weeks of warnings behind it."""

import datetime as dt
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from heatward.service.runtime import Service
from heatward.service.settings import Settings
from heatward.service.store.posted import save_observations
from heatward.service.store.readings import Reading, save_readings
from heatward.tables.times import DAY
from heatward.weather.days import DAYS_PER_YEAR, yesterday
from heatward.weather.record import Record
from heatward.weather.simulate import SimulatedClimate, demo_weather, simulate

PAST_DAYS = 35
NODES = {"garden": 0.0, "gate": 0.3, "roof": 0.6, "yard": -0.2}
CARE_HOME = "Care home (simulated)"
# Positions only give the map something to show.
POSITIONS = {
    "Riverside (simulated)": (30.4, 114.9),
    "Highland (simulated)": (27.2, 109.2),
    "Outpost (simulated)": (34.1, 111.3),
    "Harbour (simulated)": (28.6, 121.0),
    CARE_HOME: (32.6, 118.6),
}


def demo_settings(folder: Path) -> Settings:
    sites = [
        {"name": name, "lat": lat, "lon": lon, "timezone": "UTC", "simulated": True}
        | {"sensors": list(NODES) if name == CARE_HOME else []}
        for name, (lat, lon) in POSITIONS.items()
    ]
    return Settings.model_validate(
        {"site": sites, "update_at": "00:00"}, context={"folder": folder}
    )


def demo_service(settings: Settings, seed: int = 0) -> Service:
    """The past weeks are run through the service itself, on a clock that is set back."""
    last, behind = yesterday("UTC"), 0
    service = Service(settings, lambda: time.time() - behind)
    records = dict(demo_weather(last, seed).records)
    climate = SimulatedClimate(30, 8, 8, 2.5, 2.2, last % DAYS_PER_YEAR)
    for number, (name, warming) in enumerate({"Harbour (simulated)": 0, CARE_HOME: 2}.items()):
        records[name] = record = simulate(name, last, climate=climate, seed=seed + 3 + number)
        for variable, level in {"tmax": 29.5, "tmin": 22.5, "dewpoint": 20.0}.items():
            record[variable][-3:] = level + warming + np.linspace(-0.6, 0, 3)
    with service.database.writing() as connection:
        save_readings(connection, list(_readings(records[CARE_HOME], seed)))
        records[CARE_HOME] = records[CARE_HOME].until(last - PAST_DAYS)
        for record in records.values():
            save_observations(connection, record)
    for days in range(PAST_DAYS, -1, -1):
        behind = days * DAY
        service.updater.run_round()
    return service


def _readings(record: Record, seed: int) -> Iterator[Reading]:
    """Hourly, up to now. The roof's thermometer has read 3 °C high for four days."""
    random = np.random.default_rng(seed)
    for hour in range((record.last - PAST_DAYS) * 24, int(time.time() // 3600) + 1):
        row = min(hour // 24, record.last) - record.first
        warmth = (1 + np.cos((hour % 24 - 15) * np.pi / 12)) / 2
        temp = record["tmin"][row] + (record["tmax"][row] - record["tmin"][row]) * warmth
        for node, offset in NODES.items():
            fault = 3 * (node == "roof" and hour // 24 > record.last - 4)
            yield Reading(
                site=record.site,
                node=node,
                time=dt.datetime.fromtimestamp(hour * 3600, dt.UTC),
                temp=round(temp + offset + fault + random.normal(0, 0.1), 1),
                rh=None,
                dewpoint=record["dewpoint"][row],
            )
