"""Numbers as people type them."""

import polars as pl

# Cells that say "no value", as opposed to cells that cannot be read.
EMPTY = r"(?i)^\s*(|-+|—|–|\?|\.|\*+|#?n/?a|n\.a\.|nan|null|none|m|t|trace|missing)\s*$"


def to_numbers(cells: pl.Series) -> pl.Series:
    """Read decimal points or commas, and grouped thousands. Anything else becomes null."""
    numbers = cells.cast(pl.Float64, strict=False)
    if cells.dtype == pl.Float32:
        return numbers.round_sig_figs(6)  # else 39.4 would fall just short of a 39.4 threshold
    if cells.dtype == pl.String and numbers.null_count() > cells.null_count():
        numbers = (
            cells.str.normalize("NFKC")
            .str.replace_all(r"[\s'’]", "")
            .str.replace(r"^[−–]", "-")
            .str.replace(r"^(-?\d+),(\d{3}\.\d+)$", "${1}${2}")
            .str.replace(r"^(-?\d+)\.(\d{3},\d+)$", "${1}${2}")
            .str.replace(",", ".", literal=True)
            .cast(pl.Float64, strict=False)
        )
    return numbers


def to_number(value: object, limit: float) -> float | None:
    """One value from a file's heading, if it is a number no further than `limit` from 0."""
    try:
        number = float(str(value).replace(",", "."))
    except ValueError:
        return None
    return round(number, 5) if abs(number) <= limit else None
