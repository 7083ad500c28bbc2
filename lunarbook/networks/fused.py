"""Swap faster kernels into a Keras model, wherever they compute what the stock code does."""

from functools import partial
from typing import Any

from lunarbook.networks import kernels
from lunarbook.networks.backend import keras, tf


def fuse(model: keras.Model) -> None:
    """Speed up the model's stock LSTM and GRU layers and its Adam optimiser, in place."""
    for layer in model._flatten_layers():
        if type(layer) in (keras.layers.LSTM, keras.layers.GRU) and _suits_a_kernel(layer):
            layer.call = partial(_call, layer)
    optimizer = model.optimizer
    if type(optimizer) in (keras.optimizers.Adam, keras.optimizers.AdamW) and not optimizer.amsgrad:
        optimizer.update_step = partial(_adam_step, optimizer)


def _suits_a_kernel(layer: keras.layers.RNN) -> bool:
    return (
        layer.activation is keras.activations.tanh
        and layer.recurrent_activation is keras.activations.sigmoid
        and layer.use_bias
        and layer.compute_dtype == "float32"
        and not (layer.recurrent_dropout or layer.return_state or layer.stateful)
        and not getattr(layer, "reset_after", False)
    )


def _call(
    layer: keras.layers.RNN,
    sequences: tf.Tensor,
    initial_state: Any = None,
    mask: tf.Tensor | None = None,
    training: bool = False,
) -> tf.Tensor:
    """What the layer's own `call` returns."""
    if initial_state is not None or mask is not None:
        return type(layer).call(layer, sequences, initial_state, mask, training)
    cell = layer.cell
    steps = tf.transpose(sequences, [1, 0, 2])
    if training and layer.dropout:
        steps *= cell.get_dropout_mask(steps[0])  # one mask serves every step
        cell.reset_dropout_mask()
    if layer.go_backwards:
        steps = tf.reverse(steps, [0])
    kernel = kernels.lstm if isinstance(layer, keras.layers.LSTM) else kernels.gru
    matrix = tf.concat([cell.kernel, cell.recurrent_kernel], 0)
    states = kernel(steps, matrix, tf.convert_to_tensor(cell.bias))
    return tf.transpose(states, [1, 0, 2]) if layer.return_sequences else states[-1]


def _adam_step(
    adam: keras.optimizers.Adam, gradient: tf.Tensor, variable: tf.Variable, rate: tf.Tensor
) -> None:
    """Adam's update of one variable, as one op instead of twenty."""
    if isinstance(gradient, tf.IndexedSlices) or variable.dtype != tf.float32:
        type(adam).update_step(adam, gradient, variable, rate)
        return
    position = adam._get_variable_index(variable)
    count = tf.cast(adam.iterations + 1, tf.float32)
    tf.raw_ops.ResourceApplyAdam(
        var=variable.handle,
        m=adam._momentums[position].value.handle,
        v=adam._velocities[position].value.handle,
        beta1_power=adam.beta_1**count,
        beta2_power=adam.beta_2**count,
        lr=tf.cast(rate, tf.float32),
        beta1=adam.beta_1,
        beta2=adam.beta_2,
        epsilon=adam.epsilon,
        grad=gradient,
    )
