"""From amounts to millimetres, where the numbers bear that out: units, codes, running totals."""

from dataclasses import dataclass, replace
from statistics import mode
from typing import NamedTuple

import numpy as np
import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.rain.calendars import YEAR_DAYS, days_in
from lunarbook.reading.names import length_of, millimetres_in, period_of
from lunarbook.reading.options import ReadOptions, option
from lunarbook.reading.tables import MINUTES_A_DAY, Notes, Readings

# The limits lie outside what 600 real gauges show, from Eilat to Teknaf. Those figures follow.
LIGHT_WET_DAY_MM = 1.5  # a wet day's mean: 2.8 to 33
HEAVY_WET_DAY_MM = 35
LIGHT_STORM_MM = 5  # what one wet day in ten passes: 7.6 or more
DRY_YEAR_MM = 130  # a year: 27 to 4,800, but under 130 only with many dry months
WET_YEAR_MM = 4000  # as tenths, a common climate; few gauges catch that much
WET_PART_MM = 6000  # for one table among others, which may be one wet year
WETTEST_YEAR_MM = 12_000  # Mawsynram's, the world's
FEW_WET, MANY_WET = 10, 30  # wet readings: enough to doubt an assumed unit, and a stated one
OFFER = "mm, inch, 0.1mm, cm, m, mm/hr or mm/day"
CODES = (99, 99.9, 99.99, 888, 888.8, 999, 999.9, 999.99)
MAX_DAY_MM = 2000  # the world record is 1,825 mm
MAX_TOTAL_MM = 9500  # and 9,300 mm for a month
RARE_DAY_MM = 500
MIN_WET_STEPS = 12  # to tell a running total by


class Sums(NamedTuple):
    """The millimetres of each day, or longer period, in each table."""

    table: np.ndarray
    start: np.ndarray
    length: np.ndarray
    mm: np.ndarray


@dataclass(frozen=True)
class Evidence:
    """What some readings look like in one unit."""

    wet: np.ndarray  # millimetres in each wet day, or in each wet total
    is_daily: bool
    years: float
    wet_share: float
    is_whole: bool  # as tenths are
    is_fine: bool  # finer than a gauge reads millimetres, as inches are

    @property
    def yearly(self) -> float:
        return float(self.wet.sum() / self.years)


def in_millimetres(
    readings: Readings, is_alone: bool, options: ReadOptions, notes: Notes
) -> pd.DataFrame:
    """The rows with `rain_mm`. Readings are alone if `rain_unit` cannot be meant for others."""
    given = options.rain_unit or ""
    adds_a_period = is_alone and readings.unit == length_of(given) and not readings.source.unit
    unit = _unit(replace(readings, unit=given) if adds_a_period else readings, given)
    if given and unit != given:
        notes.say(f"Amounts that state their unit as {unit} keep it, whatever rain_unit says.")
    if not (readings.unit or given or readings.source.usual_unit):
        notes.say(
            f"No unit is stated, so millimetres are assumed. If not, set {option('rain_unit')}."
        )
    if unit != "mm":
        notes.say(f"Amounts in {unit} are turned into millimetres.")
    return readings.rows.assign(rain_mm=_converted(readings.rows, unit).round(6))


def _converted(rows: pd.DataFrame, unit: str) -> pd.Series:
    amounts = rows["amount"] * millimetres_in(unit)
    if not period_of(unit):
        return amounts
    days = (days_in(rows) + rows["days"] - 1) * rows["step"] / MINUTES_A_DAY
    return amounts * days


def _unit(readings: Readings, given: str) -> str:
    """The file's own unit comes first. The user's replaces it only if the numbers object."""
    stated, usual = readings.unit, readings.source.usual_unit
    if readings.source.unit or readings.source.is_trusted:
        return stated or given or usual
    if usual == "any" and not (stated or given):
        _check_plainly_mm(readings.rows)
        return "mm"
    candidates = [unit for unit in (stated, given) if unit] or [usual or "mm"]
    for unit in candidates:
        is_confirmed = unit == given == (stated or "mm")  # the user has seen the question
        doubt = "" if is_confirmed else _doubt(readings.rows, unit, bool(stated or given))
        if not doubt:
            return unit
    fix = f"Set {option('rain_unit')} to the true unit, even if it is this one: {OFFER}."
    if given:
        fix = f"Check {option('rain_unit')}, or state each file's unit in its header: rain (mm)."
    raise LunarbookError(f"{doubt} {fix} If the unit changes, give each its own file.")


def _doubt(rows: pd.DataFrame, unit: str, is_stated: bool) -> str:
    """Why the unit cannot be right for all the tables, for one, or for one year; or nothing."""
    sums = _by_day(rows, unit)
    years = sums.start.astype("M8[Y]").astype(int)
    # A unit may change with the year, but one odd year needs the stronger evidence.
    for groups, is_strict in ((0 * years, is_stated), (sums.table, is_stated), (years, True)):
        for at in pd.Series(groups).groupby(groups).indices.values():
            seen = _evidence(Sums(*(column[at] for column in sums)))
            is_part = len(at) < len(groups)
            if _too_small(seen, is_strict) or _too_large(seen, is_strict, is_part):
                place = rows["place"][rows["table"] == sums.table[at[0]]].iloc[0]
                when = f" in {1970 + years[at[0]]}" if groups is years else ""
                is_like_tenths = seen.is_whole and not _too_small(seen, is_strict)
                cause = " Whole numbers may be tenths of a millimetre." * is_like_tenths
                return (
                    f"{place}: if the unit is {unit}, a wet {'day' if seen.is_daily else 'period'}"
                    f"{when} averages {seen.wet.mean():,.4g} mm and a year {seen.yearly:,.0f} mm, "
                    f"which is not likely.{cause}"
                )
    return ""


def _by_day(rows: pd.DataFrame, unit: str) -> Sums:
    sums = rows[["table", "start"]].assign(mm=_converted(rows, unit), length=days_in(rows))
    sums = sums[rows["amount"].notna() & ~rows["amount"].isin(CODES)]
    if (rows["step"] < MINUTES_A_DAY).any():
        sums = sums.groupby(["table", "start"], as_index=False).agg({"mm": "sum", "length": "max"})
    return Sums(*(sums[name].to_numpy() for name in Sums._fields))


def _evidence(sums: Sums) -> Evidence:
    wet = np.sort(sums.mm[sums.mm > 0])
    if len(wet):  # a storm or a slip of the pen must not decide
        wet = wet.clip(max=10 * wet[3 * len(wet) // 4])
    # Absent days may be dry ones, so each month with a reading counts in full.
    months = len(np.unique(sums.start.astype("M8[M]")))
    return Evidence(
        wet=wet,
        is_daily=(sums.length == 1).sum() > len(sums.length) / 2,
        years=max(months / 12, sums.length.sum() / YEAR_DAYS),
        wet_share=len(wet) / max(len(sums.mm), 1),
        is_whole=not (sums.mm % 1).any(),
        is_fine=(np.abs(wet - wet.round(1)) > 1e-5).sum() > len(wet) / 2,
    )


def _too_small(seen: Evidence, is_stated: bool) -> bool:
    """A desert has little rain because it has few wet days, not because each is tiny."""
    wet = seen.wet
    if len(wet) < 2:
        return False
    if wet.max() < 0.1:  # metres
        return not is_stated or len(wet) >= FEW_WET
    if len(wet) < (MANY_WET if is_stated else FEW_WET):
        return False
    if not seen.is_daily:
        like_inches = seen.is_fine and seen.yearly < 1.5 * DRY_YEAR_MM and not is_stated
        return like_inches or (seen.yearly < DRY_YEAR_MM and seen.wet_share > 0.9)
    if is_stated:  # inches turned into millimetres are fine too, but none is under 0.25
        return seen.is_fine and wet.mean() < LIGHT_WET_DAY_MM and wet.min() < 0.2
    like_inches = seen.is_fine and np.quantile(wet, 0.9) < LIGHT_STORM_MM
    return like_inches or (len(wet) >= MANY_WET and wet.mean() < LIGHT_WET_DAY_MM)


def _too_large(seen: Evidence, is_stated: bool, is_part: bool) -> bool:
    """The limits are wider for a short record, which may be all monsoon, and for a part of one."""
    if seen.is_daily and len(seen.wet) >= FEW_WET:
        margin = (450 if is_part else 200) / np.sqrt(len(seen.wet))  # Sandwip had 69 mm in 2002
        limit = (HEAVY_WET_DAY_MM + margin) * (1 if seen.is_whole else 2)
        if seen.wet.mean() > limit:
            return True
    if is_stated or not seen.is_whole:
        return seen.years >= 0.9 and seen.yearly > WETTEST_YEAR_MM
    limit = WET_PART_MM * (1 + 0.5 / np.sqrt(seen.years)) if is_part else WET_YEAR_MM
    return seen.wet.sum() / max(seen.years, 1) > limit


def _check_plainly_mm(rows: pd.DataFrame) -> None:
    """Tenths are whole numbers, and inches small ones."""
    seen = _evidence(_by_day(rows, "mm"))
    if len(seen.wet) > 1 and (seen.wet % 1 > 0).mean() >= 0.2:
        has_storms = np.quantile(seen.wet, 0.9) >= LIGHT_STORM_MM
        if has_storms if seen.is_daily else seen.yearly > 3 * DRY_YEAR_MM:
            return
    raise LunarbookError(
        f"{rows['place'].iloc[0]} does not settle the unit of its amounts. "
        f"Set {option('rain_unit')} to {OFFER}."
    )


def without_codes(rows: pd.DataFrame, options: ReadOptions, notes: Notes) -> pd.DataFrame:
    """Empty the amounts that can only be codes, and ask about those that may be."""
    days = days_in(rows) + rows["days"] - 1
    void = rows["rain_mm"] > (MAX_DAY_MM * days).clip(upper=MAX_TOTAL_MM)
    is_code = rows["amount"].isin(CODES)
    others = rows["amount"][~is_code & ~void].dropna()
    for code, same in rows[is_code].groupby("amount"):
        if _is_out_of_reach(same, others):
            void[same.index] = True
        elif _stands_out(same, others) and not options.keep_suspects:
            raise LunarbookError(
                f"{same['place'].iloc[0]}: {code:g}, first on {same['start'].iloc[0]:%Y-%m-%d}, "
                f"stands out from the other amounts. If it means no reading, set "
                f"{option('missing_codes')} to {code:g}. If it is rain, set "
                f"{option('keep_suspects')}."
            )
    if void.any():
        first = rows[void].iloc[0]
        notes.leave_out(
            f"Codes or impossible amounts, first {first['amount']:g} on {first['start']:%Y-%m-%d}",
            void.sum(),
            rows["amount"].count(),
            f"Name the codes in {option('missing_codes')}, or check {option('rain_unit')}.",
        )
    code = rows["code"].mask(void & is_code, rows["amount"][void].map("{:g}".format))
    return rows.assign(rain_mm=rows["rain_mm"].mask(void), code=code)


def _is_out_of_reach(same: pd.DataFrame, others: pd.Series) -> bool:
    """Whether an amount is huge, and the gauge has caught nothing like it."""
    code = same["amount"].iloc[0]
    reach = 1.1 if days_in(same).max() == 1 else 5
    return same["rain_mm"].min() > RARE_DAY_MM and code > reach * others.max()


def _stands_out(same: pd.DataFrame, others: pd.Series) -> bool:
    """Whether an amount comes far more often than those near it, or lies well above them all."""
    code = same["amount"].iloc[0]
    neighbours = others.between(0.9 * code, 1.1 * code).sum()
    by_chance = 5 if code == 99 else 2  # any whole number repeats now and then
    is_far_above = same["rain_mm"].min() > RARE_DAY_MM and code > 2 * others.max()
    return is_far_above or same["start"].nunique() > neighbours + by_chance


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
