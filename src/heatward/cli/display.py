"""Warnings and scores on a terminal."""

import logging
from typing import TYPE_CHECKING, Any

import polars as pl
from rich.table import Table
from rich.text import Text

from heatward.cli.options import OutputFormat
from heatward.cli.terminal import console, figure, plain, print_data, ruled_table
from heatward.forecast.notes import scheme_notes
from heatward.forecast.site_warning import chance_of
from heatward.texts import Texts, percent
from heatward.weather.days import to_date

if TYPE_CHECKING:
    from heatward.verify.backtest import Backtest

log = logging.getLogger(__name__)
LEVEL_STYLES = {
    0: "green",
    1: "bold black on bright_yellow",
    2: "bold black on dark_orange",
    3: "bold bright_white on red",
    None: "bold reverse",
}


def print_warnings(warnings: pl.DataFrame, output_format: OutputFormat, text: Texts) -> None:
    if output_format != OutputFormat.TABLE:
        print_data(warnings, output_format)
        unknown = warnings.filter(pl.col("level").is_null()).unique("site", maintain_order=True)
        for site, reason in unknown.select("site", "reason").rows():
            log.warning("%s: %s. %s", plain(site), text.level(None), plain(reason))
        return
    screen = console()
    for rows in warnings.rows_by_key("site", named=True, include_key=True).values():
        screen.print(plain(text("bulletin.title", **rows[0]), "bold"))
        screen.print(_levels(rows, text))
        screen.print(_words(rows, text))
        screen.print()
    screen.print(plain(text("bulletin.footnote")))
    screen.print(plain(text("official"), "bold"))


def _level(level: int | None, text: Texts) -> Text:
    return Text(text.level(level), LEVEL_STYLES[level])


def _own_chance(row: dict[str, Any]) -> str:
    """Beside "Red", the chance of yellow or worse would overstate the chance of red."""
    if (row["level"] or 0) < 2:
        return ""
    return " " + percent(chance_of(row, row["level"]))


def _levels(rows: list[dict[str, Any]], text: Texts) -> Table:
    columns: dict[str, list[str] | list[Text]] = {
        "period": [text(f"horizon.{row['horizon']}") for row in rows],
        "dates": [f"{text.date(row['start'])}–{text.date(row['end'])}" for row in rows],
        "level": [_level(row["level"], text).append(_own_chance(row), "not bold") for row in rows],
        "cma": [_level(row["cma_level"], text) for row in rows],
        "chance": [percent(chance_of(row)) for row in rows],
        "usual": [percent(row["usual_chance"]) for row in rows],
        "peak": [
            text.date(row["peak_date"]) if row["peak_date"] and row["level"] else "–"
            for row in rows
        ],
        "hot_nights": [figure(row["hot_nights"], "d") for row in rows],
    }
    if not rows[0]["shows_cma"]:
        del columns["cma"]
    return ruled_table(
        [text(f"bulletin.{name}") for name in columns], zip(*columns.values(), strict=True)
    )


def _words(rows: list[dict[str, Any]], text: Texts) -> Table:
    """Reason and advice under each horizon's name, without repeating what was just said."""
    grid = Table.grid(padding=(0, 1))
    grid.add_column(style="bold", no_wrap=True)
    grid.add_column(overflow="fold")
    said = set()
    for row in rows:
        advice = row["advice"].removesuffix(text("official")).strip()
        reason = text.join(filter(None, [row["reason"], row["estimate"]]))
        if (reason, advice) not in said:
            said.add((reason, advice))
            grid.add_row(text(f"bulletin.{row['horizon']}"), plain(reason))
            if row["level"] != 0 or row["hot_nights"] or row["horizon"] == "short":
                grid.add_row(Text(text("bulletin.do"), justify="right"), plain(advice))
    if rows[0]["forecasts"]:
        grid.add_row(text("bulletin.forecasts"), plain(rows[0]["forecasts"]))
    if rows[0]["notes"]:
        grid.add_row(text("bulletin.note"), plain(rows[0]["notes"]))
    return grid


def print_scores(result: "Backtest", output_format: OutputFormat, text: Texts) -> None:
    if output_format != OutputFormat.TABLE:
        print_data(result.site_scores, output_format)
        return
    histories = result.histories
    rows = [
        [
            text(f"bulletin.{row['horizon']}"),
            text.model(row["model"]),
            figure(row["rpss"], ".3f"),
            figure(row["macro_f1"], ".3f"),
            str(row["days"]),
            "/".join(str(row[f"observed{level}"]) for level in range(4)),
        ]
        for (_, horizon) in result.scores.group_by("horizon", maintain_order=True)
        for row in horizon.rows(named=True)
    ]
    titles = [text("bulletin.period")] + [
        text(f"scores.{key}") for key in ("model", "rpss", "macro_f1", "days", "counts")
    ]
    screen = console()
    screen.print(
        plain(
            text(
                "scores.title",
                start=to_date(result.start),
                scheme=result.scheme.name,
                sites=len(histories),
            ),
            "bold",
        )
    )
    screen.print(ruled_table(titles, rows))
    first = to_date(min(history.site.reference_start for history in histories))
    notes = [note for replay in result.replays.values() for note in replay.model.notes(text)]
    sentences = [
        *scheme_notes(result.scheme, result.start - 1, text),
        *notes,
        text("scores.key"),
        text("scores.reference", first=first, last=to_date(result.start - 1)),
    ]
    if any(history.record.place.simulated for history in histories):
        sentences.append(text("note.simulated"))
    screen.print(plain(text.join([*sentences, text("official")])))
