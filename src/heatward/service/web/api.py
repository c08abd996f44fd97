"""The JSON API."""

import datetime as dt
from typing import Annotated, Any

import polars as pl
from fastapi import APIRouter, HTTPException, Query, Request, Response, Security
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPBearer
from pydantic import TypeAdapter

from heatward.errors import HeatwardError
from heatward.service.board import Watched
from heatward.service.intake import Receipt, Upload
from heatward.service.runtime import Service
from heatward.service.settings import Language
from heatward.service.store import issues, scores
from heatward.service.store.readings import Reading
from heatward.service.web import schemas
from heatward.tables.archives import Member, unpack
from heatward.weather.days import to_date, to_day

_ROWS = TypeAdapter(list[dict[str, str | float | int | bool | None]])
MAX_FIELDS = 100


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": schemas.Problem} for status in statuses}


def find_site(service: Service, name: str) -> Watched:
    if name not in service.board.sites:
        raise HTTPException(404, "No such site is watched. /api/v1/sites lists them.")
    return service.board.sites[name]


def reading_routes(service: Service) -> APIRouter:
    router = APIRouter(prefix="/api/v1", responses=problems(401, 404, 422, 429, 503))
    default_lang = service.settings.lang

    @router.get("/warnings", response_model=list[schemas.WarningRow])  # type: ignore[valid-type]
    async def warnings(site: str | None = None, lang: Language = default_lang) -> Response:
        """Three rows for each site. A warning that has outlived its day has null levels."""
        now = service.clock()
        sites = service.board.sites.values() if site is None else [find_site(service, site)]
        rows = b",".join(own.rows_json(now, lang) for own in sites)
        return Response(b"[%b]" % rows, media_type="application/json")

    @router.get("/sites")
    def sites() -> list[schemas.Site]:
        """Every watched site, with its freshness and flagged sensors."""
        now = service.clock()
        return [_describe(site, now) for site in service.board.sites.values()]

    @router.get("/history", response_model=list[schemas.PastRow])  # type: ignore[valid-type]
    def history(
        site: str,
        first: Annotated[dt.date, Query(alias="from")] = dt.date.min,
        last: Annotated[dt.date, Query(alias="to")] = dt.date.max,
        limit: Annotated[int, Query(ge=1, le=1000, description="Warnings, of three rows.")] = 100,
        lang: Language = default_lang,
    ) -> list[dict[str, Any]]:
        """Warnings as they were issued, newest first, with what followed. Dates are of as_of."""
        with service.database.reading() as connection:
            found = issues.issues_between(connection, site, to_day(first), to_day(last), limit)
            if not found:
                find_site(service, site)
            return [
                row | {"outcome": outcome}
                for issue in found
                for row, outcome in zip(
                    issue.rows(lang), scores.outcomes_of(connection, issue), strict=True
                )
            ]

    @router.get("/scores")
    def track_record(site: str) -> schemas.Scores:
        """How the site's warnings have fared."""
        simulated = find_site(service, site).place.simulated
        with service.database.reading() as connection:
            horizons = scores.track_record(connection, site)
        return schemas.Scores(site=site, simulated=simulated, horizons=horizons)

    return router


def writing_routes(service: Service) -> APIRouter:
    router = APIRouter(
        prefix="/api/v1",
        # The guard checks the token; this only describes it.
        dependencies=[Security(HTTPBearer(auto_error=False))],
        responses=problems(400, 401, 413, 422, 429, 503),
    )

    @router.post("/readings")
    def readings(readings: list[Reading]) -> Receipt:
        """Sensor readings. They may be late, repeated or out of order."""
        return service.intake.readings(readings)

    @router.post(
        "/observations",
        openapi_extra=schemas.table_body([{"site": "Town", "date": "2026-07-31", "tmax": 36.2}]),
    )
    async def observations(request: Request, site: str | None = None) -> Receipt:
        """Rows of the daily table. They overrule the site's other data, and earlier posts."""
        body = await request.body()
        return await run_in_threadpool(lambda: service.intake.observations(_upload(body), site))

    @router.post(
        "/forecasts",
        openapi_extra=schemas.table_body(
            [{"site": "Town", "issued": "2026-07-31", "date": "2026-08-01", "tmax": 38}]
        ),
    )
    async def forecasts(request: Request, site: str | None = None) -> Receipt:
        """Numerical forecasts, as our table or as Open-Meteo sends them."""
        body = await request.body()
        return await run_in_threadpool(lambda: service.intake.forecasts(_upload(body), site))

    return router


def _upload(body: bytes) -> Upload:
    if not body.lstrip().startswith(b"["):
        upload = Member("The body", body)
        # The NetCDF library is not safe in threads, and a damaged file can crash it.
        if any(member.is_netcdf for member in unpack(upload)):
            raise HeatwardError("NetCDF cannot be posted. Run heatward convert on it first.")
        return upload
    rows = _ROWS.validate_json(body)
    names = dict.fromkeys(name for row in rows for name in row)
    if not 0 < len(names) <= MAX_FIELDS or len(names) * len(rows) > len(body):
        raise HeatwardError(
            f"Send at least one row, and the same few fields in each (up to {MAX_FIELDS})."
        )
    cells = {
        name: [None if (v := row.get(name)) is None else str(v) for row in rows] for name in names
    }
    return pl.DataFrame(cells, dict.fromkeys(names, pl.String))


def _describe(site: Watched, now: float) -> schemas.Site:
    observed = site.issue and site.issue.last_observed
    return schemas.Site(
        name=site.name,
        lat=site.place.lat,
        lon=site.place.lon,
        timezone=site.place.timezone,
        simulated=site.place.simulated,
        levels=site.levels(now),
        last_observed=to_date(observed) if observed else None,
        problem=site.problem,
        sensors=site.source.sensors,
        flags=[schemas.SensorFlag(**flag) for flag in site.flags],
    )
