"""One gauge's part in the `calendars` test: each learner's yearly losses, real and planted."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from lunarbook.errors import TooShortError
from lunarbook.fair.losses import on_own_months, on_same_days, overlaps, relative, sides
from lunarbook.fair.planting import PLANTED_PERCENTS, planted
from lunarbook.forecasting.backtesting import ONE_FIT, Schedule, backtest, first_test_day
from lunarbook.forecasting.baselines import REFERENCE
from lunarbook.forecasting.models import NETWORK_MEAN, OUTLOOK, RIDGE, SEASON, by_name, members
from lunarbook.forecasting.tuning import Tuning
from lunarbook.rain.calendars import COMPARED
from lunarbook.rain.months import in_calendars, shared_span
from lunarbook.rain.records import is_daily
from lunarbook.settings import Settings

OWN_MONTHS, SAME_DAYS, INDONESIAS = "own months", "same days", "Indonesia's calendar"
RIDGE_REFIT_YEARS = 10
LEADS = (3, 6, 12, 24)
LONGER, MORE_LAGS = 5, 2  # times the usual
INDONESIAN = ("gregorian", "hijri-indonesia")


class Case(NamedTuple):
    """A learner, the way that it is run or scored, and the percent of rain planted."""

    model: str
    variant: str = OWN_MONTHS
    planted: int = 0


class Pair(NamedTuple):
    """Forecasts in two calendars, as `sides` gives them, and their `overlaps`."""

    gregorian: pd.DataFrame
    challenger: pd.DataFrame
    windows: pd.DataFrame

    @classmethod
    def of(cls, record: pd.DataFrame, forecasts: pd.DataFrame) -> "Pair":
        gregorian, challenger = sides(forecasts)
        return cls(gregorian, challenger, overlaps(record, gregorian, challenger))

    def losses(self, model: str, percent: int) -> dict[Case, pd.DataFrame]:
        """A model's yearly losses on each calendar's own months, and on the same days."""
        both = (self.gregorian, self.challenger)
        return {
            Case(model, OWN_MONTHS, percent): on_own_months(both, model),
            Case(model, SAME_DAYS, percent): on_same_days(both, model, self.windows),
        }


class GaugeLosses(NamedTuple):
    """Each case's yearly losses, what the shared networks read, and the trials of any tuning."""

    losses: dict[Case, pd.DataFrame]
    pairs: dict[int, Pair]  # by percent planted
    trials: pd.DataFrame


def gauge_losses(record: pd.DataFrame, settings: Settings, in_sample: bool) -> GaugeLosses:
    """All of a gauge's cases. The networks' controls and replies run only `in_sample`."""
    calendars = settings.calendars
    record = shared_span(record, calendars)
    settings = settings.model_copy(update={"tune": settings.tune or {}})  # no effort's own search
    own = by_name(settings.models)
    own = {name: model for name, model in own.items() if name not in (REFERENCE, RIDGE, OUTLOOK)}
    replying = in_sample and not settings.tune
    losses: dict[Case, pd.DataFrame] = {}
    pairs = {}
    for percent in (0, *PLANTED_PERCENTS):
        rain = planted(record, settings.challenger, percent)
        pairs[percent] = Pair.of(rain, _every_year(rain, calendars, settings))
        losses |= pairs[percent].losses(RIDGE, percent)
        if percent and not in_sample:
            continue
        leads = max(LEADS) if replying and not percent else 1
        forecasts, tried = _last_years(rain, calendars, settings, [*own.values()], leads)
        pair = Pair.of(rain, forecasts)
        for model in (NETWORK_MEAN, *own):
            losses |= pair.losses(model, percent)
        if not percent:
            trials = tried
            losses |= _replies(record, settings, forecasts) if replying else {}
    return GaugeLosses(losses, pairs, trials)


def _replies(
    record: pd.DataFrame, settings: Settings, forecasts: pd.DataFrame
) -> dict[Case, pd.DataFrame]:
    """The paper's networks, with each change to the `forecasts` that its authors might ask for."""
    steps, epochs = LONGER * settings.budget.steps, settings.epochs and LONGER * settings.epochs
    more_lags = settings.model_copy(update={"lags": MORE_LAGS * settings.lags})
    hindcast = partial(_last_years, record, settings.calendars)
    changed = {
        "longer training": partial(hindcast, settings, steps=steps, epochs=epochs),
        "more lags": partial(hindcast, more_lags),
        "date as an input": partial(hindcast, settings, suffix=SEASON),
    }
    replies, case = {}, partial(Case, NETWORK_MEAN)
    if is_daily(record) and settings.calendars == COMPARED:
        changed[INDONESIAS] = partial(_last_years, record, INDONESIAN, settings)
        with suppress(TooShortError):  # a record may be just too short in other months
            by_ridge = _every_year(record, INDONESIAN, settings)
            replies[Case(RIDGE, INDONESIAS)] = on_own_months(sides(by_ridge), RIDGE)
    for reply, changed_hindcast in changed.items():
        with suppress(TooShortError):  # the lags may outnumber the training months
            changed_forecasts, _ = changed_hindcast()
            replies[case(reply)] = on_own_months(sides(changed_forecasts), NETWORK_MEAN)
    for lead in LEADS:
        replies[case(f"lead {lead}")] = on_own_months(sides(forecasts, lead), NETWORK_MEAN)
    replies[case("MAPE")] = on_own_months(sides(forecasts), NETWORK_MEAN, relative)
    return replies


def _every_year(record: pd.DataFrame, calendars: Sequence[str], settings: Settings) -> pd.DataFrame:
    """`ridge`'s forecasts of every year after the first few."""
    months = in_calendars(record, calendars)
    schedule = Schedule(first_test_day(months, years=None), RIDGE_REFIT_YEARS, leads=1)
    models = {name: members(name, settings) for name in (REFERENCE, RIDGE)}
    return backtest(months, models, schedule, settings.scheduler, calendars=calendars)


def _last_years(
    record: pd.DataFrame,
    calendars: Sequence[str],
    settings: Settings,
    own: Sequence[Any] = (),
    leads: int = 1,
    suffix: str = "",
    **changes: Any,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Forecasts of the last years, and the trials of the settings that were tuned before them.

    The paper's networks, with any `changes`, and the `own` models are each fitted once and under
    one seed: the gauges do the averaging.
    """
    months = in_calendars(record, calendars)
    test_start = first_test_day(months, settings.test_years)
    networks = [name + suffix for name in settings.budget.networks]
    named = by_name([REFERENCE, *networks, *own])
    tuning = Tuning(months, calendars, named, settings, test_start)

    def models(calendar: str) -> dict[str, list[Any]]:
        alone = {name: tuning.members(name, calendar, 1) for name in by_name(own)}
        mean = [tuning.members(name, calendar, 1, **changes)[0] for name in networks]
        return alone | {REFERENCE: members(REFERENCE, settings), NETWORK_MEAN: mean}

    schedule = Schedule(test_start, ONE_FIT, leads)
    forecasts = backtest(months, models, schedule, settings.scheduler, calendars=calendars)
    return forecasts, tuning.trials
