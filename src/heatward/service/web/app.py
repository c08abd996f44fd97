"""The web application, and the server that runs it."""

import logging
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import ValidationError

from heatward.errors import HeatwardError, StorageError
from heatward.service.runtime import Service
from heatward.service.settings import Settings, describe_errors
from heatward.service.web.api import reading_routes, writing_routes
from heatward.service.web.dashboard import dashboard_routes
from heatward.service.web.feeds import cap_routes
from heatward.service.web.guard import Guard, is_loopback
from heatward.service.web.monitoring import monitoring_routes
from heatward.texts import printable

log = logging.getLogger(__name__)


def make_app(service: Service) -> FastAPI:
    @asynccontextmanager
    async def running(_: FastAPI) -> AsyncIterator[None]:
        service.start()
        yield
        service.stop()

    # FastAPI's documentation pages load from the internet, so only /openapi.json is served.
    app = FastAPI(
        title="Heatward",
        version=version("heatward"),
        lifespan=running,
        docs_url=None,
        redoc_url=None,
    )
    for routes in (reading_routes, writing_routes, monitoring_routes, cap_routes, dashboard_routes):
        app.include_router(routes(service))
    for kind in (HeatwardError, RequestValidationError, ValidationError, StorageError):
        app.add_exception_handler(kind, _refuse)
    app.add_middleware(Guard, service=service)
    return app


async def _refuse(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, StorageError):
        detail = f"{error} Nothing was stored; try again."
        return JSONResponse({"detail": detail}, 503, {"Retry-After": "30"})
    invalid = isinstance(error, RequestValidationError | ValidationError)
    detail = describe_errors(error.errors()) if invalid else str(error)  # type: ignore[attr-defined]
    return JSONResponse({"detail": printable(detail)}, 422)


def listen(settings: Settings) -> socket.socket:
    """Before any work, so that a taken port or a missing token is told at once."""
    host, port = settings.host, settings.port
    if not (is_loopback(host) or settings.token or settings.read_token or settings.public):
        raise HeatwardError(
            f"Reading on {host} needs a token. Set token in the settings or HEATWARD_TOKEN, or "
            "set public = true."
        )
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise HeatwardError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Try --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def make_server(service: Service) -> uvicorn.Server:
    return uvicorn.Server(
        uvicorn.Config(
            make_app(service),
            log_level="warning",
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=10,
        )
    )
