"""What a record's missing days are, judged by the readings around its earlier gaps.

A gap of `unknown` days is left as it is, for its month to be prorated. The other kinds add
little or nothing to their month: their days were `dry`, had `small` amounts, or were `carried`
to the next reading. The manual's page on quality measures how well this works.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.quality.neighbours import least_written, neighbour_odds, wet_day_odds
from lunarbook.quality.zeros import EDGE_DAYS
from lunarbook.rain.calendars import DAY, day_numbers
from lunarbook.rain.records import as_record, opening_end

SURE = np.log(50)  # the log-odds at which evidence counts
LEANING = 1.0  # and at which it leans one way
FEW, SEVERAL, MANY = 12, 96, 1000  # how many of the latest gaps a rule looks at
MIN_GAPS = 5
SHORT_DAYS = 4  # a longer gap is an outage, unless dry days are left out
EVIDENCE_DAYS = 7  # a longer gap says nothing of the habit
MAX_DAYS = 366
WEEKLY_SHARE = 0.6
OFTEN_DAYS = 70  # from one gap to the next
CARRIED_RISE = 0.62  # how often a carried reading is larger than the one before its gap
MAX_LEAST_MM = 5.5  # a list that starts higher is one of storms
MIN_GAPS_TO_ASK = 100
AT_STAKE, ARID = 0.03, 0.08  # shares of all days: those unjudged, and those with rain
MIN_LOG_GAPS, LOG_GAPS_A_DAY = 24, 0.012
MISFIT = 0.16  # log-odds a gap; the lightest readings are a rough guide to lighter ones


@dataclass
class Gaps:
    """The gaps of a record. Each array holds a value for each gap."""

    first_day: pd.Timestamp
    rain: np.ndarray  # on every day of the record; NaN without a reading of its own
    opening: int  # days that are judged together
    start: np.ndarray  # in days since the first
    stop: np.ndarray

    @classmethod
    def of(cls, record: pd.DataFrame) -> "Gaps":
        """A row with no amount is part of a gap, and shows how far the list of days reaches."""
        first_day, amounts = record["start"].iloc[0], record["rain_mm"].to_numpy()
        start, end = day_numbers(record["start"]), day_numbers(record["end"])
        start, end = start - start[0], end - start[0]
        rain = np.full(end[-1] + 1, np.nan)
        rain[start[start == end]] = amounts[start == end]
        read = np.isfinite(amounts)
        after_reading, next_reading = np.r_[0, end[read] + 1], np.r_[start[read], len(rain)]
        apart = after_reading < next_reading
        opening = min((opening_end(record) - first_day).days + 1, len(rain))
        return cls(first_day, rain, opening, after_reading[apart], next_reading[apart])

    def __post_init__(self) -> None:
        self.days = self.stop - self.start
        self.before, self.after = self.on(self.start - 1), self.on(self.stop)
        self.amid_weather = np.abs(self.after - self.before) > 0  # equal readings say nothing
        self.zeros_before = np.diff(
            np.flatnonzero(self.rain == 0).searchsorted(self.start), prepend=0
        )
        self.known_by = self.start.clip(min=self.opening)
        self.least_by_day = least_written(self.rain, self.opening)
        self.least = self.least_by_day[self.start]

    def on(self, days: np.ndarray) -> np.ndarray:
        """The readings of some days, which may lie just outside the record."""
        return np.pad(self.rain, 2, constant_values=np.nan)[days + 2]

    def latest(self, values: np.ndarray, count: int) -> np.ndarray:
        """The sum over the `count` gaps before each one; in the opening years, around it."""
        gap = np.arange(len(values))
        around = np.maximum(gap + count // 2, count).clip(max=self.stop.searchsorted(self.opening))
        last = np.maximum(gap, around)
        totals = np.r_[0, np.cumsum(values)]
        return totals[last] - totals[(last - count).clip(min=0)]

    @cached_property
    def weekly(self) -> np.ndarray:
        """Whether most gaps come a week after another."""
        repeats = np.isin(self.start - 7, self.start)
        return self.latest(repeats, FEW) > WEEKLY_SHARE * self.latest(self.days > 0, FEW)

    @cached_property
    def zeros(self) -> np.ndarray:
        """How many zeros were written between the latest gaps, and since."""
        return self.latest(self.zeros_before, FEW) + self.zeros_before

    @cached_property
    def wet_days_only(self) -> np.ndarray:
        """Whether gaps stand where other records have zeros."""
        return (self.zeros == 0) & (self.latest(self.amid_weather, FEW) >= MIN_GAPS) & ~self.weekly

    @cached_property
    def odds(self) -> dict[str, np.ndarray]:
        """The log-odds that each gap gives to each kind of day, against a day picked at random."""
        odds = neighbour_odds(self.rain, self.least_by_day, self.start, self.stop, self.known_by)
        others = np.array([self.on(self.start - 2), self.before, self.on(self.stop + 1)])
        # The three comparisons share one reading, so each counts for half.
        rises, falls = (self.after > others).sum(axis=0) / 2, (self.after < others).sum(axis=0) / 2
        odds["carried"] = np.log(2 * CARRIED_RISE) * rises + np.log(2 - 2 * CARRIED_RISE) * falls
        counts = (self.days <= EVIDENCE_DAYS) & ~self.wet_days_only
        return {kind: values * counts for kind, values in odds.items()}

    @cached_property
    def often(self) -> np.ndarray:
        """Whether gaps come often enough to be a habit of the observer."""
        since_last = np.diff(self.start, prepend=self.start[:1])
        return self.latest(since_last, FEW) + since_last < FEW * OFTEN_DAYS

    @cached_property
    def kind(self) -> np.ndarray:
        """The first kind whose rule each gap meets."""
        odds = {kind: self.latest(values, MANY) for kind, values in self.odds.items()}
        seen = self.latest(self.days > 0, MANY)
        # Rain is seldom poured away on a day off, so there the burden of proof is reversed.
        day_off = self.weekly & (odds["carried"] > -LEANING) & (odds["carried"] != 0)
        # Where small amounts are never written, the gaps need only not speak against them.
        not_against = odds["small"] > np.maximum(-MISFIT * seen, odds["dry"] - SURE)
        unwritten = (self.least > 0) & not_against
        likely_small = (odds["small"] > SURE) & (odds["small"] > odds["large"])
        blank = np.zeros(len(self.rain), bool)
        blank[self._first_days(self.days * (self.days <= EVIDENCE_DAYS))] = True
        none_wet = wet_day_odds(self.rain, blank)[self.start] > SURE
        rules = [
            ("unknown", np.isnan(self.before) & (self.start > 0)),  # after a total of several days
            ("unknown", self.least > MAX_LEAST_MM),
            ("dry", self.wet_days_only),
            ("carried", day_off),
            ("unknown", self.weekly | (seen < FEW)),
            ("small", unwritten),
            ("unknown", ~self.often),
            ("carried", odds["carried"] > SURE),
            ("dry", (odds["dry"] > SURE) & (odds["dry"] > odds["small"])),
            ("small", likely_small | none_wet),
        ]
        return np.select([rule for _, rule in rules], [kind for kind, _ in rules], "unknown")

    @cached_property
    def days_inferred(self) -> np.ndarray:
        """How many of each gap's first days are inferred. Its length is not known in advance."""
        # Where a share q of the dry days is blank, 99% of gaps end within log(0.01) / log(q) days.
        blanks = self.latest(self.days.clip(max=EVIDENCE_DAYS), FEW)
        share = (blanks + 0.5) / (blanks + self.zeros + 1)
        dry_days = (np.log(0.01) / np.log(share)).astype(int).clip(min=SHORT_DAYS)
        longest = np.select(
            [self.kind == "unknown", self.wet_days_only, self.kind == "dry"],
            [0, MAX_DAYS, dry_days],
            SHORT_DAYS,
        )
        return np.minimum(self.days, longest)

    def inferred(self) -> pd.DataFrame:
        """A row of a record for each inferred day, with its `kind`."""
        number = np.r_[self._first_days(self.days_inferred), self._beyond_the_ends()]
        gap = (self.start.searchsorted(number, "right") - 1).clip(min=0)
        day = self.first_day + number.astype("m8[D]")
        # A gap hides about one amount that is too small to be written.
        hides = (self.kind == "small") | self.wet_days_only
        hidden_mm = (hides * self.least / 2)[gap] * (number == self.start[gap])
        days = {"start": day, "end": day, "days_observed": 0, "rain_mm": 0.0}
        days |= {"days_inferred": 1, "inferred_mm": hidden_mm}
        return as_record(pd.DataFrame(days)).assign(kind=self.kind[gap])

    def _beyond_the_ends(self) -> np.ndarray:
        """A log of wet days cannot show the few dry days that open or close its outer months."""
        last_day = self.first_day + (len(self.rain) - 1) * DAY
        before, after = self.first_day.day - 1, last_day.days_in_month - last_day.day
        in_log = self.wet_days_only & (self.kind == "dry")
        before *= in_log[0] and before <= EDGE_DAYS
        after *= in_log[-1] and after <= EDGE_DAYS
        after *= not (self.rain[self.start[-1] :] == 0).any()
        return np.r_[-before:0, len(self.rain) : len(self.rain) + after]

    def _first_days(self, counts: np.ndarray) -> np.ndarray:
        """The numbers of the first so many days of each gap."""
        gap = np.repeat(np.arange(len(counts)), counts)
        return self.start[gap] + np.arange(len(gap)) - gap.searchsorted(gap)

    def ask_if_open(self) -> None:
        """Stop where many days would be prorated, though the whole record speaks against that."""
        left = (self.days_inferred < self.days) & (self.least <= MAX_LEAST_MM)
        if self._like_a_log(left) or self._likely_not_lost(left):
            raise LunarbookError(
                f"{self.days.sum():,} days have no reading, and the record does not settle why. "
                "If they were dry, or their rain is in the next reading, set dry_codes "
                "(--dry-codes) to blank. If they are lost, set missing_codes (--missing-codes) "
                "to blank."
            )

    def _like_a_log(self, left: np.ndarray) -> bool:
        """Blanks outnumber zeros where only traces are written, but also where much is lost."""
        excess = self.latest(self.days.clip(max=EVIDENCE_DAYS) - self.zeros_before, SEVERAL)
        doubtful = left & (excess > 0) & self.amid_weather & ~self.weekly
        return bool(doubtful.sum() >= max(MIN_LOG_GAPS, LOG_GAPS_A_DAY * len(self.rain)))

    def _likely_not_lost(self, left: np.ndarray) -> bool:
        """The evidence leans to dry or carried days, or rain is too rare for there to be any."""
        days = self.days[left & (self.kind == "unknown") & (self.days <= SHORT_DAYS)]
        if len(days) < MIN_GAPS_TO_ASK or days.sum() < AT_STAKE * len(self.rain):
            return False
        dry, carried = self.odds["dry"].sum(), self.odds["carried"].sum()
        too_arid_to_tell = dry > -SURE and (self.rain > 0).mean() < ARID
        return bool(too_arid_to_tell or max(dry, carried) > LEANING)
