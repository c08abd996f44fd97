"""The `heatward` command: its subcommands, notices and exit codes."""

import atexit
import gc
import io
import logging
import os
import signal
import sys
from typing import Annotated

import typer

from heatward.cli.backtest import backtest
from heatward.cli.calibrate import calibrate
from heatward.cli.convert import convert
from heatward.cli.demo import demo
from heatward.cli.experiment import experiment
from heatward.cli.fetch import fetch
from heatward.cli.grid import grid
from heatward.cli.serve import serve
from heatward.cli.service import service
from heatward.cli.stream import stream
from heatward.cli.train import train
from heatward.cli.warn import warn
from heatward.errors import HeatwardError

BAD_INPUT = 2

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (demo, warn, train, backtest, convert, calibrate, grid, serve, stream, experiment):
    app.command()(command)
# A southern latitude starts with a minus sign, like an option.
app.command(context_settings={"ignore_unknown_options": True})(fetch)
app.add_typer(service, name="service")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("heatward"))
        raise typer.Exit


@app.callback()
def heatward(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """How likely dangerous heat is in days 1-3, 4-7 and 8-30. Official warnings come first."""


def main() -> None:
    # Imports make many objects and little garbage; searching them took a tenth of a warning's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # The matrices are small: more BLAS threads only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # On a busy machine, PyTorch's threads would spin for each other and run ten times slower.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    # Leave as on Ctrl-C, so that drafts and scratch folders are removed and workers stopped.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    notices = logging.getLogger("heatward")
    notices.handlers = [logging.StreamHandler()]
    notices.setLevel(logging.INFO)
    try:
        app(prog_name="heatward")
    except HeatwardError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT)
    except MemoryError:
        print("Error: out of memory. Split the input, or free some memory.", file=sys.stderr)
        sys.exit(BAD_INPUT)
