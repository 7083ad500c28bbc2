"""A Keras model's training step, repeated in one traced loop."""

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from lunarbook.errors import LunarbookError
from lunarbook.networks import steps
from lunarbook.networks.backend import keras, tf
from lunarbook.networks.batches import WIDTH_STEP, batch_sizes, blocks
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
        self._windows = tf.TensorSpec([None, network.lags, network.features])
        self._targets = tf.TensorSpec([None])
        self._descend = self._traced_descent(network)
        if any(op.startswith(UNSEEDED_OPS) for op in self._descend.ops):
            raise LunarbookError(
                f"{network.name} draws from tf.random, which no seed repeats. Use keras.random."
            )
        if network.patience:
            self.evaluate = Traced(partial(steps.evaluate, model), self._windows, self._targets)
        self._restart = _traced_restart(model, self._descend.variables)
        self._held: list[np.ndarray] | None = None

    def restart(self, values: list[np.ndarray]) -> None:
        """Give the model's variables these values, and forget all else of the fit before."""
        self._restart(*values)
        self._held = values

    def run(self, windows: np.ndarray, targets: np.ndarray, shuffles: np.ndarray) -> np.ndarray:
        """Train for one epoch on each row of `shuffles`, and return each epoch's loss."""
        self._held = None
        by_block = [
            self._descend(windows[rows], targets[rows], sizes)[sizes > 0]
            for rows, sizes in blocks(shuffles, self.batch_size)
        ]
        epochs, count = shuffles.shape
        losses = np.concatenate(by_block).reshape(epochs, -1)
        return np.average(losses, axis=1, weights=batch_sizes(count, self.batch_size))

    def predict(self, values: list[np.ndarray], windows: np.ndarray) -> np.ndarray:
        """One output for each window, from these values of the model's variables."""
        if values is not self._held:
            self.restart(values)
        return self._predict(windows)

    @cached_property
    def _predict(self) -> Traced:
        return Traced(partial(steps.predict, self.model), self._windows)

    def _traced_descent(self, network: Network) -> Traced:
        # To compile a whole step, its batch is padded. That would change the result of a layer
        # that draws random numbers or mixes windows, so it is done only for the paper's networks.
        compiled = network.build is None and not network.dropout
        fuse(self.model, pad_to=None if compiled else min(self.batch_size, WIDTH_STEP))
        # A loop cannot make variables, so those of the optimiser and the metrics are made first.
        if compiled:
            self.model.optimizer.build(self.model.trainable_variables)
            step = partial(steps.padded_step, self.model)
        else:
            self.model._symbolic_build(data_batch=(self._windows, self._targets))
            step = partial(steps.models_own_step, self.model)
        width = self.batch_size if self.batch_size <= WIDTH_STEP else None
        windows = tf.TensorSpec([None, width, network.lags, network.features])
        targets, sizes = tf.TensorSpec([None, width]), tf.TensorSpec([None], tf.int32)
        return Traced(partial(steps.descend, step), windows, targets, sizes, compiled=compiled)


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
