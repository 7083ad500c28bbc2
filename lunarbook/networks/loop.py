"""A Keras model's training step, repeated in one traced loop."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property, partial

import numpy as np

from lunarbook.errors import LunarbookError
from lunarbook.networks.backend import keras, tf
from lunarbook.networks.design import Network
from lunarbook.networks.fused import MOST_PADDING, fuse
from lunarbook.networks.keras_model import keras_model
from lunarbook.networks.tracing import Traced

# These keep their state inside TensorFlow, where a fit's seed cannot reach it.
UNSEEDED_OPS = ("Random", "TruncatedNormal", "Multinomial")
WINDOWS_PER_CALL = 8192


class Loop:
    """One architecture, traced once. It then serves every seed and series, one fit at a time."""

    def __init__(self, network: Network) -> None:
        self.batch_size = network.batch_size
        self.model = model = keras_model(network)
        _check_faithful(network.name, model)
        fuse(model, network.batch_size)
        # XLA needs batches of one size. Padding is harmless unless a layer draws or mixes windows.
        compiled = network.build is None and not network.dropout
        width = network.batch_size if network.batch_size <= MOST_PADDING else None
        shape = network.lags, network.features
        self._specs = windows, targets = tf.TensorSpec([None, *shape]), tf.TensorSpec([None])
        batches = (
            tf.TensorSpec([None, width, *shape]),
            tf.TensorSpec([None, width]),
            tf.TensorSpec([None], tf.int32),
        )
        # A loop cannot make variables, so those of the optimiser and the metrics are made first.
        if compiled:
            model.optimizer.build(model.trainable_variables)
            step = partial(_padded_step, model)
        else:
            model._symbolic_build(data_batch=(windows, targets))
            step = partial(_models_own_step, model)
        self._descend = Traced(partial(_descend, step), *batches, compiled=compiled)
        if any(op.startswith(UNSEEDED_OPS) for op in self._descend.ops):
            raise LunarbookError(
                f"{network.name} draws from tf.random, which no seed repeats. Use keras.random."
            )
        if network.patience:
            self.evaluate = Traced(partial(_evaluate, model), windows, targets)
        self._restart = _traced_restart(model, self._descend.variables)
        self._held: list[np.ndarray] | None = None

    def restart(self, values: list[np.ndarray]) -> None:
        """Give the model's variables these values, and forget all else of the fit before."""
        self._restart(*values)
        self._held = values

    def run(self, windows: np.ndarray, targets: np.ndarray, shuffles: np.ndarray) -> np.ndarray:
        """Train for one epoch on each row of `shuffles`, and return each epoch's loss."""
        self._held = None
        epochs, count = shuffles.shape
        sizes = np.diff([*range(0, count, self.batch_size), count])
        width = min(self.batch_size, count + -count % MOST_PADDING)
        rows = _padded(shuffles, len(sizes) * width).reshape(-1, width)
        all_sizes = np.tile(sizes, epochs).astype(np.int32)
        per_call = math.ceil(WINDOWS_PER_CALL / width)
        losses = []
        for start in range(0, len(rows), per_call):
            part = slice(start, start + per_call)
            batches = _padded(rows[part].T, per_call).T
            losses.extend(
                self._descend(
                    windows[batches], targets[batches], _padded(all_sizes[part], per_call)
                )
            )
        return np.average(np.reshape(losses[: len(rows)], (epochs, -1)), axis=1, weights=sizes)

    def predict(self, values: list[np.ndarray], windows: np.ndarray) -> np.ndarray:
        """One output for each window, from these values of the model's variables."""
        if values is not self._held:
            self.restart(values)
        return self._predict(windows)

    @cached_property
    def _predict(self) -> Traced:
        return Traced(partial(_predict, self.model), self._specs[0])


def _padded(array: np.ndarray, length: int) -> np.ndarray:
    padded = np.zeros((*array.shape[:-1], length), array.dtype)
    padded[..., : array.shape[-1]] = array
    return padded


def _descend(step: Callable, windows: tf.Tensor, targets: tf.Tensor, sizes: tf.Tensor) -> tf.Tensor:
    """Take a step on each batch that is not empty, and return the batches' losses."""

    def batch(number: tf.Tensor, losses: tf.TensorArray) -> tuple[tf.Tensor, tf.TensorArray]:
        loss = step(*(tf.gather(batches, number) for batches in (windows, targets, sizes)))
        return number + 1, losses.write(number, loss)

    count = tf.math.count_nonzero(sizes, dtype=tf.int32)
    no_losses = tf.TensorArray(tf.float32, tf.size(sizes), element_shape=())
    _, losses = tf.while_loop(lambda number, _: number < count, batch, (0, no_losses))
    return losses.stack()


def _models_own_step(
    model: keras.Model, windows: tf.Tensor, targets: tf.Tensor, size: tf.Tensor
) -> tf.Tensor:
    model.reset_metrics()  # so that the loss is this batch's alone
    loss = model.train_step((windows[:size], targets[:size])).get("loss", np.nan)
    return tf.cast(tf.reduce_mean(loss), tf.float32)


def _padded_step(
    model: keras.Model, windows: tf.Tensor, targets: tf.Tensor, size: tf.Tensor
) -> tf.Tensor:
    """The same step for the mean squared error, where only the first `size` windows count."""
    weights = model.trainable_weights
    with tf.GradientTape() as tape:
        outputs = model(windows, training=True)
    counts = tf.range(tf.size(targets)) < size
    errors = tf.where(counts[:, None], outputs - targets[:, None], 0)
    share = 1 / tf.cast(size, tf.float32)
    model.optimizer.apply(tape.gradient(outputs, weights, 2 * share * errors), weights)
    return share * tf.reduce_sum(tf.square(errors))


def _evaluate(model: keras.Model, windows: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
    model.reset_metrics()
    return model.test_step((windows, targets))["loss"]


def _predict(model: keras.Model, windows: tf.Tensor) -> tf.Tensor:
    with keras.StatelessScope():  # a forecast must not change the next one
        return tf.reshape(model.predict_step((windows,)), [-1])


def _traced_restart(model: keras.Model, used: Sequence[tf.Variable]) -> Traced:
    """Sets the model's variables, and puts all others that training uses back as they are now."""
    own = [variable.value for variable in model.variables]
    optimisers = [variable.value for variable in model.optimizer.variables]
    others = {id(variable): variable for variable in (*used, *optimisers)}
    for variable in own:
        others.pop(id(variable), None)
    fresh = [(variable, variable.numpy()) for variable in others.values()]

    def restart(*values: tf.Tensor) -> None:
        for variable, value in (*zip(own, values, strict=True), *fresh):
            variable.assign(value, read_value=False)

    return Traced(restart, *(tf.TensorSpec(variable.shape, variable.dtype) for variable in own))


def _check_faithful(name: str, model: keras.Model) -> None:
    """Refuse a model that would not end where Keras's `fit` ends."""
    if type(model).fit is not keras.Model.fit:
        cause = "has a `fit` of its own. Put the change in `train_step`"
    elif model.run_eagerly:
        cause = "is compiled with run_eagerly=True. Leave that out"
    elif any(getattr(layer, "stateful", False) for layer in model._flatten_layers()):
        cause = "has a stateful layer, but windows are shuffled. Leave out stateful=True"
    else:
        return
    raise LunarbookError(f"{name} cannot be trained: it {cause}.")
