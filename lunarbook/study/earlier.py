"""The study that a folder already holds, which a run may add to but must not spoil."""

import logging
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.files import refuse_strangers, spare_inputs
from lunarbook.study.results import DONE, LOG_COLUMNS, MANIFEST, Results
from lunarbook.study.station_tests import TESTS

NO_MANIFEST: dict[str, Any] = {
    **{"format": None, "settings": {}, "versions": {}, "shared_network": None},
    **{"indices_sha256": None, "inputs_sha256": {}, "records_sha256": {}, "tables_sha256": {}},
}


class EarlierStudy:
    """A run replaces the `tests` of the stations in `only`, or of all if that is empty.

    If one of them is among those made `together`, so are any others of those in the folder.
    `kept` holds the other rows of the study's log, and `done` those of them that have results.
    """

    def __init__(
        self, folder: Path, tests: Collection[str], only: Collection[str], together: Collection[str]
    ) -> None:
        self.folder = folder
        try:
            self.study = Results(folder) if (folder / MANIFEST).exists() else None
        except LunarbookError as error:
            raise LunarbookError(f"{error} Its {MANIFEST} would be lost.") from None
        self.manifest = NO_MANIFEST | (self.study.manifest if self.study else {})
        self.log = self.study["tests"] if self.study else pd.DataFrame(columns=LOG_COLUMNS)
        also = set(together) & set(self.log["test"]) if set(together) & set(tests) else ()
        self.tests = [test for test in TESTS if test in tests or test in also]
        self.replaced = ["gauges", "tests", *(name for test in self.tests for name in TESTS[test])]
        is_named = self.log["station"].isin(only) | (not only)
        self.kept = self.log[~(is_named & self.log["test"].isin(tests))]
        self.done = self.kept[self.kept["status"] == DONE]

    def rows(self, table: str, stations: Collection[str]) -> pd.DataFrame:
        """Some stations' rows of an earlier table."""
        if self.study is None or table not in self.study.tables or not stations:
            return pd.DataFrame(columns=["station"])
        rows = self.study[table]
        return rows[rows["station"].isin(stations)]

    def to_run_again(self, test: str, listed: Collection[str]) -> set[str]:
        """The kept stations of a test that cannot be made in parts."""
        stations = set(self.done.loc[self.done["test"] == test, "station"])
        if missing := stations - set(listed):
            raise self._refusal(
                f"pools {min(missing)!r}, which the list lacks. Add it to the list, leave {test} "
                "out of --tests"
            )
        return stations

    def check_files(self, inputs: Collection[object]) -> None:
        """Refuse to replace an input, or a file that the study did not write."""
        paths = [self.folder / f"{name}.csv" for name in self.replaced]
        spare_inputs(paths, inputs)
        refuse_strangers(paths, lambda path: self.study is not None and self.study.wrote(path))

    def check_settings(self, about: Mapping[str, Any], defaults: Mapping[str, Any]) -> None:
        """Refuse to mix rows from different settings among the `defaults`, or different inputs."""
        if self.done.empty:
            return
        for name, default in defaults.items():
            before = self.manifest["settings"].get(name, default)
            if about["settings"][name] != before:
                raise self._refusal(f"was made with {name} = {before}. Give the same")
        for name, before in self.manifest["inputs_sha256"].items():
            if about["inputs_sha256"].get(name) != before:
                raise self._refusal(
                    f"was made with another version of {name}. Run it all again, with no --only "
                    "and no --tests"
                )
        release = self.manifest["versions"].get("lunarbook")
        if release != about["versions"]["lunarbook"]:
            logging.getLogger("lunarbook").warning(
                f"The rows that are kept come from lunarbook {release}, whose scores differ from "
                "today's. To compare them with the new ones, run the study again whole."
            )
        mixes_outlooks = "outlook" in self.tests and "outlook" in set(self.done["test"])
        if mixes_outlooks and self.manifest["indices_sha256"] != about["indices_sha256"]:
            raise self._refusal(
                "was made with other indices. Give the same --indices, leave outlook out of --tests"
            )

    def check_record(self, station: str, sha256: str) -> None:
        """Refuse to mix rows from two versions of a record."""
        before = self.manifest["records_sha256"].get(station)
        if before and before != sha256 and station in set(self.done["station"]):
            raise self._refusal(
                f"was made from another record of {station!r}, or read it otherwise. Study it "
                f"again under all its tests, with --only {station} and no --tests"
            )

    def check_failure(self, station: str, tests: Collection[str], cause: str) -> None:
        """Refuse to drop a station's finished rows because their rerun failed."""
        finished = self.log[(self.log["station"] == station) & (self.log["status"] == DONE)]
        if finished["test"].isin(tests).any():
            raise self._refusal(
                f"holds results for {station!r}, which now fails. {cause} Mend that, take it off "
                "the list"
            )

    def _refusal(self, reason: str) -> LunarbookError:
        return LunarbookError(
            f"The study in {self.folder} {reason}, or write to another folder. Nothing was changed."
        )
