"""A job for each station, whose failure does not stop the others."""

import hashlib
from collections.abc import Iterator
from functools import partial

import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.quality import suspects
from lunarbook.running.runner import run
from lunarbook.settings import Settings
from lunarbook.study.one_station import analyse, describe
from lunarbook.study.station_list import Entry

# Whatever an odd record can provoke. A failing machine is not the station's fault, and stops all.
STATION_FAULTS = (LunarbookError, ValueError, LookupError, ArithmeticError)
Outcome = tuple[dict[str, object], dict[str, pd.DataFrame]]


def outcomes(
    entries: list[Entry], settings: Settings, indices: pd.DataFrame | None
) -> Iterator[Outcome]:
    """Several stations take a worker each. A single one spreads its fits over the workers."""
    reading = settings.reading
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
    facts |= {"lat": station.lat, "lon": station.lon, "sha256": sha256(station.record)}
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


def sha256(table: pd.DataFrame) -> str:
    """The hash by which a manifest names an input."""
    return hashlib.sha256(table.to_csv(lineterminator="\n").encode()).hexdigest()
