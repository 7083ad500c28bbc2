"""Checks for what cannot be weather, or is strange: copies, false zeros and odd amounts."""

from collections.abc import Iterator
from datetime import date
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from lunarbook.rain.calendars import DAY, YEAR_DAYS
from lunarbook.rain.records import OPENING_YEARS, daily_rain, month_sums, opening_end

# Copies
COPIED = "copied month"
MIN_SAME_DAYS = 4  # wet days with the same amount on the same day of the month
MIN_SAME_SHARE = 0.6  # of the days that are wet in either month
MIN_AMOUNTS = 3  # different ones among them
WETTEST_DAYS = 6
TOTALS_IN_A_ROW = 6

# Runs of zeros
DRY_YEAR = 0.1  # the quantile of a month's earlier years that stands for a drought
MIN_PAST_YEARS = 3  # to take it from
MIN_DAYS = 24  # for a month to count
# A run is ruled out once such a drought, in every one of its months, would still have brought:
MAX_RAIN_MM = 110
MAX_WET_DAYS = 25
# or once it has lasted this long where the mean year is not a desert's:
MAX_MONTHS = 24
DESERT_MM = 100
# Days that are only inferred to be dry are given up sooner: after this many in a row, once three
# years in four bring this much on the same dates.
OUTAGE_DAYS, OUTAGE_MM = 28, 20
EDGE_DAYS = 6  # a month keeps its total if no more of its days than this lie in the run
CLIMATE_YEARS = 30

# Odd amounts
RECORD_DAY_MM = 1825  # Foc-Foc, La Reunion, January 1966; longer records grow as √days
HUGE_DAY_MM = 300
ODD_TIMES, IMPOSSIBLE_TIMES = 5, 10  # the gauge's tenth highest so far
MIN_WET_READINGS = 50
WET_MONTH_MM = 50
WET_YEAR_MM = 600
MIN_YEARS = 5
JUMP_SHARE, JUMP_MM = 0.4, 100


class Finding(NamedTuple):
    """A doubtful stretch. One that cannot be weather has the day on which that was `known`."""

    check: str
    start: pd.Timestamp
    end: pd.Timestamp
    detail: str
    known: pd.Timestamp | None = None


def copied_days(record: pd.DataFrame) -> Iterator[Finding]:
    """Months whose daily readings repeat those of an earlier month."""
    # An inferred day counts as dry, or a log of wet days would be compared on too few.
    days = record[record["start"] == record["end"]]
    if days.empty:
        return
    months, row = np.unique(days["start"].to_numpy("M8[M]"), return_inverse=True)
    grid = np.full((len(months), 31), np.nan)
    grid[row, days["start"].dt.day - 1] = days["rain_mm"]

    later, earlier = _candidates(grid)
    same = (grid[later] == grid[earlier]) & (grid[later] > 0)
    wet = (grid[later] + grid[earlier] > 0).sum(axis=1)
    alike = same.sum(axis=1) >= np.maximum(MIN_SAME_DAYS, MIN_SAME_SHARE * wet)
    found = set()
    for pair in np.flatnonzero(alike):
        amounts = grid[later[pair], same[pair]]
        if len(set(amounts)) >= MIN_AMOUNTS and later[pair] not in found:
            found.add(later[pair])
            start, source = pd.Timestamp(months[later[pair]]), pd.Timestamp(months[earlier[pair]])
            end = start + pd.offsets.MonthEnd(0)
            detail = (
                f"{start:%B %Y} repeats {source:%B %Y} on {len(amounts)} of {wet[pair]} wet days."
            )
            yield Finding(COPIED, start, end, detail, known=end)


def _candidates(grid: np.ndarray) -> np.ndarray:
    """The rows of later and of earlier months that agree on two of their wettest days.

    Each is set against the first and the last month that had the same two, so time is linear.
    """
    day = np.argsort(-grid, axis=1, kind="stable")[:, :WETTEST_DAYS]
    amount = np.take_along_axis(grid, day, axis=1)
    reading = 31 * pd.factorize(amount.ravel())[0].reshape(day.shape) + day  # a number for each
    one, other = np.transpose(list(combinations(range(WETTEST_DAYS), 2)))
    both = reading[:, one] * (reading.max() + 1) + reading[:, other]
    month, pair = np.nonzero(amount[:, other] > 0)
    holders = pd.Series(month).groupby(both[month, pair], sort=False)
    earlier = np.r_[holders.transform("first"), holders.shift(fill_value=len(grid))]
    later = np.r_[month, month]
    pairs = np.unique((later * len(grid) + earlier)[earlier < later])
    return np.array(np.divmod(pairs, len(grid)))


def copied_totals(record: pd.DataFrame) -> Iterator[Finding]:
    """Totals of several days that lie in a run which repeats an earlier run."""
    totals = record[record["start"] < record["end"]]
    rain, start, end = totals["rain_mm"].tolist(), totals["start"].array, totals["end"].array
    first_seen: dict[tuple[float, ...], int] = {}
    found = set()
    for stop in range(TOTALS_IN_A_ROW, len(rain) + 1):
        run = tuple(rain[stop - TOTALS_IN_A_ROW : stop])
        back = stop - first_seen.setdefault(run, stop)
        if not back or len(set(run) - {0}) <= MIN_AMOUNTS:
            continue
        for copy in range(stop - TOTALS_IN_A_ROW, stop):
            if rain[copy] and copy not in found:
                found.add(copy)
                detail = (
                    f"The total from {start[copy]:%Y-%m-%d} is in a run that repeats an earlier "
                    f"one, where it is the total from {start[copy - back]:%Y-%m-%d}."
                )
                yield Finding(COPIED, start[copy], end[copy], detail, known=end[stop - 1])


def false_zeros(record: pd.DataFrame) -> Iterator[Finding]:
    """The runs of months without rain that no drought explains."""
    if record.empty:
        return
    months = month_sums(record)
    full = months["days"] >= MIN_DAYS
    past = months[["rain", "wet_days"]].where(full)
    rainless = full & (months["rain"] == 0) & (months["end"] <= record["end"].iloc[-1])
    rainless &= months["observed"] > 0
    if not rainless.any():
        return
    wetter_than_desert = 12 * _earlier(past["rain"]).mean(axis=1) > DESERT_MM
    due = pd.DataFrame({name: _in_a_dry_year(past[name]) * rainless for name in past})
    due["months"] = rainless & np.repeat(wetter_than_desert.to_numpy(), 12)
    run = (months["rain"] > 0).cumsum()
    due = due.groupby(run).cumsum()
    ruled_out = (due > [MAX_RAIN_MM, MAX_WET_DAYS, MAX_MONTHS - 1]).any(axis=1)
    spell = (record["rain_mm"] > 0).cumsum()
    for known in months["end"][ruled_out].groupby(run).first():
        middle = record["start"].searchsorted(known.replace(day=15), "right") - 1
        zeros = record[(spell == spell.iloc[middle]) & (record["rain_mm"] == 0)]
        if len(zeros):
            fault = "No rain is recorded {}, which no drought at this gauge explains."
            yield _dry_run(zeros, fault, known)


def outages(record: pd.DataFrame) -> Iterator[Finding]:
    """Long gaps that were taken as dry, though the same dates of other years are not."""
    inferred = record[(record["days_observed"] == 0) & (record["start"] == record["end"])]
    if len(inferred) < OUTAGE_DAYS:
        return
    first = record["start"].iloc[0]
    so_far = np.r_[0, daily_rain(record.assign(suspect=False)).fillna(0).cumsum()]
    opening = min((opening_end(record) - first).days + 1, len(so_far) - 1)
    shifts = (np.r_[-CLIMATE_YEARS:0, 1:OPENING_YEARS] * YEAR_DAYS).round().astype(int)
    gap = (inferred["start"].diff() != DAY).cumsum()
    for _, days in inferred[gap.map(gap.value_counts()) >= OUTAGE_DAYS].groupby(gap):
        starts = (days["start"].iloc[0] - first).days + shifts
        starts = starts[(starts >= 0) & ((shifts < 0) | (starts + len(days) <= opening))]
        if not len(starts):
            continue
        # For each other year and each length of the gap: the rain of its last days, and of all.
        ends = starts[:, None] + np.arange(OUTAGE_DAYS, len(days) + 1)
        lately = np.quantile(so_far[ends] - so_far[ends - OUTAGE_DAYS], 0.25, axis=0) > OUTAGE_MM
        in_all = np.quantile(so_far[ends] - so_far[starts, None], 0.25, axis=0) > MAX_RAIN_MM
        for at in np.flatnonzero(lately | in_all)[:1]:
            fault = "There is no reading {}, and the gauge's other years are not dry then."
            known = days["end"].iloc[at + OUTAGE_DAYS - 1]
            yield _dry_run(days if in_all[at] else days[at:], fault, known)


def _earlier(values: pd.Series, quantile: float | None = None) -> pd.DataFrame:
    """For each year and month, the mean or a quantile of that month in the years before."""
    years = pd.DataFrame(values.to_numpy().reshape(-1, 12))
    years = years.where(years.sum(axis=1) > 0)  # a rainless year is false
    so_far = years.expanding(MIN_PAST_YEARS)
    usual = so_far.mean() if quantile is None else so_far.quantile(quantile)
    last_known = np.maximum(years.index - 1, min(OPENING_YEARS, len(years)) - 1)
    return usual.iloc[last_known]


def _in_a_dry_year(values: pd.Series) -> np.ndarray:
    return _earlier(values, DRY_YEAR).fillna(0).to_numpy().ravel()


def _dry_run(run: pd.DataFrame, fault: str, known: pd.Timestamp) -> Finding:
    """The finding for some rows, less the few days that lie in a month before or after them."""
    start, end = run["start"].iloc[0], run["end"].iloc[-1]
    if start.days_in_month - start.day < EDGE_DAYS:
        start += pd.offsets.MonthBegin()
    if end.day <= EDGE_DAYS:
        end -= pd.offsets.MonthEnd()
    detail = fault.format(f"from {start:%Y-%m-%d} to {end:%Y-%m-%d}")
    return Finding("run of zeros", start, end, detail, known)


def until_today(record: pd.DataFrame) -> pd.DataFrame:
    """The spans that have begun."""
    return record[record["start"] <= pd.Timestamp(date.today())]


def future_dates(record: pd.DataFrame) -> Iterator[Finding]:
    """Readings for days that have not come yet, such as a sheet filled with zeros in advance."""
    ahead = record[len(until_today(record)) :]
    if len(ahead):
        start, end = ahead["start"].iloc[0], ahead["end"].iloc[-1]
        detail = f"The readings from {start:%Y-%m-%d} to {end:%Y-%m-%d} are dated after today."
        yield Finding("date in the future", start, end, detail, known=start)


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
            known = span["end"] if past_record or times > IMPOSSIBLE_TIMES else None
            yield Finding("impossible amount", span["start"], span["end"], detail, known)


def odd_totals(record: pd.DataFrame) -> list[Finding]:
    """Months and years that are strange but could be weather, so they are only reported."""
    if record.empty:
        return []
    months = month_sums(record).query("days >= 20")
    daily = (months["rain"] / months["days"]).groupby(months["start"].dt.month)
    months = months.assign(
        normal=daily.transform("mean") * months["days"],
        low=daily.transform("quantile", 0.25) * months["days"],
        peers=daily.transform("size"),
    )
    years = _years(months)
    return [*_wet_season_zeros(months), *_implausible_years(years), *_jump(years)]


def _years(months: pd.DataFrame) -> pd.DataFrame:
    """Years with most of their usual rain observed, and their rain as a share of the normal."""
    by_year = months.groupby(months["start"].dt.year)
    years = by_year[["rain", "normal"]].sum()
    years = years.assign(start=by_year["start"].first(), end=by_year["end"].last())
    years = years[years["normal"] > 0.7 * years["normal"].max()]
    return years.assign(share=years["rain"] / years["normal"])


def _wet_season_zeros(months: pd.DataFrame) -> Iterator[Finding]:
    is_wet = (months["low"] >= WET_MONTH_MM) & (months["peers"] >= MIN_YEARS)
    for _, month in months[is_wet & (months["rain"] == 0)].iterrows():
        detail = (
            f"{month['start']:%B %Y} has no rain at all, though three years in four bring "
            f"over {month['low']:.0f} mm then. It is kept, as it may be a drought."
        )
        yield Finding("zeros in the wet season", month["start"], month["end"], detail)


def _implausible_years(years: pd.DataFrame) -> Iterator[Finding]:
    """Years far from the usual, where the climate is wet enough for that to be strange."""
    if len(years) < MIN_YEARS or years["rain"].median() < WET_YEAR_MM:
        return
    shares = years["share"] / years["share"].median()
    for year, odd in years[(shares < 1 / 3) | (shares > 3)].iterrows():
        detail = f"{year} has {odd['rain']:,.0f} mm, {shares[year]:.0%} of the usual."
        yield Finding("implausible year", odd["start"], odd["end"], detail)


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
        yield Finding("jump in the mean", years["start"].iloc[split], years["end"].iloc[-1], detail)
