"""Checks that point to doubtful stretches of a record. They never change an amount."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from lunarbook.rain.calendars import YEAR_DAYS, midpoints
from lunarbook.rain.copies import Finding, copied_months
from lunarbook.rain.records import daily_rain, is_daily

RECORD_DAY_MM = 1825  # Foc-Foc, La Reunion, January 1966
WET_MONTH_MM = 50
MIN_YEARS = 5


def suspects(record: pd.DataFrame) -> pd.DataFrame:
    """One row for each doubt: the `check`, its `start` and `end`, and a sentence of `detail`."""
    months = _months(record)
    years = _years(months)
    checks = {
        "copied month": copied_months(record),
        "zeros in the wet season": _wet_season_zeros(months),
        "blanks may be dry days": _dry_blanks(record),
        "impossible amount": _impossible(record),
        "implausible year": _implausible_years(years),
        "jump in the mean": _jump(years),
        "likely wrong unit": _wrong_unit(record),
    }
    rows = [(check, *finding) for check, findings in checks.items() for finding in findings]
    table = pd.DataFrame(rows, columns=["check", "start", "end", "detail"])
    return table.astype({"check": str, "start": "M8[us]", "end": "M8[us]", "detail": str})


def _months(record: pd.DataFrame) -> pd.DataFrame:
    """Well-observed solar months, to which a span belongs by its middle, with their normals."""
    months = record.groupby(midpoints(record).dt.to_period("M")).agg(
        start=("start", "min"),
        end=("end", "max"),
        days=("days_observed", "sum"),
        rain=("rain_mm", "sum"),
    )
    months = months[months["days"] >= 20]
    periods = pd.PeriodIndex(months.index)
    daily = (months["rain"] / months["days"]).groupby(periods.month)
    return months.assign(
        year=periods.year,
        normal=daily.transform("mean") * months["days"],
        low=daily.transform("quantile", 0.25) * months["days"],
        peers=daily.transform("size"),
    )


def _years(months: pd.DataFrame) -> pd.DataFrame:
    """Years with most of their usual rain observed, and their rain as a share of the normal."""
    years = months.groupby("year").agg(
        start=("start", "min"), end=("end", "max"), rain=("rain", "sum"), normal=("normal", "sum")
    )
    years = years[years["normal"] > 0.7 * years["normal"].max()]
    return years.assign(share=years["rain"] / years["normal"])


def _wet_season_zeros(months: pd.DataFrame) -> Iterator[Finding]:
    doubtful = (
        (months["rain"] == 0) & (months["low"] >= WET_MONTH_MM) & (months["peers"] >= MIN_YEARS)
    )
    for period, month in months[doubtful].iterrows():
        detail = (
            f"{period.strftime('%B %Y')} has no rain at all, though three years in four bring "
            f"over {month['low']:.0f} mm then. Its zeros may stand for missing readings."
        )
        yield month["start"], month["end"], detail


def _dry_blanks(record: pd.DataFrame) -> Iterator[Finding]:
    """Runs of years in which wet days have readings, and blanks stand where zeros should."""
    if not is_daily(record):
        return
    rain = daily_rain(record)
    year = pd.DatetimeIndex(rain.index).year
    gap_starts = rain.isna() & rain.shift().notna()
    days = pd.DataFrame({"gaps": gap_starts, "zeros": rain == 0, "read": rain.notna()})
    counts = days.groupby(year).sum()
    doubtful = (counts["gaps"] >= 5) & (counts["zeros"] < 0.05 * counts["read"])
    for _, run in counts[doubtful].groupby((~doubtful).cumsum()):
        part = rain[year.isin(run.index)]
        detail = (
            f"From {run.index[0]} to {run.index[-1]}, {part.isna().sum():,} "
            f"days are blank and {run['zeros'].sum():,} are zero. If blanks mean no rain, "
            "set dry_codes (--dry-codes) to blank."
        )
        yield part.index[0], part.index[-1], detail


def _impossible(record: pd.DataFrame) -> Iterator[Finding]:
    """Amounts past the world's record for their duration, or far past the gauge's other highs."""
    rain = record["rain_mm"]
    world = RECORD_DAY_MM * np.sqrt(record["days_observed"])
    tenth = rain.nlargest(10).min() if (rain > 0).sum() >= 50 else np.inf
    for span in record[(rain > world) | (rain > max(5 * tenth, 300))].itertuples():
        why = f"is over five times the gauge's tenth highest, {tenth:g} mm"
        if span.rain_mm > world[span.Index]:
            why = "is past the world record"
        yield span.start, span.end, f"The {span.rain_mm:g} mm of {span.end:%Y-%m-%d} {why}."


def _implausible_years(years: pd.DataFrame) -> Iterator[Finding]:
    """Years far from the usual, where the climate is wet enough for that to be strange."""
    if len(years) < MIN_YEARS or years["rain"].median() < 600:
        return
    shares = years["share"] / years["share"].median()
    for year, odd in years[(shares < 1 / 3) | (shares > 3)].iterrows():
        detail = f"{year} has {odd['rain']:,.0f} mm, {shares[year]:.0%} of the usual."
        yield odd["start"], odd["end"], detail


def _jump(years: pd.DataFrame) -> Iterator[Finding]:
    """Pettitt's (1979) test for one change, reported where it is both clear and large."""
    count = len(years)
    if count < 2 * MIN_YEARS:
        return
    drift = (2 * years["share"].rank() - (count + 1)).cumsum().abs()
    # The test's own estimate leans to the middle of the record, so least squares dates the change.
    sizes, excess = np.arange(1, count), (years["share"] - years["share"].mean()).cumsum()
    split = int((excess.to_numpy()[:-1] ** 2 / (sizes * (count - sizes))).argmax()) + 1
    p_value = 2 * np.exp(-6 * drift.max() ** 2 / (count**3 + count**2))
    totals = years["share"] * years["normal"].max()
    before, after = totals.iloc[:split].mean(), totals.iloc[split:].mean()
    if p_value < 0.05 and abs(after - before) > max(0.4 * min(before, after), 100):
        detail = (
            f"Mean rain changes from about {before:,.0f} to {after:,.0f} mm a year "
            f"in {years.index[split]}. The gauge, its site or its unit may have changed."
        )
        yield years["start"].iloc[split], years["end"].iloc[-1], detail


def _wrong_unit(record: pd.DataFrame) -> Iterator[Finding]:
    days, rain = record["days_observed"].sum(), record["rain_mm"]
    yearly, wet = rain.sum() / days * YEAR_DAYS, rain[rain > 0]
    if days < 300 or len(wet) < 10:
        return
    # A desert has little rain because it has few wet days, not because each is tiny.
    small = wet.mean() < 1 if is_daily(record) else yearly < 130 and len(wet) > 0.9 * len(rain)
    large = yearly > 12_000 or (is_daily(record) and wet.mean() > 35 and not (wet % 1).any())
    if small or large:
        detail = (
            f"The record averages {yearly:,.0f} mm a year, and {wet.mean():.1f} mm in a wet "
            f"reading. If it is in {'inches' if small else 'tenths of a millimetre'}, set "
            f"rain_unit (--rain-unit) to {'inch' if small else '0.1mm'}."
        )
        yield record["start"].iloc[0], record["end"].iloc[-1], detail
