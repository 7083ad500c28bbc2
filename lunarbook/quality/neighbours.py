"""What the readings of a gauge tell of a day that has none."""

import numpy as np
import pandas as pd

KINDS = ("dry", "small", "large")
NO_READING = len(KINDS)
SMALL_MM = 2.0  # above the least amount that is written
PAIR_DAYS = 1826  # how far back to learn what kind of day stands beside what
PRIOR_PAIRS = 20  # until it has been seen this often, a kind of day is much like any other
MIN_WET, WET_READINGS = 10, 200  # how many readings show the least amount
MIN_HOLE_MM, MIN_HOLE_STEPS = 0.45, 2.4
WET_MM = 1.0
MIN_COMPLETE_YEARS, TREND_YEARS = 5, 10
MIN_SPREAD = 0.15  # of the wet days from year to year, however alike a few years were


def least_written(rain: np.ndarray, opening: int) -> np.ndarray:
    """For each day, the amount below which earlier readings stop short; 0 where they do not.

    Whole millimetres start at 1, but readings in tenths that start at 1 leave something out.
    """
    wet_days = np.flatnonzero(rain > 0)
    least = np.zeros(len(rain))
    looks = np.r_[opening, wet_days[wet_days >= opening][:: WET_READINGS // 2]]
    for look, since, until in zip(
        looks, np.r_[0, looks[1:]], np.r_[looks[1:], len(rain)], strict=True
    ):
        latest = rain[wet_days[: wet_days.searchsorted(look)][-WET_READINGS:]]
        step = np.gcd.reduce((10 * latest).round().astype(int)) / 10
        if len(latest) >= MIN_WET and latest.min() > max(MIN_HOLE_MM, MIN_HOLE_STEPS * step):
            least[since:until] = latest.min()
    return least


def neighbour_odds(
    rain: np.ndarray, least: np.ndarray, start: np.ndarray, stop: np.ndarray, known_by: np.ndarray
) -> dict[str, np.ndarray]:
    """For each kind of day and each gap, log P(its neighbours | that kind) / P(them | any day).

    Weather persists, so dry days stand beside dry days. How much is learnt from the pairs of
    readings before the day `known_by`.
    """
    kind = np.where(np.isnan(rain), NO_READING, 1 * (rain > 0) + (rain > least + SMALL_MM))
    pair = 4 * kind[:-1] + kind[1:]
    pairs = np.empty((len(start), len(KINDS), len(KINDS)))
    for one, other in np.ndindex(len(KINDS), len(KINDS)):
        seen = np.flatnonzero(pair == 4 * one + other) + 1
        pairs[:, one, other] = seen.searchsorted(known_by) - seen.searchsorted(known_by - PAIR_DAYS)
    pairs += pairs.transpose(0, 2, 1)  # a neighbour may stand on either side

    beside_any = pairs.sum(axis=1, keepdims=True) + 1
    beside_any /= beside_any.sum(axis=2, keepdims=True)
    beside_kind = pairs + PRIOR_PAIRS * beside_any
    beside_kind /= beside_kind.sum(axis=2, keepdims=True)
    odds = np.pad(np.log(beside_kind / beside_any), [(0, 0), (0, 0), (0, 1)])  # no reading: 0

    padded, gap = np.r_[NO_READING, kind, NO_READING], np.arange(len(start))
    both_sides = odds[gap, :, padded[start]] + odds[gap, :, padded[stop + 1]]
    return dict(zip(KINDS, both_sides.T, strict=True))


def wet_day_odds(rain: np.ndarray, blank: np.ndarray) -> np.ndarray:
    """For each day, the log-odds that the `blank` days of the years before hid no wet day.

    If they hid none, a larger share of the readings is wet than in the gauge's years without gaps.
    """
    year = np.arange(len(rain)) // 365
    read, wet, blanks = (np.bincount(year, days) for days in (rain >= 0, rain >= WET_MM, blank))
    share = pd.Series(wet / read.clip(min=1)).where(read + blanks > 300)
    complete = share.where(blanks < 5).expanding(MIN_COMPLETE_YEARS)
    usual = complete.mean()
    spread = complete.std().clip(lower=MIN_SPREAD * usual)
    raised = usual * (read + blanks) / read.clip(min=1)
    odds = ((share - usual) ** 2 - (share - raised) ** 2) / (2 * spread**2)  # of two normal laws
    return odds.fillna(0).rolling(TREND_YEARS, 1).sum().shift(fill_value=0).to_numpy()[year]
