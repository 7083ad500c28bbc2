"""The one route to a station: files, sheets, tables, readings, record."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

import pandas as pd

from lunarbook.errors import LunarbookError, errors_in
from lunarbook.rain.records import Station
from lunarbook.reading import own_files
from lunarbook.reading.advice import nothing_found, years_of_rain
from lunarbook.reading.cells import pandas_sheet, sheets
from lunarbook.reading.joining import one_gauge, to_record
from lunarbook.reading.layouts import tables
from lunarbook.reading.names import label
from lunarbook.reading.netcdf import read_netcdf
from lunarbook.reading.notes import Notes, listed, option
from lunarbook.reading.options import ReadOptions
from lunarbook.reading.readings import is_named_for, to_readings
from lunarbook.reading.tables import Readings, Sheet, Table
from lunarbook.reading.unpacking import Unpacker, kind_of

QUOTED_ROWS = 100  # of a sheet that gave no readings, kept for the message


def read_path(path: Path, name: str, options: ReadOptions) -> Station:
    """Read a file, a folder or an archive, which messages call `name`."""
    reader = _Reader(options)
    with tempfile.TemporaryDirectory() as scratch:
        # Listing first means that input past a limit is refused before any of it is parsed.
        for inner, file in list(Unpacker(scratch, reader.notes).files(path, name)):
            reader.add_file(inner, file)
    return reader.station(name)


def read_pandas(table: pd.Series | pd.DataFrame, options: ReadOptions) -> Station:
    """Read a series of rain by date, or a table, as the same cells in a file would be read."""
    sheet = pandas_sheet("The table", table)
    if not any("," in cell for row in sheet.rows[1:] for cell in row):
        options = options.model_copy(update={"decimal_mark": options.decimal_mark or "point"})
    reader = _Reader(options)
    reader.add_sheet(sheet)
    return reader.station("the table")


@dataclass
class _Reader:
    """Gathers the readings of one gauge."""

    options: ReadOptions
    notes: Notes = field(default_factory=Notes)
    found: list[Readings] = field(default_factory=list)
    unread: list[Sheet] = field(default_factory=list)
    passed_over: list[tuple[str, Counter[int]]] = field(default_factory=list)
    results: list[str] = field(default_factory=list)

    def add_file(self, name: str, path: Path) -> None:
        if kind_of(path) == "netcdf":
            with errors_in(name):
                self.found.append(read_netcdf(name, path, self.options, self.notes))
            return
        for sheet in sheets(name, path):
            self.add_sheet(sheet)

    def add_sheet(self, sheet: Sheet) -> None:
        if own_files.is_result(sheet):
            self.results.append(sheet.file)
            return
        try:
            with errors_in(str(sheet)):
                new = list(self._readings(sheet))
        except LunarbookError:
            if not self.options.gauge or _mentions(sheet, self.options.gauge):
                raise
            new = []  # a fault in another gauge's sheet does not matter
        self.found += new
        if not new and any(map(any, sheet.rows)):
            self.unread.append(replace(sheet, rows=sheet.rows[:QUOTED_ROWS]))

    def _readings(self, sheet: Sheet) -> Iterator[Readings]:
        for part in tables(sheet, self.options, self.notes):
            if not isinstance(part, Table):
                self.passed_over.append((str(sheet), years_of_rain(part)))
            elif readings := to_readings(part, sheet, self.options, self.notes):
                yield readings

    def _check_unread(self, name: str) -> None:
        """Say what gave no readings, and stop if that is everything."""
        results = f"Forecasts or scores by lunarbook are not readings: {listed(self.results)}."
        if self.results and not (self.found or self.unread):
            raise LunarbookError(f"{results} Give the station's own record.")
        if not self.found:
            raise LunarbookError(nothing_found(name, self.unread, self.options))
        if self.results:
            self.notes.say(results)
        if self.unread:
            places = [sheet.name or sheet.file for sheet in self.unread]
            self.notes.say(f"No readings were taken from {listed(places)}.")

    def _check_other_years(self) -> None:
        """Rows like rain, for years that the record lacks, are likely a part of it."""
        lost = {place: years for place, years in self.passed_over if years}
        if not lost or self.options.gauge:
            return
        starts = pd.concat(readings.rows["start"] for readings in self.found)
        for place, years in lost.items():
            number = sum(years[year] for year in years.keys() - set(starts.dt.year))
            self.notes.leave_out(
                f"Rows of other years in {place} with no known header",
                number,
                number + len(starts),
                "If they hold rain, head their columns date and rain_mm. If not, remove them or "
                f"set {option('gauge')} to the sheet or file to read.",
            )

    def station(self, name: str) -> Station:
        options, notes = self.options, self.notes
        self._check_unread(name)
        self._check_other_years()
        notes.count("Tables joined", len(self.found) if len(self.found) > 1 else 0)
        gauge = one_gauge(self.found, options.gauge)
        record = to_record(self.found, options, notes)
        if record["rain_mm"].isna().all():
            raise LunarbookError(f"{name} has dates but no readings. {' '.join(notes.sentences())}")
        title = gauge.get("name") or options.gauge or _title(name)
        lat, lon = _degrees(gauge.get("lat", ""), 90), _degrees(gauge.get("lon", ""), 360)
        return Station(" ".join(title.split())[:100], record, notes.sentences(), lat, lon)


def _mentions(sheet: Sheet, gauge: str) -> bool:
    cells = set(chain.from_iterable(sheet.rows))
    return is_named_for(gauge, sheet) or any(label(gauge) in label(cell) for cell in cells)


def _title(file: str) -> str:
    words = re.sub(r"(\.[a-z]\w{1,3})+$", "", file, flags=re.I).replace("_", " ")
    return words.title() if words.islower() else words


def _degrees(cell: str, limit: int) -> float | None:
    value = pd.to_numeric(cell.replace(",", "."), errors="coerce")
    return float(value) if abs(value) <= limit else None
