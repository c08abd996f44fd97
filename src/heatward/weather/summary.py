"""What was recognised, converted, dropped and is missing, for each site."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from heatward.weather.days import to_date
from heatward.weather.quality import without_spikes
from heatward.weather.record import MEASUREMENTS, Weather

COLUMNS: dict[str, Any] = {
    **dict.fromkeys(["site", "recognised"], pl.String),
    **dict.fromkeys(["first", "last"], pl.Date),
    **dict.fromkeys(["days", "filled"], pl.Int64),
    **dict.fromkeys(["converted", "dropped", "missing", "problem"], pl.String),
}


def with_hindsight(weather: Weather) -> Weather:
    """Also blank the spikes that only the following day shows up."""
    records, provenance = {}, dict(weather.provenance)
    for site, record in weather.records.items():
        records[site] = without_spikes(record)
        if spikes := int(np.isnan(records[site]["tmax"]).sum() - np.isnan(record["tmax"]).sum()):
            provenance[site] = replace(
                provenance[site],
                dropped=provenance[site].dropped | {"one-day spikes in tmax blanked": spikes},
            )
    return Weather(records, weather.problems, provenance)


def summarise(weather: Weather) -> pl.DataFrame:
    rows: list[dict[str, Any]] = []
    for site, record in weather.records.items():
        provenance = weather.provenance[site]
        gaps = {name: int(np.isnan(record[name]).sum()) for name in MEASUREMENTS}
        missing = [
            f"{name} {'always' if days == len(record) else f'on {days} days'}"
            for name, days in gaps.items()
            if days
        ]
        rows.append(
            {
                "site": site,
                "recognised": "; ".join(provenance.formats),
                "first": to_date(record.first),
                "last": to_date(record.last),
                "days": len(record),
                "filled": int((record["filled"] == 1).sum()),
                "converted": "; ".join(provenance.converted),
                "dropped": "; ".join(
                    f"{count} {what}" for what, count in provenance.dropped.items()
                ),
                "missing": "; ".join(missing),
            }
        )
    rows += [{"site": site, "problem": problem} for site, problem in weather.problems.items()]
    return pl.DataFrame(rows, COLUMNS)
