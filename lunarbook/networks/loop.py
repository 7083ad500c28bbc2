"""A Keras model's own training step, repeated in one traced loop."""

from functools import cached_property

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
        self.model._symbolic_build(data_batch=(self._windows, self._targets))
        self._epochs = Traced(
            self._run_epochs, self._windows, self._targets, tf.TensorSpec([None, None], tf.int32)
        )
        if any(op.startswith(UNSEEDED_OPS) for op in self._epochs.ops):
            raise LunarbookError(
                f"{network.name} draws from tf.random, which no seed repeats. Use keras.random."
            )
        # Besides the model's own variables, a step changes the optimiser's and the metrics'.
        own = {id(variable.value) for variable in self.model.variables}
        changed = [*self._epochs.variables, *(one.value for one in self.model.optimizer.variables)]
        self._fresh = {one.ref(): one.numpy() for one in changed if id(one) not in own}

    def restart(self, values: list[np.ndarray]) -> None:
        """Begin a fit from these values of the model's variables, forgetting the fit before."""
        for reference, value in self._fresh.items():
            reference.deref().assign(value, read_value=False)
        for variable, value in zip(self.model.variables, values, strict=True):
            variable.value.assign(value, read_value=False)

    def run(self, windows: np.ndarray, targets: np.ndarray, shuffles: np.ndarray) -> np.ndarray:
        """Train for one epoch on each row of `shuffles`, and return each epoch's loss."""
        return self._epochs(windows, targets, shuffles)

    def evaluate(self, windows: np.ndarray, targets: np.ndarray) -> float:
        """The model's loss on these windows."""
        return float(self._evaluate(windows, targets))

    def predict(self, values: list[np.ndarray], windows: np.ndarray) -> np.ndarray:
        """One output for each window, from these values of the model's variables."""
        return self._predict(windows, *values)

    def _run_epochs(self, windows: tf.Tensor, targets: tf.Tensor, shuffles: tf.Tensor) -> tf.Tensor:
        def epoch(order: tf.Tensor) -> tf.Tensor:
            def batch(start: tf.Tensor, _: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
                end = start + self.batch_size
                rows = order[start:end]
                logs = self.model.train_step((tf.gather(windows, rows), tf.gather(targets, rows)))
                return end, logs.get("loss", np.nan)  # the mean of the epoch so far

            self.model.reset_metrics()
            _, loss = tf.while_loop(lambda start, _: start < tf.size(order), batch, (0, 0.0))
            return loss

        return tf.map_fn(epoch, shuffles, fn_output_signature=tf.TensorSpec([]))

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
