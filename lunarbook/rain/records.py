"""Records: rain summed over spans of days.

A record has one row per span, in order and without overlaps: `start`, `end` (the last day),
`days_observed`, `rain_mm`, and `copied` for a span that repeats an earlier one. A day with no
reading has no row.
"""

from dataclasses import dataclass

import pandas as pd

from lunarbook.rain.calendars import DAY, YEAR_DAYS

COLUMNS = dict.fromkeys(("start", "end"), "M8[us]")
COLUMNS |= {"days_observed": "int", "rain_mm": "float", "copied": "bool"}


@dataclass(frozen=True)
class Station:
    """A record, with what is known of its gauge and what was assumed in reading it."""

    name: str
    record: pd.DataFrame
    notes: tuple[str, ...] = ()
    lat: float | None = None
    lon: float | None = None


def daily_record(rain_mm: pd.Series) -> pd.DataFrame:
    """The record of a series of daily millimetres, indexed by date."""
    rain_mm = rain_mm.dropna().sort_index()
    days = pd.DatetimeIndex(rain_mm.index).as_unit("us")
    return pd.DataFrame({"start": days, "end": days, "days_observed": 1}).assign(
        rain_mm=rain_mm.to_numpy(float), copied=False
    )


def daily_rain(record: pd.DataFrame) -> pd.Series:
    """Millimetres on every day of the record; empty where a day has no reading of its own."""
    single = record[record["start"] == record["end"]]
    days = pd.date_range(record["start"].iloc[0], record["end"].iloc[-1])
    return single.set_index("start")["rain_mm"].reindex(days)


def is_daily(record: pd.DataFrame) -> bool:
    """Whether most observed days have a reading of their own."""
    return bool((record["start"] == record["end"]).sum() > record["days_observed"].sum() / 2)


def span_years(spans: pd.DataFrame) -> float:
    """Years from the first day of a record, or of a table of months, to its last."""
    if spans.empty:
        return 0.0
    return (spans["end"].max() + DAY - spans["start"].min()).days / YEAR_DAYS
