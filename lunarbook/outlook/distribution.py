"""Rain as the square of a normal variable, and no rain where that variable is negative."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri

from lunarbook.forecasting.fold import QUANTILES

HARMONICS = 6
ORDER = np.arange(1, 2 * HARMONICS + 2) // 2  # the harmonic in each column of `seasons.waves`
SPREAD_PENALTY = 60 * ORDER**2
ROUNDS = 6
TINY = 1e-9


@dataclass(frozen=True)
class Rain:
    """The rain of some months. `centre` and `spread` describe the square root of each."""

    centre: np.ndarray
    spread: np.ndarray

    @classmethod
    def from_quantiles(cls, quantiles: np.ndarray) -> "Rain":
        """Read from the top two: exact, or within 2.5 points if the chance of rain is under 10%."""
        roots = np.sqrt(quantiles[:, -2:])
        # A quantile of 0 mm says only that rain starts above it, so take half a step up.
        scores = ndtri(QUANTILES[-2:] + (roots == 0) * QUANTILES[0] / 2)
        spread = (np.diff(roots) / np.diff(scores))[:, 0].clip(min=TINY)
        return cls(roots[:, 1] - spread * scores[:, 1], spread)

    def quantiles(self, levels: np.ndarray = QUANTILES) -> np.ndarray:
        """The amounts at some levels, by month and level."""
        return (self.centre[:, None] + self.spread[:, None] * ndtri(levels)).clip(min=0) ** 2

    def chance_over(self, amounts: np.ndarray) -> np.ndarray:
        """The chance of more rain than each amount, by month and amount."""
        return ndtr((self.centre[:, None] - np.sqrt(amounts)) / self.spread[:, None])

    def mean(self) -> np.ndarray:
        """The expected amount."""
        score = self.centre / self.spread
        return ndtr(score) * self.spread**2 * (1 + score**2 + score * _mills(score))

    def anomalies(self, rain: np.ndarray) -> np.ndarray:
        """Standard scores. A dry month gets the mean of all the scores that give no rain."""
        score = (np.sqrt(rain) - self.centre) / self.spread
        return np.where(rain == 0, -_mills(-self.centre / self.spread), score)

    def information(self) -> np.ndarray:
        """How much a month tells of its centre: 1 if it is never dry, 0 if it always is."""
        dry = -self.centre / self.spread
        return 1 - ndtr(dry) * (1 - _mills(dry) * (_mills(dry) + dry))


def fit_climate(rain: np.ndarray, waves: np.ndarray) -> Rain:
    """The smooth climatology for every row of `waves`, fitted to `rain` for the first rows.

    The centre and the log of the spread are sums of waves, fitted in turn by penalised Newton
    steps. The centre's penalty is set by the evidence (MacKay 1992), so that a monsoon keeps
    its sharp onset and a flat climate is not given one by noise.
    """
    known = np.flatnonzero(np.isfinite(rain))
    unit = max(rain[known].mean(), TINY)
    rain, terms = rain[known] / unit, waves[known]
    dry, roughness, smoothing = rain == 0, ORDER**4.0, 0.3
    centre = np.linalg.solve(terms.T @ terms + np.diag(0.01 * roughness), terms.T @ np.sqrt(rain))
    spread = np.where(ORDER == 0, np.log(np.std(np.sqrt(rain) - terms @ centre) + 0.01), 0)
    for _ in range(ROUNDS):
        fit = Rain(terms @ centre, np.exp(terms @ spread))
        score, penalty = fit.anomalies(rain), smoothing * roughness + 1e-6
        weight = np.where(dry, score * (score + fit.centre / fit.spread), 1) / fit.spread**2
        covariance = np.linalg.inv(terms.T * weight @ terms + np.diag(penalty))
        centre = centre + covariance @ (terms.T @ (score / fit.spread) - penalty * centre)
        smoothing = (1 - penalty * covariance.diagonal())[1:].sum() / (roughness @ centre**2 + 0.2)

        fit = Rain(terms @ centre, fit.spread)
        score = fit.anomalies(rain)
        slope = np.where(dry, -score * fit.centre / fit.spread, score**2 - 1)
        curvature = terms.T * np.where(dry, 0.7, 2) @ terms + np.diag(SPREAD_PENALTY)
        step = np.linalg.solve(curvature, terms.T @ slope - SPREAD_PENALTY * spread)
        spread = spread + step.clip(-0.5, 0.5)
    return Rain(waves @ centre * np.sqrt(unit), np.exp(waves @ spread) * np.sqrt(unit))


def _mills(score: np.ndarray) -> np.ndarray:
    """The normal density over its integral, in logs because both vanish in the lower tail."""
    score = score.clip(-1e3, 1e3)
    return np.exp(-(score**2) / 2 - log_ndtr(score)) / np.sqrt(2 * np.pi)
