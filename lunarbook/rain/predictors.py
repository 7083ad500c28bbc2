"""Predictors: each is a value for a period, and the day on which it became known.

Ocean indices, a user's series and a weather service's forecasts are all of this kind.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.rain.calendars import day_numbers

COLUMNS = ["name", "start", "end", "known_on", "value"]
CARRIED_DAYS = 93  # a value older than three months says nothing of today


class Series:
    """One predictor's values in the order in which they became known, dated by day numbers."""

    def __init__(self, rows: pd.DataFrame) -> None:
        # Of two values that came out together, that for the shorter period is the later word.
        rows = rows.assign(shortness=rows["start"] - rows["end"])
        rows = rows.sort_values(["known_on", "shortness", "start"])
        self.start, self.end, self.known_on = (day_numbers(rows[name]) for name in COLUMNS[1:4])
        self.values = rows["value"].to_numpy(float)
        self.is_forecast = bool((self.known_on < self.end).any())

    def news(self, edges: np.ndarray, carried_days: int) -> np.ndarray:
        """For each span between the edges, the mean of the values that became known during it.

        A span that brought none keeps the latest value, unless that is stale.
        """
        counts = self.known_on.searchsorted(edges)  # of the values known before each edge
        news = np.diff(counts)
        sums = np.diff(np.append(0, self.values.cumsum())[counts])
        latest = counts[1:] - 1
        is_fresh = (latest >= 0) & (edges[1:] - self.known_on[latest] <= carried_days)
        carried = np.where(is_fresh, self.values[latest], np.nan)
        return np.where(news > 0, sums / news.clip(min=1), carried)

    def latest_for(self, days: np.ndarray, known_by: np.ndarray) -> np.ndarray:
        """For each day, the position of the last value for it that was known by then, or -1."""
        order = days.argsort()
        first = days[order].searchsorted(self.start)
        counts = days[order].searchsorted(self.end, "right") - first
        # One pair for each value and each of the days that its period covers.
        value = np.repeat(np.arange(len(counts)), counts)
        within_period = np.arange(len(value)) - (counts.cumsum() - counts)[value]
        day = order[first[value] + within_period]
        in_time = self.known_on[value] <= known_by[day]
        latest = np.full(len(days), -1)
        np.maximum.at(latest, day[in_time], value[in_time])
        return latest

    def coming(self, edges: np.ndarray) -> np.ndarray:
        """For each span between the edges, the forecast at its end for as many days again.

        It is empty unless forecasts cover half of those days.
        """
        span = np.repeat(np.arange(len(edges) - 1), np.diff(edges))
        days = np.arange(edges[0], edges[-1]) + np.diff(edges)[span]
        latest = self.latest_for(days, known_by=edges[1:][span] - 1)
        by_day = pd.Series(self.values[latest]).where(latest >= 0)
        by_span = by_day.groupby(span)
        return by_span.mean().where(by_span.count() >= np.diff(edges) / 2).to_numpy()


@dataclass(frozen=True, eq=False)
class Predictors:
    """`rows` has the `COLUMNS`. A predictor known before its periods end is a forecast of them."""

    rows: pd.DataFrame

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.rows["name"].unique())

    def items(self) -> Iterator[tuple[str, Series]]:
        """Each predictor, with its name."""
        return ((name, Series(rows)) for name, rows in self.rows.groupby("name", sort=False))

    def by_month(self, edges: np.ndarray) -> np.ndarray:
        """By month between the edges and by predictor: what was known as the month ended."""
        columns = [
            series.coming(edges) if series.is_forecast else series.news(edges, CARRIED_DAYS)
            for _, series in self.items()
        ]
        return np.column_stack(columns)

    def require_overlap(self, months: pd.DataFrame) -> None:
        """Refuse a series that has no value during a record, and so could teach nothing."""
        during = self.rows["known_on"].between(months["start"].min(), months["end"].max())
        for name, overlaps in during.groupby(self.rows["name"]).any().items():
            if not overlaps:
                raise LunarbookError(
                    f"The predictor {name} has no value in the years of the rain record. "
                    "Check its dates, or take its column out."
                )


def joined(first: Predictors | None, second: Predictors | None) -> Predictors | None:
    """Both together. A name that the first has too is marked in the second."""
    if first is None or second is None:
        return first or second
    names = second.rows["name"]
    renamed = second.rows.assign(name=names.mask(names.isin(first.names), names + " (given)"))
    return Predictors(pd.concat([first.rows, renamed], ignore_index=True))
