"""What may shift the climatology, and what is expected of each before a gauge's own evidence."""

from dataclasses import dataclass

import numpy as np

from lunarbook.rain.calendars import YEAR_DAYS

MONTH_DAYS = YEAR_DAYS / 12
HALF_LIFE_DAYS = 2 * MONTH_DAYS  # of a month's weight among the recent ones
MEMORY_DAYS = 24 * MONTH_DAYS
MIN_VALUES = 24
MAX_SCORE = 4


@dataclass(frozen=True)
class Predictor:
    """The prior of a predictor's effect, in standard deviations of rain for one of its own.

    `sizes` is the prior's width under three views: that the oceans matter little, somewhat or
    much. `mean` is multiplied by `fading` for each month further ahead.
    """

    sizes: tuple[float, float, float]
    mean: float = 0
    fading: float = 0
    max_late_days: float = 0  # a value that is later than this is left out
    waves: int = 1  # how many of the annual waves, from the constant on, are taken out of it


PREDICTORS = {
    "recent": Predictor((0.03, 0.03, 0.03), mean=0.04, fading=0.8, max_late_days=190),
    "last_days": Predictor((0.03, 0.03, 0.03), mean=0.06, waves=9),
    "nino34": Predictor((0.01, 0.05, 0.15), max_late_days=190),
    "dmi": Predictor((0.005, 0.025, 0.075), max_late_days=190),
}


def recent_rain(
    whole: np.ndarray, early: np.ndarray, early_share: np.ndarray, month_days: float
) -> np.ndarray:
    """A fading sum of the anomalies before each month's cut, scaled to a variance of about 1."""
    decay = 0.5 ** (month_days / HALF_LIFE_DAYS)
    weights = decay ** np.arange(round(MEMORY_DAYS / month_days))
    earlier_months = np.append(0, np.convolve(whole, weights))[: len(whole)]
    return (earlier_months * decay**early_share + early) / np.linalg.norm(weights)


def standardised(values: np.ndarray, terms: np.ndarray, training: np.ndarray) -> np.ndarray:
    """Standard scores of what the terms leave unexplained in training; 0 where unknown."""
    known = training[np.isfinite(values[training])]
    if len(known) < MIN_VALUES:
        return np.zeros(len(values))
    rest = values - terms @ np.linalg.lstsq(terms[known], values[known])[0]
    scores = rest / (rest[known].std() + 1e-6)
    return np.nan_to_num(scores).clip(-MAX_SCORE, MAX_SCORE)


def months_late(present: np.ndarray, limit: float) -> np.ndarray:
    """For each month, how far back the latest value lies; infinite if past the limit."""
    month = np.arange(len(present))
    late = month - np.maximum.accumulate(np.where(present, month, -np.inf))
    return np.where(late <= limit, late, np.inf)
