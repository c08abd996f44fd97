"""The words of an alert, for notifications and for CAP."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import urlencode

from heatward.forecast.explain import advice_for
from heatward.forecast.site_warning import Row, chance_of
from heatward.risk.levels import HORIZONS
from heatward.service.board import Watched, service_texts
from heatward.service.settings import Recipient
from heatward.texts import Texts, percent, printable

OPERATOR_MESSAGE_SECONDS = 7 * 86_400
MOST_SITES_LISTED = 20


@dataclass(frozen=True)
class Message:
    """`levels` are what the recipient of a heat message then knows of the `site`."""

    title: str
    body: str
    expires: float
    site: str = ""
    levels: list[int] = field(default_factory=list)


def dates(row: Row, text: Texts) -> str:
    return "–".join(text.date(dt.date.fromisoformat(row[end])) for end in ("start", "end"))


def headline(site: Watched, horizons: Sequence[int], now: float, text: Texts) -> str:
    rows = site.rows(now, text.lang)
    parts = [
        text(
            f"alert.{row['horizon']}", level=text.level(row["alert_level"]), dates=dates(row, text)
        )
        for row in (rows[number] for number in horizons)
        if row["alert_level"]
    ]
    what = text("alert.and").join(parts) or text("alert.ended")
    title = text("alert.title", site=printable(site.name), what=what)
    return text("alert.simulated") * site.place.simulated + title


def describe(row: Row, text: Texts) -> str:
    """One horizon: the level that stands, and why, where that is not the day's own."""
    standing = row["alert_level"]
    line = text(
        "alert.line",
        days=text(f"bulletin.{row['horizon']}"),
        dates=dates(row, text),
        level=text.level(standing or row["level"]),
    )
    if row["level"] is None:
        basis = [text("alert.kept_unknown") if standing else text("advice.unknown")]
    else:
        basis = [
            text(
                "alert.chance",
                level=text.level(standing or 1).lower(),
                chance=percent(chance_of(row, standing or 1)),
            )
        ]
        if row["horizon"] == "long":
            basis.append(text("alert.usual", usual=percent(row["usual_chance"])))
        if standing and standing > row["level"]:
            basis.append(text("alert.kept", level=text.level(row["level"]).lower()))
    return printable(text.join(filter(None, [line, *basis, row["reason"], row["estimate"]])))


def advice(row: Row, horizon: int, text: Texts) -> str:
    if not row["alert_level"]:
        return row["advice"]
    return advice_for(row["alert_level"], horizon, row["hot_nights"], text)


def link(site: Watched, lang: str) -> str | None:
    url = site.settings.url
    return url and f"{url.rstrip('/')}/site?{urlencode({'name': site.name, 'lang': lang})}"


def heat_message(
    site: Watched, recipient: Recipient, told: list[int], now: float
) -> Message | None:
    """None unless the levels that this recipient follows differ from what they were told."""
    followed = [n for n, horizon in enumerate(HORIZONS) if horizon.name in recipient.horizons]
    levels = [
        level if number in followed and level >= recipient.min_level else 0
        for number, level in enumerate(site.alert.levels)
    ]
    if levels == told:
        return None
    # Heat that moves from the watch into the warning must not read as an end.
    shown = sorted({0, 1, *followed})
    text = service_texts(recipient.lang)
    rows = site.rows(now, text.lang)
    urgent = next((number for number in shown if rows[number]["alert_level"]), 0)
    paragraphs = [
        *(describe(rows[number], text) for number in shown),
        advice(rows[urgent], urgent, text),
        printable(rows[0]["notes"] or ""),
        link(site, text.lang),
    ]
    # It is tried until the days that it speaks of are over.
    last = max((HORIZONS[n].last for n in shown if levels[n]), default=HORIZONS[0].last)
    return Message(
        headline(site, shown, now, text),
        "\n\n".join(filter(None, paragraphs)),
        site.schedule.moment(site.alert.as_of + last + 1),
        site.name,
        levels,
    )


def operator_message(sites: list[Watched], recipient: Recipient, now: float) -> Message:
    text, lost = service_texts(recipient.lang), [site for site in sites if site.lost]
    lines = []
    for site in sorted(sites, key=lambda site: not site.lost)[:MOST_SITES_LISTED]:
        row = site.rows(now, text.lang)[0]
        cause = site.problem or (row["notes"] if row["level"] is not None else row["reason"])
        words = [cause or "", *[text("alert.stands")] * any(site.alert.public)]
        what = text.join(words) if site.lost else text("alert.data_back")
        lines.append(printable(text("alert.title", site=site.name, what=what)))
    if len(sites) > MOST_SITES_LISTED:
        lines.append(text("alert.more", count=len(sites) - MOST_SITES_LISTED))
    named = lost or sites
    who = named[0].name if len(named) == 1 else text("alert.sites", count=len(named))
    title = text("alert.lost" if lost else "alert.back", sites=printable(who))
    return Message(
        text("alert.simulated") * all(site.place.simulated for site in sites) + title,
        "\n\n".join([*lines, *[text("advice.unknown")] * bool(lost)]),
        now + OPERATOR_MESSAGE_SECONDS,
    )
