"""A function of tensors as a TensorFlow graph that takes and returns arrays."""

from collections.abc import Callable

import numpy as np

from lunarbook.networks.backend import tf

# A branch or an inner `tf.function` is handed to another thread, so one alone would wait for ever.
WAITING_OPS = ("If", "Case", "PartitionedCall")
COMPILED = "_XlaMustCompile"


class Traced:
    """The graph of `function`, for arguments like `specs`, run on the processor.

    If `compiled`, XLA turns all of it into machine code, once for each shape of the arguments.
    """

    def __init__(self, function: Callable, *specs: tf.TensorSpec, compiled: bool = False) -> None:
        # These ops take microseconds, so the default executor's hand-offs between threads show.
        self._trace(function, specs, compiled, "SINGLE_THREADED_EXECUTOR")
        if any(op.endswith(WAITING_OPS) for op in self.ops):
            self._trace(function, specs, compiled, "")

    def _trace(
        self, function: Callable, specs: tuple[tf.TensorSpec, ...], compiled: bool, executor: str
    ) -> None:
        self._executor = executor
        traceable = tf.function(function, autograph=False, jit_compile=compiled)
        with tf.device("CPU"), tf.experimental.function_executor_type(executor):
            self._graph = traceable.get_concrete_function(*specs)
        definition = self._graph.graph.as_graph_def()
        bodies = [definition.node, *(inner.node_def for inner in definition.library.function)]
        nodes = [node for body in bodies for node in body]
        self.ops = {node.op for node in nodes if not _is_compiled_call(node)}
        self.variables = self._graph.variables

    def __call__(self, *arrays: np.ndarray) -> np.ndarray:
        with tf.device("CPU"), tf.experimental.function_executor_type(self._executor):
            return np.asarray(self._graph(*map(tf.constant, arrays)))


def _is_compiled_call(node: tf.compat.v1.NodeDef) -> bool:
    return COMPILED in node.attr and node.attr[COMPILED].b
