"""A recurrent layer on one of our cells: windows in, outputs out, and the gradient between."""

from collections.abc import Callable
from dataclasses import dataclass

from lunarbook.networks.backend import tf
from lunarbook.networks.cells import Cell, Pass, Tensors, d_kernel


@dataclass(frozen=True)
class Layer:
    """Inputs are (windows, steps, features). Weights are `W` and `b`, and then the cell's own."""

    cell: Cell
    return_sequences: bool

    def __call__(self, inputs: tf.Tensor, weights: Tensors, compiled: bool) -> tf.Tensor:
        """The outputs. If `compiled`, XLA compiles each pass, once for each shape."""
        forward, backward = COMPILED_PASSES if compiled else PASSES

        @tf.custom_gradient
        def with_gradient(*arguments: tf.Tensor) -> tuple[tf.Tensor, Callable]:
            outputs, notes = forward(self, *map(tf.stop_gradient, arguments))
            return outputs, lambda d_outputs: backward(self, d_outputs, notes, *arguments)

        return with_gradient(inputs, *weights)


def _forward(layer: Layer, inputs: tf.Tensor, *weights: tf.Tensor) -> Pass:
    kernel, bias, *own = weights
    p = tf.tensordot(swapped(inputs), kernel, axes=1) + bias
    (last, *_), notes = layer.cell.forward(p, *own)
    if not layer.return_sequences:
        return last, notes
    h_before = notes[0]
    return swapped(tf.concat([h_before[1:], last[None]], axis=0)), notes


def _backward(
    layer: Layer, d_outputs: tf.Tensor, notes: Tensors, inputs: tf.Tensor, *weights: tf.Tensor
) -> Tensors:
    kernel, _, *own = weights
    if not layer.return_sequences:
        earlier_steps = inputs.shape[1] - 1
        d_outputs = tf.pad(d_outputs[:, None], [[0, 0], [earlier_steps, 0], [0, 0]])
    d_p, *d_own = layer.cell.backward(swapped(d_outputs), notes, *own)
    d_inputs = swapped(tf.tensordot(d_p, tf.transpose(kernel), axes=1))
    d_bias = tf.reduce_sum(d_p, axis=[0, 1])
    return d_inputs, d_kernel(swapped(inputs), d_p), d_bias, *d_own


def swapped(sequences: tf.Tensor) -> tf.Tensor:
    """Keras puts the windows first, and the cells put the steps first."""
    return tf.transpose(sequences, [1, 0, 2])


PASSES = _forward, _backward
COMPILED_PASSES = [tf.function(one, autograph=False, jit_compile=True) for one in PASSES]
