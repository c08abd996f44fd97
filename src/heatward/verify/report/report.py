"""Assemble the report."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl
from matplotlib.figure import Figure

from heatward.forecast.notes import scheme_notes
from heatward.health.report import coverage_section
from heatward.pages.charts import chart_style
from heatward.pages.folder import ReportFolder
from heatward.pages.page import Section, Table, Verdict
from heatward.storage import PathLike
from heatward.tables.output import write_csv
from heatward.texts import Texts
from heatward.verify import evidence
from heatward.verify.backtest import BASELINES, Backtest
from heatward.verify.report import figures
from heatward.verify.report.summer import summer_figure
from heatward.weather.days import to_date

MOST_SUMMERS = 6
MOST_ROWS = 500
WORD_COLUMNS = ("model", "site", "horizon", "level", "start", "verdict")


def write_report(
    result: Backtest,
    folder: PathLike,
    lang: str = "en",
    seed: int = 0,
    others: Sequence[Backtest] = (),
) -> Path:
    """Write index.html, its figures as 300 dpi PNG and its numbers as CSV. Returns the page.

    `others` are the same backtest under other schemes, to compare a calibrated one with.
    """
    report = _Report(result, ReportFolder(folder), text := Texts(lang), seed)
    with chart_style():
        sections = report.sections()
        if result.scheme.calibrated:
            report.tables["schemes"] = schemes = evidence.schemes_table(result, others)
            basis = text("health.schemes.issued", scheme=result.scheme.name)
            sections.insert(1, coverage_section(schemes, basis, report.folder, text))
    for name, table in report.tables.items():
        write_csv(table, report.folder.path / f"{name}.csv")
    simulated = any(history.record.place.simulated for history in result.histories)
    notes = (
        note for own in (result, *others) for note in scheme_notes(own.scheme, own.start - 1, text)
    )
    banners = [*[text("note.simulated")] * simulated, *dict.fromkeys(notes), text("official")]
    return report.folder.write(text.lang, text("report.title"), banners, sections)


class _Report:
    def __init__(self, result: Backtest, folder: ReportFolder, text: Texts, seed: int) -> None:
        self.result, self.folder, self.text = result, folder, text
        self.compared = list(dict.fromkeys([*result.models, BASELINES[0]]))
        self.tables = {
            "scores": evidence.scores_table(result, seed),
            "site_scores": result.site_scores,
            "confusion": evidence.confusion_table(result),
            "reliability": evidence.reliability_table(result),
            "hits": evidence.hits_table(result),
            "heatwaves": evidence.heatwaves_table(result),
            "leads": evidence.leads_table(result),
            "curves": result.curves,
            "attention": evidence.attention_table(result),
        }

    def sections(self) -> list[Section]:
        text, tables, models = self.text, self.tables, self.result.models
        scores = tables["scores"].sort("horizon", descending=True, maintain_order=True)
        verdict = (
            pl.when("better_than_calendar")
            .then(pl.lit(text("report.better")))
            .otherwise(pl.lit(text("report.not_shown")))
        )
        skill = scores.select(
            "horizon",
            "model",
            verdict.alias("verdict"),
            "rpss",
            "rpss_low",
            "rpss_high",
            "days",
            "unanswered",
        )
        by_site = (
            tables["site_scores"]
            .filter(pl.col("model").is_in(models))
            .select(
                "site",
                "model",
                "horizon",
                "rpss",
                "macro_f1",
                "macro_f1_of_four",
                "accuracy",
                "days",
            )
        )
        hits = tables["hits"].filter(pl.col("model").is_in(self.compared))
        forecasts = self.result.replays[models[0]].forecasts[:MOST_SUMMERS]
        trained = tables["curves"]["model"].unique(maintain_order=True)
        sections = [
            self._verdicts(),
            self._section("skill", [figures.skill_figure(tables["scores"], text)], [skill]),
            self._section("level_scores", [figures.level_scores_figure(tables["scores"], text)]),
            self._section(
                "confusion",
                [figures.confusion_figure(tables["confusion"], model, text) for model in models],
            ),
            self._section(
                "reliability",
                [figures.reliability_figure(tables["reliability"], self.compared, text)],
            ),
            self._section(
                "hits",
                tables=[
                    hits.select("horizon", "level", pl.exclude("horizon", "level")).sort(
                        "horizon", "level", descending=[True, False], maintain_order=True
                    )
                ],
            ),
            self._heatwaves(),
            self._section(
                "summer", [summer_figure(forecast, models[0], text) for forecast in forecasts]
            ),
            self._section("sites", tables=[by_site]),
        ]
        if len(leads := tables["leads"]):
            sections.insert(2, self._section("leads", [figures.leads_figure(leads, text)], [leads]))
        if len(trained):
            sections.append(
                self._section(
                    "training",
                    [figures.curves_figure(tables["curves"], model, text) for model in trained],
                )
            )
        if len(tables["attention"]):
            sections.append(
                self._section("attention", [figures.attention_figure(tables["attention"], text)])
            )
        return sections

    def _verdicts(self) -> Section:
        text, result = self.text, self.result
        verdicts = []
        for row in self.tables["scores"].filter(model=result.models[0]).rows(named=True):
            good = row["better_than_calendar"]
            support = (
                text("report.too_little_heat")
                if row["rpss_low"] is None
                else text("report.interval", **row)
            )
            verdicts.append(
                Verdict(
                    text(f"bulletin.{row['horizon']}"),
                    text("report.better" if good else "report.not_shown"),
                    support,
                    good,
                )
            )
        histories = result.histories
        paragraphs = [
            text(
                "report.scope",
                sites=len(histories),
                scheme=result.scheme.name,
                first=to_date(result.start),
                last=to_date(max(h.record.last for h in histories)),
            )
            + text("between_sentences")
            + text(
                "scores.reference",
                first=to_date(min(h.site.reference_start for h in histories)),
                last=to_date(result.start - 1),
            ),
            text("report.calendar"),
            *(
                f"{name}: {note}"
                for name, replay in result.replays.items()
                for note in replay.model.notes(text)
            ),
            *(
                text("report.refused", model=name, sites=", ".join(result.replays[name].refused))
                for name in result.models
                if result.replays[name].refused
            ),
        ]
        return Section(
            text("report.verdict_title", model=text.model(result.models[0])),
            paragraphs,
            verdicts=verdicts,
        )

    def _heatwaves(self) -> Section:
        rows = self.tables["heatwaves"].filter(pl.col("model").is_in(self.compared))
        if rows.is_empty():
            return Section(self.text("report.heatwaves.title"), [self.text("report.no_heatwaves")])
        notice = pl.col("days_of_notice")
        summary = rows.group_by("model", maintain_order=True).agg(
            heatwaves=pl.len(), warned=(notice > 0).sum(), mean_notice=notice.mean()
        )
        each = rows.select("site", "start", "level", "peak", "model", notice, length="days").pivot(
            "model", values="days_of_notice"
        )
        return self._section("heatwaves", tables=[summary, each.sort("start", "site")])

    def _section(
        self,
        name: str,
        charts: list[Figure] | None = None,
        tables: list[pl.DataFrame] | None = None,
    ) -> Section:
        title = self.text(f"report.{name}.title")
        images = self.folder.images(name, charts or [], title)
        paragraphs = [self.text(f"report.{name}.text")]
        if any(len(table) > MOST_ROWS for table in tables or []):
            paragraphs.append(self.text("report.cut", rows=MOST_ROWS))
        return Section(title, paragraphs, images, [self._table(table) for table in tables or []])

    def _table(self, table: pl.DataFrame) -> Table:
        titles = [
            self.text.model(name)
            if name in self.result.replays
            else self.text(f"report.column.{name}")
            for name in table.columns
        ]
        rows = [
            [self._cell(name, value) for name, value in row.items()]
            for row in table.head(MOST_ROWS).rows(named=True)
        ]
        return Table(titles, rows, sum(name in WORD_COLUMNS for name in table.columns))

    def _cell(self, column: str, value: Any) -> str:
        if value is None:
            return "–"
        match column:
            case "horizon":
                return self.text(f"bulletin.{value}")
            case "level":
                return self.text.level(value)
            case "model":
                return self.text.model(value)
            case "hit_rate" | "false_alarm_ratio":
                return f"{value:.0%}"
            case "peak" | "mean_notice":
                return f"{value:.1f}"
        return f"{value:.3f}" if isinstance(value, float) else str(value)
