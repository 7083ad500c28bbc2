"""From a sheet to its tables: find each header, and hand its rows to a layout."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, compress, count, pairwise

from lunarbook.errors import LunarbookError
from lunarbook.reading.amounts import is_number, varies_like_rain
from lunarbook.reading.dates import is_dated, is_whole, numbers_in, whole_number
from lunarbook.reading.grids import across, from_grid, is_grid_of_days
from lunarbook.reading.lists import from_list, time_columns
from lunarbook.reading.names import (
    MONTHS,
    RAIN,
    SUMMARY,
    TIME_NAMES,
    counts_time,
    detail_columns,
    key,
    label,
    named,
)
from lunarbook.reading.options import ReadOptions
from lunarbook.reading.periods import period_number
from lunarbook.reading.sources import recognise
from lunarbook.reading.tables import Block, Notes, Sheet, Table, each, listed
from lunarbook.reading.units import stated_unit

MAX_TITLE_ROWS = 100
DAY_COUNT = r"[1-5]\d{4}"  # as a spreadsheet keeps a date
Rows = list[list[str]]
ANY_TIME = re.compile("|".join([*TIME_NAMES.values(), *MONTHS]))
HEADING = re.compile(f"^({ANY_TIME.pattern})$|{RAIN.pattern}")


def tables(
    sheet: Sheet, options: ReadOptions, notes: Notes, on_fault: Callable[..., None]
) -> Iterator[Table | Block]:
    """Each table in a sheet, and each other block. One that fails goes, with why, to `on_fault`.

    Joined files repeat their header, not always with the same columns.
    """
    rows, first_row = sheet.rows, 2
    by_number = re.fullmatch(r" *(\d+)[\d, ]*;\d+", f"{options.date_column};{options.rain_column}")
    if by_number:
        first = _first_dated(rows, int(by_number[1]) - 1)
        # Such columns need no header. If they have one, a row of units may stand under it.
        fitting = [at for at in range(first)[-2:] if len(rows[at]) == len(rows[first])]
        heads = [max(fitting, key=lambda at: sum(map(bool, rows[at])), default=first)]
        if not fitting:
            rows, first_row = [*rows[:first], [], *rows[first:]], 1
    else:
        heads = _headers(rows, options)
    yield Block(sheet, [], rows[: heads[0]] if heads else rows, 1, [])
    previous = -1
    opening: list[str] = []
    for at, stop in pairwise([*heads, len(rows)]):
        above = rows[max(previous + 1, at - MAX_TITLE_ROWS) : at]
        title = [" ".join(filter(None, map(str.strip, row)))[:300] for row in above]
        body = rows[at + 1 : stop]
        if body and not by_number and _numbers_the_columns(body[0]):
            body[0] = []
        block = Block(sheet, rows[at], body, at + first_row, title, opening)
        layout = from_grid if across(block.header) and not by_number else from_list
        try:
            table = layout(block, options, notes) if body else None
        except LunarbookError as error:
            on_fault(block, error, set())
            continue
        if table:
            opening = title if previous < 0 else opening
            previous = at
        else:
            notes.count("Rows under a header with no rain, left out", sum(map(any, body)))
        yield table or block


def may_hold_days(block: Block, options: ReadOptions) -> bool:
    """Whether a block may hold more than the totals of months, or of their parts."""
    if across(block.header):
        return is_grid_of_days(block, options)
    times = time_columns([key(name) for name in block.header], options)
    return bool(times.keys() - {"year", "month", "dekad", "time"})


def _first_dated(rows: Rows, column: int) -> int:
    for at, row in enumerate(rows[:MAX_TITLE_ROWS]):
        cell = "".join(row[column : column + 1]).strip()
        if is_whole(cell) or numbers_in(cell).month:
            return at
    return 0


def _headers(rows: list[list[str]], options: ReadOptions) -> list[int]:
    """The full test is slow, so it sees only rows with a known word or the look of a grid's top."""
    given = {key(name) for name in f"{options.date_column},{options.rain_column}".split(",")}
    cells = {cell for row in rows for cell in row if not cell[:1].isdigit()}
    words = {cell for cell in cells if key(cell) in given or HEADING.search(key(cell))}
    likely = set(compress(count(), map(words.intersection, rows)))
    likely |= {at for at, row in enumerate(rows) if len(row) > 2 and _may_top_a_grid(row)}
    heads = {at for at in likely if _is_header(rows[at], options)}
    seconds = {at for at in heads if at - 1 in heads and _is_second_row(rows[at - 1], rows[at])}
    return sorted(heads - seconds)


def _may_top_a_grid(row: list[str]) -> bool:
    """Whether a corner is followed by numbers that count on, or by twelve words."""
    if row[0][:1].isdigit():
        return False
    cells = [cell.strip() for cell in row[1:20] if cell.strip()]
    if len(cells) >= 12 and not any(cell[0].isdigit() for cell in cells[:12]):
        return True
    return len(cells) > 1 and 0 < whole_number(cells[0]) == whole_number(cells[1]) - 1


def _numbers_the_columns(row: list[str]) -> bool:
    cells = [label(cell) for cell in row if cell.strip()]
    return len(cells) > 3 and cells == [str(number + 1) for number in range(len(cells))]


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
    times = set(chain.from_iterable(time_columns(keys, options).values()))
    names = [cell.strip().lower() for cell in row if cell.strip()]
    # A table without rain still ends the one above, or its numbers would be taken for rain.
    other_table = {"date", "tanggal"} & set(names) and not any(name[0].isdigit() for name in names)
    return bool((rain and times - set(rain)) or (other_table and names[1:]) or across(row))


def chosen_column(sheet: Sheet, options: ReadOptions) -> Sheet:
    """The chosen gauge's own sheet, if it heads a column. Any other sheet stays as it is."""
    top = chain.from_iterable(sheet.rows[:MAX_TITLE_ROWS])
    if options.gauge and label(options.gauge) in map(label, top):
        for name, own_sheet in gauge_sheets(sheet, options, Notes()).items():
            if label(name) == label(options.gauge):
                return own_sheet()
    return sheet


def gauge_sheets(sheet: Sheet, options: ReadOptions, notes: Notes) -> dict[str, Callable]:
    """If a sheet has dates and then a column for each gauge, what makes each gauge's own sheet."""
    block = None if options.rain_column or sheet.separator == " " else _under_names(sheet)
    if not block or not (side := _date_names(block, options)):
        return {}
    names = [name.strip() for name in block.header]
    source, rain = recognise([key(name) for name in names])
    are_periods = [period_number(name) for name in names[len(side) :][:4]] == [1, 2, 3]
    is_chosen = options.gauge and label(options.gauge) in map(label, names)
    is_one_station = (len(rain) == 1 or source.rain) and not is_chosen
    if is_one_station or across(names) or counts_time(names) or are_periods:
        return {}
    written = (cell for at, name in enumerate(side) if name for cell in block.sample(at))
    is_daily = {13, 17, 23} <= {numbers_in(cell).day or whole_number(cell) for cell in written}
    columns = {
        at: block.column(at)
        for at, name in enumerate(names)
        if at >= len(side) and name and not any(map(SUMMARY.fullmatch, key(name).split()))
    }
    filled = [at for at, cells in columns.items() if each(cells, is_number).any()]
    gauges = [at for at in filled if varies_like_rain(columns[at], is_daily)]
    if len(gauges) < 2 or len(gauges) <= len(filled) / 2:
        return {}
    if others := [names[at] for at in columns if at not in gauges]:
        notes.say(f"In {sheet}, columns empty or unlike rain are passed over: {listed(others)}.")
    return {names[at]: partial(_gauge_sheet, block, side, at) for at in gauges}


def _under_names(sheet: Sheet) -> Block | None:
    """The rows from the first dated one, under the row that best names their columns."""
    headers: Rows = []
    for at, row in enumerate(sheet.rows[:MAX_TITLE_ROWS]):
        if headers and (is_dated(row[:4]) or re.fullmatch(DAY_COUNT, "".join(row[:1]))):
            return Block(sheet, max(headers, key=_fitness), sheet.rows[at:], at + 1, [])
        names = [cell.strip() for cell in row[1:] if cell.strip()]
        if len(set(names)) == len(names) > 1:
            headers.append(row)
    return None


def _fitness(header: list[str]) -> tuple[int, bool, bool]:
    """Other rows may give each gauge's district, number or height."""
    names = [cell for cell in header[1:] if cell.strip()]
    return len(names), bool(ANY_TIME.fullmatch(key(header[0]))), not all(map(is_number, names))


def _date_names(block: Block, options: ReadOptions) -> list[str]:
    """The names of the columns that date the rows, and a blank for any other among them."""
    for row in reversed(block.sheet.rows[: block.first_row - 1]):
        times = time_columns([key(name) for name in row[:5]], options)
        if columns := set(chain.from_iterable(times.values())):
            return [row[at] if at in columns else "" for at in range(len(row[: max(columns) + 1]))]
    return ["date"] if is_dated(block.rows[0][:1]) else []


def _gauge_sheet(block: Block, side: list[str], at: int) -> Sheet:
    """The sheet that one gauge would have on its own, with each reading in the same row."""
    name, above = block.header[at].strip(), block.sheet.rows[: block.first_row - 1]
    details, unit = {"station name": name}, stated_unit(name)
    for row in (row for row in above if at < len(row)):
        roles = detail_columns([key(cell) for cell in row[: len(side)]], None)
        details |= {role: row[at] for role in roles if role in ("lat", "lon")}
        unit = unit or stated_unit(row[at])
    header = [*side, f"rain ({unit})" if unit else "rain", *details]
    full = max(3, sum(map(bool, block.header)) - 1)  # such a row speaks of other gauges too
    title = [[" ".join(row)] if sum(map(bool, row)) < full else [] for row in above[:-1]]
    width, more = len(block.header), list(details.values())
    padded = (row + [""] * (width - len(row)) for row in block.rows)
    rows = [[*row[: len(side)], row[at], *more, *row[width:]] for row in padded]
    return replace(block.sheet, rows=[*title, header, *rows])
