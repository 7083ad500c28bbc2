"""TensorFlow, imported quietly."""

import gc
import os
import sys
from pathlib import Path

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

# Start-up messages go straight to file descriptor 2, whatever the log level.
_stderr = os.dup(2)
with Path(os.devnull).open("w") as _nowhere:
    os.dup2(_nowhere.fileno(), 2)
# TensorFlow tries to import Keras, which doubles a worker's start-up and is not needed to train.
_keras = sys.modules.setdefault("keras", None)  # type: ignore[arg-type]
gc.disable()  # collecting while so many objects are made only wastes time
try:
    import tensorflow as tf

    tf.config.list_physical_devices()
    gc.freeze()  # they all stay, so later collections need not look through them
finally:
    gc.enable()
    if _keras is None:
        del sys.modules["keras"]
    os.dup2(_stderr, 2)
    os.close(_stderr)

__all__ = ["tf"]
