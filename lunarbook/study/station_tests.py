"""The study's tests: what each computes at one station, and the tables that it fills."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from lunarbook.errors import LunarbookError, TooCoarseError, TooShortError
from lunarbook.fair import moon, ranks
from lunarbook.fair.hindcasting import Hindcast
from lunarbook.fair.placebo import placebo_table, sliding_wins
from lunarbook.forecasting.models import contenders
from lunarbook.outlook.verification import verify
from lunarbook.paper import protocol
from lunarbook.rain.calendars import SHIFTABLE_FROM, YEAR_DAYS
from lunarbook.rain.months import shared_span, to_months
from lunarbook.rain.predictors import Predictors, joined
from lunarbook.rain.records import daily_rain, is_daily
from lunarbook.settings import Settings
from lunarbook.study import pooling
from lunarbook.study.gauge_losses import gauge_losses
from lunarbook.study.results import DONE, FAILED, TOO_SHORT

Tables = dict[str, pd.DataFrame]
TESTS = {
    "calendars": pooling.TABLES,
    "ranks": ranks.TABLES,
    "paper": ("protocol", "scores", "years", "gaps", "sizes", "trials"),
    "placebo": ("placebo", "sliding"),
    "moon": moon.TABLES,
    "outlook": ("outlook",),
}
# These make their tables from all the stations' parts, the stations' facts and the settings.
POOLED_TESTS: dict[str, Callable[[Iterable[tuple[str, Any]], pd.DataFrame, Settings], Tables]] = {
    "calendars": pooling.calendar_tables,
    "ranks": ranks.rank_tables,
    "moon": lambda parts, gauges, _: moon.moon_tables(parts, gauges),
}
# Whatever an odd record can provoke. A failing machine is not the station's fault, and stops all.
STATION_FAULTS = (LunarbookError, ValueError, LookupError, ArithmeticError)
DRY_MM, WET_MM, SEASONAL_INDEX = 500, 1500, 0.6


class Outcome(NamedTuple):
    """A test's `result` at a station, or the `cause` of there being none."""

    station: str
    test: str
    status: str
    cause: str | None = None
    result: Any = None


def attempt(station: str, test: str, work: Callable[[], object]) -> Outcome:
    """Do the work. Its failure does not stop the other stations."""
    try:
        return Outcome(station, test, DONE, result=work())
    except TooShortError as error:
        return Outcome(station, test, TOO_SHORT, str(error))
    except STATION_FAULTS as error:
        return Outcome(station, test, FAILED, str(error))


def work_at_station(
    record: pd.DataFrame, settings: Settings, indices: Predictors | None, in_sample: bool
) -> dict[str, Callable[[], object]]:
    """The work of each test, which gives the station's own tables or its part in a pooled test."""
    return {
        "calendars": partial(gauge_losses, record, settings, in_sample),
        "ranks": partial(_ranks, record, settings.challenger),
        "paper": partial(_paper, record, settings),
        "placebo": partial(_placebo, record, settings),
        "moon": partial(_moon, record),
        "outlook": partial(_outlook, record, joined(indices, settings.read_predictors())),
    }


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


def _ranks(record: pd.DataFrame, challenger: str) -> pd.DataFrame:
    return ranks.daily_normals(daily_rain(shared_span(_daily(record), [challenger])))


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
        "trials": hindcast.trials,
    }


def _placebo(record: pd.DataFrame, settings: Settings) -> Tables:
    placebo = placebo_table(_daily(record), settings)
    shiftable = shared_span(record[record["start"] >= SHIFTABLE_FROM], settings.calendars)
    calendars = list(dict.fromkeys([*settings.calendars, *placebo["calendar"]]))
    sliding = sliding_wins(protocol.paper_record(shiftable, settings.calendars), calendars)
    return {"placebo": placebo, "sliding": sliding}


def _moon(record: pd.DataFrame) -> pd.DataFrame:
    return moon.gauge_sums(daily_rain(_daily(record)))


def _outlook(record: pd.DataFrame, indices: Predictors | None) -> Tables:
    return {"outlook": verify(record, indices)}


def _daily(record: pd.DataFrame) -> pd.DataFrame:
    if not is_daily(record):
        raise TooCoarseError("This test needs daily readings, and the record holds longer totals.")
    return record
