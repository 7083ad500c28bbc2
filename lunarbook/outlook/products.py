"""The outlook as users get it: amounts and chances, beside the usual ones and the past skill."""

from datetime import date
from typing import TypeVar

import numpy as np
import pandas as pd

from lunarbook.errors import LunarbookError, TooShortError
from lunarbook.forecasting.fold import QUANTILE_COLUMNS
from lunarbook.outlook.indices import warn_if_late
from lunarbook.outlook.normals import NORMAL_PERIOD, standard_normals
from lunarbook.outlook.scoring import skill
from lunarbook.outlook.verification import TERCILE_COLUMNS, PastOutlooks, past_outlooks
from lunarbook.rain.calendars import DAY
from lunarbook.rain.climate import Rain
from lunarbook.rain.months import to_months
from lunarbook.rain.records import Station
from lunarbook.reading import ReadOptions

TOTAL_MONTHS = 3
TOTAL = "three_month_"
FITTED = "fitted"  # the `normal_period` of the smooth climatology's mean
MAX_DAYS_AHEAD = 366
AMOUNT_BOUNDS = np.array([100, 300, 500])  # BMKG's classes of a month's rain, in mm
SHARE_BOUNDS = np.array([0.85, 1.15])  # BMKG's classes of its share of normal
MIN_NORMAL_MM = 0.1
AMOUNT_COLUMNS = [
    *("lead", "start", "end", "actual_mm", "forecast_mm", *QUANTILE_COLUMNS),
    *("label", "season", "normal_mm", *TERCILE_COLUMNS),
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


def make_outlook(
    station: Station,
    calendar: str,
    indices: pd.DataFrame | None,
    threshold: float | None = None,
    issued: str | date | None = None,
) -> pd.DataFrame:
    """The month that holds the day of issue and the eleven after, a row for each.

    The first three months together are in the `three_month_` columns of the row for lead 3.
    """
    day = day_of_issue(issued)
    record = record_until(station.record, day)
    months = to_months(record, calendar, hindsight=True)
    past = past_outlooks(record, months, indices, day)
    table = outlook_table(record, months, past, day, threshold)
    if indices is not None:
        warn_if_late(indices, day)
    return table.assign(station=station.name)[["station", *table]]


def outlook_table(
    record: pd.DataFrame,
    months: pd.DataFrame,
    past: PastOutlooks,
    issued: pd.Timestamp,
    threshold: float | None,
) -> pd.DataFrame:
    """The last of the past outlooks, described."""
    if threshold is not None and not 0 <= threshold < np.inf:
        raise LunarbookError(f"Bad threshold {threshold!r}. Give a total of 0 mm or more.")
    fitted = past.usual.mean()[past.latest]
    if np.isnan(fitted).all():
        raise TooShortError(
            "The record has too few readings at the times of year that the outlook covers."
        )
    standard = np.where(np.isnan(fitted), np.nan, standard_normals(record, past.rows[past.latest]))
    normal = np.where(np.isnan(standard), fitted, standard)
    table = _described(past, normal, threshold)

    total = _described(past.together(TOTAL_MONTHS), normal[:TOTAL_MONTHS].sum(), threshold)
    monthly_only = total.columns.str.endswith(("actual_mm", *MONTHLY_ONLY))
    total = total.loc[:, ~monthly_only].set_index("lead")
    table = table.join(total.add_prefix(TOTAL), on="lead")

    last_reading = record.loc[~record["suspect"], "end"].max()
    days_known = months.set_index("start")["days_known"]
    heading = {"calendar": months["calendar"].iloc[0], "model": "outlook", "origin": last_reading}
    table = table.assign(
        **heading,
        issued=issued,
        days_measured=days_known.reindex(table["start"], fill_value=0).to_numpy(),
        normal_period=np.where(np.isnan(standard), FITTED, NORMAL_PERIOD),
    )
    table["normal_period"] = table["normal_period"].where(table["normal_mm"].notna())
    return table[[*heading, *table.columns.drop(list(heading))]]


def _described(past: PastOutlooks, normal: np.ndarray, threshold: float | None) -> pd.DataFrame:
    """The last outlook's amounts and chances, and the past skill at each lead and season."""
    latest = past.latest
    outlook = past.outlook[latest]
    rows = past.table()[latest].reset_index(drop=True)
    rows = rows.assign(actual_mm=np.nan, forecast_mm=rows["q50"], normal_mm=np.round(normal, 3))
    table = rows.filter(AMOUNT_COLUMNS)

    normals = past.usual.mean()
    normals[latest] = normal
    bounds = {
        "tercile": past.terciles(),
        "any_rain": np.zeros(1),
        "amount": AMOUNT_BOUNDS,
        "percent": np.outer(np.where(normals >= MIN_NORMAL_MM, normals, np.nan), SHARE_BOUNDS),
    }
    if threshold is not None:
        bounds["threshold"], table["threshold_mm"] = np.array([threshold]), threshold

    def chances(prefix: str, rain: Rain) -> pd.DataFrame:
        columns: dict[str, np.ndarray] = {}
        for name, limits in bounds.items():
            over = rain.chance_over(limits)[latest]
            between = np.abs(np.diff(over, prepend=1, append=0)).round(6)
            columns |= dict(zip(CLASSES[name], between.T, strict=True))
        return pd.DataFrame(columns).add_prefix(prefix)

    amounts = pd.DataFrame({"mean_mm": outlook.mean(), "measured_mm": outlook.measured})
    parts = [chances("chance_", past.outlook), _track_record(past, bounds), amounts]
    return table.join([*parts, chances("usual_chance_", past.usual)])


def _track_record(past: PastOutlooks, bounds: dict[str, np.ndarray]) -> pd.DataFrame:
    errors, smooth = past.crps()
    class_scores = {f"{name}_skill": past.rps(limits) for name, limits in bounds.items()}
    leads, seasons, years = (past.rows[name].to_numpy() for name in ("lead", "season", "year"))
    table = []
    for lead, season in zip(leads[past.latest], seasons[past.latest], strict=True):
        alike = (leads == lead) & (seasons == season)
        row = {"months_scored": np.isfinite(errors[alike]).sum()}
        row |= skill("skill", errors[alike], smooth[alike], years[alike])
        for name, (score, reference) in class_scores.items():
            row[name] = skill(name, score[alike], reference[alike], years[alike])[name]
        table.append(row)
    return pd.DataFrame(table).round(4)
