"""The solar year as a smooth cycle, which treats the months of every calendar alike."""

import numpy as np
import pandas as pd

from lunarbook.rain.calendars import YEAR_DAYS

MAX_HARMONICS = 5  # twelve months a year cannot resolve a sixth pair of waves
SEASONS = ["Dec-Feb", "Mar-May", "Jun-Aug", "Sep-Nov"]
PERIODS = np.arange(200, 4001) / 100  # months; a year has 36 dekads


def season_of(dates: pd.Series) -> pd.Series:
    """The three-month solar season of each date."""
    return (dates.dt.month % 12 // 3).map(dict(enumerate(SEASONS)))


def waves(edges: np.ndarray, harmonics: int, period: float = YEAR_DAYS) -> np.ndarray:
    """A constant, then cosine and sine pairs of the period, averaged between the edges."""
    cycles = np.arange(1, harmonics + 1) / period
    angle = np.pi * np.outer(edges[:-1] + edges[1:], cycles)
    damping = np.sinc(np.outer(np.diff(edges), cycles))
    pairs = np.stack([np.cos(angle) * damping, np.sin(angle) * damping], axis=2)
    return np.column_stack([np.ones(len(angle)), pairs.reshape(len(angle), -1)])


def seasonal_cycle(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The harmonic climatology between all the edges, fitted to `values` for the first spans.

    BIC picks the number of harmonics. Empty values are ignored, and the cycle is never negative.
    """
    known = np.flatnonzero(np.isfinite(values))
    design = waves(edges, MAX_HARMONICS)
    candidates = []
    for size in range(3, 2 * MAX_HARMONICS + 2, 2):
        terms = design[:, :size]
        cycle = (terms @ np.linalg.lstsq(terms[known], values[known])[0]).clip(min=0)
        error = np.mean((cycle[known] - values[known]) ** 2) + 1e-12
        candidates.append((len(known) * np.log(error) + size * np.log(len(known)), cycle))
    return min(candidates, key=lambda candidate: candidate[0])[1]


def strongest_period(rain: np.ndarray) -> float:
    """The period, in months of the series' own calendar, of the sine wave that fits it best."""
    from scipy.signal import lombscargle

    time, frequencies = np.arange(len(rain), dtype=float), 2 * np.pi / PERIODS
    # With a floating mean, the normalised periodogram is the R² of the least-squares fit.
    with np.errstate(invalid="ignore"):
        explained = lombscargle(time, rain, frequencies, normalize=True, floating_mean=True)
    return float(PERIODS[np.nan_to_num(explained).argmax()])
