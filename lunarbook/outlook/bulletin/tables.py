"""The gauges of a bulletin, gathered into tables. Past outlooks are pooled over those that report.

Gauges share their weather, so every interval resamples whole years.
"""

from typing import Any

import pandas as pd

from lunarbook.outlook.bulletin.gauges import Gauge
from lunarbook.outlook.bulletin.season import SEASONS, SPI_MONTHS, SPREAD
from lunarbook.outlook.verification import skill, standing

LAST_MONTH = [
    *("label", "mm", "prorated", "normal_mm", "normal_period", "percent_of_normal"),
    *("class", "no_class", *(f"spi_{count}" for count in SPI_MONTHS), "spi_years"),
]
WATCH = [
    *("last_reading", "silent", "lean", "days_without_rain", "days_without_rain_at_least"),
    "days_without_rain_class",
    *SEASONS,
    *(f"{name}_{part}" for name in SEASONS for part in ("start", "dasarian_late", *SPREAD)),
]


def overview(gauges: list[Gauge]) -> pd.DataFrame:
    """A row for each gauge that could be read, numbered from 1: last month, season and lean."""
    rows = [gauge.facts for gauge in gauges if gauge.facts]
    numbers = pd.RangeIndex(1, len(rows) + 1, name="number")
    table = pd.DataFrame(rows, numbers, ["id", "station", "lat", "lon", *LAST_MONTH, *WATCH])
    return table.astype({"lat": float, "lon": float})


def lean_record(gauges: list[Gauge]) -> dict[str, Any]:
    """How often past leans for three months came true, and how often they would by chance."""
    past = _pooled(gauges, "past_leans")
    if past.empty:
        return {}
    misses = past.assign(outlook=1 - past["came"], by_chance=1 - past["chance"])
    return {
        "leans": len(past),
        "first_year": past["start"].min().year,
        "last_year": past["end"].max().year,
        "came": past["came"].mean(),
        "chance": past["chance"].mean(),
        "verdict": _judged(misses, "by_chance")["verdict"],
    }


def track_record(gauges: list[Gauge]) -> pd.DataFrame:
    """Past skill over climatology, and how often the 80% range held, by lead."""
    errors = _pooled(gauges, "errors")
    if errors.empty:
        return errors
    rows = []
    for (kind, lead), own in errors.groupby(["kind", "lead"]):
        row = {"kind": kind, "lead": lead, "years": own.groupby("id")["year"].nunique().median()}
        rows.append(row | {"inside": own["inside"].mean()} | _judged(own, "smooth"))
    return pd.DataFrame(rows)


def predictors_record(gauges: list[Gauge]) -> dict[str, Any]:
    """The skill of past monthly outlooks over the same ones without the user's predictors."""
    errors = _pooled(gauges, "errors")
    if "without" not in errors:
        return {}
    return _judged(errors[errors["kind"] == "months"], "without")


def _pooled(gauges: list[Gauge], table: str) -> pd.DataFrame:
    """One of the tables of the gauges that are not silent, or of all if every one is."""
    read = [gauge for gauge in gauges if gauge.facts]
    reporting = [gauge for gauge in read if not gauge.facts["silent"]] or read
    tables = [getattr(gauge, table) for gauge in reporting]
    return pd.concat([pd.DataFrame(), *(each for each in tables if len(each))])


def _judged(errors: pd.DataFrame, rival: str) -> dict[str, Any]:
    """The outlook's skill and its interval as they are printed, with the verdict on those."""
    found = skill("skill", *errors[["outlook", rival, "year"]].to_numpy().T)
    return {key: round(value, 2) for key, value in found.items()} | {"verdict": standing(found)}


def outlook_csv(gauges: list[Gauge]) -> pd.DataFrame:
    """A row for each gauge and period. A gauge with no outlook has one row, with its `problem`."""
    facts = overview(gauges).rename(columns={name: f"last_month_{name}" for name in LAST_MONTH})
    outlooks = [own.assign(id=gauge.id) for gauge in gauges for own in gauge.outlooks.values()]
    table = pd.DataFrame({"id": [gauge.id for gauge in gauges]}, dtype="str")
    table = table.merge(facts[["id", "station", "lat", "lon"]], how="left")
    if outlooks:
        table = table.merge(pd.concat(outlooks), how="left", on="id")
    table = table.merge(facts.drop(columns=["station", "lat", "lon"]), how="left", on="id")
    held = {gauge.id: ", ".join(f"{day:%Y-%m-%d}" for day in gauge.held) for gauge in gauges}
    problems = {gauge.id: gauge.problem for gauge in gauges}
    return table.assign(held_back=table["id"].map(held), problem=table["id"].map(problems))
