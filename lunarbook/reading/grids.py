"""Grids: an amount takes part of its date from its column, and the rest from its row."""

import re
from dataclasses import replace
from itertools import groupby, zip_longest

import numpy as np
import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.reading.amounts import is_number
from lunarbook.reading.dates import from_parts, month_in, stated_year, up_to_end, whole_number
from lunarbook.reading.names import (
    ANY_DETAIL,
    SUMMARY,
    TIME_NAMES,
    YEAR,
    detail_columns,
    key,
    label,
    matching,
    month_number,
    named,
)
from lunarbook.reading.options import ReadOptions, option
from lunarbook.reading.periods import period_in, period_number, period_parts
from lunarbook.reading.sources import recognise
from lunarbook.reading.tables import (
    TWO_COLUMNS,
    Block,
    Notes,
    Source,
    Table,
    each,
    last_filled,
    listed,
)

ELEMENT = "param(eter)?|element|variable|unsur"
MOST_WORDS = 20  # beside the days of a month, such as the names of summaries
COUNTS = (  # the whole of a header that counts through the months or the days
    [str(month) for month in range(1, 13)],
    [str(day) for day in range(1, 32)],
    ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii"],
    list("jfmamjjasond"),
)
OTHER_COLUMNS = "|".join(["", ANY_DETAIL, *TIME_NAMES.values()])
Across = dict[int, int]  # for each column of amounts, its month, day or year
Parts = dict[str, np.ndarray]  # of the dates along one edge, with 0 where there is none


def from_grid(block: Block, options: ReadOptions, notes: Notes) -> Table | None:
    """Each cell with its date; None if the side of the grid does not complete the dates."""
    columns, top, headings = _top(block)
    first, details = len(headings), detail_columns(headings, options.station_column)
    side = _side(block, options)
    finest = next((part for part in ("day", "month", "year") if part in side), "station")
    stations = [at for role, at in details.items() if role in ("id", "name")]
    if "month" not in {top, *side} or not (side or stations):
        return None
    has_date = side[finest] > 0 if side else (block.column(stations[0]) != "").to_numpy()
    if not has_date.any():
        return None
    below = [] if has_date[0] else block.rows[0]
    columns = _one_run(block.header, columns, top, options)
    along_top = {top: np.array(list(columns.values()))}
    if top == "month":
        columns, along_top = _under_months(block, columns, below)
    source, name, is_rain = _element(block, headings, Source(f"a {finest}-by-{top} table"))
    side = {part: cells[last_filled(has_date & (cells > 0))] for part, cells in side.items()}
    if top != "year" and ("year" not in side or 0 in side["year"][has_date]):
        side["year"] = np.full(len(has_date), stated_year(block, options))
    side |= {role: block.filled_down(at).to_numpy() for role, at in details.items()}

    is_kept = has_date & is_rain
    parts = {part: np.tile(cells[is_kept], len(columns)) for part, cells in side.items()}
    parts |= {part: np.repeat(cells, is_kept.sum()) for part, cells in along_top.items()}
    rain = pd.concat([block.column(at)[is_kept] for at in columns])
    cells = up_to_end(from_parts("", rain=rain, **parts), block.sheet, options)
    for at in np.flatnonzero(~is_kept).tolist():
        has_content = any(map(str.strip, block.rows[at][first:]))
        notes.count("Rows of notes or summaries, left out", has_content)
        if is_rain[at] and not _has_days(side):  # among days, subtotals are usual
            _check_undated_row(block, at, first, cells.index)
    units = [f"Unit: {row[first]}" for row in (block.header, below) if first < len(row)]
    return Table(cells, source, name, replace(block, title=block.title + units), range(first))


def is_grid_of_days(block: Block, options: ReadOptions) -> bool:
    """Whether days run across a grid's top or down its side."""
    return _top(block)[1] == "day" or _has_days(_side(block, options))


def _has_days(side: Parts) -> bool:
    return "day" in side and "per_month" not in side


def _top(block: Block) -> tuple[Across, str, list[str]]:
    """The columns of amounts, the part of the date that they give, and the names left of them."""
    columns = across(block.header)
    highest = max(columns.values())
    part = "month" if highest <= 12 else "day" if highest == 31 else "year"
    return columns, part, [key(name) for name in block.header[: min(columns)]]


def _element(block: Block, headings: list[str], usual: Source) -> tuple[Source, str, np.ndarray]:
    """The source, the rain's name and its rows, where a column says what each row measures."""
    found = matching(ELEMENT, headings)
    if not found:
        return usual, "", np.ones(len(block.rows), bool)
    elements = block.filled_down(found[0])
    names = [name for name in elements.unique() if name]
    source, rain = recognise([key(name) for name in names])
    if len(rain) != 1:
        raise LunarbookError(f"The rows hold {listed(names)}. Keep only those of the rain.")
    return source, names[rain[0]], (elements == names[rain[0]]).to_numpy()


def _side(block: Block, options: ReadOptions) -> Parts:
    """What the first columns say of the date. The one nearest to the amounts counts."""
    _, top, headings = _top(block)
    places = named(options.station_column, headings) + matching(ANY_DETAIL, headings)
    side: Parts = {}
    for at, heading in enumerate(headings):
        if at not in places and not SUMMARY.search(heading):
            side |= _side_column(block.column(at), heading)
    side.pop(top, None)
    if "day" in side and _numbers_the_rows(block, side, places, len(headings)):
        del side["day"]
    return side if side.keys() - {"per_month"} else {}


def _numbers_the_rows(block: Block, side: Parts, places: list[int], width: int) -> bool:
    """Whether 1, 2, 3 down the side count years or places, and not days."""
    days = (side["day"] > 0).sum()
    if "year" in side:
        return len(set(side["year"]) - {0}) > days / 2
    words = ({cell for cell in block.sample(at) if cell[:3].isalpha()} for at in range(width))
    has_places = any(block.column(at).nunique() > days / 2 for at in places)
    return "month" not in side and (has_places or any(len(own) > MOST_WORDS for own in words))


def _side_column(cells: pd.Series, heading: str) -> Parts:
    numbers = each(cells, lambda cell: whole_number(label(cell)))
    if {1, 15, 28} <= set(numbers):
        return {"day": np.where((numbers > 0) & (numbers < 100), numbers, 0)}
    is_year = each(cells, lambda cell: bool(re.fullmatch(YEAR, label(cell))))
    if re.fullmatch(TIME_NAMES["year"], heading):
        is_year = numbers >= 1000  # one that is out of range is refused later, as such
    if is_year.sum() > each(cells, is_number).sum() / 2:
        return {"year": np.where(is_year, numbers, 0)}
    is_named = re.fullmatch(TIME_NAMES["dekad"] + "|periode?", heading)
    labels = cells if is_named else cells.where(numbers < 0, "")
    parts = period_parts(each(labels, period_in), " ".join([heading, *labels[:9]]))
    months = each(cells, lambda cell: month_in(cell) if 1 <= month_in(cell) <= 12 else 0)
    if months[numbers < 0].any() or (re.fullmatch(TIME_NAMES["month"], heading) and months.any()):
        parts["month"] = months
    return parts


def _check_undated_row(block: Block, at: int, first: int, dated_rows: pd.Index) -> None:
    """Between totals, a row with no date may be part of one."""
    side, cells, number = block.rows[at][:first], block.rows[at][first:], block.first_row + at
    is_between = dated_rows.min() < number < dated_rows.max()
    if is_between and not SUMMARY.search(" ".join(side)) and any(map(is_number, cells)):
        raise LunarbookError(
            f"Row {number} has numbers but no date of its own. Keep one row for each total, or "
            "name ten-day periods I, II and III in a column."
        )


def across(row: list[str]) -> Across:
    """What each column says of the date, if the row is the header of a grid."""
    if len(row) < 3:
        return {}
    labels = [label(cell) for cell in row]
    for names in COUNTS:
        found = [at for at, name in enumerate(labels) if name in names or name.isdecimal()]
        if [labels[at] for at in found] == names:
            return {at: number for number, at in enumerate(found, 1)}
    # A spreadsheet may hold what it shows as Jan-19 as that month's first day.
    firsts = [re.fullmatch(r"\d{4} (0[1-9]|1[012]) 01( 00)*", name) for name in labels]
    if sum(map(bool, firsts)) >= 12:
        return {at: int(first[1]) for at, first in enumerate(firsts) if first}
    months = {at: month for at, cell in enumerate(row) if (month := _month(cell))}
    return _years(labels) or (months if len(set(months.values())) >= 3 else {})


def _years(labels: list[str]) -> Across:
    """A row of readings may hold an amount like a year, but it holds its month or day too."""
    years = {at: int(name) for at, name in enumerate(labels) if re.fullmatch(YEAR, name)}
    others = [name for at, name in enumerate(labels) if at not in years]
    if len(years) < 2 or 0 in years:
        return {}
    has_date = any(name[:1].isdigit() for name in others[: min(years)])
    has_amount = any(name.isdecimal() or month_number(name) for name in others)
    return {} if has_date or has_amount else years


def _month(cell: str) -> int:
    """The month that heads a cell. A season, such as Jan-Feb, is none."""
    first, *rest = re.split(r"[\s\-\u2010-\u2015_/(]+", cell.strip())
    return 0 if any(map(month_number, rest)) else month_number(cell) or month_number(first)


def _one_run(header: list[str], columns: Across, top: str, options: ReadOptions) -> Across:
    """The top, which must not start again, less a month in a side note beyond an empty column."""
    *_, before, last = columns
    if top == "month" and columns[before] == 12 != columns[last] and not header[last - 1].strip():
        columns = {at: month for at, month in columns.items() if at != last}
    run = [number for number, _ in groupby(columns.values())]
    if run[0] in run[1:-1]:
        fix = "Narrow the range" if options.cells else f"Set {option('cells')}"
        again = [at for at in columns if columns[at] == run[0]][-1]
        raise LunarbookError(
            f"The top starts again in column {again + 1}, and tables side by side are not read. "
            f"{fix} to the rain's table alone, as in A1:M40, or give each its own sheet."
        )
    if top == "month" and run != sorted(run):
        raise LunarbookError(
            "The months across the top repeat or run past December, so their years are not clear. "
            "Give each year a table of its own, from January to December."
        )
    return columns


def _under_months(block: Block, months: Across, below: list[str]) -> tuple[Across, Parts]:
    """The months' columns, or those of their periods, which a second row of names may give."""
    _check_spelling(block.header, months)
    first, second, *_, last = months
    width = second - first
    names = [*zip_longest(block.header, below, fillvalue=""), *[("", "")] * width]
    columns, labels, owner = {}, [], first
    for at in range(first, last + width):
        owner = at if key(names[at][0]) else owner  # a merged cell's text is in its first column
        words = f"{key(names[owner][0]).partition(' ')[2]} {names[at][1].removesuffix('.0')}"
        is_period = any(map(is_number, block.sample(at))) and not SUMMARY.search(words)
        if owner in months and (at == owner or is_period):
            columns[at] = months[owner]
            labels.append(re.sub(YEAR, "", words))
    parts = {"month": np.array(list(columns.values()))}
    if len(columns) > len(set(months.values())):
        parts |= period_parts(each(labels, period_number), " ".join(labels))
        if "day" not in parts or 0 in parts["day"]:
            raise LunarbookError(
                "A month has several columns of numbers. Keep one for its rain, or name its "
                f"ten-day periods I, II and III. {TWO_COLUMNS}"
            )
    return columns, parts


def _check_spelling(header: list[str], months: Across) -> None:
    """A named column where a month is due is that month, and must not be passed over."""
    lacking = set(range(1, 13)) - set(months.values())
    due = {at + step for at in months for step in (-1, 1) if months[at] + step in lacking}
    for at in sorted(due & set(range(1, len(header))) - set(months)):
        is_other = SUMMARY.search(header[at]) or re.fullmatch(OTHER_COLUMNS, key(header[at]))
        if len(lacking) <= 3 and not is_other:
            raise LunarbookError(f"{header[at][:60]!r} is not a month's name. Correct it.")
