"""Run the study over a list of stations, and write its tables."""

import json
import logging
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.fair.across_gauges import ACROSS_GAUGES
from lunarbook.fair.verdict import INDONESIA, groups_of
from lunarbook.files import LOCK, locked
from lunarbook.forecasting.models import by_name, contenders, portable, require_used
from lunarbook.outlook.indices import load_indices
from lunarbook.rain.calendars import Calendar
from lunarbook.rain.predictors import Predictors
from lunarbook.reading.options import OF_ONE_FILE, ReadOptions
from lunarbook.reading.station_list import Entry, read_list
from lunarbook.running import cache
from lunarbook.running.runner import run
from lunarbook.settings import Settings, input_files
from lunarbook.study.earlier import EarlierStudy
from lunarbook.study.results import DONE, FAILED, LOG_COLUMNS, fingerprint, sha256, write_tables
from lunarbook.study.station_tests import (
    POOLED_TESTS,
    STATION_FAULTS,
    TESTS,
    Outcome,
    Tables,
    attempt,
    describe,
    work_at_station,
)

GAUGE_COLUMNS = [
    *("name", "lat", "lon", "producer", "first", "last", "yearly_mm", "climate"),
    *("notes", "error", "country", "region"),
]
WITH_MODELS = ("calendars", "paper")  # the tests that run the user's models
log = logging.getLogger("lunarbook")


def run_study(
    stations: str | Path,
    folder: str | Path,
    indices: str = "none",
    only: Sequence[str] = (),
    tests: Sequence[str] = (),
    records: str | Path | None = None,
    **options: Any,
) -> dict[str, str]:
    """Study each station of a list, or ``only`` some ids, and write the tables into a folder.

    ``tests`` chooses what is computed, and ``records`` is the folder that the list's paths start
    from, if not its own. A study that is already in the folder keeps its other tests and stations.
    Returns the cause of failure for each station that could not be studied.
    """
    stations, folder, settings = Path(stations), Path(folder), Settings(**options)
    require_used(settings, contenders(settings))
    entries = {entry.id: entry for entry in read_list(stations, records)}
    only, tests = [only] if isinstance(only, str) else only, _tests_in(tests)
    if unknown := set(only) - set(entries):
        raise LunarbookError(f"{stations.name} has no station with the id {min(unknown)!r}.")
    named = input_files({"indices": indices, "predictors": settings.predictors})
    inputs = [stations, *named, *(entry.source for entry in entries.values())]
    oceans, for_workers = load_indices(indices), portable(settings)
    about = _about(settings, for_workers, oceans)
    # A user's model may open files that no hash follows, so its rows all come from one run.
    together = WITH_MODELS if _has_own_models(for_workers) else ()
    if not (folder / LOCK).exists():  # a folder that is refused gains not even a lock
        EarlierStudy(folder, tests, only, together).check_files(inputs)

    with locked(folder):
        earlier = EarlierStudy(folder, tests, only, together)
        earlier.check_files(inputs)
        earlier.check_settings(about, _as_json(Settings.model_validate({}), *OF_ONE_FILE))
        plan = _plan(entries, only, earlier, whole=[*POOLED_TESTS, *together])
        study = _Run(entries, plan, settings.reading, for_workers, oceans, earlier)
        new = study.tables(settings.scheduler)
        failures = _failures(new["tests"], earlier)

        tables = _with_kept(new, earlier)
        order = list(dict.fromkeys([*entries, *earlier.kept["station"]]))
        tables = {name: _in_order(tables.get(name), order) for name in earlier.replaced}
        hashes = earlier.manifest["records_sha256"] | study.hashes
        about["records_sha256"] = {name: hashes.get(name) for name in tables["gauges"]["station"]}
        for test, key in {"outlook": "indices_sha256", "calendars": "shared_network"}.items():
            if test not in earlier.tests:
                del about[key]
        earlier.check_files(inputs)  # the run may have taken an hour
        write_tables(folder, tables, earlier.manifest | about)
    return failures


def sample(entries: Iterable[Entry]) -> set[str]:
    """Where the dear controls run: the first gauge of each region, and all those in Indonesia."""
    chosen, regions = set(), set()
    for entry in entries:
        if entry.region not in regions or INDONESIA in groups_of(entry.cells.get("country")):
            chosen.add(entry.id)
        regions.add(entry.region)
    return chosen


@dataclass
class _Run:
    """Reads each station as the workers need it, and keeps its `facts` and its record's hash."""

    entries: Mapping[str, Entry]
    plan: Mapping[str, Sequence[str]]  # the tests to run, by station
    reading: ReadOptions
    settings: Settings
    indices: Predictors | None
    earlier: EarlierStudy
    facts: dict[str, dict[str, Any]] = field(default_factory=dict)
    hashes: dict[str, str] = field(default_factory=dict)

    def tables(self, scheduler: str | None) -> Tables:
        """The tables of the planned tests, with `gauges` and the log of the `tests`."""
        own_tables, log_rows = defaultdict(list), []
        parts: dict[str, dict[str, Path]] = defaultdict(dict)
        with tempfile.TemporaryDirectory() as scratch:
            for station, test, status, cause, result in self._outcomes(scheduler):
                log_rows.append((station, test, status, cause))
                if status == DONE and test in POOLED_TESTS:  # on disk, to spare the memory
                    parts[test][station] = Path(scratch, str(len(log_rows)))
                    pd.to_pickle(result, parts[test][station])
                elif status == DONE:
                    for name, table in result.items():
                        own_tables[name].append(table.assign(station=station)[["station", *table]])
            gauges = pd.DataFrame.from_dict(self.facts, "index").reindex(columns=GAUGE_COLUMNS)
            gauges = gauges.astype({"lat": float, "lon": float, "country": "str"})
            tables = {name: pd.concat(own, ignore_index=True) for name, own in own_tables.items()}
            for test, paths in parts.items():
                loaded = ((station, pd.read_pickle(path)) for station, path in paths.items())
                tables |= POOLED_TESTS[test](loaded, gauges, self.settings)
        tables["gauges"] = gauges.reset_index(names="station")
        return tables | {"tests": pd.DataFrame(log_rows, columns=LOG_COLUMNS)}

    def _outcomes(self, scheduler: str | None) -> Iterator[Outcome]:
        """Several stations take a worker each. A single one spreads its fits over the workers."""
        if len(self.plan) == 1:
            return (job() for job in self._jobs(self.settings))
        nowhere = self.settings.model_copy(update={"scheduler": None, "name": None})  # for the key
        total = sum(map(len, self.plan.values()))
        return run(self._jobs(nowhere), scheduler, total, keep=lambda one: one.status != FAILED)

    def _jobs(self, settings: Settings) -> Iterator[Callable[[], Outcome]]:
        compared = [station for station, tests in self.plan.items() if "calendars" in tests]
        chosen = sample(self.entries[station] for station in compared)
        for station, tests in self.plan.items():
            try:
                record = self._read(self.entries[station])
            except STATION_FAULTS as error:
                self.earlier.check_failure(station, TESTS, f"It cannot be read. {error}")
                yield from (partial(Outcome, station, test, FAILED, str(error)) for test in tests)
                continue
            self.earlier.check_record(station, self.hashes[station])
            work = work_at_station(record, settings, self.indices, station in chosen)
            yield from (partial(attempt, station, test, work[test]) for test in tests)

    def _read(self, entry: Entry) -> pd.DataFrame:
        facts = self.facts[entry.id] = {"name": entry.id, "region": entry.region, **entry.cells}
        facts |= dict.fromkeys(("lat", "lon"))  # as typed, they may be no numbers
        station = entry.read(self.reading)
        for warning in station.warnings:
            log.warning(f"{entry.id}: {warning}")
        notes = " ".join([*station.notes, *station.warnings])
        facts |= describe(station.record) | {"lat": station.lat, "lon": station.lon, "notes": notes}
        self.hashes[entry.id] = fingerprint(station.record)
        return station.record


def _tests_in(given: str | Iterable[str]) -> list[str]:
    """The tests named in some texts, apart by commas or spaces. All of them, if none is."""
    text = given if isinstance(given, str) else " ".join(given)
    words = text.lower().replace(",", " ").split()
    if unknown := set(words) - set(TESTS):
        raise LunarbookError(f"Unknown test {min(unknown)!r}. Use any of {', '.join(TESTS)}.")
    return [test for test in TESTS if test in words or not words]


def _has_own_models(settings: Settings) -> bool:
    """Whether the user gave a function. One that bears a name of ours is refused."""
    models = by_name(contenders(settings))
    if ACROSS_GAUGES in models:
        raise LunarbookError(f"Another model is already called {ACROSS_GAUGES}. Rename yours.")
    return not all(isinstance(model, str) for model in models.values())


def _as_json(settings: Settings, *without: str) -> dict[str, Any]:
    """The settings as a manifest gives them back."""
    values = settings.reading.model_dump(exclude=set(without))
    values |= settings.model_dump(exclude={"reading", "scheduler", "models"})
    return json.loads(json.dumps(values | {"models": list(by_name(settings.models))}))


def _about(settings: Settings, loaded: Settings, indices: Predictors | None) -> dict[str, Any]:
    """The manifest's account of the settings, the software and what the settings' files held."""
    files = input_files({"models": settings.models})
    inputs = {f"the model file {file.name}": sha256(file.read_bytes()) for file in files}
    if loaded.predictors is not None:
        inputs["the predictors"] = fingerprint(loaded.predictors.rows)
    if isinstance(settings.challenger, Calendar):
        inputs["the challenger"] = fingerprint(settings.challenger.starts.to_frame())
    return {
        "settings": _as_json(settings),
        "versions": {"lunarbook": version("lunarbook")} | cache.versions(),
        "shared_network": "recurrent",
        "indices_sha256": None if indices is None else fingerprint(indices.rows),
        "inputs_sha256": inputs,
    }


def _plan(
    entries: Mapping[str, Entry], only: Sequence[str], earlier: EarlierStudy, whole: Iterable[str]
) -> dict[str, list[str]]:
    """The tests to run at each station. Those that are made `whole` take the kept stations too."""
    again = {test: earlier.to_run_again(test, entries) for test in whole if test in earlier.tests}
    newly_pooled = set(POOLED_TESTS) - set(earlier.log["test"])
    kept = set(earlier.done["station"])
    plan = {}
    for station, entry in entries.items():
        asked = set(_tests_in(entry.cells.get("tests", "")))
        if only and station not in only:
            asked &= newly_pooled if station in kept else set()
        asked |= {test for test in again if station in again[test]}
        if tests := [test for test in earlier.tests if test in asked]:
            plan[station] = tests
    if not plan:
        raise LunarbookError("The list's `tests` column leaves no station for these tests.")
    return plan


def _failures(ran: pd.DataFrame, earlier: EarlierStudy) -> dict[str, str]:
    """This run's faults. A station that is only too short for some tests gets a warning."""
    faults = ran[ran["status"] == FAILED].groupby("station")["cause"].first()
    failures = _left_out(ran).to_dict() | faults.to_dict()
    for row in ran[ran["status"] != DONE].itertuples():
        if row.station in failures:
            earlier.check_failure(row.station, [row.test], row.cause)
        else:
            log.warning(f"{row.station} skips {row.test}. {row.cause}")
    return failures


def _left_out(tests: pd.DataFrame) -> pd.Series:
    """The first cause, for each station that no test took."""
    taken = tests.loc[tests["status"] == DONE, "station"]
    return tests[~tests["station"].isin(taken)].groupby("station")["cause"].first()


def _with_kept(new: Tables, earlier: EarlierStudy) -> Tables:
    """This run's tables, with the earlier study's rows for the stations that it did not take."""
    tables = dict(new)
    for test in set(earlier.tests) - set(POOLED_TESTS):
        kept, ran = (
            set(rows.loc[rows["test"] == test, "station"]) for rows in (earlier.done, new["tests"])
        )
        for name in TESTS[test] if kept - ran else ():
            tables[name] = pd.concat([new.get(name), earlier.rows(name, kept - ran)])

    tests = pd.concat([new["tests"], earlier.kept]).drop_duplicates(["station", "test"])
    tables["tests"] = tests.sort_values("test", kind="stable")
    unread = set(earlier.kept["station"]) - set(new["gauges"]["station"])
    gauges = pd.concat([new["gauges"], earlier.rows("gauges", unread)])
    tables["gauges"] = gauges.assign(error=gauges["station"].map(_left_out(tests)))
    return tables


def _in_order(table: pd.DataFrame | None, stations: list[str]) -> pd.DataFrame:
    """The table with its stations in the list's order, whichever run each came from."""
    if table is None or table.columns.empty:
        return pd.DataFrame(columns=["station"])
    if "station" not in table:
        return table
    place = {station: position for position, station in enumerate(stations)}
    return table.sort_values("station", key=lambda column: column.map(place), kind="stable")
