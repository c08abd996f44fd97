"""From a site's nodes to its days, leaving out nodes on the days that they are flagged."""

import datetime as dt
import math
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import median_high

import numpy as np

from heatward.drift.nodes import FEWEST_READINGS_WHEN_STUCK, Fault, NodeMonitor
from heatward.service.store.readings import NodeDay
from heatward.weather.days import to_date
from heatward.weather.record import Place, Record

TOLERANCES = {"temp": 0.8, "rh": 8.0}
# The daily values that each quantity's fault spoils.
SPOILS = {"temp": ("tmax", "tmin", "tmean", "dewpoint", "rh"), "rh": ("dewpoint", "rh")}


@dataclass(frozen=True)
class Flag:
    node: str
    quantity: str
    kind: str
    departure: float
    since: dt.date


def combine_nodes(
    site: str, nodes: Mapping[str, Mapping[int, NodeDay]], as_of: int, moved: int | None
) -> tuple[Record | None, list[Flag]]:
    """The median node's days up to `as_of`, the warmer of two, and the flags that still stand."""
    days = sorted({day for own in nodes.values() for day in own if day <= as_of})
    monitors = _monitors()
    flags: dict[tuple[str, str], Flag] = {}
    columns = {name: np.full(len(days), np.nan) for name in SPOILS["temp"]}
    for row, day in enumerate(days):
        if moved is not None and row and days[row - 1] < moved <= day:
            monitors, flags = _monitors(), {}
        today = {node: own[day] for node, own in nodes.items() if day in own}
        spoiled = set()
        for quantity, monitor in monitors.items():
            block = {
                n: own.summaries[quantity] for n, own in today.items() if _whole(own, quantity)
            }
            faults = monitor.judge(block)
            for node in block if len(block) > 1 else ():
                _mark(flags, node, quantity, faults.get(node), day)
            spoiled |= {(node, name) for node in faults for name in SPOILS[quantity]}
        # With its neighbours silent a node cannot be judged, but one that read low may hide heat.
        hiding = {
            (flag.node, name)
            for flag in flags.values()
            if flag.kind != "high"
            for name in SPOILS[flag.quantity]
        }
        for name, column in columns.items():
            known = {
                node: own.values[name]
                for node, own in today.items()
                if not math.isnan(own.values[name]) and (node, name) not in hiding
            }
            sound = [value for node, value in known.items() if (node, name) not in spoiled]
            if known:
                column[row] = median_high(sound) if sound else max(known.values())
    record = Record.of_days(site, np.array(days), columns, Place()) if days else None
    return record, list(flags.values())


def _monitors() -> dict[str, NodeMonitor]:
    return {quantity: NodeMonitor(tolerance) for quantity, tolerance in TOLERANCES.items()}


def _whole(day: NodeDay, quantity: str) -> bool:
    """Half a day's mean differs from a whole day's without any fault."""
    if quantity not in day.summaries:
        return False
    mean = day.values["tmean" if quantity == "temp" else quantity]
    summary = day.summaries[quantity]
    return not math.isnan(mean) or (
        summary.span == 0 and summary.readings >= FEWEST_READINGS_WHEN_STUCK
    )


def _mark(
    flags: dict[tuple[str, str], Flag], node: str, quantity: str, fault: Fault | None, day: int
) -> None:
    earlier = flags.pop((node, quantity), None)
    if fault:
        since = earlier.since if earlier else to_date(day)
        flags[node, quantity] = Flag(node, quantity, fault.kind, round(fault.departure, 2), since)
