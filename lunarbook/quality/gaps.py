"""What a record's days without a reading are. Each code, such as 9999, is judged apart.

1. A day is lost, and its month prorated, unless there is evidence of a habit that hides no rain.
2. Evidence counts only for the years that show it, and never for earlier ones.
3. Where a doubt could move the totals, the user is asked.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator

import numpy as np
import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.quality import evidence
from lunarbook.quality.checks import EDGE_DAYS, OUTAGE_DAYS, outages, until_today
from lunarbook.quality.evidence import SHORT_DAYS, Gaps
from lunarbook.rain.calendars import DAY, YEAR_DAYS
from lunarbook.rain.months import MIN_COVERAGE
from lunarbook.rain.records import as_record, daily_record, opening_end, span_years

# How many of a gap's first days each habit explains. Its length is not known in advance.
LONGEST = {"log": 366, "dry": 2 * SHORT_DAYS, "day off": SHORT_DAYS, "carried": SHORT_DAYS}
DRY = "Days with no reading, taken as dry on the record's evidence"
CARRIED = "Days with no reading, whose rain is taken to be in the next reading"
NOTES = {"log": DRY, "dry": DRY, "day off": CARRIED, "carried": CARRIED}
LEANING, SURE, CERTAIN = np.log([1.5, 50, 2000]).tolist()
HALF_LIFE_DAYS = 5 * YEAR_DAYS
# A question needs this many gaps in ten years, and one of these shares of them.
MIN_GAPS = 24
MAX_RAIN_IN_DOUBT, MAX_DAYS_IN_DOUBT, MAX_DAYS_LOST = 0.05, 0.08, 0.2
MIN_READINGS = 100  # to show that a day of the week is skipped
MIN_YEARS = 2.5  # to show which months may be dry
YEARS_AN_OUTAGE = 2  # more of them are likely droughts
MAX_CODES = 10  # the days of any rarer ones are lost
ARID = 0.08  # with a smaller share of wet days, neighbours show nothing


def with_gaps_judged(
    record: pd.DataFrame, declared: Collection[str]
) -> tuple[pd.DataFrame, list[str]]:
    """The record with a row for each day that is taken to add no rain, and notes on them.

    A row with no amount has a `code`, and a day with no row is a `blank`. Days whose code is
    empty, or among the `declared`, are lost.
    """
    judged = as_record(record).dropna(subset="rain_mm", ignore_index=True)
    record = record[record["start"].dt.year >= judged["start"].iloc[0].year]  # as in a wide sheet
    counts, in_doubt = Counter[str](), {}
    for code, gaps in _gaps_by_code(record, declared):
        clues = {"log": evidence.no_zeros(gaps)} | evidence.neighbour_odds(gaps)
        # Traces are so like any other day that their end would not show, so none is inferred.
        like_traces = _in_hindsight(gaps, clues.pop("trace")) > CERTAIN
        sure = _weighed(gaps, clues, _known_then) > SURE
        habit = sure.idxmax(axis=1)
        days = np.minimum(gaps.days, habit.map(LONGEST) * sure.any(axis=1)).to_numpy()
        counts.update(habit.map(NOTES).repeat(days))
        dates = gaps.rain.index[gaps.first_days(days)]
        if code == "blank":
            dates = dates.union(_beyond_the_ends(gaps, sure["log"].to_numpy()))
        judged = _with_dry_days(judged, dates) if len(dates) else judged
        hindsight = _weighed(gaps, clues, _in_hindsight).max(axis=1).to_numpy()
        hindsight = np.where(like_traces & (days == 0), CERTAIN, hindsight)
        if sure["log"].any():
            hindsight[sure["log"] & _skips_a_weekday(gaps)] = 0
        if _is_in_doubt(gaps, days, hindsight) or _has_open_droughts(judged, days.max()):
            in_doubt[code] = gaps.days.sum()
    if in_doubt:
        raise _question(in_doubt)
    return judged, [f"{note}: {days:,}." for note, days in counts.items()]


def _question(days_by_code: dict[str, int]) -> LunarbookError:
    counts = ", ".join(f"{code} on {days:,}" for code, days in days_by_code.items())
    codes = ",".join(days_by_code)
    absent = "; a day with no row counts as blank" if "blank" in days_by_code else ""
    return LunarbookError(
        f"The record does not settle why some days have no reading ({counts} days{absent}). If "
        "they were dry or nearly so, or their rain is in the next reading, set dry_codes "
        f"(--dry-codes) to {codes}. If they are lost, set missing_codes (--missing-codes) to "
        f"{codes}. If that differs between years, write 0 on the dry days."
    )


def _with_dry_days(record: pd.DataFrame, dates: pd.DatetimeIndex) -> pd.DataFrame:
    days = daily_record(pd.Series(0.0, dates)).assign(days_observed=0, days_inferred=1)
    return pd.concat([record, until_today(days)]).sort_values("start", ignore_index=True)


def _gaps_by_code(record: pd.DataFrame, declared: Collection[str]) -> Iterator[tuple[str, Gaps]]:
    dates = pd.date_range(record["start"].iloc[0], record["end"].iloc[-1], unit="us")
    if record["rain_mm"].count() == len(dates):
        return
    rain = record[record["start"] == record["end"]].set_index("start")["rain_mm"].reindex(dates)
    opening = int(dates.searchsorted(opening_end(record), "right"))
    codes = pd.Series(record.get("code", "blank"), record.index).where(record["rain_mm"].isna())
    row = record["start"].searchsorted(dates, "right") - 1  # the last that began by each day
    no_row = dates > record["end"].to_numpy()[row]
    for code in sorted({"blank", *codes.value_counts().index[:MAX_CODES]} - {"", *declared}):
        in_gap = np.where(no_row, code == "blank", (codes == code).to_numpy()[row])
        start, stop = np.flatnonzero(np.diff(in_gap, prepend=False, append=False)).reshape(-1, 2).T
        if len(start):
            yield code, Gaps(rain, opening, start, stop - start)


def _tally(clues: np.ndarray, days: np.ndarray) -> np.ndarray:
    """The running sum of evidence. It fades and has bounds, so it follows a change of habit."""
    fading = 0.5 ** (np.abs(np.diff(days, prepend=days[:1])) / HALF_LIFE_DAYS)
    totals = [0.0]
    for kept, clue in zip(fading.tolist(), clues.tolist(), strict=True):
        totals.append(max(-CERTAIN, min(kept * totals[-1] + clue, CERTAIN)))
    return np.array(totals[1:])


def _in_hindsight(gaps: Gaps, clues: np.ndarray) -> np.ndarray:
    """The evidence up to each of the first gaps, and that after it."""
    days = gaps.start[: len(clues)]
    backwards = _tally(clues[::-1], days[::-1])[::-1]
    return _tally(clues, days) + np.r_[backwards, 0][1:]


def _known_then(gaps: Gaps, clues: np.ndarray) -> np.ndarray:
    """The evidence up to each gap; for those of the opening years, all of theirs."""
    opening = gaps.start < gaps.opening
    return np.r_[_in_hindsight(gaps, clues[opening]), _tally(clues, gaps.start)[~opening]]


def _weighed(gaps: Gaps, clues: dict[str, np.ndarray], weigh: Callable) -> pd.DataFrame:
    """The log-odds of each habit at each gap. A day off explains only the weekly gaps."""
    odds = pd.DataFrame({habit: weigh(gaps, values) for habit, values in clues.items()})
    odds.loc[gaps.weekly(), "carried"] = odds.loc[~gaps.weekly(), "day off"] = -np.inf
    odds[np.isnan(gaps.neighbours()[0]) & (gaps.start > 0)] = -np.inf  # as after a monthly total
    return odds


def _is_in_doubt(gaps: Gaps, inferred: np.ndarray, hindsight: np.ndarray) -> bool:
    """Whether any ten years hold too much rain that may be wrong, or too many days unexplained."""
    if len(inferred) < MIN_GAPS:
        return False
    arid = (gaps.rain > 0).sum() < ARID * gaps.rain.count()
    taken, early = gaps.first_days(inferred), gaps.first_days(LONGEST["dry"])
    lost = early & ~taken
    maybe_not_lost = lost & gaps.first_days(gaps.days * ((hindsight > LEANING) | arid))
    maybe_lost = gaps.first_days(inferred * (hindsight < SURE))
    doubtful = maybe_not_lost | maybe_lost | (early & _omits_small_amounts(gaps.rain))
    days = {"mm": gaps.rain, "all": 1, "known": gaps.rain.notna() | taken, "doubtful": doubtful}
    days |= {"gaps": gaps.first_days(1), "lost": lost, "maybe not": maybe_not_lost}
    months = pd.DataFrame(days).groupby(gaps.rain.index.to_numpy().astype("M8[M]").view(int)).sum()
    months["mm"] *= months["known"] >= MIN_COVERAGE * months["all"]
    months["mm in doubt"] = months["mm"] * months["doubtful"] / months["known"].clip(lower=1)
    decades = months.rolling(min(120, len(months))).sum()
    too_much = decades["mm in doubt"] > MAX_RAIN_IN_DOUBT * decades["mm"]
    too_much |= decades["maybe not"] > MAX_DAYS_IN_DOUBT * decades["all"]
    too_much |= decades["lost"] > MAX_DAYS_LOST * decades["all"]
    return bool((too_much & (decades["gaps"] >= MIN_GAPS)).any())


def _has_open_droughts(record: pd.DataFrame, longest: int) -> bool:
    """Whether long gaps were taken as dry with no climate to go by, or too often against it."""
    if longest < OUTAGE_DAYS:
        return False
    years = span_years(record)
    return years < MIN_YEARS or len(list(outages(record))) > max(2, years / YEARS_AN_OUTAGE)


def _skips_a_weekday(gaps: Gaps) -> np.ndarray:
    """Whether, in the five years of each gap, some day of the week seldom has a reading."""
    lustrum = np.arange(len(gaps.rain)) // round(5 * YEAR_DAYS)
    by_weekday = gaps.rain.groupby([lustrum, gaps.rain.index.day_of_week]).count().unstack()
    is_rare = by_weekday.min(axis=1) < by_weekday.mean(axis=1) / 3
    return (is_rare & (by_weekday.sum(axis=1) >= MIN_READINGS)).to_numpy()[lustrum[gaps.start]]


def _omits_small_amounts(rain: pd.Series) -> np.ndarray:
    """Whether the hundred wet readings around each day stop short, as tenths from 1 mm up do."""
    tenths = (10 * rain[rain > 0]).round().astype(int).to_numpy()
    omits = []
    for block in np.array_split(tenths, max(len(tenths) // 100, 1)) if len(tenths) else []:
        least, step = block.min(), np.gcd.reduce(block)
        crowded = (block < 2 * least).sum() > 5  # so that smaller ones are due
        omits += [least >= max(5, 2.5 * step) and crowded] * len(block)
    return np.r_[omits[:1] or False, omits].astype(bool)[(rain > 0).cumsum()]


def _beyond_the_ends(gaps: Gaps, in_log: np.ndarray) -> pd.DatetimeIndex:
    """A log of wet days cannot show the few dry days that open or close its outer months."""
    first, last = gaps.rain.index[[0, -1]]
    before = pd.date_range(first.replace(day=1), first - DAY)
    after = pd.date_range(last + DAY, last + pd.offsets.MonthEnd(0))
    zeros = np.flatnonzero(gaps.rain == 0)
    opens = in_log[0] and len(before) <= EDGE_DAYS and not (zeros < gaps.start[0]).any()
    closes = in_log[-1] and len(after) <= EDGE_DAYS and not (zeros > gaps.start[-1]).any()
    return (before if opens else before[:0]).append(after if closes else after[:0])
