"""What a run keeps of the study that its folder already holds."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.reading import ReadOptions
from lunarbook.study.one_station import POOLED_TESTS
from lunarbook.study.outcome import DONE, FAILED
from lunarbook.study.results import Results

LOG_COLUMNS = ["station", "test", "status", "cause"]
FORMAT_1_TESTS = ["paper", "placebo", "outlook"]


@dataclass
class Kept:
    """The `earlier` study, less the `tests` of the stations in `only`, or of all if it is empty."""

    earlier: Results | None
    tests: Collection[str]
    only: Collection[str]

    @cached_property
    def earlier_log(self) -> pd.DataFrame:
        if self.earlier is None:
            return pd.DataFrame(columns=LOG_COLUMNS)
        return self.earlier["tests"] if self.earlier.format > 1 else _log_of(self.earlier)

    @cached_property
    def log(self) -> pd.DataFrame:
        """The rows of `tests.csv` that stay."""
        log = self.earlier_log
        named = log["station"].isin(self.only) | (not self.only)
        return log[~(named & log["test"].isin(self.tests))]

    @cached_property
    def manifest(self) -> dict[str, Any]:
        """The earlier manifest. Format 1 hashed its records another way, so those are left out."""
        if self.earlier is None:
            return {"records_sha256": {}, "indices_sha256": None}
        return self.earlier.manifest | ({"records_sha256": {}} if self.earlier.format == 1 else {})

    @cached_property
    def done(self) -> pd.DataFrame:
        return self.log[self.log["status"] == DONE]

    def rows(self, table: str, stations: Collection[str]) -> pd.DataFrame:
        """Some stations' rows of an earlier table."""
        if self.earlier is None or table not in self.earlier.tables or not stations:
            return pd.DataFrame(columns=["station"])
        rows = self.earlier[table]
        return rows[rows["station"].isin(stations)]

    def to_pool_again(self, listed: Collection[str]) -> set[tuple[str, str]]:
        """The kept stations, by test, that this run's pooled tables must draw on too."""
        pooled = set(POOLED_TESTS) & set(self.tests)
        if self.earlier and self.earlier.format == 1:  # it pooled nothing, so nothing can be lost
            return set(product(set(self.done["station"]) & set(listed), pooled))
        again = self.done[self.done["test"].isin(pooled)]
        if missing := set(again["station"]) - set(listed):
            raise self._refusal(
                f"pools {min(missing)!r}, which the list lacks. Add it to the list, or leave "
                f"{' and '.join(POOLED_TESTS)} out of --tests"
            )
        return set(zip(again["station"], again["test"], strict=True))

    def check_settings(self, about: dict[str, Any]) -> None:
        """Refuse to mix rows from different settings, or from different indices."""
        if self.done.empty:
            return
        for name, value in self.manifest["settings"].items():
            if name not in ReadOptions.model_fields and about["settings"].get(name) != value:
                raise self._refusal(f"was made with {name} = {value}. Give the same")
        mixes_outlooks = "outlook" in self.tests and "outlook" in set(self.done["test"])
        if mixes_outlooks and self.manifest["indices_sha256"] != about["indices_sha256"]:
            raise self._refusal(
                "was made with other indices. Give the same --indices, leave outlook out of --tests"
            )

    def check_record(self, station: str, facts: dict[str, Any]) -> None:
        """Refuse to drop a station's results for a fault of its file, or to mix two records."""
        log = self.earlier_log
        if "error" in facts and DONE in set(log.loc[log["station"] == station, "status"]):
            raise self._refusal(
                f"holds {station!r}, which now cannot be read. {facts['error']} Mend it, "
                "take it off the list"
            )
        before = self.manifest["records_sha256"].get(station)
        if before and before != facts.get("sha256") and station in set(self.done["station"]):
            raise self._refusal(
                f"was made from another record of {station!r}. Study it again under all its "
                f"tests, with --only {station} and no --tests"
            )

    def _refusal(self, reason: str) -> LunarbookError:
        folder = self.earlier.folder if self.earlier else ""
        return LunarbookError(
            f"The study in {folder} {reason}, or write to another folder. Nothing was changed."
        )


def _log_of(study: Results) -> pd.DataFrame:
    """Format 1 has no `tests.csv`: each of its stations took every test, or failed them all."""
    gauges = study["gauges"].rename(columns={"error": "cause"})
    gauges["status"] = gauges["cause"].isna().map({True: DONE, False: FAILED})
    return gauges.merge(pd.Series(FORMAT_1_TESTS, name="test"), how="cross")[LOG_COLUMNS]
