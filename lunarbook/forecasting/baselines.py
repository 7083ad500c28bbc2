"""Forecasts that a network has to beat."""

import warnings

import numpy as np

from lunarbook.errors import LunarbookError
from lunarbook.forecasting.fold import Fold, Forecaster
from lunarbook.rain.climate import HARMONICS, Rain, fit_climate, waves

DECIMALS = 9  # so that a gauge that never saw rain has a normal of exactly 0
ORDERS = range(4)


def usual_rain(fold: Fold) -> Rain:
    """The smooth climatology of the training months, in mm a day, for every month of the fold."""
    season = waves(fold.edges, HARMONICS)
    return fit_climate(fold.rate[: fold.trained], season[: fold.trained]).rain(season)


def normals(fold: Fold) -> np.ndarray:
    """The mean of that climatology."""
    return usual_rain(fold).mean().round(DECIMALS)


def filled(fold: Fold) -> np.ndarray:
    """The fold's rates, with each gap set to the training months' smooth climatology."""
    return np.where(np.isnan(fold.rate), normals(fold)[: len(fold.rate)], fold.rate)


def mean(fold: Fold) -> np.ndarray:
    """The mean of the training months."""
    return np.full(fold.targets.shape, np.nanmean(fold.rate[: fold.trained]))


def seasonal_naive(fold: Fold) -> np.ndarray:
    """The latest month seen that lies nearest to a whole number of solar years earlier."""
    leads = np.arange(1, fold.leads + 1)
    years_back = np.ceil((leads - 0.5) / fold.per_year)  # the fewest that reach a month seen
    months_back = np.round(years_back * fold.per_year).astype(int)
    return filled(fold)[fold.targets - months_back]


def climatology(fold: Fold) -> np.ndarray:
    """The mean of the training months of the same name, which in Hijri drift over the seasons."""
    names = round(fold.per_year)
    past = filled(fold)[: fold.trained]
    by_name = np.array([past[name::names].mean() for name in range(names)])
    return by_name[fold.targets % names]


def harmonic(fold: Fold) -> np.ndarray:
    """The smooth annual cycle by date: the reference for all skill scores."""
    return normals(fold)[fold.targets]


def ets(fold: Fold) -> np.ndarray:
    """The smooth climatology, plus simple exponential smoothing of its anomalies."""
    from statsmodels.tsa.holtwinters import SimpleExpSmoothing

    normal = normals(fold)
    anomaly = filled(fold) - normal[: len(fold.rate)]
    start = {"initialization_method": "known", "initial_level": 0}
    with warnings.catch_warnings(action="ignore"):  # a weight of zero is a boundary, not a fault
        fitted = SimpleExpSmoothing(anomaly[: fold.trained], **start).fit()
        weight = fitted.params["smoothing_level"]
        level = SimpleExpSmoothing(anomaly, **start).fit(weight, optimized=False).level
    return normal[fold.targets] + level[fold.origins, None]


def arima(fold: Fold) -> np.ndarray:
    """The smooth climatology, plus an ARIMA(1,0,1) model of its anomalies."""
    from statsmodels.tsa.arima.model import ARIMA

    normal = normals(fold)
    anomaly = fold.rate - normal[: len(fold.rate)]
    if not np.nanstd(anomaly[: fold.trained]):
        return normal[fold.targets]
    model = ARIMA(anomaly[: fold.trained], order=(1, 0, 1), trend="n", concentrate_scale=True)
    with warnings.catch_warnings(action="ignore"):  # near white noise, the likelihood is flat
        fitted = model.fit(cov_type="none").apply(anomaly)
    next_month = fitted.predict(1, len(anomaly))[fold.origins]
    fading = fitted.arparams ** np.arange(fold.leads)  # past lead 1, only the AR term acts
    return normal[fold.targets] + np.outer(next_month, fading)


def sarima(
    fold: Fold, p: int = 1, d: int = 0, q: int = 0, P: int = 0, D: int = 1, Q: int = 1
) -> np.ndarray:
    """SARIMA(p,d,q)(P,D,Q) of the rain itself, whose season is a year of the calendar's months."""
    from statsmodels.tsa.statespace.sarimax import SARIMAX

    if not all(type(order) is int and order in ORDERS for order in (p, d, q, P, D, Q)):
        raise LunarbookError(f"Each order of sarima must be a whole number from 0 to {ORDERS[-1]}.")
    level = np.nanmean(fold.rate[: fold.trained])
    rain = fold.rate - level
    if not np.nanstd(rain[: fold.trained]):
        return mean(fold)
    orders = {"order": (p, d, q), "seasonal_order": (P, D, Q, round(fold.per_year))}
    with warnings.catch_warnings(action="ignore"):  # a steady season puts Q's weight on its bound
        weights = SARIMAX(rain[: fold.trained], **orders).fit(disp=False, return_params=True)
        filtered = SARIMAX(rain, **orders).filter(weights, return_ssm=True)
    # From the state a that is expected after each origin, lead h's forecast is Z Tʰ⁻¹ a.
    design, transition = filtered.design[0, :, 0], filtered.transition[:, :, 0]
    states, by_lead = filtered.predicted_state[:, fold.origins + 1], []
    for _ in range(fold.leads):
        by_lead.append(design @ states)
        states = transition @ states
    return level + np.column_stack(by_lead)


BASELINES: dict[str, Forecaster] = {
    "mean": mean,
    "seasonal-naive": seasonal_naive,
    "climatology": climatology,
    "harmonic": harmonic,
    "ets": ets,
    "arima": arima,
}
REFERENCE = "harmonic"
