"""What a network is: its name, its size and how it is trained. No TensorFlow is needed here."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, Literal

import numpy as np

from lunarbook.errors import LunarbookError

BATCH_SIZE = 32
LEARNING_RATE = 0.003
VALIDATION_SHARE = 0.2
VARIANTS = ("{}", "stacked-{}", "bi{}", "stacked-bi{}")
FAMILIES = {cell: [variant.format(cell) for variant in VARIANTS] for cell in ("lstm", "gru")}
NETWORKS = [*FAMILIES["lstm"], *FAMILIES["gru"]]
# A seed gives one independent stream of random numbers for each purpose.
WEIGHT_STREAM, SHUFFLE_STREAM, DROPOUT_STREAM = range(3)


def require_tensorflow() -> None:
    """Refuse to go on where networks cannot be trained."""
    if find_spec("tensorflow") is None:
        raise LunarbookError(
            "Networks need TensorFlow, which is not installed. It has no build for Intel Macs or "
            "Windows on ARM; elsewhere, run `pip install tensorflow`. The baselines, `convert`, "
            "`outlook` and `bulletin` work without it."
        )


def title(model: str, depth: int = 2) -> str:
    """A network's name as the paper prints it, such as "2-stacked BiLSTM". Others stay as given."""
    if model.partition("+")[0] not in NETWORKS:
        return model
    words = {"stacked-": f"{depth}-stacked ", "bi": "Bi", "lstm": "LSTM", "gru": "GRU"}
    return re.sub("|".join(words), lambda word: words[word[0]], model)


@dataclass(frozen=True)
class Network:
    """One of the paper's eight networks, such as `lstm` or `stacked-bigru`, or your own.

    `depth` counts the layers of a stacked network, `merge` joins the two directions of a
    bidirectional one, and `dropout` follows each recurrent layer. `build(lags, features)`, if
    given, returns a Keras model to use instead; if it compiles the model, that optimiser and
    loss are kept. `season` adds the date as an input, and `predictors` counts further inputs.

    Without `epochs`, training takes as many as make `steps` updates, so that a long record
    costs no more than a short one. With `patience`, the last fifth of the windows is held out,
    training stops after that many epochs without a lower loss on them, and the best weights
    are restored.
    """

    name: str
    units: int = 16
    lags: int = 12
    epochs: int | None = None
    steps: int = 600
    depth: int = 2
    merge: Literal["concatenate", "add"] = "concatenate"
    season: bool = False
    seed: int = 0
    learning_rate: float = LEARNING_RATE
    batch_size: int = BATCH_SIZE
    dropout: float = 0.0
    optimizer: str = "adam"
    patience: int | None = None
    predictors: int = 0
    build: Callable[[int, int], Any] | None = None

    def __post_init__(self) -> None:
        if self.build is None and self.name not in NETWORKS:
            raise LunarbookError(f"Unknown network {self.name!r}. Use {', '.join(NETWORKS)}.")
        if self.merge not in ("concatenate", "add"):
            raise LunarbookError(f"Unknown merge {self.merge!r}. Use concatenate or add.")
        if not 0 <= self.dropout < 1:
            raise LunarbookError(f"dropout must be from 0 to below 1, not {self.dropout}.")
        for setting in ("units", "lags", "steps", "learning_rate", "batch_size", "patience"):
            value = getattr(self, setting)
            if value is not None and not value > 0:
                raise LunarbookError(f"{setting} must be above 0, not {value}.")

    @property
    def features(self) -> int:
        """The columns of a window: rain, the date's sine and cosine if any, and the predictors."""
        return (3 if self.season else 1) + self.predictors

    def shuffles(self, windows: int) -> np.ndarray:
        """The seeded order of the windows in each epoch."""
        epochs = self.epochs or math.ceil(self.steps / math.ceil(windows / self.batch_size))
        in_order = np.tile(np.arange(windows, dtype=np.int32), (epochs, 1))
        return np.random.default_rng([self.seed, SHUFFLE_STREAM]).permuted(in_order, axis=1)
