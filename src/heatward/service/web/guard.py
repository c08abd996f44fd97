"""Who may read and write, and how much. This runs before every request."""

import base64
import hmac
import ipaddress
import time
from collections import Counter
from functools import lru_cache

from pydantic import SecretStr
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from heatward.service.runtime import Service

MAX_BODY_BYTES = 8 * 2**20
_TOO_LARGE = f"The body is over {MAX_BODY_BYTES >> 20} MiB. Send it in parts."
_PROXY_HEADERS = {b"forwarded", b"x-forwarded-for", b"x-real-ip", b"via"}
# No cache may keep a warning, and pages load nothing and run nothing.
_HEADERS = [
    (b"cache-control", b"no-store"),
    (b"x-content-type-options", b"nosniff"),
    (b"content-security-policy", b"default-src 'none'; style-src 'unsafe-inline'; img-src data:"),
]
Refusal = tuple[int, str, dict[str, str]]


@lru_cache(256)
def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


class Guard:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._service, self._settings = app, service, service.settings
        self._minute, self._requests = 0, Counter[str]()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        self._service.requests += 1
        received = 0

        async def bounded() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_BODY_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        if refusal := self._refusal(scope):
            status, detail, headers = refusal
            await JSONResponse({"detail": detail}, status, headers)(scope, receive, with_headers)
        else:
            await self._app(scope, bounded, with_headers)

    def _refusal(self, scope: Scope) -> Refusal | None:
        settings, headers = self._settings, dict(scope["headers"])
        reads = scope["method"] in ("GET", "HEAD")
        if reads and self._is_local(headers):
            return None
        if wait := self._wait_for(scope["client"][0] if scope.get("client") else ""):
            detail = f"Over {settings.requests_per_minute:,} requests a minute. Send batches."
            return 429, detail, {"Retry-After": str(wait)}
        kind, _, given = headers.get(b"authorization", b"").partition(b" ")
        if reads:
            if kind.lower() == b"basic":
                given = _password(given)
            if settings.public or _is(given, settings.token) or _is(given, settings.read_token):
                return None
            detail = (
                "Reading needs a token: as a Bearer token, or as the password of any user name."
            )
            return 401, detail, {"WWW-Authenticate": 'Basic realm="Heatward", charset="UTF-8"'}
        # Browsers add a Basic password by themselves, so any page could make them write with it.
        if kind.lower() != b"bearer" or not _is(given, settings.token):
            detail = "Writing needs the settings' token, as in Authorization: Bearer TOKEN."
            return 401, detail, {"WWW-Authenticate": "Bearer"}
        if int(headers.get(b"content-length", 0)) > MAX_BODY_BYTES:
            return 413, _TOO_LARGE, {}
        return None

    def _is_local(self, headers: dict[bytes, bytes]) -> bool:
        """A proxy, or a page whose name was pointed at this machine, also arrives by loopback."""
        host = headers.get(b"host", b"").decode("latin-1").lower()
        name = host if host.endswith("]") else host.rsplit(":", 1)[0]
        return (
            is_loopback(self._settings.host)
            and is_loopback(name)
            and _PROXY_HEADERS.isdisjoint(headers)
        )

    def _wait_for(self, address: str) -> int:
        minute, second = divmod(int(time.monotonic()), 60)
        if minute != self._minute:
            self._minute, self._requests = minute, Counter()
        self._requests[address] += 1
        return 60 - second if self._requests[address] > self._settings.requests_per_minute else 0


def _password(credentials: bytes) -> bytes:
    try:
        return base64.b64decode(credentials).partition(b":")[2]
    except ValueError:
        return b""


def _is(given: bytes, token: SecretStr | None) -> bool:
    return token is not None and hmac.compare_digest(given, token.get_secret_value().encode())
