"""Placebo calendars, which have no claim to forecast better, run through both protocols."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from lunarbook.fair.losses import relative
from lunarbook.forecasting.backtesting import Schedule, backtest, first_test_day
from lunarbook.forecasting.baselines import BASELINES
from lunarbook.forecasting.models import members
from lunarbook.forecasting.scores import against_reference, skill
from lunarbook.paper import protocol
from lunarbook.rain.calendars import SHIFTABLE_FROM, calendar_months, day_numbers
from lunarbook.rain.months import in_calendars, shared_span
from lunarbook.settings import Settings

PLACEBOS = [
    *(f"hijri+{days}" for days in range(3, 28, 3)),
    *(f"fixed-{days}" for days in (28, 30, 31)),
    *(f"gregorian+{days}" for days in range(5, 26, 5)),
]
MONTHS_CUT = 120


def kind_of(calendar: str, challenger: str = "hijri") -> str:
    """`gregorian`, `challenger`, `shifted` (Hijri months, which follow the Moon) or `moonless`."""
    if calendar == "gregorian":
        return "gregorian"
    if calendar == challenger:
        return "challenger"
    return "shifted" if calendar.startswith("hijri") else "moonless"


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
    table = table.reset_index()
    return table.assign(kind=[kind_of(name, settings.challenger) for name in table["calendar"]])


def sliding_wins(record: pd.DataFrame, calendars: Sequence[str]) -> pd.DataFrame:
    """As the record's end slides back by `months_cut`, the share of lengths each calendar wins.

    To win is to have a lower MAPE than the first calendar, as `paper_wins` counts it. Months are
    plain sums, the last may be a stub, and the forecast is the mean of the training months.
    """
    first, last = record["start"].iloc[0], record["end"].iloc[-1]
    ends = pd.Series([last - pd.DateOffset(months=cut) for cut in range(MONTHS_CUT)])
    ends = ends + pd.offsets.MonthEnd(0) if last.is_month_end else ends
    ends = ends[ends >= first + pd.DateOffset(years=protocol.MIN_YEARS)]
    days = day_numbers(record["start"])
    rain_before = np.append(0, record["rain_mm"].cumsum())

    mape = np.empty((len(ends), len(calendars), len(protocol.LENGTHS)))
    for column, calendar in enumerate(calendars):
        starts = day_numbers(calendar_months(calendar, first, last)["start"])
        for row, end in enumerate(day_numbers(ends)):
            edges = np.append(starts[starts <= end], end + 1)
            totals = np.diff(rain_before[days.searchsorted(edges)])
            mape[row, column] = [_constant_mape(totals, length) for length in protocol.LENGTHS]

    scored = np.isfinite(mape).all(axis=1, keepdims=True)
    wins = pd.DataFrame(((mape < mape[:, :1]) & scored).sum(axis=2), columns=list(calendars))
    shares = wins.div(scored.sum(axis=(1, 2)), axis="index")
    return shares.drop(columns=calendars[0]).rename_axis("months_cut").reset_index()


def _fair_skill(record: pd.DataFrame, calendars: list[str], settings: Settings) -> pd.Series:
    """The skill of the baselines and an LSTM, by calendar and model."""
    months = in_calendars(record, calendars)
    test_start = first_test_day(months, settings.test_years)
    schedule = Schedule(test_start, settings.budget.refit_years, leads=1)
    seeds = settings.budget.placebo_seeds
    models = {name: members(name, settings, seeds) for name in [*BASELINES, "lstm"]}
    forecasts = backtest(months, models, schedule, settings.scheduler, calendars=calendars)
    return skill(against_reference(forecasts), ["calendar", "model"])


def _paper_mape(record: pd.DataFrame, calendars: list[str], settings: Settings) -> pd.DataFrame:
    """The MAPE of the mean and an LSTM by model and length, with a column for each calendar."""
    months = protocol.paper_months(protocol.paper_record(record, calendars), calendars)
    lstms = protocol.seeded(settings, ["lstm"], settings.budget.placebo_seeds)
    forecasts, _ = protocol.reproduce(protocol.paper_splits(months), lstms, settings.scheduler)
    scores = protocol.paper_scores(forecasts)
    return protocol.mape_by_calendar(scores, ["model", "length"]).dropna()


def _constant_mape(totals: np.ndarray, length: int) -> float:
    errors = relative(totals[:-length].mean(), totals[-length:])
    return np.nanmean(errors) if np.isfinite(errors).any() else np.nan
