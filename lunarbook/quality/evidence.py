"""Evidence that a record's gaps are a habit of its observer, and not days lost at random.

It is a log-odds for each gap, and uses only what was known on the gap's first day.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

SHORT_DAYS = 4  # a gap that lasts longer may be an outage
STRAY_ZEROS = 0.05  # the share of its dry days that a log of wet days may still write
KINDS = 3  # of reading: dry, light and heavy
PAST_DAYS = 548  # from which to learn what stands beside a day
PRIOR_DAYS = 20  # until it has been seen this often, a kind of day is much like any other


class Gaps(NamedTuple):
    """The runs of days that one code, such as a blank, leaves without a reading."""

    rain: pd.Series  # on every day of the record; NaN without a reading of its own
    opening: int  # how many first days have no past, and are judged together
    start: np.ndarray  # of each gap, in days since the first
    days: np.ndarray

    def neighbours(self) -> tuple[np.ndarray, np.ndarray]:
        """The readings before and after each gap."""
        padded = np.r_[np.nan, self.rain, np.nan]
        return padded[self.start], padded[self.start + self.days + 1]

    def weekly(self) -> np.ndarray:
        """Whether each gap comes a week after another; in the opening years, also before one."""
        opening = self.start[self.start < self.opening]
        return np.isin(self.start - 7, self.start) | np.isin(self.start + 7, opening)

    def first_days(self, counts: np.ndarray | int) -> np.ndarray:
        """Whether each day of the record is among the first so many of a gap."""
        stop = self.start + np.minimum(counts, self.days)
        days = np.arange(len(self.rain))
        return self.start.searchsorted(days, "right") > stop.searchsorted(days, "right")


def no_zeros(gaps: Gaps) -> np.ndarray:
    """A log of wet days has gaps for its zeros. Other records have at least as many of those."""
    before, after = gaps.neighbours()
    amid_weather = np.abs(after - before) > 0  # equal readings say nothing
    blanks = _once_over(gaps.days.clip(max=SHORT_DAYS) * amid_weather)
    other_gaps = gaps.rain.isna() & gaps.rain.shift().notna()  # their code may stand for zero
    other_gaps.iloc[gaps.start] = False
    zeros = np.diff(
        np.flatnonzero((gaps.rain == 0) | other_gaps).searchsorted(np.r_[0, gaps.start])
    )
    return blanks * np.log((1 - STRAY_ZEROS) / 0.5) + zeros * np.log(STRAY_ZEROS / 0.5)


def dry_neighbours(gaps: Gaps) -> np.ndarray:
    """Weather persists, so the neighbours of a dry day are drier than those of any day."""
    lost, dry = _chances(gaps, lambda day, after: after.where(day == 0))
    return _of_own_neighbours(gaps, np.log(dry / lost))


def large_next_reading(gaps: Gaps, weekly: bool) -> np.ndarray:
    """If the gauge was not emptied, the next reading holds the rain of two days or more.

    Gaps that are not weekly may just come with wet weather, which shows on either side of them.
    """
    lost, carried = _chances(gaps, lambda day, after: day + after)
    otherwise = lost if weekly else (carried + carried.transpose(0, 2, 1)) / 2
    counted = (gaps.weekly() == weekly)[:, None, None]
    return _of_own_neighbours(gaps, np.log(carried / otherwise) * counted)


def _chances(gaps: Gaps, next_reading: Callable) -> tuple[np.ndarray, np.ndarray]:
    """The chance of each pair of neighbours if a day is lost at random, and under a habit.

    Both are learnt by hiding, in turn, the days that were read in the 18 months before a gap.
    The axes are the gap, the kind of reading before it, and the kind after it.
    """
    day, after = gaps.rain.shift(), gaps.rain
    before = day.shift().where(day.notna())
    until = np.maximum(gaps.start, (gaps.start + PAST_DAYS).clip(max=gaps.opening))

    def counts(after: pd.Series) -> np.ndarray:
        pairs = _pair(gaps, before.to_numpy(), after.to_numpy())
        seen = [np.flatnonzero(pairs == pair) for pair in range(KINDS**2)]
        recent = [days.searchsorted(until) - days.searchsorted(until - PAST_DAYS) for days in seen]
        return np.transpose(recent).reshape(-1, KINDS, KINDS)

    lost = counts(after) + 0.5
    lost /= lost.sum(axis=(1, 2), keepdims=True)
    habit = counts(next_reading(day, after)) + PRIOR_DAYS * lost
    return lost, habit / habit.sum(axis=(1, 2), keepdims=True)


def _pair(gaps: Gaps, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """A number for each pair of kinds of reading; NaN if a reading lacks."""
    opening = gaps.rain.iloc[: gaps.opening]
    light = opening[opening > 0].median()
    first, second = (np.sign(mm) + (mm > light) for mm in (before, after))
    return KINDS * first + second


def _of_own_neighbours(gaps: Gaps, odds: np.ndarray) -> np.ndarray:
    """Of the odds of every pair of neighbours, those of the pair that each short gap has."""
    own = _pair(gaps, *gaps.neighbours())[:, None] == np.arange(KINDS**2)
    return _once_over((odds.reshape(own.shape) * own).sum(axis=1) * (gaps.days <= SHORT_DAYS))


def _once_over(values: np.ndarray) -> np.ndarray:
    """A gap's length and neighbours are known only once it is over, so they count for the next."""
    return np.r_[0, values[:-1]]
