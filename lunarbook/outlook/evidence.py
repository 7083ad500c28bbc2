"""What was known in each month, at the same point of it as on the day of issue."""

import numpy as np
import pandas as pd

from lunarbook.errors import TooShortError
from lunarbook.outlook.indices import known_on
from lunarbook.rain.calendars import DAY, YEAR_DAYS, calendar_months, day_numbers, days_in
from lunarbook.rain.climate import HARMONICS
from lunarbook.rain.months import DECIMALS
from lunarbook.rain.records import daily_rain
from lunarbook.rain.seasons import waves

LAST_DAYS = 2
FIRST_MONTHS = 36
LONGEST_MONTH = 32 * DAY


class Evidence:
    """The columns of a table from `gather`, with the time of year of each month and its parts."""

    def __init__(self, table: pd.DataFrame) -> None:
        self._columns = {name: column.to_numpy() for name, column in table.items()}
        start, cut, after = self["start"], self["cut"], self["after"]
        self.days = after - start
        self.month_days = self.days[:FIRST_MONTHS].mean()  # so that a longer table changes nothing
        self.season = waves(np.append(start, after[-1]), HARMONICS)
        parts = waves(np.column_stack([start, cut, after]).ravel(), HARMONICS)
        self.early_season, self.rest_season = parts[0::3], parts[1::3]
        self.month_of_day = np.repeat(np.arange(len(table)), self.days)
        self.solar_day = (np.arange(start[0], after[-1]) % YEAR_DAYS).astype(int)

        self.present = {name: np.isfinite(values) for name, values in self._columns.items()}
        last_month_read = np.append(False, self["known_days"][:-1] > 0)
        self.present["recent"] = last_month_read | (self["early_days"] > 0)

    def __getitem__(self, name: str) -> np.ndarray:
        return self._columns[name]


def with_future(months: pd.DataFrame, issued: pd.Timestamp, leads: int) -> pd.DataFrame:
    """The months, then empty ones until `leads` are there from the one that holds the day."""
    calendar = months["calendar"].iloc[0]
    every = calendar_months(calendar, months["start"].iloc[0], issued + leads * LONGEST_MONTH)
    needed = every["end"].searchsorted(issued) + leads
    if len(every) < needed:
        raise TooShortError(
            f"The calendar {calendar} ends on {every['end'].iloc[-1]:%Y-%m-%d}, and an outlook "
            f"needs {leads} months from {issued:%Y-%m-%d}. Use a calendar that runs further."
        )
    future = every[len(months) : needed].assign(calendar=calendar, days_known=0, suspect=False)
    table = pd.concat([months, future], ignore_index=True)
    return table.assign(days=days_in(table))


def gather(
    record: pd.DataFrame,
    months: pd.DataFrame,
    indices: pd.DataFrame | None,
    issued: pd.Timestamp | None = None,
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
            days_left = (running["end"] - record["end"].iloc[-1]).days
            cut = np.maximum(start, after - days_left)

    table = pd.DataFrame({"start": start, "cut": cut, "after": after})
    table["rate"] = months["rain_mm"].to_numpy() / (after - start)
    table["known_mm"] = months["known_mm"].fillna(0).to_numpy()
    table["known_days"] = months["days_known"].to_numpy()
    table["early_mm"], table["early_days"] = _measured_early(record, table)
    table["ruled_out"] = (months["ruled_out"] - pd.Timestamp(0)).dt.days.to_numpy(float)
    table["last_days"] = _last_days(record, table)
    if indices is not None:
        table = table.assign(**{name: known_on(issue_day, indices[name]) for name in indices})
    return table


def _last_days(record: pd.DataFrame, table: pd.DataFrame) -> np.ndarray:
    """The root of the mean rain on the days before each cut, unless their month is ruled out."""
    daily = daily_rain(record.assign(suspect=False))
    means = daily.rolling(LAST_DAYS, min_periods=1).mean().round(DECIMALS)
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
