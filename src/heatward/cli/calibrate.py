import logging
from pathlib import Path
from typing import Annotated, Any

import typer

from heatward.cli import options as o
from heatward.errors import HeatwardError, NoSchemeError, needs_extra

log = logging.getLogger(__name__)


def _option(metavar: str, meaning: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=meaning)


def calibrate(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Daily counts, such as deaths.")],
    outcome: Annotated[list[str], _option("COLUMN,...", "The counts. The first sets the scheme.")],
    exposure: Annotated[str | None, _option("COLUMN", "The daily temperature.")] = None,
    index: Annotated[
        str | None, _option("NAME", "What the exposure is: tmean, tmax, stress or heat_index.")
    ] = None,
    weather: Annotated[
        Path | None, _option("FILE", "Take the exposure from this weather; by default tmean.")
    ] = None,
    output: Annotated[Path | None, _option("FILE", "Write the scheme.", "--output", "-o")] = None,
    curve: Annotated[Path | None, _option("FILE", "Write the risk curve as CSV.")] = None,
    report: o.Report = None,
    compare: o.Compare = None,
    rule: Annotated[
        str, _option("risk|cases", "Set levels by relative risk, or by cases.")
    ] = "risk",
    cutoffs: Annotated[
        str | None, _option("A,B,C", "By default 1.05,1.2,1.4 for risk and 75,50,25 for cases.")
    ] = None,
    region: Annotated[str | None, _option("COLUMN", "Names each row's region.")] = None,
    pool: Annotated[bool, typer.Option(help="Let three or more regions borrow strength.")] = True,
    date: Annotated[str | None, _option("COLUMN", "The dates, if not found by name.")] = None,
    start: Annotated[str | None, _option("DATE", "First day to fit.", "--from")] = None,
    until: Annotated[str | None, _option("DATE", "Last day to fit.")] = None,
    lags: Annotated[int | None, _option("DAYS", "By default 21, or 7 for summers only.")] = None,
    lag_knots: Annotated[int | None, _option("N", "By default 3, or 2 for summers only.")] = None,
    knots: Annotated[
        str | None, _option("P,...", "Percentiles; by default 10,75,90, or 50,90 for summers only.")
    ] = None,
    season_df: Annotated[
        int | None, _option("N", "Seasonal control: by default 8 a year, or 4 a summer.")
    ] = None,
    holidays: Annotated[
        str | None, _option("COLUMN|FILE", "A column that marks them, or a file of their dates.")
    ] = None,
    covariate: Annotated[list[str] | None, _option("COLUMN,...", "Adjust for these too.")] = None,
    units: o.Units = None,
    date_order: o.DateOrder = None,
    encoding: o.Encoding = None,
    output_format: o.Format = o.OutputFormat.TABLE,
    lang: o.Lang = None,
    seed: o.Seed = 0,
) -> None:
    """Set thresholds from health counts. Exits with 3 if a region gets none."""
    from heatward.cli.terminal import console, plain, print_data, ruled_table
    from heatward.health import fitting
    from heatward.health.comparison import compare_schemes
    from heatward.health.wording import explain_design, summary_table
    from heatward.risk.scheme_files import find_scheme
    from heatward.tables.output import write_csv
    from heatward.texts import Texts

    text, others = Texts(lang), [find_scheme(name) for name in o.listed(compare)]
    o.check_outputs([output, curve], [file, weather, Path(holidays) if holidays else None])
    fitting.choose_index(exposure, index, weather is not None, needed=output is not None)
    if report:
        with needs_extra("plots"):
            from heatward.health.report import write_report
    elif others:
        raise HeatwardError("--compare needs --report.")
    result = fitting.calibrate(
        file,
        o.listed(",".join(outcome)),
        exposure,
        index=index,
        weather=weather,
        region=region,
        date=date,
        start=start,
        until=until,
        lags=lags,
        lag_knots=lag_knots,
        knots=o.numbers("--knots", knots),
        season_df=season_df,
        holidays=holidays,
        covariates=o.listed(",".join(covariate or [])),
        pooled=pool,
        rule=rule,
        cutoffs=o.numbers("--cutoffs", cutoffs),
        units=units,
        date_order=date_order,
        encoding=encoding,
        seed=seed,
    )
    compared = compare_schemes(result, others)
    if curve:
        write_csv(result.curve, curve)
    if output_format == o.OutputFormat.TABLE:
        titles, rows = summary_table(result, text)
        screen = console()
        if not screen.is_terminal:
            screen.width = 200
        screen.print(ruled_table(titles, ([plain(cell) for cell in row] for row in rows)))
        for words in [text("note.simulated")] * result.records.simulated + explain_design(
            result, text
        ):
            screen.print(plain(words))
    else:
        print_data(result.summary, output_format)
    if report:
        log.info("Report: %s", write_report(result, report, text.lang, compared))
    if output:
        try:
            result.save_scheme(output)
            log.info("Wrote %s.", output)
        except NoSchemeError as error:
            log.warning("%s was not written. %s", output, error)
    if sum(fit.verdict == "calibrated" for fit in result.main) < len(result.regions):
        raise typer.Exit(o.SOME_UNKNOWN)
