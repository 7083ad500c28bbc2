"""Calendars: a name, and the days on which its months start."""

import re
from functools import cache

import numpy as np
import pandas as pd
from hijridate import Hijri, ummalqura

from lunarbook.errors import LunarbookError

DAY = pd.Timedelta(days=1)
YEAR_DAYS = 365.2425
COMPARED = ("gregorian", "hijri")
HIJRI_MONTHS = [Hijri(1400, month, 1).month_name() for month in range(1, 13)]
MAX_SHIFT_DAYS = 30
SHIFTABLE_FROM = "1924-09-01"  # the Umm al-Qura tables cover this day under every shift
_NAME = re.compile(r"(gregorian|hijri|hijri-tabular|fixed-(?:2[89]|3[01]))([+-]\d{1,2})?")


def calendar_months(name: str, first: pd.Timestamp, last: pd.Timestamp) -> pd.DataFrame:
    """The `label`, `start` and `end` of each month that touches the days `first` to `last`.

    `name` is `gregorian`, `hijri` (Umm al-Qura, 1924-08-01 to 2077-11-16), `hijri-tabular`,
    or `fixed-28` to `fixed-31`. A suffix such as `+1` starts every month that many days later.
    """
    match = _NAME.fullmatch(name)
    if not match or abs(int(match[2] or 0)) > MAX_SHIFT_DAYS:
        raise LunarbookError(
            f"Unknown calendar {name!r}. Use gregorian, hijri, hijri-tabular or fixed-28 to "
            f"fixed-31, with an optional shift of up to {MAX_SHIFT_DAYS} days, as in hijri+1."
        )
    base, shift = match[1], int(match[2] or 0) * DAY
    years = range(first.year - 1, last.year + 2)
    if base == "gregorian":
        starts = _gregorian(years)
    elif base == "hijri":
        starts = _umm_al_qura()
    elif base == "hijri-tabular":
        starts = _tabular(years)
    else:
        starts = _fixed(years, int(base.removeprefix("fixed-")))
    edges = pd.DatetimeIndex(starts).as_unit("us") + shift
    months = pd.DataFrame({"label": starts.index[:-1], "start": edges[:-1], "end": edges[1:] - DAY})
    return months[(months["end"] >= first) & (months["start"] <= last)].reset_index(drop=True)


def day_numbers(dates: pd.Series | pd.DatetimeIndex) -> np.ndarray:
    """Days since 1970-01-01."""
    return dates.to_numpy().astype("datetime64[D]").astype(np.int64)


def edges_of(periods: pd.DataFrame) -> np.ndarray:
    """The day numbers on which consecutive periods start, then that of the day after the last."""
    return np.append(day_numbers(periods["start"]), day_numbers(periods["end"])[-1] + 1)


def days_in(periods: pd.DataFrame) -> pd.Series:
    """The length of each period, whose `end` is its last day."""
    return (periods["end"] - periods["start"]).dt.days + 1


def midpoints(months: pd.DataFrame) -> pd.Series:
    """The middle of each month: the date that places it in a solar season and year."""
    return months["start"] + (months["end"] - months["start"]) / 2


def _gregorian(years: range) -> pd.Series:
    starts = pd.DatetimeIndex(np.arange(f"{years[0]}-01", f"{years.stop}-02", dtype="M8[M]"))
    return pd.Series(starts, starts.month_name() + " " + starts.year.astype(str))


@cache
def _umm_al_qura() -> pd.Series:
    (first_year, _, _), (last_year, _, _) = ummalqura.HIJRI_RANGE
    months = [Hijri(y, m, 1) for y in range(first_year, last_year + 1) for m in range(1, 13)]
    starts = {f"{month.month_name()} {month.year}": month.to_gregorian() for month in months}
    after_range = pd.Timestamp(*ummalqura.GREGORIAN_RANGE[1]) + DAY
    return pd.to_datetime(pd.Series(starts | {"": after_range.date()}))


def _tabular(years: range) -> pd.Series:
    """The arithmetic calendar: civil epoch, and 11 leap days in 30 years with one in year 16."""
    epoch = np.datetime64("0622-07-19")
    first, last = (int((year - 622) * YEAR_DAYS / 354.367) for year in (years[0], years.stop + 2))
    year, month = np.divmod(np.arange(first * 12, last * 12), 12)
    days = 354 * (year - 1) + (3 + 11 * year) // 30 + (59 * month + 1) // 2
    labels = [f"{HIJRI_MONTHS[m]} {y}" for y, m in zip(year, month, strict=True)]
    return pd.Series(epoch + days.astype("m8[D]"), labels)


def _fixed(years: range, length: int) -> pd.Series:
    """Months of equal length, counted from 1970-01-01 whatever the record."""
    first, last = (int((year - 1970) * YEAR_DAYS / length) for year in (years[0], years.stop))
    starts = (np.arange(first, last + 1) * length).astype("M8[D]")
    return pd.Series(starts, [f"From {start}" for start in starts])
