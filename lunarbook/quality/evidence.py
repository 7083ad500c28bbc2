"""Evidence that a record's gaps are a habit of its observer, and not days lost at random.

It is a log-odds for each gap, and uses only what was known on the gap's first day.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

SHORT_DAYS = 4  # a gap that lasts longer may be an outage
STRAY_ZEROS = 0.05  # the share of its dry days that a log of wet days may still write
DRY, LIGHT, HEAVY = range(3)  # the kinds of reading
PAIRS = np.arange(9).reshape(3, 3)  # of neighbours, by the kind of each
PAST_DAYS = 548  # from which to learn what stands beside a day
PRIOR_DAYS = 20  # until it has been seen this often, a kind of day is much like any other
MIN_DRY_SHARE = 0.15  # of the days before, to learn where dry weather borders on wet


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
        steps = np.zeros(len(self.rain) + 1, int)
        steps[self.start] += 1
        steps[stop] -= 1
        return steps.cumsum()[:-1] > 0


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


def neighbour_odds(gaps: Gaps) -> dict[str, np.ndarray]:
    """What a gap's neighbours say of each habit, as learnt by hiding the days that were read.

    Weather persists, so a dry day has drier neighbours than a day lost at random. A trace lies
    midway between a dry day and a light one. If the gauge was not emptied, the next reading holds
    two days' rain. But gaps that are not weekly may just come with wet weather, which would show
    on either side of them.
    """
    before, day, after = (gaps.rain.shift(days).to_numpy() for days in (2, 1, 0))
    before = np.where(np.isnan(day), np.nan, before)
    lost = _chances(gaps, _pair(gaps, before, after), prior=0.5)
    kind, prior = _kind(gaps, day), PRIOR_DAYS * lost
    dry = _chances(gaps, _pair(gaps, before, np.where(kind == DRY, after, np.nan)), prior)
    light = _chances(gaps, _pair(gaps, before, np.where(kind == LIGHT, after, np.nan)), prior)
    carried = _chances(gaps, _pair(gaps, before, day + after), prior)
    trace = _shares(np.sqrt(dry * light))
    shows_dry_days = lost[:, DRY].sum(axis=1) > MIN_DRY_SHARE
    either_side = (carried + carried.transpose(0, 2, 1)) / 2

    own_pair = _pair(gaps, *gaps.neighbours())[:, None, None] == PAIRS

    def of_own_pair(ratio: np.ndarray) -> np.ndarray:
        return (np.log(ratio) * own_pair).sum(axis=(1, 2)) * (gaps.days <= SHORT_DAYS)

    return {
        "dry": _once_over(of_own_pair(dry / lost)),
        "trace": _once_over(of_own_pair(trace / lost) * shows_dry_days),
        "day off": _once_over(of_own_pair(carried / lost) * gaps.weekly()),
        "carried": _once_over(of_own_pair(carried / either_side) * ~gaps.weekly()),
    }


def _chances(gaps: Gaps, pairs: np.ndarray, prior: np.ndarray | float) -> np.ndarray:
    """The shares of the pairs in the months before each gap: by gap, kind before, kind after."""
    until = np.maximum(gaps.start, (gaps.start + PAST_DAYS).clip(max=gaps.opening))
    seen = [np.flatnonzero(pairs == pair) for pair in PAIRS.flat]
    recent = [days.searchsorted(until) - days.searchsorted(until - PAST_DAYS) for days in seen]
    return _shares(np.transpose(recent).reshape(-1, *PAIRS.shape) + prior)


def _shares(counts: np.ndarray) -> np.ndarray:
    return counts / counts.sum(axis=(1, 2), keepdims=True)


def _pair(gaps: Gaps, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """A number for each pair of kinds of reading; NaN if a reading lacks."""
    return len(PAIRS) * _kind(gaps, before) + _kind(gaps, after)


def _kind(gaps: Gaps, mm: np.ndarray) -> np.ndarray:
    """Half of the opening years' wet readings are light."""
    opening = gaps.rain.iloc[: gaps.opening]
    return np.sign(mm) + (mm > opening[opening > 0].median())


def _once_over(values: np.ndarray) -> np.ndarray:
    """A gap's length and neighbours are known only once it is over, so they count for the next."""
    return np.r_[0, values[:-1]]
