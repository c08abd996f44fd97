"""Errors that a user can act on."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager


class HeatwardError(ValueError):
    """Bad input or a refused request. The message names the cause and the next step."""


class MissingExtraError(HeatwardError, ImportError):
    """An optional dependency is not installed."""


class NoSchemeError(HeatwardError):
    """Health data show no effect of heat, so they give no thresholds."""


class UnavailableError(HeatwardError):
    """An outside service cannot be had just now."""


class WeightsUnavailableError(HeatwardError):
    """A pretrained model cannot be downloaded or opened."""


class StorageError(Exception):
    """The service's database failed. This is no fault of the input, which may be sent again."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import into the line that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"This needs the '{extra}' extra ({error.name} is not installed). "
            f'In the Heatward folder, run: pip install ".[{extra}]"'
        ) from error


def check_choice(option: str, value: str, choices: Collection[str]) -> str:
    if value not in choices:
        raise HeatwardError(f"{option} {value!r} is not known. Choose from: {', '.join(choices)}.")
    return value


@contextmanager
def about(subject: object) -> Iterator[None]:
    """Put the file's name, or the like, before any refusal from inside."""
    try:
        yield
    except MissingExtraError:
        raise
    except HeatwardError as error:
        raise HeatwardError(f"{subject}: {error}") from None
