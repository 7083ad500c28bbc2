"""Swap faster code into a Keras model, wherever it computes what the stock code does."""

from functools import partial
from typing import Any

from lunarbook.networks import kernels
from lunarbook.networks.backend import keras, tf


def fuse(model: keras.Model) -> None:
    """Speed up the model's stock LSTM and GRU layers and its Adam optimiser, in place."""
    for layer in model._flatten_layers():
        if type(layer) in (keras.layers.LSTM, keras.layers.GRU) and _suits_a_kernel(layer):
            layer.call = partial(_recurrent_call, layer)
    optimizer = model.optimizer
    is_adam = type(optimizer) in (keras.optimizers.Adam, keras.optimizers.AdamW)
    all_float32 = all(weight.dtype == "float32" for weight in model.trainable_weights)
    if is_adam and all_float32 and not optimizer.amsgrad:
        optimizer._backend_update_step = partial(_adam_update, optimizer)


def _suits_a_kernel(layer: keras.layers.RNN) -> bool:
    return (
        layer.activation is keras.activations.tanh
        and layer.recurrent_activation is keras.activations.sigmoid
        and layer.use_bias
        and layer.compute_dtype == "float32"
        and not (layer.recurrent_dropout or layer.return_state)
    )


def _recurrent_call(
    layer: keras.layers.RNN,
    sequences: tf.Tensor,
    initial_state: Any = None,
    mask: tf.Tensor | None = None,
    training: bool = False,
) -> tf.Tensor:
    """What the layer's own `call` returns."""
    if mask is not None or initial_state is not None or sequences.shape[1] is None:
        return type(layer).call(layer, sequences, initial_state, mask, training)
    cell = layer.cell
    steps = tf.transpose(sequences, [1, 0, 2])
    if training and layer.dropout:
        steps *= cell.get_dropout_mask(steps[0])  # one mask serves every step
        cell.reset_dropout_mask()
    if layer.go_backwards:
        steps = tf.reverse(steps, [0])
    if isinstance(layer, keras.layers.LSTM):
        kernel = kernels.lstm
    else:
        kernel = kernels.gru_reset_after if layer.reset_after else kernels.gru
    weights = map(tf.convert_to_tensor, (cell.kernel, cell.recurrent_kernel, cell.bias))
    outputs = kernel(steps, *weights)
    return tf.transpose(outputs, [1, 0, 2]) if layer.return_sequences else outputs[-1]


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
