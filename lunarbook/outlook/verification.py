"""Past outlooks, issued as a real one is, and how well they did."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from lunarbook.forecasting.backtesting import first_test_day
from lunarbook.forecasting.fold import QUANTILE_COLUMNS
from lunarbook.outlook.evidence import Evidence, gather, with_future
from lunarbook.outlook.model import Outlooks, issue
from lunarbook.outlook.scoring import (
    covered,
    crps,
    passed,
    rps,
    share,
    skill,
    thirty_years,
    year_of,
)
from lunarbook.rain.calendars import DAY, midpoints
from lunarbook.rain.climate import Rain
from lunarbook.rain.months import to_months
from lunarbook.rain.seasons import SEASONS, season_of

LEADS = 12
TERCILE_COLUMNS = ["lower_tercile_mm", "upper_tercile_mm"]
EVENTS = ("Below normal", "Above normal", "Any rain, where often dry")


@dataclass(frozen=True)
class PastOutlooks:
    """Rows by month of issue and lead, and the three forecasts of `Outlooks` for each row."""

    rows: pd.DataFrame
    outlook: Rain
    smooth: Rain
    usual: Rain

    @classmethod
    def of(cls, months: pd.DataFrame, issues: np.ndarray, outlooks: Outlooks) -> "PastOutlooks":
        """From the outlooks that were issued in the months at some positions."""
        issue_of, ahead = np.indices(outlooks.usual.centre.shape).reshape(2, -1)
        targets = months.iloc[issues[issue_of] + ahead].reset_index(drop=True)
        rows = targets[["label", "start", "end"]].assign(
            issue=issue_of, lead=ahead + 1, actual_mm=targets["rain_mm"].mask(targets["suspect"])
        )
        return cls(_dated(rows), *(rain[issue_of, ahead] for rain in outlooks))

    @property
    def actual(self) -> np.ndarray:
        return self.rows["actual_mm"].to_numpy()

    @property
    def latest(self) -> np.ndarray:
        """Which rows belong to the last outlook."""
        return (self.rows["issue"] == self.rows["issue"].max()).to_numpy()

    def table(self) -> pd.DataFrame:
        """The rows, with the outlook's quantiles and the climatology's terciles."""
        quantiles = pd.DataFrame(self.outlook.quantiles(), columns=QUANTILE_COLUMNS)
        terciles = pd.DataFrame(self.middle_third(), columns=TERCILE_COLUMNS)
        return self.rows.join([quantiles, terciles])

    def together(self, count: int) -> "PastOutlooks":
        """The total of each outlook's first months."""
        first = self.rows[self.rows["lead"] <= count]
        by_issue = first.groupby("issue")
        rows = by_issue.agg({"lead": "max", "start": "min", "end": "max"})
        rows["actual_mm"] = by_issue["actual_mm"].sum(min_count=count)
        positions = first.index.to_numpy().reshape(-1, count)
        totals = (rain[positions].total() for rain in (self.outlook, self.smooth, self.usual))
        return PastOutlooks(_dated(rows.reset_index()), *totals)

    def middle_third(self) -> np.ndarray:
        """The amounts between which the middle third of the climatology lies."""
        return self.usual.quantiles(np.array([1, 2]) / 3)

    def terciles(self) -> np.ndarray:
        """The middle third, but empty where it starts at 0 mm: no month can be below that."""
        bounds = self.middle_third()
        return np.where(bounds[:, :1] > 0, bounds, np.nan)

    def crps(self) -> tuple[np.ndarray, np.ndarray]:
        """The CRPS of each outlook, and of the smooth climatology."""
        outlook, smooth = self.outlook.quantiles(), self.smooth.quantiles()
        return crps(outlook, self.actual), crps(smooth, self.actual)

    def rps(self, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Their ranked probability scores for the classes between some bounds."""
        return rps(self.outlook, self.actual, bounds), rps(self.smooth, self.actual, bounds)

    def scores(self, references: Mapping[str, np.ndarray] | None = None) -> pd.DataFrame:
        """Scores by lead and season, with 95% intervals.

        `skill` (CRPS) and `tercile_skill` (RPS) are against the smooth climatology. Each named
        reference adds a CRPS skill against its own quantiles.
        """
        errors, smooth = self.crps()
        pairs = {"skill": (errors, smooth)}
        for name, quantiles in (references or {}).items():
            pairs[name] = errors, crps(quantiles, self.actual)
        pairs["tercile_skill"] = self.rps(self.terciles())
        inside = covered(self.outlook, self.actual)
        leads, seasons, years = (self.rows[name].to_numpy() for name in ("lead", "season", "year"))
        table = []
        for lead, season in product(np.unique(leads), ("all", *SEASONS)):
            kept = (leads == lead) & np.isfinite(errors) & ((seasons == season) | (season == "all"))
            row = {"lead": lead, "season": season, "months": kept.sum()}
            row["crps_mm"] = errors[kept].mean() if kept.any() else np.nan
            for name, (score, reference) in pairs.items():
                row |= skill(name, score[kept], reference[kept], years[kept])
            table.append(row | share("coverage", inside[kept], years[kept]))
        return pd.DataFrame(table)

    def events(self) -> pd.DataFrame:
        """Each scored row once for each event, with the `chance` given and whether it `came`."""
        terciles = self.terciles()
        any_rain = np.where(np.isnan(terciles[:, 0]), 0, np.nan)
        bounds = np.column_stack([terciles, any_rain])
        chances, came = self.outlook.chance_over(bounds), passed(self.actual, bounds)
        chances[:, 0], came[:, 0] = 1 - chances[:, 0], 1 - came[:, 0]
        cases = pd.concat(
            self.rows.assign(event=event, chance=chances[:, column], came=came[:, column])
            for column, event in enumerate(EVENTS)
        )
        return cases.dropna(subset=["chance", "came"]).reset_index(drop=True)


def past_outlooks(
    record: pd.DataFrame,
    months: pd.DataFrame,
    indices: pd.DataFrame | None,
    issued: pd.Timestamp | None = None,
    leads: int = LEADS,
) -> PastOutlooks:
    """An outlook on the eve of each month of the last 15 years.

    With `issued`, where the record must have ended, that day's outlook comes last. The others
    are then issued at the same point of their months, from readings and indices as late.
    """
    if issued is not None:
        months = months.assign(rain_mm=months["rain_mm"].mask(months["end"] > issued))
    first = months["end"].searchsorted(first_test_day(months))
    issues = np.arange(first, months["rain_mm"].last_valid_index() + 1)
    months = with_future(months, issued or months["end"].iloc[-1] + DAY, leads)
    running = None if issued is None else len(months) - leads
    if running is not None:
        issues = np.union1d(issues, running)
    evidence = Evidence(gather(record, months, indices, issued))
    return PastOutlooks.of(months, issues, issue(evidence, issues, leads, like=running))


def verify(record: pd.DataFrame, indices: pd.DataFrame | None) -> pd.DataFrame:
    """The Gregorian hindcast's `scores`, with `skill_30_years` against a plain 30-year normal."""
    months = to_months(record, "gregorian")
    past = past_outlooks(record, months, indices)
    return past.scores({"skill_30_years": thirty_years(past.rows, months)})


def _dated(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(season=season_of(midpoints(rows)), year=year_of(rows))
