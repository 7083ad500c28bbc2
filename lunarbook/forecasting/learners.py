"""A learner as a forecaster: it reads a window of months, and forecasts the next, in turn."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, partial

import numpy as np

from lunarbook.errors import TooShortError
from lunarbook.forecasting.baselines import filled, usual_rain
from lunarbook.forecasting.fold import Fold, Forecaster
from lunarbook.forecasting.own import OwnModel, is_keras
from lunarbook.networks.design import VALIDATION_SHARE, Network
from lunarbook.networks.series import MinMax, recurse, windows
from lunarbook.rain.climate import waves
from lunarbook.rain.predictors import Predictors

Predict = Callable[[np.ndarray], np.ndarray]
SCORES_IN_RANGE = 6  # standard scores from -3 to 3 span about as much as scaled rain does
ANOMALY_DEVIATIONS = 3  # so many standard deviations from the normal are scaled to 1
DRY_SEASON_FLOOR = 0.25  # of the year's deviation, lest a shower in a dry month count as a flood


@dataclass(frozen=True)
class Member:
    """A forecaster. Its `method` is a learner that reads windows, or a function of a `Fold`."""

    name: str
    method: Network | Forecaster
    predictors: Predictors | None = None
    anomaly: bool = False

    @property
    def seed(self) -> int:
        return self.method.seed if isinstance(self.method, Network) else 0

    def __call__(self, fold: Fold) -> np.ndarray:
        if isinstance(self.method, Network):
            return recurrent(self.method, self.informed(fold), self.anomaly)
        return self.method(self.informed(fold))

    def informed(self, fold: Fold) -> Fold:
        """The fold, with what was known of the predictors as each of its months ended."""
        if self.predictors is None:
            return fold
        return replace(fold, predictors=self.predictors.by_month(fold.edges[: len(fold.rate) + 1]))


@dataclass(frozen=True)
class Fitted:
    """A fitted learner, whose outputs count for `trust`. Only a network has losses and weights."""

    output: Predict
    losses: np.ndarray = field(default_factory=lambda: np.empty(0))
    weights: list[np.ndarray] | None = None
    trust: float = 1

    def predict(self, batch: np.ndarray) -> np.ndarray:
        return self.trust * self.output(batch)


def recurrent(network: Network, fold: Fold, anomaly: bool = False) -> np.ndarray:
    """Train from fresh weights on the fold's training months, then forecast recursively.

    Past each origin, the predictors keep the values that they had there.
    """
    scaler = scaling(fold, anomaly)
    inputs = inputs_of(network, fold, scaler)
    fitted = fit(network, fold, inputs, anomaly)
    ahead, held = in_months(scaler, fold.targets), network.predictors
    return recurse(fitted.predict, inputs, ahead, fold.origins, network.lags, fold.leads, held)


def scaling(fold: Fold, anomaly: bool) -> MinMax:
    """For every month of the fold, the rain that is scaled to 0, and the step that is scaled to 1.

    They are the training months' minimum and range; or, for anomalies, the normal and three
    standard deviations at that time of year.
    """
    if not anomaly:
        extremes, months = MinMax.of(fold.rate[: fold.trained]), len(fold.edges) - 1
        return MinMax(np.full(months, extremes.low), np.full(months, extremes.spread))
    normal, variance = usual_rain(fold).moments()
    deviation = np.sqrt(variance) + DRY_SEASON_FLOOR * np.sqrt(variance[: fold.trained].mean())
    return MinMax(normal, ANOMALY_DEVIATIONS * deviation)


def in_months(scaler: MinMax, months: np.ndarray | slice) -> MinMax:
    """The scaling of some of a fold's months."""
    return MinMax(np.asarray(scaler.low)[months], np.asarray(scaler.spread)[months])


def inputs_of(network: Network, fold: Fold, scaler: MinMax) -> np.ndarray:
    """A row for each month: its scaled rain, the season if asked for, then any predictors."""
    inputs, seen = np.zeros((len(fold.edges) - 1, network.features)), len(fold.rate)
    inputs[:seen, 0] = in_months(scaler, slice(seen)).scale(filled(fold))
    if network.season:
        inputs[:-1, 1:3] = waves(fold.edges, 1)[1:, 1:]  # the date of the month that comes next
    if network.predictors:
        inputs[:seen, -network.predictors :] = fold.standard_predictors / SCORES_IN_RANGE
    return inputs


def fit(network: Network, fold: Fold, inputs: np.ndarray, anomaly: bool) -> Fitted:
    """The learner, fitted to the windows of the fold's training months."""
    # A filled month may be an input, but never a target.
    rows = np.flatnonzero(np.isfinite(fold.rate[network.lags : fold.trained]))
    if len(rows) < 2:
        raise TooShortError(
            f"{network.lags} lags need more than {network.lags + 1} months to train on, and the "
            f"first fit has {fold.trained}. Use fewer lags or a longer record."
        )
    examples, targets = windows(inputs, network.lags)[rows], inputs[rows + network.lags, 0]
    # A network that stops early holds out these same last windows by itself.
    kept = int(len(rows) * (1 - VALIDATION_SHARE)) if anomaly else len(rows)
    if isinstance(network.build, OwnModel):
        fitted = _fit_own(network.build, network, examples, targets, kept)
    else:
        fitted = _fit_keras(network, examples, targets)
    if not anomaly:
        return fitted
    return replace(fitted, trust=_trust(fitted.output(examples[kept:]), targets[kept:]))


def _trust(outputs: np.ndarray, targets: np.ndarray) -> float:
    """How far to follow a learner from the normal: the slope Σxy / (Σx² + var y), from 0 to 1.

    Even stopped early, a network echoes its random first weights. The second term is a standard
    normal prior on the slope, which leaves little trust where the held-out months say little.
    """
    evidence = outputs @ outputs + targets.var()
    return float(np.clip(outputs @ targets / evidence, 0, 1)) if evidence else 0


def _fit_keras(network: Network, examples: np.ndarray, targets: np.ndarray) -> Fitted:
    from lunarbook.networks.training import train

    trained = train(network, examples, targets)
    return Fitted(trained.predict, trained.losses, trained.weights)


def _fit_own(
    own: OwnModel, network: Network, examples: np.ndarray, targets: np.ndarray, kept: int
) -> Fitted:
    with own.running():
        builds_keras = _builds_keras(own, network.lags, network.features)
    with own.running(network.seed):
        if builds_keras:
            fitted = _fit_keras(network, examples, targets)
        else:
            fitted = _fit_regressor(own, network, examples[:kept], targets[:kept])
    output = partial(_checked, own, fitted.output)
    # A batch of windows holds later months too, so one that mixes them must get them singly.
    together = output(examples)
    if not all(np.allclose(output(examples[:n]), together[:n], atol=1e-5) for n in (1, 8)):
        output = partial(_singly, output)
    return replace(fitted, output=output)


@cache
def _builds_keras(own: OwnModel, lags: int, features: int) -> bool:
    return is_keras(own(lags, features))


def _fit_regressor(
    own: OwnModel, network: Network, examples: np.ndarray, targets: np.ndarray
) -> Fitted:
    """scikit-learn takes each window as one row: the oldest month's features come first."""
    model = own(network.lags, network.features)
    if not (hasattr(model, "fit") and hasattr(model, "predict")):
        raise own.fault(
            f"returned {type(model).__name__}. It must return a Keras model, or one with "
            "scikit-learn's fit and predict."
        )
    model.fit(_flat(examples), targets)
    return Fitted(lambda batch: model.predict(_flat(batch)))


def _flat(batch: np.ndarray) -> np.ndarray:
    return batch.reshape(len(batch), -1).copy()


def _checked(own: OwnModel, predict: Predict, batch: np.ndarray) -> np.ndarray:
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
