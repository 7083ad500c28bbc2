"""The one route from a path to a station: files, cells, tables, readings, record."""

import re
import tempfile
from dataclasses import replace
from pathlib import Path

import pandas as pd

from lunarbook.errors import LunarbookError, errors_in
from lunarbook.rain.records import Station
from lunarbook.reading.cells import Sheet, sheets
from lunarbook.reading.joining import one_gauge, to_record
from lunarbook.reading.layouts import tables
from lunarbook.reading.netcdf import read_netcdf
from lunarbook.reading.notes import Notes, listed, option
from lunarbook.reading.options import ReadOptions
from lunarbook.reading.readings import to_readings
from lunarbook.reading.unpacking import Unpacker, is_netcdf


def read_path(path: Path, name: str, options: ReadOptions) -> Station:
    """Read a file, a folder or an archive, which messages call `name`."""
    notes = Notes()
    found: list[pd.DataFrame] = []
    unread: list[Sheet] = []
    with tempfile.TemporaryDirectory() as scratch:
        # Listing first means that input past a limit is refused before any of it is parsed.
        for inner, file in list(Unpacker(scratch, notes).files(path, name)):
            if is_netcdf(file):
                with errors_in(inner):
                    found += filter(len, [read_netcdf(inner, file, options, notes)])
                continue
            for sheet in sheets(inner, file, notes):
                with errors_in(str(sheet)):
                    new = [
                        to_readings(table, sheet, options, notes)
                        for table in tables(sheet, options, notes)
                    ]
                found += filter(len, new)
                if not any(map(len, new)) and any(map(any, sheet.rows)):
                    unread.append(replace(sheet, rows=sheet.rows[:100]))
    if not found:
        raise LunarbookError(_nothing_found(name, unread, options))
    if unread:
        notes.say(f"No readings were taken from {listed([s.name or s.file for s in unread])}.")
    notes.count("Tables joined", len(found) if len(found) > 1 else 0)
    gauge = one_gauge(found, options.gauge)
    record = to_record(found, notes)
    if record.empty:
        raise LunarbookError(f"{name} has dates but no readings. {' '.join(notes.sentences())}")
    title = gauge.get("name") or options.gauge or _title(name)
    lat, lon = _degrees(gauge.get("lat", ""), 90), _degrees(gauge.get("lon", ""), 360)
    return Station(" ".join(title.split())[:100], record, notes.sentences(), lat, lon)


def read_pandas(table: pd.Series | pd.DataFrame, options: ReadOptions) -> Station:
    """Read a series of rain by date, or a table, as the same cells in a file would be read."""
    if isinstance(table, pd.Series):
        table = table.rename("rain").rename_axis("date").reset_index()
    with tempfile.TemporaryDirectory() as scratch:
        table.to_csv(
            path := Path(scratch, "table.csv"),
            index=not isinstance(table.index, pd.RangeIndex),
            index_label=table.index.name or "date",
        )
        return read_path(path, "Table", options)


def _title(file: str) -> str:
    words = re.sub(r"(\.[a-z]\w{1,3})+$", "", file, flags=re.I).replace("_", " ")
    return words.title() if words.islower() else words


def _nothing_found(name: str, unread: list[Sheet], options: ReadOptions) -> str:
    if not unread:
        return f"{name} is empty, or holds no CSV, text, workbook or NetCDF file."
    rows = [
        [cell.strip() for cell in row if cell.strip()] for sheet in unread for row in sheet.rows
    ]
    at = max(range(len(rows)), key=lambda at: len(rows[at]))
    below = "".join(f", above {listed(row, 4)}" for row in rows[at + 1 : at + 2] if row)
    of_gauge = f" for the {option('gauge')} {options.gauge!r}" if options.gauge else ""
    return (
        f"Found no rows with a date and a rain column in {name}{of_gauge}. Its fullest row holds "
        f"{listed(rows[at])}{below}. Set {option('date_column')} and {option('rain_column')} to "
        "the columns' names or numbers, or write the dates as in 2020-01-31."
    )


def _degrees(cell: str, limit: int) -> float | None:
    value = pd.to_numeric(cell.replace(",", "."), errors="coerce")
    return float(value) if abs(value) <= limit else None
