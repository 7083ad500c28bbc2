"""The time that a reading covers: from minutes, through ten-day periods, to a month."""

import re

import numpy as np
import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.reading.names import key, month_number
from lunarbook.reading.tables import MINUTES_A_DAY, Notes

# By the number of periods in a month: the days in each. The last runs to the month's end.
LENGTHS = {1: 31, 2: 15, 3: 10, 6: 5}
NAMES = {1: "monthly", 2: "half-month", 3: "ten-day", 6: "five-day"}
MIN_DATES = {1: 2, 2: 2, 3: 2, 6: 6}
DEKAD = r"dasarian|das|de[ck]ade?|dek"
NUMBERS = {"i": 1, "ii": 2, "iii": 3, "1 10": 1, "11 20": 2, "1 15": 1}
NUMBERS |= {f"21 {last}": 3 for last in range(28, 32)}
NUMBERS |= {f"16 {last}": 2 for last in range(28, 32)}
ONE_DAY, ONE_MONTH = np.timedelta64(1, "D"), np.timedelta64(1, "M")
NEARBY_DAYS = 9
SINGLE_DATES = -1  # the pool of the tables that have one date each
RUN = 6  # periods in a row, which days would hardly give by chance


def period_number(name: str) -> int:
    """The number in `II`, `2`, `D2`, `Dasarian ke-2` or `11-20`; 0 for any other name."""
    words = re.sub(rf"\b({DEKAD}|periode?|ke|mm|cm|inch|d(?=\d))", "", key(name.removesuffix(".0")))
    words = words.strip().lstrip("0")
    return int(words) if re.fullmatch(r"\d\d?", words) else NUMBERS.get(words, 0)


def split_period(cell: str) -> tuple[str, int]:
    """A cell such as `Jan II 2020` without the ten-day period that it names, and its number."""
    pattern = rf"\b(({DEKAD})\W*(ke\W*)?(0?[123]|i{{1,3}})|i{{1,3}}|d[123])\b"
    found = re.search(pattern, cell, re.I)
    return (cell.replace(found[0], " ", 1), period_number(found[0])) if found else (cell, 0)


def period_in(cell: str) -> int:
    """The number of the period that a cell names, alone or beside a month; or 0."""
    rest, number = split_period(cell)
    return period_number(cell) or (number if month_number(rest.strip(" -/")) else 0)


def period_parts(numbers: np.ndarray, names: str) -> dict[str, np.ndarray]:
    """The first `day` of each numbered period, or 0, and `per_month`. Nothing for other numbers.

    Periods I and II alone are half-months, unless a name says otherwise.
    """
    seen = set(numbers) - {0}
    per_month = 3 if 3 in seen or re.search(DEKAD, names, re.I) else 2
    if not seen or max(seen) > 3 or (per_month == 2 and len(seen) == 1):
        return {}
    days = np.where(numbers > 0, (numbers - 1) * LENGTHS[per_month] + 1, 0)
    return {"day": days, "per_month": np.full(len(days), per_month)}


def spans(days: np.ndarray, per_month: int) -> tuple[np.ndarray, np.ndarray]:
    """The first and last day of the period that holds each day."""
    month, length = days.astype("M8[M]"), LENGTHS[per_month]
    part = _serial(days, per_month) % per_month
    start = month.astype("M8[D]") + (part * length).astype("m8[D]")
    after = np.where(part < per_month - 1, start + length * ONE_DAY, month + ONE_MONTH)
    return start, after - ONE_DAY


def with_periods(rows: pd.DataFrame, notes: Notes) -> pd.DataFrame:
    """Give each row its `end`. Where a total is dated by one day, the spacing shows its period."""
    start, end = (rows[name].to_numpy().astype("M8[D]") for name in ("start", "end"))
    is_open = np.isnat(end)
    # All files may show a spacing together, even where one is too short to show it.
    pools = 0 if _periods_shown(_distinct(start[is_open])) else rows["pool"]
    for chosen in rows.groupby(np.where(is_open, pools, np.nan)).indices.values():
        days = _distinct(start[chosen])
        if per_month := _periods_shown(days):
            notes.say(f"By the spacing of the dates, the amounts are {NAMES[per_month]} totals.")
            start[chosen], end[chosen] = spans(start[chosen], per_month)
        else:
            _check_days(days, rows["place"].iloc[chosen[0]])
            end[chosen] = start[chosen]
    return rows.assign(start=start.astype("M8[us]"), end=end.astype("M8[us]"))


def _distinct(days: np.ndarray) -> np.ndarray:
    return np.sort(pd.unique(days.astype(int))).astype("M8[D]")  # quicker than np.unique


def _serial(days: np.ndarray, per_month: int) -> np.ndarray:
    """The number of each day's period, counted from January 1970."""
    month = days.astype("M8[M]")
    part = (days - month).astype(int) // LENGTHS[per_month]
    return month.astype(int) * per_month + part.clip(max=per_month - 1)


def _periods_shown(days: np.ndarray) -> int:
    """The periods a month that some distinct days, in order, stand for; or 0."""
    if len(days) < 2 or np.diff(days).astype(int).min() < 3:
        return 0
    for per_month in LENGTHS:
        steps = np.diff(_serial(days, per_month))
        one_each = len(days) >= MIN_DATES[per_month] and steps.min() > 0 and np.median(steps) <= 2
        # All days open their periods, or all close them. A month may use any one day.
        into, left = (np.abs(days - edge).astype(int) for edge in spans(days, per_month))
        is_monthly = per_month == 1 and min(np.ptp(into), left.max()) <= 3
        if one_each and (is_monthly or not into.any() or not left.any()):
            return per_month
    return 0


def _check_days(days: np.ndarray, place: str) -> None:
    """Refuse dates that can be neither single days nor periods of one kind."""
    gaps = np.diff(days).astype(int)
    if len(gaps) < 4 or gaps.max() < 2:
        return
    usual = np.median(gaps)
    is_steady = (np.abs(gaps - usual) <= max(1, usual / 15)).mean() > 0.7
    if is_steady and gaps.min() > 1 and (usual >= 5 or len(gaps) > 20):  # wet days come unevenly
        raise LunarbookError(
            f"{place}: the dates are about {usual:.0f} days apart. Totals of weeks, years or other "
            "spans that run over a month's end cannot give months. Use daily, ten-day or monthly "
            "totals. If these are single days, list the dry days between them too."
        )
    is_wide = pd.Series(gaps >= 8).rolling(RUN).sum() == RUN
    for last in np.flatnonzero(is_wide):
        run = days[last + 1 - RUN : last + 2]
        per_month = _periods_shown(run)
        if per_month and np.ptp(_serial(run, per_month)) == RUN:
            raise LunarbookError(
                f"{place}: from {run[0]}, {NAMES[per_month]} totals are mixed with other "
                "readings. Give each kind its own sheet or file."
            )


def with_steps(rows: pd.DataFrame) -> pd.DataFrame:
    """Add `step`, the minutes that a row covers. It changes when a gauge goes automatic."""
    steps = np.full(len(rows), MINUTES_A_DAY)
    if rows["minute"].any():
        times = rows.drop_duplicates(["pool", "start", "minute"])
        pools = set(times["pool"][times.duplicated(["pool", "start"])])
        # Files may be cut at any hour, so all those with hours are seen together.
        timed = rows["pool"].isin(pools | {SINGLE_DATES}) & (rows["start"] == rows["end"])
        if pools:
            steps[timed] = rows["start"][timed].map(_daily_steps(rows[timed]))
    return rows.assign(step=steps, minute=rows["minute"].where(steps < MINUTES_A_DAY, 0))


def _daily_steps(rows: pd.DataFrame) -> pd.Series:
    """Each day's step: its own if that is finer and fills it, or else that of the days nearby."""
    times = rows[["start", "minute"]].drop_duplicates().sort_values(["start", "minute"])
    gaps = times["minute"].diff().where(times["start"].duplicated()).groupby(times["start"])
    own = gaps.median().fillna(MINUTES_A_DAY)
    nearby = own.rolling(NEARBY_DAYS, center=True, min_periods=1).quantile(0.5, "lower")
    is_full = (own * gaps.size() == MINUTES_A_DAY) & (gaps.size() > 2)
    return own.where(is_full & (own < nearby), nearby).astype(int)
