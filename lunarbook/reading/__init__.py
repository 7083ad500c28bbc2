"""From a station's name, path or address to its record."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.files import DATA
from lunarbook.quality.screening import screen
from lunarbook.rain.records import Station, as_record
from lunarbook.reading.amounts import codes_in
from lunarbook.reading.downloads import read_download
from lunarbook.reading.joining import check_span, within_span
from lunarbook.reading.options import ReadOptions
from lunarbook.reading.route import read_pandas, read_path

__all__ = ["ReadOptions", "StationLike", "is_named", "read_station"]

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
    given = ReadOptions(**options)
    if isinstance(station, pd.Series | pd.DataFrame):
        found = read_pandas(station, given)
    elif not is_named(station):
        path = _existing(station)
        found = read_path(path, path.name, given)
    elif str(station).lower() in BUNDLED:
        found = _bundled(str(station).lower())
    else:
        found = read_download(str(station), given)
    if given.lat is not None and given.lon is not None:
        found = replace(found, lat=given.lat, lon=given.lon)
    check_span(found.record, given)
    found = replace(found, record=within_span(found.record, given))
    declared = codes_in(given.dry_codes) | codes_in(given.missing_codes)
    return screen(found, given.keep_suspects, declared)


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
