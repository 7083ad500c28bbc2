"""A Keras model's own `train_step`, repeated in one loop that TensorFlow's compiler, XLA, runs.

XLA compiles anew for each shape of batch, which costs as much as twenty fits. So an epoch's short
last batch is padded with windows that weigh nothing. Where padding would change the result, as
under batch normalisation, that one batch goes through the loop uncompiled.
"""

from __future__ import annotations  # the manual imports this with a stand-in for TensorFlow

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from lunarbook.errors import LunarbookError
from lunarbook.networks.backend import keras, tf
from lunarbook.networks.cells import use_our_cells
from lunarbook.networks.design import Network
from lunarbook.networks.keras_model import keras_model

WINDOWS_PER_CALL = 8192
# These keep their state inside TensorFlow, where a fit's seed cannot reach it.
UNSEEDED_OPS = ("Random", "TruncatedNormal", "Multinomial")


class Loop:
    """One architecture, compiled once. It then serves every seed and series, one fit at a time."""

    def __init__(self, network: Network) -> None:
        self.width = network.batch_size
        self.per_call = math.ceil(WINDOWS_PER_CALL / self.width)
        self.model = model = keras_model(network)
        for layer in _layers_in(model):
            use_our_cells(layer)
        if network.build is not None:
            _check_trainable(network, model)
        # A loop cannot make variables, so those of the optimiser and the metrics are made first.
        model.optimizer.build(model.trainable_variables)
        model.compute_metrics(None, tf.zeros(1), tf.zeros((1, 1)))
        self.pads = network.build is None or _ignores_padding(model, network)

        window = [network.lags, network.features]
        self.predict = _traced(partial(_predict, model), [None, *window])
        if network.patience:
            self.evaluate = _traced(partial(_loss, model, model.test_step), [None, *window], [None])
        self._trace_descent(window)
        _check_seeded(network.name, self._descend.graph)
        self.values = _traced(lambda: [tf.identity(one.value) for one in model.variables])
        self._restart = _traced_restart(model, self._descend.graph.variables)
        self._held: list | None = None

    def _trace_descent(self, window: list[int]) -> None:
        descend = partial(_descend, self.model)
        rows = [self.per_call, self.width]
        shapes = [rows + window, rows, rows] if self.pads else [rows + window, rows]
        self._descend = _traced(descend, [], *shapes, compiled=True)
        try:
            self._descend(0.0, *map(tf.zeros, shapes))  # compiles, and takes no step
        except (tf.errors.InvalidArgumentError, tf.errors.UnimplementedError):  # XLA refuses it
            self._descend = _traced(descend, [], *shapes)
        if not self.pads:
            self._short_step = _traced(descend, [], [1, None, *window], [1, None])

    def restart(self, values: list) -> None:
        """Give the model's variables these values, and forget all else of the fit before."""
        if values is not self._held:
            self._restart(*values)
        self._held = values

    def run(self, windows: np.ndarray, targets: np.ndarray, shuffles: np.ndarray) -> np.ndarray:
        """Train for one epoch on each row of `shuffles`, and return each epoch's loss."""
        self._held = None
        epochs, count = shuffles.shape
        sizes = np.diff([*range(0, count, self.width), count])
        rows = np.pad(shuffles, [(0, 0), (0, -count % self.width)]).reshape(epochs, -1, self.width)
        if self.pads:
            weights = np.tile(_weights(sizes, self.width), (epochs, 1))
            losses = self._steps(windows, targets, np.concatenate(rows), weights)
        else:
            losses = []
            full, left_over = divmod(count, self.width)
            for epoch in rows:
                losses += self._steps(windows, targets, epoch[:full])
                if left_over:
                    short = epoch[full:, :left_over]
                    losses += self._short_step(1.0, windows[short], targets[short]).numpy().tolist()
        return np.average(np.reshape(losses, (epochs, -1)), axis=1, weights=sizes)

    def _steps(
        self, windows: np.ndarray, targets: np.ndarray, rows: np.ndarray, *weights: np.ndarray
    ) -> list[float]:
        """Take a step on each row of windows' numbers, in calls that all have one shape."""
        losses: list[float] = []
        for start in range(0, len(rows), self.per_call):
            block = slice(start, start + self.per_call)
            parts = windows[rows[block]], targets[rows[block]], *(one[block] for one in weights)
            count = len(parts[0])
            found = self._descend(float(count), *(_padded(part, self.per_call) for part in parts))
            losses += found.numpy()[:count].tolist()
        return losses


def _traced(function: Callable, *shapes: list, compiled: bool = False) -> Any:
    """The function as a graph on the processor, for arguments of these shapes."""
    with tf.device("CPU"):
        traceable = tf.function(function, autograph=False, jit_compile=compiled)
        return traceable.get_concrete_function(*map(tf.TensorSpec, shapes))


def _traced_restart(model: keras.Model, used: Sequence[tf.Variable]) -> Callable:
    """Sets the model's variables, and puts all others that training uses back as they are now."""
    own = [variable.value for variable in model.variables]
    optimisers = [variable.value for variable in model.optimizer.variables]
    others = {one.ref() for one in (*used, *optimisers)} - {one.ref() for one in own}
    fresh = [(one.deref(), one.deref().numpy()) for one in others]

    @tf.function(autograph=False)
    def restart(*values: tf.Tensor) -> None:
        for variable, value in (*zip(own, values, strict=True), *fresh):
            variable.assign(value, read_value=False)

    return restart.get_concrete_function(*(tf.TensorSpec(one.shape, one.dtype) for one in own))


def _descend(model: keras.Model, count: tf.Tensor, *batches: tf.Tensor) -> tf.Tensor:
    """Take a step on each of the first `count` batches, and return their losses."""

    def step(number: tf.Tensor, losses: tf.TensorArray) -> tuple[tf.Tensor, tf.TensorArray]:
        batch = [tf.gather(part, number) for part in batches]
        return number + 1, losses.write(number, _loss(model, model.train_step, *batch))

    last = tf.cast(count, tf.int32)
    no_losses = tf.TensorArray(tf.float32, batches[0].shape[0], element_shape=())
    _, losses = tf.while_loop(lambda number, _: number < last, step, (0, no_losses))
    return losses.stack()


def _loss(model: keras.Model, step: Callable, *batch: tf.Tensor) -> tf.Tensor:
    model.reset_metrics()  # so that the loss is this batch's alone
    return tf.cast(tf.reduce_mean(step(batch).get("loss", np.nan)), tf.float32)


def _predict(model: keras.Model, windows: tf.Tensor) -> tf.Tensor:
    with keras.StatelessScope():  # a forecast must not change the next one
        return tf.reshape(model.predict_step((windows,)), [-1])


def _padded(batches: np.ndarray, count: int) -> tf.Tensor:
    padded = np.zeros((count, *batches.shape[1:]), np.float32)
    padded[: len(batches)] = batches
    return tf.constant(padded)


def _weights(sizes: np.ndarray, width: int) -> np.ndarray:
    """For batches padded to `width`, the weights that give the mean loss of their real windows."""
    is_real = np.arange(width) < sizes[:, None]
    return (is_real * width / sizes[:, None]).astype(np.float32)


def _ignores_padding(model: keras.Model, network: Network) -> bool:
    """Whether windows of no weight leave the model's loss and its state as they would be."""
    if type(model).train_step is not keras.Model.train_step:
        return False
    real, width = 3, 8
    windows = np.random.default_rng(0).random((width, network.lags, network.features), np.float32)
    windows[real:] *= 100  # so that any effect of theirs shows
    first = [variable.numpy() for variable in model.variables]

    def outcome(count: int, weights: tf.Tensor | None) -> np.ndarray:
        x, y = tf.constant(windows[:count]), tf.constant(windows[:count, 0, 0])
        loss = model.compute_loss(x, y, model(x, training=True), weights)
        state = [np.ravel(variable.numpy()) for variable in model.variables]
        for variable, value in zip(model.variables, first, strict=True):
            variable.assign(value)
        return np.hstack([loss, *state])

    padded = outcome(width, tf.constant(_weights(np.array([real]), width)[0]))
    return np.allclose(padded, outcome(real, None))


def _layers_in(model: keras.Model) -> list[keras.Layer]:
    """The model and all its layers, however deep they lie."""
    found = [model]
    for layer in found:
        for held in vars(layer).values():
            for one in held if isinstance(held, list) else [held]:
                if isinstance(one, keras.Layer) and one not in found:
                    found.append(one)
    return found


def _check_trainable(network: Network, model: keras.Model) -> None:
    """Refuse a model that gives no forecast, or would not end where Keras's `fit` ends."""
    outputs = model(tf.zeros((2, network.lags, network.features)))
    shapes = [tuple(output.shape) for output in keras.tree.flatten(outputs)]
    if shapes not in ([(2,)], [(2, 1)]):
        found = " and ".join(str(shape[1:]) for shape in shapes)
        cause = (
            f"must give one number for each window, but gives the shape {found}. "
            "End it with Dense(1), after a layer that returns no sequence"
        )
    elif not model.trainable_weights:
        cause = "has no weights to train"
    elif model.loss is None and type(model).__module__.startswith("keras."):
        cause = 'is compiled without a loss. Add loss="mse"'
    elif type(model).fit is not keras.Model.fit:
        cause = "has a `fit` of its own. Put the change in `train_step`"
    elif model.run_eagerly:
        cause = "is compiled with run_eagerly=True. Leave that out"
    elif any(getattr(layer, "stateful", False) for layer in _layers_in(model)):
        cause = "has a stateful layer, but windows are shuffled. Leave out stateful=True"
    else:
        return
    raise LunarbookError(f"{network.name} {cause}.")


def _check_seeded(name: str, graph: tf.Graph) -> None:
    functions = graph.as_graph_def().library.function
    if any(node.op.startswith(UNSEEDED_OPS) for one in functions for node in one.node_def):
        raise LunarbookError(
            f"{name} draws from tf.random, which no seed repeats. Use keras.random."
        )
