"""What the bulletin knows of each gauge."""

import logging
import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lunarbook.errors import LunarbookError, TooShortError
from lunarbook.outlook.bulletin import season
from lunarbook.outlook.normals import normals
from lunarbook.outlook.products import (
    MIN_NORMAL_MM,
    MONTHLY_ONLY,
    SHARE_BOUNDS,
    TOTAL,
    chances,
    outlook_table,
    record_until,
)
from lunarbook.outlook.text import STALE_DAYS, TOGETHER, leaning, periods
from lunarbook.outlook.verification import LEADS, PastOutlooks, covered, past_outlooks
from lunarbook.quality.screening import RECENT, held_back, suspects
from lunarbook.rain.calendars import DAY, calendar_months
from lunarbook.rain.months import to_months
from lunarbook.rain.predictors import Predictors
from lunarbook.rain.records import is_daily
from lunarbook.reading.station_list import Entry, confirmed_days, read_gauges
from lunarbook.settings import Parameters

PERIODS = 3
CLASS_CHANCES = ("under_85_percent", "over_115_percent")
log = logging.getLogger("lunarbook")


@dataclass
class Gauge:
    """One gauge's part of the bulletin. One that could not be read has only its `problem`."""

    id: str
    problem: str = ""
    facts: dict[str, Any] = field(default_factory=dict)  # its row of `tables.overview`
    held: dict[pd.Timestamp, tuple[float, float]] = field(default_factory=dict)  # mm, and record
    doubts: pd.DataFrame = field(default_factory=pd.DataFrame)
    outlooks: dict[str, pd.DataFrame] = field(default_factory=dict)  # of `months` and `dekads`
    ahead: pd.DataFrame = field(default_factory=pd.DataFrame)  # the months, then their total
    earlier: pd.DataFrame = field(default_factory=pd.DataFrame)  # the same, for the last three
    errors: pd.DataFrame = field(default_factory=pd.DataFrame)  # of past outlooks
    past_leans: pd.DataFrame = field(default_factory=pd.DataFrame)
    predictors: tuple[str, ...] = ()  # those of the user's that informed the outlook


def study_gauges(settings: Parameters, indices: Predictors | None) -> list[Gauge]:
    """Each gauge of a list or a sheet, or the one gauge. One that fails stops no other."""
    if settings.calendar.startswith("dekad"):
        raise LunarbookError("A bulletin always has the dekads. Give a calendar of months.")
    confirmed, predictors = confirmed_days(settings.confirmed), settings.read_predictors()
    # The CSV is sent to others, who have no use for this machine's folders.
    folder = f"{Path(settings.station).expanduser().absolute().parent}{os.sep}"
    gauges = []
    for entry in read_gauges(settings.station, settings.reading):
        try:
            own = settings.read_predictors(entry.predictors) if entry.predictors else predictors
            inputs = {"indices": indices, "predictors": own}
            gauge = _study(entry, settings, confirmed + entry.confirmed, inputs)
        except LunarbookError as error:
            gauge = Gauge(entry.id, problem=str(error).replace(folder, ""))
        gauges.append(gauge)
    if not any(gauge.facts for gauge in gauges):
        raise LunarbookError("\n".join(f"{gauge.id}: {gauge.problem}" for gauge in gauges))
    return gauges


def _study(
    entry: Entry, settings: Parameters, confirmed: list[pd.Timestamp], inputs: dict
) -> Gauge:
    station, issued = entry.read(settings.reading), settings.day
    for warning in station.warnings:
        log.warning(f"{entry.id}: {warning}")
    as_read = record_until(station.record, issued)
    held = held_back(as_read, issued, confirmed, f"{entry.id}: ")
    record = as_read.assign(suspect=as_read["suspect"] | as_read["end"].isin(held))
    doubts = suspects(as_read)
    gauge = Gauge(entry.id, held=held, doubts=doubts[~doubts["end"].isin([*held, *confirmed])])

    months = _last_months(record, settings.calendar, issued)
    with suppress(TooShortError):
        gauge.earlier = _earlier_outlook(record, months.tail(PERIODS), settings.calendar, inputs)
    try:
        # Marked as suspect, one reading would void all the running month's.
        _look_ahead(gauge, record[~record["end"].isin(held)], settings, inputs)
    except TooShortError as error:
        gauge.problem = str(error)
        log.warning(f"{entry.id}: No outlook. {error}")

    name = station.name if entry.is_listed else settings.name or station.name
    last_reading = record["end"].iloc[-1]
    silent = issued - last_reading > STALE_DAYS * DAY
    gauge.facts |= {"id": entry.id, "station": name, "lat": station.lat, "lon": station.lon}
    gauge.facts |= {"last_reading": last_reading, "silent": silent}
    gauge.facts |= _last_month(record, months.tail(1), gauge) | season.spi_until(record, months)
    if is_daily(record) and not silent:
        gauge.facts |= season.days_without_rain(record) | season.season_starts(record)
    return gauge


def _last_months(record: pd.DataFrame, calendar: str, issued: pd.Timestamp) -> pd.DataFrame:
    """The months of the year or so before the running one, whether or not they were read."""
    months = calendar_months(calendar, issued - 2 * RECENT, issued).query("end < @issued")
    if months.empty:
        raise LunarbookError(f"The calendar {calendar} has no month just before {issued:%Y-%m-%d}.")
    read = to_months(record, calendar, hindsight=True)
    return months.merge(read.drop(columns=["label", "end"]), how="left")


def _last_month(record: pd.DataFrame, month: pd.DataFrame, gauge: Gauge) -> dict[str, Any]:
    """Its total, its normal, and its class or the reason why it has none."""
    last, normal = month.iloc[0], normals(record, month).iloc[0]
    found = {"label": last["label"], "mm": last["rain_mm"], "prorated": last["prorated"]}
    if np.isnan(normal["normal_mm"]) and last["label"] in gauge.earlier.index:
        normal = gauge.earlier.loc[last["label"]]  # the outlook's smoothed mean
    found |= normal[["normal_mm", "normal_period"]].to_dict()
    reasons = {
        "held_back": any(last["start"] <= day <= last["end"] for day in gauge.held),
        "no_readings": not last["days_observed"] > 0 and np.isnan(last["rain_mm"]),
        "suspect_readings": last["suspect"],
        "days_missing": np.isnan(last["rain_mm"]),
        "too_few_years": np.isnan(normal["normal_mm"]),
        "usually_dry": normal["normal_mm"] < MIN_NORMAL_MM,
    }
    if reason := next((name for name, applies in reasons.items() if applies), None):
        return found | {"no_class": reason}
    percent = _percent(last["rain_mm"], normal["normal_mm"])
    return found | {"percent_of_normal": percent, "class": _class_of(percent).item()}


def _percent(rain: Any, normal: Any) -> Any:
    return np.round(100 * rain / np.where(normal >= MIN_NORMAL_MM, normal, np.nan))


def _class_of(percent: Any) -> np.ndarray:
    """BMKG's class (sifat hujan) of a percentage of normal, as it is printed."""
    low, high = (100 * SHARE_BOUNDS).round()
    tests = [percent < low, percent <= high, percent > high]
    return np.select(tests, ["below", "normal", "above"], "unknown")


def _look_ahead(gauge: Gauge, record: pd.DataFrame, settings: Parameters, inputs: dict) -> None:
    """Fill in the outlooks, and how their like did before."""
    issued, calendar = settings.day, settings.calendar
    leads = LEADS if calendar.startswith("hijri") else PERIODS + 1  # far enough to reach Ramadan
    past = past_outlooks(record, calendar, issued=issued, leads=leads, **inputs)
    table, next_three = outlook_table(past, settings.threshold), past.next_three()
    is_near = table["start"] <= table[f"{TOTAL}end"].max()
    gauge.outlooks["months"] = table[is_near | table["label"].str.startswith("Ramadan")]
    gauge.ahead = _with_leans(periods(gauge.outlooks["months"])).sort_values("end", kind="stable")
    gauge.facts["lean"] = gauge.ahead["lean"].get(TOGETHER)
    if inputs["predictors"] and table["predictors_used"][is_near].any():
        gauge.predictors = inputs["predictors"].names

    errors = [_errors(past, "months").query("lead <= @is_near.sum()"), _errors(next_three, "total")]
    leans = _with_leans(chances(next_three)).dropna(subset="came")
    gauge.past_leans = leans.astype({"came": float})
    with suppress(TooShortError):
        if is_daily(record):
            past = past_outlooks(record, "dekad", issued=issued, leads=PERIODS, **inputs)
            table = outlook_table(past, season.WET_DEKAD_MM)
            gauge.outlooks["dekads"] = table.loc[:, ~table.columns.str.endswith(MONTHLY_ONLY)]
            errors.append(_errors(past, "dekads"))
    gauge.errors = pd.concat(errors).assign(id=gauge.id)


def _earlier_outlook(
    record: pd.DataFrame, months: pd.DataFrame, calendar: str, inputs: dict
) -> pd.DataFrame:
    """The outlook of the last three months, as issued on their first day, beside what fell."""
    if months["rain_mm"].isna().all():
        return pd.DataFrame()
    then = months["start"].iloc[0]
    seen = record_until(record, then)
    outlook = past_outlooks(
        seen, calendar, issued=then, leads=PERIODS + 1, hindcast=False, **inputs
    )
    rows = periods(outlook_table(outlook).head(PERIODS))
    months = months.set_index("label")
    fell = months["rain_mm"].copy()
    # The total is of the time that was still to come, which the first day's reading was not.
    fell[TOGETHER] = fell.sum(skipna=False) - rows["measured_mm"].iloc[0]
    rows.update(normals(record, months))  # so that a month has the class that its own bulletin gave
    return _with_leans(rows.assign(actual_mm=fell))


def _with_leans(rows: pd.DataFrame) -> pd.DataFrame:
    """Outlooks with their `lean`, its `chance` in any year, and whether it `came` true."""
    lean = leaning(rows, *CLASS_CHANCES).fillna("as_usual")
    fell = _class_of(_percent(rows["actual_mm"], rows["normal_mm"]))
    came = pd.Series(fell == np.where(lean == "drier", "below", "above"), rows.index, object)
    dry, wet = (rows[f"usual_chance_{name}"] for name in CLASS_CHANCES)
    judged = (lean != "as_usual") & (fell != "unknown")
    return rows.assign(
        lean=lean, fell=fell, came=came.where(judged), chance=dry.where(lean == "drier", wet)
    )


def _errors(past: PastOutlooks, kind: str) -> pd.DataFrame:
    """The CRPS of each past outlook and of its rivals, and whether its 80% range held."""
    outlook, smooth = past.crps()
    scores = {"outlook": outlook, "smooth": smooth, "inside": covered(past.outlook, past.actual)}
    table = past.rows[["lead", "year"]].assign(kind=kind, **scores)
    if past.without is not None:
        table["without"] = np.where(past.rows["informed"], past.crps_without(), np.nan)
    return table.dropna(subset="outlook")
