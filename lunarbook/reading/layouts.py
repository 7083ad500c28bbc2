"""From a sheet to its tables: find each header, and hand its rows to a layout."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, pairwise

from lunarbook.reading.blocks import Block, Table
from lunarbook.reading.cells import Sheet
from lunarbook.reading.date_columns import named, time_columns
from lunarbook.reading.grid_layout import across, from_grid
from lunarbook.reading.list_layout import from_list
from lunarbook.reading.notes import Notes
from lunarbook.reading.options import ReadOptions
from lunarbook.reading.sources import MONTHS, RAIN, TIME_NAMES, key, recognise

MAX_TITLE_ROWS = 100
ANY_TIME = re.compile("|".join([*TIME_NAMES.values(), *MONTHS]))


def tables(sheet: Sheet, options: ReadOptions, notes: Notes) -> Iterator[Table]:
    """Each table in a sheet. Joined files repeat their header, not always with the same columns."""
    rows = sheet.rows
    if re.fullmatch(r"[\d, ]+;\d+", f"{options.date_column};{options.rain_column}"):
        rows = [[], *rows]  # with every column given by number, no header is needed
        heads, offset = [0], 0
    else:
        given = {key(name) for name in f"{options.date_column},{options.rain_column}".split(",")}
        words = {
            cell
            for cell in set(chain.from_iterable(rows))
            if not cell[:1].isdigit() and (_is_heading(key(cell)) or key(cell) in given)
        }
        likely = (at for at, row in enumerate(rows) if not words.isdisjoint(row))
        heads, offset = [at for at in likely if _is_header(rows[at], options)], 1
    previous = -1
    opening: list[str] = []
    for at, stop in pairwise([*heads, len(rows)]):
        above = rows[max(previous + 1, at - MAX_TITLE_ROWS) : at]
        title = [" ".join(filter(None, map(str.strip, row)))[:300] for row in above]
        body = rows[at + 1 : stop]
        if body and _numbers_the_columns(body[0]):
            body[0] = []
        block = Block(sheet, rows[at], body, at + 1 + offset, title)
        table = from_grid(block, options) if across(rows[at]) else from_list(block, options)
        if table:
            opening = title if previous < 0 else opening
            previous = at
            yield replace(table, opening=opening)
        elif previous >= 0:
            notes.count("Rows under a header with no rain, left out", sum(map(any, body)))


def _numbers_the_columns(row: list[str]) -> bool:
    cells = [key(cell) for cell in row if cell.strip()]
    return len(cells) > 3 and cells == [str(number + 1) for number in range(len(cells))]


def _is_heading(name: str) -> bool:
    return bool(ANY_TIME.fullmatch(name) or RAIN.search(name))


def _is_header(row: list[str], options: ReadOptions) -> bool:
    keys = [key(cell) for cell in row]
    rain = named(options.rain_column, keys) if options.rain_column else recognise(keys)[1]
    times = {at for found in time_columns(keys, options).values() for at in found}
    # A table without rain still ends the one above, or its numbers would be taken for rain.
    names = [cell.strip().lower() for cell in row if cell.strip()]
    other_table = {"date", "tanggal"} & set(names) and not any(name[0].isdigit() for name in names)
    return bool(across(row) or (rain and times - set(rain)) or (other_table and names[1:]))
