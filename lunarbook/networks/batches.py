"""Shuffled epochs as arrays of few shapes, because XLA compiles once for each shape."""

import math
from collections.abc import Iterator

import numpy as np

WIDTH_STEP = 64  # a batch larger than this is padded only to the next multiple
WINDOWS_PER_CALL = 8192


def batch_sizes(windows: int, batch_size: int) -> np.ndarray:
    """The number of windows in each batch of an epoch. The last may be short."""
    return np.diff([*range(0, windows, batch_size), windows]).astype(np.int32)


def blocks(shuffles: np.ndarray, batch_size: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Blocks of batches, all of one shape: the windows' numbers, and how many of them count."""
    epochs, windows = shuffles.shape
    sizes = batch_sizes(windows, batch_size)
    width = min(batch_size, _rounded_up(windows, WIDTH_STEP))
    short_by = len(sizes) * width - windows
    rows = np.pad(shuffles, [(0, 0), (0, short_by)]).reshape(-1, width)

    per_block = math.ceil(WINDOWS_PER_CALL / width)
    empty = _rounded_up(len(rows), per_block) - len(rows)
    rows = np.pad(rows, [(0, empty), (0, 0)])
    sizes = np.pad(np.tile(sizes, epochs), (0, empty))
    return zip(rows.reshape(-1, per_block, width), sizes.reshape(-1, per_block), strict=True)


def _rounded_up(number: int, multiple: int) -> int:
    return math.ceil(number / multiple) * multiple
