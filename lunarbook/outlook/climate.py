"""The smooth climatology: the centre and the log of the spread, each a sum of annual waves."""

from dataclasses import dataclass

import numpy as np

from lunarbook.outlook.distribution import TINY, Rain

HARMONICS = 6
ORDER = np.arange(1, 2 * HARMONICS + 2) // 2  # the harmonic in each column of `seasons.waves`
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
