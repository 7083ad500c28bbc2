"""From the readings of many tables to one gauge's record."""

import numpy as np
import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.rain.calendars import DAY, days_in
from lunarbook.rain.records import as_record
from lunarbook.reading.notes import Notes, listed, option
from lunarbook.reading.readings import label

MINUTES_A_DAY = 1440
MAX_DAY_MM = 2000  # the world record is 1,825 mm
MAX_TOTAL_MM = 9500  # and 9,300 mm for a month
ROUNDING_MM = 0.5  # by which a day's rounded hours may miss its stated total
CODE_LIKE = (99, 99.9, 99.99, 888, 888.8, 999, 999.9, 999.99)
OPTIONAL = {"days_observed": np.nan, "days_back": 0, "copied": False}


def one_gauge(tables: list[pd.DataFrame], chosen: str | None) -> dict[str, str]:
    """The `id`, `name`, `lat` and `lon` that the tables state. Several gauges are an error."""
    found: dict[str, dict[str, str]] = {role: {} for role in ("id", "name", "lat", "lon")}
    for table in tables:
        for role in set(found) & set(table):
            found[role] |= {label(cell): cell for cell in table[role].unique() if label(cell)}
    gauges = list((found["id"] or found["name"]).values())
    if len(gauges) > 1 and not chosen:
        raise LunarbookError(
            f"There are {len(gauges):,} stations here: {listed(gauges)}. "
            f"Set {option('gauge')} to one of them."
        )
    return {role: list(cells.values())[-1] for role, cells in found.items() if cells}


def to_record(tables: list[pd.DataFrame], notes: Notes) -> pd.DataFrame:
    """One row for each span that has a reading, in order and without overlaps."""
    readings = _joined(_without_summaries(tables, notes), notes)
    # A total of several days is dated by the last, and cannot reach back over another reading.
    free_days = (readings["start"] - readings["end"].shift()).dt.days.sub(1).clip(lower=0)
    start = readings["start"] - np.fmin(readings["days_back"], free_days) * DAY
    overlap = np.flatnonzero(start <= readings["end"].shift())
    if len(overlap):
        raise LunarbookError(
            f"Two totals both cover {start.iloc[overlap[0]]:%Y-%m-%d}. Keep one calendar's "
            "totals, and let each end on the day before the next starts."
        )
    record = readings.assign(start=start)
    record["days_observed"] = record["days_observed"].fillna(days_in(record))
    return as_record(record)


def _joined(tables: list[pd.DataFrame], notes: Notes) -> pd.DataFrame:
    """Where some tables hold hours and others days, the hours are summed before they meet."""
    hourly: list[pd.DataFrame] = []
    daily: list[pd.DataFrame] = []
    for table in tables:
        # A row or two may be the last hours of a joined file.
        is_hourly = len(table) < 3 or _step_minutes(table) < MINUTES_A_DAY
        (hourly if is_hourly else daily).append(table)
    if not daily or all(len(table) < 3 for table in hourly):
        return _totals(tables, notes)
    days, sums = _totals(daily, notes), _totals(hourly, notes).assign(minute=0)
    stated = sums["start"].map(days.groupby("start")["rain_mm"].first())
    sums["rain_mm"] = stated.where((stated - sums["rain_mm"]).abs() <= ROUNDING_MM, sums["rain_mm"])
    return _once(pd.concat([days, sums]).sort_values("start", ignore_index=True), notes)


def _totals(tables: list[pd.DataFrame], notes: Notes) -> pd.DataFrame:
    """The checked readings of some tables, in order, with those within a day summed."""
    readings = pd.concat(tables, ignore_index=True)
    for name, default in OPTIONAL.items():
        readings[name] = readings[name].fillna(default) if name in readings else default
    readings = readings.assign(end=readings["end"].fillna(readings["start"]))
    readings = readings.sort_values(["start", "minute"], kind="stable", ignore_index=True)
    step = _step_minutes(readings)
    if step == MINUTES_A_DAY:
        readings["minute"] = 0
    days = days_in(readings)
    readings["rain_mm"] *= np.where(readings["is_rate"], days * step / MINUTES_A_DAY, 1)
    readings["rain_mm"] = readings["rain_mm"].round(6)
    readings = _once(_without_codes(readings, days, notes).dropna(subset="rain_mm"), notes)
    return _whole_days(readings, step, notes) if step < MINUTES_A_DAY else readings


def _without_summaries(tables: list[pd.DataFrame], notes: Notes) -> list[pd.DataFrame]:
    """Leave out a table of totals for time that daily tables cover, such as a recap sheet."""
    daily = [table["start"] for table in tables if table["end"].isna().any()]
    if not daily:
        return tables
    first, last = min(days.min() for days in daily), max(days.max() for days in daily)
    kept = []
    for table in tables:
        overlaps = (table["start"] <= last) & (table["end"] >= first)
        if overlaps.any() and table["end"].notna().all():
            place = table["place"].iloc[0]
            notes.say(f"The totals in {place} are left out, as daily data overlap.")
        else:
            kept.append(table)
    return kept


def _step_minutes(readings: pd.DataFrame) -> int:
    """The usual time between readings: a day, unless most days have several times."""
    if not readings["minute"].any():  # asked of every table, and most have no times
        return MINUTES_A_DAY
    times = readings[["start", "minute"]].drop_duplicates().sort_values(["start", "minute"])
    gaps = times["minute"].diff()[times["start"].duplicated()]
    several = times.loc[gaps.index, "start"].nunique()
    return int(gaps.mode().iloc[0]) if several > times["start"].nunique() / 2 else MINUTES_A_DAY


def _without_codes(readings: pd.DataFrame, days: pd.Series, notes: Notes) -> pd.DataFrame:
    """Void numbers that cannot be rain, and those like 999 that stand out from their neighbours."""
    rain = readings["rain_mm"]
    void = rain > (MAX_DAY_MM * (days + readings["days_back"])).clip(upper=MAX_TOTAL_MM)
    for code in CODE_LIKE:
        same = rain == code
        neighbours = (rain.between(0.9 * code, 1.1 * code) & ~rain.isin(CODE_LIKE)).sum()
        if readings.loc[same, "start"].nunique() > neighbours + (2 if code < 100 else 0):
            void |= same
    if void.any():
        first = readings[void].iloc[0]
        notes.count(
            f"Codes or impossible amounts, first {first['rain_mm']:g} mm on "
            f"{first['start']:%Y-%m-%d}, read as no reading",
            void.sum(),
        )
    return readings[~void]


def _once(readings: pd.DataFrame, notes: Notes) -> pd.DataFrame:
    """Repeats that agree count once."""
    distinct = readings.drop_duplicates(["start", "end", "minute", "rain_mm"])
    notes.count("Repeated dates that agree, counted once", len(readings) - len(distinct))
    clashing = distinct[distinct.duplicated(["start", "end", "minute"], keep=False)]
    if len(clashing):
        one, other = clashing.iloc[0], clashing.iloc[1]
        raise LunarbookError(
            f"{one['start']:%Y-%m-%d} has two amounts: {one['rain_mm']:g} mm in {one['place']} "
            f"and {other['rain_mm']:g} mm in {other['place']}. Remove the wrong one or, if they "
            f"are from different stations, set {option('gauge')} to one sheet or file."
        )
    return distinct


def _whole_days(readings: pd.DataFrame, step: int, notes: Notes) -> pd.DataFrame:
    days = readings.groupby("start")["rain_mm"].agg(["sum", "size"])
    whole = days["size"] * step == MINUTES_A_DAY
    if len(days) and not whole.any():
        raise LunarbookError(
            f"Readings come about every {step} minutes, but no day has a full set. "
            "Sum them to days first."
        )
    notes.say(f"Readings every {step} minutes are summed by the date written beside them.")
    notes.count("Days without a full set of readings, left out", (~whole).sum())
    firsts = readings.drop_duplicates("start")
    return firsts.assign(rain_mm=days["sum"].round(6).to_numpy())[whole.to_numpy()]
