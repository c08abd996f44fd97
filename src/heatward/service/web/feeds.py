"""CAP messages and their feed."""

from fastapi import APIRouter, HTTPException, Request, Response

from heatward.service.alerts import cap
from heatward.service.runtime import Service
from heatward.service.web.api import problems


class _Atom(Response):
    media_type = "application/atom+xml"


def cap_routes(service: Service) -> APIRouter:
    router = APIRouter(prefix="/cap")

    @router.get("/feed.atom", response_class=_Atom)
    def feed(request: Request) -> Response:
        """Each site's current CAP message. A site without one may be unknown."""
        base = (service.settings.url or str(request.base_url)).rstrip("/")
        with service.database.reading() as connection:
            return _Atom(cap.feed(connection, service.settings, base, service.clock()))

    @router.get(
        "/{identifier}.xml", responses=problems(404) | {200: {"content": {cap.MEDIA_TYPE: {}}}}
    )
    def message(identifier: str) -> Response:
        """One CAP 1.2 message."""
        with service.database.reading() as connection:
            if (content := cap.message(connection, identifier)) is None:
                raise HTTPException(404, "No CAP message has this identifier.")
        return Response(content, media_type=cap.MEDIA_TYPE)

    return router
