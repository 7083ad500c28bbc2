"""The outlook as users get it: amounts and chances, beside the usual ones and the past skill."""

from datetime import date

import numpy as np
import pandas as pd

from lunarbook.errors import TooShortError
from lunarbook.forecasting.fold import QUANTILE_COLUMNS
from lunarbook.outlook.indices import indices_used, warn_if_late
from lunarbook.outlook.verification import (
    TERCILE_COLUMNS,
    TOTAL_MONTHS,
    PastOutlooks,
    past_outlooks,
    skill,
)
from lunarbook.quality.screening import held_back
from lunarbook.rain.calendars import DAY, days_in
from lunarbook.rain.predictors import Predictors
from lunarbook.rain.records import Station
from lunarbook.reading.predictors import SHORTEST_MONTH
from lunarbook.reading.station_list import confirmed_days
from lunarbook.settings import Parameters

TOTAL = "three_month_"
LONG_PAST = 92 * DAY
LATEST_READINGS = 100  # enough to show whether zeros are written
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


def day_in_book(record: pd.DataFrame, settings: Parameters) -> pd.Timestamp:
    """A chapter's day of issue. If none is given and the record is old, the day after its end."""
    last = record["end"].iloc[-1]
    is_old = settings.issued is None and settings.day - last > LONG_PAST
    return last + DAY if is_old else settings.day


def record_until(record: pd.DataFrame, issued: pd.Timestamp) -> pd.DataFrame:
    """The readings that had been taken by the day of issue, as they could be judged then."""
    seen = record[record["end"] <= min(issued, pd.Timestamp(date.today()))]
    if seen.empty:
        raise TooShortError(
            f"The record starts on {record['start'].iloc[0]:%Y-%m-%d}, so it has no reading by "
            f"the day of issue, {issued:%Y-%m-%d}."
        )
    # The last cells may wait to be filled in. They stand for zeros only where none is written.
    read = seen[seen["days_observed"] > 0]
    if (read["rain_mm"].tail(LATEST_READINGS) == 0).any():
        seen = seen.loc[: read.index[-1]]
    shown_by_then = seen["end"] + seen["known_after"] * DAY <= issued
    return seen.assign(suspect=seen["suspect"] & shown_by_then)


def sound_until(record: pd.DataFrame, issued: pd.Timestamp, confirmed: str | None) -> pd.DataFrame:
    """`record_until`, less any reading that is held back. Its day then counts as lost."""
    seen = record_until(record, issued)
    return seen[~seen["end"].isin(held_back(seen, issued, confirmed_days(confirmed)))]


def make_outlook(
    station: Station,
    calendar: str,
    indices: Predictors | None,
    threshold: float | None = None,
    issued: str | date | None = None,
    predictors: Predictors | None = None,
    confirmed: str | None = None,
) -> pd.DataFrame:
    """The month that holds the day of issue and the eleven after, a row for each.

    The next three months together are in the `three_month_` columns of the row for lead 3.
    """
    day = pd.Timestamp(issued or date.today())
    record = sound_until(station.record, day, confirmed)
    past = past_outlooks(record, calendar, indices, day, predictors=predictors)
    table = outlook_table(past, threshold)
    if indices is not None:
        warn_if_late(indices, day)
        for name, index in indices_used(indices, day).iterrows():
            table[name], table[f"{name}_end"] = index["value"], index["end"]
    return table.assign(station=station.name)[["station", *table]]


def outlook_table(past: PastOutlooks, threshold: float | None = None) -> pd.DataFrame:
    """The last of the past outlooks, described."""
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
    forecast = rows["own_mm"].round(4) if "own_mm" in rows else rows["q50"]
    rows = rows.assign(actual_mm=np.nan, forecast_mm=forecast).round({"normal_mm": 3})
    table = rows.filter(AMOUNT_COLUMNS)
    if threshold is not None:
        table["threshold_mm"] = threshold
    if past.without is not None:
        table["predictors_used"] = rows["informed"]
    return table.join([rows.filter(like="chance_"), _track_record(past, threshold)])


def _track_record(past: PastOutlooks, threshold: float | None) -> pd.DataFrame:
    errors, climatology = past.losses()
    bounds = _bounds(past, threshold)
    class_scores = {f"{kind}_skill": past.rps(limits) for kind, limits in bounds.items()}
    with_intervals = {"skill": climatology}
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
