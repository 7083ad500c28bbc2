"""Runs of zeros that a gauge's own climate rules out, as opposed to droughts."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from lunarbook.rain.records import OPENING_YEARS, Finding, month_sums

DRY_YEAR = 0.1  # the quantile of a month's earlier years that stands for a drought
MIN_YEARS = 3  # to take it from
MIN_DAYS = 24  # for a month to count
# A run is ruled out once such a drought, in every one of its months, would still have brought:
MAX_RAIN_MM = 110
MAX_WET_DAYS = 25
# or once it has lasted this long where the mean year is not a desert's:
MAX_MONTHS = 24
DESERT_MM = 100
UNREAD_WEIGHT = 4  # a month that is only inferred to be dry is given up that much sooner
EDGE_DAYS = 6  # a month keeps its total if no more of its days than this lie in the run


def false_zeros(record: pd.DataFrame) -> Iterator[Finding]:
    """The runs of months without rain that no drought explains."""
    if record.empty:
        return
    months = month_sums(record)
    full = months["days"] >= MIN_DAYS
    past = months[["rain", "wet_days"]].where(full)
    rainless = full & (months["rain"] == 0) & (months["end"] <= record["end"].iloc[-1])
    if not rainless.any():
        return
    weight = rainless * np.where(months["observed"] > 0, 1, UNREAD_WEIGHT)
    wetter_than_desert = 12 * _earlier(past["rain"]).mean(axis=1) > DESERT_MM
    due = pd.DataFrame({name: _in_a_dry_year(past[name]) * weight for name in past})
    due["months"] = rainless & np.repeat(wetter_than_desert.to_numpy(), 12)
    run = (months["rain"] > 0).cumsum()
    due = due.groupby(run).cumsum()
    ruled_out = (due > [MAX_RAIN_MM, MAX_WET_DAYS, MAX_MONTHS - 1]).any(axis=1)
    for known in months["end"][ruled_out].groupby(run).first():
        yield from _run_around(record, known)


def _earlier(values: pd.Series, quantile: float | None = None) -> pd.DataFrame:
    """For each year and month, the mean or a quantile of that month in the years before."""
    years = pd.DataFrame(values.to_numpy().reshape(-1, 12))
    so_far = years.where(years.sum(axis=1) > 0).expanding(MIN_YEARS)  # rainless years prove nothing
    usual = so_far.mean() if quantile is None else so_far.quantile(quantile)
    last_known = np.maximum(years.index - 1, min(OPENING_YEARS, len(years)) - 1)
    return usual.iloc[last_known]


def _in_a_dry_year(values: pd.Series) -> np.ndarray:
    return _earlier(values, DRY_YEAR).fillna(0).to_numpy().ravel()


def _run_around(record: pd.DataFrame, known: pd.Timestamp) -> Iterator[Finding]:
    """The run of zeros that fills the month which ends on the day `known`."""
    run = (record["rain_mm"] > 0).cumsum()
    middle = record["start"].searchsorted(known.replace(day=15), "right") - 1
    zeros = record[(run == run.iloc[middle]) & (record["rain_mm"] == 0)]
    if zeros.empty:
        return
    start, end = zeros["start"].iloc[0], zeros["end"].iloc[-1]
    if start.days_in_month - start.day < EDGE_DAYS:
        start += pd.offsets.MonthBegin()
    if end.day <= EDGE_DAYS:
        end -= pd.offsets.MonthEnd()
    detail = (
        f"No rain is recorded from {start:%Y-%m-%d} to {end:%Y-%m-%d}, which no drought at this "
        "gauge explains."
    )
    yield Finding(start, end, detail, known)
