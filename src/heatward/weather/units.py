"""Units named in headers and cells, and their conversion to the daily table's."""

import re
import unicodedata

from heatward.arrays import Floats
from heatward.weather.record import TEMPERATURES

# A unit's (offset, factor): table value = (value + offset) * factor.
Conversion = tuple[float, float]
CELSIUS: Conversion = (0, 1)
FAHRENHEIT: Conversion = (-32, 5 / 9)
KELVIN: Conversion = (-273.15, 1)
TENTHS: Conversion = (0, 0.1)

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
    **dict.fromkeys(TEMPERATURES, TEMPERATURE_UNITS),
    "rh": dict.fromkeys(["%", "pct", "percent"], (0, 1)),
    "wind": {
        **dict.fromkeys(["ms", "ms1", "mps"], (0, 1)),
        **dict.fromkeys(["kmh", "kph"], (0, 1 / 3.6)),
        **dict.fromkeys(["kn", "kt", "kts", "knots"], (0, 0.514444)),
        "mph": (0, 0.44704),
    },
    "pressure": {
        **dict.fromkeys(["hpa", "mb", "mbar"], (0, 1)),
        "kpa": (0, 10),
        "pa": (0, 0.01),
        "inhg": (0, 33.8639),
        "mmhg": (0, 1.33322),
    },
    "precip": {"mm": (0, 1), "cm": (0, 10), **dict.fromkeys(["in", "inch", "inches"], (0, 25.4))},
}


def squeezed(text: str) -> str:
    """Lower case, without spaces, punctuation or degree signs."""
    plain = unicodedata.normalize("NFKC", text.replace("º", "")).casefold()
    return re.sub(r"[^\w%]|_", "", plain)


def find_unit(variable: str, text: str) -> Conversion | None:
    """The unit that `text` names, such as "°F", "(deg F)" or "in km/h"."""
    name, known = squeezed(text), UNITS[variable]
    return known.get(name) or known.get(re.sub(r"^(in)?(degrees?|deg)?", "", name))


def convert(values: Floats, unit: Conversion) -> Floats:
    offset, factor = unit
    # Rounding removes only binary noise, so that 95 °F reaches a threshold of 35 °C.
    return values if unit == (0, 1) else ((values + offset) * factor).round(10)
