"""A block of rows under one header, and the table that a layout makes of it."""

from dataclasses import dataclass, field

import pandas as pd

from lunarbook.reading.cells import Sheet
from lunarbook.reading.sources import Source


@dataclass(frozen=True)
class Block:
    """A header with the rows below it, down to the next header."""

    sheet: Sheet
    header: list[str]
    rows: list[list[str]]
    first_row: int
    title: list[str]

    def column(self, at: int) -> pd.Series:
        cells = [row[at].strip() if at < len(row) else "" for row in self.rows]
        return pd.Series(cells, range(self.first_row, self.first_row + len(cells)), dtype=object)

    def sample(self, at: int) -> list[str]:
        rows = self.rows[:40] + self.rows[40 :: len(self.rows) // 200 + 1]
        return [row[at].strip() for row in rows if at < len(row) and row[at].strip()]


@dataclass(frozen=True)
class Table:
    """Text columns named by role (`date`, `rain` and others), indexed by row number."""

    cells: pd.DataFrame
    source: Source
    label: str  # the rain column's name
    title: list[str]  # the lines above the header
    date_order: str | None = None  # set where the layout itself fixes it
    opening: list[str] = field(default_factory=list)  # the title of the sheet's first table
