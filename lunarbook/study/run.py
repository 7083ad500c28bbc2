"""Run the study over a list of stations, and write its tables."""

import logging
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.fair.moon import moon_tables
from lunarbook.files import spare_inputs
from lunarbook.forecasting.models import by_name
from lunarbook.outlook.indices import load_indices
from lunarbook.reading.station_list import Entry, read_list
from lunarbook.running import cache
from lunarbook.settings import Settings
from lunarbook.study.calendar_tables import calendar_tables
from lunarbook.study.folder import earlier_study, write_tables
from lunarbook.study.jobs import Jobs, sha256
from lunarbook.study.keeping import LOG_COLUMNS, Kept
from lunarbook.study.one_station import POOLED_TESTS, TESTS, Tables
from lunarbook.study.outcome import DONE, FAILED

GAUGE_COLUMNS = [
    *("name", "lat", "lon", "producer", "first", "last", "yearly_mm", "climate"),
    *("notes", "error", "country", "region"),
]


def write_study(
    stations: Path,
    folder: Path,
    settings: Settings,
    indices: str,
    only: Sequence[str] = (),
    tests: Sequence[str] = (),
    records: str | Path | None = None,
) -> dict[str, str]:
    """Write the tables and the manifest. Returns the cause for each station that failed.

    A study that is already in the folder keeps its other tests, and with `only`, its other
    stations.
    """
    entries = {entry.id: entry for entry in read_list(stations, records)}
    only, tests = [only] if isinstance(only, str) else only, _tests_in(tests)
    if unknown := set(only) - set(entries):
        raise LunarbookError(f"{stations.name} has no station with the id {min(unknown)!r}.")
    names = ["gauges", "tests", *(name for test in tests for name in TESTS[test])]
    sources = [stations, indices, *(entry.source for entry in entries.values())]
    spare_inputs([folder / f"{name}.csv" for name in names], sources)
    kept = Kept(earlier_study(folder, names), tests, only)
    index_table = load_indices(indices)
    about = _about(settings, index_table)
    kept.check_settings(about)

    jobs = Jobs(entries, _plan(entries, kept), settings, index_table, kept.check_record)
    tables = _with_kept(_run(jobs), kept)
    order = list(dict.fromkeys([*entries, *kept.log["station"]]))
    tables = {name: _in_order(tables.get(name), order) for name in names}

    hashes = {station: facts.get("sha256") for station, facts in jobs.facts.items()}
    hashes = kept.manifest["records_sha256"] | hashes
    about["records_sha256"] = {name: hashes.get(name) for name in tables["gauges"]["station"]}
    if "outlook" not in tests:
        about["indices_sha256"] = kept.manifest["indices_sha256"]
    write_tables(folder, tables, about)
    return _failures(tables["tests"], jobs.plan)


def _tests_in(given: str | Iterable[str]) -> list[str]:
    """The tests named in some texts, apart by commas or spaces. All of them, if none is."""
    text = given if isinstance(given, str) else " ".join(given)
    words = text.lower().replace(",", " ").split()
    if unknown := set(words) - set(TESTS):
        raise LunarbookError(f"Unknown test {min(unknown)!r}. Use any of {', '.join(TESTS)}.")
    return [test for test in TESTS if test in words or not words]


def _about(settings: Settings, indices: pd.DataFrame | None) -> dict[str, Any]:
    """The manifest's account of the settings and the software."""
    models = list(by_name(settings.models, settings))
    return {
        "settings": settings.model_dump(exclude={"scheduler", "models"}) | {"models": models},
        "versions": {"lunarbook": version("lunarbook")} | cache.versions(),
        "indices_sha256": None if indices is None else sha256(indices),
    }


def _plan(entries: Mapping[str, Entry], kept: Kept) -> dict[str, list[str]]:
    """The tests to run at each station."""
    again = kept.to_pool_again(entries)
    plan = {}
    for station, entry in entries.items():
        is_named = station in kept.only or not kept.only
        asked = _tests_in(entry.cells.get("tests", "")) if is_named else []
        if tests := [test for test in kept.tests if test in asked or (station, test) in again]:
            plan[station] = tests
    if not plan:
        raise LunarbookError("The list's `tests` column leaves no station for these tests.")
    return plan


def _run(jobs: Jobs) -> Tables:
    """The tables of the jobs' tests, with `gauges` and the log of the `tests`."""
    parts, trials, log = defaultdict(list), {}, []
    with tempfile.TemporaryDirectory() as scratch:
        moon: dict[str, Path] = {}  # the days wait on disk, or memory would grow with them
        for station, test, status, cause, result in jobs.outcomes():
            log.append((station, test, status, cause))
            if status != DONE:
                continue
            if test == "calendars":
                trials[station] = result
            elif test == "moon":
                moon[station] = Path(scratch, str(len(moon)))
                result.to_pickle(moon[station])
            else:
                for name, table in result.items():
                    parts[name].append(table.assign(station=station)[["station", *table]])
        gauges = pd.DataFrame.from_dict(jobs.facts, orient="index").reindex(columns=GAUGE_COLUMNS)
        gauges = gauges.astype({"lat": float, "lon": float, "country": "str"})
        tables = moon_tables(((name, pd.read_pickle(path)) for name, path in moon.items()), gauges)
    if trials:
        tables |= calendar_tables(trials, gauges, jobs.settings)
    tables |= {name: pd.concat(own, ignore_index=True) for name, own in parts.items()}
    tables["gauges"] = gauges.reset_index(names="station")
    tables["tests"] = pd.DataFrame(log, columns=LOG_COLUMNS)
    return tables


def _with_kept(new: Tables, kept: Kept) -> Tables:
    """This run's tables, with the earlier study's rows for the stations that it did not take."""
    tables = dict(new)
    for test in set(kept.tests) - set(POOLED_TESTS):
        stations = set(kept.done.loc[kept.done["test"] == test, "station"])
        for name in TESTS[test] if stations else ():
            tables[name] = pd.concat([new.get(name), kept.rows(name, stations)])

    log = pd.concat([new["tests"], kept.log]).drop_duplicates(["station", "test"])
    tables["tests"] = log.sort_values("test", kind="stable")
    unread = set(kept.log["station"]) - set(new["gauges"]["station"])
    gauges = pd.concat([new["gauges"], kept.rows("gauges", unread)])
    tables["gauges"] = gauges.assign(error=gauges["station"].map(_left_out(log)))
    return tables


def _in_order(table: pd.DataFrame | None, stations: list[str]) -> pd.DataFrame:
    """The table with its stations in the list's order, whichever run each came from."""
    if table is None or table.columns.empty:
        return pd.DataFrame(columns=["station"])
    if "station" not in table:
        return table
    place = {station: position for position, station in enumerate(stations)}
    return table.sort_values("station", key=lambda column: column.map(place), kind="stable")


def _left_out(log: pd.DataFrame) -> pd.Series:
    """The first cause, for each station that no test took."""
    taken = log.loc[log["status"] == DONE, "station"]
    return log[~log["station"].isin(taken)].groupby("station")["cause"].first()


def _failures(log: pd.DataFrame, plan: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """This run's faults. A station that is only too short for some tests gets a warning."""
    ran = log[[row.test in plan.get(row.station, ()) for row in log.itertuples()]]
    faults = ran[ran["status"] == FAILED].groupby("station")["cause"].first()
    failures = _left_out(ran).to_dict() | faults.to_dict()
    for row in ran[(ran["status"] != DONE) & ~ran["station"].isin(failures)].itertuples():
        logging.getLogger("lunarbook").warning(f"{row.station} skips {row.test}. {row.cause}")
    return failures
