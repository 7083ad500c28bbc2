"""The gauges of a bulletin, gathered into tables."""

import numpy as np
import pandas as pd

from lunarbook.outlook.bulletin.gauges import Gauge
from lunarbook.outlook.bulletin.words import Words
from lunarbook.outlook.text import TOGETHER, USEFUL_SKILL, leaning, periods
from lunarbook.outlook.verification import skill

LAST_MONTH = [
    *("label", "mm", "prorated", "normal_mm", "normal_period"),
    *("percent_of_normal", "class", "spi_3", "spi_years"),
]


def overview(gauges: list[Gauge]) -> pd.DataFrame:
    """A row for each gauge that worked, numbered from 1: last month, and how the next ones lean."""
    rows = []
    for gauge in gauges:
        if station := gauge.station:
            months = gauge.outlooks["months"]
            leans = leaning(periods(months), "under_85_percent", "over_115_percent")
            lean = leans.fillna("as_usual").get(TOGETHER, "unknown")
            place = {"id": gauge.id, "name": station.name, "lat": station.lat, "lon": station.lon}
            ahead = {"last_reading": months["origin"][0], "lean": lean}
            rows.append(place | dict.fromkeys(LAST_MONTH, np.nan) | gauge.last_month | ahead)
    table = pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1, name="number"))
    table["class"] = table["class"].astype(object).fillna("unknown")
    return table.astype({"lat": float, "lon": float})


def track_record(gauges: list[Gauge]) -> pd.DataFrame:
    """Past skill and coverage by lead. Gauges share their weather, so whole years are resampled."""
    errors = pd.concat(
        own.assign(kind=kind, id=gauge.id) for gauge in gauges for kind, own in gauge.errors.items()
    )
    rows = []
    for (kind, lead), own in errors.groupby(["kind", "lead"]):
        found = skill("skill", *(own[name].to_numpy() for name in ("outlook", "smooth", "year")))
        row = {"kind": kind, "lead": lead, "years": own.groupby("id")["year"].nunique().median()}
        rows.append(row | {"inside": own["inside"].mean(), "verdict": _verdict(**found)} | found)
    return pd.DataFrame(rows)


def _verdict(skill: float, skill_low: float, skill_high: float) -> str:
    if np.isnan(skill_low):
        return "too_little"
    if skill_low > 0:
        return "better" if skill >= USEFUL_SKILL else "slightly_better"
    return "worse" if skill_high < 0 else "no_clear_gain"


def outlook_csv(gauges: list[Gauge], words: Words) -> pd.DataFrame:
    """A row for each gauge and period, and one with the `problem` of each gauge that failed."""
    outlooks = pd.concat(
        own.assign(id=gauge.id) for gauge in gauges for own in gauge.outlooks.values()
    )
    outlooks["label"] = outlooks["label"].map(words.label)
    facts = overview(gauges).rename(columns={"name": "station"})
    last_month = facts.set_index("id")[LAST_MONTH]
    last_month["label"] = last_month["label"].map(words.label)
    last_month["class"] = last_month["class"].map(words).where(last_month["class"] != "unknown")
    table = facts[["id", "station", "lat", "lon"]].merge(outlooks)
    table = table.join(last_month.add_prefix("last_month_"), on="id")
    problems = [(gauge.id, gauge.problem) for gauge in gauges if gauge.problem]
    failed = pd.DataFrame(problems, columns=["id", "problem"], dtype="str")
    return pd.concat([table, failed], ignore_index=True)
