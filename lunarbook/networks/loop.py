"""A Keras model's training step, repeated in one traced loop."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from lunarbook.errors import LunarbookError
from lunarbook.networks.backend import keras, tf
from lunarbook.networks.design import Network
from lunarbook.networks.fused import fuse
from lunarbook.networks.keras_model import keras_model
from lunarbook.networks.tracing import Traced

# These keep their state inside TensorFlow, where a fit's seed cannot reach it.
UNSEEDED_OPS = ("Random", "TruncatedNormal", "Multinomial")


class Loop:
    """One architecture, traced once. It then serves every seed and series, one fit at a time."""

    def __init__(self, network: Network) -> None:
        self.batch_size = network.batch_size
        self.model = model = keras_model(network)
        _check_faithful(network.name, model)
        fuse(model)
        windows = tf.TensorSpec([None, network.lags, network.features])
        targets, positions = tf.TensorSpec([None]), tf.TensorSpec([None], tf.int32)
        # A loop cannot make variables, so those of the optimiser and the metrics are made first.
        if network.build is None:
            model.optimizer.build(model.trainable_variables)
            step = partial(_squared_error_step, model)
        else:
            model._symbolic_build(data_batch=(windows, targets))
            step = partial(_models_own_step, model)
        self._descend = Traced(partial(_descend, step), windows, targets, positions, positions)
        if any(op.startswith(UNSEEDED_OPS) for op in self._descend.ops):
            raise LunarbookError(
                f"{network.name} draws from tf.random, which no seed repeats. Use keras.random."
            )
        self._predict = Traced(partial(_predict, model), windows)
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
        bounds = np.append(0, np.tile(sizes, epochs).cumsum()).astype(np.int32)
        losses = self._descend(windows, targets, shuffles.ravel(), bounds)
        return np.average(losses.reshape(epochs, -1), axis=1, weights=sizes)

    def predict(self, values: list[np.ndarray], windows: np.ndarray) -> np.ndarray:
        """One output for each window, from these values of the model's variables."""
        if values is not self._held:
            self.restart(values)
        return self._predict(windows)


def _descend(
    step: Callable, windows: tf.Tensor, targets: tf.Tensor, order: tf.Tensor, bounds: tf.Tensor
) -> tf.Tensor:
    """Take a step on each batch of `order` between two `bounds`, and return the batches' losses."""

    def batch(number: tf.Tensor, losses: tf.TensorArray) -> tuple[tf.Tensor, tf.TensorArray]:
        rows = order[bounds[number] : bounds[number + 1]]
        loss = step(tf.gather(windows, rows), tf.gather(targets, rows))
        return number + 1, losses.write(number, loss)

    batches = tf.size(bounds) - 1
    no_losses = tf.TensorArray(tf.float32, batches, element_shape=())
    _, losses = tf.while_loop(lambda number, _: number < batches, batch, (0, no_losses))
    return losses.stack()


def _models_own_step(model: keras.Model, windows: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
    model.reset_metrics()  # so that the loss is this batch's alone
    loss = model.train_step((windows, targets)).get("loss", np.nan)
    return tf.cast(tf.reduce_mean(loss), tf.float32)


def _squared_error_step(model: keras.Model, windows: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
    """The same step for the paper's networks, without the sixty ops of Keras's metrics."""
    weights = model.trainable_weights
    with tf.GradientTape() as tape:
        outputs = model(windows, training=True)
    errors = outputs - tf.expand_dims(targets, 1)
    d_outputs = errors * (2 / tf.cast(tf.size(errors), tf.float32))
    model.optimizer.apply(tape.gradient(outputs, weights, d_outputs), weights)
    return tf.reduce_mean(tf.square(errors))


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
