"""A user's file of predictors: a column of dates or months, and a column for each series."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd

from lunarbook.errors import LunarbookError, errors_in
from lunarbook.rain.calendars import day_numbers
from lunarbook.rain.predictors import Predictors
from lunarbook.reading.dates import read_days
from lunarbook.reading.named_columns import rows_by_name

DATE_COLUMNS = [("date",), ("year", "month", "day"), ("year", "month"), ("month",)]
NO_VALUE = ["na", "n/a", "nan", "null", "#n/a", "-"]
MISSING_CODES = [-99, -99.9, -99.99, -999, -999.9, -9999, -9999.9, 8888, 9999]
MONTH_DAYS = range(28, 32)
LONGEST_DEKAD = 11
MAX_SERIES = 50


def read_predictors(path: Path, delay: int | None = None) -> Predictors:
    """The file's series. A row is known `delay` days after the day, week or month it covers.

    Without a delay, it is known one more such period later. That also keeps a centred
    three-month mean, such as the Oceanic Niño Index, from showing a month that is yet to come.
    """
    cells, dates = _dated_cells(path)
    with errors_in(path.name):
        days = read_days(dates.tolist())
        if days.has_duplicates:
            twice = dates[days.duplicated()].iloc[0]
            raise LunarbookError(f"{twice} is listed twice. Give one row to each day or month.")
        series = {name: _numbers(column.set_axis(dates)) for name, column in cells.items()}
        table = pd.DataFrame(series, dates).set_axis(days).sort_index().dropna(axis=1, how="all")
        if not 1 <= table.shape[1] <= MAX_SERIES or len(table) < 2:
            raise LunarbookError(f"Predictors need dated rows of 1 to {MAX_SERIES} numbers.")
        known_on = _known_on(table.index, delay)
    logging.getLogger("lunarbook").info(f"Predictors from {path.name}: {', '.join(table)}.")
    return Predictors(tuple(table), known_on, table.to_numpy(float))


def _dated_cells(path: Path) -> tuple[pd.DataFrame, pd.Series]:
    """The cells of the series, and each row's date as text."""
    for names in DATE_COLUMNS:
        try:
            rows = rows_by_name(path, names)
        except LunarbookError as error:
            if "needs a header" in str(error):
                continue
            raise
        fullest = max(rows, key=len, default={})  # rows lack their empty cells, and so their order
        cells = pd.DataFrame([fullest, *rows], dtype="str").iloc[1:]
        parts = cells.reindex(columns=names).astype("str")
        if parts.empty or parts.isna().any(axis=None):
            raise LunarbookError(f"{path.name}: Every row needs its {' and '.join(names)}.")
        series = cells.drop(columns=["date", "year", "month", "day"], errors="ignore")
        return series, parts.agg("-".join, axis=1)
    raise LunarbookError(f"{path.name} needs a header with a column date, or month.")


def _numbers(cells: pd.Series) -> pd.Series:
    """A column as numbers, with a point or a comma for decimals. One of words is left empty."""
    cells = cells.mask(cells.str.lower().isin(NO_VALUE)).str.replace("\N{MINUS SIGN}", "-")
    with_comma = cells[cells.str.contains(",")]
    if len(with_comma) and with_comma.str.fullmatch(r"-?[1-9]\d{0,2},\d{3}").all():
        raise LunarbookError(
            f"{with_comma.iloc[0]} in the column {cells.name} could be read two ways. "
            "Write decimals with a point, and thousands with no mark."
        )
    numbers = pd.to_numeric(cells.str.replace(",", "."), errors="coerce").astype(float)
    unread = cells[cells.notna() & ~np.isfinite(numbers)]
    if len(unread) and cells.str.match(r"[-+]?\d").any():
        raise LunarbookError(
            f"{unread.iloc[0]!r}, for {unread.index[0]} in the column {cells.name}, is not a "
            "number. Leave a missing value empty."
        )
    return numbers.mask(numbers.isin(MISSING_CODES))


def _known_on(dates: pd.DatetimeIndex, delay: int | None) -> np.ndarray:
    """The day number on which each row is known. A row covers the usual step from its date."""
    days = day_numbers(dates)
    step = int(np.median(np.diff(days)))
    if step > max(MONTH_DAYS):
        raise LunarbookError(f"The rows are {step} days apart. Give monthly or daily values.")
    if step in MONTH_DAYS:
        months = dates.to_period("M") + (1 if delay is None else 0)
        return day_numbers(months.end_time) + (delay or 0)
    last_covered = days + (LONGEST_DEKAD if step == 10 else step) - 1
    return last_covered + (step if delay is None else delay)
