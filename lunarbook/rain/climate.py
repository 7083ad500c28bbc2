"""The solar year as a smooth cycle, and the distribution of rain that it gives in any calendar.

Rain is the square of a normal variable, and 0 where that variable is negative. The variable's
centre and the log of its spread are each a sum of annual waves.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_ndtr, ndtr, ndtri

from lunarbook.rain.calendars import YEAR_DAYS

MAX_HARMONICS = 5  # twelve months a year cannot resolve a sixth pair of waves
SEASONS = ["Dec-Feb", "Mar-May", "Jun-Aug", "Sep-Nov"]
QUANTILES = np.arange(1, 20) / 20
TINY = 1e-9
# The variance of some of a month's days is the month's, times their share to this power.
# Independent days would give 1; wet and dry spells raise it.
SPELL_EXPONENT = 1.1
MONTHS_CORRELATION = 0.05  # between the errors of forecasts for months that follow each other
WETNESS_GRID = np.sinh(np.linspace(np.arcsinh(-5), np.arcsinh(1e3), 4000))

HARMONICS = 6
ORDER = np.arange(1, 2 * HARMONICS + 2) // 2  # the harmonic in each column of `waves`
ROUGHNESS = ORDER**4.0  # the squared curvature of each wave
SPREAD_PENALTY = 60 * ORDER**2
ROUNDS = 6
# The fit starts from a lightly smoothed least-squares curve, with a spread above 0.
START_SMOOTHING, FIRST_SMOOTHING, START_SPREAD = 0.01, 0.3, 0.01
MIN_PENALTY = 1e-6
MIN_ROUGHNESS = 0.2  # stops the smoothing of a flat climate from growing without end
# How sharply one month's log-likelihood bends with the log of the spread.
WET_CURVATURE, DRY_CURVATURE = 2, 0.7
MAX_SPREAD_STEP = 0.5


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


class Rain:
    """The rain of some periods, in mm: measured + max(0, Z)², with Z ~ Normal(centre, spread)."""

    def __init__(self, centre: np.ndarray, spread: np.ndarray, measured: Any = 0.0) -> None:
        self.centre, self.spread = centre, spread
        self.measured = measured + np.zeros(centre.shape)

    def __getitem__(self, index: Any) -> "Rain":
        return Rain(self.centre[index], self.spread[index], self.measured[index])

    def __setitem__(self, index: Any, rain: "Rain") -> None:
        self.centre[index], self.spread[index] = rain.centre, rain.spread
        self.measured[index] = rain.measured

    @classmethod
    def with_moments(cls, mean: np.ndarray, variance: np.ndarray) -> "Rain":
        """The rain with this mean and variance. Their ratio fixes its wetness alone."""
        steadiness = np.log(mean.clip(min=TINY**2) ** 2 / variance.clip(min=TINY**2))
        wetness = np.interp(steadiness, STEADINESS_GRID, WETNESS_GRID)
        spread = np.sqrt(mean / _unit_moments(wetness)[0]).clip(min=TINY)
        return cls(wetness * spread, spread)

    @property
    def wetness(self) -> np.ndarray:
        """How many spreads the centre lies above 0. The chance of more rain is Φ of this."""
        return self.centre / self.spread

    def quantiles(self, levels: np.ndarray = QUANTILES) -> np.ndarray:
        """The amounts at some levels, which make a last axis."""
        roots = self.centre[..., None] + self.spread[..., None] * ndtri(levels)
        return self.measured[..., None] + roots.clip(min=0) ** 2

    def chance_over(self, amounts: np.ndarray) -> np.ndarray:
        """The chance of more rain than each amount along a last axis."""
        lacking = amounts - self.measured[..., None]
        roots = np.where(lacking < 0, -np.inf, np.sqrt(np.abs(lacking)))
        return ndtr((self.centre[..., None] - roots) / self.spread[..., None])

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the variance of the rain that is not yet measured."""
        mean, variance = _unit_moments(self.wetness.clip(WETNESS_GRID[0], WETNESS_GRID[-1]))
        scale = np.maximum(self.spread, self.centre / WETNESS_GRID[-1]) ** 2
        return mean * scale, variance * scale**2

    def mean(self) -> np.ndarray:
        """The expected amount."""
        return self.measured + self.moments()[0]

    def part(self, share: np.ndarray) -> "Rain":
        """The rain of a share of each period's days."""
        centre = np.where(share > 0, self.centre, -1.0)  # no days, no rain
        spread = np.where(share > 0, self.spread, TINY)
        some = (share > 0) & (share < 1)
        mean, variance = self[some].moments()
        part = Rain.with_moments(mean * share[some], variance * share[some] ** SPELL_EXPONENT)
        centre[some], spread[some] = part.centre, part.spread
        return Rain(centre, spread)

    def scaled(self, factor: np.ndarray) -> "Rain":
        """The same, with the rain that is not yet measured multiplied by a factor."""
        root = np.sqrt(factor).clip(min=TINY)
        return Rain(self.centre * root, self.spread * root, self.measured)

    def total(self) -> "Rain":
        """The unmeasured rain, summed along the last axis: variance = (1 - ρ) Σσ² + ρ (Σσ)²."""
        mean, variance = self.moments()
        independent = variance.sum(axis=-1)
        in_step = np.sqrt(variance).sum(axis=-1) ** 2
        mixed = (1 - MONTHS_CORRELATION) * independent + MONTHS_CORRELATION * in_step
        return Rain.with_moments(mean.sum(axis=-1), mixed)

    def anomalies(self, rain: np.ndarray) -> np.ndarray:
        """Standard scores. A dry period gets the mean of all the scores that give no rain."""
        score = (np.sqrt(rain) - self.centre) / self.spread
        return np.where(rain == 0, -_mills(-self.wetness), score)

    def information(self) -> np.ndarray:
        """How much a period tells of its centre: 1 if it is never dry, 0 if it always is."""
        dry = -self.wetness
        variance_when_dry = 1 - _mills(dry) * (_mills(dry) + dry)
        return 1 - ndtr(dry) * variance_when_dry


def _unit_moments(a: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the variance of max(0, a + Z)², for a standard normal Z."""
    chance, density = ndtr(a), np.exp(-(a**2) / 2) / np.sqrt(2 * np.pi)
    mean = (a**2 + 1) * chance + a * density
    mean_square = (a**4 + 6 * a**2 + 3) * chance + (a**3 + 5 * a) * density
    return mean, mean_square - mean**2


_GRID_MEAN, _GRID_VARIANCE = _unit_moments(WETNESS_GRID)
STEADINESS_GRID = np.log(_GRID_MEAN**2 / _GRID_VARIANCE)


def _mills(score: np.ndarray) -> np.ndarray:
    """The normal density over its integral, in logs because both vanish in the lower tail."""
    score = score.clip(-1e3, 1e3)
    return np.exp(-(score**2) / 2 - log_ndtr(score)) / np.sqrt(2 * np.pi)


@dataclass(frozen=True)
class Climate:
    """The weights of the waves, for rain in units of `unit` mm a day."""

    centre: np.ndarray
    log_spread: np.ndarray
    unit: float = 1

    def rain(self, waves: np.ndarray, days: np.ndarray | int = 1) -> Rain:
        """The rain of months of so many days, at the times of year that `waves` give."""
        scale = np.sqrt(self.unit * days)
        return Rain(waves @ self.centre * scale, np.exp(waves @ self.log_spread) * scale)


def fit_climate(rate: np.ndarray, waves: np.ndarray) -> Climate:
    """Fit mm a day by penalised likelihood, with Newton steps on centre and spread in turn."""
    known = np.isfinite(rate)
    unit = max(rate[known].mean(), TINY)
    rain, waves = rate[known] / unit, waves[known]

    start_penalty = np.diag(START_SMOOTHING * ROUGHNESS)
    centre = np.linalg.solve(waves.T @ waves + start_penalty, waves.T @ np.sqrt(rain))
    scatter = np.std(np.sqrt(rain) - waves @ centre) + START_SPREAD
    log_spread = np.where(ORDER == 0, np.log(scatter), 0)

    smoothing = FIRST_SMOOTHING
    for _ in range(ROUNDS):
        centre, smoothing = _step_centre(Climate(centre, log_spread), rain, waves, smoothing)
        log_spread = _step_spread(Climate(centre, log_spread), rain, waves)
    return Climate(centre, log_spread, unit)


def _step_centre(
    climate: Climate, rain: np.ndarray, waves: np.ndarray, smoothing: float
) -> tuple[np.ndarray, float]:
    """β += (X'WX + P)⁻¹ (X'z/σ - Pβ), where P = smoothing × roughness; then a new smoothing.

    The evidence sets the smoothing (MacKay 1992), so that a monsoon keeps its sharp onset and
    a flat climate is not given one by noise.
    """
    fit = climate.rain(waves)
    score = fit.anomalies(rain)
    weight = np.where(rain == 0, score * (score + fit.wetness), 1) / fit.spread**2
    penalty = smoothing * ROUGHNESS + MIN_PENALTY
    covariance = np.linalg.inv(waves.T * weight @ waves + np.diag(penalty))
    slope = waves.T @ (score / fit.spread) - penalty * climate.centre
    centre = climate.centre + covariance @ slope

    # smoothing = (the number of waves that the data determine) / (the curve's roughness)
    determined = (1 - penalty * covariance.diagonal())[ORDER > 0].sum()
    return centre, determined / (ROUGHNESS @ centre**2 + MIN_ROUGHNESS)


def _step_spread(climate: Climate, rain: np.ndarray, waves: np.ndarray) -> np.ndarray:
    """γ += (X'CX + P)⁻¹ (X'g - Pγ), where g = z² - 1 for a wet month and -z μ/σ for a dry one."""
    fit = climate.rain(waves)
    score = fit.anomalies(rain)
    gradient = np.where(rain == 0, -score * fit.wetness, score**2 - 1)
    weight = np.where(rain == 0, DRY_CURVATURE, WET_CURVATURE)
    curvature = waves.T * weight @ waves + np.diag(SPREAD_PENALTY)
    slope = waves.T @ gradient - SPREAD_PENALTY * climate.log_spread
    step = np.linalg.solve(curvature, slope)
    return climate.log_spread + step.clip(-MAX_SPREAD_STEP, MAX_SPREAD_STEP)
