"""Units named in headers and cells, and their conversion to the daily table's."""

import re

from heatward.arrays import Floats
from heatward.errors import HeatwardError
from heatward.tables.sheet import squeezed
from heatward.weather.options import ReadOptions
from heatward.weather.record import TEMPERATURES

# A unit's (offset, factor): table value = (value + offset) * factor.
Conversion = tuple[float, float]
SAME: Conversion = (0, 1)
CELSIUS = SAME
FAHRENHEIT: Conversion = (-32, 5 / 9)
KELVIN: Conversion = (-273.15, 1)
TENTHS: Conversion = (0, 0.1)
KNOTS: Conversion = (0, 0.514444)
MPH: Conversion = (0, 0.44704)
KILOMETRES_AN_HOUR: Conversion = (0, 1 / 3.6)
KILOPASCALS: Conversion = (0, 10)
INCHES: Conversion = (0, 25.4)
# `temp` is a reading within a day.
DEGREES = (*TEMPERATURES, "temp")

TEMPERATURE_UNITS = {
    **dict.fromkeys(["c", "celsius", "centigrade", "metric", "摄氏度"], CELSIUS),
    **dict.fromkeys(["f", "fahrenheit", "华氏度"], FAHRENHEIT),
    **dict.fromkeys(["k", "kelvin"], KELVIN),
    **dict.fromkeys(["tenths", "01c", "tenthsc", "tenthsofc"], TENTHS),
    # Western "°C" and "°F" are also valid GBK, where they read as these characters.
    "癈": CELSIUS,
    "癋": FAHRENHEIT,
}
UNITS: dict[str, dict[str, Conversion]] = {
    **dict.fromkeys(DEGREES, TEMPERATURE_UNITS),
    "rh": dict.fromkeys(["%", "pct", "percent", "1%"], SAME),
    "wind": {
        **dict.fromkeys(["ms", "ms1", "mps", "米秒"], SAME),
        **dict.fromkeys(["kmh", "kph"], KILOMETRES_AN_HOUR),
        **dict.fromkeys(["kn", "kt", "kts", "knots"], KNOTS),
        "mph": MPH,
        "01ms": TENTHS,
    },
    "pressure": {
        **dict.fromkeys(["hpa", "mb", "mbar", "百帕"], SAME),
        "kpa": KILOPASCALS,
        "pa": (0, 0.01),
        "01hpa": TENTHS,
        "inhg": (0, 33.8639),
        "mmhg": (0, 1.33322),
    },
    "precip": {
        "mm": SAME,
        "毫米": SAME,
        "01mm": TENTHS,
        "cm": (0, 10),
        **dict.fromkeys(["in", "inch", "inches"], INCHES),
    },
}


def find_unit(variable: str, text: str) -> Conversion | None:
    """The unit that `text` names, such as "°F", "(deg F)" or "in km/h"."""
    name, known = squeezed(text), UNITS[variable]
    return known.get(name) or known.get(re.sub(r"^(in)?(degrees?|deg)?", "", name))


def convert(values: Floats, unit: Conversion) -> Floats:
    offset, factor = unit
    # Rounding removes only binary noise, so that 95 °F reaches a threshold of 35 °C.
    return values if unit == SAME else ((values + offset) * factor).round(10)


def chosen_unit(options: ReadOptions) -> Conversion | None:
    unit = find_unit("tmax", options.units) if options.units else None
    if options.units and unit is None:
        raise HeatwardError(f"--units {options.units!r} is not known. Use C, F, K or tenths.")
    return unit


def unit_name(variable: str, unit: Conversion) -> str:
    special = {
        FAHRENHEIT: "°F",
        KELVIN: "kelvin",
        TENTHS: "tenths",
        KNOTS: "knots",
        KILOMETRES_AN_HOUR: "km/h",
        INCHES: "inches",
    }
    return special.get(unit) or next(
        name for name, known in UNITS[variable].items() if known == unit
    )
