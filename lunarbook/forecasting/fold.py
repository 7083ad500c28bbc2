"""What a forecaster may see, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lunarbook.rain.calendars import YEAR_DAYS
from lunarbook.rain.climate import QUANTILES

QUANTILE_COLUMNS = [f"q{round(100 * level):02d}" for level in QUANTILES]


@dataclass(frozen=True)
class Fold:
    """One fit, and the origins that use it.

    `rate` is mm a day for each month up to the last origin, empty where a month has no total.
    A forecaster is fitted on the first `trained` months. It then forecasts `leads` months from
    the last of those, and from each later month, reading no rate past that origin. `edges` are
    the day numbers on which the months start, through the end of the last one forecast.
    `predictors`, if any were given, has a row for each rate: what was known as that month ended.
    """

    rate: np.ndarray
    edges: np.ndarray
    trained: int
    leads: int
    predictors: np.ndarray | None = None

    @property
    def origins(self) -> np.ndarray:
        """The position of the last month that each forecast may see."""
        return np.arange(self.trained - 1, len(self.rate))

    @property
    def targets(self) -> np.ndarray:
        """The positions of the months to forecast, by origin and lead."""
        return self.origins[:, None] + np.arange(1, self.leads + 1)

    @property
    def per_year(self) -> float:
        """The calendar's months in a solar year: 12 Gregorian ones, 12.37 Hijri, 36 dekads."""
        return YEAR_DAYS / np.diff(self.edges[: self.trained + 1]).mean()

    @property
    def predictor_scaling(self) -> tuple[np.ndarray, np.ndarray]:
        """Each predictor's mean and deviation in the training months. A constant's is infinite."""
        past = np.ma.masked_invalid(np.asarray(self.predictors)[: self.trained])
        varies = np.ma.filled(past.max(axis=0) > past.min(axis=0), False)
        return past.mean(axis=0).filled(0), np.where(varies, past.std(axis=0), np.inf)

    @property
    def standard_predictors(self) -> np.ndarray:
        """The predictors as standard scores of the training months, and 0 where unknown."""
        if self.predictors is None:
            return np.empty((len(self.rate), 0))
        mean, deviation = self.predictor_scaling
        return np.nan_to_num((self.predictors - mean) / deviation)

    def up_to(self, origin: int) -> "Fold":
        """A copy that holds nothing observed after one origin."""
        seen = origin + 1
        predictors = None if self.predictors is None else self.predictors[:seen].copy()
        edges = self.edges[: seen + self.leads + 1].copy()
        return Fold(self.rate[:seen].copy(), edges, self.trained, self.leads, predictors)


# Returns mm a day by origin and lead, with a third axis of QUANTILES if it has a distribution.
Forecaster = Callable[[Fold], np.ndarray]
