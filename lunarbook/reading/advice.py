"""What to tell the owner of a table that gave no readings."""

import re
from collections import Counter
from itertools import zip_longest

from lunarbook.reading.amounts import is_number, is_rain
from lunarbook.reading.dates import NOT_GREGORIAN, PERSIAN_OR_HIJRI_YEARS, is_dated
from lunarbook.reading.grids import across
from lunarbook.reading.layouts import Rows, gauge_sheets
from lunarbook.reading.lists import time_columns
from lunarbook.reading.names import YEAR, counts_time, key, month_number, named
from lunarbook.reading.options import ReadOptions, option
from lunarbook.reading.sources import recognise
from lunarbook.reading.tables import FEW, TWO_COLUMNS, Notes, Sheet, listed

MAX_UNNAMED_COLUMNS = 12  # more, and they may be months, days or hours
SAMPLE = 300  # rows
MOST_SHOWN = 15  # columns
WHOLE = r"(?<![\d.,])\d{4}(?!\d|[.,]\d)"


def nothing_found(name: str, sheet: Sheet, options: ReadOptions, notes: Notes) -> str:
    """The message for input with no readings, whose largest sheet is given."""
    rows = [[cell.strip() for cell in row] for row in sheet.rows[:SAMPLE] if "".join(row).strip()]
    if not rows:
        where = f" in the cells {options.cells}" if options.cells else ""
        return f"{name} is empty{where}, or holds no CSV, text, workbook or NetCDF file."
    gauges = list(gauge_sheets(sheet, options, passed_over := Notes()))
    if gauges and not options.gauge:
        return (
            f"{name} seems to have a column for each of {len(gauges):,} gauges: {listed(gauges)}. "
            f"Set {option('gauge')} to one of them."
        )
    if options.gauge and (known := gauges or list(notes.other_gauges)):
        has = " ".join([f"It has {listed(known)}.", *passed_over.sentences()])
        fix = _station_fix(sheet, options) or has
        return f"Found no rows of the gauge {options.gauge!r} in {name}. {fix}"
    return f"Found no rows with a date and a rain column in {name}. {_layout_fix(rows, options)}"


def _numbered_columns(header: list[str], example: list[str]) -> str:
    """A sentence, and then a line for each column."""
    pairs = list(zip_longest(header, example, fillvalue=""))
    lines = [f"{at:6}  {name[:40]!r:24} {cell[:40]!r}" for at, (name, cell) in enumerate(pairs, 1)]
    more = [f"    and {len(lines) - MOST_SHOWN:,} more"] if len(lines) > MOST_SHOWN else []
    return "\n".join(["The columns, with a cell of each:", *lines[:MOST_SHOWN], *more, ""])


def _station_fix(sheet: Sheet, options: ReadOptions) -> str:
    """Where readings name the gauge, in a column that was not known for one of stations."""
    for row in [] if options.station_column else sheet.rows:
        columns = [at for at, cell in enumerate(row, 1) if key(cell) == key(options.gauge or "")]
        if columns and any(map(is_number, row)):
            return f"Column {columns[0]} names it. Set {option('station_column')} to {columns[0]}."
    return ""


def _layout_fix(rows: Rows, options: ReadOptions) -> str:
    """The numbered columns, and only those options that could read them."""
    width = max(map(len, rows))
    dated = [at for at, row in enumerate(rows) if is_dated(row) and len(row) > max(1, width / 2)]
    fullest = max(range(len(rows)), key=lambda at: sum(map(bool, rows[at])))
    first = dated[0] if dated else fullest + 1
    above, example = rows[:first], rows[min(first, len(rows) - 1)]
    header = max(reversed(above), key=lambda row: sum(map(bool, row)), default=[])
    shown = _numbered_columns(header, example)
    given = (options.date_column, options.rain_column, options.time_column, options.station_column)
    for number in filter(str.isdecimal, ",".join(filter(None, given)).split(",")):
        if int(number) > width and number not in header:
            return f"{shown}There is no column {number}. Give one of these names or numbers."
    years = [int(year) for row in rows for year in re.findall(WHOLE, " ".join(row))]
    foreign = sum(year in PERSIAN_OR_HIJRI_YEARS for year in years)
    if not dated and foreign > max(1, len(years) / 2):
        return shown + NOT_GREGORIAN
    if dated and _is_list(above, example) and (fix := _column_fix(header, options)):
        return shown + fix
    side = example[: min(across(header), default=0)]
    if any(cell[:1].isalpha() for cell in side) and not options.station_column:
        shown += f"If a column names stations, set {option('station_column')} to its number. "
    outline = "".join("x" if any(column) else " " for column in zip_longest(*rows))
    if re.search("xx +xx", outline) and not options.cells:
        shown += f"If tables stand side by side, set {option('cells')} to the range of one. "
    return shown + TWO_COLUMNS


def _column_fix(header: list[str], options: ReadOptions) -> str:
    keys = [key(name) for name in header]
    for given in filter(None, (options.date_column, options.rain_column)):
        if not (named(given, keys) or all(named(part, keys) for part in given.split(","))):
            return f"No column is called {given!r}. Give one of these names or numbers."
    fixes = []
    has_rain = options.rain_column or recognise(keys)[1]
    if not options.date_column and (has_rain or not time_columns(keys, options)):
        fixes.append(f"{option('date_column')} to the date's column, or to YEAR,MONTH,DAY")
    if not has_rain:
        fixes.append(f"{option('rain_column')} to the column that holds all the rain")
    return f"By name or number, set {', and '.join(fixes)}." if fixes else ""


def years_of_rain(rows: list[list[str]]) -> Counter[int]:
    """The rows in each year, if some column looks like rain: many zeros among varied amounts."""
    years = [re.search(YEAR, " ".join(row[:3])) for row in rows]
    dated = [row for row, year in zip(rows, years, strict=True) if year]
    for column in zip_longest(*dated[:: len(dated) // SAMPLE + 1], fillvalue=""):
        zeros = sum(bool(re.fullmatch(r" *0[.,]?0*", cell)) for cell in column)
        amounts = {cell for cell in column if is_rain(cell)}
        is_signed = any(re.match(r" *-[0-8]", cell) for cell in column)
        if zeros > len(column) / 10 and len(amounts) > FEW and not is_signed:
            return Counter(int(year[0]) for year in years if year)
    return Counter()


def _is_list(above: Rows, example: list[str]) -> bool:
    """Whether no header spreads the rain over columns."""
    if any(counts_time(row) or sum(map(bool, map(month_number, row))) > 2 for row in above):
        return False
    width = sum(map(bool, example))
    words = (sum(bool(cell) and not is_number(cell) for cell in row) for row in above)
    return width <= MAX_UNNAMED_COLUMNS or max(words, default=0) >= width - 1
