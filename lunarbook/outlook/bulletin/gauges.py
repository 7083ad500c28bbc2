"""What the bulletin knows of each gauge."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lunarbook.errors import LunarbookError, TooShortError
from lunarbook.forecasting.backtesting import MAX_TRAINING_YEARS
from lunarbook.outlook.normals import NORMAL_PERIOD, same_dates, spi, standard_normals
from lunarbook.outlook.products import (
    MIN_NORMAL_MM,
    MONTHLY_ONLY,
    SHARE_BOUNDS,
    TOTAL,
    as_of,
    day_of_issue,
    outlook_table,
    record_until,
)
from lunarbook.outlook.verification import FITTED, PastOutlooks, covered, past_outlooks
from lunarbook.rain.calendars import DAY, calendar_months
from lunarbook.rain.months import to_months
from lunarbook.rain.predictors import Predictors
from lunarbook.rain.records import Station, is_daily
from lunarbook.reading import is_named
from lunarbook.reading.named_columns import rows_by_name
from lunarbook.reading.station_list import read_list
from lunarbook.settings import Parameters

PERIODS = 3
SPI_MONTHS = 3
WET_DEKAD_MM = 50  # where BMKG's class of low rain in a dasarian ends
log = logging.getLogger("lunarbook")


@dataclass
class Gauge:
    """One gauge's part of the bulletin. One that failed has only its `problem`."""

    id: str
    problem: str = ""
    station: Station | None = None
    last_month: dict[str, Any] = field(default_factory=dict)
    outlooks: dict[str, pd.DataFrame] = field(default_factory=dict)  # of `months` and `dekads`
    errors: dict[str, pd.DataFrame] = field(default_factory=dict)  # of their past outlooks
    notes: list[str] = field(default_factory=list)


def study_gauges(settings: Parameters, indices: Predictors | None) -> list[Gauge]:
    """Each gauge of a list, or the one gauge. A gauge that fails does not stop the others."""
    if settings.calendar.startswith("dekad"):
        raise LunarbookError("A bulletin always has the dekads. Give a calendar of months.")
    settings = as_of(settings, settings.issued)
    gauges = []
    for name, read in _readers(settings).items():
        try:
            with notes_taken() as notes:
                gauge = _study(Gauge(name, notes=notes), read(), settings, indices)
        except LunarbookError as error:
            # The page is sent to others, who have no use for this machine's folders.
            folder = f"{Path(settings.station).expanduser().absolute().parent}{os.sep}"
            gauge = Gauge(name, problem=str(error).replace(folder, ""))
        gauges.append(gauge)
    if all(gauge.problem for gauge in gauges):
        raise LunarbookError("\n".join(f"{gauge.id}: {gauge.problem}" for gauge in gauges))
    return gauges


@contextmanager
def notes_taken() -> Iterator[list[str]]:
    """The warnings that are logged inside, each once."""
    notes: list[str] = []

    def take(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.WARNING and record.getMessage() not in notes:
            notes.append(record.getMessage())
        return False

    log.addFilter(take)
    try:
        yield notes
    finally:
        log.removeFilter(take)


def _readers(settings: Parameters) -> dict[str, Callable[[], Station]]:
    path = Path(settings.station).expanduser()
    if is_named(settings.station) or not _is_list(path):
        return {settings.name or path.stem: partial(settings.read, settings.station)}
    shared = settings.reading | {"lat": None, "lon": None}
    return {entry.id: partial(entry.read, shared) for entry in read_list(path)}


def _is_list(path: Path) -> bool:
    try:
        return path.is_file() and rows_by_name(path, ("id", "file")) is not None
    except LunarbookError as error:
        return str(error).startswith("The row")  # it has a list's header, and a faulty row


def _study(
    gauge: Gauge, station: Station, settings: Parameters, indices: Predictors | None
) -> Gauge:
    issued = day_of_issue(settings.issued)
    record = record_until(station.record, issued)

    def add(kind: str, calendar: str, threshold: float | None) -> tuple[pd.DataFrame, PastOutlooks]:
        months = to_months(record, calendar, hindsight=True)
        past = past_outlooks(record, calendar, indices, issued, PERIODS + (kind == "months"))
        gauge.outlooks[kind] = outlook_table(past, threshold).head(PERIODS)
        outlook, smooth = past.crps()
        scores = {
            "outlook": outlook,
            "smooth": smooth,
            "inside": covered(past.outlook, past.actual),
        }
        gauge.errors[kind] = (
            past.rows[["lead", "year"]].assign(**scores).dropna().query("lead <= 3")
        )
        return months, past

    gauge.station = station
    gauge.last_month = _last_month(record, *add("months", settings.calendar, settings.threshold))
    if is_daily(record):
        try:
            add("dekads", "dekad", WET_DEKAD_MM)
        except TooShortError as error:
            log.warning(str(error))
        else:
            columns = gauge.outlooks["dekads"].columns
            of_months = columns.str.startswith(TOTAL) | columns.str.endswith(MONTHLY_ONLY)
            gauge.outlooks["dekads"] = gauge.outlooks["dekads"].loc[:, ~of_months]
    return gauge


def _last_month(record: pd.DataFrame, months: pd.DataFrame, past: PastOutlooks) -> dict[str, Any]:
    """The month before the running one: its total, its share of normal, its class, and the SPI."""
    eve = past.rows.loc[past.latest, "start"].iloc[0] - DAY
    recent = calendar_months(months["calendar"].iloc[0], eve - 32 * SPI_MONTHS * DAY, eve)
    recent = recent.tail(SPI_MONTHS).merge(months.drop(columns=["label", "end"]), how="left")
    last = recent.iloc[-1]
    found: dict[str, Any] = {"label": last["label"], "mm": last["rain_mm"]}
    if np.isnan(last["rain_mm"]):
        return found

    normal, period = standard_normals(record, recent.tail(1))[0], NORMAL_PERIOD
    if np.isnan(normal):
        its_own = (past.rows["start"] == last["start"]) & (past.rows["lead"] == 1)
        normal, period = past.usual[its_own.to_numpy()].mean()[0], FITTED
    found |= {"prorated": last["prorated"], "normal_mm": normal, "normal_period": period}
    if normal >= MIN_NORMAL_MM:
        percent = round(100 * last["rain_mm"] / normal)
        low, high = (100 * SHARE_BOUNDS).round()
        kind = "below" if percent < low else "above" if percent > high else "normal"
        found |= {"percent_of_normal": percent, "class": kind}

    if recent["rain_mm"].notna().all():
        span = pd.DataFrame({"start": [recent["start"].iloc[0]], "end": [eve]})
        year = span["start"][0].year
        totals = same_dates(record, span, range(year - MAX_TRAINING_YEARS, year))[0]
        totals = np.append(totals, recent["rain_mm"].sum())
        found |= {"spi_3": round(spi(totals), 2), "spi_years": np.isfinite(totals).sum()}
    return found
