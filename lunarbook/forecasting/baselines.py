"""Forecasts that a network has to beat."""

import warnings

import numpy as np

from lunarbook.forecasting.fold import Fold, Forecaster
from lunarbook.rain.calendars import YEAR_DAYS
from lunarbook.rain.seasons import seasonal_cycle

MONTH_NAMES = 12


def normals(fold: Fold) -> np.ndarray:
    """The harmonic climatology of the training months, for every month of the fold."""
    return seasonal_cycle(fold.rate[: fold.trained], fold.edges)


def filled(fold: Fold) -> np.ndarray:
    """The fold's rates, with each gap set to the training months' harmonic climatology."""
    return np.where(np.isnan(fold.rate), normals(fold)[: len(fold.rate)], fold.rate)


def mean(fold: Fold) -> np.ndarray:
    """The mean of the training months."""
    return np.full(fold.targets.shape, np.nanmean(fold.rate[: fold.trained]))


def seasonal_naive(fold: Fold) -> np.ndarray:
    """The latest month seen that lies nearest to a whole number of solar years earlier."""
    per_year = YEAR_DAYS / np.diff(fold.edges[: fold.trained + 1]).mean()
    years_back = np.ceil((np.arange(1, fold.leads + 1) - 0.5) / per_year)
    return filled(fold)[fold.targets - np.round(years_back * per_year).astype(int)]


def climatology(fold: Fold) -> np.ndarray:
    """The mean of the training months of the same name, which in Hijri drift over the seasons."""
    past = filled(fold)[: fold.trained]
    by_name = np.array([past[name::MONTH_NAMES].mean() for name in range(MONTH_NAMES)])
    return by_name[fold.targets % MONTH_NAMES]


def harmonic(fold: Fold) -> np.ndarray:
    """The smooth annual cycle by date: the reference for all skill scores."""
    return normals(fold)[fold.targets]


def ets(fold: Fold) -> np.ndarray:
    """The harmonic climatology, plus simple exponential smoothing of its anomalies."""
    from statsmodels.tsa.holtwinters import SimpleExpSmoothing

    normal = normals(fold)
    anomaly = filled(fold) - normal[: len(fold.rate)]
    start = {"initialization_method": "known", "initial_level": 0}
    with warnings.catch_warnings(action="ignore"):  # a weight of zero is a boundary, not a fault
        weight = SimpleExpSmoothing(anomaly[: fold.trained], **start).fit().params
        level = SimpleExpSmoothing(anomaly, **start).fit(weight["smoothing_level"], optimized=False)
    return normal[fold.targets] + level.level[fold.origins, None]


def arima(fold: Fold) -> np.ndarray:
    """The harmonic climatology, plus an ARIMA(1,0,1) model of its anomalies."""
    from statsmodels.tsa.arima.model import ARIMA

    normal = normals(fold)
    anomaly = fold.rate - normal[: len(fold.rate)]
    if not np.nanstd(anomaly[: fold.trained]):
        return normal[fold.targets]
    model = ARIMA(anomaly[: fold.trained], order=(1, 0, 1), trend="n", concentrate_scale=True)
    with warnings.catch_warnings(action="ignore"):  # near white noise, the likelihood is flat
        fitted = model.fit(cov_type="none").apply(anomaly)
    next_month = fitted.predict(1, len(anomaly))[fold.origins]
    return normal[fold.targets] + np.outer(next_month, fitted.arparams ** np.arange(fold.leads))


BASELINES: dict[str, Forecaster] = {
    "mean": mean,
    "seasonal-naive": seasonal_naive,
    "climatology": climatology,
    "harmonic": harmonic,
    "ets": ets,
    "arima": arima,
}
REFERENCE = "harmonic"
