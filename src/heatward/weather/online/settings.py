"""Where Open-Meteo and the cache are, from the environment."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import platformdirs

HOSTS = {
    "archive": "archive-api",
    "forecast": "api",
    "geocoding": "geocoding-api",
    "ensemble": "ensemble-api",
    "previous_runs": "previous-runs-api",
}
PATHS = {
    "archive": "/v1/archive",
    "forecast": "/v1/forecast",
    "geocoding": "/v1/search",
    "ensemble": "/v1/ensemble",
    "previous_runs": "/v1/forecast",
}


@dataclass(frozen=True)
class Online:
    bases: dict[str, str]
    cache: Path
    key: str | None = field(default=None, repr=False)

    @classmethod
    def from_environment(cls) -> Self:
        setting = os.environ.get
        key = setting("HEATWARD_OPEN_METEO_KEY", "").strip() or None
        bases = {
            api: setting(f"HEATWARD_{api.upper()}_URL")
            or setting("HEATWARD_OPEN_METEO_URL")
            or f"https://{'customer-' if key else ''}{host}.open-meteo.com"
            for api, host in HOSTS.items()
        }
        return cls(
            bases, Path(setting("HEATWARD_CACHE") or platformdirs.user_cache_path("heatward")), key
        )

    def url(self, api: str) -> str:
        return self.bases[api].rstrip("/").removesuffix(PATHS[api]) + PATHS[api]
