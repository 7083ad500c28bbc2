"""Other series that a model may take as inputs, and what was known of them on each day."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.rain.calendars import day_numbers

CARRIED_DAYS = 93  # a value older than three months says nothing of today


@dataclass(frozen=True, eq=False)
class Predictors:
    """Rows of `values`, with a column for each of `names`, and the day each row became known."""

    names: tuple[str, ...]
    known_on: np.ndarray
    values: np.ndarray

    def by_month(self, edges: np.ndarray) -> np.ndarray:
        """For each month between the edges, the mean of the values that became known during it.

        A month that brought none keeps the latest value, unless that is stale.
        """
        columns = []
        for values in self.values.T:
            given = np.isfinite(values)
            known_on, values = self.known_on[given], values[given]
            counts = known_on.searchsorted(edges)  # of the values known before each edge
            news = np.diff(counts)
            sums = np.diff(np.append(0, values.cumsum())[counts])
            latest = counts[1:] - 1
            is_fresh = (latest >= 0) & (edges[1:] - known_on[latest] <= CARRIED_DAYS)
            carried = np.where(is_fresh, values[latest], np.nan)
            columns.append(np.where(news > 0, sums / news.clip(min=1), carried))
        return np.column_stack(columns)

    def require_overlap(self, months: pd.DataFrame) -> None:
        """Refuse a series that has no value during a record, and so could teach nothing."""
        first, last = day_numbers(months["start"]).min(), day_numbers(months["end"]).max()
        during = self.values[(self.known_on >= first) & (self.known_on <= last)]
        for name, values in zip(self.names, during.T, strict=True):
            if np.isnan(values).all():
                raise LunarbookError(
                    f"The predictor {name} has no value in the years of the rain record. "
                    "Check its dates, or take its column out."
                )
