"""The LSTM and the GRU over a whole sequence, in few ops, with their gradients.

Each takes the inputs (steps, windows, features) and a Keras cell's three weights, and returns
every step's output. `d_a` is the gradient of the loss with respect to `a`.
"""

from collections.abc import Callable
from typing import Any

from lunarbook.networks.backend import tf

Outputs = tuple[tf.Tensor, Callable]


@tf.custom_gradient
def lstm(inputs: tf.Tensor, kernel: tf.Tensor, recurrent: tf.Tensor, bias: tf.Tensor) -> Outputs:
    """TensorFlow fuses both passes, but its registered gradient has the wrong gate order."""
    steps, _, features = inputs.shape
    units = recurrent.shape[0]
    zeros = tf.zeros([tf.shape(inputs)[1], units])
    no_peepholes = dict.fromkeys(("wci", "wcf", "wco"), tf.zeros([units]))
    arguments = {
        "x": inputs,
        "w": tf.concat([kernel, recurrent], 0),
        "b": bias,
        "cs_prev": zeros,
        "h_prev": zeros,
        "seq_len_max": tf.constant(steps, tf.int64),
        "use_peephole": False,
        **no_peepholes,
    }
    forward = tf.raw_ops.BlockLSTMV2(**arguments)

    def gradient(d_outputs: tf.Tensor) -> tuple[tf.Tensor, ...]:
        d = tf.raw_ops.BlockLSTMGradV2(
            **arguments, **forward._asdict(), cs_grad=tf.zeros_like(d_outputs), h_grad=d_outputs
        )
        d_kernel, d_recurrent = tf.split(d.w_grad, [features, units])
        return d.x_grad, d_kernel, d_recurrent, d.b_grad

    return forward.h, gradient


@tf.custom_gradient
def gru(inputs: tf.Tensor, kernel: tf.Tensor, recurrent: tf.Tensor, bias: tf.Tensor) -> Outputs:
    """The original GRU. TensorFlow fuses one step of each pass, so both loops are here.

    r, u = sigmoid([x, h] W_ru + b_ru)      the reset and update gates
    c    = tanh([x, r h] W_c + b_c)         the candidate
    h'   = u h + (1 - u) c
    """
    features, units = kernel.shape[0], recurrent.shape[0]
    # Keras orders the gates update, reset, candidate; TensorFlow wants reset before update.
    w_u, w_r, w_c = tf.split(tf.concat([kernel, recurrent], 0), 3, axis=1)
    b_u, b_r, b_c = tf.split(bias, 3)
    w_ru, b_ru = tf.concat([w_r, w_u], 1), tf.concat([b_r, b_u], 0)
    weights = {"w_ru": w_ru, "b_ru": b_ru, "w_c": w_c, "b_c": b_c}

    h = tf.zeros([tf.shape(inputs)[1], units])
    steps, outputs = [], []
    for x in tf.unstack(inputs):
        r, u, c, new_h = tf.raw_ops.GRUBlockCell(x=x, h_prev=h, **weights)
        steps.append({"x": x, "h_prev": h, "r": r, "u": u, "c": c})
        outputs.append(new_h)
        h = new_h

    def gradient(d_outputs: tf.Tensor) -> tuple[tf.Tensor, ...]:
        # Back through time: a state is both an output and the next step's input.
        d_h = tf.zeros_like(h)
        d_steps: list[Any] = []
        for step, d_output in zip(reversed(steps), reversed(tf.unstack(d_outputs)), strict=True):
            d = tf.raw_ops.GRUBlockCellGrad(**step, **weights, d_h=d_output + d_h)
            d_h = d.d_h_prev
            d_steps.insert(0, d)

        # The steps share their weights, so they are joined as if they were more windows.
        x = tf.reshape(inputs, [-1, features])
        h_before = tf.concat([step["h_prev"] for step in steps], 0)
        r = tf.concat([step["r"] for step in steps], 0)
        d_gate_sums = tf.concat([d.d_r_bar_u_bar for d in d_steps], 0)
        d_candidate_sums = tf.concat([d.d_c_bar for d in d_steps], 0)
        d_ru = _d_weights(x, h_before, d_gate_sums)
        d_c = _d_weights(x, r * h_before, d_candidate_sums)

        d_r, d_u = tf.split(d_ru, 2, axis=1)
        d_kernel, d_recurrent, d_bias = tf.split(
            tf.concat([d_u, d_r, d_c], 1), [features, units, 1]
        )
        return tf.stack([d.d_x for d in d_steps]), d_kernel, d_recurrent, tf.squeeze(d_bias, 0)

    return tf.stack(outputs), gradient


def _d_weights(x: tf.Tensor, h: tf.Tensor, d_sums: tf.Tensor) -> tf.Tensor:
    """For sums = x W + h U + b, the rows d_W = xᵀ d_sums, d_U = hᵀ d_sums and d_b = Σ d_sums."""
    d_kernel = tf.matmul(x, d_sums, transpose_a=True)
    d_recurrent = tf.matmul(h, d_sums, transpose_a=True)
    return tf.concat([d_kernel, d_recurrent, tf.reduce_sum(d_sums, 0, keepdims=True)], 0)


@tf.custom_gradient
def gru_reset_after(
    inputs: tf.Tensor, kernel: tf.Tensor, recurrent: tf.Tensor, bias: tf.Tensor
) -> Outputs:
    """Keras's default GRU, which resets after the product. TensorFlow fuses no part of it.

    p, q = x W + b_p, h U + b_q             each with a part for u, r and c
    u, r = sigmoid(p_u + q_u), sigmoid(p_r + q_r)
    c    = tanh(p_c + r q_c)
    h'   = c + u (h - c)
    """
    b_p, b_q = tf.unstack(bias)
    x = tf.reshape(inputs, [-1, kernel.shape[0]])
    parts = tf.split(tf.nn.bias_add(x @ kernel, b_p), 3, axis=1)
    h = tf.zeros([tf.shape(inputs)[1], recurrent.shape[0]])
    steps, states = [], [h]
    for p_u, p_r, p_c in zip(*(tf.split(part, inputs.shape[0]) for part in parts), strict=True):
        q_u, q_r, q_c = tf.split(tf.nn.bias_add(h @ recurrent, b_q), 3, axis=1)
        u, r = tf.sigmoid(p_u + q_u), tf.sigmoid(p_r + q_r)
        c = tf.tanh(p_c + r * q_c)
        gap = h - c
        h = c + u * gap
        steps.append((u, r, c, q_c, gap))
        states.append(h)

    def gradient(d_outputs: tf.Tensor) -> tuple[tf.Tensor, ...]:
        d_h = tf.zeros_like(h)
        d_ps: list[tf.Tensor] = []
        d_qs: list[tf.Tensor] = []
        backwards = zip(reversed(steps), reversed(tf.unstack(d_outputs)), strict=True)
        for (u, r, c, q_c, gap), d_output in backwards:
            d_h += d_output
            d_kept = d_h * u
            # These three are taken before the activations.
            d_u = tf.raw_ops.SigmoidGrad(y=u, dy=d_h * gap)
            d_c = tf.raw_ops.TanhGrad(y=c, dy=d_h - d_kept)
            d_r = tf.raw_ops.SigmoidGrad(y=r, dy=d_c * q_c)
            d_ps.insert(0, tf.concat([d_u, d_r, d_c], 1))
            d_qs.insert(0, tf.concat([d_u, d_r, d_c * r], 1))
            d_h = d_kept + tf.matmul(d_qs[0], recurrent, transpose_b=True)

        d_p, d_q = tf.concat(d_ps, 0), tf.concat(d_qs, 0)
        d_inputs = tf.reshape(tf.matmul(d_p, kernel, transpose_b=True), tf.shape(inputs))
        d_kernel = tf.matmul(x, d_p, transpose_a=True)
        d_recurrent = tf.matmul(tf.concat(states[:-1], 0), d_q, transpose_a=True)
        d_bias = tf.stack([tf.reduce_sum(d_p, 0), tf.reduce_sum(d_q, 0)])
        return d_inputs, d_kernel, d_recurrent, d_bias

    return tf.stack(states[1:]), gradient
