"""A learner as a forecaster: it reads a window of months, and forecasts the next, in turn."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from lunarbook.errors import TooShortError
from lunarbook.forecasting.baselines import filled
from lunarbook.forecasting.fold import Fold
from lunarbook.forecasting.own import OwnModel
from lunarbook.networks.design import Network
from lunarbook.networks.series import MinMax, recurse, windows
from lunarbook.rain.seasons import waves

Predict = Callable[[np.ndarray], np.ndarray]
SCORES_IN_RANGE = 6  # standard scores from -3 to 3 span about as much as scaled rain does


@dataclass(frozen=True)
class Fitted:
    """A fitted learner, with its loss in each epoch if it has epochs."""

    predict: Predict
    losses: np.ndarray


def recurrent(network: Network, fold: Fold) -> np.ndarray:
    """Train from fresh weights on the fold's training months, then forecast recursively.

    Past each origin, the predictors keep the values that they had there.
    """
    scaler = MinMax.of(fold.rate[: fold.trained])
    fitted, inputs = fit(network, fold, scaler)
    lags, held = network.lags, network.predictors
    return recurse(fitted.predict, inputs, scaler, fold.origins, lags, fold.leads, held)


def fit(network: Network, fold: Fold, scaler: MinMax) -> tuple[Fitted, np.ndarray]:
    """The fitted learner, and its inputs for every month of the fold."""
    inputs = _inputs(network, fold, scaler)
    # A filled month may be an input, but never a target.
    rows = np.flatnonzero(np.isfinite(fold.rate[network.lags : fold.trained]))
    if not len(rows):
        raise TooShortError(
            f"{network.lags} lags need more than {network.lags} months to train on, and the "
            f"first fit has {fold.trained}. Use fewer lags or a longer record."
        )
    examples, targets = windows(inputs, network.lags)[rows], inputs[rows + network.lags, 0]
    if isinstance(network.build, OwnModel):
        return _fit_own(network.build, network, examples, targets), inputs
    return _fit_keras(network, examples, targets), inputs


def _inputs(network: Network, fold: Fold, scaler: MinMax) -> np.ndarray:
    """A row for each month: its scaled rain, the season if asked for, then any predictors."""
    inputs, seen = np.zeros((len(fold.edges) - 1, network.features)), len(fold.rate)
    inputs[:seen, 0] = scaler.scale(filled(fold))
    if network.season:
        inputs[:-1, 1:3] = waves(fold.edges, 1)[1:, 1:]  # the date of the month that comes next
    if network.predictors:
        inputs[:seen, -network.predictors :] = fold.standard_predictors / SCORES_IN_RANGE
    return inputs


def _fit_keras(network: Network, examples: np.ndarray, targets: np.ndarray) -> Fitted:
    from lunarbook.networks.training import train

    trained = train(network, examples, targets)
    return Fitted(trained.predict, trained.losses)


def _fit_own(own: OwnModel, network: Network, examples: np.ndarray, targets: np.ndarray) -> Fitted:
    with own.running(network.seed):
        if _is_keras(own, network.lags, network.features):
            fitted = _fit_keras(network, examples, targets)
        else:
            fitted = _fit_regressor(own, network, examples, targets)
    predict = partial(_checked, own, fitted.predict)
    # A batch of windows holds later months too, so one that mixes them must get them singly.
    together = predict(examples)
    if not all(np.allclose(predict(examples[:n]), together[:n], atol=1e-5) for n in (1, 8)):
        predict = partial(_singly, predict)
    return Fitted(predict, fitted.losses)


@cache
def _is_keras(own: OwnModel, lags: int, features: int) -> bool:
    model = own(lags, features)
    return "keras" in sys.modules and isinstance(model, sys.modules["keras"].Model)


def _fit_regressor(
    own: OwnModel, network: Network, examples: np.ndarray, targets: np.ndarray
) -> Fitted:
    """scikit-learn takes each window as one row: the oldest month's features come first."""
    with own.running(network.seed):
        model = own(network.lags, network.features)
    if not (hasattr(model, "fit") and hasattr(model, "predict")):
        raise own.fault(
            f"returned {type(model).__name__}. It must return a Keras model, or one with "
            "scikit-learn's fit and predict."
        )
    model.fit(_flat(examples), targets)
    return Fitted(lambda batch: model.predict(_flat(batch)), losses=np.empty(0))


def _flat(batch: np.ndarray) -> np.ndarray:
    return batch.reshape(len(batch), -1).copy()


def _checked(own: OwnModel, predict: Callable[[np.ndarray], Any], batch: np.ndarray) -> np.ndarray:
    with own.running():
        outputs = np.asarray(predict(batch), float)
    if outputs.shape not in ((len(batch),), (len(batch), 1)):
        raise own.fault(
            f"predicted the shape {outputs.shape} for {len(batch)} windows. It must give one "
            "number for each."
        )
    if not np.isfinite(outputs).all():
        raise own.fault("predicted NaN or infinity. If it diverged, lower its learning rate.")
    return outputs.ravel()


def _singly(predict: Predict, batch: np.ndarray) -> np.ndarray:
    return np.concatenate([predict(window[None].copy()) for window in batch])
