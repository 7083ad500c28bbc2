"""TensorFlow and Keras, imported quietly."""

import gc
import os
from pathlib import Path

from lunarbook.errors import LunarbookError
from lunarbook.networks.design import require_tensorflow

require_tensorflow()
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# On arrays this small, XLA's higher levels compile more slowly and run no faster.
os.environ.setdefault("XLA_FLAGS", "--xla_backend_optimization_level=1")
os.environ["KERAS_BACKEND"] = "tensorflow"  # whatever the user's own keras.json says

# Start-up messages go straight to file descriptor 2, whatever the log level.
_stderr = os.dup(2)
with Path(os.devnull).open("w") as _nowhere:
    os.dup2(_nowhere.fileno(), 2)
gc.disable()  # collecting while so many objects are made only wastes time
try:
    import keras
    import tensorflow as tf

    tf.config.list_physical_devices()
    gc.freeze()  # they all stay, so later collections need not look through them
finally:
    gc.enable()
    os.dup2(_stderr, 2)
    os.close(_stderr)

if keras.backend.backend() != "tensorflow":
    raise LunarbookError("Keras is loaded on another backend. Set KERAS_BACKEND=tensorflow.")

__all__ = ["keras", "tf"]
