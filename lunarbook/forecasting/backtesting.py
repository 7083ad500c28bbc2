"""The one rolling-origin backtest: from months to the forecasts table."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd

from lunarbook.errors import LunarbookError, TooShortError
from lunarbook.forecasting.fold import QUANTILE_COLUMNS, Fold, Forecaster
from lunarbook.forecasting.own import guarded
from lunarbook.rain.calendars import DAY, YEAR_DAYS, calendar_months, days_in, edges_of
from lunarbook.running.runner import run
from lunarbook.settings import TEST_YEARS

MIN_TEST_YEARS = 3
MIN_TRAINING_YEARS = 5
MAX_TRAINING_YEARS = 50
MAX_LEAD = 24
ONE_FIT = 1000  # years between refits, so that there is none
GREGORIAN_MONTHS = 12
# A model is one forecaster, or the mean of several, such as a network under each seed.
Models = Mapping[str, Forecaster | Sequence[Forecaster]]
log = logging.getLogger("lunarbook")


@dataclass(frozen=True)
class Schedule:
    """When forecasts start, how often models are refitted, and how many months ahead they look.

    `equal_lengths` cuts each fit's past to twelve months a year, as many as Gregorian ones.
    """

    test_start: pd.Timestamp
    refit_years: int
    leads: int = MAX_LEAD
    equal_lengths: bool = False


def first_test_day(months: pd.DataFrame, years: int | None = TEST_YEARS) -> pd.Timestamp:
    """The start of the last `years` years, for all calendars; with None, as early as can be.

    It is later if training needs more usable months, and earlier if the test does.
    """
    days = []
    for calendar, own in months.groupby("calendar"):
        usable = own.dropna(subset="rain_mm")
        have, needed = usable["days"].sum() / YEAR_DAYS, MIN_TRAINING_YEARS + MIN_TEST_YEARS
        if have < needed:
            raise TooShortError(
                f"A hindcast needs {needed} years of usable months ({MIN_TRAINING_YEARS} to "
                f"train and {MIN_TEST_YEARS} to test), and this record has "
                f"{np.floor(have * 10) / 10:g} in the {calendar} calendar. Use a longer record."
            )
        years_so_far = usable["days"].cumsum() / YEAR_DAYS
        day_after = usable["end"] + DAY
        days.append(day_after[years_so_far >= MIN_TRAINING_YEARS].iloc[0])
        if years is not None:
            latest = day_after[have - years_so_far >= min(years, MIN_TEST_YEARS)].iloc[-1]
            days.append(min(day_after.iloc[-1] - pd.DateOffset(years=years), latest))
    return max(days)


def backtest(
    months: pd.DataFrame,
    models: Models | Callable[[str], Models],
    schedule: Schedule,
    scheduler: str | None = None,
    *,
    calendars: Iterable[str],
) -> pd.DataFrame:
    """Forecast with every model, in every calendar of `months`, from each origin in turn.

    `calendars` holds those calendars, which date the months beyond the record. Where
    the models differ by calendar, give a function that returns them for a calendar's name.

    Origins run from the last month that ends before `schedule.test_start` to the last usable
    month. `actual_mm` is empty where a month has no total, is suspect, or lies in the future.
    """
    given = {str(calendar): calendar for calendar in calendars}
    plans = []
    for calendar, own in months.groupby("calendar", sort=False):
        table = _extended(own, given[calendar], schedule.leads)
        folds = _folds(table, schedule)
        rows = _target_rows(table, folds)
        for name, model in (models(calendar) if callable(models) else models).items():
            members = [guarded(member, name) for member in ([model] if callable(model) else model)]
            by_fold = [[partial(member, fold) for member in members] for _, fold in folds]
            plans.append((name, rows, by_fold))
    names = {job: name for name, _, by_fold in plans for job in chain(*by_fold)}
    results = dict(zip(names, run(list(names), scheduler, kinds=names.values()), strict=True))

    parts = []
    for name, rows, by_fold in plans:
        fits = [[results[job].clip(min=0) for job in jobs] for jobs in by_fold]
        rates = np.concatenate([np.mean(by_member, axis=0) for by_member in fits])
        if np.isnan(rates).all():
            raise LunarbookError(f"The model {name} gave no forecast that is a number.")
        parts.append(_with_forecasts(rows.assign(model=name), rates))
    forecasts = pd.concat(parts, ignore_index=True)
    return forecasts[forecasts.pop("in_calendar")].reset_index(drop=True)


def last_fold(months: pd.DataFrame, calendar: str, leads: int) -> Fold:
    """The fold that is fitted on all of one calendar's months, and forecasts those after them."""
    table = _extended(months, calendar, leads)
    ((_, fold),) = _folds(table, Schedule(table["start"].iloc[-leads], ONE_FIT, leads))
    return fold


def _extended(months: pd.DataFrame, calendar: str, leads: int) -> pd.DataFrame:
    """The months from the first usable one to the last, then `leads` more with no rain.

    Past the calendar's end, months of the usual length stand in, and are dropped afterwards.
    """
    usable = np.flatnonzero(months["rain_mm"].notna())
    known = months.iloc[usable[0] : usable[-1] + 1]
    after = known["end"].iloc[-1] + DAY
    usual = round(days_in(known).mean()) * DAY
    future = calendar_months(calendar, after, after + 2 * leads * usual).head(leads)
    table = pd.concat([known, future], ignore_index=True).assign(in_calendar=True)
    if lacking := leads - len(future):
        last = table["end"].iloc[-1]
        log.warning(f"The {calendar} calendar ends on {last:%Y-%m-%d}, and so do its forecasts.")
        starts = pd.date_range(last + DAY, periods=lacking, freq=usual)
        stand_ins = {"start": starts, "end": starts + usual - DAY, "in_calendar": False}
        table = pd.concat([table, pd.DataFrame(stand_ins)], ignore_index=True)
    suspect = table["suspect"].eq(True)
    return table.assign(calendar=str(calendar), suspect=suspect, days=days_in(table))


def _folds(table: pd.DataFrame, schedule: Schedule) -> list[tuple[int, Fold]]:
    """Each refit's fold, with the position in `table` of its first month."""
    rate = (table["rain_mm"] / table["days"]).to_numpy()[: -schedule.leads]
    ruled_out = table["ruled_out"].to_numpy()[: -schedule.leads]
    edges, ends = edges_of(table), table["end"].to_numpy()
    step = pd.DateOffset(years=schedule.refit_years)
    refit_days = pd.date_range(schedule.test_start, table["end"].iloc[-1], freq=step)
    at_first, *at_later = table["end"].searchsorted(refit_days)
    # The last origin alone is not worth a refit: nothing forecast from it can be scored.
    trained_counts = [min(at_first, len(rate)), *(count for count in at_later if count < len(rate))]
    seen_counts = [*(count - 1 for count in trained_counts[1:]), len(rate)]
    folds = []
    for trained, seen in zip(trained_counts, seen_counts, strict=True):
        is_ruled_out = ruled_out <= ends[trained - 1]  # as known on the day of the fit
        sound = np.where(is_ruled_out, np.nan, rate)
        first = _first_trained(sound[:trained], edges[: trained + 1])
        if schedule.equal_lengths:
            years = (edges[trained] - edges[first]) / YEAR_DAYS
            first = max(first, trained - round(GREGORIAN_MONTHS * years))
        fold_edges = edges[first : seen + schedule.leads + 1]
        fold = Fold(sound[first:seen], fold_edges, int(trained - first), schedule.leads)
        folds.append((first, fold))
    return folds


def _first_trained(rate: np.ndarray, edges: np.ndarray) -> int:
    """Where training starts: 50 years back, or further if a gap leaves those too few readings."""
    recent = edges.searchsorted(edges[-1] - MAX_TRAINING_YEARS * YEAR_DAYS)
    usable_days = np.diff(edges) * np.isfinite(rate)
    years_from_here = usable_days[::-1].cumsum()[::-1] / YEAR_DAYS
    enough = np.flatnonzero(years_from_here >= MIN_TRAINING_YEARS)
    return int(min(recent, enough.max(initial=0)))


def _target_rows(table: pd.DataFrame, folds: list[tuple[int, Fold]]) -> pd.DataFrame:
    """A row for each origin and lead, with the month that is forecast and what fell in it."""
    targets = np.concatenate([first + fold.targets for first, fold in folds])
    origins, leads = targets[:, 0] - 1, np.arange(1, targets.shape[1] + 1)
    month = table.iloc[targets.ravel()].reset_index(drop=True)
    return pd.DataFrame(
        {
            "calendar": month["calendar"],
            "model": "",
            "origin": table["end"].to_numpy()[origins].repeat(len(leads)),
            "lead": np.tile(leads, len(origins)),
            "start": month["start"],
            "end": month["end"],
            "actual_mm": month["rain_mm"].mask(month["suspect"]),
            "in_calendar": month["in_calendar"],
        }
    )


def _with_forecasts(rows: pd.DataFrame, rates: np.ndarray) -> pd.DataFrame:
    """The rows with their forecast totals. Of quantiles, the median is the forecast."""
    totals = rates.reshape(len(rows), -1) * days_in(rows).to_numpy()[:, None]
    if rates.ndim == 2:
        return rows.assign(forecast_mm=totals[:, 0])
    quantiles = pd.DataFrame(totals, columns=QUANTILE_COLUMNS)
    return rows.assign(forecast_mm=quantiles["q50"]).join(quantiles)
