"""What was known in each month, at the same point of it as on the day of issue."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from lunarbook.rain.calendars import YEAR_DAYS, day_numbers
from lunarbook.rain.climate import HARMONICS, waves
from lunarbook.rain.months import DECIMALS
from lunarbook.rain.predictors import Predictors, Series
from lunarbook.rain.records import daily_rain

RECENT, LAST_DAYS = "recent rain", "last days"  # no column of a user's has a space in its name
LAST_DAYS_COUNT = 2
FIRST_MONTHS = 36
MONTH_DAYS = YEAR_DAYS / 12
CURRENT_DAYS = 31  # after these, a newer value of a series is overdue
MAX_LATE_DAYS = 190  # a series that is later than this is left out
MIN_LIKE_FORECASTS = 4
MAX_SCORE = 4


class Evidence:
    """A table from `gather`, with each month's time of year and what the predictors told of it."""

    def __init__(self, table: pd.DataFrame, predictors: Predictors | None, leads: int) -> None:
        self._columns = {name: column.to_numpy() for name, column in table.items()}
        start, cut, after = self["start"], self["cut"], self["after"]
        self.leads, self.days = leads, after - start
        self.month_days = self.days[:FIRST_MONTHS].mean()  # so that a longer table changes nothing
        self.season = waves(np.append(start, after[-1]), HARMONICS)
        parts = waves(np.column_stack([start, cut, after]).ravel(), HARMONICS)
        self.early_season, self.rest_season = parts[0::3], parts[1::3]
        self.month_of_day = np.repeat(np.arange(len(table)), self.days)
        self.solar_day = (np.arange(start[0], after[-1]) % YEAR_DAYS).astype(int)

        # What has been observed goes by the month of issue, and a forecast by the month it is for.
        self.observed = {LAST_DAYS: self["last_days"]}
        self.forecasts: dict[str, OutsideForecast] = {}
        since_last_issue = np.append(self["issue_day"][0] - self.days[0], self["issue_day"]) + 1
        for name, series in predictors.items() if predictors else ():
            if series.is_forecast:
                self.forecasts[name] = OutsideForecast(series, self)
            else:
                self.observed[name] = series.news(since_last_issue, CURRENT_DAYS + 1)

        # By month and series, the recent rain first: how many months back the latest value lies.
        gauge_read = np.append(False, self["known_days"][:-1] > 0) | (self["early_days"] > 0)
        present = np.column_stack([gauge_read, *map(np.isfinite, self.observed.values())])
        month = np.arange(len(table))[:, None]
        late = month - np.maximum.accumulate(np.where(present, month, -np.inf))
        limit = [0 if name == LAST_DAYS else MAX_LATE_DAYS for name in (RECENT, *self.observed)]
        self.late = np.where(late * self.month_days <= limit, late, np.inf)

    def __getitem__(self, name: str) -> np.ndarray:
        return self._columns[name]

    def informed(self, months: np.ndarray, names: Sequence[str]) -> np.ndarray:
        """By month of issue and lead, whether any of the named predictors had a value."""
        is_named = np.isin([RECENT, *self.observed], names)
        has_value = np.isfinite(self.late[months][:, is_named]).any(axis=1)
        found = np.tile(has_value[:, None], self.leads)
        ahead = np.arange(self.leads)
        for name in self.forecasts.keys() & names:
            found |= self.forecasts[name].covers[ahead, months[:, None] + ahead]
        return found


class OutsideForecast:
    """A weather service's forecasts, matched to the months that they cover."""

    def __init__(self, series: Series, evidence: Evidence) -> None:
        self.series, self.days = series, evidence.days
        month = evidence.month_of_day
        days = np.arange(evidence["start"][0], evidence["after"][-1])
        self.latest = np.empty((evidence.leads, len(days)), int)  # by lead and day
        for ahead in range(evidence.leads):
            issue_day = np.where(month >= ahead, evidence["issue_day"][month - ahead], -np.inf)
            self.latest[ahead] = series.latest_for(days, issue_day)
        self.covers = self._by_month(self.latest >= 0) > 0  # by lead and month

        # A dynamical model's mean and spread change with the season, the period and the lead.
        middle = _month_number((series.start + series.end) // 2)
        months_long = np.round((series.end - series.start) / MONTH_DAYS)
        months_ahead = _month_number(series.start) - _month_number(series.known_on)
        kinds = np.column_stack([middle % 12, months_long, months_ahead])
        self.kind = np.unique(kinds, axis=0, return_inverse=True)[1].ravel()

    def scores(self, fitted_on: int) -> np.ndarray:
        """By lead and month, the mean standard score of the days' forecasts; 0 where none.

        Each is scored among itself and those of its kind that were known on the day of the fit.
        """
        known = self.series.known_on <= fitted_on

        def total(values: np.ndarray) -> np.ndarray:
            return np.bincount(self.kind, values * known)[self.kind] + values * ~known

        values = self.series.values - self.series.values[0]  # keeps the squares small
        count = total(np.ones(len(values)))
        mean = total(values) / count
        spread = np.sqrt((total(values**2) / count - mean**2).clip(min=0))
        usable = (count >= MIN_LIKE_FORECASTS) & (spread > 1e-6 * np.abs(mean))
        scores = np.divide(values - mean, spread, out=np.zeros(len(values)), where=usable)
        by_day = np.where(self.latest >= 0, scores.clip(-MAX_SCORE, MAX_SCORE)[self.latest], 0)
        return self._by_month(by_day)

    def _by_month(self, by_day: np.ndarray) -> np.ndarray:
        """The mean of each month's days, along the last axis."""
        first_days = self.days.cumsum() - self.days
        return np.add.reduceat(by_day.astype(float), first_days, axis=1) / self.days


def gather(
    record: pd.DataFrame, months: pd.DataFrame, issued: pd.Timestamp | None = None
) -> pd.DataFrame:
    """A row for each month, with its days as day numbers. The record must end by `issued`.

    Readings from the `cut` on are yet to come, so `early_mm` and `early_days` are all that is
    measured of the month. Without `issued`, each outlook is made on the eve of its month.
    """
    start, after = day_numbers(months["start"]), day_numbers(months["end"]) + 1
    cut, issue_day = start, start - 1
    if issued is not None:
        running = months.iloc[months["end"].searchsorted(issued)]
        issue_day = np.minimum(start + (issued - running["start"]).days, after - 1)
        if running["days_known"]:
            days_gone = (record["end"].iloc[-1] - running["start"]).days + 1
            cut = np.minimum(start + days_gone, after)

    table = pd.DataFrame({"start": start, "cut": cut, "after": after, "issue_day": issue_day})
    table["rate"] = months["rain_mm"].to_numpy() / (after - start)
    table["known_mm"] = months["known_mm"].fillna(0).to_numpy()
    table["known_days"] = months["days_known"].to_numpy()
    table["early_mm"], table["early_days"] = _measured_early(record, table)
    table["ruled_out"] = (months["ruled_out"] - pd.Timestamp(0)).dt.days.to_numpy(float)
    table["last_days"] = _last_days(record, table)
    return table


def _last_days(record: pd.DataFrame, table: pd.DataFrame) -> np.ndarray:
    """The root of the mean rain on the days before each cut, unless their month is ruled out."""
    daily = daily_rain(record.assign(suspect=False))
    means = daily.rolling(LAST_DAYS_COUNT, min_periods=1).mean().round(DECIMALS)
    eve = table["cut"].to_numpy() - 1
    sound = table["known_days"].to_numpy()[table["after"].searchsorted(eve, "right")] > 0
    return np.sqrt(means.set_axis(day_numbers(means.index)).reindex(eve).where(sound).to_numpy())


def _measured_early(record: pd.DataFrame, table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The rain and the days of the spans that end in each month, before its cut."""
    ends = day_numbers(record["end"])
    first, stop = ends.searchsorted(table["start"]), ends.searchsorted(table["cut"])

    def early(amounts: pd.Series, whole: pd.Series) -> np.ndarray:
        running_sum = np.append(0, amounts.cumsum())
        return (running_sum[stop] - running_sum[first]).round(DECIMALS).clip(0, whole.to_numpy())

    return (
        early(record["rain_mm"] + record["inferred_mm"], table["known_mm"]),
        early(record["days_observed"] + record["days_inferred"], table["known_days"]),
    )


def _month_number(days: np.ndarray) -> np.ndarray:
    """Gregorian months since January 1970."""
    return days.astype("M8[D]").astype("M8[M]").astype(int)
