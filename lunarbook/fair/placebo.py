"""Calendars that owe nothing to the Moon's phase, run through both protocols."""

import pandas as pd

from lunarbook.forecasting.backtesting import Schedule, backtest, first_test_day
from lunarbook.forecasting.baselines import BASELINES
from lunarbook.forecasting.models import members
from lunarbook.forecasting.scores import against_reference, skill
from lunarbook.paper import protocol
from lunarbook.rain.calendars import SHIFTABLE_FROM
from lunarbook.rain.months import in_calendars, shared_span
from lunarbook.settings import Settings

PLACEBOS = [
    *(f"hijri+{days}" for days in range(3, 28, 3)),
    *(f"fixed-{days}" for days in (28, 30, 31)),
    *(f"gregorian+{days}" for days in range(5, 26, 5)),
]


def placebo_table(record: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """For each calendar and model, the results of the paper's protocol and of the fair one.

    `paper_mape` is the one-step MAPE over the lengths that every calendar can score, and
    `paper_wins` the share of those at which it is below the Gregorian. `fair_skill` is at lead 1.
    """
    placebos = PLACEBOS[:: settings.budget.every_nth_placebo]
    calendars = list(dict.fromkeys([*settings.calendars, *placebos]))
    record = shared_span(record[record["start"] >= SHIFTABLE_FROM], calendars)
    table = _fair_skill(record, calendars, settings).to_frame("fair_skill")
    mape = _paper_mape(record, calendars, settings)
    wins = mape.lt(mape["gregorian"], axis=0)
    table["paper_mape"] = mape.groupby("model").mean().T.stack()
    table["paper_wins"] = wins.groupby("model").mean().T.stack()
    return table.reset_index()


def _fair_skill(record: pd.DataFrame, calendars: list[str], settings: Settings) -> pd.Series:
    """The skill of the baselines and an LSTM, by calendar and model."""
    months = in_calendars(record, calendars)
    schedule = Schedule(first_test_day(months), settings.budget.refit_years, leads=1)
    seeds = settings.budget.placebo_seeds
    models = {name: members(name, settings, seeds) for name in [*BASELINES, "lstm"]}
    forecasts = backtest(months, models, schedule, settings.scheduler)
    return skill(against_reference(forecasts), ["calendar", "model"])


def _paper_mape(record: pd.DataFrame, calendars: list[str], settings: Settings) -> pd.DataFrame:
    """The MAPE of the mean and an LSTM by model and length, with a column for each calendar."""
    months = protocol.paper_months(protocol.paper_record(record, calendars), calendars)
    lstms = protocol.seeded(settings, ["lstm"], settings.budget.placebo_seeds)
    forecasts, _ = protocol.reproduce(protocol.paper_splits(months), lstms, settings.scheduler)
    scores = protocol.paper_scores(forecasts)
    return protocol.mape_by_calendar(scores, ["model", "length"]).dropna()
