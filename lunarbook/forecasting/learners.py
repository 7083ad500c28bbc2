"""A learner as a forecaster: it reads a window of months, and forecasts the next, in turn."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from lunarbook.errors import TooShortError
from lunarbook.forecasting.baselines import filled, usual_rain
from lunarbook.forecasting.fold import Fold, Forecaster
from lunarbook.forecasting.own import OwnModel, is_keras
from lunarbook.networks.design import VALIDATION_SHARE, Network
from lunarbook.networks.series import MinMax, windows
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


def recurrent(network: Network, fold: Fold, anomaly: bool = False) -> np.ndarray:
    """Train on the fold's training months, then forecast recursively from each of its origins."""
    return Fitted(network, fold, anomaly).forecast(fold.origins, fold.leads)


class Fitted:
    """A learner, fitted from fresh weights to the windows of a fold's training months.

    Its outputs count for `trust`. Only a network has `losses` and `weights`. One that `peeks`
    takes its minimum and range from all the months, as the paper does.
    """

    def __init__(self, network: Network, fold: Fold, anomaly: bool, peeks: bool = False) -> None:
        self.network, self.losses = network, np.empty(0)
        self.scaler = _by_season(fold) if anomaly else _by_extremes(fold, peeks)
        self.inputs = _inputs(network, fold, self.scaler)
        examples, targets = _examples(network.lags, fold, self.inputs)
        # A network that stops early holds out these same last windows by itself.
        kept = int(len(targets) * (1 - VALIDATION_SHARE)) if anomaly else len(targets)
        if isinstance(own := network.build, OwnModel):
            with own.running():
                builds_keras = _builds_keras(own, network.lags, network.features)
            with own.running(network.seed):
                if builds_keras:
                    output = self._train(examples, targets)
                else:
                    output = _fit_regressor(own, network, examples[:kept], targets[:kept])
            self._output = _guarded(own, output, examples)
        else:
            self._output = self._train(examples, targets)
        self.trust = _trust(self._output(examples[kept:]), targets[kept:]) if anomaly else 1

    def forecast(self, origins: np.ndarray, leads: int) -> np.ndarray:
        """Rain by origin and lead, each forecast fed back as the next month's first feature.

        Past each origin, the predictors keep the values that they had there.
        """
        lags, held = self.network.lags, self.network.predictors
        months = origins[:, None] + np.arange(1 - lags, leads + 1)
        paths, ahead = self.inputs[months], _in_months(self.scaler, months[:, lags:])
        if held:
            paths[:, lags:, -held:] = paths[:, lags - 1 : lags, -held:]
        no_rain = ahead.scale(np.zeros(leads))
        for lead in range(leads):
            output = self.trust * self._output(paths[:, lead : lead + lags])
            paths[:, lags + lead, 0] = np.maximum(output, no_rain[:, lead])
        return ahead.restore(paths[:, lags:, 0])

    def _train(self, examples: np.ndarray, targets: np.ndarray) -> Predict:
        from lunarbook.networks.training import train

        trained = train(self.network, examples, targets)
        self.losses, self.weights = trained.losses, trained.weights
        return trained.predict


def _by_extremes(fold: Fold, peeks: bool) -> MinMax:
    """For every month of the fold, a scaling by the training months' minimum and range."""
    extremes = MinMax.of(fold.rate if peeks else fold.rate[: fold.trained])
    months = len(fold.edges) - 1
    return MinMax(np.full(months, extremes.low), np.full(months, extremes.spread))


def _by_season(fold: Fold) -> MinMax:
    """For every month, a scaling by the normal and standard deviation at that time of year."""
    normal, variance = usual_rain(fold).moments()
    deviation = np.sqrt(variance) + DRY_SEASON_FLOOR * np.sqrt(variance[: fold.trained].mean())
    return MinMax(normal, ANOMALY_DEVIATIONS * deviation)


def _in_months(scaler: MinMax, months: np.ndarray | slice) -> MinMax:
    return MinMax(np.asarray(scaler.low)[months], np.asarray(scaler.spread)[months])


def _inputs(network: Network, fold: Fold, scaler: MinMax) -> np.ndarray:
    """A row for each month: its scaled rain, the season if asked for, then any predictors."""
    inputs, seen = np.zeros((len(fold.edges) - 1, network.features)), len(fold.rate)
    inputs[:seen, 0] = _in_months(scaler, slice(seen)).scale(filled(fold))
    if network.season:
        inputs[:-1, 1:3] = waves(fold.edges, 1)[1:, 1:]  # the date of the month that comes next
    if network.predictors:
        inputs[:seen, -network.predictors :] = fold.standard_predictors / SCORES_IN_RANGE
    return inputs


def _examples(lags: int, fold: Fold, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The training windows and their targets. A filled month may be an input, never a target."""
    rows = np.flatnonzero(np.isfinite(fold.rate[lags : fold.trained]))
    if len(rows) < 2:
        raise TooShortError(
            f"{lags} lags need more than {lags + 1} months to train on, and the first fit has "
            f"{fold.trained}. Use fewer lags or a longer record."
        )
    return windows(inputs, lags)[rows], inputs[rows + lags, 0]


def _trust(outputs: np.ndarray, targets: np.ndarray) -> float:
    """How far to follow a learner from the normal: the slope Σxy / (Σx² + var y), from 0 to 1.

    Even stopped early, a network echoes its random first weights. The second term is a standard
    normal prior on the slope, which leaves little trust where the held-out months say little.
    """
    evidence = outputs @ outputs + targets.var()
    return float(np.clip(outputs @ targets / evidence, 0, 1)) if evidence else 0


@cache
def _builds_keras(own: OwnModel, lags: int, features: int) -> bool:
    return is_keras(own(lags, features))


def _fit_regressor(
    own: OwnModel, network: Network, examples: np.ndarray, targets: np.ndarray
) -> Predict:
    """scikit-learn takes each window as one row: the oldest month's features come first."""
    model = own(network.lags, network.features)
    if not (hasattr(model, "fit") and hasattr(model, "predict")):
        raise own.fault(
            f"returned {type(model).__name__}. It must return a Keras model, or one with "
            "scikit-learn's fit and predict."
        )
    model.fit(_flat(examples), targets)
    return lambda batch: model.predict(_flat(batch))


def _flat(batch: np.ndarray) -> np.ndarray:
    return batch.reshape(len(batch), -1).copy()


def _guarded(own: OwnModel, predict: Predict, examples: np.ndarray) -> Predict:
    """A user's `predict`, held to one number for each window, from that window alone."""

    def checked(batch: np.ndarray) -> np.ndarray:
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

    # A batch of windows holds later months too, so one that mixes them must get them singly.
    together = checked(examples)
    if all(np.allclose(checked(examples[:n]), together[:n], atol=1e-5) for n in (1, 8)):
        return checked
    return lambda batch: np.concatenate([checked(window[None].copy()) for window in batch])
