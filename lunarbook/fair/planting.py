"""The positive controls: known effects of a calendar, planted in real rain."""

import numpy as np
import pandas as pd

from lunarbook.rain.calendars import calendar_months

PLANTED_PERCENTS = (5, 10, 20)
WORLDWIDE, REGIONAL, RAMADAN = EFFECTS = ("worldwide", "regional", "ramadan")
MONTH_NAMES = 12
EPOCH = pd.Timestamp("2000-01-01")  # in Ramadan, which thus has the name 0


def month_names(days: pd.Series, calendar: str) -> np.ndarray:
    """The name of each day's month, as a number from 0 to 11 that is the same at all gauges."""
    starts = calendar_months(calendar, min(days.min(), EPOCH), max(days.max(), EPOCH))["start"]
    months_since = starts.searchsorted(days, "right") - starts.searchsorted(EPOCH, "right")
    return months_since % MONTH_NAMES


def factors(effect: str, percent: float, regions: int = 1) -> np.ndarray:
    """What one of the `EFFECTS` multiplies the rain by, for each region and month's name.

    `worldwide` makes the months wetter and drier in turn. `regional` shuffles those twelve
    anew for each region. `ramadan` makes one month wetter, and leaves the others.
    """
    names = np.tile(np.arange(MONTH_NAMES), (regions, 1))
    if effect == REGIONAL:
        names = np.random.default_rng(0).permuted(names, axis=1)
    signs = names == 0 if effect == RAMADAN else (-1) ** names
    return 1 + signs * percent / 100


def planted(record: pd.DataFrame, calendar: str, percent: float) -> pd.DataFrame:
    """The record with the calendar's months made wetter and drier in turn."""
    (by_name,) = factors(WORLDWIDE, percent)
    factor = by_name[month_names(record["start"], calendar)]
    amounts = record.filter(like="_mm")
    return record.assign(**amounts.mul(factor, axis="index"))
