"""The gauges of a study or a bulletin: a list, a sheet with a column for each, or just one."""

import logging
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

import pandas as pd

from lunarbook.errors import LunarbookError, errors_in
from lunarbook.rain.records import Station
from lunarbook.reading.dates import read_days
from lunarbook.reading.layouts import MAX_TITLE_ROWS, gauge_sheets
from lunarbook.reading.options import ReadOptions
from lunarbook.reading.sheets import data_files, kind_of, sheets, within
from lunarbook.reading.small_tables import NoSuchTableError, read_table
from lunarbook.reading.station import existing, is_named, load_station
from lunarbook.reading.tables import Notes, Sheet

COLUMNS = {
    *("id", "file", "name", "region", "country", "tests", "predictors", "confirmed"),
    *("producer", "copy", "note", *ReadOptions.fields()),
}


@dataclass(frozen=True)
class Entry:
    """One row of the list, less its empty cells."""

    cells: dict[str, str]
    folder: Path
    is_listed: bool = True  # or else it is a station on its own
    sheets: list[Sheet] = field(default_factory=list, repr=False)  # where they are already read

    @property
    def id(self) -> str:
        return self.cells["id"]

    @property
    def region(self) -> str:
        """The name that gauges with the same weather share. Without one, a gauge stands alone."""
        return self.cells.get("region", self.id)

    @property
    def source(self) -> str | Path:
        file = self.cells.get("file", "")
        return file if not file or is_named(file) else self.folder / Path(file).expanduser()

    @property
    def predictors(self) -> Path | None:
        file = self.cells.get("predictors")
        return self.folder / Path(file).expanduser() if file else None

    @property
    def confirmed(self) -> list[pd.Timestamp]:
        """The days whose readings the user vouches for."""
        return confirmed_days(self.cells.get("confirmed"), self.cells.get("date_order"))

    def read(self, defaults: ReadOptions) -> Station:
        """The station, read with the row's options where it has them. Nothing is logged."""
        if not self.is_listed:
            return load_station(self.cells["file"], defaults)
        given = {name: self.cells[name] for name in ReadOptions.fields() if name in self.cells}
        for name in given.keys() & {"lat", "lon"}:
            given[name] = given[name].replace(",", ".")
        shared = defaults.model_dump(exclude={"lat", "lon"})
        options = ReadOptions(**shared | ReadOptions.from_text(given))
        station = load_station(self.sheets or self.source, options)
        return replace(station, name=self.cells.get("name", self.id))


def confirmed_days(typed: str | None, order: str | None = None) -> list[pd.Timestamp]:
    """The days in a cell or an option, with commas, semicolons or spaces between."""
    days = map(str.strip, re.split(r"[;,]|\s+(?=\d+[-/.])", typed or ""))
    with errors_in("In confirmed"):
        return list(read_days(list(filter(None, days)), order))


def read_gauges(station: str | Path, options: ReadOptions) -> list[Entry]:
    """The rows of a list, the columns of a sheet of gauges, or else the one station."""
    cells = {"id": Path(station).stem, "file": str(station)}
    if is_named(station):
        return [Entry(cells | {"id": str(station)}, Path(), is_listed=False)]
    path = existing(station)
    alone = Entry(cells | {"file": str(path)}, path.parent, is_listed=False)
    if path.is_dir() or kind_of(path) == "netcdf":
        return [alone]
    files = data_files(path, path.name, Notes())  # refuses input past the limits
    found = [
        sheet for name, file in files if kind_of(file) != "netcdf" for sheet in sheets(name, file)
    ]
    tops = (" ".join(row).lower() for sheet in found for row in sheet.rows[:MAX_TITLE_ROWS])
    if any("file" in line for line in tops):  # a long record is not split again for nothing
        with suppress(NoSuchTableError):
            return read_list(path)
    return _columns([within(sheet, options.cells) for sheet in found], alone, options) or [alone]


def _columns(found: list[Sheet], whole: Entry, options: ReadOptions) -> list[Entry]:
    """An entry for each column of rain, if the largest sheet has one for each gauge."""
    notes = Notes()
    columns = [] if options.gauge else [gauge_sheets(sheet, options, notes) for sheet in found]
    others = [sheet for sheet, gauges in zip(found, columns, strict=False) if not gauges]
    if any(sheet is max(found, key=lambda own: len(own.rows)) for sheet in others):
        return []
    for sentence in notes.sentences():
        logging.getLogger("lunarbook").warning(sentence)
    own: dict[str, list[Sheet]] = defaultdict(list)
    for name, make in chain.from_iterable(gauges.items() for gauges in columns):
        own[name].append(make())
    return [
        Entry(whole.cells | {"id": name, "gauge": name}, whole.folder, sheets=sheets + others)
        for name, sheets in own.items()
    ]


def read_list(path: Path, records: str | Path | None = None) -> list[Entry]:
    """The rows below the header that names `id` and `file`, in a CSV or a workbook.

    Files are sought from the folder `records`, by default the list's own.
    """
    folder = Path(records).expanduser() if records else path.parent
    regions: dict[str, str] = {}
    entries: dict[str, Entry] = {}
    for _, filled in read_table(path, ("id", "file")).iterrows():
        cells = filled.dropna().to_dict()
        if "id" not in cells or cells["id"] in entries:
            row = list(cells.values())
            raise LunarbookError(f"The row {row} of {path.name} needs an id of its own.")
        if region := cells.get("region"):  # "java" is the region first spelt "Java"
            cells["region"] = regions.setdefault(" ".join(region.casefold().split()), region)
        entries[cells["id"]] = Entry(cells, folder)
    if unused := {name for entry in entries.values() for name in entry.cells} - COLUMNS:
        logging.getLogger("lunarbook").warning(f"Columns not used: {', '.join(sorted(unused))}.")
    if not entries:
        raise LunarbookError(f"{path.name} lists no station. Add a row with an id and a file.")
    return list(entries.values())
