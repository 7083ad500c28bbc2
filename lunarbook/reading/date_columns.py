"""The columns that date a row: a whole date, or its parts."""

import re
from calendar import isleap
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import PurePath

import numpy as np
import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.reading import dates, periods
from lunarbook.reading.amounts import is_rain
from lunarbook.reading.names import RAIN, TIME_NAMES, YEAR, key, matching, month_number
from lunarbook.reading.notes import Notes, option
from lunarbook.reading.options import ReadOptions
from lunarbook.reading.tables import Block, each

LEAP_DAY = 60  # of the year
# The numbers of the months' first days, in a leap year.
MONTH_STARTS = pd.date_range("2000-01", "2000-12", freq="MS").day_of_year.to_numpy()
MOST_PERIODS = 6  # in a month
CLOCK = re.compile(r"\d\d?[:.]\d\d(:\d\d)?( ?[ap]m)?", re.I)
Times = dict[str, list[int]]  # the columns that may play each role, best first


def named(name: str, keys: list[str]) -> list[int]:
    """The columns that the user means by a name or a number."""
    found = [at for at, other in enumerate(keys) if other == key(name)]
    return found or ([int(name) - 1] if name.strip().isdecimal() and int(name) else [])


def time_columns(keys: list[str], options: ReadOptions) -> Times:
    """The columns whose names, or the user's option, say that they hold a date or a part of one."""
    found = {role: matching(pattern, keys) for role, pattern in TIME_NAMES.items()}
    if not options.date_column:
        return {role: columns for role, columns in found.items() if columns}
    if whole := named(options.date_column, keys):
        clocks = [at for at in found["hour"] + found["date"] if at not in whole]
        return {"date": whole, "hour": clocks, "dekad": found["dekad"]}
    parts = [named(name, keys) for name in options.date_column.split(",")]
    roles = ("year", "month", "day", "hour")
    return {"dekad": found["dekad"]} | dict(zip(roles, parts, strict=False)) if all(parts) else {}


@dataclass(frozen=True)
class DateColumns:
    """Dates the rows of a list. A column called day or month may hold a whole date, or a part."""

    block: Block
    times: Times
    options: ReadOptions
    notes: Notes
    usual_order: str | None

    def read(self, rain: pd.Series) -> pd.DataFrame | None:
        """Each row's `dates.PARTS` and its date as `written`; None if the columns give no date."""
        ways = (self._whole_dates, self._by_month, partial(self._by_day_of_year, rain))
        found = next((found for way in ways if (found := way()) is not None), None)
        clock = self._first(["hour", "date"], CLOCK.fullmatch)
        if clock is None:
            clock = self._first(["hour"], _is_whole)
        if found is None or clock is None:
            return found
        return found.assign(minute=each(clock, _minute))

    def _whole_dates(self) -> pd.DataFrame | None:
        first = self._dates(["start"], per_month={0})
        last = self._dates(["end"], per_month={0})
        if first is None or last is None or first["minute"].any():
            return self._dates(["start", "date", "day", "month", "dekad"], per_month={0, 3})
        return first.join(last[["year", "month", "day"]].add_prefix("end_"))

    def _by_month(self) -> pd.DataFrame | None:
        """A month, and any day or period of it. Only the last must be written in every row."""
        days = self._first(["day", "date"], _is_whole)
        within = self._periods()
        if days is not None and (within is None or days.nunique() > MOST_PERIODS):
            within = _dated(days, day=each(days, whole_number), per_month=0)
        months = self._dates(["date", "month"], per_month={1})
        if months is None:
            months = self._months(within)
        if months is None or within is None:
            return months
        above = months.iloc[last_filled(months["written"] != "")].set_axis(months.index)
        has_part = within["written"] != ""
        return within.assign(
            year=above["year"],
            month=above["month"].where(has_part, 0),
            written=(above["written"] + "-" + within["written"]).where(has_part, ""),
        )

    def _months(self, within: pd.DataFrame | None) -> pd.DataFrame | None:
        """Months from a column of their own, or from ten-day periods counted through the year."""
        years = self._first(["year"], _is_year)
        names = self._first(["month"], month_in)
        if names is None and years is not None:
            names = self._first(["dekad"], _month_of_dekad)
            return None if names is None else _in_years(years, names, _month_of_dekad)
        if names is None or (years is None and within is None):
            return None
        if years is None:
            years = pd.Series(str(stated_year(self.block, self.options)), names.index)
        return _in_years(years, names, month_in)

    def _periods(self) -> pd.DataFrame | None:
        """Periods from a column with such a name, or else from any whose cells name them."""
        labels = self._first(["dekad"], periods.period_in)
        is_named = labels is not None
        if labels is None:
            labels = self._first_of(range(len(self.block.header)), _names_periods)
        if labels is None:
            return None
        numbers = each(labels, periods.period_in)
        if is_named and numbers.max() > 3:  # counted through the year
            numbers = np.where(numbers > 0, (numbers - 1) % 3 + 1, 0)
        per_month = periods.periods_a_month(numbers, " ".join([*self.block.header, *labels[:9]]))
        if not per_month:
            return None
        return _dated(labels, day=periods.first_days(numbers, per_month), per_month=per_month)

    def _by_day_of_year(self, rain: pd.Series) -> pd.DataFrame | None:
        years, days = self._first(["year"], _is_year), self._first(["day of year"], _is_whole)
        if years is None or days is None:
            return None
        years = filled_down(years)
        year, number = each(years, whole_number), each(days, whole_number)
        skips_leap_day = ~each(years, lambda cell: isleap(whole_number(cell)))
        if _keeps_leap_day(rain[skips_leap_day], number[skips_leap_day]):
            self.notes.say("Days are numbered as if every year had 366.")
        else:
            number += skips_leap_day & (number >= LEAP_DAY)
        month = MONTH_STARTS.searchsorted(number, "right")
        day = number - MONTH_STARTS[month - 1] + 1
        written = (years + " day " + days).where(days != "", "")
        return _dated(written, year=year, month=month, day=day, per_month=0)

    def _dates(self, roles: list[str], per_month: set[int]) -> pd.DataFrame | None:
        """The first column of some roles in which more than a stray cell is such a date."""
        for at in (at for role in roles for at in self.times.get(role, [])):
            sample = [dates.numbers_in(cell) for cell in self.block.sample(at)]
            fitting = sum(date.month > 0 and date.per_month in per_month for date in sample)
            if fitting > len(sample) / 50:
                cells, order = self.block.column(at), self.options.date_order
                found = dates.read_dates(cells, order, self.usual_order, self.notes)
                return found.assign(written=cells)
        return None

    def _first(self, roles: list[str], fits: Callable[[str], object]) -> pd.Series | None:
        """The first column of some roles that has a fitting cell."""
        columns = (at for role in roles for at in self.times.get(role, []))
        return self._first_of(columns, lambda cells: any(map(fits, cells)))

    def _first_of(
        self, columns: Iterable[int], fit: Callable[[list[str]], bool]
    ) -> pd.Series | None:
        return next((self.block.column(at) for at in columns if fit(self.block.sample(at))), None)


def _dated(written: pd.Series, **parts: object) -> pd.DataFrame:
    """Dates from their parts. With no day, each is a whole month."""
    return pd.DataFrame({"day": 1, "minute": 0, "per_month": 1, "written": written} | parts)


def _in_years(years: pd.Series, months: pd.Series, read: Callable[[str], int]) -> pd.DataFrame:
    years = filled_down(years)
    written = (years + "-" + months).where(months != "", "")
    return _dated(written, year=each(years, whole_number), month=each(months, read))


def _month_of_dekad(cell: str) -> int:
    number = periods.period_number(cell)
    return (number + 2) // 3 if number else month_in(cell)


def _names_periods(cells: list[str]) -> bool:
    return bool(cells) and all(
        not _is_whole(cell) and periods.period_in(cell) for cell in cells[:3]
    )


def _keeps_leap_day(rain: pd.Series, number: np.ndarray) -> bool:
    """Whether, in years of 365 days, the spare number is that of 29 February and not 366."""
    sixtieth, last = (max(map(_weight, rain[number == day]), default=0) for day in (LEAP_DAY, 366))
    if sixtieth == last == 1:
        raise LunarbookError(
            "Years of 365 days have both a day 60 and a day 366 here, and either may be the "
            "spare one. Empty the cells of the day that does not exist."
        )
    return last > sixtieth


def _weight(cell: str) -> int:
    """Rain shows that a day exists better than a zero does, and a zero better than a gap."""
    return 2 if is_rain(cell) else int(bool(re.fullmatch(r"0[.,]?0*", cell)))


def stated_year(block: Block, options: ReadOptions) -> int:
    """The year of a table whose rows lack one, from the first place that names just one."""
    founded = re.compile(r"diri|bangun|pasang|built|establ|install|since|sejak|\b(no|nomor)\b")
    lines = [key(line) for line in [*block.title, " ".join(block.header)]]
    lines = [line for line in lines if not founded.search(line)]
    places = (
        [line for line in lines if re.search(r"\b(tahun|thn|year|ano)\b", line)],
        [line for line in lines if RAIN.search(line) or re.fullmatch(YEAR, line)],
        [block.sheet.name],
        *([part] for part in reversed(PurePath(block.sheet.file).parts)),
        [str(options.year)],
        block.header,
    )
    for texts in places:
        if len(years := set(re.findall(YEAR, " ".join(texts)))) == 1:
            return int(years.pop())
    raise LunarbookError(
        "The table does not say which year it holds. Put the year in the name of "
        f"the sheet or file, or set {option('year')}."
    )


def whole_number(cell: str) -> int:
    """-1 for any other cell."""
    return int(re.sub(r"\.0$|\D", "", cell)) if _is_whole(cell) else -1


def month_in(cell: str) -> int:
    """The month that a cell gives by number or name, whatever period follows; or 0."""
    if _is_whole(cell):
        return whole_number(cell)
    return month_number(cell) or month_number(periods.split_period(cell)[0].strip(" -/"))


def filled_down(column: pd.Series) -> pd.Series:
    """A blank stands for the cell above, as under merged cells."""
    return column.iloc[last_filled(column != "")].set_axis(column.index)


def last_filled(is_filled: pd.Series | np.ndarray) -> np.ndarray:
    """The position of the last filled cell at or above each."""
    return np.maximum.accumulate(np.where(is_filled, np.arange(len(is_filled)), 0))


def _is_whole(cell: str) -> bool:
    return bool(re.fullmatch(r"\d{1,4}(\.0)?|[12][,.\s]\d{3}", cell))  # a year as 2,024


def _is_year(cell: str) -> bool:
    return _is_whole(cell) and len(cell) > 1


def _minute(cell: str) -> int:
    """The minute of the day in `7`, `0700`, `07.00` or `7:00 AM`."""
    if _is_whole(cell):
        number = whole_number(cell)
        is_hour = len(cell.removesuffix(".0")) <= 2
        return 60 * number if is_hour else 60 * (number // 100) + number % 100
    return dates.numbers_in(f"2000-01-01 {cell}").minute
