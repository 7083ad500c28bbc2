"""Run the study over a list of stations, and write its tables."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from lunarbook import cache
from lunarbook.errors import LunarbookError
from lunarbook.files import as_csv, replacing, spare_inputs
from lunarbook.outlook import load_indices
from lunarbook.quality import suspects
from lunarbook.reading import ReadOptions
from lunarbook.runner import run
from lunarbook.settings import Settings
from lunarbook.study.one_station import TABLES, analyse, describe
from lunarbook.study.results import FORMAT
from lunarbook.study.station_list import Entry, read_list

SCORE_DIGITS = 4
GAUGE_COLUMNS = ["name", "lat", "lon", "producer", "first", "last", "yearly_mm", "climate"]
GAUGE_COLUMNS += ["notes", "error"]
# Whatever an odd record can provoke. A failing machine is not the station's fault, and stops all.
STATION_FAULTS = (LunarbookError, ValueError, LookupError, ArithmeticError)
Outcome = tuple[dict[str, object], dict[str, pd.DataFrame]]


def write_study(
    stations: Path, folder: Path, settings: Settings, indices: str, only: Sequence[str] = ()
) -> dict[str, str]:
    """Write the tables and the manifest. Returns the cause for each station that failed."""
    entries = read_list(stations)
    if unknown := set(only) - {entry.id for entry in entries}:
        raise LunarbookError(f"{stations.name} has no station with the id {min(unknown)!r}.")
    names = [*(f"{name}.csv" for name in ("gauges", *TABLES)), "manifest.json"]
    sources = [stations, indices, *(entry.source for entry in entries)]
    spare_inputs([folder / name for name in names], sources)
    entries = [entry for entry in entries if entry.id in only or not only]
    index_table = load_indices(indices)
    hashes, failures = {}, {}
    # Rows go to disk as they come, so that memory does not grow with the stations.
    with tempfile.TemporaryDirectory() as scratch:
        outcomes = _outcomes(entries, settings, index_table)
        for entry, (facts, tables) in zip(entries, outcomes, strict=True):
            hashes[entry.id] = facts.get("sha256")
            if "error" in facts:
                failures[entry.id] = str(facts["error"])
            gauge = pd.DataFrame([facts]).reindex(columns=GAUGE_COLUMNS)
            _append(Path(scratch, "gauges.csv"), entry.id, gauge, digits=10)
            for name, table in tables.items():
                _append(Path(scratch, f"{name}.csv"), entry.id, table, SCORE_DIGITS)
        about = {
            "format": FORMAT,
            "settings": settings.model_dump(exclude={"scheduler"}, exclude_none=True),
            "versions": {"lunarbook": version("lunarbook")} | cache.versions(),
            "indices_sha256": None if index_table is None else _sha256(index_table),
            "records_sha256": hashes,
        }
        Path(scratch, "manifest.json").write_text(json.dumps(about, indent=2) + "\n")
        with ExitStack() as all_or_none:
            for name in names:
                draft = all_or_none.enter_context(replacing(folder / name))
                if Path(scratch, name).exists():
                    shutil.copyfile(Path(scratch, name), draft)
                else:
                    draft.write_text("station\n")
    return failures


def _append(path: Path, station: str, table: pd.DataFrame, digits: int) -> None:
    rows = table.assign(station=station)[["station", *table.columns]]
    with path.open("a", encoding="utf-8", newline="") as file:
        file.write(as_csv(rows, header=not file.tell(), digits=digits))


def _outcomes(
    entries: list[Entry], settings: Settings, indices: pd.DataFrame | None
) -> Iterator[Outcome]:
    """Several stations take a worker each. A single one spreads its fits over the workers."""
    reading = settings.model_dump(include=set(ReadOptions.model_fields))
    if len(entries) == 1:
        return iter([_job(entries[0], reading, settings, indices)()])
    # How a record was read and where it runs do not change a result, so they are not in its key.
    essence = Settings(**settings.model_dump(exclude={*reading, "scheduler", "name"}))
    jobs = (_job(entry, reading, essence, indices) for entry in entries)
    return run(jobs, settings.scheduler, total=len(entries))


def _job(
    entry: Entry, reading: dict[str, object], settings: Settings, indices: pd.DataFrame | None
) -> partial[Outcome]:
    facts: dict[str, object] = {"name": entry.cells.get("name", entry.id)}
    facts["producer"] = entry.cells.get("producer")
    try:
        station = entry.read(reading)
    except STATION_FAULTS as error:
        return partial(_failed, facts, str(error))
    facts |= {"lat": station.lat, "lon": station.lon, "sha256": _sha256(station.record)}
    doubts = suspects(station.record)["check"].value_counts()
    flags = [f"Suspect, {check}: {count}." for check, count in doubts.items()]
    facts["notes"] = " ".join([*station.notes, *flags])
    return partial(_study, facts, station.record, settings, indices)


def _study(
    facts: dict[str, object], record: pd.DataFrame, settings: Settings, indices: pd.DataFrame | None
) -> Outcome:
    try:
        tables = analyse(record, settings, indices)
    except STATION_FAULTS as error:
        return _failed(facts, str(error))
    return facts | describe(record), tables


def _failed(facts: dict[str, object], cause: str) -> Outcome:
    return facts | {"error": cause}, {}


def _sha256(table: pd.DataFrame) -> str:
    return hashlib.sha256(table.to_csv(lineterminator="\n").encode()).hexdigest()
