"""CAP 1.2: one chain of Alert, Updates and Cancel for each spell of heat at a site."""

import json
import uuid
import zlib
from collections.abc import Iterable
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from heatward.forecast.site_warning import Row, chance_of
from heatward.risk.levels import HORIZONS
from heatward.service.alerts.messages import advice, describe, headline, link
from heatward.service.board import Watched, service_texts
from heatward.service.settings import Settings
from heatward.service.store.database import Connection
from heatward.service.store.issues import utc_text
from heatward.texts import LANGUAGES, Texts, printable

CAP, ATOM = "urn:oasis:names:tc:emergency:cap:1.2", "http://www.w3.org/2005/Atom"
MEDIA_TYPE = "application/cap+xml"
LANGUAGE_TAGS = {"en": "en-US", "zh": "zh-CN"}
SEVERITIES = ("Minor", "Moderate", "Severe", "Extreme")
HEADLINE_LENGTH = 160


def publish(connection: Connection, site: Watched, now: float) -> None:
    settings, identifier, sent = site.settings, str(uuid.uuid4()), _cap_time(site, now)
    references = _references(connection, site.name, now)
    # A Cancel has one block, for the first days.
    horizons = [number for number, level in enumerate(site.alert.public) if level] or [0]
    kind = "Cancel" if not any(site.alert.public) else "Update" if references else "Alert"
    alert = _fill(
        Element("alert", xmlns=CAP),
        [
            ("identifier", identifier),
            ("sender", settings.sender),
            ("sent", sent),
            ("status", "Test" if site.place.simulated else "Actual"),
            ("msgType", kind),
            ("scope", "Public"),
            ("note", Texts("en")("note.simulated") if site.place.simulated else None),
            ("references", " ".join(references) or None),
        ],
    )
    texts = [service_texts(lang) for lang in sorted(LANGUAGES, key=settings.lang.__ne__)]
    for text in texts:
        for number in horizons:
            _fill(SubElement(alert, "info"), _info(site, number, now, text))
    connection.execute(
        "INSERT INTO cap_messages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            identifier,
            site.name,
            kind,
            f"{settings.sender},{identifier},{sent}",
            now,
            _end(site, horizons[-1]),
            json.dumps({text.lang: headline(site, horizons, now, text) for text in texts}),
            zlib.compress(tostring(alert, "UTF-8", xml_declaration=True), 3),
        ),
    )


def message(connection: Connection, identifier: str) -> bytes | None:
    row = connection.execute(
        "SELECT content FROM cap_messages WHERE identifier = ?", [identifier]
    ).fetchone()
    return row and zlib.decompress(row[0])


def feed(connection: Connection, settings: Settings, base: str, now: float) -> bytes:
    """Each site's latest message, while it has not expired. Older ones stay at their addresses."""
    rows = connection.execute(
        "SELECT identifier, sent, kind, headlines FROM cap_messages AS own WHERE expires > ? AND "
        "id = (SELECT max(id) FROM cap_messages WHERE site = own.site) ORDER BY id DESC",
        [now],
    ).fetchall()
    text = service_texts(settings.lang)
    root = _fill(
        Element("feed", xmlns=ATOM),
        [
            ("id", uuid.uuid5(uuid.NAMESPACE_DNS, settings.sender).urn),
            ("title", text("alert.feed", sender=settings.sender_name)),
            ("subtitle", text("alert.feed_note")),
            ("updated", utc_text(rows[0][1] if rows else now)),
            ("author", [("name", settings.sender_name)]),
        ],
    )
    SubElement(root, "link", rel="self", href=printable(f"{base}/cap/feed.atom"))
    for identifier, sent, kind, headlines in rows:
        title = json.loads(headlines)[settings.lang]
        entry = _fill(
            SubElement(root, "entry"),
            [
                ("id", f"urn:uuid:{identifier}"),
                ("title", title),
                ("updated", utc_text(sent)),
                ("published", utc_text(sent)),
                ("summary", f"{kind}. {title}"),
            ],
        )
        SubElement(entry, "link", href=printable(f"{base}/cap/{identifier}.xml"), type=MEDIA_TYPE)
    return tostring(root, "UTF-8", xml_declaration=True)


def _references(connection: Connection, site: str, now: float) -> list[str]:
    """The latest message since the last Cancel, and those before it that have not expired."""
    references: list[str] = []
    for kind, reference, expires in connection.execute(
        "SELECT kind, reference, expires FROM cap_messages WHERE site = ? "
        "ORDER BY id DESC LIMIT 100",
        [site],
    ).fetchall():
        if kind == "Cancel":
            break
        if expires > now or not references:
            references.insert(0, reference)
    return references


def _info(site: Watched, number: int, now: float, text: Texts) -> list[tuple[str, Any]]:
    rows = site.rows(now, text.lang)
    row, place, level = rows[number], site.place, site.alert.levels[number]
    described = [describe(own, text) for own in ([row] if level else rows[:2])]
    circle = None
    if place.lat is not None and place.lon is not None:
        circle = f"{place.lat:.4f},{place.lon:.4f} {site.source.radius_km:.2f}"
    onset = site.schedule.moment(site.alert.as_of + HORIZONS[number].first)
    return [
        ("language", LANGUAGE_TAGS[text.lang]),
        ("category", "Met"),
        ("category", "Health"),
        ("event", text("alert.event")),
        ("responseType", ("Execute", "Prepare")[number] if level else "AllClear"),
        ("urgency", "Future" if level else "Past"),
        ("severity", SEVERITIES[level]),
        ("certainty", _certainty(row, level)),
        ("effective", _cap_time(site, now)),
        ("onset", _cap_time(site, onset) if level else None),
        ("expires", _cap_time(site, _end(site, number))),
        ("senderName", site.settings.sender_name),
        ("headline", headline(site, [number], now, text)[:HEADLINE_LENGTH]),
        ("description", text.join(filter(None, [*described, row["notes"]]))),
        ("instruction", advice(row, number, text)),
        ("web", link(site, text.lang)),
        ("parameter", [("valueName", "horizon"), ("value", row["horizon"])]),
        ("parameter", [("valueName", "level"), ("value", str(level))]),
        ("area", [("areaDesc", site.name), ("circle", circle)]),
    ]


def _certainty(row: Row, level: int) -> str:
    chance = chance_of(row, max(level, 1))
    return "Unknown" if chance is None else "Likely" if chance > 0.5 else "Possible"


def _end(site: Watched, horizon: int) -> float:
    return site.schedule.moment(site.alert.as_of + HORIZONS[horizon].last + 1)


def _cap_time(site: Watched, moment: float) -> str:
    return site.schedule.local(moment).isoformat().replace("+00:00", "-00:00")


def _fill(parent: Element, children: Iterable[tuple[str, Any]]) -> Element:
    for tag, content in children:
        if isinstance(content, list):
            _fill(SubElement(parent, tag), content)
        elif content is not None:
            SubElement(parent, tag).text = printable(content)
    return parent
