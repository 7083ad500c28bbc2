"""Readings within a day, and their sums."""

from statistics import mode

import numpy as np
import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.reading.amounts import BLANK, codes_in
from lunarbook.reading.notes import Notes, option
from lunarbook.reading.options import ReadOptions
from lunarbook.reading.tables import MINUTES_A_DAY, Readings
from lunarbook.reading.units import period_of

NEARBY_DAYS = 9
SINGLE_DATES = -1  # the pool of the tables that have one date each
MIN_WET_STEPS = 12  # to tell a running total by


def with_steps(rows: pd.DataFrame) -> pd.DataFrame:
    """Add `step`, the minutes that a row covers. It changes when a gauge goes automatic."""
    steps = np.full(len(rows), MINUTES_A_DAY)
    if rows["minute"].any():
        times = rows.drop_duplicates(["pool", "start", "minute"])
        pools = set(times["pool"][times.duplicated(["pool", "start"])])
        # Files may be cut at any hour, so all those with hours are seen together.
        timed = rows["pool"].isin(pools | {SINGLE_DATES}) & (rows["start"] == rows["end"])
        if pools:
            steps[timed] = rows["start"][timed].map(_daily_steps(rows[timed]))
    return rows.assign(step=steps, minute=rows["minute"].where(steps < MINUTES_A_DAY, 0))


def _daily_steps(rows: pd.DataFrame) -> pd.Series:
    """Each day's step: its own if that is finer and fills it, or else that of the days nearby."""
    times = rows[["start", "minute"]].drop_duplicates().sort_values(["start", "minute"])
    gaps = times["minute"].diff().where(times["start"].duplicated()).groupby(times["start"])
    own = gaps.median().fillna(MINUTES_A_DAY)
    nearby = own.rolling(NEARBY_DAYS, center=True, min_periods=1).quantile(0.5, "lower")
    is_full = (own * gaps.size() == MINUTES_A_DAY) & (gaps.size() > 2)
    return own.where(is_full & (own < nearby), nearby).astype(int)


def check_amounts(readings: Readings, options: ReadOptions) -> None:
    """Refuse numbers that are not the rain since the row before."""
    rows = readings.rows
    within_days = rows[rows["step"] < MINUTES_A_DAY]
    is_rate = period_of(readings.unit or options.rain_unit or "")
    lacks_hours = (within_days["step"] != 60).any() or 0 < within_days["minute"].nunique() < 24
    if readings.is_hourly and not is_rate and lacks_hours:
        raise LunarbookError(
            f"{rows['place'].iloc[0]}: each amount covers one hour, but they are not the day's 24. "
            "Get all 24 hours, or the daily sums."
        )
    read = rows[(rows["start"] == rows["end"]) & rows["amount"].notna()].sort_values(
        ["start", "minute"]
    )
    amounts, minutes = read["amount"].to_numpy().round(6), read["minute"].to_numpy()
    for at in read.groupby(["pool", read["step"] < MINUTES_A_DAY]).indices.values():
        if _is_running_total(amounts[at], minutes[at]):
            raise LunarbookError(
                f"{read['place'].iloc[at[0]]}: the amounts are running totals, which only rise "
                "until they are reset. Keep the last of each run, or take their differences."
            )


def _is_running_total(amounts: np.ndarray, minutes: np.ndarray) -> bool:
    """Rain dies away at any time. A counter falls seldom, or at one time of day."""
    after_rain = amounts[:-1] > 0
    changes = np.diff(amounts)[after_rain]
    falls, rises = changes < 0, changes > 0
    if len(changes) < max(MIN_WET_STEPS, 3 * falls.sum()):
        return False
    if not minutes.any():  # days, on which a counter often stays as it was
        stays = ~falls & ~rises
        return rises.sum() > 3 * falls.sum() + 3 and min(rises.mean(), stays.mean()) > 0.1
    minutes = minutes[1:][after_rain]
    between_resets = minutes != mode(minutes[falls].tolist() or [0])
    stray_falls = (falls & between_resets).sum()
    return (rises & between_resets).sum() >= 2 + 10 * stray_falls


def whole_days(rows: pd.DataFrame, options: ReadOptions, notes: Notes) -> pd.DataFrame:
    """Sum distinct readings by day. A day that lacks some has no amount."""
    by_day = rows.groupby("start")
    days = by_day.head(1).set_index("start", drop=False).assign(minute=0)
    counts = by_day["rain_mm"].count()
    is_whole = counts * days["step"] == MINUTES_A_DAY
    if BLANK in codes_in(options.dry_codes):  # absent times are dry, but a code still voids its day
        is_whole = counts == by_day.size()
    steps = " or ".join(map(str, sorted(set(days["step"]))[:3]))
    notes.say(f"Readings every {steps} minutes are summed by the date written beside them.")
    lost = counts[~is_whole]
    cause = "Readings on days without a full set"
    if BLANK in codes_in(options.missing_codes) or (is_whole.any() and (lost > 0).sum() <= 2):
        notes.count(f"{cause}, left out", lost.sum())
    else:
        question = (
            f"They come about every {steps} minutes. If the other times were dry, set "
            f"{option('dry_codes')} to blank. To leave those days out, set "
            f"{option('missing_codes')} to blank."
        )
        notes.leave_out(cause, lost.sum(), counts.sum(), question)
    sums = by_day["rain_mm"].sum().round(6)
    code = days["code"].where(counts == 0)  # a day with some readings is lost, whatever the rest
    return days.assign(rain_mm=sums.where(is_whole), code=code).reset_index(drop=True)
