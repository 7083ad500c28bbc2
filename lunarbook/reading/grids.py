"""Grids: an amount takes part of its date from its column, and the rest from its row."""

import re
from dataclasses import replace
from itertools import pairwise, zip_longest

import numpy as np
import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.reading import periods
from lunarbook.reading.amounts import is_number
from lunarbook.reading.dates import is_after_end, month_in, stated_year, whole_number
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
from lunarbook.reading.sources import recognise
from lunarbook.reading.tables import (
    TWO_COLUMNS,
    Block,
    Notes,
    Source,
    Table,
    each,
    filled_down,
    last_filled,
    listed,
)

NO_DATE = -1
ELEMENT = "param(eter)?|element|variable|unsur"
MOST_WORDS = 20  # beside the days of a month, such as the names of summaries
Side = dict[str, np.ndarray]  # parts of each row's date, with `NO_DATE` where it lacks one
COUNTS = (  # the whole of a header that counts through a part of the date
    ("month", [str(month) for month in range(1, 13)]),
    ("day", [str(day) for day in range(1, 32)]),
    ("month", ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii"]),
    ("month", list("jfmamjjasond")),
)
OTHER_COLUMNS = "|".join(["", ANY_DETAIL, *TIME_NAMES.values()])
Across = dict[int, dict[str, int]]  # for each column of amounts, its parts of the date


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
    _check_one_table(block, columns, options)
    if top == "month":
        columns = _under_months(block, columns, below)
    source, name, is_rain = _element(block, headings, Source(f"a {finest}-by-{top} table"))
    side = {part: cells[last_filled(has_date & (cells > 0))] for part, cells in side.items()}
    if top != "year" and ("year" not in side or NO_DATE in side["year"][has_date]):
        side["year"] = np.full(len(has_date), stated_year(block, options))
    side |= {role: filled_down(block.column(at)).to_numpy() for role, at in details.items()}
    cells = _unfolded(block, columns, side, has_date & is_rain)
    cells = cells[~is_after_end(cells, block.sheet, options)]
    for at in np.flatnonzero(~(has_date & is_rain)).tolist():
        notes.count(
            "Rows of notes or summaries, left out", any(map(str.strip, block.rows[at][first:]))
        )
        if is_rain[at] and not _has_days(side):  # among days, subtotals are usual
            _check_undated_row(block, at, first, cells.index)
    units = [f"Unit: {row[first]}" for row in (block.header, below) if first < len(row)]
    return Table(cells, source, name, replace(block, title=block.title + units), range(first))


def is_grid_of_days(block: Block, options: ReadOptions) -> bool:
    """Whether days run across a grid's top or down its side."""
    return _top(block)[1] == "day" or _has_days(_side(block, options))


def _has_days(side: Side) -> bool:
    return "day" in side and "per_month" not in side


def _top(block: Block) -> tuple[Across, str, list[str]]:
    """The columns of amounts, the part of the date that they give, and the names left of them."""
    columns = across(block.header)
    (part,) = columns[min(columns)]
    return columns, part, [key(name) for name in block.header[: min(columns)]]


def _check_one_table(block: Block, columns: Across, options: ReadOptions) -> None:
    """Where the top starts again and goes on, a second table has begun."""
    first = min(columns)
    again = [at for at in columns if at > first and columns[at] == columns[first]]
    others = [at for at in columns if again and at < again[0] and columns[at] != columns[first]]
    if others and any(at > again[0] for at in columns):
        fix = "Narrow the range" if options.cells else f"Set {option('cells')}"
        raise LunarbookError(
            f"The top starts again in column {again[0] + 1}, and tables side by side are not "
            f"read. {fix} to the rain's table alone, as in A1:M40, or give each its own sheet."
        )


def _unfolded(block: Block, columns: Across, side: Side, is_kept: np.ndarray) -> pd.DataFrame:
    """A row for each cell, with what its row and its column say of it."""
    rain = pd.concat([block.column(at)[is_kept] for at in columns])
    parts = {part: np.tile(cells[is_kept], len(columns)) for part, cells in side.items()}
    for part in columns[min(columns)]:
        parts[part] = np.repeat([own[part] for own in columns.values()], is_kept.sum())
    defaults = {"day": 1, "minute": 0, "per_month": 0 if "day" in parts else 1, "written": ""}
    return pd.DataFrame(defaults | parts | {"rain": rain})


def _element(block: Block, headings: list[str], usual: Source) -> tuple[Source, str, np.ndarray]:
    """The source, the rain's name and its rows, where a column says what each row measures."""
    found = matching(ELEMENT, headings)
    if not found:
        return usual, "", np.ones(len(block.rows), bool)
    elements = filled_down(block.column(found[0]))
    names = [name for name in elements.unique() if name]
    source, rain = recognise([key(name) for name in names])
    if len(rain) != 1:
        raise LunarbookError(f"The rows hold {listed(names)}. Keep only those of the rain.")
    return source, names[rain[0]], (elements == names[rain[0]]).to_numpy()


def _side(block: Block, options: ReadOptions) -> Side:
    """What the first columns say of the date. The one nearest to the amounts counts."""
    _, top, headings = _top(block)
    stations = named(options.station_column, headings)
    side: Side = {}
    for at, heading in enumerate(headings):
        if not (at in stations or re.fullmatch(ANY_DETAIL, heading) or SUMMARY.search(heading)):
            side |= _side_column(block.column(at), heading)
    side.pop(top, None)
    if "day" in side and _numbers_the_rows(block, side, stations + matching(ANY_DETAIL, headings)):
        del side["day"]
    return side if side.keys() - {"per_month"} else {}


def _numbers_the_rows(block: Block, side: Side, details: list[int]) -> bool:
    """Whether 1, 2, 3 down the side count years or places, and not days."""
    days = (side["day"] > 0).sum()
    if "year" in side:
        return len(set(side["year"]) - {NO_DATE}) > days / 2
    width = min(across(block.header))
    words = ({cell for cell in block.sample(at) if cell[:3].isalpha()} for at in range(width))
    has_places = any(block.column(at).nunique() > days / 2 for at in details)
    return "month" not in side and (has_places or any(len(own) > MOST_WORDS for own in words))


def _side_column(cells: pd.Series, heading: str) -> Side:
    numbers = each(cells, lambda cell: whole_number(label(cell)))
    if {1, 15, 28} <= set(numbers):
        return {"day": np.where((numbers > 0) & (numbers < 100), numbers, NO_DATE)}
    is_year = each(cells, lambda cell: bool(re.fullmatch(YEAR, label(cell))))
    if re.fullmatch(TIME_NAMES["year"], heading):
        is_year = numbers >= 1000  # one that is out of range is refused later, as such
    if is_year.sum() > each(cells, is_number).sum() / 2:
        return {"year": np.where(is_year, numbers, NO_DATE)}
    months, is_word = each(cells, month_in), numbers < 0
    is_month = (months > 0) & (months <= 12)
    if is_month[is_word].any() or (re.fullmatch(TIME_NAMES["month"], heading) and is_month.any()):
        return {"month": np.where(is_month, months, NO_DATE)} | _periods(
            cells.where(is_word, ""), ""
        )
    is_named = re.fullmatch(TIME_NAMES["dekad"] + "|periode?", heading)
    return _periods(cells if is_named else cells.where(is_word, ""), heading)


def _periods(cells: pd.Series, heading: str) -> Side:
    numbers = each(cells, periods.period_in)
    per_month = periods.periods_a_month(numbers, " ".join([heading, *cells[:9]]))
    if not per_month:
        return {}
    days = periods.first_days(numbers, per_month)
    return {"day": np.where(days > 0, days, NO_DATE), "per_month": np.full(len(days), per_month)}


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
    return _counted(labels) or _years(labels) or _first_days(labels) or _named_months(row)


def _counted(labels: list[str]) -> Across:
    for part, names in COUNTS:
        found = [at for at, name in enumerate(labels) if name in names or name.isdecimal()]
        if [labels[at] for at in found] == names:
            return {at: {part: number} for number, at in enumerate(found, 1)}
    return {}


def _years(labels: list[str]) -> Across:
    """A row of readings may hold an amount like a year, but it holds its month or day too."""
    years = {at: int(name) for at, name in enumerate(labels) if re.fullmatch(YEAR, name)}
    others = [name for at, name in enumerate(labels) if at not in years]
    if len(years) < 2 or 0 in years:
        return {}
    has_date = any(name[:1].isdigit() or month_number(name) for name in others[: min(years)])
    has_amount = any(name.isdecimal() or month_number(name) for name in others)
    return {} if has_date or has_amount else {at: {"year": year} for at, year in years.items()}


def _first_days(labels: list[str]) -> Across:
    """A spreadsheet may hold what it shows as Jan-19 as that month's first day."""
    firsts = [re.fullmatch(r"\d{4} (\d\d) 01( 00)*", name) for name in labels]
    found = {at: {"month": int(first[1])} for at, first in enumerate(firsts) if first}
    return found if len(found) >= 12 else {}


def _named_months(row: list[str]) -> Across:
    months = {at: _month(cell) for at, cell in enumerate(row)}
    found = {at: {"month": month} for at, month in months.items() if month}
    return found if len(set(months.values()) - {0}) >= 3 else {}


def _month(cell: str) -> int:
    """The month that heads a cell. A season, such as Jan-Feb, is none."""
    first, *rest = re.split(r"[\s\-\u2010-\u2015_/(]+", cell.strip())
    return 0 if any(map(month_number, rest)) else month_number(cell) or month_number(first)


def _under_months(block: Block, months: Across, below: list[str]) -> Across:
    """The months' columns, or those of their periods, which a second row of names may give."""
    months = _one_year(block.header, months)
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
    if len(columns) == len({own["month"] for own in months.values()}):
        return columns
    return _with_periods(columns, labels)


def _one_year(header: list[str], months: Across) -> Across:
    """The months in their order, without a stray name in a side note beyond an empty column."""
    places = list(months)
    if months[places[-2]]["month"] == 12 and not header[places[-1] - 1].strip():
        months = {at: months[at] for at in places if at < places[-1] or months[at]["month"] == 12}
    steps = [right["month"] - left["month"] for left, right in pairwise(months.values())]
    if min(steps) < 0:
        raise LunarbookError(
            "The months across the top repeat or run past December, so their years are not clear. "
            "Give each year a table of its own, from January to December."
        )
    _check_spelling(header, months)
    return months


def _check_spelling(header: list[str], months: Across) -> None:
    """A named column where a month is due is that month, and must not be passed over."""
    lacking = set(range(1, 13)) - {own["month"] for own in months.values()}
    due = [
        at + step
        for at, own in months.items()
        for step in (-1, 1)
        if own["month"] + step in lacking
    ]
    for at in sorted(set(due) & set(range(1, len(header))) - set(months)):
        is_other = SUMMARY.search(header[at]) or re.fullmatch(OTHER_COLUMNS, key(header[at]))
        if len(lacking) <= 3 and not is_other:
            raise LunarbookError(f"{header[at][:60]!r} is not a month's name. Correct it.")


def _with_periods(columns: Across, labels: list[str]) -> Across:
    numbers = np.array([periods.period_number(name) for name in labels])
    per_month = periods.periods_a_month(numbers, " ".join(labels))
    if not per_month or not numbers.all():
        raise LunarbookError(
            "A month has several columns of numbers. Keep one for its rain, or name its ten-day "
            f"periods I, II and III. {TWO_COLUMNS}"
        )
    days = periods.first_days(numbers, per_month)
    return {
        at: own | {"day": day, "per_month": per_month}
        for (at, own), day in zip(columns.items(), days, strict=True)
    }
