"""Readings that repeat earlier ones, as when a month was pasted over another."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from lunarbook.rain.records import Finding, is_one_reading

MIN_SAME_DAYS = 4  # wet days with the same amount on the same day of the month
MIN_SAME_SHARE = 0.6  # of the days that are wet in either month
MIN_AMOUNTS = 3  # different ones among them
WETTEST_DAYS = 6
TOTALS_IN_A_ROW = 6


def copied_days(record: pd.DataFrame) -> Iterator[Finding]:
    """Months whose daily readings repeat those of an earlier month."""
    single = is_one_reading(record).to_numpy()
    if not single.any():
        return
    days = record["start"].to_numpy()[single].astype("M8[D]")
    month_of = days.astype("M8[M]")
    months = np.arange(month_of[0], month_of[-1] + 1)
    grid = np.full((len(months), 31), np.nan)
    row, column = (month_of - months[0]).astype(int), (days - month_of).astype(int)
    grid[row, column] = record["rain_mm"].to_numpy()[single]
    # An inferred day counts as dry, or a log of wet days would be compared on too few.
    inferred = record["start"].to_numpy()[record["days_observed"] == 0].astype("M8[D]")
    inferred = inferred[(inferred >= days[0]) & (inferred <= days[-1])]
    month_of = inferred.astype("M8[M]")
    grid[(month_of - months[0]).astype(int), (inferred - month_of).astype(int)] = 0

    later, earlier = _candidates(grid)
    same = (grid[later] == grid[earlier]) & (grid[later] > 0)
    wet = (grid[later] + grid[earlier] > 0).sum(axis=1)
    alike = same.sum(axis=1) >= np.maximum(MIN_SAME_DAYS, MIN_SAME_SHARE * wet)
    found = set()
    for pair in np.flatnonzero(alike):
        amounts = grid[later[pair], same[pair]]
        if len(set(amounts)) >= MIN_AMOUNTS and later[pair] not in found:
            found.add(later[pair])
            start, source = pd.Timestamp(months[later[pair]]), pd.Timestamp(months[earlier[pair]])
            end = start + pd.offsets.MonthEnd(0)
            detail = (
                f"{start:%B %Y} repeats {source:%B %Y} on {len(amounts)} of {wet[pair]} wet days."
            )
            yield Finding(start, end, detail, known=end)


def _candidates(grid: np.ndarray) -> np.ndarray:
    """The rows of later and of earlier months that agree on two of their wettest days.

    Each is set against the first and the last month that had the same two, so time is linear.
    """
    day = np.argsort(-grid, axis=1, kind="stable")[:, :WETTEST_DAYS]
    amount = np.take_along_axis(grid, day, axis=1)
    reading = 31 * pd.factorize(amount.ravel())[0].reshape(day.shape) + day  # a number for each
    one, other = np.transpose(list(combinations(range(WETTEST_DAYS), 2)))
    both = reading[:, one] * (reading.max() + 1) + reading[:, other]
    month, pair = np.nonzero(amount[:, other] > 0)
    holders = pd.Series(month).groupby(both[month, pair], sort=False)
    earlier = np.r_[holders.transform("first"), holders.shift(fill_value=len(grid))]
    later = np.r_[month, month]
    pairs = np.unique((later * len(grid) + earlier)[earlier < later])
    return np.array(np.divmod(pairs, len(grid)))


def copied_totals(record: pd.DataFrame) -> Iterator[Finding]:
    """Totals of several days that lie in a run which repeats an earlier run."""
    totals = record[record["start"] < record["end"]]
    rain, start, end = totals["rain_mm"].tolist(), totals["start"].array, totals["end"].array
    first_seen: dict[tuple[float, ...], int] = {}
    found = set()
    for at in range(len(rain) - TOTALS_IN_A_ROW + 1):
        run = tuple(rain[at : at + TOTALS_IN_A_ROW])
        back = at - first_seen.setdefault(run, at)
        if not back or len(set(run) - {0}) <= MIN_AMOUNTS:
            continue
        for copy in range(at, at + TOTALS_IN_A_ROW):
            if rain[copy] and copy not in found:
                found.add(copy)
                detail = (
                    f"The total from {start[copy]:%Y-%m-%d} is in a run that repeats an earlier "
                    f"one, where it is the total from {start[copy - back]:%Y-%m-%d}."
                )
                yield Finding(start[copy], end[copy], detail, known=end[at + TOTALS_IN_A_ROW - 1])
