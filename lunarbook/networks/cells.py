"""The LSTM and the GRU over a whole sequence, forwards and backwards, written for XLA to compile.

`p = x W + b` is the inputs' part of every gate, with the shape (steps, windows, gates), and `U`
is the recurrent kernel. `d_a` is the gradient of the loss with respect to `a`. A forward pass
returns the last state, and the notes that its backward pass needs. The first note is always `h`,
the state before each step.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from lunarbook.networks.backend import tf

Tensors = Sequence[tf.Tensor]
Pass = tuple[Tensors, Tensors]  # a state, and notes


class Cell(NamedTuple):
    """`forward(p, *weights)`, and `backward(d_outputs, notes, *weights)` for their gradients."""

    forward: Callable[..., Pass]
    backward: Callable[..., Tensors]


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
    return d_p, d_kernel(h, d_p)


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
    d_recurrent = tf.concat([d_kernel(h, d_p_ur), d_kernel(r * h, d_p_c)], axis=1)
    return tf.concat([d_p_ur, d_p_c], axis=2), d_recurrent


def reset_after_forward(p: tf.Tensor, recurrent: tf.Tensor, bias: tf.Tensor) -> Pass:
    """Keras's default GRU, which resets after the product.

    q    = h U + b_q
    u, r = sigmoid(p_ur + q_ur)
    c    = tanh(p_c + r q_c)
    h'   = c + u (h - c)
    """

    def step(h: tf.Tensor, p: tf.Tensor) -> Pass:
        p_ur, p_c = _gates_and_candidate(p)
        q_ur, q_c = _gates_and_candidate(h @ recurrent + bias)
        gates = _sigmoid(p_ur + q_ur)
        u, r = tf.split(gates, 2, axis=1)
        c = tf.tanh(p_c + r * q_c)
        new_h = c + u * (h - c)
        return [new_h], (h, gates, c, q_c)

    return _scan(step, [_zero_state(p, recurrent)], [p], notes=4)


def reset_after_backward(
    d_outputs: tf.Tensor, notes: Tensors, recurrent: tf.Tensor, bias: tf.Tensor
) -> Tensors:
    h, *_ = notes
    transposed = tf.transpose(recurrent)

    def step(d_h: tf.Tensor, *noted: tf.Tensor) -> Pass:
        d_output, h, gates, c, q_c = noted
        u, r = tf.split(gates, 2, axis=1)
        d_h += d_output
        d_p_c = d_h * (1 - u) * _tanh_slope(c)
        d_p_u = d_h * (h - c) * _sigmoid_slope(u)
        d_p_r = d_p_c * q_c * _sigmoid_slope(r)
        d_p = tf.concat([d_p_u, d_p_r, d_p_c], axis=1)
        d_q = tf.concat([d_p_u, d_p_r, d_p_c * r], axis=1)
        return [d_h * u + d_q @ transposed], (d_p, d_q)

    zeros = _zero_state(h, recurrent)
    _, (d_p, d_q) = _scan(step, [zeros], [d_outputs, *notes], notes=2, reverse=True)
    return d_p, d_kernel(h, d_q), tf.reduce_sum(d_q, axis=[0, 1])


LSTM = Cell(lstm_forward, lstm_backward)
GRU = Cell(gru_forward, gru_backward)
GRU_RESET_AFTER = Cell(reset_after_forward, reset_after_backward)


def d_kernel(a: tf.Tensor, d_products: tf.Tensor) -> tf.Tensor:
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
