"""One answer from many gauges, which share their weather within regions and within years."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from lunarbook.fair.verdict import judge, skills
from lunarbook.forecasting.scores import MIN_RESAMPLED_YEARS

FULL_WEIGHT_YEARS = 30  # a region with fewer test years counts in proportion
MIN_REGIONS = 5  # fewer say too little about the spread between regions


class Pool:
    """The gaps of one trial at many gauges, from each one's yearly losses and its region.

    The weights follow from the test years alone, so no climate and no result can tilt them.
    """

    def __init__(self, losses: Mapping[str, pd.DataFrame], regions: pd.Series) -> None:
        years = np.unique(np.concatenate([own.index for own in losses.values()]))
        sums = np.zeros((len(losses), len(years), 4))
        tested = np.zeros((len(losses), len(years)), bool)
        for row, own in enumerate(losses.values()):
            columns = years.searchsorted(own.index)
            sums[row, columns], tested[row, columns] = own.to_numpy(), True
        totals = sums.sum(axis=1, keepdims=True)
        left_out = np.diff(skills(totals - sums))[..., 0]  # the gap without each year in turn
        usable = tested.any(axis=1) & np.isfinite(left_out).all(axis=1)

        self.stations = pd.Index(list(losses))[usable]
        self.regions = regions[self.stations].to_numpy(str)
        self.tested = tested[usable]
        self.skills = skills(totals[usable, 0])
        self.gaps = np.diff(self.skills)[:, 0]
        # The jackknife: a gauge's variance is the sum of the squares of its years' pulls.
        left_out, count = left_out[usable], self.tested.sum(axis=1, keepdims=True)
        centre = left_out.mean(axis=1, keepdims=True, where=self.tested)
        self.pulls = np.where(self.tested, left_out - centre, 0) * np.sqrt(1 - 1 / count)

    def weights(self, chosen: np.ndarray) -> np.ndarray:
        """Each gauge's share: a region's by the years it covers, split by its gauges' years."""
        weights = np.zeros(len(chosen))
        for region in set(self.regions[chosen]):
            own = chosen & (self.regions == region)
            covered = self.tested[own].any(axis=0).sum()
            years = self.tested[own].sum(axis=1)
            weights[own] = min(covered, FULL_WEIGHT_YEARS) * years / years.sum()
        return weights / weights.sum()

    def of(self, chosen: np.ndarray) -> dict[str, object]:
        """The weighted gap of the chosen gauges, with its interval and verdict.

        One interval leaves out a year at a time at all gauges at once; another leaves out a
        region at a time. The wider one is kept.
        """
        weights = self.weights(chosen)
        gap = weights @ self.gaps
        years = weights @ self.tested.sum(axis=1)
        error = float(np.linalg.norm(weights @ self.pulls))
        result = judge(gap, error if round(years) >= MIN_RESAMPLED_YEARS else np.nan, years - 1)

        names, region = np.unique(self.regions[chosen], return_inverse=True)
        if len(names) >= MIN_REGIONS:
            shares = np.bincount(region, weights[chosen])
            parts = np.bincount(region, (weights * self.gaps)[chosen])
            left_out = (gap - parts) / (1 - shares)
            error = np.sqrt(len(names) - 1) * left_out.std()
            between = judge(gap, error, len(names) - 1)
            result = max(result, between, key=lambda one: one["high"])
        gregorian, challenger = weights @ self.skills
        sizes = {"gauges": chosen.sum(), "regions": len(names), "years": years}
        return sizes | {"gregorian_skill": gregorian, "challenger_skill": challenger} | result
