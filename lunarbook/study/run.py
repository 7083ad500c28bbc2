"""Run the study over a list of stations, and write its tables."""

import json
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.files import as_csv, replacing, spare_inputs
from lunarbook.outlook import load_indices
from lunarbook.running import cache
from lunarbook.settings import Settings
from lunarbook.study.jobs import outcomes, sha256
from lunarbook.study.one_station import TABLES
from lunarbook.study.results import FORMAT
from lunarbook.study.station_list import read_list

SCORE_DIGITS = 4
GAUGE_COLUMNS = ["name", "lat", "lon", "producer", "first", "last", "yearly_mm", "climate"]
GAUGE_COLUMNS += ["notes", "error"]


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
        studied = outcomes(entries, settings, index_table)
        for entry, (facts, tables) in zip(entries, studied, strict=True):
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
            "indices_sha256": None if index_table is None else sha256(index_table),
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
