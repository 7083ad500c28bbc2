"""A linear learner: ridge regression on three years of anomalies."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lunarbook.forecasting.baselines import normals
from lunarbook.forecasting.fold import Fold

LAG_YEARS = 3
PENALTIES = np.logspace(0, 6, 25)  # from almost none to no forecast but the climatology


def ridge(fold: Fold) -> np.ndarray:
    """The smooth climatology, plus a regression for each lead on the last 36 months' anomalies.

    A month with no total counts as normal among the inputs, and is never a target.
    """
    normal = normals(fold)
    anomaly = fold.rate - normal[: len(fold.rate)]
    inputs = _inputs(fold, anomaly)
    forecasts = normal[fold.targets]
    for lead in range(1, fold.leads + 1):
        targets = anomaly[lead : fold.trained]
        known = np.flatnonzero(np.isfinite(targets))
        if targets[known].any():
            weights = ridge_weights(inputs[known], targets[known])
            forecasts[:, lead - 1] += inputs[fold.origins] @ weights
    return forecasts


def ridge_weights(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """w = (X'X + λI)⁻¹ X'y, with the penalty λ under which `y` is most likely (MacKay 1992).

    With the eigenvalues e of X'X, and the noise at its best value, twice the log of that
    evidence is a constant, less n log(y'y - y'Xw), less the sum of log(1 + e / λ).
    """
    eigenvalues, axes = np.linalg.eigh(x.T @ x)
    pull = axes.T @ x.T @ y
    weights = pull / (eigenvalues + PENALTIES[:, None])  # a row for each penalty, along the axes
    misfit = len(y) * np.log(y @ y - weights @ pull)
    complexity = np.log1p(eigenvalues / PENALTIES[:, None]).sum(axis=1)
    return axes @ weights[np.argmin(misfit + complexity)]


def _inputs(fold: Fold, anomaly: np.ndarray) -> np.ndarray:
    """For each month, the standardised anomalies up to it, then its predictors."""
    lags = LAG_YEARS * round(fold.per_year)
    spread = np.nanstd(anomaly[: fold.trained]) or 1
    padded = np.append(np.zeros(lags - 1), np.nan_to_num(anomaly) / spread)
    lagged = sliding_window_view(padded, lags)
    predictors = fold.standard_predictors
    # One penalty serves all, so a few predictors are given the say of all the lags together.
    say = np.sqrt(lags / max(predictors.shape[1], 1))
    return np.hstack([lagged, say * predictors])
