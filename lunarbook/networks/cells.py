"""Keras's LSTM and GRU layers, forwards and backwards, in a form that XLA compiles to faster code.

`p = x W + b` is the inputs' part of every gate, with the shape (steps, windows, gates), and `U`
is the recurrent kernel. `d_a` is the gradient of the loss with respect to `a`. A forward pass
returns the last state, and the notes that its backward pass needs. The first note is always `h`,
the state before each step.
"""

from __future__ import annotations  # the manual imports this with a stand-in for TensorFlow

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from lunarbook.networks.backend import keras, tf

Tensors = Sequence[tf.Tensor]
Pass = tuple[Tensors, Tensors]  # a state, and notes


def use_our_cells(layer: keras.Layer) -> None:
    """Make a stock LSTM, or an original GRU, run on the code below if it has the usual settings."""
    is_original_gru = type(layer) is keras.layers.GRU and not layer.reset_after
    if (
        (type(layer) is keras.layers.LSTM or is_original_gru)
        and layer.activation is keras.activations.tanh
        and layer.recurrent_activation is keras.activations.sigmoid
        and layer.use_bias
        and layer.compute_dtype == "float32"
        and not (layer.dropout or layer.recurrent_dropout or layer.return_state)
    ):
        layer.call = partial(_call, layer)


def _call(
    layer: keras.layers.RNN,
    sequences: tf.Tensor,
    initial_state: Any = None,
    mask: tf.Tensor | None = None,
    training: bool = False,
) -> tf.Tensor:
    """What the layer's own `call` returns."""
    if mask is not None or initial_state is not None or sequences.shape[1] is None:
        return type(layer).call(layer, sequences, initial_state, mask, training)
    is_lstm = isinstance(layer, keras.layers.LSTM)
    forward, backward = (lstm_forward, lstm_backward) if is_lstm else (gru_forward, gru_backward)

    @tf.custom_gradient
    def over_steps(*arguments: tf.Tensor) -> tuple[tf.Tensor, Callable]:
        x, kernel, recurrent, bias = map(tf.stop_gradient, arguments)
        (last, *_), notes = forward(tf.tensordot(_swapped(x), kernel, axes=1) + bias, recurrent)

        def gradients(d_outputs: tf.Tensor) -> Tensors:
            d_p, d_recurrent = backward(d_outputs, notes, recurrent)
            d_x = _swapped(tf.tensordot(d_p, tf.transpose(kernel), axes=1))
            return d_x, _d_kernel(_swapped(x), d_p), d_recurrent, tf.reduce_sum(d_p, axis=[0, 1])

        h_before = notes[0]
        return tf.concat([h_before[1:], last[None]], axis=0), gradients

    if layer.go_backwards:
        sequences = tf.reverse(sequences, [1])
    outputs = over_steps(sequences, *map(tf.convert_to_tensor, layer.cell.weights))
    return _swapped(outputs) if layer.return_sequences else outputs[-1]


def lstm_forward(p: tf.Tensor, recurrent: tf.Tensor) -> Pass:
    """The LSTM, with its input, forget and output gates and its candidate `g`.

    i, f, g, o = sigmoid, sigmoid, tanh and sigmoid of the parts of p + h U
    c'         = f c + i g
    h'         = o tanh(c')
    """
    # sigmoid(z) = 1/2 + tanh(z/2)/2, so one tanh serves all four gates.
    scale = np.repeat([0.5, 0.5, 1, 0.5], recurrent.shape[0]).astype(np.float32)

    def step(h: tf.Tensor, c: tf.Tensor, p: tf.Tensor) -> Pass:
        gates = (1 - scale) + scale * tf.tanh(scale * (p + h @ recurrent))
        i, f, g, o = tf.split(gates, 4, axis=1)
        new_c = f * c + i * g
        tanh_c = tf.tanh(new_c)
        new_h = o * tanh_c
        return (new_h, new_c), (h, c, gates, tanh_c)

    zeros = _zero_state(p, recurrent)
    return _scan(step, (zeros, zeros), [p], notes=4)


def lstm_backward(d_outputs: tf.Tensor, notes: Tensors, recurrent: tf.Tensor) -> Tensors:
    h, *notes = notes
    transposed = tf.transpose(recurrent)

    def step(d_h: tf.Tensor, d_c: tf.Tensor, *noted: tf.Tensor) -> Pass:
        d_output, c, gates, tanh_c = noted
        i, f, g, o = tf.split(gates, 4, axis=1)
        d_h += d_output  # a state is both an output and the next step's input
        d_c += d_h * o * _tanh_slope(tanh_c)
        d_p_i = d_c * g * _sigmoid_slope(i)
        d_p_f = d_c * c * _sigmoid_slope(f)
        d_p_g = d_c * i * _tanh_slope(g)
        d_p_o = d_h * tanh_c * _sigmoid_slope(o)
        d_p = tf.concat([d_p_i, d_p_f, d_p_g, d_p_o], axis=1)
        return (d_p @ transposed, d_c * f), [d_p]

    zeros = _zero_state(h, recurrent)
    _, (d_p,) = _scan(step, (zeros, zeros), [d_outputs, *notes], notes=1, reverse=True)
    return d_p, _d_kernel(h, d_p)


def gru_forward(p: tf.Tensor, recurrent: tf.Tensor) -> Pass:
    """The original GRU.

    u, r = sigmoid(p_ur + h U_ur)           the update and reset gates
    c    = tanh(p_c + (r h) U_c)            the candidate
    h'   = c + u (h - c)
    """
    recurrent_ur, recurrent_c = _gates_and_candidate(recurrent)

    def step(h: tf.Tensor, p: tf.Tensor) -> Pass:
        p_ur, p_c = _gates_and_candidate(p)
        gates = _sigmoid(p_ur + h @ recurrent_ur)
        u, r = tf.split(gates, 2, axis=1)
        c = tf.tanh(p_c + (r * h) @ recurrent_c)
        new_h = c + u * (h - c)
        return [new_h], (h, gates, c)

    return _scan(step, [_zero_state(p, recurrent)], [p], notes=3)


def gru_backward(d_outputs: tf.Tensor, notes: Tensors, recurrent: tf.Tensor) -> Tensors:
    h, gates, _ = notes
    transposed_ur, transposed_c = map(tf.transpose, _gates_and_candidate(recurrent))

    def step(d_h: tf.Tensor, *noted: tf.Tensor) -> Pass:
        d_output, h, gates, c = noted
        u, r = tf.split(gates, 2, axis=1)
        d_h += d_output
        d_p_c = d_h * (1 - u) * _tanh_slope(c)
        d_rh = d_p_c @ transposed_c
        d_p_u = d_h * (h - c) * _sigmoid_slope(u)
        d_p_r = d_rh * h * _sigmoid_slope(r)
        d_p_ur = tf.concat([d_p_u, d_p_r], axis=1)
        return [d_h * u + d_rh * r + d_p_ur @ transposed_ur], (d_p_ur, d_p_c)

    zeros = _zero_state(h, recurrent)
    _, (d_p_ur, d_p_c) = _scan(step, [zeros], [d_outputs, *notes], notes=2, reverse=True)
    _, r = tf.split(gates, 2, axis=2)
    d_recurrent = tf.concat([_d_kernel(h, d_p_ur), _d_kernel(r * h, d_p_c)], axis=1)
    return tf.concat([d_p_ur, d_p_c], axis=2), d_recurrent


def _d_kernel(a: tf.Tensor, d_products: tf.Tensor) -> tf.Tensor:
    """For products = a W at every step and window, d_W = aᵀ d_products."""
    return tf.tensordot(a, d_products, axes=[[0, 1], [0, 1]])


def _scan(
    step: Callable, state: Tensors, sequences: Tensors, notes: int, reverse: bool = False
) -> Pass:
    """Repeat `state, noted = step(*state, *inputs)` over time, and stack each of the notes."""
    length = sequences[0].shape[0]

    def body(count: tf.Tensor, state: Tensors, stacks: list[tf.TensorArray]) -> tuple:
        time = length - 1 - count if reverse else count
        state, noted = step(*state, *(tf.gather(sequence, time) for sequence in sequences))
        stacks = [stack.write(time, one) for stack, one in zip(stacks, noted, strict=True)]
        return count + 1, list(state), stacks

    stacks = [tf.TensorArray(tf.float32, length) for _ in range(notes)]
    _, state, stacks = tf.while_loop(
        lambda count, *_: count < length, body, (0, list(state), stacks)
    )
    return state, [stack.stack() for stack in stacks]


def _swapped(sequences: tf.Tensor) -> tf.Tensor:
    """Keras puts the windows first, and the cells put the steps first."""
    return tf.transpose(sequences, [1, 0, 2])


def _zero_state(sequence: tf.Tensor, recurrent: tf.Tensor) -> tf.Tensor:
    return tf.zeros([tf.shape(sequence)[1], recurrent.shape[0]])


def _gates_and_candidate(parts: tf.Tensor) -> Tensors:
    units = parts.shape[1] // 3
    return tf.split(parts, [2 * units, units], axis=1)


def _sigmoid(z: tf.Tensor) -> tf.Tensor:
    return 0.5 + 0.5 * tf.tanh(0.5 * z)  # XLA's tanh is quicker than its exp


def _sigmoid_slope(output: tf.Tensor) -> tf.Tensor:
    return output * (1 - output)


def _tanh_slope(output: tf.Tensor) -> tf.Tensor:
    return 1 - output * output
