"""From the readings of many tables to one gauge's record."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.rain.calendars import DAY, days_in
from lunarbook.rain.records import as_record
from lunarbook.reading import hours
from lunarbook.reading.amounts import BLANK, codes_in
from lunarbook.reading.codes import without_codes
from lunarbook.reading.millimetres import in_millimetres
from lunarbook.reading.names import DETAILS, label
from lunarbook.reading.notes import Notes, listed, option
from lunarbook.reading.options import ReadOptions
from lunarbook.reading.overlaps import without_overlaps
from lunarbook.reading.periods import with_periods
from lunarbook.reading.tables import Readings

NEAR = 6 * DAY  # so few days would otherwise be prorated


def one_gauge(tables: list[Readings], chosen: str | None) -> dict[str, str]:
    """The `id`, `name`, `lat` and `lon` that the tables state. Several gauges are an error."""
    found = {
        role: {label(cell): cell for t in tables for cell in t.gauge.get(role, []) if label(cell)}
        for role in DETAILS
    }
    gauges = list((found["id"] or found["name"]).values())
    if len(gauges) > 1 and not chosen:
        raise LunarbookError(
            f"There are {len(gauges):,} stations here: {listed(gauges)}. "
            f"Set {option('gauge')} to one of them."
        )
    return {role: list(cells.values())[-1] for role, cells in found.items() if cells}


def to_record(tables: list[Readings], options: ReadOptions, notes: Notes) -> pd.DataFrame:
    """A row for each span, in order and without overlaps.

    A listed day may have no `rain_mm`. Its `code` is then what an option would call its cell.
    """
    kinds = [_timed(readings, notes) for readings in _by_kind(tables)]
    listed_days = pd.concat(kind.rows["start"][days_in(kind.rows) == 1] for kind in kinds)
    # The user's span comes first, so that it can leave out a stretch that would stop the reading.
    check_span(pd.concat(kind.rows[["start", "end"]] for kind in kinds), options)
    kinds = [replace(kind, rows=within_span(kind.rows, options)) for kind in kinds]
    is_alone = len(kinds) == 1
    measured = [_measured(kind, is_alone, options, notes) for kind in kinds if len(kind.rows)]
    rows = without_overlaps(pd.concat(measured, ignore_index=True), options, notes)
    rows = _reaching_back(rows, notes)
    record = _as_record(rows).assign(code=rows["code"].to_numpy())
    if BLANK in codes_in(options.dry_codes):
        record = _with_absent_days(record, listed_days, notes)
    return record


def check_span(spans: pd.DataFrame, options: ReadOptions) -> None:
    """Refuse a `start` and `end` that leave nothing."""
    if within_span(spans, options).empty:
        raise LunarbookError(
            f"No reading lies between {option('start')} and {option('end')}. The record runs "
            f"from {spans['start'].min():%Y-%m-%d} to {spans['end'].max():%Y-%m-%d}."
        )


def within_span(spans: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    """The rows that lie wholly between the user's `start` and `end`."""
    if options.start:
        spans = spans[spans["start"] >= options.start]
    if options.end:
        spans = spans[spans["end"] <= options.end]
    return spans.reset_index(drop=True)


def _by_kind(tables: list[Readings]) -> list[Readings]:
    """Join the tables that share a source and a unit, as one may be too short to be judged.

    Each keeps its number in `table`. `pool` is the same, but joins those that have just one date.
    """
    kinds = defaultdict(list)
    for table in tables:
        kinds[table.source.title, table.source.usual_unit, table.unit].append(table)
    joined = []
    for kind in kinds.values():
        rows = pd.concat([table.rows for table in kind], ignore_index=True)
        rows["table"] = np.repeat(range(len(kind)), [len(table.rows) for table in kind])
        has_dates = rows.groupby("table")["start"].transform("nunique") > 1
        rows["pool"] = rows["table"].where(has_dates, hours.SINGLE_DATES)
        joined.append(replace(kind[0], rows=rows))
    return joined


def _timed(readings: Readings, notes: Notes) -> Readings:
    return replace(readings, rows=hours.with_steps(with_periods(readings.rows, notes)))


def _measured(kind: Readings, is_alone: bool, options: ReadOptions, notes: Notes) -> pd.DataFrame:
    if kind.source.review:
        kind = kind.source.review(kind, options, notes)
    hours.check_amounts(kind, options)
    rows = in_millimetres(kind, is_alone, options, notes)
    return rows if kind.source.is_exact else without_codes(rows, options, notes)


def _reaching_back(rows: pd.DataFrame, notes: Notes) -> pd.DataFrame:
    """A total of several days is dated by the last, and cannot reach back over another reading."""
    is_total = (rows["days"] > 1) & rows["rain_mm"].notna()
    if not is_total.any():
        return rows
    notes.count("Totals that cover several days", is_total.sum())
    is_read = rows["rain_mm"].notna() & ~rows["presumed"]
    last_read = rows["end"].where(is_read).ffill().shift()
    free_days = (rows["start"] - last_read).dt.days - 1
    start = rows["start"] - np.fmin(rows["days"] - 1, free_days).where(is_total, 0) * DAY
    is_covered = rows["end"] >= start.where(is_total).bfill()
    return rows.assign(start=start)[is_read | ~is_covered]


def _as_record(rows: pd.DataFrame) -> pd.DataFrame:
    """Our own files state the record's other columns. For the rest, they follow from the rain."""
    is_read = rows["rain_mm"].notna()
    columns = {
        "days_observed": days_in(rows).where(is_read & ~rows["presumed"], 0),
        "days_inferred": (is_read & rows["presumed"]).astype(int),
    }
    stated = {name: rows[name].fillna(columns[name]) for name in columns if name in rows}
    return as_record(rows.assign(**columns | stated).reset_index(drop=True))


def _near_months(first: pd.Timestamp, last: pd.Timestamp) -> tuple[pd.Timestamp, pd.Timestamp]:
    """A list of wet days that starts or ends near a month's edge is taken to reach it."""
    opening, closing = first.replace(day=1), last + pd.offsets.MonthEnd(0)
    is_over = closing < pd.Timestamp.now().normalize()
    return (
        opening if first - opening <= NEAR else first,
        closing if closing - last <= NEAR and is_over else last,
    )


def _with_absent_days(record: pd.DataFrame, listed_days: pd.Series, notes: Notes) -> pd.DataFrame:
    """Days with no row are dry, as the user says. A whole year with no row is still a gap."""
    if listed_days.empty:
        return record
    days = pd.date_range(*_near_months(listed_days.min(), listed_days.max()), unit="us")
    covered = record["start"].searchsorted(days, "right") > record["end"].searchsorted(days)
    in_a_listed_year = days.year.isin(listed_days.dt.year)
    notes.count(
        "Days in years with no row, read as no reading", (~covered & ~in_a_listed_year).sum()
    )
    absent = days[~covered & in_a_listed_year]
    notes.count("Days with no row, read as no rain (0 mm)", len(absent))
    dry = as_record(
        pd.DataFrame({"start": absent, "end": absent, "days_observed": 1, "rain_mm": 0})
    )
    return pd.concat([record, dry]).sort_values("start", ignore_index=True)
