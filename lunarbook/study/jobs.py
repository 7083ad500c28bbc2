"""A job for each station and test."""

import hashlib
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pandas as pd

from lunarbook.fair.verdict import INDONESIA, groups_of
from lunarbook.reading import ReadOptions
from lunarbook.reading.station_list import Entry
from lunarbook.running.runner import run
from lunarbook.settings import Settings
from lunarbook.study.one_station import describe, task
from lunarbook.study.outcome import FAILED, STATION_FAULTS, Outcome, attempt

log = logging.getLogger("lunarbook")


@dataclass
class Jobs:
    """Reads each station as the workers need it, and keeps the `facts` of those it has read.

    `check` is given each station's id and facts before its jobs start, and may stop the study.
    """

    entries: Mapping[str, Entry]
    plan: Mapping[str, Sequence[str]]  # the tests to run, by station
    settings: Settings
    indices: pd.DataFrame | None
    check: Callable[[str, dict[str, Any]], None]
    facts: dict[str, dict[str, Any]] = field(default_factory=dict)

    def outcomes(self) -> Iterator[Outcome]:
        """Several stations take a worker each. A single one spreads its fits over the workers."""
        if len(self.plan) == 1:
            return (job() for job in self._jobs(self.settings))
        # How a record was read and where it runs do not change a result, so are not in its key.
        neutral = ReadOptions.model_construct().model_dump() | {"scheduler": None, "name": None}
        essence = self.settings.model_copy(update=neutral).portable()
        total = sum(map(len, self.plan.values()))
        return run(self._jobs(essence), self.settings.scheduler, total)

    def _jobs(self, settings: Settings) -> Iterator[Callable[[], Outcome]]:
        compared = [station for station, tests in self.plan.items() if "calendars" in tests]
        chosen = sample(self.entries[station] for station in compared)
        for station, tests in self.plan.items():
            self.facts[station], record = _read(self.entries[station], self.settings.reading)
            self.check(station, self.facts[station])
            for test in tests:
                if record is None:
                    yield partial(Outcome, station, test, FAILED, self.facts[station]["error"])
                else:
                    work = task(test, record, settings, self.indices, station in chosen)
                    yield partial(attempt, station, test, work)


def sample(entries: Iterable[Entry]) -> set[str]:
    """Where the dear trials run: at the first gauge of each region, and all those in Indonesia."""
    chosen, regions = set(), set()
    for entry in entries:
        if entry.region not in regions or INDONESIA in groups_of(entry.cells.get("country")):
            chosen.add(entry.id)
        regions.add(entry.region)
    return chosen


def _read(entry: Entry, reading: dict[str, Any]) -> tuple[dict[str, Any], pd.DataFrame | None]:
    facts: dict[str, Any] = {"name": entry.cells.get("name", entry.id), "region": entry.region}
    facts |= {name: entry.cells.get(name) for name in ("country", "producer")}
    try:
        with _warnings_about(entry.id) as warnings:
            station = entry.read(reading)
        facts |= describe(station.record)
    except STATION_FAULTS as error:
        return facts | {"error": str(error)}, None
    facts["notes"] = " ".join([*station.notes, *warnings])
    facts |= {"lat": station.lat, "lon": station.lon, "sha256": sha256(station.record)}
    return facts, station.record


@contextmanager
def _warnings_about(station: str) -> Iterator[list[str]]:
    """Gathers the warnings, such as those of suspect readings, and names the station in each."""
    warnings: list[str] = []

    def gather(notice: logging.LogRecord) -> bool:
        if notice.levelno >= logging.WARNING:
            warnings.append(notice.getMessage())
        notice.msg, notice.args = f"{station}: {notice.getMessage()}", ()
        return True

    log.addFilter(gather)
    try:
        yield warnings
    finally:
        log.removeFilter(gather)


def sha256(table: pd.DataFrame) -> str:
    """The hash by which a manifest names an input."""
    return hashlib.sha256(pd.util.hash_pandas_object(table).to_numpy().tobytes()).hexdigest()
