"""Printing that keeps users' text as text."""

import sys
from collections.abc import Iterable, Sequence

import polars as pl
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from heatward.cli.options import OutputFormat
from heatward.tables.output import to_csv
from heatward.texts import printable


def console() -> Console:
    return Console(markup=False, highlight=False, emoji=False)


def plain(words: str, style: str = "") -> Text:
    return Text(printable(words), style)


def figure(value: float | None, pattern: str) -> str:
    return "–" if value is None else format(value, pattern)


def ruled_table(titles: Sequence[str], rows: Iterable[Sequence[str | Text]]) -> Table:
    columns = (Column(title, overflow="fold") for title in titles)
    table = Table(
        *columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0)
    )
    for row in rows:
        table.add_row(*row)
    return table


def print_data(table: pl.DataFrame, output_format: OutputFormat) -> None:
    """CSV or JSON, in UTF-8 whatever the terminal's encoding."""
    content = to_csv(table) if output_format == OutputFormat.CSV else table.write_json() + "\n"
    sys.stdout.buffer.write(content.encode())
    sys.stdout.buffer.flush()


def print_summary(summary: pl.DataFrame, output_format: OutputFormat) -> None:
    if output_format != OutputFormat.TABLE:
        print_data(summary, output_format)
        return
    lines = []
    for row in summary.rows(named=True):
        if row["problem"]:
            lines += [f"{row['site']}: NOT READ. {row['problem']}"]
            continue
        lines += [f"{row['site']}: {row['days']} days, {row['first']} to {row['last']}"]
        lines += [
            f"  {name + ':':<12}{row[name] or 'nothing'}"
            for name in ("recognised", "converted", "dropped", "missing")
        ]
        lines += [f"  filled:     {row['filled']} days, from a weather model"] * bool(row["filled"])
    console().out("\n".join(plain(line).plain for line in lines))
