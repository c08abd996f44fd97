"""The calibration as a page."""

from pathlib import Path

import polars as pl

from heatward.health import figures
from heatward.health.calibration import Calibration
from heatward.health.comparison import compare_schemes
from heatward.health.wording import explain_design, summary_table
from heatward.pages.charts import chart_style
from heatward.pages.folder import ReportFolder
from heatward.pages.page import Section, Table, Verdict
from heatward.storage import PathLike
from heatward.tables.output import write_csv
from heatward.texts import Texts
from heatward.weather.days import to_date

MOST_CURVES, MOST_THRESHOLDS = 60, 200


def write_report(
    calibration: Calibration, path: PathLike, lang: str = "en", compared: pl.DataFrame | None = None
) -> Path:
    """Write index.html, its figures as PNG and its numbers as CSV. Returns the page."""
    folder, text, summary = ReportFolder(path), Texts(lang), calibration.summary
    compared = compare_schemes(calibration) if compared is None else compared
    tables = {
        "summary": summary,
        "curve": calibration.curve,
        "lags": calibration.lags,
        "schemes": compared,
    }
    for name, table in tables.items():
        write_csv(table, folder.path / f"{name}.csv")
    unit = text(f"report.index.{calibration.index}") if calibration.index else "°C"
    fits = calibration.fits[:MOST_CURVES]
    several = len(calibration.records.series) > 1
    titles = [" ".join(filter(None, [fit.region, fit.outcome * several])) for fit in fits]
    placed = (
        summary.filter(outcome=calibration.outcome).drop_nulls("threshold1").head(MOST_THRESHOLDS)
    )
    with chart_style():
        charts = {
            "curve": [figures.curve_figure(fits, titles, unit, text)],
            "lags": [figures.lag_figure(tables["lags"], text)],
            "thresholds": [figures.thresholds_figure(placed, unit, text)]
            if len(placed) > 1
            else [],
        }
        sections = [_verdict(calibration, text)]
        for name, own in charts.items():
            title, shown = (
                text(f"health.{name}.title"),
                [Table(*summary_table(calibration, text), 3)],
            )
            paragraphs = [text(f"health.{name}.text")]
            sections.append(
                Section(
                    title,
                    paragraphs,
                    folder.images(name, own, title),
                    shown * (name == "thresholds"),
                )
            )
        if len(placed):
            sections.append(
                coverage_section(compared, text("health.schemes.observed"), folder, text)
            )
    sections.append(Section(text("health.assumptions.title"), [text("health.assumptions.text")]))
    banners = [text("note.simulated")] * calibration.records.simulated + [text("official")]
    return folder.write(
        text.lang, text("health.title", outcome=calibration.outcome), banners, sections
    )


def coverage_section(
    coverage: pl.DataFrame, basis: str, folder: ReportFolder, text: Texts
) -> Section:
    title = text("health.schemes.title")
    rows = [
        [
            scheme,
            text.level(level),
            "–" if days is None else f"{days:.1f}",
            "–" if share is None else f"{share:.0%}",
        ]
        for scheme, level, days, share in coverage.rows()
    ]
    table = Table([text(f"report.column.{name}") for name in coverage.columns], rows, 2)
    images = folder.images("schemes", [figures.coverage_figure(coverage, text)], title)
    return Section(title, [text("health.schemes.text"), basis], images, [table])


def _verdict(calibration: Calibration, text: Texts) -> Section:
    main, (first, last) = calibration.main, calibration.span
    verdicts = []
    for verdict in ("calibrated", "no_effect", "too_often"):
        if own := [fit for fit in main if fit.verdict == verdict]:
            count = text("health.regions", count=len(own), total=len(calibration.regions))
            subject = (
                count if len(calibration.regions) > 1 else own[0].region or calibration.outcome
            )
            evidence = text(f"health.evidence.{verdict}")
            verdicts.append(
                Verdict(
                    subject, text(f"health.verdict.{verdict}"), evidence, verdict == "calibrated"
                )
            )
    scope = text(
        "health.scope", source=calibration.records.name, first=to_date(first), last=to_date(last)
    )
    return Section(
        text("health.verdict.title"), [scope, *explain_design(calibration, text)], verdicts=verdicts
    )
