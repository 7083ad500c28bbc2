"""A Keras model's own training step, repeated in one traced loop."""

from collections.abc import Callable
from functools import cached_property, partial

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
        self.model = keras_model(network)
        self._windows = tf.TensorSpec([None, network.lags, network.features])
        self._targets = tf.TensorSpec([None])
        _check_faithful(network.name, self.model)
        fuse(self.model)
        # A loop cannot make variables, so those of the optimiser and the metrics are made first.
        if network.build is None:
            self.model.optimizer.build(self.model.trainable_variables)
            step = self._squared_error_step
        else:
            self.model._symbolic_build(data_batch=(self._windows, self._targets))
            step = self._models_own_step
        positions = tf.TensorSpec([None], tf.int32)
        self._descend = Traced(
            partial(_descend, step), self._windows, self._targets, positions, positions
        )
        if any(op.startswith(UNSEEDED_OPS) for op in self._descend.ops):
            raise LunarbookError(
                f"{network.name} draws from tf.random, which no seed repeats. Use keras.random."
            )
        # Besides the model's own variables, a step changes the optimiser's and the metrics'.
        own = {id(variable.value) for variable in self.model.variables}
        changed = [*self._descend.variables, *(one.value for one in self.model.optimizer.variables)]
        self._fresh = {one.ref(): one.numpy() for one in changed if id(one) not in own}

    def restart(self, values: list[np.ndarray]) -> None:
        """Begin a fit from these values of the model's variables, forgetting the fit before."""
        for reference, value in self._fresh.items():
            reference.deref().assign(value, read_value=False)
        for variable, value in zip(self.model.variables, values, strict=True):
            variable.value.assign(value, read_value=False)

    def run(self, windows: np.ndarray, targets: np.ndarray, shuffles: np.ndarray) -> np.ndarray:
        """Train for one epoch on each row of `shuffles`, and return each epoch's loss."""
        epochs, count = shuffles.shape
        sizes = np.diff([*range(0, count, self.batch_size), count])
        bounds = np.append(0, np.tile(sizes, epochs).cumsum()).astype(np.int32)
        losses = self._descend(windows, targets, shuffles.ravel(), bounds)
        return np.average(losses.reshape(epochs, -1), axis=1, weights=sizes)

    def evaluate(self, windows: np.ndarray, targets: np.ndarray) -> float:
        """The model's loss on these windows."""
        return float(self._evaluate(windows, targets))

    def predict(self, values: list[np.ndarray], windows: np.ndarray) -> np.ndarray:
        """One output for each window, from these values of the model's variables."""
        return self._predict(windows, *values)

    def _models_own_step(self, windows: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
        self.model.reset_metrics()
        return self.model.train_step((windows, targets)).get("loss", np.nan)

    def _squared_error_step(self, windows: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
        """The same for a model with no other loss, without the sixty ops of Keras's metrics."""
        weights = self.model.trainable_weights
        with tf.GradientTape() as tape:
            outputs = self.model(windows, training=True)
        errors = outputs - tf.expand_dims(targets, 1)
        d_outputs = errors * (2 / tf.cast(tf.size(errors), tf.float32))
        self.model.optimizer.apply(tape.gradient(outputs, weights, d_outputs), weights)
        return tf.reduce_mean(tf.square(errors))

    @cached_property
    def _evaluate(self) -> Traced:
        def evaluate(windows: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
            self.model.reset_metrics()
            return self.model.test_step((windows, targets))["loss"]

        return Traced(evaluate, self._windows, self._targets)

    @cached_property
    def _predict(self) -> Traced:
        variables = self.model.variables

        def predict(windows: tf.Tensor, *values: tf.Tensor) -> tf.Tensor:
            with keras.StatelessScope(list(zip(variables, values, strict=True))):
                return tf.reshape(self.model.predict_step((windows,)), [-1])

        return Traced(predict, self._windows, *(tf.TensorSpec(v.shape, v.dtype) for v in variables))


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
