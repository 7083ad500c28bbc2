"""What the reader's stages hand on: sheets, blocks, tables, readings, and notes for the user."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.reading.names import key
from lunarbook.reading.options import ReadOptions, option

MINUTES_A_DAY = 1440
READINGS = {  # each column's type, and its value where a table says nothing of it
    "start": ("M8[us]", None),
    "end": ("M8[us]", None),  # the last day; empty until the period is known
    "minute": ("int", 0),
    "amount": ("float", np.nan),  # in the file's unit; empty for no reading
    "code": ("object", None),  # where an option could say what no reading means, such as "9999"
    "days": ("float", 1),  # for a total of several days that is dated by the last
    "presumed": ("bool", False),  # the source presumes a dry day, but nobody read the gauge
}
TWO_COLUMNS = (
    "This layout is not read. Save two columns, with a row for each day or month:\n"
    "    date,rain_mm\n    2020-01-31,12.5\nIn Python, a pandas Series of rain by date will do too."
)
SMALL_SHARE = 0.1  # of the amounts, which may be left out without asking
FEW = 5
Review = Callable[["Readings", ReadOptions, "Notes"], "Readings"]


@dataclass(frozen=True)
class Sheet:
    """Rows of text. A text file is one sheet with a separator and no name."""

    file: str
    name: str
    rows: list[list[str]]
    separator: str = ""

    def __str__(self) -> str:
        return f"{self.file}, sheet {self.name!r}" if self.name else self.file

    def is_named_for(self, gauge: str) -> bool:
        """Whether the sheet, or its file, has the gauge's name."""
        file = PurePath(self.file)
        return key(gauge) in map(key, (self.name, self.file, file.name, file.stem))


@dataclass(frozen=True)
class Block:
    """A header with the rows below it, down to the next header."""

    sheet: Sheet
    header: list[str]
    rows: list[list[str]]
    first_row: int
    title: list[str]  # the lines above the header
    opening: list[str] = field(default_factory=list)  # the title of the sheet's first table

    def column(self, at: int) -> pd.Series:
        cells = [row[at].strip() if at < len(row) else "" for row in self.rows]
        return pd.Series(cells, range(self.first_row, self.first_row + len(cells)), dtype=object)

    def filled_down(self, at: int) -> pd.Series:
        """A column whose blanks stand for the cell above, as under merged cells."""
        column = self.column(at)
        return column.iloc[last_filled(column != "")].set_axis(column.index)

    def sample(self, at: int) -> list[str]:
        rows = self.rows[:40] + self.rows[40 :: len(self.rows) // 200 + 1]
        return [row[at].strip() for row in rows if at < len(row) and row[at].strip()]


@dataclass(frozen=True, eq=False)
class Source:
    """A producer's conventions."""

    title: str
    header: str = ""  # found in the column keys, joined by commas
    rain: tuple[str, ...] = ()  # the rain column, best first
    unit: str = ""  # where the format allows just one
    usual_unit: str = ""  # where it allows others; "any" if none is usual
    is_trusted: bool = False  # a program wrote the unit, so the numbers cannot contradict it
    is_exact: bool = False  # no number is a code
    missing: tuple[str, ...] = ()
    trace: tuple[str, ...] = ("8888",)
    date_order: str | None = None
    columns: dict[str, str] = field(default_factory=dict)  # more columns to read, by role
    tidy: Callable[["Table", "Notes"], "Table"] | None = None  # applies flags to a table's cells
    redate: Review | None = None  # sees all files, before the time that a row covers is known
    review: Review | None = None  # and after


@dataclass(frozen=True)
class Table:
    """A row for each cell of rain, indexed by its row in the sheet.

    The date is in numbers (`dates.PARTS`), and as `written`. `rain` and the columns that the
    source or the gauge adds are text, named by their role.
    """

    cells: pd.DataFrame
    source: Source
    label: str  # the rain column's name
    block: Block
    spare: Sequence[int] = ()  # the block's columns that may say something else of a row


@dataclass(frozen=True)
class Readings:
    """Rows with the columns of `READINGS`, and the `place` that each comes from."""

    rows: pd.DataFrame
    source: Source
    unit: str  # as stated, such as "inch" or "mm/hr"; empty if it is not
    gauge: dict[str, list[str]]  # its id, name, lat and lon
    is_hourly: bool = False  # each amount covers one hour, however far apart they are


def typed(**columns: Any) -> pd.DataFrame:
    """The rows of some readings, from the columns that are known."""
    size = len(columns["start"])
    known = {
        name: np.full(size, columns.pop(name, default), kind)
        for name, (kind, default) in READINGS.items()
    }
    return pd.DataFrame(known | columns)


def each(cells: Sequence[str] | pd.Series, read: Callable[[str], Any]) -> np.ndarray:
    """What a function makes of each cell. It sees each spelling once."""
    codes, spellings = pd.factorize(np.asarray(cells, dtype=object))
    return np.array([read(cell) for cell in spellings])[codes]


def last_filled(is_filled: pd.Series | np.ndarray) -> np.ndarray:
    """The position of the last filled cell at or above each."""
    return np.maximum.accumulate(np.where(is_filled, np.arange(len(is_filled)), 0))


def listed(names: list[str], most: int = 12) -> str:
    """Some names from a file, quoted and cut short for a message."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(repr(name[:60]) for name in names[:most]) + more


class Notes:
    """Sentences on what was recognised and assumed. Each is said once, however many files."""

    def __init__(self) -> None:
        self._said: dict[str, None] = {}
        self._counts: Counter[str] = Counter()
        self.assumed_years: set[int] = set()
        self.other_gauges: dict[str, None] = {}  # whose rows were left out

    def say(self, sentence: str) -> None:
        self._said[sentence] = None

    def count(self, what: str, number: int = 1) -> None:
        if number:
            self._counts[what] += int(number)

    def leave_out(self, what: str, number: int, among: int, question: str) -> None:
        """Count amounts that go unused, or ask where they are more than a small share."""
        if number > max(FEW, SMALL_SHARE * among):
            raise LunarbookError(f"{what} are {number:,} of {among:,}. {question}")
        self.count(f"{what}, left out", number)

    def sentences(self) -> tuple[str, ...]:
        if years := self.assumed_years:
            span = f"{min(years)} to {max(years)}" if len(years) > 1 else min(years)
            self.say(
                f"Two-digit years are read as {span}, and so taken as Gregorian, not Persian or "
                f"Hijri. For another century, or Buddhist years, {option('year')} gives the "
                "record's first Gregorian year."
            )
        return (*self._said, *(f"{what}: {number:,}." for what, number in self._counts.items()))
