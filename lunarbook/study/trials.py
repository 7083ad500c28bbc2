"""One gauge's part in the `calendars` test: each learner on real rain, planted rain, placebos."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from lunarbook.errors import TooShortError
from lunarbook.fair.losses import (
    Loss,
    on_own_months,
    on_same_days,
    overlaps,
    relative,
    side_by_side,
    squared,
)
from lunarbook.fair.placebo import PLACEBOS
from lunarbook.fair.planting import PLANTED_PERCENTS, planted
from lunarbook.fair.tuning import sized
from lunarbook.forecasting.backtesting import TEST_YEARS, Schedule, backtest, first_test_day
from lunarbook.forecasting.baselines import REFERENCE
from lunarbook.forecasting.models import NETWORK_MEAN, OUTLOOK, RIDGE, SEASON, by_name, members
from lunarbook.rain.calendars import COMPARED, SHIFTABLE_FROM
from lunarbook.rain.months import in_calendars, shared_span
from lunarbook.rain.records import is_daily
from lunarbook.settings import Settings

OWN_MONTHS, SAME_DAYS = "own months", "same days"
RIDGE_REFIT_YEARS = 10
ONE_FIT = TEST_YEARS + 1  # years between refits, so that there is none
LEADS = (3, 6, 12, 24)
LONGER, MORE_LAGS = 5, 2  # times the usual
INDONESIAN = ("gregorian", "hijri-indonesia")


class Trial(NamedTuple):
    """A learner, the way that it is run or scored, and the percent of rain planted."""

    model: str
    variant: str = OWN_MONTHS
    planted: int = 0


class Pair(NamedTuple):
    """Forecasts in two calendars, as `side_by_side` gives them, and their `overlaps`."""

    gregorian: pd.DataFrame
    challenger: pd.DataFrame
    windows: pd.DataFrame


Losses = dict[Trial, pd.DataFrame]


@dataclass(frozen=True)
class GaugeTrials:
    """Each trial's yearly losses, and by percent planted, what the network across gauges reads."""

    losses: Losses
    pairs: dict[int, Pair]


def gauge_trials(record: pd.DataFrame, settings: Settings, in_sample: bool) -> GaugeTrials:
    """All of a gauge's trials. The networks' controls and replies run only `in_sample`."""
    calendars = settings.calendars
    record = shared_span(record, calendars)
    own = by_name(settings.models, settings)
    own = {name: model for name, model in own.items() if name not in (REFERENCE, RIDGE, OUTLOOK)}
    losses: Losses = {}
    pairs = {}
    for percent in (0, *PLANTED_PERCENTS):
        rain = planted(record, settings.challenger, percent)
        gregorian, challenger = _every_year(rain, calendars, settings)
        windows = overlaps(rain, gregorian, challenger)
        pairs[percent] = Pair(gregorian, challenger, windows)
        losses |= scored(pairs[percent], RIDGE, percent)
        if percent and not in_sample:
            continue
        replying = in_sample and not percent
        forecasts = _last_years(rain, calendars, settings, max(LEADS) if replying else 1, own)
        gregorian, challenger = _sides(forecasts)
        pair = Pair(gregorian, challenger, overlaps(rain, gregorian, challenger))
        for model in (NETWORK_MEAN, *own):
            losses |= scored(pair, model, percent)
        if replying:
            losses |= _replies(record, settings, forecasts)
    if is_daily(record):
        with suppress(TooShortError):  # a record may be just too short in other months
            losses |= _placebos(record, settings)
            if in_sample and calendars == COMPARED:
                losses |= _indonesian(record, settings)
    return GaugeTrials(losses, pairs)


def scored(pair: Pair, model: str, percent: int) -> Losses:
    """A model's yearly losses on each calendar's own months, and on the same days."""
    gregorian, challenger, windows = pair
    return {
        Trial(model, OWN_MONTHS, percent): on_own_months(gregorian, challenger, model),
        Trial(model, SAME_DAYS, percent): on_same_days(gregorian, challenger, model, windows),
    }


def _replies(record: pd.DataFrame, settings: Settings, forecasts: pd.DataFrame) -> Losses:
    """The paper's networks, with each change to the `forecasts` that its authors might ask for."""
    epochs = settings.epochs and LONGER * settings.epochs
    more_lags = settings.model_copy(update={"lags": MORE_LAGS * settings.lags})
    hindcast = partial(_last_years, record, settings.calendars)
    changed = {
        "longer training": partial(
            hindcast, settings, steps=LONGER * settings.budget.steps, epochs=epochs
        ),
        "more lags": partial(hindcast, more_lags),
        "date as an input": partial(hindcast, settings, suffix=SEASON),
    }
    replies = {}
    for reply, changed_hindcast in changed.items():
        with suppress(TooShortError):  # the lags may outnumber the training months
            replies[reply] = _network_losses(changed_hindcast())
    for lead in LEADS:
        replies[f"lead {lead}"] = _network_losses(forecasts, lead)
    replies["MAPE"] = _network_losses(forecasts, loss=relative)
    return {Trial(NETWORK_MEAN, reply): losses for reply, losses in replies.items()}


def _network_losses(forecasts: pd.DataFrame, lead: int = 1, loss: Loss = squared) -> pd.DataFrame:
    gregorian, challenger = _sides(forecasts, lead)
    return on_own_months(gregorian, challenger, NETWORK_MEAN, loss)


def _indonesian(record: pd.DataFrame, settings: Settings) -> Losses:
    """The networks and `ridge`, with Indonesia's own Hijri months as the challenger."""
    sides = {
        NETWORK_MEAN: _sides(_last_years(record, INDONESIAN, settings)),
        RIDGE: _every_year(record, INDONESIAN, settings),
    }
    return {
        Trial(model, "Indonesia's calendar"): on_own_months(gregorian, challenger, model)
        for model, (gregorian, challenger) in sides.items()
    }


def _placebos(record: pd.DataFrame, settings: Settings) -> Losses:
    """`ridge`, with every other placebo calendar as the challenger."""
    placebos = PLACEBOS[:: 2 * settings.budget.every_nth_placebo]
    record = record[record["start"] >= SHIFTABLE_FROM]
    if record.empty:
        return {}
    gregorian, *others = _every_year(record, ["gregorian", *placebos], settings)
    return {
        Trial(RIDGE, placebo): on_own_months(gregorian, other, RIDGE)
        for placebo, other in zip(placebos, others, strict=True)
    }


def _every_year(
    record: pd.DataFrame, calendars: Sequence[str], settings: Settings
) -> list[pd.DataFrame]:
    """In each calendar, `ridge`'s forecasts of every year after the first few."""
    months = in_calendars(record, calendars)
    schedule = Schedule(first_test_day(months, years=None), RIDGE_REFIT_YEARS, leads=1)
    models = {name: members(name, settings) for name in (REFERENCE, RIDGE)}
    return _sides(backtest(months, models, schedule, settings.scheduler))


def _last_years(
    record: pd.DataFrame,
    calendars: Sequence[str],
    settings: Settings,
    leads: int = 1,
    own: Mapping[str, Any] | None = None,
    suffix: str = "",
    **changes: Any,
) -> pd.DataFrame:
    """Forecasts of the last years by the paper's networks, with any `changes`, and `own` models.

    Each is fitted once and under one seed: the gauges do the averaging.
    """
    months = in_calendars(record, calendars)
    schedule = Schedule(first_test_day(months), ONE_FIT, leads)
    networks = [name + suffix for name in settings.budget.networks]
    forecasts = []
    for _, in_calendar in months.groupby("calendar", sort=False):
        fitting = sized(settings, in_calendar, settings.units, settings.lags)
        models = {name: members(model, fitting, 1) for name, model in (own or {}).items()}
        models[REFERENCE] = members(REFERENCE, fitting)
        models[NETWORK_MEAN] = [members(name, fitting, 1, **changes)[0] for name in networks]
        forecasts.append(backtest(in_calendar, models, schedule, settings.scheduler))
    return pd.concat(forecasts, ignore_index=True)


def _sides(forecasts: pd.DataFrame, lead: int = 1) -> list[pd.DataFrame]:
    at_lead = forecasts[forecasts["lead"] == lead]
    return [side_by_side(rows) for _, rows in at_lead.groupby("calendar", sort=False)]
