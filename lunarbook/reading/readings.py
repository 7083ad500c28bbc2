"""From a table of text to readings: `start`, `end` where it is known, `minute` and `rain_mm`."""

import re
from pathlib import PurePath

import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.rain.calendars import DAY, days_in
from lunarbook.reading.amounts import is_number, read_amounts
from lunarbook.reading.blocks import Table
from lunarbook.reading.cells import Sheet
from lunarbook.reading.dates import read_dates
from lunarbook.reading.notes import Notes, option
from lunarbook.reading.options import ReadOptions
from lunarbook.reading.periods import with_periods
from lunarbook.reading.sources import DETAILS, RAIN, SUMMARY, key
from lunarbook.reading.units import rate_in, unit_in

A_LENGTH = re.compile(r"height|elev|altit|ketinggian|\(m\)|\bmet(er|re)|\d ?(cm|inch)", re.I)
DASH_MEANS = r"(?:^|[\s(\"'])-[\s)\"']*[=:]\s*(?:{})"
IN_TITLE = {
    "id": r"\b(?:id wmo|wmo id|staid)\W+(\d+)",
    "name": r"^(?:nama (?:stasiun|pos(?: hujan)?)|station(?: name)?(?= ?:)|stasiun(?= ?:))[\s:]+"
    r"(?!hujan$)(\S.*)",
    "lat": r"\b(?:lintang|latitude)[\s:]+(-?\d\d?[.,]\d+)(?![\d.]| ?(?:ls|s)\b)",
    "lon": r"\b(?:bujur|longitude)[\s:]+(-?\d{1,3}[.,]\d+)(?![\d.]| ?(?:bb|w)\b)",
}


def to_readings(table: Table, sheet: Sheet, options: ReadOptions, notes: Notes) -> pd.DataFrame:
    """A table's readings, with what it says of their gauge."""
    cells = _of_gauge(table, sheet, options.gauge, notes)
    order, usual = table.date_order or options.date_order, table.source.date_order
    when = read_dates(cells["date"], order, usual, notes)
    dated = when["start"].notna().to_numpy()
    _account_for(cells[~dated], max(5, dated.sum() // 10), notes)
    cells, when = cells[dated], when[dated]
    if cells.empty:
        return pd.DataFrame()
    column = f", with rain in column {table.label[:60]!r}" if table.label else ""
    notes.say(f"Read as {table.source.title}{column}.")
    if "flags" in cells:
        flagged = cells["flags"].str.replace(" ", "").str.match(table.source.rejected)
        notes.count("Values voided by the source's quality flags", flagged.sum())
        cells, when = cells[~flagged], when[~flagged]
    stated = _unit_text(table)
    if "/" in (options.rain_unit or ""):
        stated, options = str(options.rain_unit), options.model_copy(update={"rain_unit": "mm"})
    rain = read_amounts(
        cells["rain"], unit_in(stated), table.source, _legend(sheet, options), notes
    )
    per_day = rate_in(stated)
    readings = when.assign(rain_mm=rain.to_numpy() * (per_day or 1), is_rate=bool(per_day))
    for role in set(DETAILS) & set(cells):
        readings[role] = cells[role].to_numpy()
    if "end" in cells and not readings["minute"].any():
        readings = _with_spans(readings, cells, read_dates(cells["end"], order, usual, notes))
    if "days" in cells:
        days = pd.to_numeric(cells["days"], errors="coerce").fillna(1).clip(1, 366).round()
        notes.count("Totals that cover several days", (days[rain.notna()] > 1).sum())
        readings["days_back"] = days - 1
    return with_periods(readings, notes).assign(place=str(sheet))


def _of_gauge(table: Table, sheet: Sheet, wanted: str | None, notes: Notes) -> pd.DataFrame:
    """The rows of the chosen gauge, with its details from the columns or else from the title."""
    cells = table.cells.copy()
    for role, pattern in IN_TITLE.items():
        found = [match[1] for line in table.title if (match := re.search(pattern, line, re.I))]
        if found and role not in cells:
            cells[role] = found[-1]
    if not wanted:
        return cells
    chosen = pd.Series(False, cells.index)
    for role in {"id", "name"} & set(cells):
        names = [name for name in cells[role].unique() if label(name) == label(wanted)]
        chosen |= cells[role].isin(names)
    places = (sheet.name, sheet.file, PurePath(sheet.file).name, PurePath(sheet.file).stem)
    if not chosen.any() and key(wanted) in map(key, places):
        return cells
    notes.count("Rows of other stations, left out", (~chosen).sum())
    return cells[chosen]


def label(gauge: str) -> str:
    """A gauge's ID or name, unmoved by what a spreadsheet does to numbers."""
    return key(gauge.removesuffix(".0")).lstrip("0") or key(gauge)


def _account_for(undated: pd.DataFrame, spare: int, notes: Notes) -> None:
    """Count the rows that have no date, and stop at one that looks like a reading."""
    for row, date, rain in zip(undated.index, undated["date"], undated["rain"], strict=True):
        no_such_day = re.fullmatch(r"\d{4}-\w+-(29|30|31)|(29|30|31)\W\w+\W\d+", date)
        if no_such_day and not re.search("[1-9]", re.sub("888+|999+", "", rain)):
            notes.count("Empty entries for days that do not exist, left out")
        elif is_number(rain) and re.search(r"\d", date) and not SUMMARY.search(date):
            raise LunarbookError(
                f"Row {row}: {date[:60]!r} has the amount {rain[:20]} but is not a date. Correct "
                f"it, or set {option('date_column')} or {option('date_order')}."
            )
        elif is_number(rain) and not SUMMARY.search(date):
            notes.count("Amounts with no date, left out")
            if (spare := spare - 1) < 0:  # too many to be subtotals
                raise LunarbookError(
                    f"Row {row} is one of many amounts with no date. Date each row."
                )
        elif date or rain:
            notes.count("Rows of notes or summaries, left out")


def _unit_text(table: Table) -> str:
    """Where the unit is stated: the column's name, or else a line of the title."""
    if unit_in(table.label) or table.source.unit:
        return table.label
    about = re.compile(rf"{RAIN.pattern}|\b(units?|satuan)\b|^(dalam |in )?(mm|inch|inches)$")
    for title in (table.title, table.opening):
        lines = [line for line in title if about.search(key(line)) and not A_LENGTH.search(line)]
        if lines := [line for line in lines if unit_in(line)]:
            own = [line for line in lines if key(line).startswith(key(table.label) + " ")]
            return " ".join(own or lines)
    return ""


def _legend(sheet: Sheet, options: ReadOptions) -> ReadOptions:
    """The options, with the meaning of a dash added where a legend gives it."""
    if re.search(r"dash|(^|,)-(,|$)", f"{options.dry_codes},{options.missing_codes}"):
        return options
    text = "\n".join(" ".join(filter(None, row)) for row in sheet.rows[:30] + sheet.rows[-30:])
    meanings = {
        "dry_codes": "tidak (ada )?hujan|no rain|dry",
        "missing_codes": "tidak ada data|no data|missing",
    }
    for name, words in meanings.items():
        if re.search(DASH_MEANS.format(words), text, re.I):
            return options.model_copy(update={name: f"{getattr(options, name) or ''},dash"})
    return options


def _with_spans(readings: pd.DataFrame, cells: pd.DataFrame, ends: pd.DataFrame) -> pd.DataFrame:
    """Totals with their own first and last day, as lunarbook writes them."""
    spans = readings.assign(end=ends["start"])
    length = days_in(spans)
    observed = pd.to_numeric(cells.get("days_observed", length), errors="coerce")
    wrong = ~(length > 0) | (readings["rain_mm"].notna() & ~observed.between(0, length))
    if wrong.any():
        raise LunarbookError(
            f"Row {cells.index[wrong][0]}: the start, end and days observed do not fit together."
        )
    spans["days_observed"] = observed
    spans["rain_mm"] = spans["rain_mm"].where(observed > 0)
    if "copied" in cells:
        spans["copied"] = cells["copied"].str.lower().isin(["true", "1"])
    if "usable" in cells:
        # A month cut by the record's end is listed whole. Cut it again, or it would be prorated.
        cut = (cells["usable"] == "") & (observed > 0)
        first = cut & (spans["start"] == spans["start"].min())
        last = cut & (spans["end"] == spans["end"].max()) & ~first
        spans.loc[first, "start"] += (length - observed)[first] * DAY
        spans.loc[last, "end"] -= (length - observed)[last] * DAY
    return spans
