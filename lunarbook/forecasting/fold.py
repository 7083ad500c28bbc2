"""What a forecaster may see, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

QUANTILES = np.arange(1, 20) / 20
QUANTILE_COLUMNS = [f"q{round(100 * level):02d}" for level in QUANTILES]


@dataclass(frozen=True)
class Fold:
    """One fit, and the origins that use it.

    `rate` is mm a day for each month up to the last origin, empty where a month has no total.
    A forecaster is fitted on the first `trained` months. It then forecasts `leads` months from
    the last of those, and from each later month, reading no rate past that origin. `edges` are
    the day numbers on which the months start, through the end of the last one forecast.
    """

    rate: np.ndarray
    edges: np.ndarray
    trained: int
    leads: int

    @property
    def origins(self) -> np.ndarray:
        """The position of the last month that each forecast may see."""
        return np.arange(self.trained - 1, len(self.rate))

    @property
    def targets(self) -> np.ndarray:
        """The positions of the months to forecast, by origin and lead."""
        return self.origins[:, None] + np.arange(1, self.leads + 1)


# Returns mm a day by origin and lead, with a third axis of QUANTILES if it has a distribution.
Forecaster = Callable[[Fold], np.ndarray]
