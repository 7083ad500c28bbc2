"""A function of tensors as a TensorFlow graph that takes and returns arrays."""

from collections.abc import Callable

import numpy as np

from lunarbook.networks.backend import tf

# A branch or an inner `tf.function` is handed to another thread, so one alone would wait for ever.
WAITING_OPS = ("If", "Case", "PartitionedCall")


class Traced:
    """The graph of `function`, for arguments like `specs`, run on the processor."""

    def __init__(self, function: Callable, *specs: tf.TensorSpec) -> None:
        # These ops take microseconds, so the default executor's hand-offs between threads show.
        self._trace(function, specs, "SINGLE_THREADED_EXECUTOR")
        if any(op.endswith(WAITING_OPS) for op in self.ops):
            self._trace(function, specs, "")

    def _trace(self, function: Callable, specs: tuple[tf.TensorSpec, ...], executor: str) -> None:
        self._executor = executor
        with tf.device("CPU"), tf.experimental.function_executor_type(executor):
            self._graph = tf.function(function, autograph=False).get_concrete_function(*specs)
        definition = self._graph.graph.as_graph_def()
        bodies = [definition.node, *(inner.node_def for inner in definition.library.function)]
        self.ops = {node.op for body in bodies for node in body}
        self.variables = self._graph.variables

    def __call__(self, *arrays: np.ndarray) -> np.ndarray:
        with tf.device("CPU"), tf.experimental.function_executor_type(self._executor):
            return np.asarray(self._graph(*map(tf.constant, arrays)))
