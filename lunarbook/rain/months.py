"""From a record to the months of a calendar."""

import logging
from collections.abc import Iterable

import numpy as np
import pandas as pd

from lunarbook.errors import TooCoarseError, TooShortError
from lunarbook.rain.calendars import COMPARED, DAY, calendar_months, day_numbers, days_in, edges_of
from lunarbook.rain.records import as_record, is_daily

MIN_COVERAGE = 0.8
DECIMALS = 6  # rounding removes float noise, so that the order of summing cannot change a total
PRORATED_DECIMALS = 10  # as many as a written table of months can hold
CSV_COLUMNS = [
    *("calendar", "label", "start", "end"),
    *("days", "days_observed", "observed_mm", "rain_mm"),
]
LONGER_CALENDAR = "Use a calendar that covers the record, such as gregorian or hijri-tabular."
log = logging.getLogger("lunarbook")


def to_months(record: pd.DataFrame, calendar: str, hindsight: bool = False) -> pd.DataFrame:
    """Sum a record into the months of a calendar.

    `observed_mm` is the plain sum. `known_mm` adds what is inferred, and covers `days_known`.
    `rain_mm` is the usable total: `known_mm`, scaled up to the whole month (and marked
    `prorated`), where at least 80% of the days are known.

    A `suspect` month has no total if it was `ruled_out` by its own last day, which is all that a
    forecast made then could know. With `hindsight`, no suspect month has one.
    """
    months = _months_of(record, calendar)
    sums = _sum_between(record, months, calendar)
    days = days_in(months)
    left_out = sums["suspect"] & (hindsight | (sums["known_after"] == 0))
    days_known = (sums["days_observed"] + sums["days_inferred"]).mask(left_out, 0)
    known_mm = (sums["rain_mm"] + sums["inferred_mm"]).where(days_known > 0)
    usable = days_known >= MIN_COVERAGE * days
    return months.assign(
        calendar=str(calendar),
        days=days,
        days_observed=sums["days_observed"],
        observed_mm=sums["rain_mm"].where(sums["days_observed"] > 0),
        rain_mm=(known_mm * (days / days_known)).round(PRORATED_DECIMALS).where(usable),
    )[CSV_COLUMNS].assign(
        days_known=days_known,
        known_mm=known_mm,
        prorated=usable & (days_known < days),
        suspect=sums["suspect"],
        ruled_out=(months["end"] + sums["known_after"] * DAY).where(sums["suspect"]),
        copied=sums["copied"],
    )


def from_months(months: pd.DataFrame) -> pd.DataFrame:
    """The record that gives a table of months back, from the columns that `convert` writes."""
    usable, observed_mm = months["rain_mm"].notna(), months["observed_mm"].fillna(0)
    days = days_in(months)
    spans = months.assign(
        rain_mm=observed_mm,
        days_inferred=(days - months["days_observed"]).where(usable),
        inferred_mm=months["rain_mm"] - observed_mm,
        suspect=~usable & (months["days_observed"] >= MIN_COVERAGE * days),
    )
    return as_record(spans[usable | (months["days_observed"] > 0)])


def in_calendars(
    record: pd.DataFrame, calendars: Iterable[str] = COMPARED, hindsight: bool = False
) -> pd.DataFrame:
    """One long table of the record's months in several calendars."""
    return pd.concat([to_months(record, name, hindsight) for name in calendars], ignore_index=True)


def shared_span(record: pd.DataFrame, calendars: Iterable[str] = COMPARED) -> pd.DataFrame:
    """The part of a record that all the calendars cover."""
    for calendar in calendars:
        months = _months_of(record, calendar)
        record = record[record["start"].between(months["start"].iloc[0], months["end"].iloc[-1])]
        if record.empty:
            raise TooShortError(f"No reading lies in the {calendar} months. {LONGER_CALENDAR}")
    return record.reset_index(drop=True)


def derivable(record: pd.DataFrame, calendar: str) -> bool:
    """Whether the record can be summed into a calendar's months. Monthly totals fit only one."""
    if is_daily(record):
        return True
    months = calendar_months(calendar, record["start"].iloc[0], record["end"].iloc[-1])
    return not months.empty and not _is_cut(record, edges_of(months)).any()


def to_spans(record: pd.DataFrame) -> pd.DataFrame:
    """The coarsest record that still gives the same Gregorian and Hijri months."""
    first, last = record["start"].iloc[0], record["end"].iloc[-1]
    months = pd.concat([calendar_months(name, first, last) for name in COMPARED])
    edges = pd.concat([months["start"], months["end"] + DAY]).clip(first, last + DAY)
    edges = pd.DatetimeIndex(edges.unique()).sort_values()
    spans = pd.DataFrame({"start": edges[:-1], "end": edges[1:] - DAY})
    spans = spans.join(_sum_between(record, spans, "gregorian or hijri"))
    return as_record(spans[spans["days_observed"] + spans["days_inferred"] > 0])


def _months_of(record: pd.DataFrame, calendar: str) -> pd.DataFrame:
    """The calendar's months that touch the record, with a word if they fall short of it."""
    first, last = record["start"].iloc[0], record["end"].iloc[-1]
    months = calendar_months(calendar, first, last)
    dates = f"{first:%Y-%m-%d} to {last:%Y-%m-%d}"
    if months.empty:
        raise TooShortError(
            f"The calendar {calendar} has no months in the record ({dates}). {LONGER_CALENDAR}"
        )
    since, until = max(first, months["start"].iloc[0]), min(last, months["end"].iloc[-1])
    if (since, until) != (first, last):
        log.warning(
            f"The calendar {calendar} does not cover the whole record ({dates}), so only "
            f"{since:%Y-%m-%d} to {until:%Y-%m-%d} is used. {LONGER_CALENDAR}"
        )
    return months


def _sum_between(record: pd.DataFrame, periods: pd.DataFrame, calendar: str) -> pd.DataFrame:
    """The columns of a record, but for its dates, in each of some consecutive periods."""
    edges = edges_of(periods)
    start, end = day_numbers(record["start"]), day_numbers(record["end"])
    cut = _is_cut(record, edges)
    if cut.any():
        _check_cut_totals(record, cut, calendar)
    # A total that an edge cuts becomes one piece for each of its days.
    pieces = np.where(cut, end - start + 1, 1)
    span_of = np.repeat(np.arange(len(record)), pieces)
    first_piece = pieces.cumsum() - pieces
    day = start[span_of] + np.arange(len(span_of)) - first_piece[span_of]
    period = edges.searchsorted(day, "right")  # 0 and len(edges) lie outside the periods

    def total(column: str) -> np.ndarray:
        share = (record[column].to_numpy(float) / pieces)[span_of]
        return np.bincount(period, share, minlength=len(edges) + 1)[1:-1]

    # A period is ruled out as soon as any of its spans is.
    marked = record["suspect"].to_numpy()[span_of]
    known = (end + record["known_after"].to_numpy())[span_of]
    first_known = np.full(len(edges) + 1, np.inf)
    np.minimum.at(first_known, period[marked], known[marked])
    wait = first_known[1:-1] - (edges[1:] - 1)
    suspect = np.isfinite(wait)
    sums = {
        "days_observed": total("days_observed").round().astype(int),
        "rain_mm": total("rain_mm").round(DECIMALS),
        "days_inferred": total("days_inferred").round().astype(int),
        "inferred_mm": total("inferred_mm"),
        "suspect": suspect,
        "known_after": np.where(suspect, wait.clip(min=0), 0).astype(int),
        "copied": total("copied") > 0,
    }
    return pd.DataFrame(sums, index=periods.index)


def _is_cut(record: pd.DataFrame, edges: np.ndarray) -> np.ndarray:
    """Whether a period starts inside each span."""
    start, end = day_numbers(record["start"]), day_numbers(record["end"])
    return edges.searchsorted(start, "right") != edges.searchsorted(end, "right")


def _check_cut_totals(record: pd.DataFrame, cut: np.ndarray, calendar: str) -> None:
    """A few totals among daily readings may be shared between months; a record of them may not."""
    span = record[cut].iloc[0]
    example = f"{span['start']:%Y-%m-%d} to {span['end']:%Y-%m-%d}"
    if not is_daily(record):
        own = next((name for name in COMPARED if derivable(record, name)), None)
        advice = f"The commands hindcast and outlook still take them, with --calendar {own}."
        raise TooCoarseError(
            f"The {calendar} months cannot be derived: one starts inside the record's total "
            f"for {example}. That needs daily readings. "
            f"{advice if own else 'Totals of weeks, or the like, cannot give months.'}"
        )
    log.warning(
        f"{cut.sum()} multi-day totals, first {example}, cross the start of a {calendar} "
        "month. Each is shared equally among its days."
    )
