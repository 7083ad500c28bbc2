"""What each test computes for one station."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from lunarbook.errors import TooCoarseError
from lunarbook.fair import moon
from lunarbook.fair.hindcasting import Hindcast
from lunarbook.fair.placebo import placebo_table
from lunarbook.fair.sliding import sliding_wins
from lunarbook.fair.tuning import contenders
from lunarbook.outlook.verification import verify
from lunarbook.paper import protocol
from lunarbook.rain.calendars import SHIFTABLE_FROM, YEAR_DAYS
from lunarbook.rain.months import shared_span, to_months
from lunarbook.rain.records import daily_rain, is_daily
from lunarbook.settings import Settings
from lunarbook.study import calendar_tables
from lunarbook.study.trials import gauge_trials

# The tables of each test.
TESTS = {
    "calendars": calendar_tables.TABLES,
    "paper": ("protocol", "scores", "years", "gaps", "sizes"),
    "placebo": ("placebo", "sliding"),
    "moon": moon.TABLES,
    "outlook": ("outlook",),
}
POOLED_TESTS = ("calendars", "moon")  # each of their tables draws on all the stations
DRY_MM, WET_MM, SEASONAL_INDEX = 500, 1500, 0.6
Tables = dict[str, pd.DataFrame]


def task(
    test: str,
    record: pd.DataFrame,
    settings: Settings,
    indices: pd.DataFrame | None,
    in_sample: bool,
) -> Callable[[], object]:
    """The work of one test: a station's own tables, or its part in a pooled test."""
    tasks: dict[str, Callable[[], object]] = {
        "calendars": partial(gauge_trials, record, settings, in_sample),
        "paper": partial(_paper, record, settings),
        "placebo": partial(_placebo, record, settings),
        "moon": partial(_moon, record),
        "outlook": partial(_outlook, record, indices),
    }
    return tasks[test]


def _paper(record: pd.DataFrame, settings: Settings) -> Tables:
    """The paper's networks under its own protocol, and in the full hindcast."""
    hindcast = Hindcast(record, settings, models=contenders(settings))
    calendars = settings.calendars
    months = protocol.paper_months(protocol.paper_record(record, calendars), calendars)
    networks = protocol.seeded(settings, [*settings.budget.networks, *settings.models])
    forecasts, _ = protocol.reproduce(protocol.paper_splits(months), networks, settings.scheduler)
    scores = protocol.paper_scores(forecasts)
    one_step = scores[scores["mode"] == "one-step"].groupby(["calendar", "model", "length"])
    return {
        "protocol": one_step[["mape", "mbe"]].mean().reset_index(),
        "scores": hindcast.scores,
        "years": hindcast.years.reset_index(),
        "gaps": hindcast.gaps,
        "sizes": hindcast.sizes,
    }


def _placebo(record: pd.DataFrame, settings: Settings) -> Tables:
    _require_daily(record)
    placebo = placebo_table(record, settings)
    shiftable = shared_span(record[record["start"] >= SHIFTABLE_FROM], settings.calendars)
    calendars = list(dict.fromkeys([*settings.calendars, *placebo["calendar"]]))
    sliding = sliding_wins(protocol.paper_record(shiftable, settings.calendars), calendars)
    return {"placebo": placebo, "sliding": sliding}


def _moon(record: pd.DataFrame) -> pd.DataFrame:
    _require_daily(record)
    return moon.gauge_sums(daily_rain(record))


def _outlook(record: pd.DataFrame, indices: pd.DataFrame | None) -> Tables:
    return {"outlook": verify(record, indices)}


def _require_daily(record: pd.DataFrame) -> None:
    if not is_daily(record):
        raise TooCoarseError("This test needs daily readings, and the record holds longer totals.")


def describe(record: pd.DataFrame) -> dict[str, object]:
    """The record's years, its yearly rain, and a climate class from that and its seasonality."""
    months = to_months(record, "gregorian", hindsight=True)
    normals = (months["rain_mm"] / months["days"]).groupby(months["start"].dt.month).mean()
    yearly_mm = normals.mean() * YEAR_DAYS
    seasonality = (normals / normals.mean() - 1).abs().mean()  # Walsh and Lawler (1981)
    if yearly_mm < DRY_MM:
        climate = "dry"
    elif seasonality >= SEASONAL_INDEX:
        climate = "strongly seasonal"
    else:
        climate = "wet, less seasonal" if yearly_mm >= WET_MM else "moderate, less seasonal"
    span = {"first": record["start"].iloc[0].date(), "last": record["end"].iloc[-1].date()}
    return span | {"yearly_mm": round(yearly_mm, 0), "climate": climate}
