"""LSTM and GRU layers on TensorFlow's fused kernels, with their gradients.

Sequences are time-major: steps, windows, features. `matrix` is Keras's kernel above its
recurrent kernel, so that one product [x, h] @ matrix serves both.
"""

from collections.abc import Callable

from lunarbook.networks.backend import tf


@tf.custom_gradient
def lstm(inputs: tf.Tensor, matrix: tf.Tensor, bias: tf.Tensor) -> tuple[tf.Tensor, Callable]:
    """Each step's output. TensorFlow's own gradient of this kernel has the wrong gate order."""
    units = bias.shape[0] // 4
    zeros = tf.zeros([tf.shape(inputs)[1], units])
    arguments = {"x": inputs, "w": matrix, "b": bias, "cs_prev": zeros, "h_prev": zeros}
    arguments |= dict.fromkeys(("wci", "wcf", "wco"), tf.zeros([units]))
    arguments |= {"seq_len_max": tf.constant(inputs.shape[0], tf.int64), "use_peephole": False}
    steps = tf.raw_ops.BlockLSTMV2(**arguments)

    def gradient(d_states: tf.Tensor) -> tuple[tf.Tensor, ...]:
        d = tf.raw_ops.BlockLSTMGradV2(
            **arguments, **steps._asdict(), cs_grad=tf.zeros_like(d_states), h_grad=d_states
        )
        return d.x_grad, d.w_grad, d.b_grad

    return steps.h, gradient


@tf.custom_gradient
def gru(inputs: tf.Tensor, matrix: tf.Tensor, bias: tf.Tensor) -> tuple[tf.Tensor, Callable]:
    """The fused GRU is one step long and has no registered gradient, so both loops are here."""
    # Keras orders the gates update, reset, candidate; the kernel wants reset before update.
    (w_u, w_r, w_c), (b_u, b_r, b_c) = tf.split(matrix, 3, 1), tf.split(bias, 3)
    weights = {"w_ru": tf.concat([w_r, w_u], 1), "b_ru": tf.concat([b_r, b_u], 0)}
    weights |= {"w_c": w_c, "b_c": b_c}
    states, steps = [tf.zeros([tf.shape(inputs)[1], b_c.shape[0]])], []
    for x in tf.unstack(inputs):
        r, u, c, state = tf.raw_ops.GRUBlockCell(x=x, h_prev=states[-1], **weights)
        steps.append({"x": x, "h_prev": states[-1], "r": r, "u": u, "c": c})
        states.append(state)

    def gradient(d_states: tf.Tensor) -> tuple[tf.Tensor, ...]:
        carried, rows = states[0], []
        for step, d_state in zip(steps[::-1], tf.unstack(d_states)[::-1], strict=True):
            d_x, carried, d_c, d_ru = tf.raw_ops.GRUBlockCellGrad(
                **step, **weights, d_h=d_state + carried
            )
            rows.append((step["x"], step["h_prev"], step["r"], d_x, d_c, d_ru))
        # One product over all the steps is faster than one for each.
        x, h, r, d_x, d_c, d_ru = (tf.concat(part, 0) for part in zip(*rows[::-1], strict=True))
        gates = tf.matmul(tf.concat([x, h], 1), d_ru, transpose_a=True)
        candidate = tf.matmul(tf.concat([x, h * r], 1), d_c, transpose_a=True)
        d_matrix = tf.concat([*tf.split(gates, 2, 1)[::-1], candidate], 1)
        d_bias = tf.concat([*tf.split(tf.reduce_sum(d_ru, 0), 2)[::-1], tf.reduce_sum(d_c, 0)], 0)
        return tf.reshape(d_x, tf.shape(inputs)), d_matrix, d_bias

    return tf.stack(states[1:]), gradient
