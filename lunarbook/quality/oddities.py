"""Amounts and dates that stand out from the rest of a record."""

from collections.abc import Iterator
from datetime import date

import numpy as np
import pandas as pd

from lunarbook.rain.records import Finding, month_sums, opening_end

RECORD_DAY_MM = 1825  # Foc-Foc, La Reunion, January 1966; longer records grow as √days
HUGE_DAY_MM = 300
ODD_TIMES, IMPOSSIBLE_TIMES = 5, 10  # the gauge's tenth highest so far
MIN_WET_READINGS = 50
WET_MONTH_MM = 50
WET_YEAR_MM = 600
MIN_YEARS = 5
JUMP_SHARE, JUMP_MM = 0.4, 100


def until_today(record: pd.DataFrame) -> pd.DataFrame:
    """The spans that have begun."""
    return record[record["start"] <= pd.Timestamp(date.today())]


def future_dates(record: pd.DataFrame) -> Iterator[Finding]:
    """Readings for days that have not come yet, such as a sheet filled with zeros in advance."""
    ahead = record[len(until_today(record)) :]
    if len(ahead):
        start, end = ahead["start"].iloc[0], ahead["end"].iloc[-1]
        detail = f"The readings from {start:%Y-%m-%d} to {end:%Y-%m-%d} are dated after today."
        yield Finding(start, end, detail, known=start)


def huge_amounts(record: pd.DataFrame) -> Iterator[Finding]:
    """Amounts past the world's record for their duration, or far past the gauge's earlier highs."""
    as_one_day = (record["rain_mm"] / np.sqrt(record["days_observed"].clip(lower=1))).to_numpy()
    opening = record["end"].searchsorted(opening_end(record), "right")
    for row in np.flatnonzero(as_one_day > HUGE_DAY_MM).tolist():
        so_far = as_one_day[: max(row, opening)]
        wet = so_far[so_far > 0]
        tenth = np.partition(wet, -10)[-10] if len(wet) >= MIN_WET_READINGS else np.inf
        times, past_record = as_one_day[row] / tenth, as_one_day[row] > RECORD_DAY_MM
        if past_record or times > ODD_TIMES:
            span = record.iloc[row]
            why = f"{times:.0f} times the gauge's tenth highest until then"
            detail = (
                f"The {span['rain_mm']:g} mm of {span['end']:%Y-%m-%d} is "
                f"{'past the world record' if past_record else why}."
            )
            impossible = past_record or times > IMPOSSIBLE_TIMES
            yield Finding(span["start"], span["end"], detail, span["end"] if impossible else None)


def odd_totals(record: pd.DataFrame) -> dict[str, list[Finding]]:
    """Months and years that are strange but could be weather, so they are only reported."""
    if record.empty:
        return {}
    months = month_sums(record).query("days >= 20")
    daily = (months["rain"] / months["days"]).groupby(months["start"].dt.month)
    months = months.assign(
        normal=daily.transform("mean") * months["days"],
        low=daily.transform("quantile", 0.25) * months["days"],
        peers=daily.transform("size"),
    )
    years = _years(months)
    return {
        "zeros in the wet season": list(_wet_season_zeros(months)),
        "implausible year": list(_implausible_years(years)),
        "jump in the mean": list(_jump(years)),
    }


def _years(months: pd.DataFrame) -> pd.DataFrame:
    """Years with most of their usual rain observed, and their rain as a share of the normal."""
    by_year = months.groupby(months["start"].dt.year)
    years = by_year[["rain", "normal"]].sum()
    years = years.assign(start=by_year["start"].first(), end=by_year["end"].last())
    years = years[years["normal"] > 0.7 * years["normal"].max()]
    return years.assign(share=years["rain"] / years["normal"])


def _wet_season_zeros(months: pd.DataFrame) -> Iterator[Finding]:
    doubtful = (
        (months["rain"] == 0) & (months["low"] >= WET_MONTH_MM) & (months["peers"] >= MIN_YEARS)
    )
    for _, month in months[doubtful].iterrows():
        detail = (
            f"{month['start']:%B %Y} has no rain at all, though three years in four bring "
            f"over {month['low']:.0f} mm then. It is kept, as it may be a drought."
        )
        yield Finding(month["start"], month["end"], detail)


def _implausible_years(years: pd.DataFrame) -> Iterator[Finding]:
    """Years far from the usual, where the climate is wet enough for that to be strange."""
    if len(years) < MIN_YEARS or years["rain"].median() < WET_YEAR_MM:
        return
    shares = years["share"] / years["share"].median()
    for year, odd in years[(shares < 1 / 3) | (shares > 3)].iterrows():
        detail = f"{year} has {odd['rain']:,.0f} mm, {shares[year]:.0%} of the usual."
        yield Finding(odd["start"], odd["end"], detail)


def _jump(years: pd.DataFrame) -> Iterator[Finding]:
    """Pettitt's (1979) test for one change, reported where it is both clear and large."""
    count = len(years)
    if count < 2 * MIN_YEARS:
        return
    drift = (2 * years["share"].rank() - (count + 1)).cumsum().abs()
    p_value = 2 * np.exp(-6 * drift.max() ** 2 / (count**3 + count**2))
    # The test's own estimate leans to the middle of the record, so least squares dates the change.
    sizes = np.arange(1, count)
    excess = (years["share"] - years["share"].mean()).cumsum().to_numpy()[:-1]
    split = int(np.argmax(excess**2 / (sizes * (count - sizes)))) + 1
    totals = years["share"] * years["normal"].max()
    before, after = totals.iloc[:split].mean(), totals.iloc[split:].mean()
    if p_value < 0.05 and abs(after - before) > max(JUMP_SHARE * min(before, after), JUMP_MM):
        detail = (
            f"Mean rain changes from about {before:,.0f} to {after:,.0f} mm a year "
            f"in {years.index[split]}. The gauge, its site or its unit may have changed."
        )
        yield Finding(years["start"].iloc[split], years["end"].iloc[-1], detail)
