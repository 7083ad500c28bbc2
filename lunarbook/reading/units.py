"""Units: what a table states, and whether its numbers bear that out.

A unit is a length such as `inch`, or a rate such as `mm/hr`.
"""

import re
import unicodedata
from dataclasses import replace

import numpy as np
import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.rain.calendars import YEAR_DAYS, days_in
from lunarbook.reading.names import RAIN, key
from lunarbook.reading.options import ReadOptions, option
from lunarbook.reading.tables import FEW, MINUTES_A_DAY, Notes, Readings, Table, listed

MILLIMETRES = {"mm": 1.0, "0.1mm": 0.1, "cm": 10.0, "inch": 25.4, "0.01inch": 0.254, "m": 1000.0}
LENGTH_WORDS = {
    "0.1mm": r"(0[.,]1|1/10|tenths?( of( an?)?)?) ?(mm|mill?imet\w+)|mm ?[x*/] ?10|tenths",
    "0.01inch": r"(0[.,]01|1/100|hundredths( of( an)?)?) ?in(ch(es)?)?",
    "mm": r"mm(p?hr?|d)?|mill?imet\w+|(kg|l)[ /]m-?2",
    "cm": r"cm|[cs]entimet\w+",
    "inch": r"inch(es)?|inci|in(?= ?([])/]|$))",
    "m": r"(?<=[(\[])m(?=[])/ ])|^m\b|(?<= )m$|met(er|re)s?",
}
LENGTH = re.compile(
    "|".join(rf"(?P<u{i}>\b(?:{w})\b)" for i, w in enumerate(LENGTH_WORDS.values()))
)
PERIOD_WORDS = {"day": r"d(ay)?|hari", "hr": r"h(ou)?r?|jam", "s": r"s(ec(ond)?)?"}
PERIODS_A_DAY = {"day": 1, "hr": 24, "s": 86400}
A_LENGTH = re.compile(r"height|elev|altit|ketinggian|\bm\b|\bmet(er|re)|\d ?(c?m\b|inch)", re.I)
ABOUT_RAIN = re.compile(rf"{RAIN.pattern}|\b(units?|satuan)\b|^(dalam |in )?(mm|inch|inches)$")
# The limits lie outside what 600 real gauges show, from Eilat to Teknaf. Those figures follow.
LIGHT_WET_DAY_MM = 1.5  # a wet day's mean: 2.8 to 33
HEAVY_WET_DAY_MM = 35
LIGHT_STORM_MM = 5  # what one wet day in ten passes: 7.6 or more
DRY_YEAR_MM = 130  # a year: 27 to 4,800, but under 130 only with many dry months
WET_YEAR_MM = 4000  # as tenths, a common climate; few gauges catch that much
WET_PART_MM = 6000  # for a few years among others, which may be wet ones
WETTEST_YEAR_MM = 12_000  # Mawsynram's, the world's
FEW_WET, MANY_WET = 10, 30  # wet readings: enough to doubt an assumed unit, and a stated one
OFFER = "mm, inch, 0.1mm, cm, m, mm/hr or mm/day"
CODES = (99, 99.9, 99.99, 888, 888.8, 999, 999.9, 999.99)


def stated_unit(text: str, usual_length: str = "mm") -> str:
    """The unit that some text names, if it names just one. A rate may leave its length open."""
    words = unicodedata.normalize("NFKC", text[:300]).lower().replace("_", " ").replace("−", "-")
    words = re.sub(r"(dd|yy)\W?mm|mm\W?(dd|yy)|[*^]", "", words)
    lengths = {list(LENGTH_WORDS)[int(str(m.lastgroup)[1:])] for m in LENGTH.finditer(words)}
    length = lengths.pop() if len(lengths) == 1 else ""
    for period, names in PERIOD_WORDS.items():
        after_a_length = rf"(m|in|inch|2) ?(/ ?({names})\b|({names})\W*-1)|\bmm ?p?({names})\b"
        if re.search(rf"{after_a_length}|\bper ({names})\b", words):
            return f"{length or usual_length}/{period}"
    return length


def millimetres_in(unit: str) -> float:
    """The millimetres in one of a length, or in a day at one of a rate."""
    return MILLIMETRES[length_of(unit)] * PERIODS_A_DAY.get(period_of(unit), 1)


def length_of(unit: str) -> str:
    return unit.partition("/")[0]


def period_of(unit: str) -> str:
    return unit.partition("/")[2]


def unit_of(table: Table, given: str) -> str:
    """The unit in the rain's name, a column of units, the source's rules or the title."""
    in_cells = {stated_unit(cell) for cell in set(table.cells.get("unit", []))} - {""}
    if len(in_cells) > 1:
        raise LunarbookError(f"The unit is {listed(sorted(in_cells))}. Give each its own file.")
    unit = stated_unit(table.label, length_of(given or "mm")) or "".join(in_cells)
    unit = unit or table.source.unit or _unit_in(table.block.title, table.label)
    unit = unit or _unit_in(table.block.opening, table.label)
    if "rate" in key(table.label).split() and not period_of(unit) and not period_of(given):
        raise LunarbookError(
            f"{table.label[:60]!r} is a rate. Set {option('rain_unit')} to mm/hr or mm/day."
        )
    return unit


def _unit_in(title: list[str], name: str) -> str:
    """A line that opens with the rain column's name counts before other lines about rain."""
    lines = [line for line in title if ABOUT_RAIN.search(key(line)) and not A_LENGTH.search(line)]
    lines = [line for line in lines if length_of(stated_unit(line, usual_length=""))]
    own = [line for line in lines if key(line).startswith(key(name) + " ")]
    return stated_unit(" ".join(own or lines))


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


class Evidence:
    """What the sums of some days, or of longer periods, look like in one unit."""

    def __init__(self, mm: np.ndarray, month: np.ndarray, length: np.ndarray) -> None:
        wet = np.sort(mm[mm > 0])
        if len(wet):  # a storm or a slip of the pen must not decide
            wet = wet.clip(max=10 * wet[3 * len(wet) // 4])
        # Absent days may be dry ones, so each month with a reading counts in full.
        self.years = max(len(pd.unique(month)) / 12, length.sum() / YEAR_DAYS)
        self.wet = wet
        self.wet_share = len(wet) / max(len(mm), 1)
        self.yearly = wet.sum() / self.years if len(wet) else 0
        self.is_daily = (length == 1).sum() > len(mm) / 2
        self.is_whole = not (mm != mm.round()).any()  # as tenths are
        # Inches are finer than a gauge reads millimetres.
        self.is_fine = (np.abs(wet - wet.round(1)) > 1e-5).sum() > len(wet) / 2


def _doubt(rows: pd.DataFrame, unit: str, is_stated: bool) -> str:
    """Why the unit cannot be right for all the tables, for one, or for one year; or nothing."""
    table, mm, month, length = _by_day(rows, unit)
    years = 1970 + month // 12
    # A unit may change with the year, but one odd year needs the stronger evidence.
    in_whole_years = pd.Series(mm == mm.round()).groupby(years).transform("all").to_numpy()
    for groups in (0 * years, in_whole_years, table, years):
        is_strict = is_stated or groups is years
        for at in pd.Series(groups).groupby(groups).indices.values():
            seen = Evidence(mm[at], month[at], length[at])
            is_part = len(at) < len(mm) and seen.years < FEW
            is_small = _too_small(seen, is_strict)
            if is_small or _too_large(seen, is_strict, is_part):
                place = rows["place"][rows["table"] == table[at[0]]].iloc[0]
                when = f" from {years[at[0]]}" if len(at) < len(mm) else ""
                tenths = " Whole numbers may be tenths of a millimetre."
                return (
                    f"{place}: if the unit is {unit}, a wet {'day' if seen.is_daily else 'period'}"
                    f"{when} averages {seen.wet.mean():,.4g} mm and a year {seen.yearly:,.0f} mm, "
                    f"which is not likely.{tenths if seen.is_whole and not is_small else ''}"
                )
    return ""


def _by_day(rows: pd.DataFrame, unit: str) -> list[np.ndarray]:
    """For each day, or longer period: its table, its mm, its month since 1970, and its length."""
    sums = rows[["table", "start"]].assign(mm=_converted(rows, unit), length=days_in(rows))
    sums = sums[rows["amount"].notna() & ~rows["amount"].isin(CODES)]
    if (rows["step"] < MINUTES_A_DAY).any():
        sums = sums.groupby(["table", "start"], as_index=False).agg({"mm": "sum", "length": "max"})
    sums["month"] = sums["start"].to_numpy().astype("M8[M]").astype(int)
    return [sums[name].to_numpy() for name in ("table", "mm", "month", "length")]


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
    seen = Evidence(*_by_day(rows, "mm")[1:])
    if len(seen.wet) > 1 and (seen.wet % 1 > 0).mean() >= 0.2:
        has_storms = np.quantile(seen.wet, 0.9) >= LIGHT_STORM_MM
        if has_storms if seen.is_daily else seen.yearly > 3 * DRY_YEAR_MM:
            return
    raise LunarbookError(
        f"{rows['place'].iloc[0]} does not settle the unit of its amounts. "
        f"Set {option('rain_unit')} to {OFFER}."
    )
