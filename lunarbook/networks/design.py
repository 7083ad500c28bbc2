"""What a network is: its layers, its training budget and its first weights."""

import math
import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from lunarbook.errors import LunarbookError

BATCH_SIZE = 32
LEARNING_RATE = 0.003
VARIANTS = ("{}", "stacked-{}", "bi{}", "stacked-bi{}")
FAMILIES = {cell: [variant.format(cell) for variant in VARIANTS] for cell in ("lstm", "gru")}
NETWORKS = [*FAMILIES["lstm"], *FAMILIES["gru"]]


def title(model: str, depth: int = 2) -> str:
    """A network's name as the paper prints it, such as "2-stacked BiLSTM"."""
    words = {"stacked-": f"{depth}-stacked ", "bi": "Bi", "lstm": "LSTM", "gru": "GRU"}
    return re.sub("|".join(words), lambda word: words[word[0]], model)


@dataclass(frozen=True)
class Network:
    """One of the paper's eight networks, such as `lstm` or `stacked-bigru`.

    `depth` counts the layers of a stacked network, and `merge` joins the two directions of a
    bidirectional one. Without `epochs`, training takes as many as make `steps` Adam updates,
    so that a long record costs no more than a short one. `season` adds the date as an input.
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

    def __post_init__(self) -> None:
        if self.name not in NETWORKS:
            raise LunarbookError(f"Unknown network {self.name!r}. Use {', '.join(NETWORKS)}.")
        if self.merge not in ("concatenate", "add"):
            raise LunarbookError(f"Unknown merge {self.merge!r}. Use concatenate or add.")

    @property
    def cell(self) -> str:
        return "lstm" if self.name.endswith("lstm") else "gru"

    @property
    def layers(self) -> int:
        return self.depth if self.name.startswith("stacked") else 1

    @property
    def directions(self) -> int:
        return 2 if "bi" in self.name else 1

    @property
    def features(self) -> int:
        return 3 if self.season else 1

    def shapes(self) -> list[tuple[int, ...]]:
        """The shapes of the weights, in Keras's order."""
        gates = self.units * (4 if self.cell == "lstm" else 3)
        merged = self.units * (self.directions if self.merge == "concatenate" else 1)
        shapes: list[tuple[int, ...]] = []
        for inputs in [self.features] + [merged] * (self.layers - 1):
            shapes += [(inputs, gates), (self.units, gates), (gates,)] * self.directions
        return [*shapes, (merged, 1), (1,)]

    def first_weights(self) -> list[np.ndarray]:
        """Seeded draws from Keras's default initialisers, without the cost of building a model."""
        random = np.random.default_rng([self.seed, 0])
        weights = []
        for position, shape in enumerate(self.shapes()):
            if len(shape) == 1:
                weight = np.zeros(shape)
                if self.cell == "lstm":
                    weight[self.units : 2 * self.units] = 1  # the forget gate starts open
            elif position % 3 == 1:
                q, r = np.linalg.qr(random.normal(size=shape[::-1]))
                weight = (q * np.sign(r.diagonal())).T
            else:
                weight = random.uniform(-1, 1, shape) * math.sqrt(6 / sum(shape))
            weights.append(weight.astype(np.float32))
        return weights

    def shuffles(self, windows: int) -> np.ndarray:
        """The seeded order of the windows in each epoch."""
        epochs = self.epochs or math.ceil(self.steps / math.ceil(windows / BATCH_SIZE))
        in_order = np.tile(np.arange(windows, dtype=np.int32), (epochs, 1))
        return np.random.default_rng([self.seed, 1]).permuted(in_order, axis=1)
