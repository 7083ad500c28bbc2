"""Swap faster code into a Keras model, wherever it computes what the stock code does."""

from collections.abc import Callable
from functools import partial
from typing import Any

from lunarbook.networks import cells
from lunarbook.networks.backend import keras, tf
from lunarbook.networks.cells import Cell, Tensors

MOST_PADDING = 64  # XLA compiles once for each shape, so batches are padded to a few sizes


def fuse(model: keras.Model, batch_size: int) -> None:
    """Speed up the model's stock LSTM and GRU layers and its Adam optimiser, in place."""
    for layer in model._flatten_layers():
        if type(layer) in (keras.layers.LSTM, keras.layers.GRU) and _suits_our_cells(layer):
            layer.call = partial(_recurrent_call, layer, min(batch_size, MOST_PADDING))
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
    multiple: int,
    sequences: tf.Tensor,
    initial_state: Any = None,
    mask: tf.Tensor | None = None,
    training: bool = False,
) -> tf.Tensor:
    """What the layer's own `call` returns."""
    if mask is not None or initial_state is not None or sequences.shape[1] is None:
        return type(layer).call(layer, sequences, initial_state, mask, training)
    steps = tf.transpose(sequences, [1, 0, 2])
    if training and layer.dropout:
        steps *= layer.cell.get_dropout_mask(steps[0])  # one mask serves every step
        layer.cell.reset_dropout_mask()
    if layer.go_backwards:
        steps = tf.reverse(steps, [0])
    cell, weights = _cell_and_weights(layer)
    if not training:  # a few forecasts take less time than compiling
        outputs = _differentiable(_forward, _backward, cell, steps, weights)
    elif steps.shape[1] is not None:
        outputs = _differentiable(_compiled_forward, _compiled_backward, cell, steps, weights)
    else:
        count = tf.shape(steps)[1]
        padded = tf.pad(steps, [[0, 0], [0, -count % multiple], [0, 0]])
        outputs = _differentiable(_compiled_forward, _compiled_backward, cell, padded, weights)
        outputs = outputs[:, :count]
    return tf.transpose(outputs, [1, 0, 2]) if layer.return_sequences else outputs[-1]


def _cell_and_weights(layer: keras.layers.RNN) -> tuple[Cell, Tensors]:
    """The weights are W and b, and then the cell's own."""
    kernel, recurrent, bias = map(tf.convert_to_tensor, layer.cell.weights)
    if isinstance(layer, keras.layers.LSTM):
        return cells.LSTM, (kernel, bias, recurrent)
    if not layer.reset_after:
        return cells.GRU, (kernel, bias, recurrent)
    return cells.GRU_RESET_AFTER, (kernel, bias[0], recurrent, bias[1])


def _differentiable(
    forward: Callable, backward: Callable, cell: Cell, steps: tf.Tensor, weights: Tensors
) -> tf.Tensor:
    @tf.custom_gradient
    def outputs_and_gradient(*arguments: tf.Tensor) -> tuple[tf.Tensor, Callable]:
        outputs, *notes = forward(cell, *map(tf.stop_gradient, arguments))
        return outputs, lambda d_outputs: backward(cell, d_outputs, notes, *arguments)

    return outputs_and_gradient(steps, *weights)


def _forward(
    cell: Cell, x: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor, *own: tf.Tensor
) -> Tensors:
    return cell.forward(tf.tensordot(x, kernel, axes=1) + bias, *own)


def _backward(
    cell: Cell,
    d_outputs: tf.Tensor,
    notes: Tensors,
    x: tf.Tensor,
    kernel: tf.Tensor,
    bias: tf.Tensor,
    *own: tf.Tensor,
) -> Tensors:
    d_p, *d_own = cell.backward(d_outputs, notes, *own)
    d_x = tf.tensordot(d_p, tf.transpose(kernel), axes=1)
    return d_x, cells.d_kernel(x, d_p), tf.reduce_sum(d_p, axis=[0, 1]), *d_own


_compiled_forward = tf.function(_forward, autograph=False, jit_compile=True)
_compiled_backward = tf.function(_backward, autograph=False, jit_compile=True)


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
