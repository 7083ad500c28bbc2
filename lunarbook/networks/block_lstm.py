"""TensorFlow's own LSTM op. Outside a compiled loop it is as quick as ours, with no compiling."""

from collections.abc import Callable

from lunarbook.networks.backend import tf
from lunarbook.networks.cells import Tensors
from lunarbook.networks.layer import swapped


def block_lstm(inputs: tf.Tensor, weights: Tensors, return_sequences: bool) -> tf.Tensor:
    """What a `Layer` on our LSTM cell returns."""
    outputs = _over_steps(swapped(inputs), *weights)
    return swapped(outputs) if return_sequences else outputs[-1]


@tf.custom_gradient
def _over_steps(
    inputs: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor, recurrent: tf.Tensor
) -> tuple[tf.Tensor, Callable]:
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
        return d.x_grad, d_kernel, d.b_grad, d_recurrent

    return forward.h, gradient
