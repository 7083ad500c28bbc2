"""Everything that the study computes for one station."""

import pandas as pd

from lunarbook.fair.hindcast import Hindcast
from lunarbook.fair.models import contenders
from lunarbook.fair.phase import phase_profile, phase_test
from lunarbook.fair.placebo import placebo_table
from lunarbook.fair.simulation import calibration
from lunarbook.outlook import verify
from lunarbook.paper import protocol
from lunarbook.rain.calendars import YEAR_DAYS
from lunarbook.rain.months import to_months
from lunarbook.rain.records import daily_rain, is_daily
from lunarbook.settings import Settings

TABLES = [
    *("protocol", "scores", "years", "gaps", "sizes"),
    *("placebo", "phase", "phase_profile", "calibration", "outlook"),
]
DRY_MM, WET_MM, SEASONAL_INDEX = 500, 1500, 0.6


def analyse(
    record: pd.DataFrame, settings: Settings, indices: pd.DataFrame | None
) -> dict[str, pd.DataFrame]:
    """The station's share of each table. Some need daily readings, and one needs full effort."""
    hindcast = Hindcast(record, settings, models=contenders(settings))
    tables = {"outlook": verify(record, indices, settings.scheduler)}
    splits = protocol.paper_splits(protocol.paper_months(protocol.paper_record(record)))
    networks = protocol.seeded(settings, settings.budget.networks)
    scores = protocol.paper_scores(protocol.reproduce(splits, networks, settings.scheduler)[0])
    tests = scores[scores["mode"] == "one-step"].groupby(["calendar", "model", "length"])
    tables["protocol"] = tests[["mape", "mbe"]].mean().reset_index()
    tables |= {"scores": hindcast.scores, "years": hindcast.years.reset_index()}
    tables |= {"gaps": hindcast.gaps, "sizes": hindcast.sizes}
    if is_daily(record):
        rain = daily_rain(record)
        tables |= {"phase": phase_test(rain), "phase_profile": phase_profile(rain)}
        tables["placebo"] = placebo_table(record, settings)
        if settings.effort == "full":
            runs = settings.budget.simulations
            tables["calibration"] = calibration(record, runs, settings.scheduler)
    return tables


def describe(record: pd.DataFrame) -> dict[str, object]:
    """The record's years, its yearly rain, and a climate class from that and its seasonality."""
    months = to_months(record, "gregorian")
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
