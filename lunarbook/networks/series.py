"""From a series to a network's windows, and from its outputs back to rain."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


@dataclass(frozen=True)
class MinMax:
    """The paper's scaling (equation 7) and its inverse (equation 8)."""

    low: float | np.ndarray
    spread: float | np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> "MinMax":
        low, high = np.nanmin(values), np.nanmax(values)
        return cls(low, high - low or 1.0)

    def scale(self, values: np.ndarray) -> np.ndarray:
        return (values - self.low) / self.spread

    def restore(self, scaled: np.ndarray) -> np.ndarray:
        return scaled * self.spread + self.low


def windows(inputs: np.ndarray, lags: int) -> np.ndarray:
    """Each run of `lags` rows of a (months, features) array. Run `i` precedes month `i + lags`."""
    return sliding_window_view(inputs, lags, axis=0).swapaxes(1, 2)
