"""From a name, or coordinates, to a place with its time zone."""

import logging
import re
from dataclasses import dataclass
from typing import Any

from heatward.errors import HeatwardError, UnavailableError
from heatward.weather.online.cache import Entry
from heatward.weather.online.settings import Online
from heatward.weather.options import parse_point
from heatward.weather.record import OPEN_METEO, Place

log = logging.getLogger(__name__)
MOST_OTHERS = 8


@dataclass(frozen=True)
class Found:
    """`name` is the full one, such as "Wuhan, Hubei, China"."""

    name: str
    place: Place

    def __str__(self) -> str:
        return f"{self.name} ({self.place.lat:g},{self.place.lon:g})"


def find_place(query: str, online: Online) -> Found:
    """The service's likeliest match. The choice is kept, so it cannot change."""
    query = " ".join(query.split())
    if not 2 <= len(query) <= 200:
        raise HeatwardError("Give a place as a name of 2 to 200 characters, or as 30.6,114.05.")
    point = parse_point(query)
    entry = Entry.of(online, "geocoding", query.casefold())
    if (matches := entry.load(list[Found])) is None:
        with entry.locked():
            if (matches := entry.load(list[Found])) is None:
                try:
                    matches = [_at(point, online)] if point else _named(query, online)
                except (KeyError, TypeError, AttributeError):
                    raise UnavailableError(
                        "Open-Meteo's answer lacks the place or its time zone. Try again later."
                    ) from None
                entry.save(matches)
    chosen, *others = matches
    log.warning("Place: %s, time zone %s.", chosen, chosen.place.timezone)
    if others:
        log.warning(
            "Other matches: %s. To choose one, add its region or country after a comma, or give "
            "its coordinates.",
            "; ".join(map(str, others)),
        )
    return chosen


def _at(point: tuple[float, float], online: Online) -> Found:
    from heatward.weather.online.client import get

    lat, lon = (round(degrees, 4) for degrees in point)
    answer = get(
        online,
        "forecast",
        latitude=lat,
        longitude=lon,
        timezone="auto",
        daily="temperature_2m_max",
        forecast_days=1,
    )
    return Found(
        f"{abs(lat):g}{'NS'[lat < 0]} {abs(lon):g}{'EW'[lon < 0]}",
        Place(lat, lon, answer["timezone"], provider=OPEN_METEO),
    )


def _named(query: str, online: Online) -> list[Found]:
    from heatward.weather.online.client import get

    name, *qualifiers = (part.strip() for part in re.split("[,，]", query))
    language = "zh" if re.search("[\u4e00-\u9fff]", query) else "en"
    results = get(online, "geocoding", name=name, count=100, language=language).get("results", [])

    def fits(result: dict[str, Any]) -> bool:
        regions = [str(result.get(key, "")).casefold() for key in ("country", "admin1", "admin2")]
        return "timezone" in result and all(
            word == result.get("country_code", "").casefold()
            or any(
                region.startswith(word)
                for region in regions
                if region == word or len(word) > 2 or language == "zh"
            )
            for word in map(str.casefold, filter(None, qualifiers))
        )

    fitting = list(filter(fits, results))
    if not fitting:
        near = "; ".join(_full_name(result) for result in results[:MOST_OTHERS])
        raise HeatwardError(
            f"No place matches {query!r}{f' (there are: {near})' if near else ''}. Check the "
            "spelling, or give coordinates, as in 30.6,114.05."
        )
    # The service matches by prefix, so a larger place with a longer name may stand first.
    exact = [result for result in fitting if result["name"].casefold() == name.casefold()]
    others = [result for result in fitting[:1] if result not in exact]
    return [
        Found(
            _full_name(result),
            Place(
                result["latitude"],
                result["longitude"],
                result["timezone"],
                result.get("country_code"),
                provider=OPEN_METEO,
            ),
        )
        for result in (_likeliest_first(exact, others, name) if exact else fitting)[
            : 1 + MOST_OTHERS
        ]
    ]


def _likeliest_first(
    exact: list[dict[str, Any]], others: list[dict[str, Any]], name: str
) -> list[dict[str, Any]]:
    """A first result under another name, such as Munich for München, was matched by an alias."""
    aliases = [
        result for result in others if not result["name"].casefold().startswith(name.casefold())
    ]
    return aliases + exact + [result for result in others if result not in aliases]


def _full_name(result: dict[str, Any]) -> str:
    parts = dict.fromkeys(result.get(key) for key in ("name", "admin1", "country"))
    return "".join(filter(str.isprintable, ", ".join(filter(None, parts))))
