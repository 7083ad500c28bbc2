"""Records: rain summed over spans of days.

A record has one row per span, in order and without overlaps. A day of which nothing is known has
no row. `start`, `end` (the last day), `days_observed` and `rain_mm` are what the file states.
The other columns are judgements:

- `days_inferred` days have no reading, but are taken to add only `inferred_mm`.
- `suspect` marks what cannot be weather. That showed `known_after` days after the span's end.
- `copied` marks a suspect that repeats an earlier span.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lunarbook.rain.calendars import DAY, YEAR_DAYS

DEFAULTS = {
    "days_inferred": 0,
    "inferred_mm": 0.0,
    "suspect": False,
    "known_after": 0,
    "copied": False,
}
COLUMNS = {"start": "M8[us]", "end": "M8[us]", "days_observed": "int", "rain_mm": "float"}
OPENING_YEARS = 5  # no hindcast starts inside them


@dataclass(frozen=True)
class Station:
    """A record, with what is known of its gauge and what was assumed in reading it.

    `notes` say what was recognised and assumed, and `warnings` what is suspect.
    """

    name: str
    record: pd.DataFrame
    notes: tuple[str, ...] = ()
    lat: float | None = None
    lon: float | None = None
    warnings: tuple[str, ...] = ()


def as_record(spans: pd.DataFrame) -> pd.DataFrame:
    """A table of spans with all of a record's columns, in order."""
    judgements = {
        name: spans[name].fillna(default) if name in spans else default
        for name, default in DEFAULTS.items()
    }
    types = COLUMNS | {name: type(default) for name, default in DEFAULTS.items()}
    return spans.assign(**judgements)[list(types)].astype(types).reset_index(drop=True)


def daily_record(rain_mm: pd.Series) -> pd.DataFrame:
    """The record of a series of daily millimetres, indexed by date, with nothing judged."""
    rain_mm = rain_mm.dropna().sort_index()
    days = pd.DatetimeIndex(rain_mm.index)
    spans = {"start": days, "end": days, "days_observed": 1, "rain_mm": rain_mm.to_numpy()}
    return as_record(pd.DataFrame(spans))


def daily_rain(record: pd.DataFrame) -> pd.Series:
    """Millimetres on every day of the record; empty where a day has no sound reading of its own."""
    sound = record[is_one_reading(record) & ~record["suspect"]]
    days = pd.date_range(record["start"].iloc[0], record["end"].iloc[-1])
    return sound.set_index("start")["rain_mm"].reindex(days)


def is_one_reading(record: pd.DataFrame) -> pd.Series:
    """Whether each span is a single day with a reading."""
    return (record["start"] == record["end"]) & (record["days_observed"] > 0)


def is_daily(record: pd.DataFrame) -> bool:
    """Whether most observed days have a reading of their own."""
    return bool(is_one_reading(record).sum() > record["days_observed"].sum() / 2)


def opening_end(record: pd.DataFrame) -> pd.Timestamp:
    """The last day of the record's opening years.

    They have no past to be judged by, so they are judged together. Any later day is judged on
    its past alone, so that later readings can change no earlier forecast.
    """
    return pd.Timestamp(record["start"].iloc[0].year + OPENING_YEARS - 1, 12, 31)


def month_sums(record: pd.DataFrame) -> pd.DataFrame:
    """Sums for every month of the record's calendar years. A span belongs where its middle is."""
    start, end = record["start"].to_numpy(), record["end"].to_numpy()
    month = (start + (end - start) / 2).astype("M8[M]")
    months = np.arange(month[0].astype("M8[Y]"), month[-1].astype("M8[Y]") + 1, dtype="M8[M]")
    position = (month - months[0]).astype(int)
    columns = {
        "rain": record["rain_mm"],
        "wet_days": is_one_reading(record) & (record["rain_mm"] > 0),
        "observed": record["days_observed"],
        "days": record["days_observed"] + record["days_inferred"],
    }
    sums = {name: np.bincount(position, values, len(months)) for name, values in columns.items()}
    dates = {"start": months.astype("M8[us]"), "end": (months + 1).astype("M8[us]") - DAY}
    return pd.DataFrame(dates | sums)


def span_years(spans: pd.DataFrame) -> float:
    """Years from the first day of a record, or of a table of months, to its last."""
    if spans.empty:
        return 0.0
    return (spans["end"].max() + DAY - spans["start"].min()).days / YEAR_DAYS
