import logging
from pathlib import Path
from typing import Annotated

import typer

from heatward.cli import options as o
from heatward.errors import HeatwardError

log = logging.getLogger(__name__)
service = typer.Typer(
    no_args_is_help=True, rich_markup_mode=None, help="Set up and look after the service."
)


@service.command()
def init(settings_file: o.SettingsFile = o.SETTINGS_FILE) -> None:
    """Write a starter settings file, with a new token."""
    from heatward.service.settings import write_starter

    write_starter(settings_file)
    log.info(
        "Wrote %s. List your sites and recipients, then: heatward service check", settings_file
    )


@service.command()
def check(settings_file: o.SettingsFile = o.SETTINGS_FILE) -> None:
    """Check the settings and read every site. Exits with 3 if one has a problem."""
    from heatward.service.check import check_settings
    from heatward.service.settings import load_settings
    from heatward.texts import printable

    good = True
    for finding in check_settings(load_settings(settings_file)):
        print(
            printable(f"{'ok' if finding.good else 'PROBLEM':<8}{finding.subject}: {finding.words}")
        )
        good &= finding.good
    raise typer.Exit(0 if good else o.SOME_UNKNOWN)


@service.command()
def backup(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="File to write.")],
    settings_file: o.SettingsFile = o.SETTINGS_FILE,
) -> None:
    """Copy the database, even while the service runs."""
    from heatward.service.settings import load_settings
    from heatward.service.store import database

    source = load_settings(settings_file).database
    beside = [Path(f"{source}{ending}") for ending in ("", "-wal", "-shm", ".lock")]
    o.check_outputs([output], [settings_file, *beside])
    database.backup(source, output)
    log.info("Wrote %s.", output)


@service.command("test-message")
def send_test(
    settings_file: o.SettingsFile = o.SETTINGS_FILE,
    to: Annotated[
        str | None, typer.Option(metavar="NAME", help="One recipient; by default all.")
    ] = None,
) -> None:
    """Send a test message. Exits with 3 if a recipient is not reached."""
    from heatward.service.alerts.channels import open_channels
    from heatward.service.settings import load_settings

    channels = open_channels(load_settings(settings_file))
    channels = [channel for channel in channels if to in (None, channel.recipient.name)]
    if not channels:
        raise HeatwardError(f"{settings_file} has no such recipient. Add a [[recipient]].")
    good = True
    for channel in channels:
        sent = channel.send_test()
        print(f"recipient {channel.number}: {'sent' if sent else 'NOT REACHED; check its url'}")
        good &= sent
    raise typer.Exit(0 if good else o.SOME_UNKNOWN)
