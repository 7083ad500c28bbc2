"""Swap faster code into a Keras model, wherever it computes what the stock code does."""

from __future__ import annotations  # the manual imports this with a stand-in for TensorFlow

from functools import partial
from typing import Any

from lunarbook.networks import cells
from lunarbook.networks.backend import keras, tf
from lunarbook.networks.block_lstm import block_lstm
from lunarbook.networks.cells import Cell, Tensors
from lunarbook.networks.layer import Layer


def fuse(model: keras.Model, pad_to: int | None) -> None:
    """Speed up the model's stock LSTM and GRU layers and its Adam optimiser, in place.

    In training, a layer that compiles pads its batch to a multiple of `pad_to`, so that it compiles
    once. With None, the caller pads and compiles the whole step.
    """
    for layer in model._flatten_layers():
        if type(layer) in (keras.layers.LSTM, keras.layers.GRU) and _suits_our_cells(layer):
            layer.call = partial(_recurrent_call, layer, pad_to)
    optimizer = model.optimizer
    is_adam = type(optimizer) in (keras.optimizers.Adam, keras.optimizers.AdamW)
    all_float32 = all(weight.dtype == "float32" for weight in model.trainable_weights)
    if is_adam and all_float32 and not optimizer.amsgrad:
        optimizer._backend_update_step = partial(_adam_update, optimizer)


def _suits_our_cells(layer: keras.layers.RNN) -> bool:
    return (
        layer.activation is keras.activations.tanh
        and layer.recurrent_activation is keras.activations.sigmoid
        and layer.use_bias
        and layer.compute_dtype == "float32"
        and not (layer.recurrent_dropout or layer.return_state)
    )


def _recurrent_call(
    layer: keras.layers.RNN,
    pad_to: int | None,
    sequences: tf.Tensor,
    initial_state: Any = None,
    mask: tf.Tensor | None = None,
    training: bool = False,
) -> tf.Tensor:
    """What the layer's own `call` returns."""
    if mask is not None or initial_state is not None or sequences.shape[1] is None:
        return type(layer).call(layer, sequences, initial_state, mask, training)
    if training and layer.dropout:
        sequences *= layer.cell.get_dropout_mask(sequences[:, 0])[:, None]  # for every step
        layer.cell.reset_dropout_mask()
    if layer.go_backwards:
        sequences = tf.reverse(sequences, [1])
    cell, weights = _cell_and_weights(layer)
    ours = Layer(cell, layer.return_sequences)
    if training and pad_to is None:
        return ours(sequences, weights, compiled=True)
    if cell is cells.LSTM:
        return block_lstm(sequences, weights, layer.return_sequences)
    if not training:  # forecasts are too few to be worth compiling for
        return ours(sequences, weights, compiled=False)
    count = tf.shape(sequences)[0]
    padded = tf.pad(sequences, [[0, -count % pad_to], [0, 0], [0, 0]])
    outputs = ours(padded, weights, compiled=True)
    return tf.split(outputs, [count, -1])[0]


def _cell_and_weights(layer: keras.layers.RNN) -> tuple[Cell, Tensors]:
    """The weights are W and b, and then the cell's own."""
    kernel, recurrent, bias = map(tf.convert_to_tensor, layer.cell.weights)
    if isinstance(layer, keras.layers.LSTM):
        return cells.LSTM, (kernel, bias, recurrent)
    if not layer.reset_after:
        return cells.GRU, (kernel, bias, recurrent)
    return cells.GRU_RESET_AFTER, (kernel, bias[0], recurrent, bias[1])


def _adam_update(
    adam: keras.optimizers.Adam, gradients: list, variables: list, learning_rate: tf.Tensor
) -> None:
    """Adam's update, as one op for each variable instead of twenty."""
    count = tf.cast(adam.iterations + 1, tf.float32)
    beta_1, beta_2 = tf.cast(adam.beta_1, tf.float32), tf.cast(adam.beta_2, tf.float32)
    settings = {
        "lr": tf.cast(tf.convert_to_tensor(learning_rate), tf.float32),
        "beta1": beta_1,
        "beta2": beta_2,
        "beta1_power": beta_1**count,
        "beta2_power": beta_2**count,
        "epsilon": tf.cast(adam.epsilon, tf.float32),
    }
    for gradient, variable in zip(gradients, variables, strict=True):
        position = adam._get_variable_index(variable)
        tf.raw_ops.ResourceApplyAdam(
            var=variable.value.handle,
            m=adam._momentums[position].value.handle,
            v=adam._velocities[position].value.handle,
            grad=tf.convert_to_tensor(gradient),
            **settings,
        )
