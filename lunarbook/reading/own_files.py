"""The tables that lunarbook writes. Its records read back exactly; its results are not rain."""

import re
from dataclasses import replace

import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.rain.calendars import days_in
from lunarbook.rain.months import from_months
from lunarbook.rain.records import as_record
from lunarbook.reading.names import key
from lunarbook.reading.notes import Notes
from lunarbook.reading.options import ReadOptions
from lunarbook.reading.tables import MINUTES_A_DAY, Readings, Sheet, Source, Table, each, typed

NUMBERS = ("days_observed", "days_inferred", "inferred_mm", "known_after", "rain_mm")
MARKS = ("suspect", "copied")
RESULT = re.compile(r"origin|model|q\d\d|median( mm)?|skill")  # beside a column of leads


def is_result(sheet: Sheet) -> bool:
    """Whether a sheet is an outlook, a hindcast or its scores."""
    keys = [key(name) for row in sheet.rows[:1] for name in row]
    return "lead" in keys and any(map(RESULT.fullmatch, keys))


def _typed(table: Table, notes: Notes) -> Table:
    cells = table.cells.copy()
    for name in cells.columns.intersection(NUMBERS):
        text = cells[name].str.replace(",", ".")
        cells[name] = pd.to_numeric(text, errors="coerce")
        if (wrong := cells[name].isna() & text.str.contains(r"\d")).any():
            raise LunarbookError(f"Row {wrong.idxmax()}: the {name} is not a plain number.")
    for name in cells.columns.intersection(MARKS):
        cells[name] = each(cells[name], lambda cell: key(cell) in ("true", "1", "benar"))
    # Only months have two amounts: the observed one, and the usable one.
    cells["is_month"] = key(table.label) == "observed mm" and "rain_mm" in cells
    return replace(table, cells=cells)


def _as_written(readings: Readings, options: ReadOptions, notes: Notes) -> Readings:
    records = [
        _record(rows).assign(place=rows["place"].iloc[0], table=table)
        for table, rows in readings.rows.groupby("table")
    ]
    rows = pd.concat(records, ignore_index=True)
    rows = rows[rows["days_observed"] + rows["days_inferred"] > 0]
    rows = typed(**rows, amount=rows["rain_mm"], pool=rows["table"], step=MINUTES_A_DAY)
    return replace(readings, rows=rows)


def _record(rows: pd.DataFrame) -> pd.DataFrame:
    wrong = ~rows["days_observed"].between(0, days_in(rows))
    wrong |= rows["amount"].isna() & (rows["days_observed"] > 0)
    if wrong.any():
        raise LunarbookError(
            f"{rows['place'].iloc[0]}: in the row from {rows['start'][wrong].iloc[0]:%Y-%m-%d}, "
            "the start, end, days observed and rain do not fit together."
        )
    if rows["is_month"].all():
        return from_months(rows.assign(observed_mm=rows["amount"]))
    return as_record(rows.assign(rain_mm=rows["amount"].fillna(0)))


SOURCE = Source(
    "a table of totals written by lunarbook",
    "days observed",
    ("observed mm", "rain mm"),
    "mm",
    is_exact=True,
    trace=(),
    columns={name: key(name) for name in (*NUMBERS, *MARKS, "is_month")},
    tidy=_typed,
    review=_as_written,
)
