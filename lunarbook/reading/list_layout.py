"""Tables with one reading a row."""

import re
from collections.abc import Iterator
from itertools import zip_longest

import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.reading import dates
from lunarbook.reading.advice import TWO_COLUMNS, counts_on
from lunarbook.reading.amounts import is_number
from lunarbook.reading.date_columns import DateColumns, named, time_columns
from lunarbook.reading.names import ANY_DETAIL, DETAILS, key, matching
from lunarbook.reading.notes import Notes, listed, option
from lunarbook.reading.options import ReadOptions
from lunarbook.reading.sources import recognise
from lunarbook.reading.tables import Block, Table
from lunarbook.reading.units import stated_unit

REMARKS = r"|remarks?|notes?|comments?|ket(erangan)?|catatan|observer|weather|cuaca"


def from_list(block: Block, options: ReadOptions, notes: Notes) -> Table | None:
    """The block's date, rain and other known columns; None if it holds something else."""
    keys, names = [key(name) for name in block.header], _full_names(block)
    source = recognise(keys)[0]
    at = _rain_column(block, names, options)
    if at is None:
        return None
    times = {  # the nearest column to the left of the rain comes first
        role: sorted(set(columns) - {at}, key=lambda other: (other > at, abs(other - at)))
        for role, columns in time_columns(keys, options).items()
    }
    rain = block.column(at)
    cells = DateColumns(block, times, options, notes, source.date_order).read(rain)
    if cells is None:
        return None
    _check_widths(block, at, cells["month"] > 0)
    cells["rain"] = rain
    for role, pattern in (source.columns | {"unit": "units?|satuan"}).items():
        # NOAA's older exports repeat the same names of flags after every element.
        for other in sorted(matching(pattern, keys), key=lambda other: other < at)[:1]:
            cells[role] = block.column(other)
    details, title = _details(block, keys)
    label = names[at].strip() if at < len(names) else f"number {at + 1}"
    return Table(cells.assign(**details) if details else cells, source, label, title)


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


def _rain_column(block: Block, names: list[str], options: ReadOptions) -> int | None:
    """None for a table of something else, or a title that reads like a header."""
    top, full = [key(name) for name in block.header], [key(name) for name in names]
    source, found = recognise(top)
    if options.rain_column:
        found = named(options.rain_column, full) or named(options.rain_column, top)
    elif not source.rain:
        found = recognise(full)[1] or found
    filled = [at for at in found if any(map(is_number, block.sample(at)))]
    if counts_on([names[at] for at in filled if at < len(names)]):
        raise LunarbookError(f"The rain is spread over numbered columns. {TWO_COLUMNS}")
    if len(filled) > 1:
        raise LunarbookError(
            f"Several columns may hold the rain: {listed([names[at] for at in filled])} (numbers "
            f"{', '.join(str(at + 1) for at in filled[:12])}). Set {option('rain_column')} to one. "
            "If they are parts of one record, put them in one column."
        )
    if not filled and (not found or any(":" in cell for cell in block.sample(found[0]))):
        return None
    return (filled or found)[0]


def _details(block: Block, keys: list[str]) -> tuple[dict[str, pd.Series], list[str]]:
    """The columns that describe the gauge, and the title with any details pasted at the side."""
    columns, title = {}, block.title
    for role, pattern in DETAILS.items():
        for at in matching(pattern, keys)[:1]:
            if matching(ANY_DETAIL, [key(cell) for cell in block.sample(at)[:5]]):
                title = title + [" ".join(row[at:]) for row in [block.header, *block.rows[:5]]]
            else:
                columns[role] = block.column(at)
    return columns, title


def _check_widths(block: Block, rain: int, is_dated: pd.Series) -> None:
    """Refuse rows whose cells have slid out from under their names."""
    finder = {",": _split_rows, " ": _gapped_rows}.get(block.sheet.separator)
    for at in finder(block, rain) if finder and block.header else []:
        if is_dated.iloc[at]:
            raise LunarbookError(
                f"Row {block.first_row + at} has {len(block.rows[at])} cells under "
                f"{len(block.header)} names, and they seem to have slid, as when a decimal comma "
                "is not quoted or a cell is left out. Save the file with semicolons between cells."
            )


def _split_rows(block: Block, rain: int) -> Iterator[int]:
    """A decimal comma spills past the last name, into a column of remarks, or into the next."""
    width = len(block.header)
    beside_remarks = rain + 1 < width and re.fullmatch(REMARKS, key(block.header[rain + 1]))
    is_ragged = len({len(row) for row in block.rows if len(row) > 1}) > 1
    has_no_points = "." not in "".join(block.sample(rain))
    for at, row in enumerate(block.rows):
        is_long = len(row) > width
        may_be_split = has_no_points and (beside_remarks or (is_long and is_ragged))
        is_split = may_be_split and re.fullmatch(r"\d+,\d\d?", ",".join(row[rain : rain + 2]))
        if is_split or (is_long and row[width].strip().isdigit()):
            yield at


def _gapped_rows(block: Block, rain: int) -> Iterator[int]:
    """Between spaces, a blank cell vanishes. Words after the last column are only a remark."""
    width = len(block.header)
    for at, row in enumerate(block.rows):
        if 1 < len(row) < width or (len(row) > width and not row[width].isalpha()):
            yield at
