"""A period beside the same dates in other years, and its normal."""

import numpy as np
import pandas as pd

from lunarbook.rain.calendars import DAY, day_numbers
from lunarbook.rain.months import DECIMALS, MIN_COVERAGE

NORMAL_YEARS = range(1991, 2021)
NORMAL_PERIOD = f"{NORMAL_YEARS[0]}-{NORMAL_YEARS[-1]}"
MIN_NORMAL_YEARS = 24  # 80% of them
MIN_OWN_YEARS, MAX_OWN_YEARS = 8, 50


def same_dates(record: pd.DataFrame, periods: pd.DataFrame, years: range) -> np.ndarray:
    """By period and year, the rain on the period's Gregorian dates; prorated, as a month is."""
    sound = record[~record["suspect"]]
    amounts = sound["rain_mm"] + sound["inferred_mm"]
    days = sound["days_observed"] + sound["days_inferred"]
    span_edges = np.column_stack([day_numbers(sound["start"]), day_numbers(sound["end"]) + 1])

    def between(values: pd.Series, edges: np.ndarray) -> np.ndarray:
        running_sum = np.repeat(np.append(0, values.cumsum()), 2)[1:-1]
        return np.diff(np.interp(edges, span_edges.ravel(), running_sum))[..., 0].round(DECIMALS)

    def in_year(start: pd.Timestamp, after: pd.Timestamp, year: int) -> list[pd.Timestamp]:
        shift = pd.DateOffset(years=year - start.year)
        return [start + shift, after + shift]

    spans = zip(periods["start"], periods["end"] + DAY, strict=True)
    dates = [day for span in spans for year in years for day in in_year(*span, year)]
    edges = day_numbers(pd.DatetimeIndex(dates)).reshape(len(periods), len(years), 2)
    coverage = between(days, edges) / np.diff(edges)[..., 0]
    return between(amounts, edges) / np.where(coverage >= MIN_COVERAGE, coverage, np.nan)


def normals(record: pd.DataFrame, periods: pd.DataFrame) -> pd.DataFrame:
    """Each period's `normal_mm`, with the `normal_period` and the `normal_years` behind it.

    It is the mean for 1991-2020 where the record has 24 of those years, or else that of the 50
    years before the period. With under 8 years it is empty.
    """
    own_year = periods["start"].dt.year.to_numpy()[:, None]
    years = range(own_year.min() - MAX_OWN_YEARS, own_year.max())
    totals = pd.DataFrame(same_dates(record, periods, years), periods.index, years)
    totals = totals.where((own_year - MAX_OWN_YEARS <= years) & (years < own_year))
    is_standard = totals.reindex(columns=NORMAL_YEARS).count(axis=1) >= MIN_NORMAL_YEARS
    totals.loc[is_standard, ~totals.columns.isin(NORMAL_YEARS)] = np.nan
    read = totals.notna()
    first, last = read.idxmax(axis=1), read.iloc[:, ::-1].idxmax(axis=1)
    period = (first.astype(str) + "-" + last.astype(str)).mask(is_standard, NORMAL_PERIOD)
    found = {"normal_mm": totals.mean(axis=1), "normal_period": period}
    table = pd.DataFrame(found).assign(normal_years=read.sum(axis=1))
    return table[table["normal_years"] >= MIN_OWN_YEARS].reindex(periods.index)
