"""Training as one traced loop, which serves every seed and series of a given architecture."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from lunarbook.networks.backend import tf
from lunarbook.networks.design import BATCH_SIZE, LEARNING_RATE, Network
from lunarbook.networks.fused import forward

BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-7  # the defaults of Keras's Adam


@dataclass(frozen=True)
class Trained:
    """A trained network, and its mean squared error during each epoch."""

    network: Network
    flat_weights: np.ndarray
    losses: np.ndarray

    @property
    def weights(self) -> list[np.ndarray]:
        """The weights, as `keras_model` takes them."""
        shapes = self.network.shapes()
        pieces = np.split(self.flat_weights, np.cumsum([math.prod(shape) for shape in shapes])[:-1])
        return [piece.reshape(shape) for piece, shape in zip(pieces, shapes, strict=True)]

    def predict(self, windows: np.ndarray) -> np.ndarray:
        """One output for each window of shape (lags, features)."""
        return _call(forward, self.network, self.flat_weights, _time_major(windows)).numpy()


def train(network: Network, windows: np.ndarray, targets: np.ndarray) -> Trained:
    """Fit by Adam on shuffled batches, as Keras's `fit` does."""
    shuffles = network.shuffles(len(windows))
    sizes = np.diff([*range(0, len(windows), BATCH_SIZE), len(windows)])
    bounds = np.append(0, np.tile(sizes, len(shuffles)).cumsum()).astype(np.int32)
    first = np.concatenate([weight.ravel() for weight in network.first_weights()])
    data = _time_major(windows), targets.astype(np.float32), shuffles.ravel(), bounds
    weights, losses = _call(_descend, network, first, *data)
    by_epoch = np.average(losses.numpy().reshape(len(shuffles), -1), axis=1, weights=sizes)
    return Trained(network, weights.numpy(), by_epoch)


def _descend(
    network: Network,
    first: tf.Tensor,
    windows: tf.Tensor,
    targets: tf.Tensor,
    order: tf.Tensor,
    bounds: tf.Tensor,
) -> tuple[tf.Tensor, tf.Tensor]:
    steps = tf.size(bounds) - 1
    count = tf.range(1, tf.cast(steps, tf.float32) + 1)
    rates = LEARNING_RATE * tf.sqrt(1 - BETA_2**count) / (1 - BETA_1**count)

    def adam(
        step: tf.Tensor, weights: tf.Tensor, mean: tf.Tensor, square: tf.Tensor, losses: tf.Tensor
    ) -> tuple[tf.Tensor, ...]:
        rows = order[bounds[step] : bounds[step + 1]]
        outputs = forward(network, weights, tf.gather(windows, rows, axis=1))
        errors = outputs - tf.gather(targets, rows)
        share = 1 / tf.cast(tf.size(rows), tf.float32)
        (gradient,) = tf.gradients(outputs, weights, grad_ys=errors * (2 * share))
        mean += (gradient - mean) * (1 - BETA_1)
        square += (tf.square(gradient) - square) * (1 - BETA_2)
        weights -= mean * rates[step] / (tf.sqrt(square) + EPSILON)
        loss = tf.reduce_sum(tf.square(errors)) * share
        return step + 1, weights, mean, square, losses.write(step, loss)

    zeros = tf.zeros_like(first)
    start = (0, first, zeros, zeros, tf.TensorArray(tf.float32, steps, element_shape=()))
    _, weights, _, _, losses = tf.while_loop(lambda step, *_: step < steps, adam, start)
    return weights, losses.stack()


def _call(function: Callable, network: Network, *arrays: np.ndarray) -> tf.Tensor:
    architecture = replace(network, seed=0, epochs=None, steps=0)
    # These ops take microseconds, so the default executor's hand-offs between threads show.
    with tf.device("CPU"), tf.experimental.function_executor_type("SINGLE_THREADED_EXECUTOR"):
        traced = _trace(function, architecture, tuple(array.dtype for array in arrays))
        return traced(*map(tf.constant, arrays))


@lru_cache(maxsize=64)
def _trace(function: Callable, network: Network, dtypes: tuple[np.dtype, ...]) -> Callable:
    size = sum(map(math.prod, network.shapes()))
    shapes = [[size], [network.lags, None, network.features], [None], [None], [None]]
    specs = map(tf.TensorSpec, shapes, dtypes)
    return tf.function(partial(function, network), autograph=False).get_concrete_function(*specs)


def _time_major(windows: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(windows.swapaxes(0, 1), np.float32)
