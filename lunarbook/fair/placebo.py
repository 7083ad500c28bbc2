"""Calendars that owe nothing to the Moon's phase, run through both protocols."""

import pandas as pd

from lunarbook.fair.models import forecasters
from lunarbook.forecasting.backtest import Schedule, backtest, first_test_day
from lunarbook.forecasting.baselines import BASELINES
from lunarbook.forecasting.scores import against_reference, skill
from lunarbook.paper import protocol
from lunarbook.rain.calendars import COMPARED, SHIFTABLE_FROM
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
    budget = settings.budget
    calendars = [*COMPARED, *PLACEBOS[:: budget.every_nth_placebo]]
    record = shared_span(record).query(f"start >= {SHIFTABLE_FROM!r}")

    months = in_calendars(record, calendars)
    schedule = Schedule(first_test_day(months), budget.refit_years, leads=1)
    networks = {"lstm": settings.network("lstm")}
    models = forecasters([*BASELINES, "lstm"], networks, budget.placebo_seeds)
    rows = against_reference(backtest(months, models, schedule, settings.scheduler))
    table = skill(rows, ["calendar", "model"]).to_frame("fair_skill")

    splits = protocol.paper_splits(protocol.paper_months(protocol.paper_record(record), calendars))
    lstms = protocol.seeded(settings, ["lstm"], budget.placebo_seeds)
    forecasts, _ = protocol.reproduce(splits, lstms, settings.scheduler)
    mape = protocol.mape_by_calendar(protocol.paper_scores(forecasts), ["model", "length"]).dropna()
    wins = mape.lt(mape["gregorian"], axis=0)
    for name, values in {"paper_mape": mape, "paper_wins": wins}.items():
        table[name] = values.groupby("model").mean().T.stack()
    return table.reset_index()
