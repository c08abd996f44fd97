"""The pages. They need no script and nothing from another host."""

import datetime as dt
from collections import Counter
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

import jinja2
from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from heatward.forecast.site_warning import Row, chance_of
from heatward.service.alerts.messages import advice, dates
from heatward.service.board import Watched, service_texts
from heatward.service.runtime import Service
from heatward.service.store import readings, scores
from heatward.service.web import drawing
from heatward.tables.times import DAY
from heatward.texts import LANGUAGES, percent
from heatward.weather.record import OPEN_METEO

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("heatward.service.web"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)
_TEMPLATES.globals.update(
    percent=percent,
    chance_of=chance_of,
    dates=dates,
    advice=advice,
    drawing=drawing,
    day=dt.date.fromisoformat,
)


@dataclass(frozen=True)
class _Entry:
    site: Watched
    rows: list[Row]

    @property
    def severity(self) -> tuple[float, ...]:
        """Unknown ranks above normal, and an alert that stands counts at its level."""
        short, medium, _ = (
            max(0.5 if row["level"] is None else row["level"], row["alert_level"] or 0)
            for row in self.rows
        )
        return short, medium, self.rows[2]["level"] is None, chance_of(self.rows[0]) or 0


def dashboard_routes(service: Service) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    def language(request: Request) -> str:
        asked = [
            request.query_params.get("lang", ""),
            *request.headers.get("accept-language", "").split(","),
        ]
        known = (tag.strip()[:2].lower() for tag in asked)
        return next((lang for lang in known if lang in LANGUAGES), service.settings.lang)

    def page(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
        lang, name = language(request), request.query_params.get("name")
        other = {"lang": "en" if lang == "zh" else "zh"} | ({"name": name} if name else {})
        html = _TEMPLATES.get_template(f"{template}.html").render(
            text=service_texts(lang),
            link=lambda path, name: f"{path}?{urlencode({'name': name, 'lang': lang})}",
            other=other["lang"],
            other_link=f"?{urlencode(other)}",
            failing=service.health().status == "failing",
            shown_at=dt.datetime.fromtimestamp(service.clock(), dt.UTC).strftime(
                "%Y-%m-%d %H:%M UTC"
            ),
            **values,
        )
        return HTMLResponse(html, status)

    @router.get("/")
    def overview(request: Request) -> HTMLResponse:
        now, lang = service.clock(), language(request)
        entries = [_Entry(site, site.rows(now, lang)) for site in service.board.sites.values()]
        placed = [
            entry
            for entry in entries
            if entry.site.place.lat is not None and entry.site.place.lon is not None
        ]
        picture, marks = None, []
        if placed:
            picture = drawing.draw_map(tuple((e.site.place.lon, e.site.place.lat) for e in placed))
            marks = sorted(zip(placed, picture.points, strict=True), key=lambda m: m[0].severity)
        entries.sort(key=lambda entry: entry.severity, reverse=True)
        return page(
            request,
            "overview",
            unknown=[entry for entry in entries if entry.rows[0]["level"] is None],
            known=[entry for entry in entries if entry.rows[0]["level"] is not None],
            counts=Counter(entry.rows[0]["level"] for entry in entries),
            map=picture,
            marks=marks,
            simulated=any(entry.site.place.simulated for entry in entries),
            credit=any(entry.site.place.provider == OPEN_METEO for entry in entries),
        )

    @router.get("/site")
    @router.get("/bulletin")
    def site_page(request: Request, name: str = "") -> HTMLResponse:
        if (site := service.board.sites.get(name)) is None:
            return page(request, "missing", 404, simulated=False, credit=False)
        now = service.clock()
        with service.database.reading() as connection:
            heard = {
                node: readings.last_heard(connection, name, node) for node in site.source.sensors
            }
            track = scores.track_record(connection, name)
        issue = site.current(now)
        return page(
            request,
            "bulletin" if request.url.path.endswith("/bulletin") else "site",
            site=site,
            issue=issue,
            rows=site.rows(now, language(request)),
            fan=issue and drawing.draw_fan(issue),
            nodes=[(node, at, at is None or now - at > DAY) for node, at in heard.items()],
            track=track,
            local=lambda moment: site.schedule.local(moment).strftime("%Y-%m-%d %H:%M %Z"),
            simulated=site.place.simulated,
            credit=site.place.provider == OPEN_METEO,
        )

    return router
