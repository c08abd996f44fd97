import datetime as dt

import polars as pl

PROBABILITIES = ["p0", "p1", "p2", "p3"]
PREDICTION = ["site", "as_of", "horizon", "start", "end", "level", *PROBABILITIES]


def day(text):
    return dt.date.fromisoformat(text)


def changed(weather, first, last, **values):
    """The table with these columns set on the days from `first` to `last`."""
    within = pl.col("date").is_between(day(first), day(last))
    return weather.with_columns(
        pl.when(within).then(value).otherwise(name).alias(name) for name, value in values.items()
    )
