"""The head of a stream file, CSV or ARFF: its columns, and how its rows are written."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice

from heatward.errors import HeatwardError
from heatward.tables.sheet import MAX_COLUMNS, MAX_TITLE_LINES
from heatward.tables.text import find_header

_ATTRIBUTE = re.compile(r"""@attribute\s+(?:'([^']*)'|"([^"]*)"|([^\s{]+))\s*(.*)""", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """`nominal` lists the columns declared as categories; `head_lines` precede the first row."""

    columns: list[str]
    head_lines: int
    separator: str = ","
    arff: bool = False
    nominal: set[int] = field(default_factory=set)

    def position(self, name: str) -> int:
        found = [n for n, column in enumerate(self.columns) if same_name(column, name)]
        if len(found) != 1:
            raise HeatwardError(
                f"has {len(found) or 'no'} columns named {name!r}. Its columns are: "
                f"{', '.join(self.columns[:30])}."
            )
        return found[0]


def same_name(one: str, other: str) -> bool:
    return one.strip().casefold() == other.strip().casefold()


def read_layout(lines: Iterator[str], label: str) -> Layout:
    """Consume the lines before the first row."""
    head = []
    for line in islice(lines, 10 * MAX_TITLE_LINES):
        head.append(line)
        if line.strip() and not line.startswith("%"):
            break
    else:
        raise HeatwardError("is empty. Export it again.")
    if head[-1].lstrip().lower().startswith("@relation"):
        return _arff_layout(lines, len(head))
    found = find_header(
        chain(head[-1:], lines),
        lambda cells: len(cells) > 1 and any(same_name(cell, label) for cell in cells),
    )
    if found is None:
        raise HeatwardError(
            f"has no header with the column {label!r} and a feature (it starts "
            f"{head[-1].strip()[:120]!r}). Check --label."
        )
    number, columns, separator = found
    return Layout(columns, len(head) - 1 + number, separator)


def _arff_layout(lines: Iterator[str], consumed: int) -> Layout:
    columns: list[str] = []
    nominal: set[int] = set()
    for number, line in enumerate(islice(lines, 5 * MAX_COLUMNS), start=consumed + 1):
        if line.strip().lower().startswith("@data"):
            if not columns:
                break
            return Layout(columns, number, arff=True, nominal=nominal)
        if attribute := _ATTRIBUTE.match(line.strip()):
            if attribute[4].startswith("{"):
                nominal.add(len(columns))
            columns.append(attribute[1] or attribute[2] or attribute[3] or "")
    raise HeatwardError(
        "starts as ARFF but has no @attribute or no @data line. Check that it is whole."
    )
