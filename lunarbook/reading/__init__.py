"""From a file to a record, by one route: cells, tables, readings, record."""

import re
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.files import DATA
from lunarbook.quality import mark_copies
from lunarbook.reading.cells import Sheet, Unpacker, is_netcdf, sheets
from lunarbook.reading.downloads import download
from lunarbook.reading.joining import one_gauge, to_record
from lunarbook.reading.layouts import tables
from lunarbook.reading.netcdf import read_netcdf
from lunarbook.reading.options import Notes, ReadOptions, listed, option
from lunarbook.reading.readings import to_readings
from lunarbook.records import Station

__all__ = ["BUNDLED", "ReadOptions", "read_station"]

BUNDLED = {  # name, WMO number, latitude, longitude
    "bogor": ("Bogor (Citeko)", 96751, -6.7, 106.933),
    "jakarta": ("Jakarta (Kemayoran)", 96745, -6.156, 106.84),
}


def read_station(station: str | Path, **options: Any) -> Station:
    """Read a bundled name, a file, a folder, a zip, `ghcn:ID` or `power:LAT,LON`.

    `options` are the fields of `ReadOptions`. Where a file leaves something open, the error
    names the option that settles it.
    """
    given = ReadOptions(**options)
    if isinstance(station, str) and station.lower() in BUNDLED:
        found = _bundled(station.lower())
    elif re.match("ghcn:|power:", str(station), re.I):
        found = download(str(station), given.refresh, lambda path, name: _read(path, name, given))
    else:
        path = _existing(station)
        found = _read(path, path.name, given)
    if given.lat is None or given.lon is None:
        return found
    return replace(found, lat=given.lat, lon=given.lon)


def _bundled(short_name: str) -> Station:
    name, wmo, lat, lon = BUNDLED[short_name]
    notes = (
        f"The readings are by BMKG, Indonesia's weather service, at WMO station {wmo}.",
        "The record holds totals between Gregorian and Hijri month starts, not daily readings.",
    )
    record = pd.read_csv(DATA / f"{short_name}.csv", parse_dates=["start", "end"])
    return Station(name, record, notes, lat, lon)


def _existing(station: str | Path) -> Path:
    try:
        path = Path(station).expanduser().absolute()
        if str(station).strip() and (path.is_file() or path.is_dir()):
            return path
    except (OSError, RuntimeError, ValueError):
        pass  # a name that no file could have
    raise LunarbookError(
        f"There is no file or folder {str(station)!r}. Give a path, {' or '.join(BUNDLED)}, "
        "ghcn:ID or power:LAT,LON."
    )


def _read(path: Path, name: str, options: ReadOptions) -> Station:
    notes = Notes()
    found: list[pd.DataFrame] = []
    unread: list[Sheet] = []
    with tempfile.TemporaryDirectory() as scratch:
        # Listing first means that input past a limit is refused before any of it is parsed.
        for inner, file in list(Unpacker(scratch, notes).files(path, name)):
            for sheet in [Sheet(inner, "", [])] if is_netcdf(file) else sheets(inner, file, notes):
                try:
                    if is_netcdf(file):
                        new = [read_netcdf(inner, file, options, notes)]
                    else:
                        new = [
                            to_readings(t, sheet, options, notes)
                            for t in tables(sheet, options, notes)
                        ]
                except LunarbookError as error:
                    raise LunarbookError(f"{sheet}: {error}") from error
                found += [readings for readings in new if len(readings)]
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
    from_file = re.sub(r"(\.[a-z]\w{1,3})+$", "", name, flags=re.I).replace("_", " ")
    title = (
        gauge.get("name")
        or options.gauge
        or (from_file.title() if from_file.islower() else from_file)
    )
    lat, lon = _degrees(gauge.get("lat", ""), 90), _degrees(gauge.get("lon", ""), 360)
    return Station(" ".join(title.split())[:100], mark_copies(record), notes.sentences(), lat, lon)


def _nothing_found(name: str, unread: list[Sheet], options: ReadOptions) -> str:
    if not unread:
        return f"{name} is empty, or holds no CSV, text, workbook or NetCDF file."
    rows = [
        [cell.strip() for cell in row if cell.strip()] for sheet in unread for row in sheet.rows
    ]
    of_gauge = f" for the {option('gauge')} {options.gauge!r}" if options.gauge else ""
    return (
        f"Found no rows with a date and a rain column in {name}{of_gauge}. Its fullest row holds "
        f"{listed(max(rows, key=len))}. Set {option('date_column')} and {option('rain_column')} "
        "to the columns' names or numbers."
    )


def _degrees(cell: str, limit: int) -> float | None:
    value = pd.to_numeric(cell.replace(",", "."), errors="coerce")
    return float(value) if abs(value) <= limit else None
