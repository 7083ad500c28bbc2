"""The outlook as users get it: amounts and chances, beside the usual ones and the past skill."""

from datetime import date
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd

from lunarbook.errors import LunarbookError, TooShortError
from lunarbook.forecasting.fold import QUANTILE_COLUMNS
from lunarbook.outlook.indices import indices_used, load_indices, warn_if_late
from lunarbook.outlook.verification import (
    TERCILE_COLUMNS,
    TOTAL_MONTHS,
    PastOutlooks,
    past_outlooks,
    skill,
)
from lunarbook.rain.calendars import DAY, days_in
from lunarbook.rain.predictors import Predictors
from lunarbook.rain.records import Station
from lunarbook.reading.options import ReadOptions
from lunarbook.reading.predictors import SHORTEST_MONTH, read_predictors
from lunarbook.settings import Parameters

TOTAL = "three_month_"
LONG_PAST = 92 * DAY
MAX_DAYS_AHEAD = 366
AMOUNT_BOUNDS = np.array([100, 300, 500])  # BMKG's classes of a month's rain, in mm
SHARE_BOUNDS = np.array([0.85, 1.15])  # BMKG's classes of its share of normal
MIN_NORMAL_MM = 0.1
AMOUNT_COLUMNS = [
    *("lead", "start", "end", "actual_mm", "forecast_mm", *QUANTILE_COLUMNS),
    *("label", "season", "normal_mm", *TERCILE_COLUMNS, "mean_mm", "measured_mm"),
]
# Each set of classes, from dry to wet. The CSV has `chance_CLASS` and `SET_skill`.
CLASSES = {
    "tercile": ("below_normal", "near_normal", "above_normal"),
    "any_rain": ("no_rain", "any_rain"),
    "amount": ("0_to_100_mm", "100_to_300_mm", "300_to_500_mm", "over_500_mm"),
    "percent": ("under_85_percent", "85_to_115_percent", "over_115_percent"),
    "threshold": ("up_to_threshold", "over_threshold"),
}
MONTHLY_ONLY = ("amount_skill", *CLASSES["amount"])  # how the columns of those classes end
Options = TypeVar("Options", bound=ReadOptions)


def day_of_issue(issued: str | date | None) -> pd.Timestamp:
    """The day that was asked for, or today."""
    today = pd.Timestamp(date.today())
    try:
        day = today if issued is None else pd.Timestamp(date.fromisoformat(str(issued)[:10]))
    except ValueError:
        raise LunarbookError(f"Bad day of issue {issued!r}. Write it like 2022-09-01.") from None
    if day > today + MAX_DAYS_AHEAD * DAY:
        raise LunarbookError(f"The day of issue, {day:%Y-%m-%d}, is over a year from today.")
    return day


def day_in_book(record: pd.DataFrame, issued: str | date | None) -> pd.Timestamp:
    """The same for a chapter; but if the record ended long ago, the day after its end."""
    day, last = day_of_issue(issued), record["end"].iloc[-1]
    return last + DAY if issued is None and day - last > LONG_PAST else day


def as_of(options: Options, issued: str | date | None) -> Options:
    """The reader's options, made to stop on the day of issue so that nothing later judges it."""
    if issued is None:
        return options
    day = f"{day_of_issue(issued):%Y-%m-%d}"
    return options.model_copy(update={"end": min(str(options.end or day), day)})


def record_until(record: pd.DataFrame, issued: pd.Timestamp) -> pd.DataFrame:
    """The readings that had been taken by the day of issue, as they could be judged then."""
    seen = record[record["end"] <= min(issued, pd.Timestamp(date.today()))]
    if seen.empty:
        raise TooShortError(
            f"The record starts on {record['start'].iloc[0]:%Y-%m-%d}, so it has no reading by "
            f"the day of issue, {issued:%Y-%m-%d}."
        )
    shown_by_then = seen["end"] + seen["known_after"] * DAY <= issued
    return seen.assign(suspect=seen["suspect"] & shown_by_then)


def given_predictors(settings: Parameters, path: Path | None = None) -> Predictors | None:
    """The predictors of the settings, or of another file, as they stood on the day of issue."""
    given = path or settings.predictors
    if not isinstance(given, str | Path):
        return given
    until = day_of_issue(settings.issued)
    return read_predictors(Path(given).expanduser(), settings.predictor_delay, until)


def issue_outlook(station: Station, settings: Parameters) -> pd.DataFrame:
    """`make_outlook`, with the indices and the predictors that the settings name."""
    predictors, indices = given_predictors(settings), load_indices(settings.indices)
    return make_outlook(
        station, settings.calendar, indices, settings.threshold, settings.issued, predictors
    )


def make_outlook(
    station: Station,
    calendar: str,
    indices: Predictors | None,
    threshold: float | None = None,
    issued: str | date | None = None,
    predictors: Predictors | None = None,
) -> pd.DataFrame:
    """The month that holds the day of issue and the eleven after, a row for each.

    The next three months together are in the `three_month_` columns of the row for lead 3.
    """
    day = day_of_issue(issued)
    record = record_until(station.record, day)
    past = past_outlooks(record, calendar, indices, day, predictors=predictors)
    table = outlook_table(past, threshold)
    if indices is not None:
        warn_if_late(indices, day)
        for name, index in indices_used(indices, day).iterrows():
            table[name], table[f"{name}_end"] = index["value"], index["end"]
    return table.assign(station=station.name)[["station", *table]]


def outlook_table(past: PastOutlooks, threshold: float | None = None) -> pd.DataFrame:
    """The last of the past outlooks, described."""
    if threshold is not None and not 0 <= threshold < np.inf:
        raise LunarbookError(f"Bad threshold {threshold!r}. Give a total of 0 mm or more.")
    rows = past.rows[past.latest].reset_index(drop=True)
    if rows["normal_mm"].isna().all():
        raise TooShortError(
            "The record has too few readings at the times of year that the outlook covers."
        )
    table = _described(past, threshold)
    if len(rows) > TOTAL_MONTHS and days_in(rows).max() >= SHORTEST_MONTH:
        total = _described(past.next_three(), threshold).set_index("lead")
        monthly_only = total.columns.str.endswith(("actual_mm", *MONTHLY_ONLY))
        table = table.join(total.loc[:, ~monthly_only].add_prefix(TOTAL), on="lead")

    last_reading = past.record.loc[~past.record["suspect"], "end"].max()
    heading = {"calendar": past.months["calendar"][0], "model": "outlook", "origin": last_reading}
    table = table.assign(issued=past.issued).join(rows[["days_measured", "normal_period"]])
    return table.assign(**heading)[[*heading, *table]]


def chances(past: PastOutlooks, threshold: float | None = None) -> pd.DataFrame:
    """Every row of the past outlooks, with its amounts, its chances and the usual ones."""
    columns = {"mean_mm": past.outlook.mean(), "measured_mm": past.outlook.measured}
    for prefix, rain in {"chance": past.outlook, "usual_chance": past.usual}.items():
        for kind, bounds in _bounds(past, threshold).items():
            between = np.abs(np.diff(rain.chance_over(bounds), prepend=1, append=0)).round(6)
            names = [f"{prefix}_{name}" for name in CLASSES[kind]]
            columns |= dict(zip(names, between.T, strict=True))
    return past.table().join(pd.DataFrame(columns))


def _bounds(past: PastOutlooks, threshold: float | None) -> dict[str, np.ndarray]:
    """The amounts that part each set of `CLASSES`."""
    normal = past.rows["normal_mm"].to_numpy()
    bounds = {
        "tercile": past.terciles(),
        "any_rain": np.zeros(1),
        "amount": AMOUNT_BOUNDS,
        "percent": np.outer(np.where(normal >= MIN_NORMAL_MM, normal, np.nan), SHARE_BOUNDS),
    }
    return bounds if threshold is None else bounds | {"threshold": np.array([threshold])}


def _described(past: PastOutlooks, threshold: float | None) -> pd.DataFrame:
    """The last outlook's amounts and chances, and the past skill at each lead and season."""
    rows = chances(past, threshold)[past.latest].reset_index(drop=True)
    rows = rows.assign(actual_mm=np.nan, forecast_mm=rows["q50"]).round({"normal_mm": 3})
    table = rows.filter(AMOUNT_COLUMNS)
    if threshold is not None:
        table["threshold_mm"] = threshold
    if past.without is not None:
        table["predictors_used"] = rows["informed"]
    return table.join([rows.filter(like="chance_"), _track_record(past, threshold)])


def _track_record(past: PastOutlooks, threshold: float | None) -> pd.DataFrame:
    errors, smooth = past.crps()
    bounds = _bounds(past, threshold)
    class_scores = {f"{kind}_skill": past.rps(limits) for kind, limits in bounds.items()}
    with_intervals = {"skill": smooth}
    if past.without is not None:
        informed = past.rows["informed"]
        with_intervals["predictors_skill"] = np.where(informed, past.crps_without(), np.nan)
    leads, seasons, years = (past.rows[name].to_numpy() for name in ("lead", "season", "year"))
    table = []
    for lead, season in zip(leads[past.latest], seasons[past.latest], strict=True):
        alike = (leads == lead) & (seasons == season)
        row = {"months_scored": np.isfinite(errors[alike]).sum()}
        for name, reference in with_intervals.items():
            row |= skill(name, errors[alike], reference[alike], years[alike])
        for name, (score, reference) in class_scores.items():
            row[name] = skill(name, score[alike], reference[alike], years[alike])[name]
        table.append(row)
    return pd.DataFrame(table).round(4)
