"""The positive control: a known lunar effect, planted in real rain."""

import numpy as np
import pandas as pd

from lunarbook.rain.calendars import calendar_months

PLANTED_PERCENTS = (5, 10, 20)
EPOCH = pd.Timestamp("2000-01-01")


def month_numbers(days: pd.Series, calendar: str) -> np.ndarray:
    """The month of each day, counted from that of `EPOCH`, so that all gauges count alike."""
    starts = calendar_months(calendar, min(days.min(), EPOCH), max(days.max(), EPOCH))["start"]
    return starts.searchsorted(days, "right") - starts.searchsorted(EPOCH, "right")


def planted(record: pd.DataFrame, calendar: str, percent: float) -> pd.DataFrame:
    """The record with the calendar's months made wetter and drier in turn."""
    is_wetter = month_numbers(record["start"], calendar) % 2 == 0
    factor = 1 + np.where(is_wetter, percent, -percent) / 100
    amounts = record.filter(like="_mm")
    return record.assign(**amounts.mul(factor, axis="index"))
