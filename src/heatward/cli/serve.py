import logging
import signal
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from heatward.cli import options as o
from heatward.errors import HeatwardError

log = logging.getLogger(__name__)


def serve(
    settings_file: o.SettingsFile = o.SETTINGS_FILE,
    demo: Annotated[
        bool, typer.Option("--demo", help="Serve simulated sites, with no set-up or network.")
    ] = False,
    host: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="By default the settings', or 127.0.0.1.")
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="By default the settings', or 8000.")
    ] = None,
    seed: o.Seed = 0,
) -> None:
    """Watch sites, serve the dashboard and API, and send alerts."""

    from heatward.service.demo import demo_service, demo_settings
    from heatward.service.runtime import Service
    from heatward.service.settings import load_settings
    from heatward.service.web.app import listen, make_server

    if demo and settings_file != o.SETTINGS_FILE:
        raise HeatwardError("--demo has its own sites. Give it no settings file.")
    logging.getLogger("heatward.progress").setLevel(logging.WARNING)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # the usual way for a service to end
    with ExitStack() as stack:
        if demo:
            settings = demo_settings(Path(stack.enter_context(TemporaryDirectory("-heatward"))))
        else:
            settings = load_settings(settings_file)
        settings = settings.model_copy(
            update={"host": host or settings.host, "port": port or settings.port}
        )
        listener = stack.enter_context(listen(settings))
        server = make_server(demo_service(settings, seed) if demo else Service(settings))
        log.info(
            "Serving %son http://%s:%d/", "SIMULATED sites " * demo, settings.host, settings.port
        )
        server.run([listener])
