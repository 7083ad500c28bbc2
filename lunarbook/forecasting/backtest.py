"""The one rolling-origin backtest: from months to the forecasts table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from lunarbook.errors import TooShortError
from lunarbook.forecasting.fold import QUANTILE_COLUMNS, Fold, Forecaster
from lunarbook.rain.calendars import DAY, YEAR_DAYS, calendar_months, days_in, edges_of
from lunarbook.running.runner import run

TEST_YEARS = 15
MIN_TEST_YEARS = 3
MIN_TRAINING_YEARS = 5
MAX_TRAINING_YEARS = 50
MAX_LEAD = 24
# A model is the mean of its members, such as one network under several seeds.
Models = Mapping[str, Sequence[Forecaster]]


@dataclass(frozen=True)
class Schedule:
    """When forecasts start, how often models are refitted, and how far ahead they look.

    `equal_lengths` cuts each fit's past to twelve months a year, as many as Gregorian ones.
    """

    test_start: pd.Timestamp
    refit_years: int
    leads: int = MAX_LEAD
    equal_lengths: bool = False


def first_test_day(months: pd.DataFrame, years: int = TEST_YEARS) -> pd.Timestamp:
    """The start of the last `years` years, or later if training needs it, for all calendars."""
    days = []
    for calendar, own in months.groupby("calendar"):
        usable = own.dropna(subset="rain_mm")
        usable_years = usable["days"].cumsum() / YEAR_DAYS
        have, needed = usable["days"].sum() / YEAR_DAYS, MIN_TRAINING_YEARS + MIN_TEST_YEARS
        if have < needed:
            raise TooShortError(
                f"A hindcast needs {needed} years of usable months ({MIN_TRAINING_YEARS} to "
                f"train and {MIN_TEST_YEARS} to test), and this record has "
                f"{np.floor(have * 10) / 10:g} in the {calendar} calendar. Use a longer record."
            )
        days.append(usable["end"][usable_years >= MIN_TRAINING_YEARS].iloc[0] + DAY)
        days.append(usable["end"].iloc[-1] + DAY - pd.DateOffset(years=years))
    return max(days)


def backtest(
    months: pd.DataFrame, models: Models, schedule: Schedule, scheduler: str | None = None
) -> pd.DataFrame:
    """Forecast with every model, in every calendar of `months`, from each origin in turn.

    Origins run from the last month that ends before `schedule.test_start` to the last usable
    month. `actual_mm` is empty where a month has no total, is a copy, or lies in the future.
    """
    tables = [_extended(own, schedule.leads) for _, own in months.groupby("calendar", sort=False)]
    blocks = [
        (table, list(_folds(table, schedule)), name, members)
        for table in tables
        for name, members in models.items()
    ]
    jobs = [
        partial(member, fold)
        for _, folds, _, members in blocks
        for _, fold in folds
        for member in members
    ]
    results = iter(list(run(jobs, scheduler)))
    parts = []
    for table, folds, name, members in blocks:
        rates = [np.mean([next(results).clip(min=0) for _ in members], axis=0) for _ in folds]
        targets = np.concatenate([offset + fold.targets for offset, fold in folds])
        parts.append(_rows(table, name, targets, np.concatenate(rates)))
    return pd.concat(parts, ignore_index=True)


def _extended(months: pd.DataFrame, leads: int) -> pd.DataFrame:
    """The months from the first usable one to the last, then `leads` more with no rain."""
    usable = np.flatnonzero(months["rain_mm"].notna())
    known = months.iloc[usable[0] : usable[-1] + 1]
    calendar, after = known["calendar"].iloc[0], known["end"].iloc[-1] + DAY
    future = calendar_months(calendar, after, after + 32 * leads * DAY).head(leads)
    if len(future) < leads:
        raise TooShortError("Hijri forecasts must end by 2077. Use the calendar hijri-tabular.")
    table = pd.concat([known, future.assign(calendar=calendar, copied=False)], ignore_index=True)
    return table.assign(days=days_in(table))


def _folds(table: pd.DataFrame, schedule: Schedule) -> list[tuple[int, Fold]]:
    """Each refit's fold, with the position in `table` of its first month."""
    rate = (table["rain_mm"] / table["days"]).to_numpy()[: -schedule.leads]
    edges = edges_of(table)
    step = pd.DateOffset(years=schedule.refit_years)
    refits = pd.date_range(schedule.test_start, table["end"].iloc[-1], freq=step)
    counts = table["end"].searchsorted(refits)
    # The last origin alone is not worth a refit: nothing forecast from it can be scored.
    counts = [min(counts[0], len(rate)), *(count for count in counts[1:] if count < len(rate))]
    folds = []
    for trained, next_trained in zip(counts, [*counts[1:], len(rate) + 1], strict=True):
        first = int(edges.searchsorted(edges[trained] - MAX_TRAINING_YEARS * YEAR_DAYS))
        if schedule.equal_lengths:
            first = max(first, trained - round(12 * (edges[trained] - edges[first]) / YEAR_DAYS))
        seen = next_trained - 1
        fold_edges = edges[first : seen + schedule.leads + 1]
        fold = Fold(rate[first:seen], fold_edges, int(trained - first), schedule.leads)
        folds.append((first, fold))
    return folds


def _rows(table: pd.DataFrame, model: str, targets: np.ndarray, rates: np.ndarray) -> pd.DataFrame:
    leads = targets.shape[1]
    month = table.iloc[targets.ravel()].reset_index(drop=True)
    totals = rates.reshape(len(month), -1) * month[["days"]].to_numpy()
    rows = pd.DataFrame(
        {
            "calendar": month["calendar"],
            "model": model,
            "origin": table["end"].to_numpy()[targets[:, 0] - 1].repeat(leads),
            "lead": np.tile(np.arange(1, leads + 1), len(targets)),
            "start": month["start"],
            "end": month["end"],
            "actual_mm": month["rain_mm"].mask(month["copied"]),
            "forecast_mm": totals[:, totals.shape[1] // 2],  # the median, if these are quantiles
        }
    )
    return rows.join(pd.DataFrame(totals, columns=QUANTILE_COLUMNS)) if rates.ndim == 3 else rows
