"""A study's folder: its tables and its manifest, read back or written."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.fair.placebo import kind_of
from lunarbook.files import DATA, as_csv, write_files

FORMAT = 2
MANIFEST = "manifest.json"
OUR_STUDY = DATA / "results"
BOGOR_IN_FULL = OUR_STUDY / "bogor"
TEXT_COLUMNS = ("station", "name", "producer", "region", "country", "group", "model", "error")
LOG_COLUMNS = ["station", "test", "status", "cause"]
DONE, TOO_SHORT, FAILED = "done", "too short", "failed"
SCORE_DIGITS = 4
DIGITS = {"gauges": 10, "lengths": 7}  # for places, and for lengths that lie close together
TITLES = {
    "network-mean": "the paper's networks",
    "ridge": "ridge regression",
    "month-effects": "month effects",
    "past-anomalies": "past anomalies",
}
FORMAT_1_TESTS = ["paper", "placebo", "outlook"]
FORMAT_1_TABLES = [
    *("gauges", "protocol", "scores", "years", "gaps", "sizes"),
    *("placebo", "phase", "phase_profile", "calibration", "outlook"),
]


class Results:
    """The tables that `lunarbook study` wrote, by name: `Results(folder)["scores"]`.

    A study of an earlier release reads as one of today's. No other module knows of formats.
    """

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser()
        try:
            self.manifest = json.loads((self.folder / MANIFEST).read_text(encoding="utf-8"))
            written_in = int(self.manifest["format"])
            self.effort: str = self.manifest["settings"]["effort"]
        except (OSError, ValueError, LookupError, TypeError):
            raise LunarbookError(
                f"{str(folder)!r} is not a study. Give a folder written by `lunarbook study`."
            ) from None
        if written_in > FORMAT:
            raise LunarbookError(f"The study in {str(folder)!r} needs a newer lunarbook.")
        self.challenger: str = self.manifest["settings"].get("challenger", "hijri")
        self.manifest = {"shared_network": "feed-forward", "inputs_sha256": {}} | self.manifest
        self._unwritten: dict[str, pd.DataFrame] = {}
        if written_in == 1:
            self._upgrade_format_1()
        self.tables = [*self.manifest["tables_sha256"], *self._unwritten]

    def __contains__(self, name: str) -> bool:
        """Whether the study has this table, with at least one row."""
        return name in self.tables and not self[name].empty

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name in self._unwritten:
            return self._unwritten[name].copy()
        path = self.folder / f"{name}.csv"
        if not path.is_file():
            raise LunarbookError(f"The study lacks {path.name}. Run `lunarbook study` again.")
        text = dict.fromkeys(TEXT_COLUMNS, "str")
        table = pd.read_csv(path, dtype=text, keep_default_na=False, na_values=[""])
        for key in {"station", "region", "group"} & set(table):  # less a spreadsheet's guard
            table[key] = table[key].str.replace(r"^'(?=[=+\-@])", "", regex=True)
        return self._with_todays_columns(name, table)

    @property
    def titles(self) -> dict[str, str]:
        """The learners' names for readers. Before the LSTM and GRU, `across-gauges` had neither."""
        is_recurrent = self.manifest["shared_network"] == "recurrent"
        shared = "the shared LSTM and GRU" if is_recurrent else "the shared feed-forward network"
        return TITLES | {"across-gauges": shared}

    def wrote(self, path: Path) -> bool:
        """Whether a file is the manifest, or one of the tables as it was written."""
        written = self.manifest["tables_sha256"].get(path.stem)
        return path.name == MANIFEST or written == sha256(path.read_bytes())

    def _upgrade_format_1(self) -> None:
        """It hashed no table and its records otherwise. A station took every test, or none."""
        paths = [self.folder / f"{name}.csv" for name in FORMAT_1_TABLES]
        contents = {path.stem: path.read_bytes() for path in paths if path.is_file()}
        ours = {name: text for name, text in contents.items() if text.startswith(b"station")}
        self.manifest["tables_sha256"] = {name: sha256(text) for name, text in ours.items()}
        self.manifest["records_sha256"] = {}
        gauges = self["gauges"].rename(columns={"error": "cause"})
        gauges["status"] = gauges["cause"].isna().map({True: DONE, False: FAILED})
        log = gauges.merge(pd.Series(FORMAT_1_TESTS, name="test"), how="cross")
        self._unwritten["tests"] = log[LOG_COLUMNS]

    def _with_todays_columns(self, name: str, table: pd.DataFrame) -> pd.DataFrame:
        if name == "gauges" and "region" not in table:
            return table.assign(country=pd.Series(dtype="str"), region=table["station"])
        if name == "placebo" and "calendar" in table:
            return table.assign(kind=[kind_of(own, self.challenger) for own in table["calendar"]])
        if name == "trials":
            days = table.columns.intersection(["validation_start", "validation_end"])
            return table.astype(dict.fromkeys(days, "M8[us]"))
        if name == "pooled":  # `finds` says as much
            return table.replace({"verdict": {"no control found": "equivalent"}})
        if name in ("gaps", "years"):
            table.columns = table.columns.str.replace("hijri_", "challenger_")
            return table.replace({"variant": {"Hijri a day later": "a day later"}})
        return table


def write_tables(folder: Path, tables: Mapping[str, pd.DataFrame], about: dict[str, Any]) -> None:
    """Write the tables and the manifest, all or none. Other tables that `about` hashes stay."""
    files, hashes = {}, dict(about["tables_sha256"])
    for name, table in tables.items():
        typed = table.infer_objects()  # joined rows lose their types
        content = as_csv(typed, digits=DIGITS.get(name, SCORE_DIGITS)).encode()
        files[folder / f"{name}.csv"], hashes[name] = content, sha256(content)
    manifest = about | {"format": FORMAT, "tables_sha256": dict(sorted(hashes.items()))}
    write_files(files | {folder / MANIFEST: f"{json.dumps(manifest, indent=2)}\n".encode()})


def fingerprint(table: pd.DataFrame) -> str:
    """The hash by which a manifest names an input."""
    return hashlib.sha256(pd.util.hash_pandas_object(table).to_numpy().tobytes()).hexdigest()


def sha256(content: bytes) -> str:
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()  # git may change line ends
