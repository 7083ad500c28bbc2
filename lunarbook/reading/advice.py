"""What to tell the owner of a table that gave no readings."""

import re
from collections import Counter
from itertools import pairwise, zip_longest

from lunarbook.reading import dates
from lunarbook.reading.amounts import is_number, is_rain
from lunarbook.reading.names import YEAR, month_number
from lunarbook.reading.notes import FEW, listed, option
from lunarbook.reading.options import ReadOptions
from lunarbook.reading.tables import Sheet

TWO_COLUMNS = (
    "This layout is not read. Save two columns, with a row for each day or month:\n"
    "    date,rain_mm\n    2020-01-31,12.5\nIn Python, a pandas Series of rain by date will do too."
)
MAX_UNNAMED_COLUMNS = 12  # more, and they may be months, days or hours
SAMPLE = 300  # rows
SERIES = 4  # names in a row, such as 06, 12, 18, 24


def nothing_found(name: str, unread: list[Sheet], options: ReadOptions) -> str:
    """The message for input with no readings. It names options only where they can help."""
    rows = [[cell.strip() for cell in row if cell.strip()] for s in unread for row in s.rows]
    if not any(rows):
        return f"{name} is empty, or holds no CSV, text, workbook or NetCDF file."
    at = max(range(len(rows)), key=lambda at: len(rows[at]))
    below = "".join(f", above {listed(row, 4)}" for row in rows[at + 1 : at + 2] if row)
    of_gauge = f" for the {option('gauge')} {options.gauge!r}" if options.gauge else ""
    fix = TWO_COLUMNS
    if _is_list([row for row in rows if len(row) > 1]):
        fix = (
            f"If one column holds all the rain, set {option('date_column')} and "
            f"{option('rain_column')} to the columns' names or numbers."
        )
    return (
        f"Found no rows with a date and a rain column in {name}{of_gauge}. Its fullest row holds "
        f"{listed(rows[at])}{below}. {fix}"
    )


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


def counts_on(names: list[str]) -> bool:
    """Whether some names in a row differ only by a number that rises in even steps."""
    parts = [re.fullmatch(r"(\D*)(\d{1,4})([:.]00)*(\D*)", name) for name in names]
    steps = [
        int(right[2]) - int(left[2]) if left and right and left[1] == right[1] else 0
        for left, right in pairwise(parts)
    ]
    runs = (steps[at : at + SERIES - 1] for at in range(len(steps) - SERIES + 2))
    return any(min(run) == max(run) > 0 for run in runs)


def _is_list(rows: list[list[str]]) -> bool:
    """Whether rows have dates of their own, and no header spreads the rain over columns."""
    dated = [_is_dated(row) for row in rows]
    if not any(dated):
        return False
    headers = rows[: dated.index(True)]
    if any(counts_on(row) or sum(map(bool, map(month_number, row))) > 2 for row in headers):
        return False
    width = max(len(row) for row, is_dated in zip(rows, dated, strict=True) if is_dated)
    is_named = any(len(row) >= width - 1 and not any(map(is_number, row)) for row in headers)
    return is_named or width <= MAX_UNNAMED_COLUMNS


def _is_dated(row: list[str]) -> bool:
    for cell, following in pairwise([*row, ""]):
        is_month = re.fullmatch(r"0?[1-9]|1[012]", following) or month_number(following)
        if (re.fullmatch(YEAR, cell) and is_month) or (
            len(cell) > 5 and dates.numbers_in(cell).month
        ):
            return True
    return False
