"""One model under one seed, with its predictors: the unit that is fitted and cached."""

from dataclasses import dataclass, replace

import numpy as np

from lunarbook.forecasting.fold import Fold, Forecaster
from lunarbook.forecasting.recurrent import recurrent
from lunarbook.networks.design import Network
from lunarbook.rain.predictors import Predictors


@dataclass(frozen=True)
class Member:
    """A forecaster. Its `method` is a learner that reads windows, or a function of a `Fold`."""

    name: str
    method: Network | Forecaster
    predictors: Predictors | None = None

    @property
    def seed(self) -> int:
        return self.method.seed if isinstance(self.method, Network) else 0

    def __call__(self, fold: Fold) -> np.ndarray:
        if isinstance(self.method, Network):
            return recurrent(self.method, self.informed(fold))
        return self.method(self.informed(fold))

    def informed(self, fold: Fold) -> Fold:
        """The fold, with what was known of the predictors as each of its months ended."""
        if self.predictors is None:
            return fold
        return replace(fold, predictors=self.predictors.by_month(fold.edges[: len(fold.rate) + 1]))
