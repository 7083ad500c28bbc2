"""A network as an ordinary Keras model. This is its only definition."""

import math
from collections.abc import Callable

import numpy as np

from lunarbook.errors import LunarbookError
from lunarbook.networks.backend import keras
from lunarbook.networks.design import DROPOUT_STREAM, WEIGHT_STREAM, Network


def keras_model(network: Network, weights: list[np.ndarray] | None = None) -> keras.Model:
    """The compiled model, holding `weights` or else the network's seeded first weights."""
    if network.build is None:
        model = _papers_model(network)
        for variable, value in zip(model.variables, seeded_draws(model, network.seed), strict=True):
            variable.assign(value)
    else:
        model = _users_model(network, network.build)
    if weights is not None:
        model.set_weights(weights)
    if not model.compiled:
        model.compile(_optimizer(network), loss="mse")
    return model


def _papers_model(network: Network) -> keras.Model:
    depth = network.depth if network.name.startswith("stacked") else 1
    layers = [keras.Input((network.lags, network.features))]
    for level in range(1, depth + 1):
        if network.name.endswith("lstm"):
            layer = keras.layers.LSTM(network.units, return_sequences=level < depth)
        else:
            # The original GRU, which resets the state before multiplying it.
            layer = keras.layers.GRU(
                network.units, return_sequences=level < depth, reset_after=False
            )
        if "bi" in network.name:
            merge_mode = "concat" if network.merge == "concatenate" else "sum"
            layer = keras.layers.Bidirectional(layer, merge_mode=merge_mode)
        layers.append(layer)
        if network.dropout:
            layers.append(keras.layers.Dropout(network.dropout))
    return keras.Sequential([*layers, keras.layers.Dense(1)], name=network.name)


def seeded_draws(model: keras.Model, seed: int) -> list[np.ndarray]:
    """First values for the variables of one of the paper's models.

    They follow Keras's default initialisers, but cost far less than building the model again.
    """
    random = np.random.default_rng([seed, WEIGHT_STREAM])
    dropout_random = np.random.default_rng([seed, DROPOUT_STREAM])
    values = []
    value: np.ndarray
    for variable in model.variables:
        shape = tuple(variable.shape)
        if variable.name == "kernel":  # Glorot's uniform draw
            value = random.uniform(-1, 1, shape) * math.sqrt(6 / sum(shape))
        elif variable.name == "recurrent_kernel":  # orthogonal rows
            q, r = np.linalg.qr(random.normal(size=shape[::-1]))
            value = (q * np.sign(r.diagonal())).T
        elif variable.name == "bias":
            value = np.zeros(shape)
            if "lstm_cell" in variable.path:
                _, forget_gate, _, _ = np.split(value, 4)
                forget_gate[:] = 1  # it starts open
        else:  # the state of a layer's generator of dropout masks
            value = dropout_random.integers(2**30, size=shape)
        values.append(value.astype(variable.dtype))
    return values


def _users_model(network: Network, build: Callable) -> keras.Model:
    precision = keras.config.dtype_policy()
    try:
        keras.utils.set_random_seed(int(network.seed))
        model = build(network.lags, network.features)
        if not isinstance(model, keras.Model):
            raise LunarbookError(f"{network.name} must return a Keras model, not {model!r}.")
        if not hasattr(model, "inputs"):  # without an `Input`, its first call makes its weights
            model(np.zeros((2, network.lags, network.features), np.float32))
    finally:
        keras.config.set_dtype_policy(precision)  # a change must not reach later models
    return model


def _optimizer(network: Network) -> keras.Optimizer:
    try:
        kind = type(keras.optimizers.get(network.optimizer))
    except ValueError as error:
        raise LunarbookError(
            f"Unknown optimizer {network.optimizer!r}. Use one of Keras's, such as adam, adamw, "
            "nadam, rmsprop or sgd."
        ) from error
    return kind(learning_rate=float(network.learning_rate))
