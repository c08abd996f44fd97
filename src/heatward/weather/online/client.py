"""One request to Open-Meteo, with bounded retries and without its key in any log."""

import json
import logging
import re
from functools import cache
from typing import Any

import httpx2
import stamina

from heatward.errors import HeatwardError, UnavailableError
from heatward.weather.online.settings import Online

ATTEMPTS = 3
TIMEOUT = httpx2.Timeout(60, connect=10)
MAX_RESPONSE_BYTES = 100_000_000


class _PassingError(UnavailableError):
    """Worth another attempt."""


def _hide_key(record: logging.LogRecord) -> bool:
    record.msg, record.args = re.sub(r"(apikey=)[^&\s\"]+", r"\1hidden", record.getMessage()), ()
    return True


logging.getLogger("httpx2").addFilter(_hide_key)  # it logs each request's address
logging.getLogger("stamina").addHandler(logging.NullHandler())


@cache
def _client() -> httpx2.Client:
    return httpx2.Client(timeout=TIMEOUT, headers={"User-Agent": "heatward"})


def get(online: Online, api: str, **parameters: Any) -> dict[str, Any]:
    for attempt in stamina.retry_context(
        on=_PassingError, attempts=ATTEMPTS, timeout=None, wait_initial=0.5
    ):
        with attempt:
            answer = _ask(online, api, parameters | ({"apikey": online.key} if online.key else {}))
    return answer


def unusable(api: str, cause: Exception) -> UnavailableError:
    return UnavailableError(
        f"Open-Meteo's {api} service sent an answer that cannot be used ({cause})."
    )


def _ask(online: Online, api: str, parameters: dict[str, Any]) -> dict[str, Any]:
    name, body = f"Open-Meteo's {api} service", bytearray()
    try:
        with _client().stream("GET", online.url(api), params=parameters) as response:
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > MAX_RESPONSE_BYTES:
                    raise UnavailableError(
                        f"{name} sent over {MAX_RESPONSE_BYTES:,} bytes. Check its address."
                    )
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        # The library's own message may hold the address, and so the key.
        raise _PassingError(
            f"{name} cannot be reached ({type(error).__name__}). Check the network, or give a "
            "weather file."
        ) from None
    try:
        answer = json.loads(body)
    except (ValueError, RecursionError):
        answer = None
    if response.status_code == 200 and isinstance(answer, dict) and not answer.get("error"):
        return answer
    reason = (
        str(answer.get("reason"))
        if isinstance(answer, dict)
        else body[:2000].decode(errors="replace")
    )
    reason = repr((reason.replace(online.key, "hidden") if online.key else reason)[:200])
    if response.status_code == 429 and "concurrent" not in reason:
        raise UnavailableError(
            f"{name} has reached its limit for now: {reason}. What has arrived is kept; run the "
            "same command later to resume."
        )
    if response.status_code in (401, 403) or (
        response.status_code == 400 and "key" in reason.lower()
    ):
        raise HeatwardError(
            f"{name} refused access: {reason}. Check HEATWARD_OPEN_METEO_KEY and its plan."
        )
    if 300 <= response.status_code < 500 and response.status_code != 429:
        raise HeatwardError(
            f"{name} refused the request ({response.status_code}): {reason}. Check the place and "
            "the service's address."
        )
    raise _PassingError(
        f"{name} failed {ATTEMPTS} times ({response.status_code}): {reason}. Try again later."
    )
