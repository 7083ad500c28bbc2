"""Readings that repeat earlier ones, as when a month was pasted over another."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from lunarbook.rain.records import daily_rain, is_daily

Finding = tuple[pd.Timestamp, pd.Timestamp, str]  # first day, last day, and a sentence
COPY_MIN_DAYS = 4  # wet days with the same amount on the same day of the month
COPY_MIN_SHARE = 0.6  # of the days that are wet in either month
COPY_RUN = 6  # totals in a row, where there are no daily readings


def mark_copies(record: pd.DataFrame) -> pd.DataFrame:
    """The record with `copied` set wherever it repeats earlier readings."""
    return record.assign(copied=record["copied"] | _inside(record, _copies(record)))


def copied_months(record: pd.DataFrame) -> Iterator[Finding]:
    """Copies that can be seen, and those marked before the days were summed."""
    seen = list(_copies(record))
    yield from seen
    marked = record[record["copied"] & ~_inside(record, seen)]
    for month, spans in marked.groupby(marked["start"].dt.to_period("M")):
        detail = f"The daily readings of {month.start_time:%B %Y} repeat those of an earlier month."
        yield spans["start"].min(), spans["end"].max(), detail


def _inside(record: pd.DataFrame, findings: Iterable[Finding]) -> np.ndarray:
    inside, starts = np.zeros(len(record), bool), record["start"]
    for start, end, _ in findings:
        inside[starts.searchsorted(start) : starts.searchsorted(end, "right")] = True
    return inside


def _copies(record: pd.DataFrame) -> Iterator[Finding]:
    return _copied_days(record) if is_daily(record) else _copied_totals(record)


def _copied_days(record: pd.DataFrame) -> Iterator[Finding]:
    rain = daily_rain(record)
    days = pd.DatetimeIndex(rain.index)
    row, months = pd.factorize(days.to_period("M"))
    grid = np.full((len(months), 31), np.nan)
    grid[row, days.day - 1] = rain
    # Only months that share two of their wettest days are compared, which keeps the time linear.
    holders: defaultdict[tuple, deque[int]] = defaultdict(lambda: deque(maxlen=20))
    for later, amounts in enumerate(grid):
        wettest = sorted(day for day in np.argsort(-amounts)[:6].tolist() if amounts[day] > 0)
        pairs = list(combinations([(day, amounts[day]) for day in wettest], 2))
        for earlier in sorted({month for pair in pairs for month in holders[pair]}):
            other = grid[earlier]
            same = amounts[(amounts == other) & (amounts > 0)]
            wet = (amounts + other > 0).sum()
            if len(same) >= max(COPY_MIN_DAYS, COPY_MIN_SHARE * wet) and len(set(same)) > 2:
                start, source = months[later].start_time, months[earlier].start_time
                detail = f"{start:%B %Y} repeats {source:%B %Y} on {len(same)} of {wet} wet days."
                yield start, start + pd.offsets.MonthEnd(0), detail
                break
        for pair in pairs:
            holders[pair].append(later)


def _copied_totals(record: pd.DataFrame) -> Iterator[Finding]:
    rain = record["rain_mm"].tolist()
    first_seen: dict[tuple[float, ...], int] = {}
    source: dict[int, int] = {}
    for at in range(len(rain) - COPY_RUN + 1):
        run = tuple(rain[at : at + COPY_RUN])
        earlier = first_seen.setdefault(run, at)
        if earlier < at and len(set(run) - {0}) > 3:
            source |= {at + step: earlier + step for step in range(COPY_RUN) if run[step]}
    start, end = record["start"].tolist(), record["end"].tolist()
    for later, earlier in sorted(source.items()):
        detail = (
            f"The total from {start[later]:%Y-%m-%d} is in a run that repeats an earlier one, "
            f"where it is the total from {start[earlier]:%Y-%m-%d}."
        )
        yield start[later], end[later], detail
