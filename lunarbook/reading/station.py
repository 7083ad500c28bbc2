"""The way from a station's name, path or table to its record: sheets, tables, readings."""

import logging
import math
import re
from collections import Counter, defaultdict
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from lunarbook.errors import LunarbookError, errors_in
from lunarbook.files import DATA
from lunarbook.quality.screening import screen
from lunarbook.rain.records import Station, as_record
from lunarbook.reading.advice import nothing_found, years_of_rain
from lunarbook.reading.amounts import codes_in
from lunarbook.reading.dated_rows import to_readings
from lunarbook.reading.dates import LAST_YEAR, from_parts, up_to_end
from lunarbook.reading.fetching import address_of, fetch
from lunarbook.reading.joining import one_gauge, to_record, within_span
from lunarbook.reading.layouts import chosen_column, may_hold_days, tables
from lunarbook.reading.lists import MOST_PERIODS
from lunarbook.reading.names import YEAR, key, label, named
from lunarbook.reading.netcdf import read_netcdf
from lunarbook.reading.options import ReadOptions, option
from lunarbook.reading.sheets import data_files, kind_of, pandas_sheet, sheets, within
from lunarbook.reading.sources import PLAIN, is_result
from lunarbook.reading.tables import Block, Notes, Readings, Sheet, Table, listed
from lunarbook.reading.units import stated_unit

StationLike: TypeAlias = str | Path | pd.Series | pd.DataFrame
BUNDLED = {  # name, WMO number, latitude, longitude
    "bogor": ("Bogor (Citeko)", 96751, -6.7, 106.933),
    "jakarta": ("Jakarta (Kemayoran)", 96745, -6.156, 106.84),
}


def read_station(station: StationLike, **options: Any) -> Station:
    """Read a bundled name, a file, a folder, `ghcn:ID`, `power:LAT,LON` or a pandas table.

    `options` are the fields of `ReadOptions`. Where a file leaves something open, the error
    names the option that settles it.
    """
    found = load_station(station, ReadOptions(**options))
    for warning in found.warnings:
        logging.getLogger("lunarbook").warning(warning)
    return found


def load_station(station: StationLike | list[Sheet], options: ReadOptions) -> Station:
    """As `read_station`, but warnings are left on the station and not logged."""
    if isinstance(station, list):
        reader = _Reader(options)
        for sheet in station:
            reader.add_sheet(sheet)
        found = reader.station(station[0].file)
    elif isinstance(station, pd.Series | pd.DataFrame):
        found = _from_pandas(station, options)
    elif not is_named(station):
        path = existing(station)
        found = _from_path(path, path.name, options)
    elif str(station).lower() in BUNDLED:
        found = _bundled(str(station).lower())
    else:
        found = _downloaded(str(station), options)
    if options.lat is not None and options.lon is not None:
        found = replace(found, lat=options.lat, lon=options.lon)
    found = replace(found, record=within_span(found.record, options))
    declared = codes_in(options.dry_codes) | codes_in(options.missing_codes)
    return screen(found, options.keep_suspects, declared)


def is_named(station: StationLike) -> bool:
    """Whether a station is a bundled name or a download, and so not a path."""
    pattern = "|".join([*BUNDLED, "ghcn:.*", "power:.*"])
    return isinstance(station, str) and bool(re.fullmatch(pattern, station, re.I))


def _bundled(short_name: str) -> Station:
    name, wmo, lat, lon = BUNDLED[short_name]
    notes = (
        f"The readings are by BMKG, Indonesia's weather service, at WMO station {wmo}.",
        "The record holds totals between Gregorian and Hijri month starts, not daily readings.",
    )
    record = pd.read_csv(DATA / f"{short_name}.csv", parse_dates=["start", "end"])
    return Station(name, as_record(record), notes, lat, lon)


def existing(station: str | Path) -> Path:
    """The full path of a file or folder."""
    where = ""
    with suppress(OSError, RuntimeError, ValueError):  # a name that no file could have
        path = Path(station).expanduser().absolute()
        if str(station).strip() and (path.is_file() or path.is_dir()):
            return path
        where = f" Looked for {path}." if str(path) != str(station) else ""
    raise LunarbookError(
        f"There is no file or folder {str(station)!r}.{where} Give a path, "
        f"{' or '.join(BUNDLED)}, ghcn:ID or power:LAT,LON."
    )


def _downloaded(station: str, options: ReadOptions) -> Station:
    """Read `ghcn:ID` or `power:LAT,LON`."""
    name, url = address_of(station)
    file = f"{re.sub(r'[ ,]+', '_', name)}.csv"
    read = partial(_from_path, name=name, options=options)
    found, day = fetch(station, url, file, read, keep_seconds=0 if options.refresh else math.inf)
    note = f"Downloaded on {day}. Set {option('refresh')} to download it again."
    name = f"{name} (modelled)" if station.lower().startswith("power:") else found.name
    return replace(found, name=name, notes=(*found.notes, note))


def _from_path(path: Path, name: str, options: ReadOptions) -> Station:
    """Read a file, a folder or an archive, which messages call `name`."""
    reader = _Reader(options)
    for inner, file in data_files(path, name, reader.notes):
        if kind_of(file) == "netcdf":
            with errors_in(inner):
                reader.found.append(read_netcdf(inner, file, options, reader.notes))
            continue
        for sheet in sheets(inner, file):
            reader.add_sheet(within(sheet, options.cells))
    return reader.station(name)


def _from_pandas(table: pd.Series | pd.DataFrame, options: ReadOptions) -> Station:
    """A series of rain by date needs no layout. Any other table is read as its cells would be."""
    words = pd.DataFrame(table).select_dtypes(exclude="number").astype(str)
    if not any(column.str.contains(",").any() for _, column in words.items()):
        options = options.model_copy(update={"decimal_mark": options.decimal_mark or "point"})
    reader, index = _Reader(options), table.index
    if isinstance(table, pd.Series):
        unit = stated_unit(str(table.name))
        table = table.rename(f"rain ({unit})" if unit else "rain")
    if table.ndim == 1 and isinstance(index, pd.DatetimeIndex) and len(index) and not index.hasnans:
        reader.add_table(_series_table(table, options))
    else:
        reader.add_sheet(within(pandas_sheet("The table", pd.DataFrame(table)), options.cells))
    return reader.station("the table")


def _series_table(rain: pd.Series, options: ReadOptions) -> Table:
    """The table of a series by date. Minutes count in UTC, which tells repeated hours apart."""
    local = rain.index.tz_localize(None)
    since_midnight = (rain.index.tz_convert(None) if rain.index.tz else local) - local.normalize()
    minute = since_midnight // pd.Timedelta(minutes=1)
    cells = from_parts("", year=local.year, month=local.month, day=local.day, minute=minute)
    cells["rain"] = pd.Series(rain.astype(str).fillna("").to_numpy(), dtype=object)
    block = Block(Sheet("The series", "", []), [], [], 1, [])
    cells = up_to_end(cells.set_axis(cells.index + 1), block.sheet, options)
    return Table(cells, PLAIN, str(rain.name), block)


@dataclass
class _Reader:
    """Gathers the readings of one gauge, and what is known of the rows that gave none."""

    options: ReadOptions
    notes: Notes = field(default_factory=Notes)
    found: list[Readings] = field(default_factory=list)
    has_later_rows: bool = False
    largest: Sheet = Sheet("", "", [])
    headings: dict[str, str] = field(default_factory=dict)  # of the tables, by key
    unread: list[str] = field(default_factory=list)  # sheets and files
    results: list[str] = field(default_factory=list)  # files of our forecasts
    like_rain: list[tuple[str, Counter[int]]] = field(default_factory=list)  # rows in each year
    daily_years: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))  # by file
    faulty_totals: list[tuple[Sheet, LunarbookError, set[int]]] = field(default_factory=list)

    def add_sheet(self, sheet: Sheet) -> None:
        if is_result(sheet):
            self.results.append(sheet.file)
            return
        if not self.found and len(sheet.rows) > len(self.largest.rows):
            self.largest = sheet
        sheet = chosen_column(sheet, self.options)
        is_read = False
        for part in tables(sheet, self.options, self.notes, self._meet_fault):
            if isinstance(part, Table):
                is_read |= self.add_table(part)
            elif years := years_of_rain(part.rows):
                self.like_rain.append((str(sheet), years))
        if not is_read and any(map(any, sheet.rows)):
            self.unread.append(sheet.name or sheet.file)

    def add_table(self, table: Table) -> bool:
        """Whether the table is of this gauge, and can be read."""
        self.headings |= {key(name): name for name in table.block.header}
        if table.cells.empty:
            self.has_later_rows = True
            return True
        try:
            readings = to_readings(table, self.options, self.notes)
        except LunarbookError as error:
            self._meet_fault(table.block, error, set(table.cells.query("month > 0")["year"]))
            return False
        if readings:
            self.found.append(readings)
            if readings.rows["start"].dt.day.nunique() > 2 * MOST_PERIODS:
                self.daily_years[table.block.sheet.file] |= _years(readings)
        return bool(readings)

    def _meet_fault(self, block: Block, error: LunarbookError, years: set[int]) -> None:
        """Stop, unless the block is of another gauge, of a later year, or perhaps a summary."""
        sheet, options = block.sheet, self.options
        if options.gauge and not _mentions(sheet, options.gauge):
            return
        mentioned = re.findall(YEAR, " ".join([str(sheet), *chain.from_iterable(sheet.rows)]))
        if options.end and mentioned and min(mentioned) > options.end and not years:
            return
        error = LunarbookError(f"{sheet}: {error}")
        if not block.header or may_hold_days(block, options):
            raise error
        self.faulty_totals.append((sheet, error, years))

    def station(self, name: str) -> Station:
        """The record of all that was added."""
        for sheet, error, years in self.faulty_totals:
            if not self.daily_years[sheet.file] or years - self.daily_years[sheet.file]:
                raise error
            self.notes.say(f"A summary that cannot be read is left out. {error}")
        self._check_unread(name)
        self._check_other_years()
        try:
            return _joined(self.found, name, self.options, deepcopy(self.notes))
        except LunarbookError as error:
            rest = [readings for readings in self.found if not self._is_summary(readings)]
            if len(rest) == len(self.found):
                raise
            self.notes.say(f"Summaries of years that have daily readings are left out. {error}")
            return _joined(rest, name, self.options, self.notes)

    def _is_summary(self, readings: Readings) -> bool:
        """Whether they are totals, for years whose days are in the same file."""
        rows = readings.rows
        file = rows["place"].iloc[0].partition(", sheet ")[0]
        return (rows["end"] > rows["start"]).all() and _years(readings) <= self.daily_years[file]

    def _check_unread(self, name: str) -> None:
        """Say what gave no readings, and stop if that is everything."""
        options = self.options
        for given in filter(None, (options.time_column, options.station_column)):
            if self.headings and not named(given, list(self.headings)):
                names = listed(list(self.headings.values()))
                raise LunarbookError(f"{name} has no column called {given!r}. It has {names}.")
        results = f"Forecasts or scores by lunarbook are not readings: {listed(self.results)}."
        if self.results and not (self.found or self.unread):
            raise LunarbookError(f"{results} Give the station's own record.")
        if self.has_later_rows and not self.found:
            raise LunarbookError(f"{name} has no reading by {options.end}. Its rows start later.")
        if not self.found:
            raise LunarbookError(nothing_found(name, self.largest, options, self.notes))
        if self.results:
            self.notes.say(results)
        if self.unread:
            self.notes.say(f"No readings were taken from {listed(self.unread)}.")

    def _check_other_years(self) -> None:
        """Rows like rain, for years that the record lacks, are likely a part of it."""
        if not self.like_rain or self.options.gauge:
            return
        read = set().union(*map(_years, self.found))
        last = int((self.options.end or str(LAST_YEAR))[:4])
        for place, years in self.like_rain:
            number = sum(years[year] for year in years.keys() - read if year <= last)
            self.notes.leave_out(
                f"Rows of other years in {place} with no known header",
                number,
                number + sum(len(readings.rows) for readings in self.found),
                "If they hold rain, head their columns date and rain_mm. If not, remove them or "
                f"set {option('gauge')} to the sheet or file to read.",
            )


def _joined(found: list[Readings], name: str, options: ReadOptions, notes: Notes) -> Station:
    notes.count("Tables joined", len(found) if len(found) > 1 else 0)
    gauge = one_gauge(found, options)
    record = to_record(found, options, notes)
    if record["rain_mm"].isna().all():
        raise LunarbookError(f"{name} has dates but no readings. {' '.join(notes.sentences())}")
    title = gauge.get("name") or options.gauge or _title(name)
    lat, lon = _degrees(gauge.get("lat", ""), 90), _degrees(gauge.get("lon", ""), 360)
    return Station(" ".join(title.split())[:100], record, notes.sentences(), lat, lon)


def _years(readings: Readings) -> set[int]:
    return set(readings.rows["start"].dt.year.unique())


def _mentions(sheet: Sheet, gauge: str) -> bool:
    cells = set(chain.from_iterable(sheet.rows))
    return sheet.is_named_for(gauge) or any(label(gauge) in label(cell) for cell in cells)


def _title(file: str) -> str:
    words = re.sub(r"(\.[a-z]\w{1,3})+$", "", file, flags=re.I).replace("_", " ")
    return words.title() if words.islower() else words


def _degrees(cell: str, limit: int) -> float | None:
    value = pd.to_numeric(cell.replace(",", "."), errors="coerce")
    return float(value) if abs(value) <= limit else None
