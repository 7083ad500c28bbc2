"""The paper's comparison, won by a constant forecast, as the end of the record slides back."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from lunarbook.fair.losses import relative
from lunarbook.paper.protocol import LENGTHS, MIN_YEARS
from lunarbook.rain.calendars import calendar_months, day_numbers

MONTHS_CUT = 120


def sliding_wins(record: pd.DataFrame, calendars: Sequence[str]) -> pd.DataFrame:
    """For each number of `months_cut`, the share of lengths at which each calendar wins.

    To win is to have a lower MAPE than the first calendar, as `paper_wins` counts it. Months are
    plain sums, the last may be a stub, and the forecast is the mean of the training months.
    """
    first, last = record["start"].iloc[0], record["end"].iloc[-1]
    ends = pd.Series([last - pd.DateOffset(months=cut) for cut in range(MONTHS_CUT)])
    ends = ends + pd.offsets.MonthEnd(0) if last.is_month_end else ends
    ends = ends[ends >= first + pd.DateOffset(years=MIN_YEARS)]
    days = day_numbers(record["start"])
    rain_before = np.append(0, record["rain_mm"].cumsum())

    mape = np.empty((len(ends), len(calendars), len(LENGTHS)))
    for column, calendar in enumerate(calendars):
        starts = day_numbers(calendar_months(calendar, first, last)["start"])
        for row, end in enumerate(day_numbers(ends)):
            edges = np.append(starts[starts <= end], end + 1)
            totals = np.diff(rain_before[days.searchsorted(edges)])
            mape[row, column] = [_constant_mape(totals, length) for length in LENGTHS]

    scored = np.isfinite(mape).all(axis=1, keepdims=True)
    wins = pd.DataFrame(((mape < mape[:, :1]) & scored).sum(axis=2), columns=list(calendars))
    shares = wins.div(scored.sum(axis=(1, 2)), axis="index")
    return shares.drop(columns=calendars[0]).rename_axis("months_cut").reset_index()


def _constant_mape(totals: np.ndarray, length: int) -> float:
    errors = relative(totals[:-length].mean(), totals[-length:])
    return np.nanmean(errors) if np.isfinite(errors).any() else np.nan
