"""Train a network as Keras's `fit` would, only faster."""

import logging
import math
import threading
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from lunarbook.errors import LunarbookError, TooShortError
from lunarbook.networks.design import LEARNING_RATE, VALIDATION_SHARE, Network
from lunarbook.networks.keras_model import keras_model, seeded_draws
from lunarbook.networks.loop import Loop

WIDTH_STEP = 64  # a batch larger than all the windows is padded only to a multiple of this
MAX_BUILDS = 10
_one_at_a_time = threading.Lock()  # the fits of an architecture share one model's variables
log = logging.getLogger("lunarbook")


@dataclass(frozen=True)
class Trained:
    """A trained network: its weights as `keras_model` takes them, and its loss in each epoch.

    `validation_losses` is empty without `patience`.
    """

    network: Network
    weights: list[np.ndarray]
    losses: np.ndarray
    validation_losses: np.ndarray
    _values: list  # the weights, and the states of any random generators
    _shared: Network  # what names its loop

    def predict(self, windows: np.ndarray) -> np.ndarray:
        """One output for each window of shape (lags, features)."""
        with _one_at_a_time:
            loop = _loop_for(self._shared)
            loop.restart(self._values)
            return loop.predict(_checked(self.network, windows)).numpy()


def train(network: Network, windows: np.ndarray, targets: np.ndarray) -> Trained:
    """Fit the network from its seeded first weights, on shuffled batches of the windows.

    A window with a gap in it or in its target is left out. A fit that diverges is refused.
    """
    windows, targets = _checked(network, windows), np.asarray(targets, np.float32).ravel()
    if not 0 < len(windows) == len(targets):
        raise LunarbookError(f"There are {len(windows)} windows and {len(targets)} targets.")
    is_whole = np.isfinite(windows).all(axis=(1, 2)) & np.isfinite(targets)
    if not is_whole.any():
        raise LunarbookError("Every window or its target holds NaN or infinity. Fill the gaps.")
    if not is_whole.all():
        log.warning(f"Left out {np.sum(~is_whole)} of the {len(windows)} windows, which have gaps.")
        windows, targets = windows[is_whole], targets[is_whole]
    architecture = _architecture(network, len(windows))
    with _one_at_a_time:
        loop = _loop_for(architecture)
        model = loop.model
        if network.build is None:
            loop.restart(seeded_draws(model, network.seed))
            model.optimizer.learning_rate = float(network.learning_rate)
        else:
            loop.restart(_users_first_values(replace(architecture, seed=network.seed)))
        if network.patience is None:
            losses = loop.run(windows, targets, network.shuffles(len(windows)))
            validation_losses = np.empty(0)
            model.optimizer.finalize_variable_values(model.trainable_weights)  # if it averages them
        else:
            losses, validation_losses = _stop_early(loop, network, windows, targets)
        weights, values = model.get_weights(), loop.values()
    if any(np.isnan(weight).any() for weight in weights):
        raise LunarbookError(
            f"{network.name} diverged: its weights are NaN. Lower its learning rate."
        )
    return Trained(network, weights, losses, validation_losses, values, architecture)


def _stop_early(
    loop: Loop, network: Network, windows: np.ndarray, targets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Train as with Keras's `validation_split` and `EarlyStopping(restore_best_weights=True)`."""
    kept = math.floor(len(windows) * (1 - VALIDATION_SHARE))
    if not kept:
        raise TooShortError("Early stopping needs at least two windows. Use a longer record.")
    losses, validation_losses = [], []
    for epoch, order in enumerate(network.shuffles(kept)):
        losses.append(loop.run(windows, targets, order[None]).item())
        validation_losses.append(float(loop.evaluate(windows[kept:], targets[kept:])))
        best_epoch = np.argmin(np.nan_to_num(validation_losses, nan=np.inf))
        if epoch == best_epoch:
            best_values = loop.values()
        elif epoch - best_epoch == network.patience:
            break
    loop.restart(best_values)
    return np.array(losses), np.array(validation_losses)


def _checked(network: Network, windows: np.ndarray) -> np.ndarray:
    windows = np.asarray(windows, np.float32)
    if windows.shape[1:] != (network.lags, network.features):
        raise LunarbookError(
            f"{network.name} takes windows of {network.lags} lags by {network.features} features, "
            f"and these have the shape {windows.shape[1:]}."
        )
    return windows


def _architecture(network: Network, windows: int) -> Network:
    """The network without the settings that need no loop of their own."""
    build = network.build
    if build is None:  # a user's model may bring an optimiser, and a rate, of its own
        network = replace(network, learning_rate=LEARNING_RATE)
    elif not str(build.__module__).startswith("lunarbook."):
        build = partial(build)  # equal to no other, for what the function reads may have changed
    width = min(network.batch_size, math.ceil(windows / WIDTH_STEP) * WIDTH_STEP)
    stops = 1 if network.patience else None
    return replace(
        network, seed=0, epochs=None, steps=1, batch_size=width, patience=stops, build=build
    )


@lru_cache(maxsize=64)
def _loop_for(architecture: Network) -> Loop:
    return Loop(architecture)


@lru_cache(maxsize=64)
def _users_first_values(network: Network) -> list[np.ndarray]:
    """A user's initialisers can be anything, so the model is built again for each seed.

    Keras seeds its layers from Python's shared generator, on which a Dask worker's other threads
    may draw meanwhile. So the values count only once two builds in a row agree.
    """
    values: list[np.ndarray] = []
    for _ in range(MAX_BUILDS):
        before, values = values, [variable.numpy() for variable in keras_model(network).variables]
        if before and all(map(np.array_equal, before, values)):
            break
    return values
