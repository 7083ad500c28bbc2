"""Readings that cover the same time: repeats, hours beside days, and days beside totals."""

import numpy as np
import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.rain.calendars import days_in
from lunarbook.rain.months import MIN_COVERAGE
from lunarbook.reading.amounts import BLANK, codes_in
from lunarbook.reading.hours import whole_days
from lunarbook.reading.notes import FEW, SMALL_SHARE, Notes, option
from lunarbook.reading.options import ReadOptions
from lunarbook.reading.tables import MINUTES_A_DAY

ROUNDING_MM = 0.5  # by which rounded parts may miss their stated total
TIME = ["start", "end", "minute"]


def without_overlaps(rows: pd.DataFrame, options: ReadOptions, notes: Notes) -> pd.DataFrame:
    """The rows in order, with each day in just one of them."""
    is_within_a_day = rows["step"] < MINUTES_A_DAY
    if is_within_a_day.any():
        _check_tips(rows[is_within_a_day], options)
        sums = whole_days(_once(rows[is_within_a_day], notes), options, notes)
        rows = _with_sums(rows[~is_within_a_day], sums)
    rows = rows[rows["rain_mm"].notna() | (rows["start"] == rows["end"])]
    rows = _once(rows, notes)
    if _first_overlap(rows) is not None:
        rows = _finest(rows, notes)
    if (day := _first_overlap(rows)) is not None:
        raise LunarbookError(
            f"Two totals both cover {day:%Y-%m-%d}. Keep one calendar's totals, and let each end "
            "on the day before the next starts."
        )
    return rows


def _check_tips(rows: pd.DataFrame, options: ReadOptions) -> None:
    """In a list of wet times, two in one minute are tips of a bucket, not a repeated row."""
    wet = rows[rows["rain_mm"] > 0]
    if BLANK in codes_in(options.dry_codes) and wet.duplicated(["place", *TIME]).any():
        raise LunarbookError(
            "Several readings fall in one minute. Sum them to hours or days first."
        )


def _with_sums(rows: pd.DataFrame, sums: pd.DataFrame) -> pd.DataFrame:
    """Add days summed from hours, which give way to a stated amount that they nearly match."""
    days = rows[rows["start"] == rows["end"]]
    stated = sums["start"].map(days.groupby("start")["rain_mm"].first()).astype(float)
    agree = (stated - sums["rain_mm"]).abs() <= ROUNDING_MM
    return pd.concat([rows, sums.assign(rain_mm=stated.where(agree, sums["rain_mm"]))])


def _once(rows: pd.DataFrame, notes: Notes) -> pd.DataFrame:
    """The rows in order. Repeats that agree count once, and a reading outranks the lack of one."""
    if rows["start"].is_monotonic_increasing and rows["start"].is_unique:
        return rows.reset_index(drop=True)
    rows = rows.assign(is_unread=rows["rain_mm"].isna() | rows["presumed"])
    rows = rows.sort_values([*TIME, "is_unread"], kind="stable", ignore_index=True)
    rows = rows[~(rows.duplicated(TIME) & rows["is_unread"])]
    distinct = rows.drop_duplicates([*TIME, "rain_mm"], ignore_index=True)
    notes.count("Repeated dates that agree, counted once", len(rows) - len(distinct))
    clashing = distinct[distinct.duplicated(TIME, keep=False)]
    if len(clashing):
        one, other = clashing.iloc[0], clashing.iloc[1]
        raise LunarbookError(
            f"{one['start']:%Y-%m-%d} has two amounts: {one['rain_mm']:g} mm in {one['place']} "
            f"and {other['rain_mm']:g} mm in {other['place']}. Remove the wrong one or, if they "
            f"are from different stations, set {option('gauge')} to one sheet or file."
        )
    return distinct


def _first_overlap(rows: pd.DataFrame) -> pd.Timestamp | None:
    starts = rows["start"][rows["start"] <= rows["end"].shift()]
    return starts.iloc[0] if len(starts) else None


def _finest(rows: pd.DataFrame, notes: Notes) -> pd.DataFrame:
    """Choose between each total and the shorter readings inside it, from the shortest up."""
    kept, compared, differing = rows[:0], 0, 0
    for length, totals in rows.groupby(days_in(rows)):
        first = kept["start"].searchsorted(totals["start"])
        stop = np.maximum(kept["end"].searchsorted(totals["end"], "right"), first)
        rain = _sums(kept["rain_mm"].fillna(0), first, stop)
        covered = _sums(days_in(kept).where(kept["rain_mm"].notna(), 0), first, stop)
        miss = np.abs(rain - totals["rain_mm"].to_numpy())
        is_spare = (stop > first) & ((covered >= MIN_COVERAGE * length) | (miss <= ROUNDING_MM))
        compared += (covered == length).sum()
        differing += ((covered == length) & (miss > ROUNDING_MM + SMALL_SHARE * rain)).sum()
        is_replaced = np.zeros(len(kept), bool)
        for start, end in zip(first[~is_spare], stop[~is_spare], strict=True):
            is_replaced[start:end] = True
        notes.count("Totals for time that shorter readings cover, left out", is_spare.sum())
        notes.count(
            "Readings inside a longer total, left out", kept["rain_mm"][is_replaced].count()
        )
        kept = pd.concat([kept[~is_replaced], totals[~is_spare]]).sort_values("start")
    _check_agreement(differing, compared, kept, notes)
    return kept.reset_index(drop=True)


def _sums(values: pd.Series, first: np.ndarray, stop: np.ndarray) -> np.ndarray:
    running = np.append(0, values.to_numpy(float).cumsum())
    return running[stop] - running[first]


def _check_agreement(differing: int, compared: int, kept: pd.DataFrame, notes: Notes) -> None:
    """Totals that mostly disagree with the days may be of another gauge, or not rain at all."""
    notes.count("Totals that differ from the sum of their days by over 10%", differing)
    totals = kept[days_in(kept) > 1]
    if differing > max(FEW, compared / 2) and len(totals):
        raise LunarbookError(
            f"{differing:,} of {compared:,} totals differ from the readings for the same days, so "
            f"those in {totals['place'].iloc[0]} may be of something else. Remove the wrong table, "
            f"or set {option('gauge')} to one sheet or file."
        )
