"""Checks that point to doubtful stretches of a record. They never change an amount."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from lunarbook.calendars import YEAR_DAYS, midpoints
from lunarbook.records import daily_rain, is_daily

Finding = tuple[pd.Timestamp, pd.Timestamp, str]

COPY_MIN_DAYS = 4  # wet days with the same amount on the same day of the month
COPY_MIN_SHARE = 0.6  # of the days that are wet in either month
COPY_RUN = 6  # totals in a row, where there are no daily readings
RECORD_DAY_MM = 1825  # Foc-Foc, La Reunion, January 1966
WET_MONTH_MM = 50
MIN_YEARS = 5


def suspects(record: pd.DataFrame) -> pd.DataFrame:
    """One row for each doubt: the `check`, its `start` and `end`, and a sentence of `detail`."""
    months = _months(record)
    years = _years(months)
    checks = {
        "copied month": _copied(record),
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


def mark_copies(record: pd.DataFrame) -> pd.DataFrame:
    """The record with `copied` set wherever it repeats earlier readings."""
    return record.assign(copied=record["copied"] | _inside(record, _copies(record)))


def _inside(record: pd.DataFrame, findings: Iterable[Finding]) -> np.ndarray:
    inside, starts = np.zeros(len(record), bool), record["start"]
    for start, end, _ in findings:
        inside[starts.searchsorted(start) : starts.searchsorted(end, "right")] = True
    return inside


def _copied(record: pd.DataFrame) -> Iterator[Finding]:
    """Copies that can be seen, and those marked before the days were summed."""
    seen = list(_copies(record))
    yield from seen
    marked = record[record["copied"] & ~_inside(record, seen)]
    for month, spans in marked.groupby(marked["start"].dt.to_period("M")):
        detail = (
            f"The daily readings of {month.strftime('%B %Y')} repeat those of an earlier month."
        )
        yield spans["start"].min(), spans["end"].max(), detail


def _copies(record: pd.DataFrame) -> Iterator[Finding]:
    return _copied_days(record) if is_daily(record) else _copied_totals(record)


def _copied_days(record: pd.DataFrame) -> Iterator[Finding]:
    rain = daily_rain(record)
    days = pd.DatetimeIndex(rain.index)
    row, months = pd.factorize(days.to_period("M"))
    grid = np.full((len(months), 31), np.nan)
    grid[row, days.day - 1] = rain
    # Only months that share two of their wettest days are compared, which keeps the time linear.
    holders: defaultdict[tuple, deque[int]] = defaultdict(lambda: deque(maxlen=20))
    for later, amounts in enumerate(grid):
        wettest = [
            (day, amounts[day]) for day in np.argsort(-amounts)[:6].tolist() if amounts[day] > 0
        ]
        pairs = list(combinations(sorted(wettest), 2))
        for earlier in sorted({month for pair in pairs for month in holders[pair]}):
            other = grid[earlier]
            same = amounts[(amounts == other) & (amounts > 0)]
            wet = (amounts + other > 0).sum()
            if len(same) >= max(COPY_MIN_DAYS, COPY_MIN_SHARE * wet) and len(set(same)) > 2:
                month = months[later]
                yield (
                    month.start_time,
                    month.end_time.normalize(),
                    (
                        f"{month.strftime('%B %Y')} repeats {months[earlier].strftime('%B %Y')} "
                        f"on {len(same)} of {wet} wet days."
                    ),
                )
                break
        for pair in pairs:
            holders[pair].append(later)


def _copied_totals(record: pd.DataFrame) -> Iterator[Finding]:
    rain = record["rain_mm"].tolist()
    first_seen: dict[tuple[float, ...], int] = {}
    source: dict[int, int] = {}
    for at in range(len(rain) - COPY_RUN + 1):
        run = tuple(rain[at : at + COPY_RUN])
        earlier = first_seen.setdefault(run, at)
        if earlier < at and len(set(run) - {0}) > 3:
            source |= {at + step: earlier + step for step in range(COPY_RUN) if run[step]}
    start, end = record["start"].tolist(), record["end"].tolist()
    for later, earlier in sorted(source.items()):
        yield (
            start[later],
            end[later],
            (
                f"The total from {start[later]:%Y-%m-%d} is in a run that repeats an earlier one, "
                f"where it is the total from {start[earlier]:%Y-%m-%d}."
            ),
        )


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
        yield (
            month["start"],
            month["end"],
            (
                f"{period.strftime('%B %Y')} has no rain at all, though three years in four bring "
                f"over {month['low']:.0f} mm then. Its zeros may stand for missing readings."
            ),
        )


def _dry_blanks(record: pd.DataFrame) -> Iterator[Finding]:
    """Runs of years in which wet days have readings, and blanks stand where zeros should."""
    if not is_daily(record):
        return
    rain = daily_rain(record)
    year = pd.DatetimeIndex(rain.index).year
    gap_starts = rain.isna() & rain.shift().notna()
    counts = (
        pd.DataFrame({"gaps": gap_starts, "zeros": rain == 0, "read": rain.notna()})
        .groupby(year)
        .sum()
    )
    doubtful = (counts["gaps"] >= 5) & (counts["zeros"] < 0.05 * counts["read"])
    for _, run in counts[doubtful].groupby((~doubtful).cumsum()):
        part = rain[year.isin(run.index)]
        yield (
            part.index[0],
            part.index[-1],
            (
                f"From {run.index[0]} to {run.index[-1]}, {part.isna().sum():,} "
                f"days are blank and {run['zeros'].sum():,} are zero. If blanks mean no rain, "
                "set dry_codes (--dry-codes) to blank."
            ),
        )


def _impossible(record: pd.DataFrame) -> Iterator[Finding]:
    """Amounts past the world's record for their duration, or far past the gauge's other highs."""
    rain = record["rain_mm"]
    world = RECORD_DAY_MM * np.sqrt(record["days_observed"])
    tenth = rain.nlargest(10).min() if (rain > 0).sum() >= 50 else np.inf
    for span in record[(rain < 0) | (rain > world) | (rain > max(5 * tenth, 300))].itertuples():
        why = (
            "is negative"
            if span.rain_mm < 0
            else (
                "is past the world record"
                if span.rain_mm > world[span.Index]
                else f"is over five times the gauge's tenth highest, {tenth:g} mm"
            )
        )
        yield span.start, span.end, f"The {span.rain_mm:g} mm of {span.end:%Y-%m-%d} {why}."


def _implausible_years(years: pd.DataFrame) -> Iterator[Finding]:
    """Years far from the usual, where the climate is wet enough for that to be strange."""
    if len(years) < MIN_YEARS or years["rain"].median() < 600:
        return
    shares = years["share"] / years["share"].median()
    for year, share in shares[(shares < 1 / 3) | (shares > 3)].items():
        yield (
            years.at[year, "start"],
            years.at[year, "end"],
            (f"{year} has {years.at[year, 'rain']:,.0f} mm, {share:.0%} of the usual."),
        )


def _jump(years: pd.DataFrame) -> Iterator[Finding]:
    """Pettitt's (1979) test for one change, reported where it is both clear and large."""
    count = len(years)
    if count < 2 * MIN_YEARS:
        return
    drift = np.abs(
        2 * years["share"].rank().cumsum().to_numpy() - np.arange(1, count + 1) * (count + 1)
    )
    # The test's own estimate leans to the middle of the record, so least squares dates the change.
    sizes, excess = np.arange(1, count), (years["share"] - years["share"].mean()).cumsum()
    split = int((excess.to_numpy()[:-1] ** 2 / (sizes * (count - sizes))).argmax()) + 1
    p_value = 2 * np.exp(-6 * drift.max() ** 2 / (count**3 + count**2))
    totals = years["share"] * years["normal"].max()
    before, after = totals.iloc[:split].mean(), totals.iloc[split:].mean()
    if p_value < 0.05 and abs(after - before) > max(0.4 * min(before, after), 100):
        yield (
            years["start"].iloc[split],
            years["end"].iloc[-1],
            (
                f"Mean rain changes from about {before:,.0f} to {after:,.0f} mm a year "
                f"in {years.index[split]}. The gauge, its site or its unit may have changed."
            ),
        )


def _wrong_unit(record: pd.DataFrame) -> Iterator[Finding]:
    days, rain = record["days_observed"].sum(), record["rain_mm"]
    yearly, wet = rain.sum() / days * YEAR_DAYS, rain[rain > 0]
    if days < 300 or len(wet) < 10:
        return
    # A desert has little rain because it has few wet days, not because each is tiny.
    small = wet.mean() < 1 if is_daily(record) else yearly < 130 and len(wet) > 0.9 * len(rain)
    large = yearly > 12_000 or (is_daily(record) and wet.mean() > 35 and not (wet % 1).any())
    if small or large:
        yield (
            record["start"].iloc[0],
            record["end"].iloc[-1],
            (
                f"The record averages {yearly:,.0f} mm a year, and {wet.mean():.1f} mm in a wet "
                f"reading. If it is in {'inches' if small else 'tenths of a millimetre'}, set "
                f"rain_unit (--rain-unit) to {'inch' if small else '0.1mm'}."
            ),
        )
