"""The last step of reading: judge a record's gaps, and set aside what cannot be weather."""

import logging
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import groupby

import numpy as np
import pandas as pd

from lunarbook.quality import checks
from lunarbook.quality.checks import COPIED, Finding, until_today
from lunarbook.quality.gaps import with_gaps_judged
from lunarbook.rain.calendars import DAY, day_numbers
from lunarbook.rain.records import Station, as_record, opening_end

MOST_TOLD = 4
RECENT = 366 * DAY  # as far back as a bulletin looks
FAR_PAST_RECORD, MIN_HELD_MM = 1.5, 50


def screen(
    station: Station, keep_suspects: bool = False, declared: Collection[str] = ()
) -> Station:
    """The station with its gaps judged and its suspects marked, noted and warned of.

    No stated amount changes. Days whose code is among the `declared` are not judged.
    """
    record, notes = with_gaps_judged(station.record, declared)
    findings = _findings(record)
    if keep_suspects:
        record = record.assign(suspect=False, known_after=0, copied=False)
    else:
        record = _marked(record, findings)
    if left_out := record.loc[record["suspect"], "days_observed"].sum():
        notes.append(f"Days with suspect readings, left out of the usable totals: {left_out:,}.")
    warnings = tuple(_warnings(findings, keep_suspects))
    return replace(station, record=record, notes=(*station.notes, *notes), warnings=warnings)


def suspects(record: pd.DataFrame) -> pd.DataFrame:
    """One row for each doubt: the `check`, its `start` and `end`, and a sentence of `detail`.

    `left_out` says whether the record keeps that stretch out of its usable totals.
    """
    record = as_record(record)
    findings, marked = _findings(record), record["suspect"].to_numpy()
    table = pd.DataFrame(findings, columns=Finding._fields)
    table["left_out"] = [bool(one.known) and marked[_rows(record, one)].any() for one in findings]
    types = {"check": str, "start": "M8[us]", "end": "M8[us]", "detail": str, "left_out": bool}
    return table[list(types)].astype(types)


def held_back(
    record: pd.DataFrame, issued: pd.Timestamp, confirmed: Collection[pd.Timestamp], gauge: str = ""
) -> dict[pd.Timestamp, tuple[float, float]]:
    """By day, each recent reading far past the gauge's record, and that record, in mm.

    It may be a slip of the pen, so an outlook does without it until it is `confirmed`.
    """
    rain, ends = record["rain_mm"], record["end"]
    size = rain / np.sqrt(record["days_observed"].clip(lower=1))  # records grow as √days
    first_judged = max(issued - RECENT, record["start"].iloc[0] + RECENT)
    held: dict[pd.Timestamp, tuple[float, float]] = {}
    for row in record.index[(ends >= first_judged) & (rain >= MIN_HELD_MM) & ~ends.isin(confirmed)]:
        before = size[(record.index < row) & ~record["suspect"] & ~ends.isin(held)]
        if size[row] > FAR_PAST_RECORD * before.max():
            mm, highest = held[ends[row]] = rain[row], rain[before.idxmax()]
            logging.getLogger("lunarbook").warning(
                f"{gauge}The {mm:g} mm of {ends[row]:%Y-%m-%d} is held back, as the gauge's record "
                f"is {highest:g} mm. Correct it, or if it is right add --confirmed "
                f"{ends[row]:%Y-%m-%d}."
            )
    return held


def _findings(record: pd.DataFrame) -> list[Finding]:
    copies = [*checks.copied_days(record), *checks.copied_totals(record)]
    faults = [*checks.false_zeros(until_today(record)), *checks.outages(record)]
    faults += [*checks.huge_amounts(record), *checks.future_dates(record)]
    explained = np.zeros(len(record), bool)
    for one in copies + faults:
        explained[_rows(record, one)] |= bool(one.known)
    rest = record[~explained]
    # Totals no longer show what their daily readings did, so a file of them carries its marks.
    copies += _carried(rest[rest["copied"]], COPIED, "repeats an earlier month")
    unusable = rest[rest["suspect"] & ~rest["copied"]]
    faults += _carried(unusable, "marked in the file", "holds readings that are not usable")
    return copies + faults + checks.odd_totals(rest)


def _carried(spans: pd.DataFrame, check: str, fault: str) -> Iterator[Finding]:
    if spans.empty:
        return
    for month, own in spans.groupby(spans["start"].dt.to_period("M")):
        start, end = own["start"].iloc[0], own["end"].iloc[-1]
        detail = f"{month.start_time:%B %Y} {fault}."
        yield Finding(check, start, end, detail, known=end + own["known_after"].iloc[-1] * DAY)


def _rows(record: pd.DataFrame, finding: Finding) -> slice:
    """The spans that start inside a finding."""
    starts = record["start"].to_numpy()
    first, after = np.array([finding.start, finding.end + DAY], starts.dtype)
    return slice(starts.searchsorted(first), starts.searchsorted(after))


def _marked(record: pd.DataFrame, findings: list[Finding]) -> pd.DataFrame:
    """The record with the findings that cannot be weather written into it."""
    end, copied = day_numbers(record["end"]), record["copied"].to_numpy(copy=True)
    wait = np.where(record["suspect"], record["known_after"], np.inf)
    opening = opening_end(record)
    for one in findings:
        if one.known:
            rows = _rows(record, one)
            known = one.known.to_datetime64().astype("M8[D]").astype(int)
            wait[rows] = np.minimum(wait[rows], known - end[rows] if one.known > opening else 0)
            copied[rows] |= one.check == COPIED
    suspect = np.isfinite(wait)
    known_after = np.where(suspect, wait.clip(min=0), 0).astype(int)
    return record.assign(suspect=suspect, known_after=known_after, copied=copied)


def _warnings(findings: list[Finding], kept: bool) -> Iterator[str]:
    """One for each check. Its findings stand together."""
    for check, group in groupby(findings, lambda one: one.check):
        found = list(group)
        sentences = [one.detail for one in found[:MOST_TOLD]]
        if len(found) > MOST_TOLD:
            sentences.append(f"And {len(found) - MOST_TOLD:,} more.")
        if not kept and any(one.known for one in found):
            sentences.append(
                "Left out of all but plain sums, unless keep_suspects (--keep-suspects) is set."
            )
        yield f"Suspect, {check}: {' '.join(sentences)}"
