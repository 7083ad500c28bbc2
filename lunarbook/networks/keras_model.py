"""A network as an ordinary Keras model."""

import numpy as np

from lunarbook.networks import backend  # noqa: F401  (quietens the import of Keras)
from lunarbook.networks.design import LEARNING_RATE, Network

import keras  # isort: skip


def keras_model(network: Network, weights: list[np.ndarray] | None = None) -> keras.Model:
    """The compiled model, holding `weights` or else the network's seeded first weights."""
    model = keras.Sequential([keras.Input((network.lags, network.features))], name=network.name)
    for below_top in reversed(range(network.layers)):
        if network.cell == "lstm":
            layer = keras.layers.LSTM(network.units, return_sequences=below_top > 0)
        else:
            # The original GRU, which resets the state before multiplying it.
            layer = keras.layers.GRU(
                network.units, return_sequences=below_top > 0, reset_after=False
            )
        if network.directions == 2:
            merge_mode = "concat" if network.merge == "concatenate" else "sum"
            layer = keras.layers.Bidirectional(layer, merge_mode=merge_mode)
        model.add(layer)
    model.add(keras.layers.Dense(1))
    model.set_weights(weights or network.first_weights())
    model.compile(keras.optimizers.Adam(LEARNING_RATE), loss="mse")
    return model
