"""From the readings of many tables to one gauge's record, with each day in it once."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.rain.calendars import DAY, days_in
from lunarbook.rain.months import MIN_COVERAGE
from lunarbook.rain.records import as_record, daily_record
from lunarbook.reading.amounts import BLANK, check_amounts, codes_in, without_codes
from lunarbook.reading.names import DETAILS, RAIN, key, label
from lunarbook.reading.options import ReadOptions, option
from lunarbook.reading.periods import SINGLE_DATES, with_periods, with_steps
from lunarbook.reading.tables import FEW, MINUTES_A_DAY, SMALL_SHARE, Notes, Readings, listed
from lunarbook.reading.units import in_millimetres

NEAR = 6 * DAY  # so few days would otherwise be prorated
ROUNDING_MM = 0.5  # by which rounded parts may miss their stated total
WHEN = ["start", "end", "minute"]


def one_gauge(tables: list[Readings], options: ReadOptions) -> dict[str, str]:
    """The `id`, `name`, `lat` and `lon` that the tables state. Several gauges are an error."""
    found = {
        role: {label(cell): cell for t in tables for cell in t.gauge.get(role, []) if label(cell)}
        for role in DETAILS
    }
    chooses_by_name = options.station_column and not options.gauge
    gauges = list((found["name"] if chooses_by_name else found["id"] or found["name"]).values())
    chose_an_element = options.station_column and RAIN.search(key(options.gauge or ""))
    if len(gauges) > 1 and (chose_an_element or not options.gauge):
        fix = "Keep the rows of" if options.gauge else f"Set {option('gauge')} to"
        raise LunarbookError(
            f"There are {len(gauges):,} stations here: {listed(gauges)}. {fix} one of them."
        )
    return {role: list(cells.values())[-1] for role, cells in found.items() if cells}


def to_record(tables: list[Readings], options: ReadOptions, notes: Notes) -> pd.DataFrame:
    """A row for each span, in order and without overlaps.

    A listed day may have no `rain_mm`. Its `code` is then what an option would call its cell.
    """
    # Tables that share a source and a unit are joined, as one may be too short to be judged.
    alike = defaultdict(list)
    for table in tables:
        alike[table.source.title, table.source.usual_unit, table.unit].append(table)
    kinds = [_timed(kind, options, notes) for kind in alike.values()]
    listed_days = pd.concat(kind.rows["start"][days_in(kind.rows) == 1] for kind in kinds)
    # The user's span comes first, so that it can leave out a stretch that would stop the reading.
    within_span(pd.concat(kind.rows[["start", "end"]] for kind in kinds), options)
    kinds = [replace(kind, rows=_in_span(kind.rows, options)) for kind in kinds]
    is_alone = len(kinds) == 1
    measured = [_measured(kind, is_alone, options, notes) for kind in kinds if len(kind.rows)]
    rows = _without_overlaps(pd.concat(measured, ignore_index=True), options, notes)
    rows = _reaching_back(rows, notes)
    record = _as_record(rows).assign(code=rows["code"].to_numpy())
    if BLANK in codes_in(options.dry_codes):
        record = _with_absent_days(record, listed_days, notes)
    return record


def within_span(spans: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    """The rows that lie wholly between the user's `start` and `end`, which must leave some."""
    if (kept := _in_span(spans, options)).empty:
        raise LunarbookError(
            f"No reading lies between {option('start')} and {option('end')}. The record runs "
            f"from {spans['start'].min():%Y-%m-%d} to {spans['end'].max():%Y-%m-%d}."
        )
    return kept


def _in_span(spans: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    first, last = pd.Timestamp(options.start), pd.Timestamp(options.end)  # NaT excludes nothing
    return spans[~(spans["start"] < first) & ~(spans["end"] > last)].reset_index(drop=True)


def _timed(tables: list[Readings], options: ReadOptions, notes: Notes) -> Readings:
    """Some tables as one, with the time that each row covers.

    Each keeps its number in `table`. `pool` is the same, but joins those that have just one date.
    """
    rows = pd.concat([table.rows for table in tables], ignore_index=True)
    rows["table"] = np.repeat(range(len(tables)), [len(table.rows) for table in tables])
    has_dates = rows.groupby("table")["start"].transform("nunique") > 1
    rows["pool"] = rows["table"].where(has_dates, SINGLE_DATES)
    readings = replace(tables[0], rows=rows)
    if readings.source.redate:
        readings = readings.source.redate(readings, options, notes)
    return replace(readings, rows=with_steps(with_periods(readings.rows, notes)))


def _measured(kind: Readings, is_alone: bool, options: ReadOptions, notes: Notes) -> pd.DataFrame:
    if kind.source.review:
        kind = kind.source.review(kind, options, notes)
    check_amounts(kind, options)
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
    absent = days[~covered & days.year.isin(listed_days.dt.year)]
    notes.count("Days in years with no row, read as no reading", (~covered).sum() - len(absent))
    notes.count("Days with no row, read as no rain (0 mm)", len(absent))
    dry = daily_record(pd.Series(0, absent))
    return pd.concat([record, dry]).sort_values("start", ignore_index=True)


def _without_overlaps(rows: pd.DataFrame, options: ReadOptions, notes: Notes) -> pd.DataFrame:
    """The rows in order, with each day in just one of them."""
    is_within_a_day = rows["step"] < MINUTES_A_DAY
    if is_within_a_day.any():
        sums = _whole_days(rows[is_within_a_day], options, notes)
        rows = _with_sums(rows[~is_within_a_day], sums)
    rows = rows[rows["rain_mm"].notna() | (rows["start"] == rows["end"])]
    rows = _once(rows, options, notes)
    if _overlaps(rows).any():
        rows = _finest(rows, options, notes)
    if len(days := rows["start"][_overlaps(rows)]):
        raise LunarbookError(
            f"Two totals both cover {days.iloc[0]:%Y-%m-%d}. Keep one calendar's totals, and let "
            "each end on the day before the next starts."
        )
    return rows


def _with_sums(rows: pd.DataFrame, sums: pd.DataFrame) -> pd.DataFrame:
    """Add days summed from hours, which give way to a stated amount that they nearly match."""
    days = rows[rows["start"] == rows["end"]]
    stated = sums["start"].map(days.groupby("start")["rain_mm"].first()).astype(float)
    agree = (stated - sums["rain_mm"]).abs() <= ROUNDING_MM
    return pd.concat([rows, sums.assign(rain_mm=stated.where(agree, sums["rain_mm"]))])


def _once(rows: pd.DataFrame, options: ReadOptions, notes: Notes) -> pd.DataFrame:
    """The rows in order. Repeats that agree count once, and a reading outranks the lack of one."""
    if rows["start"].is_monotonic_increasing and rows["start"].is_unique:
        return rows.reset_index(drop=True)
    rows = rows.assign(is_unread=rows["rain_mm"].isna() | rows["presumed"])
    rows["is_whole"] = rows["rain_mm"] % 1 == 0
    rows = rows.sort_values([*WHEN, "is_unread", "is_whole"], kind="stable", ignore_index=True)
    is_repeat = rows.duplicated(WHEN)
    # Another table may list a wet day again, in whole millimetres.
    is_rounded = rows["is_whole"] & (rows["rain_mm"].diff().abs() <= ROUNDING_MM)
    is_rounded &= (rows["place"] != rows["place"].shift()) & (rows["rain_mm"] > 0)
    rows.loc[is_repeat & is_rounded, "rain_mm"] = rows["rain_mm"].shift()
    rows = rows[~(is_repeat & rows["is_unread"])]
    distinct = rows.drop_duplicates([*WHEN, "rain_mm"], ignore_index=True)
    notes.count("Repeated dates that agree, counted once", len(rows) - len(distinct))
    clashing = distinct[distinct.duplicated(WHEN, keep=False)]
    if len(clashing):
        one, other = clashing.iloc[0], clashing.iloc[1]
        is_one_sheet = one["place"] == other["place"]
        fix = "." if is_one_sheet else options.or_set("gauge", to="the sheet or file to read")
        raise LunarbookError(
            f"{one['start']:%Y-%m-%d} has two amounts: {one['rain_mm']:g} mm in {one['place']} "
            f"and {other['rain_mm']:g} mm in {other['place']}. Remove the wrong one{fix}"
        )
    return distinct


def _overlaps(rows: pd.DataFrame) -> pd.Series:
    return rows["start"] <= rows["end"].shift()


def _finest(rows: pd.DataFrame, options: ReadOptions, notes: Notes) -> pd.DataFrame:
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
        replaced = kept["rain_mm"][is_replaced]
        notes.count("Readings inside a longer total, left out", replaced.count())
        kept = pd.concat([kept[~is_replaced], totals[~is_spare]]).sort_values("start")
    notes.count("Totals that differ from the sum of their days by over 10%", differing)
    places = kept["place"][days_in(kept) > 1]
    if differing > max(FEW, compared / 2) and len(places):
        raise LunarbookError(
            f"{differing:,} of {compared:,} totals differ from the readings for the same days, so "
            f"those in {places.iloc[0]} may be of something else. Remove the wrong table"
            + options.or_set("gauge", to="the sheet or file to read")
        )
    return kept.reset_index(drop=True)


def _sums(values: pd.Series, first: np.ndarray, stop: np.ndarray) -> np.ndarray:
    running = np.append(0, values.to_numpy(float).cumsum())
    return running[stop] - running[first]


def _whole_days(rows: pd.DataFrame, options: ReadOptions, notes: Notes) -> pd.DataFrame:
    """Sum distinct readings by day. A day that lacks some has no amount."""
    lists_wet_times = BLANK in codes_in(options.dry_codes)
    # In such a list, two readings in one minute are tips of a bucket, not a repeated row.
    if lists_wet_times and rows[rows["rain_mm"] > 0].duplicated(["place", *WHEN]).any():
        raise LunarbookError(
            "Several readings fall in one minute. Sum them to hours or days first."
        )
    by_day = _once(rows, options, notes).groupby("start")
    days = by_day.head(1).set_index("start", drop=False).assign(minute=0)
    counts = by_day["rain_mm"].count()
    is_whole = counts * days["step"] == MINUTES_A_DAY
    if lists_wet_times:  # absent times are dry, but a code still voids its day
        is_whole = counts == by_day.size()
    steps = " or ".join(map(str, sorted(set(days["step"]))[:3]))
    notes.say(f"Readings every {steps} minutes are summed by the date written beside them.")
    lost = counts[~is_whole]
    cause = "Readings on days without a full set"
    if BLANK in codes_in(options.missing_codes) or (is_whole.any() and (lost > 0).sum() <= 2):
        notes.count(f"{cause}, left out", lost.sum())
    else:
        question = f"To leave those days out, set {option('missing_codes')} to blank."
        question = question if is_whole.any() else "Or else sum them to days first."
        if not lists_wet_times:
            question = (
                f"They come about every {steps} minutes. If the other times were dry, set "
                f"{option('dry_codes')} to blank. {question}"
            )
        notes.leave_out(cause, lost.sum(), counts.sum(), question)
    sums = by_day["rain_mm"].sum().round(6)
    code = days["code"].where(counts == 0)  # a day with some readings is lost, whatever the rest
    return days.assign(rain_mm=sums.where(is_whole), code=code).reset_index(drop=True)
