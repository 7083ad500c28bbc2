"""What the user can tell the reader. Each option has one name, wherever it is given."""

import re
from datetime import date
from functools import partial
from typing import Annotated, Literal

import pandas as pd
from pydantic import AfterValidator, BeforeValidator, Field

from lunarbook.validation import Options

CELL_RANGE = re.compile(r"([A-Z]{0,3})([1-9]\d*|):([A-Z]{0,3})([1-9]\d*|)")


def _iso_day(given: object, edge: str) -> str:
    """A day as text, which any manifest can store. A year or month gives its first or last."""
    text = f"{given:%Y-%m-%d}" if isinstance(given, date) else str(given).strip()
    if not re.fullmatch(r"[12]\d{3}(-\d\d?){0,2}", text):
        raise ValueError("write it as 2020-01-31, 2020-01 or 2020")
    return f"{getattr(pd.Period(text), edge):%Y-%m-%d}"


def _cell_range(given: str) -> str:
    """A range as a spreadsheet writes it."""
    text = re.sub(r"[\s$]", "", given).upper()
    if not CELL_RANGE.fullmatch(text):
        raise ValueError("write it as D8:Z374, D:Z or 8:374")
    return text


CellRange = Annotated[str, AfterValidator(_cell_range)]
FirstDay = Annotated[str, BeforeValidator(partial(_iso_day, edge="start_time"))]
LastDay = Annotated[str, BeforeValidator(partial(_iso_day, edge="end_time"))]


class ReadOptions(Options):
    """What a file may leave open."""

    rain_column: str | None = Field(
        None, description="Name or number of the rain column, or name of the NetCDF variable."
    )
    date_column: str | None = Field(
        None, description="Name or number of the date column, or of several: YEAR,MONTH[,DAY]."
    )
    time_column: str | None = Field(
        None, description="Name or number of the column that holds the time of day."
    )
    station_column: str | None = Field(
        None, description="Name or number of the column that says which station a row is of."
    )
    cells: CellRange | None = Field(
        None, description="Read only this range of a sheet or text table, as in D8:Z374."
    )
    rain_unit: Literal["mm", "0.1mm", "cm", "inch", "m", "mm/hr", "mm/day", "m/hr"] | None = Field(
        None,
        description="Unit of amounts that state none: mm, 0.1mm, cm, inch, m, mm/hr or mm/day.",
    )
    date_order: Literal["dmy", "mdy", "ymd"] | None = Field(
        None, description="Order of day, month and year in 01/02/03: dmy, mdy or ymd."
    )
    decimal_mark: Literal["point", "comma"] | None = Field(
        None, description="The decimal mark, where 1,234 could be read two ways: point or comma."
    )
    missing_codes: str | None = Field(
        None, description="Cells that mean no reading, with commas between, as in dash,-1,broken."
    )
    dry_codes: str | None = Field(
        None, description="Cells that mean no rain, with commas between, as in dash,blank."
    )
    gauge: str | None = Field(
        None, description="Which of several stations to read: its ID, name, column, sheet or file."
    )
    year: int | None = Field(
        None,
        ge=1700,
        le=2300,
        description="Year of a table that states none, or first of two-digit years.",
    )
    lat: float | None = Field(None, ge=-90, le=90, description="Latitude, in degrees north.")
    lon: float | None = Field(None, ge=-180, le=360, description="Longitude, in degrees east.")
    start: FirstDay | None = Field(None, description="Use no day before this, as in 1991-01-01.")
    end: LastDay | None = Field(None, description="Use no day after this, as in 2020-12-31.")
    keep_suspects: bool = Field(
        False, description="Keep readings that cannot be weather in normals, training and scores."
    )
    refresh: bool = Field(False, description="Download a ghcn: or power: record again.")

    def or_set(self, *names: str, to: str = "") -> str:
        """The close of a sentence of advice, which offers only the options that are not yet set."""
        unset = [option(name) for name in names if getattr(self, name) is None]
        return f", or set {' or '.join(unset)}{to and ' to '}{to}." if unset else "."


# These say what a file is. The others choose among its readings, and could hold for any gauge.
OF_ONE_FILE = set(ReadOptions.fields()) - {"start", "end", "keep_suspects"}


def option(name: str) -> str:
    """An option's name as Python and papermill spell it, then as the command line does."""
    return f"{name} (--{name.replace('_', '-')})"
