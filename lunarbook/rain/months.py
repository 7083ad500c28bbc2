"""From a record to the months of a calendar."""

import logging
from collections.abc import Iterable

import numpy as np
import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.rain.calendars import COMPARED, DAY, calendar_months, day_numbers, days_in, edges_of
from lunarbook.rain.records import is_daily

MIN_COVERAGE = 0.8
CSV_COLUMNS = [
    *("calendar", "label", "start", "end"),
    *("days", "days_observed", "observed_mm", "rain_mm"),
]
log = logging.getLogger("lunarbook")


def to_months(record: pd.DataFrame, calendar: str) -> pd.DataFrame:
    """Sum a record into the months of a calendar.

    `observed_mm` is the plain sum. `rain_mm` is the usable total: the sum scaled up to the whole
    month (and marked `prorated`) where at least 80% of the days were observed, and empty where
    fewer were, or where the record starts or ends inside the month. `copied` marks a month that
    holds readings repeated from an earlier one.
    """
    first, last = record["start"].iloc[0], record["end"].iloc[-1]
    months = calendar_months(calendar, first, last)
    if months.empty:
        raise LunarbookError(
            f"The record ({first:%Y-%m-%d} to {last:%Y-%m-%d}) lies outside the Umm al-Qura "
            "tables, which cover 1924 to 2077. Use the calendar hijri-tabular."
        )
    if months["start"].iloc[0] > first or months["end"].iloc[-1] < last:
        log.warning(
            f"The Umm al-Qura tables cover 1924 to 2077, so the Hijri months run from "
            f"{months['start'].iloc[0]:%Y-%m-%d} to {months['end'].iloc[-1]:%Y-%m-%d}. "
            "The calendar hijri-tabular covers the whole record."
        )
    sums = _sum_between(record, months, calendar)
    days = days_in(months)
    whole = (months["start"] >= first) & (months["end"] <= last)
    usable = whole & (sums["days_observed"] >= MIN_COVERAGE * days)
    return months.assign(
        calendar=calendar,
        days=days,
        days_observed=sums["days_observed"],
        observed_mm=sums["rain_mm"],
        rain_mm=(sums["rain_mm"] * (days / sums["days_observed"])).where(usable),
        prorated=usable & (sums["days_observed"] < days),
        copied=sums["copied"],
    )[[*CSV_COLUMNS, "prorated", "copied"]]


def shared_span(record: pd.DataFrame) -> pd.DataFrame:
    """The part of a record that both compared calendars cover."""
    hijri = calendar_months("hijri", record["start"].iloc[0], record["end"].iloc[-1])
    if hijri.empty:
        raise LunarbookError("Comparing calendars needs readings from between 1924 and 2077.")
    shared = record[record["start"].between(hijri["start"].iloc[0], hijri["end"].iloc[-1])]
    if len(shared) < len(record):
        log.warning(
            "The Umm al-Qura tables cover 1924 to 2077, so the calendars are compared from "
            f"{shared['start'].iloc[0]:%Y-%m-%d} to {shared['end'].iloc[-1]:%Y-%m-%d}."
        )
    return shared.reset_index(drop=True)


def in_calendars(record: pd.DataFrame, calendars: Iterable[str] = COMPARED) -> pd.DataFrame:
    """One long table of the record's months in several calendars."""
    return pd.concat([to_months(record, name) for name in calendars], ignore_index=True)


def to_spans(record: pd.DataFrame) -> pd.DataFrame:
    """The coarsest record that still gives the same Gregorian and Hijri months."""
    first, last = record["start"].iloc[0], record["end"].iloc[-1]
    months = pd.concat([calendar_months(name, first, last) for name in COMPARED])
    edges = pd.concat([months["start"], months["end"] + DAY]).clip(first, last + DAY)
    edges = pd.DatetimeIndex(edges.unique()).sort_values()
    spans = pd.DataFrame({"start": edges[:-1], "end": edges[1:] - DAY})
    return spans.join(_sum_between(record, spans, "gregorian and hijri")).dropna()


def _sum_between(record: pd.DataFrame, periods: pd.DataFrame, calendar: str) -> pd.DataFrame:
    """The record's observed days, rain and copy marks in each of some consecutive periods."""
    edges = edges_of(periods)
    start, end = day_numbers(record["start"]), day_numbers(record["end"])
    cut = edges.searchsorted(start, "right") != edges.searchsorted(end, "right")
    if cut.any():
        span = record[cut].iloc[0]
        example = f"{span['start']:%Y-%m-%d} to {span['end']:%Y-%m-%d}"
        if not is_daily(record):
            raise LunarbookError(
                f"The {calendar} months cannot be derived: one starts inside the record's total "
                f"for {example}. Use daily readings, or a calendar that fits the totals, such as "
                "gregorian (--calendar gregorian) for monthly ones."
            )
        log.warning(
            f"{cut.sum()} multi-day totals, first {example}, cross the start of a {calendar} "
            "month. Each is shared equally among its days."
        )
    pieces = np.where(cut, end - start + 1, 1)
    span_of = np.repeat(np.arange(len(record)), pieces)
    day = start[span_of] + np.arange(len(span_of)) - (pieces.cumsum() - pieces)[span_of]
    period = edges.searchsorted(day, "right")  # 0 and len(edges) lie outside the periods

    def total(column: str) -> np.ndarray:
        share = (record[column].to_numpy(float) / pieces)[span_of]
        return np.bincount(period, share, minlength=len(edges) + 1)[1:-1]

    days_observed = total("days_observed").round().astype(int)
    # Rounding removes float noise, so that the order of summing cannot change a total.
    rain_mm = np.where(days_observed > 0, total("rain_mm").round(6), np.nan)
    sums = {"days_observed": days_observed, "rain_mm": rain_mm, "copied": total("copied") > 0}
    return pd.DataFrame(sums, index=periods.index)
