"""From a sheet to its tables: find each header, and hand its rows to a layout."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, compress, count, pairwise

from lunarbook.reading.date_columns import named, time_columns, whole_number
from lunarbook.reading.grid_headers import across
from lunarbook.reading.grid_layout import from_grid
from lunarbook.reading.list_layout import from_list
from lunarbook.reading.names import MONTHS, RAIN, TIME_NAMES, key, label
from lunarbook.reading.notes import Notes
from lunarbook.reading.options import ReadOptions
from lunarbook.reading.sources import recognise
from lunarbook.reading.tables import Block, Sheet, Table

MAX_TITLE_ROWS = 100
Rows = list[list[str]]
ANY_TIME = re.compile("|".join([*TIME_NAMES.values(), *MONTHS]))


def tables(sheet: Sheet, options: ReadOptions, notes: Notes) -> Iterator[Table | Rows]:
    """Each table in a sheet, and each run of rows that is part of none.

    Joined files repeat their header, not always with the same columns.
    """
    rows, first_row = sheet.rows, 2
    if re.fullmatch(r"[\d, ]+;\d+", f"{options.date_column};{options.rain_column}"):
        rows, first_row, heads = [[], *rows], 1, [0]  # columns given by number need no header
    else:
        heads = _headers(rows, options)
    yield rows[: heads[0]] if heads else rows
    previous = -1
    opening: list[str] = []
    for at, stop in pairwise([*heads, len(rows)]):
        above = rows[max(previous + 1, at - MAX_TITLE_ROWS) : at]
        title = [" ".join(filter(None, map(str.strip, row)))[:300] for row in above]
        body = rows[at + 1 : stop]
        if body and _numbers_the_columns(body[0]):
            body[0] = []
        block = Block(sheet, rows[at], body, at + first_row, title)
        layout = from_grid if across(block.header) else from_list
        if body and (table := layout(block, options, notes)):
            opening = title if previous < 0 else opening
            previous = at
            yield replace(table, opening=opening)
        else:
            notes.count("Rows under a header with no rain, left out", sum(map(any, body)))
            yield body


def _headers(rows: list[list[str]], options: ReadOptions) -> list[int]:
    """The full test is slow, so it sees only rows with a known word or the look of a grid's top."""
    given = {key(name) for name in f"{options.date_column},{options.rain_column}".split(",")}
    words = {
        cell
        for cell in set(chain.from_iterable(rows))
        if not cell[:1].isdigit() and (_is_heading(key(cell)) or key(cell) in given)
    }
    is_likely = (not words.isdisjoint(row) or _may_top_a_grid(row) for row in rows)
    heads = {at for at in compress(count(), is_likely) if _is_header(rows[at], options)}
    seconds = {at for at in heads if at - 1 in heads and _is_second_row(rows[at - 1], rows[at])}
    return sorted(heads - seconds)


def _may_top_a_grid(row: list[str]) -> bool:
    """Whether a corner is followed by numbers that count on, or by twelve words."""
    if len(row) < 3 or row[0][:1].isdigit():
        return False
    cells = [cell.strip() for cell in row[1:20] if cell.strip()]
    if len(cells) >= 12 and not any(cell[0].isdigit() for cell in cells[:12]):
        return True
    return len(cells) > 1 and 0 < whole_number(cells[0]) == whole_number(cells[1]) - 1


def _numbers_the_columns(row: list[str]) -> bool:
    cells = [label(cell) for cell in row if cell.strip()]
    return len(cells) > 3 and cells == [str(number + 1) for number in range(len(cells))]


def _is_heading(name: str) -> bool:
    return bool(ANY_TIME.fullmatch(name) or RAIN.search(name))


def _is_second_row(header: list[str], row: list[str]) -> bool:
    """Numbers under the months' names read like a header, as do units such as "days" and "mm"."""
    if across(row):
        return bool(across(header)) and _numbers_the_columns(row)
    keys = [key(cell) for cell in row]
    if RAIN.search(" ".join(keys)) or recognise(keys)[0].rain:
        return False
    return bool(RAIN.search(key(" ".join(header))) or across(header))


def _is_header(row: list[str], options: ReadOptions) -> bool:
    keys = [key(cell) for cell in row]
    rain = named(options.rain_column, keys) if options.rain_column else recognise(keys)[1]
    times = {at for found in time_columns(keys, options).values() for at in found}
    names = [cell.strip().lower() for cell in row if cell.strip()]
    # A table without rain still ends the one above, or its numbers would be taken for rain.
    other_table = {"date", "tanggal"} & set(names) and not any(name[0].isdigit() for name in names)
    return bool((rain and times - set(rain)) or (other_table and names[1:]) or across(row))
