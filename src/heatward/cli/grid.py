import logging
from pathlib import Path
from typing import Annotated

import typer

from heatward.cli import options as o
from heatward.errors import needs_extra
from heatward.weather.options import parse_columns

log = logging.getLogger(__name__)


@o.spreads_work
def grid(
    sources: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="NetCDF files, a ZIP or folder of them, or Zarr."),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="NetCDF to write.")
    ],
    as_of: o.AsOf = None,
    scheme: o.Scheme = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="auto (the default), drift, xgboost or a baseline."),
    ] = None,
    save: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="Keep the trained model.")
    ] = None,
    load: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="Use a model kept by --save.")
    ] = None,
    map_file: Annotated[
        Path | None,
        typer.Option(
            "--map", metavar="FILE", help="PNG, SVG or PDF; by default the output's name, as PNG."
        ),
    ] = None,
    no_map: Annotated[bool, typer.Option("--no-map", help="Draw no map.")] = False,
    chunk: Annotated[
        int | None, typer.Option(metavar="CELLS", help="Cells to hold at a time; by default 100.")
    ] = None,
    scratch: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="For working files; by default beside the output."),
    ] = None,
    units: o.Units = None,
    columns: o.Columns = None,
    timezone: Annotated[
        str | None, typer.Option(metavar="NAME", help="For all cells; by default the sun's time.")
    ] = None,
    lang: o.Lang = None,
    seed: o.Seed = 0,
) -> None:
    """Warn of heat in every cell of a grid. Exits with 3 if a cell that has data is unknown."""
    from heatward.texts import Texts

    text, picture = Texts(lang), None if no_map else map_file or output.with_suffix(".png")
    o.check_outputs([output, picture, save], [*sources, load])
    with needs_extra("grid"):
        from heatward.grid.chunk import STATUSES
        from heatward.grid.dataset import write_dataset
        from heatward.grid.run import warn_grid

        if picture:
            from heatward.grid.map import write_map
            from heatward.pages.charts import check_chart_name

            check_chart_name(picture)
    warnings = warn_grid(
        sources,
        as_of,
        model=model,
        scheme=scheme,
        load=load,
        save=save,
        chunk=chunk,
        scratch=scratch or output.resolve().parent,
        units=units,
        columns=parse_columns(columns),
        timezone=timezone,
        seed=seed,
    )
    write_dataset(warnings, output)
    if picture:
        write_map(warnings, picture, text)
    log.info(
        "Wrote %s. %s",
        " and ".join(map(str, filter(None, [output, picture]))),
        warnings.attrs["comment"],
    )
    if (warnings["status"] > STATUSES.index("no_data")).any():
        raise typer.Exit(o.SOME_UNKNOWN)
