"""Tables with one reading a row, and the columns that date it."""

import re
from calendar import isleap
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import zip_longest

import numpy as np
import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.reading import dates
from lunarbook.reading.amounts import is_number, is_rain
from lunarbook.reading.dates import from_parts, is_whole, month_in, whole_number
from lunarbook.reading.names import TIME_NAMES, counts_time, detail_columns, key, matching, named
from lunarbook.reading.options import ReadOptions, option
from lunarbook.reading.periods import period_in, period_number, period_parts
from lunarbook.reading.sources import recognise
from lunarbook.reading.tables import TWO_COLUMNS, Block, Notes, Table, each, last_filled, listed
from lunarbook.reading.units import stated_unit

REMARKS = r"|remarks?|notes?|comments?|ket(erangan)?|catatan|observer|weather|cuaca"
LEAP_DAY = 60  # of the year
# The numbers of the months' first days, in a leap year.
MONTH_STARTS = pd.date_range("2000-01", "2000-12", freq="MS").day_of_year.to_numpy()
MOST_PERIODS = 6  # in a month
Times = dict[str, list[int]]  # the columns that may play each role, best first


def from_list(block: Block, options: ReadOptions, notes: Notes) -> Table | None:
    """The block's date, rain and other known columns; None if it holds something else."""
    keys, names = [key(name) for name in block.header], _full_names(block)
    source = recognise(keys)[0]
    found = _rain_columns(block, names, options)
    if not found:
        return None
    at = found[0]
    times = {  # the nearest column to the left of the rain comes first
        role: sorted(set(columns) - {at}, key=lambda other: (other > at, abs(other - at)))
        for role, columns in time_columns(keys, options).items()
    }
    width = max(map(len, [block.header, *block.rows[:100]]))
    if any(other >= width for other in times.get("year", [])):  # the user's number is wrong
        return None
    cells = DateColumns(block, times, options, notes, source.date_order).read(block.column(at))
    if cells is None:
        return None
    cells = dates.up_to_end(cells, block.sheet, options)
    if len(cells) < len(block.rows):  # later rows have no say in what follows
        numbered = enumerate(block.rows, block.first_row)
        block = replace(block, rows=[row if n in cells.index else [] for n, row in numbered])
        found = _rain_columns(block, names, options) or found[:1]
    first, at = at, _only_one(found, names, options)
    _check_widths(block, at, cells.index[cells["month"] > 0])
    columns = {} if at == first else {"rain": block.column(at)}
    for role, pattern in (source.columns | {"unit": "units?|satuan"}).items():
        # NOAA's older exports repeat the same names of flags after every element.
        for other in sorted(matching(pattern, keys), key=lambda other: other < at)[:1]:
            columns[role] = block.column(other)
    for role, other in detail_columns(keys, options.station_column).items():
        if detail_columns([key(cell) for cell in block.sample(other)[:5]], None):
            at_the_side = [" ".join(row[other:]) for row in [block.header, *block.rows[:5]]]
            block = replace(block, title=block.title + at_the_side)
        else:
            columns[role] = block.filled_down(other)
    cells = cells.assign(**dict.fromkeys(source.columns, ""))
    cells = cells.assign(**{role: column.loc[cells.index] for role, column in columns.items()})
    label = names[at].strip() if at < len(names) else f"number {at + 1}"
    return Table(cells, source, label, block, [other for other in range(width) if other != at])


def _full_names(block: Block) -> list[str]:
    """The header, joined with a second row of units or of names under a merged cell."""
    below = block.rows[0] if block.rows else []
    numbers = [cell for cell in below if is_number(cell) and not stated_unit(cell)]  # not 0.1 mm
    if numbers or any(dates.numbers_in(cell).month for cell in below if not stated_unit(cell)):
        return block.header
    if block.sheet.separator == " ":  # the dates have no unit, and spaces leave no empty cell
        below = [""] * (len(block.header) - len(below)) + below
    names, group = [], ""
    for top, under in zip_longest(block.header, below, fillvalue=""):
        group = top or group
        names.append(f"{group} ({under.strip('()[] ')})" if under.strip() else top)
    return names


def _rain_columns(block: Block, names: list[str], options: ReadOptions) -> list[int]:
    """None in a table of something else, or under a title that reads like a header."""
    top, full = [key(name) for name in block.header], [key(name) for name in names]
    source, found = recognise(top)
    if options.rain_column:
        found = named(options.rain_column, full) or named(options.rain_column, top)
    elif not source.rain:
        found = recognise(full)[1] or found
    filled = [at for at in found if any(map(is_number, block.sample(at)))]
    return filled or [at for at in found[:1] if ":" not in "".join(block.sample(at))]


def _only_one(found: list[int], names: list[str], options: ReadOptions) -> int:
    if len(found) == 1:
        return found[0]
    if counts_time([names[at] for at in found]):
        raise LunarbookError(f"The rain is spread over numbered columns. {TWO_COLUMNS}")
    fix = "Give the number of one" if options.rain_column else f"Set {option('rain_column')} to one"
    raise LunarbookError(
        f"Several columns may hold the rain: {listed([names[at] for at in found])} (numbers "
        f"{', '.join(str(at + 1) for at in found[:12])}). {fix}. If they are parts of one "
        "record, put them in one column."
    )


def _check_widths(block: Block, rain: int, dated_rows: pd.Index) -> None:
    """Refuse rows whose cells have slid out from under their names."""
    width, separator = len(block.header), block.sheet.separator
    if not width or separator not in (",", " "):
        return
    # A decimal comma spills past the last name, into a column of remarks, or into the next.
    beside_remarks = rain + 1 < width and re.fullmatch(REMARKS, key(block.header[rain + 1]))
    widths = set(map(len, block.rows)) - {0, 1}
    if widths == {width} and not beside_remarks:
        return
    has_no_points = "." not in "".join(block.sample(rain))
    for number, row in enumerate(block.rows, block.first_row):
        is_long = len(row) > width
        if separator == " ":  # a blank cell vanishes, and words after the last are only a remark
            has_slid = 1 < len(row) < width or (is_long and not row[width].isalpha())
        else:
            may_be_split = has_no_points and (beside_remarks or (is_long and len(widths) > 1))
            is_split = may_be_split and re.fullmatch(r"\d+,\d\d?", ",".join(row[rain : rain + 2]))
            has_slid = bool(is_split) or (is_long and row[width].strip().isdigit())
        if has_slid and number in dated_rows:
            raise LunarbookError(
                f"Row {number} has {len(row)} cells under {width} names, and they seem to have "
                "slid, as when a decimal comma is not quoted or a cell is left out. "
                "Save the file with semicolons between cells."
            )


def time_columns(keys: list[str], options: ReadOptions) -> Times:
    """The columns whose names, or the user's option, say that they hold a date or a part of one."""
    found = {role: matching(pattern, keys) for role, pattern in TIME_NAMES.items()}
    if whole := named(options.date_column, keys):
        clocks = [at for at in found["hour"] + found["date"] if at not in whole]
        found = {"date": whole, "hour": clocks, "dekad": found["dekad"]}
    elif options.date_column:
        parts = [named(name, keys) for name in options.date_column.split(",")]
        given = dict(zip(("year", "month", "day", "hour"), parts, strict=False))
        found = {"dekad": found["dekad"]} | given if all(parts) else {}
    found = {role: columns for role, columns in found.items() if columns}
    return found and found | {"time": named(options.time_column, keys)}


@dataclass(frozen=True)
class DateColumns:
    """Dates the rows of a list. A column called day or month may hold a whole date, or a part."""

    block: Block
    times: Times
    options: ReadOptions
    notes: Notes
    usual_order: str | None

    def read(self, rain: pd.Series) -> pd.DataFrame | None:
        """Each row's `dates.PARTS`, its date as `written` and its `rain`; None with no date."""
        for way in (self._whole_dates, self._by_month, partial(self._by_day_of_year, rain)):
            if (found := way()) is not None:
                clock = self._clock()
                minute = found["minute"] if clock is None else dates.minutes_in(clock)
                return found.assign(minute=minute, rain=rain)
        return None

    def _clock(self) -> pd.Series | None:
        """The times of day, where they have a column of their own."""
        for at in self.times.get("time", []):
            if not any(map(dates.TIME.search, self.block.sample(at))):
                raise LunarbookError(f"Column {at + 1} holds no times such as 7, 0700 or 07:00.")
            return self.block.column(at)
        clock = self._first(["hour", "date"], re.compile(dates.CLOCK, re.I).fullmatch)
        return self._first(["hour"], is_whole) if clock is None else clock

    def _whole_dates(self) -> pd.DataFrame | None:
        first = self._dates(["start"], per_month={0})
        last = self._dates(["end"], per_month={0})
        if first is None or last is None or first["minute"].any():
            return self._dates(["start", "date", "day", "month", "dekad"], per_month={0, 3})
        return first.join(last[["year", "month", "day"]].add_prefix("end_"))

    def _by_month(self) -> pd.DataFrame | None:
        """A month, and any day or period of it. Only the last must be written in every row."""
        days = self._first(["day", "date"], is_whole)
        within = self._periods()
        if days is not None and (within is None or days.nunique() > MOST_PERIODS):
            within = from_parts(days, day=each(days, whole_number))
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
        years = self._years()
        names, read = self._first(["month"], month_in), month_in
        if names is None and years is not None:
            names, read = self._first(["dekad"], _month_of_dekad), _month_of_dekad
        if names is None or (years is None and within is None):
            return None
        if years is None:
            years = pd.Series(str(dates.stated_year(self.block, self.options)), names.index)
        numbers = each(years, whole_number)
        if {1, 15, 28} <= set(numbers) and numbers.max() <= 31 and not self.options.year:
            raise LunarbookError(
                "The years run from 1 to 31, as days do. Name the date's columns in the order "
                "YEAR,MONTH,DAY."
            )
        written = (years + "-" + names).where(names != "", "")
        return from_parts(written, year=numbers, month=each(names, read))

    def _years(self) -> pd.Series | None:
        """The column of years, in which each need be written only once."""
        for at in self.times.get("year", []):
            if any(is_whole(cell) and len(cell) > 1 for cell in self.block.sample(at)):
                return self.block.filled_down(at)
        return None

    def _periods(self) -> pd.DataFrame | None:
        """Periods from a column with such a name, or else from any whose cells name them."""
        block, labels = self.block, self._first(["dekad"], period_in)
        if labels is None:
            unnamed = (at for at in range(len(block.header)) if _names_periods(block.sample(at)))
            labels = next(map(block.column, unnamed), None)
        if labels is None:
            return None
        numbers = each(labels, period_in)
        if "dekad" in self.times:  # perhaps counted through the year
            numbers = np.where(numbers > 0, (numbers - 1) % 3 + 1, 0)
        parts = period_parts(numbers, " ".join([*block.header, *labels[:9]]))
        return from_parts(labels, **parts) if parts else None

    def _by_day_of_year(self, rain: pd.Series) -> pd.DataFrame | None:
        years, days = self._years(), self._first(["day of year"], is_whole)
        if years is None or days is None:
            return None
        year, number = each(years, whole_number), each(days, whole_number)
        skips_leap_day = ~each(years, lambda cell: isleap(whole_number(cell)))
        if _keeps_leap_day(rain[skips_leap_day], number[skips_leap_day]):
            self.notes.say("Days are numbered as if every year had 366.")
        else:
            number += skips_leap_day & (number >= LEAP_DAY)
        month = MONTH_STARTS.searchsorted(number, "right")
        day = number - MONTH_STARTS[month - 1] + 1
        written = (years + " day " + days).where(days != "", "")
        return from_parts(written, year=year, month=month, day=day)

    def _dates(self, roles: list[str], per_month: set[int]) -> pd.DataFrame | None:
        """The first column of some roles in which more than a stray cell is such a date."""
        for at in (at for role in roles for at in self.times.get(role, [])):
            sample = [dates.numbers_in(cell) for cell in self.block.sample(at)]
            fitting = sum(date.month > 0 and date.per_month in per_month for date in sample)
            if fitting > len(sample) / 50:
                cells, order, end = self.block.column(at), self.options.date_order, self.options.end
                found = dates.read_dates(cells, order, self.usual_order, end, self.notes)
                return found.assign(written=cells)
        return None

    def _first(self, roles: list[str], fits: Callable[[str], object]) -> pd.Series | None:
        """The first column of some roles that has a fitting cell."""
        columns = (at for role in roles for at in self.times.get(role, []))
        fitting = (at for at in columns if any(map(fits, self.block.sample(at))))
        return next(map(self.block.column, fitting), None)


def _month_of_dekad(cell: str) -> int:
    number = period_number(cell)
    return (number + 2) // 3 if number else month_in(cell)


def _names_periods(cells: list[str]) -> bool:
    return bool(cells) and all(not is_whole(cell) and period_in(cell) for cell in cells[:3])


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
