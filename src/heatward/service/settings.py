"""The service's TOML file. The descriptions here are the manual's reference."""

import datetime as dt
import os
import secrets
import tomllib
from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    StringConstraints,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from heatward.errors import HeatwardError
from heatward.forecast.models import make_model
from heatward.forecast.models.base import Settings as ModelSettings
from heatward.risk.scheme_files import find_scheme
from heatward.risk.schemes import BUILT_IN, Scheme
from heatward.weather.days import zone
from heatward.weather.options import ReadOptions
from heatward.weather.units import chosen_unit

MAX_BYTES = 8 * 2**20
TOKEN_VARIABLE = "HEATWARD_TOKEN"


def _beside_file(path: Path, info: ValidationInfo) -> Path:
    return (info.context or {}).get("folder", Path()) / path.expanduser()


def _from_environment(value: Any) -> Any:
    if isinstance(value, str) and value.startswith("env:"):
        if not os.environ.get(value[4:]):
            raise ValueError("names an environment variable that is not set")
        return os.environ[value[4:]]
    return value


def _scheme(value: Any, info: ValidationInfo) -> Scheme:
    if not isinstance(value, str):
        raise ValueError("should be a scheme's name or file")
    return find_scheme(value if value.lower() in BUILT_IN else _beside_file(Path(value), info))


def _model(name: str) -> str:
    make_model(name, ModelSettings())
    return name


def _timezone(name: str) -> str:
    zone(name)
    return name


Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=r"^\P{Cc}+$"),
]
File = Annotated[Path, AfterValidator(_beside_file)]
Secret = Annotated[SecretStr, BeforeValidator(_from_environment)]
Token = Annotated[SecretStr, Field(min_length=16), BeforeValidator(_from_environment)]
Language = Literal["en", "zh"]
HorizonName = Literal["short", "medium", "long"]


class _Table(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, validate_default=True, use_attribute_docstrings=True
    )


class SiteSettings(_Table):
    name: Name | None = None
    """The site's name. Without one, `file` gives every site that it holds."""
    file: File | None = None
    """A weather file or folder, read again whenever it changes."""
    place: Name | None = None
    """A place or `"lat,lon"` to download from Open-Meteo, with its forecasts."""
    sensors: list[Name] = []
    """The nodes that may send readings. They fill the days that `file` or `place` lack."""
    sensors_moved: dt.date | None = None
    """After moving or mending nodes: the day from which their offsets are learned anew."""
    only: list[Name] = []
    """Watch just these sites of `file`."""
    skip: list[Name] = []
    """Leave out these sites of `file`."""
    forecasts: File | None = None
    """A file of numerical forecasts. Every run seen in it is kept."""
    reference: File | None = None
    """A longer record nearby, for a short one to borrow from."""
    scheme: Annotated[Scheme, BeforeValidator(_scheme)] = "local"  # type: ignore[assignment]
    """`local`, `nws`, `cma`, `ehf` or a TOML file."""
    model: Annotated[str, AfterValidator(_model)] = "auto"
    """As `--model`."""
    timezone: Annotated[str, AfterValidator(_timezone)] | None = None
    """Such as `Asia/Shanghai`; by default the data's, else the machine's."""
    lat: float | None = Field(None, ge=-90, le=90)
    """For the map and CAP, if the data do not say."""
    lon: float | None = Field(None, ge=-180, le=180)
    """Degrees east."""
    country: Name | None = None
    """`CN` shows the CMA level too."""
    radius_km: float = Field(10, gt=0, le=1000)
    """The area that its CAP messages cover."""
    simulated: bool = False
    """Label the site as simulated everywhere."""
    units: str | None = None
    """As `--units`, for `file`."""
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    """As `--date-order`."""
    encoding: str | None = None
    """As `--encoding`."""
    columns: dict[str, str] = {}
    """As `--columns`: `{ date = "Day", tmax = "High" }`."""

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        chosen_unit(self.reading)
        if self.file and self.place:
            raise ValueError("give file or place, not both")
        if not (self.name or self.file or self.place):
            raise ValueError("give a name, a file or a place")
        if self.sensors and not (self.name and self.timezone):
            raise ValueError("a site with sensors needs a name and a timezone")
        if (self.only or self.skip) and self.single:
            raise ValueError("only and skip choose from a file's sites, so drop name and place")
        if (self.lat is None) != (self.lon is None):
            raise ValueError("give both lat and lon")
        return self

    @property
    def single(self) -> str | None:
        """The site's name, if this entry is one site."""
        return self.name or self.place

    @property
    def key(self) -> str:
        return self.single or f"{self.file} {self.only}"

    @property
    def reading(self) -> ReadOptions:
        return ReadOptions(
            self.units, self.date_order, self.encoding, self.columns, self.timezone, self.name
        )


class Recipient(_Table):
    name: Name
    """Any unique label. Undelivered messages wait under it, so `url` can be corrected."""
    url: Secret
    """An Apprise URL, or `env:NAME` to take it from the environment."""
    lang: Language = "en"
    """`en` or `zh`."""
    sites: list[Name] = []
    """By default, all."""
    min_level: int = Field(1, ge=1, le=3)
    """The lowest level that starts messages."""
    horizons: list[HorizonName] = ["short", "medium"]
    """Add `"long"` for outlooks; `[]` suits an operator who wants no warnings."""
    operator: bool = False
    """Also gets a message when a site's data are lost, and when they return."""

    def follows(self, site: str) -> bool:
        return not self.sites or site in self.sites


class Broker(_Table):
    host: Name = "127.0.0.1"
    """The MQTT broker."""
    port: int = Field(1883, ge=1, le=65535)
    """8883 is usual with `tls`."""
    tls: bool = False
    """Encrypt, and verify the broker's certificate."""
    username: Name | None = None
    """If the broker asks for one."""
    password: Secret | None = None
    """Or `env:NAME`."""
    topic: Annotated[str, StringConstraints(pattern=r"^[^#+\x00]*[^#+/\x00]$")] = "heatward"
    """Nodes publish to `TOPIC/SITE/NODE`."""
    client_id: Name = "heatward"
    """The broker queues readings under this name while the service is down."""


class Settings(_Table):
    version: Literal[1] = 1
    """Of this file's format."""
    database: File = Path("heatward.db")
    """Paths are relative to the settings file."""
    host: Name = "127.0.0.1"
    """The address to listen on."""
    port: int = Field(8000, ge=1, le=65535)
    """The port to listen on."""
    url: Annotated[str, StringConstraints(pattern=r"^https?://[^\s\p{C}]+$")] | None = None
    """Where people reach the dashboard, for links in messages."""
    token: Token | None = None
    """Allows writing and reading. Or `env:NAME`; by default `HEATWARD_TOKEN`."""
    read_token: Token | None = None
    """Allows reading only."""
    public: bool = False
    """Let anyone read."""
    requests_per_minute: int = Field(30_000, ge=1)
    """From one address. Reading on this machine itself is not counted."""
    update_at: dt.time = dt.time(6)
    """Each site's local time for the day's warning."""
    retrain_days: int = Field(365, ge=1)
    """A model is also trained again when its record has grown by a quarter."""
    lang: Language = "en"
    """For the API, the feed, and browsers that ask for neither language."""
    sender: Annotated[str, StringConstraints(pattern=r"^[^\s,<&\p{C}]+$")] = "heatward.localhost"
    """CAP's sender: set it to your domain or e-mail address."""
    sender_name: Name = "Heatward"
    """Your organisation, as shown in CAP."""
    site: list[SiteSettings] = Field(min_length=1)
    recipient: list[Recipient] = []
    mqtt: Broker | None = None

    @field_validator("token", mode="before")
    @classmethod
    def _token_by_default(cls, given: Any) -> Any:
        return os.environ.get(TOKEN_VARIABLE) or None if given is None else given

    @field_validator("update_at")
    @classmethod
    def _is_local(cls, time: dt.time) -> dt.time:
        if time.tzinfo:
            raise ValueError("is each site's local time, so give no offset")
        return time

    @model_validator(mode="after")
    def _names_are_unique(self) -> Self:
        for key, count in Counter(site.key for site in self.site).most_common(1):
            if count > 1:
                raise ValueError(f"the site {key} is listed {count} times")
        if len({recipient.name for recipient in self.recipient}) < len(self.recipient):
            raise ValueError("two recipients have the same name")
        return self


def load_settings(path: Path) -> Settings:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise HeatwardError(f"is over {MAX_BYTES >> 20} MiB, too large for settings")
        return Settings.model_validate(
            tomllib.loads(content.decode("utf-8-sig")), context={"folder": path.resolve().parent}
        )
    except FileNotFoundError:
        raise HeatwardError(
            f"{path}: no such file. Write one with: heatward service init {path}"
        ) from None
    except ValidationError as error:
        raise HeatwardError(f"{path}: {describe_errors(error.errors())}.") from None
    except (ValueError, OSError, RecursionError) as error:
        raise HeatwardError(f"{path}: {error}. It must be TOML, saved as UTF-8.") from None


def describe_errors(errors: Any) -> str:
    """Where and why, but never the value: it may be a secret. Lists count from 1."""
    return "; ".join(
        " ".join(str(part + 1 if isinstance(part, int) else part) for part in error["loc"])
        + ": " * bool(error["loc"])
        + error["msg"].removeprefix("Value error, ").rstrip(".")
        for error in errors[:5]
    )


def write_starter(path: Path) -> None:
    """Only its owner may read it, as it holds a new token."""
    starter = Path(__file__).with_name("starter.toml").read_text("utf-8")
    try:
        path.touch(0o600, exist_ok=False)
        path.write_text(starter.replace("<token>", secrets.token_urlsafe(24)), "utf-8")
    except OSError as error:
        raise HeatwardError(f"Cannot write {path}: {error.strerror}. Choose a new name.") from None
