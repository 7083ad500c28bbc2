"""Tables with months across the top."""

import re
from itertools import pairwise
from pathlib import PurePath

import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.reading.blocks import Block, Table
from lunarbook.reading.notes import option
from lunarbook.reading.options import ReadOptions
from lunarbook.reading.sources import (
    MONTHS,
    RAIN,
    Source,
    key,
    matching,
)

YEAR = r"(?<![\d.,])(?:1[789]|20)\d\d(?!\d|[.,]\d)"


def month_columns(row: list[str]) -> dict[int, int]:
    """The month that each column names, if the row is such a header."""
    keys = [key(cell).lstrip("0") for cell in row]
    numbers = {at: int(name) for at, name in enumerate(keys) if name.isdecimal()}
    if list(numbers.values()) == list(range(1, 13)):
        return numbers
    found = {at: MONTHS[name] for at, name in enumerate(keys) if name in MONTHS}
    return found if len(set(found.values())) >= 3 else {}


def from_grid(block: Block, options: ReadOptions) -> Table | None:
    """The block's cells, dated by the days or years down its side; None if it has neither."""
    months = month_columns(block.header)
    side = [block.column(at).str.removesuffix(".0") for at in reversed(range(min(months)))]
    years = next((cells for cells in side if cells.str.fullmatch(YEAR).any()), None)
    days = next((cells for cells in side if {"1", "15", "28"} <= set(cells.str.lstrip("0"))), None)
    if years is not None and days is not None and years.nunique() > len(years) / 2:
        days = None  # a column of row numbers
    if years is None and days is None:
        return None
    if any(left >= right for left, right in pairwise(months.values())):
        raise LunarbookError(
            "The months across the top repeat or run past December, so their years are not clear. "
            "Give each year a table of its own, from January to December."
        )
    if matching("parameter|element", [key(name) for name in block.header]):
        raise LunarbookError("This table may hold monthly means, not totals. Use the daily data.")
    if days is None:
        assert years is not None
        keep, kind = years.str.fullmatch(YEAR), "a year-by-month table of totals"
        when = {at: years + f"-{month}" for at, month in months.items()}
    else:
        keep, kind = days.str.fullmatch(r"\d\d?"), "a day-by-month table"
        stated = None if years is None else years.where(keep & (years != "")).ffill()
        year = _year(block, options) if stated is None or stated[keep].isna().any() else stated
        when = {at: year + f"-{month}-" + days for at, month in months.items()}
    cells = [pd.DataFrame({"date": when[at], "rain": block.column(at)})[keep] for at in months]
    filled = sum(
        any(map(str.strip, row)) for row, kept in zip(block.rows, keep, strict=True) if not kept
    )
    others = pd.DataFrame({"date": "total", "rain": ""}, index=range(filled))
    return Table(pd.concat([*cells, others]).astype(object), Source(kind, ""), "", block.title)


def _year(block: Block, options: ReadOptions) -> str:
    """The year of a day-by-month table, from the first place that names just one."""
    founded = re.compile(r"diri|bangun|pasang|built|establ|install|since|sejak|\b(no|nomor)\b")
    lines = [key(line) for line in [*block.title, " ".join(block.header)]]
    lines = [line for line in lines if not founded.search(line)]
    places = (
        [line for line in lines if re.search(r"\b(tahun|thn|year)\b", line)],
        [line for line in lines if RAIN.search(line) or re.fullmatch(YEAR, line)],
        [block.sheet.name],
        *([part] for part in reversed(PurePath(block.sheet.file).parts)),
        [str(options.year)],
    )
    for texts in places:
        if len(years := set(re.findall(YEAR, " ".join(texts)))) == 1:
            return years.pop()
    raise LunarbookError(
        "The day-by-month table does not say which year it holds. Put the year in the name of "
        f"the sheet or file, or set {option('year')}."
    )
