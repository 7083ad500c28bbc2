"""From a table to its readings: the chosen gauge's rows, each with a day and an amount."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.reading import dates, periods
from lunarbook.reading.amounts import DASH, codes_in, is_number, is_rain, read_amounts
from lunarbook.reading.names import DETAILS, SUMMARY, key, label, named
from lunarbook.reading.options import ReadOptions, option
from lunarbook.reading.tables import SMALL_SHARE, Notes, Readings, Table, each, listed, typed
from lunarbook.reading.units import unit_of

DASH_MEANS = r"(?:^|[\s(\"'])-[\s)\"']*[=:]\s*(?:{})"
LEGENDS = {
    "dry_codes": "tidak (ada )?hujan|no rain|dry",
    "missing_codes": "tidak ada data|no data|missing",
}
IN_TITLE = {
    "id": r"\b(?:id wmo|wmo id|staid)[^\w\n]+(\d+)",
    "name": r"^(?:nama (?:stasiun|pos(?: hujan)?)|station(?: name)?(?= ?:)|stasiun(?= ?:))[\t :]+"
    r"(?!hujan$)(\S.*?)(?: \w+ ?:.*)?$",
    "lat": r"\b(?:lintang|latitude)[\t :]+(-?\d\d?[.,]\d+)(?![\d.]| ?(?:ls|s)\b)",
    "lon": r"\b(?:bujur|longitude)[\t :]+(-?\d{1,3}[.,]\d+)(?![\d.]| ?(?:bb|w)\b)",
}


def to_readings(table: Table, options: ReadOptions, notes: Notes) -> Readings | None:
    """A table's readings, if it has a dated row of the chosen gauge."""
    sheet = table.block.sheet
    cells = _dated(_of_gauge(table, options.gauge, notes), options, notes)
    if cells.empty:
        return None
    table = replace(table, cells=cells)
    _check_repeats(table, options)
    if table.source.tidy:
        table = table.source.tidy(table, notes)
    cells, source = table.cells, table.source
    column = f", with rain in column {table.label[:60]!r}" if table.label else ""
    notes.say(f"Read as {source.title}{column}.")
    unit = unit_of(table, options.rain_unit or "")
    options = _with_legend(sheet.rows, options)
    amounts, codes, unit = read_amounts(cells["rain"], unit, source, options, notes)
    kept = cells.columns.intersection(["start", "end", "minute", "presumed", *source.columns])
    columns = {name: cells[name].to_numpy() for name in kept} | {"amount": amounts, "code": codes}
    if "days" in cells:
        days = pd.to_numeric(cells["days"], errors="coerce").fillna(1).clip(1, 366).round()
        columns["days"] = days.where(amounts >= 0, 1).to_numpy()
    gauge = {role: list(cells[role].unique()) for role in DETAILS if role in cells}
    is_hourly = bool(re.search(r"hourly|\b(1 ?|last )h(r|our)?\b", key(table.label)))
    return Readings(typed(**columns, place=str(sheet)), source, unit, gauge, is_hourly)


def _of_gauge(table: Table, wanted: str | None, notes: Notes) -> pd.DataFrame:
    """The rows of the chosen gauge, with its details from the columns or else from the title."""
    cells, sheet = table.cells, table.block.sheet
    for role, pattern in IN_TITLE.items():
        found = re.findall(pattern, "\n".join(table.block.title), re.I | re.M)
        if found and role not in cells:
            cells = cells.assign(**{role: found[-1]})
    if not wanted:
        return cells
    chosen = np.zeros(len(cells), bool)
    for role in {"id", "name"} & set(cells):
        chosen |= each(cells[role], label) == label(wanted)
    if not chosen.any() and sheet.is_named_for(wanted):
        return cells
    names = cells.get("name", cells.get("id", [sheet.name or sheet.file]))
    notes.other_gauges |= dict.fromkeys(filter(None, names))
    notes.count("Rows of other stations, left out", (~chosen).sum())
    return cells[chosen]


def _dated(cells: pd.DataFrame, options: ReadOptions, notes: Notes) -> pd.DataFrame:
    """The rows that have a date, with `end` where the table states it."""
    if (is_undated := cells["start"].isna()).any():
        _account_for(cells[is_undated], len(cells), options, notes)
        cells = cells[~is_undated]
    notes.assumed_years |= set(cells["start"][cells["is_short"]].dt.year)
    start = cells["start"].to_numpy("M8[D]")
    end = np.full_like(start, np.datetime64("NaT", "D"))
    for per_month in set(cells["per_month"].unique()) - {0}:
        chosen = cells["per_month"].to_numpy() == per_month
        start[chosen], end[chosen] = periods.spans(start[chosen], per_month)
    if "end_year" in cells:
        year, month, day = (cells[f"end_{part}"].to_numpy() for part in ("year", "month", "day"))
        century = (cells["start"].dt.year.to_numpy() - year + 50) // 100 * 100  # the nearest
        end = dates.to_days(np.where(year < 100, century + year, year), month, day)
        if len(wrong := cells.index[~(end >= start)]):
            raise LunarbookError(f"Row {wrong[0]}: the start and end do not fit together.")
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
    keys, given = list(map(key, block.header)), (options.time_column, options.station_column)
    is_misnamed = not all(named(name, keys) for name in given if name)  # which is told later
    if is_misnamed or not table.spare or not cells.duplicated(known).any():
        return
    rows = cells[(cells["rain"] != "") & ~(cells["start"] < pd.Timestamp(options.start))]
    repeats = rows.duplicated(known).sum()
    all_agree = rows.duplicated([*known, "rain"]).sum() == repeats
    if all_agree or repeats < max(2, SMALL_SHARE * len(rows)):
        return
    most_in_a_day = rows.groupby(known, dropna=False).size().max()
    fitting = {}
    for at in table.spare:
        column = block.filled_down(at).loc[rows.index]
        left = rows[known].assign(other=column.to_numpy()).duplicated().sum()
        if left <= SMALL_SHARE * repeats and column.nunique() <= 3 * most_in_a_day:
            fitting[at] = list(column.unique())
    if not fitting:
        return
    at = min(fitting, key=lambda at: len(fitting[at]))
    heading = "".join(f", {name[:60]!r}," for name in block.header[at : at + 1])
    fix = f"If it names stations, set {option('station_column')} to {at + 1}"
    fix += "." if options.gauge else f" and {option('gauge')} to one."
    if options.station_column:
        fix = "Keep the rows of just one."
    has_times = rows["minute"].any() or options.time_column
    if all(dates.TIME.search(cell) for cell in fitting[at]) and not has_times:
        fix = f"If it holds times of day, set {option('time_column')} to {at + 1}. {fix}"
    raise LunarbookError(
        f"{repeats:,} rows repeat a date. Column {at + 1}{heading} tells them apart, with "
        f"{listed(fitting[at], 4)}. {fix}"
    )


def _with_legend(rows: list[list[str]], options: ReadOptions) -> ReadOptions:
    """The options, with the meaning of a dash added where a legend gives it."""
    if DASH in codes_in(options.dry_codes) | codes_in(options.missing_codes):
        return options
    text = "\n".join(" ".join(filter(None, row)) for row in rows[:30] + rows[-30:])
    for name, words in LEGENDS.items():
        if re.search(DASH_MEANS.format(words), text, re.I):
            return options.model_copy(update={name: f"{getattr(options, name) or ''},dash"})
    return options
