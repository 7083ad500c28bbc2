"""Calendars: a name, and the days on which its months start."""

import re
from collections.abc import Callable
from functools import cache, partial

import numpy as np
import pandas as pd
from hijridate import Hijri, ummalqura

from lunarbook.errors import LunarbookError
from lunarbook.rain.crescent import month_start

DAY = pd.Timedelta(days=1)
YEAR_DAYS = 365.2425
HIJRI_YEAR_DAYS = 354.367
HIJRI_EPOCH = np.datetime64("0622-07-19")  # the civil one
COMPARED = ("gregorian", "hijri")
HIJRI_MONTHS = [Hijri(1400, month, 1).month_name() for month in range(1, 13)]
DEKADS = {"I": 0, "II": 10, "III": 20}  # days into the Gregorian month
MAX_SHIFT_DAYS = 30
SHIFTABLE_FROM = "1924-09-01"  # the Umm al-Qura tables cover this day under every shift
TITLES = {"hijri-indonesia": "Indonesian Hijri", "hijri-tabular": "Tabular Hijri"}


class Calendar(str):
    """A calendar that is not built in: its name, which carries the labelled `starts` of its months.

    It goes wherever the name of a built-in calendar does. A table's column keeps only the name.
    """

    starts: pd.Series

    def __new__(cls, name: str, starts: pd.Series) -> "Calendar":
        calendar = super().__new__(cls, name)
        calendar.starts = starts
        return calendar

    def __eq__(self, other: object) -> bool:
        other_months = isinstance(other, Calendar) and not self.starts.equals(other.starts)
        return not other_months and super().__eq__(other)

    __ne__ = object.__ne__
    __hash__ = str.__hash__

    def __reduce__(self) -> tuple:
        return Calendar, (str(self), self.starts)  # for a worker, and for a cache's key


def is_built_in(name: str) -> bool:
    """Whether a calendar needs no file."""
    return _built_in(name) is not None


def calendar_months(name: str, first: pd.Timestamp, last: pd.Timestamp) -> pd.DataFrame:
    """The `label`, `start` and `end` of each month that touches the days `first` to `last`.

    A suffix such as `+1` starts every month of a built-in calendar that many days later.
    `hijri` covers 1924-08-01 to 2077-11-16, and a user's calendar ends at its last start.
    """
    if isinstance(name, Calendar):
        starts = name.starts
    elif found := _built_in(name):
        rule, shift = found
        starts = rule(range(first.year - 1, last.year + 2)) + shift * DAY
    else:
        raise unknown_calendar(name)
    edges = pd.DatetimeIndex(starts).as_unit("us")
    months = pd.DataFrame({"label": starts.index[:-1], "start": edges[:-1], "end": edges[1:] - DAY})
    return months[(months["end"] >= first) & (months["start"] <= last)].reset_index(drop=True)


def unknown_calendar(name: str) -> LunarbookError:
    """The error that lists the calendars."""
    return LunarbookError(
        f"Unknown calendar {name!r}. Use gregorian, hijri, hijri-indonesia, hijri-tabular, dekad "
        f"or fixed-28 to fixed-31, with an optional shift of up to {MAX_SHIFT_DAYS} days, as in "
        "hijri+1. Or give a file of month starts."
    )


def calendar_title(name: str) -> str:
    """A calendar's name as it stands in a sentence."""
    return TITLES.get(name, name[:1].upper() + name[1:])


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


def _built_in(name: str) -> tuple[Callable[[range], pd.Series], int] | None:
    """The rule that gives a calendar's labelled starts over some years, and its shift in days."""
    if name in _RULES:
        return _RULES[name], 0
    shifted = re.fullmatch(r"(.+)([+-]\d{1,2})", name)
    if shifted and shifted[1] in _RULES and abs(int(shifted[2])) <= MAX_SHIFT_DAYS:
        return _RULES[shifted[1]], int(shifted[2])
    return None


def _gregorian(years: range) -> pd.Series:
    starts = pd.DatetimeIndex(np.arange(f"{years[0]}-01", f"{years.stop}-02", dtype="M8[M]"))
    return pd.Series(starts, starts.month_name() + " " + starts.year.astype(str))


def _dekads(years: range) -> pd.Series:
    """Three periods a month: two of ten days, and the rest."""
    months = _gregorian(years)
    thirds = [
        (months + days * DAY).set_axis(months.index.str.replace(" ", f" {numeral} "))
        for numeral, days in DEKADS.items()
    ]
    return pd.concat(thirds).sort_values()


@cache
def _umm_al_qura() -> pd.Series:
    (first_year, _, _), (last_year, _, _) = ummalqura.HIJRI_RANGE
    months = [Hijri(y, m, 1) for y in range(first_year, last_year + 1) for m in range(1, 13)]
    starts = {f"{month.month_name()} {month.year}": month.to_gregorian() for month in months}
    after_range = pd.Timestamp(*ummalqura.GREGORIAN_RANGE[1]) + DAY
    return pd.to_datetime(pd.Series(starts | {"": after_range.date()}))


def _hijri(starts_of: Callable[[np.ndarray], np.ndarray], years: range) -> pd.Series:
    """The Hijri months that cover some solar years. The rule takes 12 * year + month - 1."""
    first, last = ((year - 622) * YEAR_DAYS / HIJRI_YEAR_DAYS for year in (years[0], years.stop))
    numbers = np.arange(12 * int(first), 12 * (int(last) + 2))
    labels = [f"{HIJRI_MONTHS[number % 12]} {number // 12}" for number in numbers]
    return pd.Series(pd.to_datetime(starts_of(numbers)), labels)


def _tabular(numbers: np.ndarray) -> np.ndarray:
    """The arithmetic calendar: months of 30 and 29 days in turn, and 11 leap days in 30 years."""
    year, month = np.divmod(numbers, 12)
    leap_days = (3 + 11 * year) // 30  # one of them in year 16
    days_into_year = (59 * month + 1) // 2
    days = 354 * (year - 1) + leap_days + days_into_year
    return HIJRI_EPOCH + days.astype("m8[D]")


def _fixed(length: int, years: range) -> pd.Series:
    """Months of equal length, counted from 1970-01-01 whatever the record."""
    first, last = (int((year - 1970) * YEAR_DAYS / length) for year in (years[0], years.stop))
    starts = (np.arange(first, last + 1) * length).astype("M8[D]")
    return pd.Series(starts, [f"From {start}" for start in starts])


_RULES: dict[str, Callable[[range], pd.Series]] = {
    "gregorian": _gregorian,
    "dekad": _dekads,
    "hijri": lambda years: _umm_al_qura(),
    "hijri-indonesia": partial(_hijri, np.vectorize(month_start, otypes=[object])),
    "hijri-tabular": partial(_hijri, _tabular),
    **{f"fixed-{days}": partial(_fixed, days) for days in (28, 29, 30, 31)},
}
