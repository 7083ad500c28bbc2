"""The days that a total covers, where a file dates it by just one of them."""

import pandas as pd
from pandas.tseries.offsets import MonthEnd

from lunarbook.errors import LunarbookError
from lunarbook.rain.calendars import DAY
from lunarbook.reading.notes import Notes


def with_periods(readings: pd.DataFrame, notes: Notes) -> pd.DataFrame:
    """Give `start` and `end` to totals that are dated by one day of their month or part of it."""
    start = readings["start"]
    days = start.drop_duplicates().sort_values()
    gaps = days.diff().dt.days.dropna()
    if readings["end"].notna().any() or gaps.empty:
        return readings
    if gaps.min() < 5:
        if gaps.between(28, 31).rolling(6).sum().max() == 6:
            raise LunarbookError(
                "Monthly totals are mixed with days. Give each kind its own sheet."
            )
        return readings
    first = start - (start.dt.day - 1) * DAY
    numbers, last_numbers = set(days.dt.day), set(days[~days.dt.is_month_end].dt.day)
    if gaps.min() >= 27 and gaps.median() < 62 and days.dt.to_period("M").is_unique:
        notes.say("There is one date a month, so each amount is read as that month's total.")
        return readings.assign(start=first, end=start + MonthEnd(0))
    for name, length, parts in (("ten-day", 10, 3), ("half-month", 15, 2)):
        edges = range(length, length * parts, length)
        on_edges = numbers <= {1, *(edge + 1 for edge in edges)} or last_numbers <= set(edges)
        if on_edges and gaps.median() < 2 * length:
            notes.say(f"The dates mark {name} periods, so each amount is read as a {name} total.")
            part = ((start.dt.day - 1) // length).clip(upper=parts - 1)
            start = first + part * length * DAY
            end = (start + (length - 1) * DAY).where(part < parts - 1, start + MonthEnd(0))
            return readings.assign(start=start, end=end)
    if len(gaps) > 3:
        raise LunarbookError(
            f"The dates are about {gaps.median():.0f} days apart, and it is not clear which days "
            "each amount covers. Give each row its first and last day, in columns start and end."
        )
    return readings
