"""Grids: an amount takes part of its date from its column, and the rest from its row."""

import re

import numpy as np
import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.reading import periods
from lunarbook.reading.amounts import is_number
from lunarbook.reading.date_columns import (
    filled_down,
    last_filled,
    month_in,
    stated_year,
    whole_number,
)
from lunarbook.reading.grid_headers import Across, across, under_months
from lunarbook.reading.names import (
    ANY_DETAIL,
    DETAILS,
    SUMMARY,
    TIME_NAMES,
    YEAR,
    key,
    label,
    matching,
)
from lunarbook.reading.notes import Notes, listed
from lunarbook.reading.options import ReadOptions
from lunarbook.reading.sources import recognise
from lunarbook.reading.tables import Block, Source, Table, each

NO_DATE = -1
ELEMENT = "param(eter)?|element|variable|unsur"
MOST_WORDS = 20  # beside the days of a month, such as the names of summaries
Side = dict[str, np.ndarray]  # parts of each row's date, with `NO_DATE` where it lacks one


def from_grid(block: Block, options: ReadOptions, notes: Notes) -> Table | None:
    """Each cell with its date; None if the side of the grid does not complete the dates."""
    columns = across(block.header)
    first = min(columns)
    (top,) = columns[first]
    headings = [key(name) for name in block.header[:first]]
    side = _side(block, headings, top)
    if not side or "month" not in {top, *side}:
        return None
    finest = next(part for part in ("day", "month", "year") if part in side)
    is_dated = side[finest] > 0
    below = [] if is_dated[0] else block.rows[0]
    if top == "month":
        columns = under_months(block, columns, below)
    source, name, is_rain = _element(block, headings, Source(f"a {finest}-by-{top} table"))
    has_days = "day" in side and "per_month" not in side
    _account_for_other_rows(block, is_dated, is_rain, first, has_days, notes)
    side = {part: cells[last_filled(is_dated & (cells > 0))] for part, cells in side.items()}
    if top != "year" and ("year" not in side or NO_DATE in side["year"][is_dated]):
        side["year"] = np.full(len(is_dated), stated_year(block, options))
    side |= _details(block, headings)
    units = [f"Unit: {row[first]}" for row in (block.header, below) if first < len(row)]
    cells = _unfolded(block, columns, side, is_dated & is_rain)
    return Table(cells, source, name, [*block.title, *units])


def _unfolded(block: Block, columns: Across, side: Side, is_kept: np.ndarray) -> pd.DataFrame:
    """A row for each cell, with what its row and its column say of it."""
    rain = pd.concat([block.column(at)[is_kept] for at in columns])
    parts = {part: np.tile(cells[is_kept], len(columns)) for part, cells in side.items()}
    for part in columns[min(columns)]:
        parts[part] = np.repeat([own[part] for own in columns.values()], is_kept.sum())
    defaults = {"day": 1, "minute": 0, "per_month": 0 if "day" in parts else 1, "written": ""}
    return pd.DataFrame(defaults | parts | {"rain": rain})


def _details(block: Block, headings: list[str]) -> Side:
    found = {role: matching(pattern, headings) for role, pattern in DETAILS.items()}
    return {role: filled_down(block.column(at[0])).to_numpy() for role, at in found.items() if at}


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


def _side(block: Block, headings: list[str], top: str) -> Side:
    """What the first columns say of the date. The one nearest to the amounts counts."""
    side: Side = {}
    for at, heading in enumerate(headings):
        if not (re.fullmatch(ANY_DETAIL, heading) or SUMMARY.search(heading)):
            side |= _side_column(block.column(at), heading)
    side.pop(top, None)
    if "day" in side and _numbers_the_rows(block, side, len(headings)):
        del side["day"]
    return side if side.keys() - {"per_month"} else {}


def _numbers_the_rows(block: Block, side: Side, width: int) -> bool:
    """Whether 1, 2, 3 down the side count years or places, and not days."""
    if "year" in side:
        return len(set(side["year"]) - {NO_DATE}) > (side["day"] > 0).sum() / 2
    words = ({cell for cell in block.sample(at) if cell[:3].isalpha()} for at in range(width))
    return "month" not in side and any(len(column) > MOST_WORDS for column in words)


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


def _account_for_other_rows(
    block: Block,
    is_dated: np.ndarray,
    is_rain: np.ndarray,
    first: int,
    has_days: bool,
    notes: Notes,
) -> None:
    """Among days, subtotals are usual. Elsewhere, a row with no date may be part of a total."""
    top, bottom = np.flatnonzero(is_dated)[[0, -1]]
    for at in np.flatnonzero(~(is_dated & is_rain)):
        side, cells = block.rows[at][:first], block.rows[at][first:]
        notes.count("Rows of notes or summaries, left out", any(map(str.strip, cells)))
        is_stray = top < at < bottom and is_rain[at] and not SUMMARY.search(" ".join(side))
        if is_stray and not has_days and any(map(is_number, cells)):
            raise LunarbookError(
                f"Row {block.first_row + at} has numbers but no date of its own. Keep one row for "
                "each total, or name ten-day periods I, II and III in a column."
            )
