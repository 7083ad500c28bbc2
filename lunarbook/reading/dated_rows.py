"""From a table to its readings: the chosen gauge's rows, each with a day and an amount."""

import re
from dataclasses import replace
from pathlib import PurePath

import numpy as np
import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.reading import dates, periods
from lunarbook.reading.amounts import DASH, codes_in, is_number, is_rain, read_amounts
from lunarbook.reading.lists import TIME
from lunarbook.reading.names import (
    DETAILS,
    RAIN,
    SUMMARY,
    key,
    label,
    length_of,
    period_of,
    stated_unit,
)
from lunarbook.reading.options import ReadOptions, option
from lunarbook.reading.tables import (
    SMALL_SHARE,
    Notes,
    Readings,
    Sheet,
    Table,
    each,
    filled_down,
    listed,
    typed,
)

A_LENGTH = re.compile(r"height|elev|altit|ketinggian|\bm\b|\bmet(er|re)|\d ?(c?m\b|inch)", re.I)
ABOUT_RAIN = re.compile(rf"{RAIN.pattern}|\b(units?|satuan)\b|^(dalam |in )?(mm|inch|inches)$")
DASH_MEANS = r"(?:^|[\s(\"'])-[\s)\"']*[=:]\s*(?:{})"
LEGENDS = {
    "dry_codes": "tidak (ada )?hujan|no rain|dry",
    "missing_codes": "tidak ada data|no data|missing",
}
IN_TITLE = {
    "id": r"\b(?:id wmo|wmo id|staid)\W+(\d+)",
    "name": r"^(?:nama (?:stasiun|pos(?: hujan)?)|station(?: name)?(?= ?:)|stasiun(?= ?:))[\s:]+"
    r"(?!hujan$)(\S.*?)(?: \w+ ?:.*)?$",
    "lat": r"\b(?:lintang|latitude)[\s:]+(-?\d\d?[.,]\d+)(?![\d.]| ?(?:ls|s)\b)",
    "lon": r"\b(?:bujur|longitude)[\s:]+(-?\d{1,3}[.,]\d+)(?![\d.]| ?(?:bb|w)\b)",
}


def to_readings(table: Table, options: ReadOptions, notes: Notes) -> Readings | None:
    """A table's readings, if it has a dated row of the chosen gauge."""
    sheet = table.block.sheet
    cells = _of_gauge(table, options.gauge, notes)
    cells = _dated(cells, sheet, options, notes) if len(cells) else cells
    if cells.empty:
        return None
    table = replace(table, cells=cells)
    _check_repeats(table, options)
    if table.source.tidy:
        table = table.source.tidy(table, notes)
    cells, source = table.cells, table.source
    column = f", with rain in column {table.label[:60]!r}" if table.label else ""
    notes.say(f"Read as {source.title}{column}.")
    unit = _stated_unit(table, options.rain_unit or "")
    options = _with_legend(sheet, options)
    amounts, codes, unit = read_amounts(cells["rain"], unit, source, options, notes)
    kept = cells.columns.intersection(["start", "end", "minute", "presumed", *source.columns])
    columns = {name: cells[name].to_numpy() for name in kept} | {"amount": amounts, "code": codes}
    if "days" in cells:
        days = pd.to_numeric(cells["days"], errors="coerce").fillna(1).clip(1, 366).round()
        columns["days"] = days.where(amounts >= 0, 1).to_numpy()
    gauge = {role: list(cells[role].unique()) for role in DETAILS if role in cells}
    is_hourly = bool(re.search(r"hourly|\b(1 ?|last )h(r|our)?\b", key(table.label)))
    return Readings(typed(**columns, place=str(sheet)), source, unit, gauge, is_hourly)


def is_named_for(gauge: str, sheet: Sheet) -> bool:
    """Whether a sheet, or its file, has the gauge's name."""
    file = PurePath(sheet.file)
    return key(gauge) in map(key, (sheet.name, sheet.file, file.name, file.stem))


def _of_gauge(table: Table, wanted: str | None, notes: Notes) -> pd.DataFrame:
    """The rows of the chosen gauge, with its details from the columns or else from the title."""
    cells, sheet = table.cells, table.block.sheet
    for role, pattern in IN_TITLE.items():
        found = [
            match[1] for line in table.block.title if (match := re.search(pattern, line, re.I))
        ]
        if found and role not in cells:
            cells = cells.assign(**{role: found[-1]})
    if not wanted:
        return cells
    chosen = np.zeros(len(cells), bool)
    for role in {"id", "name"} & set(cells):
        chosen |= each(cells[role], label) == label(wanted)
    if not chosen.any() and is_named_for(wanted, sheet):
        return cells
    names = cells.get("name", cells.get("id", [sheet.name or sheet.file]))
    notes.other_gauges |= dict.fromkeys(filter(None, names))
    notes.count("Rows of other stations, left out", (~chosen).sum())
    return cells[chosen]


def _dated(cells: pd.DataFrame, sheet: Sheet, options: ReadOptions, notes: Notes) -> pd.DataFrame:
    """The rows that have a date, with `start` and, where the table states it, `end`."""
    year, month, day = (cells[part].to_numpy() for part in ("year", "month", "day"))
    start = dates.to_days(dates.years_in(cells, "year", sheet, options), month, day)
    is_dated = ~np.isnat(start)
    notes.assumed_years |= set(pd.DatetimeIndex(start[is_dated & (year < 100)]).year)
    if not is_dated.all():
        _account_for(cells[~is_dated], len(cells), options, notes)
        cells, start = cells[is_dated], start[is_dated]
    end = np.full_like(start, np.datetime64("NaT", "D"))
    for per_month in set(cells["per_month"].unique()) - {0}:
        chosen = cells["per_month"].to_numpy() == per_month
        start[chosen], end[chosen] = periods.spans(start[chosen], per_month)
    if "end_year" in cells:
        month, day = cells["end_month"].to_numpy(), cells["end_day"].to_numpy()
        end = dates.to_days(dates.years_in(cells, "end_year", sheet, options), month, day)
        if (wrong := ~(end >= start)).any():
            raise LunarbookError(
                f"Row {cells.index[wrong][0]}: the start and end do not fit together."
            )
    return cells.assign(start=start, end=end)[~(end > np.datetime64(options.end or "NaT", "D"))]


def _account_for(undated: pd.DataFrame, among: int, options: ReadOptions, notes: Notes) -> None:
    """Count the rows that have no date, and stop at one that looks like a reading."""
    strays = []
    has_content = (undated["written"] != "") | (undated["rain"] != "") | (undated["month"] > 0)
    for row in undated[has_content].itertuples():
        written = row.written or (f"{row.year}-{row.month}-{row.day}" if row.month > 0 else "")
        is_reading = is_number(row.rain) and not SUMMARY.search(written)
        is_spare_day = 1 <= row.month <= 12 and 29 <= row.day <= 32  # 32 for a day 366
        if is_spare_day and not is_rain(row.rain):
            notes.count("Empty entries for days that do not exist, left out")
        elif is_reading and re.search(r"\d", written):
            fault = _fault(written[:60], row.year, row.rain, options)
            raise LunarbookError(f"Row {row.Index}: {fault}")
        elif is_reading:
            strays.append(row.Index)
        else:
            notes.count("Rows of notes or summaries, left out")
    if strays:
        question = f"The first is in row {strays[0]}. Date each row."
        notes.leave_out("Amounts with no date", len(strays), among, question)


def _fault(written: str, year: int, rain: str, options: ReadOptions) -> str:
    if year >= 100 and not dates.FIRST_YEAR <= year <= dates.LAST_YEAR:
        fix = f"Write Gregorian years: from a Buddhist one, take {dates.BUDDHIST_ERA}."
        return (
            f"the year {year} in {written!r} is outside {dates.FIRST_YEAR} to {dates.LAST_YEAR}. "
            f"{dates.NOT_GREGORIAN if year in dates.PERSIAN_OR_HIJRI_YEARS else fix}"
        )
    may_be_swapped = dates.numbers_in(written).is_open
    fix = options.or_set("date_column", *["date_order"] * may_be_swapped)
    return f"{written!r} has the amount {rain[:20]} but is not a date. Correct it{fix}"


def _check_repeats(table: Table, options: ReadOptions) -> None:
    """Where many dates repeat with other amounts, name the column that tells the rows apart."""
    cells, block = table.cells, table.block
    known = list(cells.columns.intersection(["start", "end", "minute", "id", "name"]))
    if not table.spare or not cells.duplicated(known).any():
        return
    rows = cells[
        (cells["rain"] != "") & (cells["start"] >= (options.start or cells["start"].min()))
    ]
    repeats = rows.duplicated(known).sum()
    if (
        repeats < max(2, SMALL_SHARE * len(rows))
        or rows.duplicated([*known, "rain"]).sum() == repeats
    ):
        return
    most_in_a_day = rows.groupby(known, dropna=False).size().max()
    fitting = {}
    for at in table.spare:
        column = filled_down(block.column(at)).loc[rows.index]
        left = rows[known].assign(other=column.to_numpy()).duplicated().sum()
        if left <= SMALL_SHARE * repeats and column.nunique() <= 3 * most_in_a_day:
            fitting[at] = list(column.unique())
    if not fitting:
        return
    at = min(fitting, key=lambda at: len(fitting[at]))
    heading = "".join(f", {name[:60]!r}," for name in block.header[at : at + 1])
    fix = f"If it names stations, set {option('station_column')} to {at + 1}"
    fix += "." if options.gauge else f" and {option('gauge')} to one."
    if all(TIME.search(cell) for cell in fitting[at]) and not rows["minute"].any():
        fix = f"If it holds times of day, set {option('time_column')} to {at + 1}. {fix}"
    raise LunarbookError(
        f"{repeats:,} rows repeat a date. Column {at + 1}{heading} tells them apart, with "
        f"{listed(fitting[at], 4)}. {fix}"
    )


def _stated_unit(table: Table, given: str) -> str:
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


def _with_legend(sheet: Sheet, options: ReadOptions) -> ReadOptions:
    """The options, with the meaning of a dash added where a legend gives it."""
    if DASH in codes_in(options.dry_codes) | codes_in(options.missing_codes):
        return options
    text = "\n".join(" ".join(filter(None, row)) for row in sheet.rows[:30] + sheet.rows[-30:])
    for name, words in LEGENDS.items():
        if re.search(DASH_MEANS.format(words), text, re.I):
            return options.model_copy(update={name: f"{getattr(options, name) or ''},dash"})
    return options
