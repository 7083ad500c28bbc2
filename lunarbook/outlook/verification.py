"""How well past outlooks did. A month with no total, or with no forecast, is never scored."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from lunarbook.forecasting.backtest import TEST_YEARS, Schedule, backtest, first_test_day
from lunarbook.forecasting.fold import QUANTILE_COLUMNS
from lunarbook.outlook.model import forecasters
from lunarbook.outlook.scoring import (
    covered,
    crps,
    distribution,
    share,
    skill,
    thirty_years,
    year_of,
)
from lunarbook.rain.calendars import midpoints
from lunarbook.rain.months import to_months
from lunarbook.rain.seasons import SEASONS, season_of

LEADS = 12
EVENTS = ("Below normal", "Above normal", "Any rain, where often dry")
CHANCE_BINS = (0.1, 0.2, 0.3, 0.37, 0.5, 0.7)  # one is centred on the third that no signal gives


@dataclass(frozen=True)
class PastOutlooks:
    """The outlook's rows of the forecasts table, and the smooth climatology's, row for row."""

    outlook: pd.DataFrame
    smooth: pd.DataFrame

    def normal_range(self) -> np.ndarray:
        """The amounts between which the middle third of the climatology lies."""
        return distribution(self.smooth).quantiles(np.array([1, 2]) / 3)

    def terciles(self) -> np.ndarray:
        """The normal range, but empty where it starts at 0 mm: no month can be below that."""
        bounds = self.normal_range()
        return np.where(bounds[:, :1] > 0, bounds, np.nan)

    def crps(self) -> tuple[np.ndarray, np.ndarray]:
        """The CRPS of each outlook, and of the climatology."""
        return crps(self.outlook), crps(self.smooth)

    def rps(self, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Their ranked probability scores for the classes between some bounds."""
        actual = self.outlook[["actual_mm"]].to_numpy()
        passed = np.where(np.isnan(actual), np.nan, actual > bounds)
        outlook, smooth = (
            ((distribution(rows).chance_over(bounds) - passed) ** 2).sum(axis=1)
            for rows in (self.outlook, self.smooth)
        )
        return outlook, smooth

    def scores(self, **references: pd.DataFrame) -> pd.DataFrame:
        """Scores by lead and season, with 95% intervals.

        `skill` (CRPS) and `tercile_skill` (RPS) are against the smooth climatology. Each named
        reference adds a CRPS skill against its own rows.
        """
        rows, (errors, smooth) = self.outlook, self.crps()
        pairs = {
            "skill": (errors, smooth),
            **{name: (errors, crps(reference)) for name, reference in references.items()},
            "tercile_skill": self.rps(self.terciles()),
        }
        inside = covered(rows)
        seasons, years, table = season_of(midpoints(rows)).to_numpy(), year_of(rows), []
        for lead, season in product(range(1, LEADS + 1), ("all", *SEASONS)):
            kept = (rows["lead"] == lead).to_numpy() & np.isfinite(errors)
            kept &= (seasons == season) | (season == "all")
            row = {"lead": lead, "season": season, "months": kept.sum()}
            row["crps_mm"] = errors[kept].mean() if kept.any() else np.nan
            for name, (score, reference) in pairs.items():
                row |= skill(name, score[kept], reference[kept], years[kept])
            table.append(row | share("coverage", inside[kept], years[kept]))
        return pd.DataFrame(table)

    def reliability(self) -> pd.DataFrame:
        """How often an event came, by the chance that it was given, its lead and its season."""
        rows, terciles = self.outlook, self.terciles()
        bounds = np.column_stack([terciles, np.where(np.isnan(terciles[:, 0]), 0, np.nan)])
        chances, actual = distribution(rows).chance_over(bounds), rows[["actual_mm"]].to_numpy()
        came = np.where(np.isnan(actual), np.nan, actual > bounds)
        chances[:, 0], came[:, 0] = 1 - chances[:, 0], 1 - came[:, 0]
        cases = rows.assign(
            leads=np.where(rows["lead"] == 1, "Lead 1", f"Leads 2-{LEADS}"),
            season=season_of(midpoints(rows)),
            year=year_of(rows),
        )
        cases = pd.concat(
            cases.assign(event=event, chance=chances[:, column], came=came[:, column])
            for column, event in enumerate(EVENTS)
        ).dropna(subset=["chance", "came"])
        cases = pd.concat([cases.assign(season="all"), cases], ignore_index=True)
        by, table = ["leads", "season", "event"], []
        for key, own in cases.groupby([*by, np.digitize(cases["chance"], CHANCE_BINS)]):
            found = share("came", own["came"].to_numpy(), own["year"].to_numpy())
            counts = {"chance": own["chance"].mean(), "months": own["start"].nunique()}
            table.append(dict(zip(by, key, strict=False)) | counts | found)
        return pd.DataFrame(table)


def past_outlooks(
    record: pd.DataFrame,
    months: pd.DataFrame,
    indices: pd.DataFrame | None,
    scheduler: str | None = None,
    together: int = 1,
) -> PastOutlooks:
    """Outlooks from each origin of the last 15 years: month by month, or some months together."""
    # The model refits itself at each origin, so one fold is enough.
    schedule = Schedule(first_test_day(months), TEST_YEARS + 1, together if together > 1 else LEADS)
    models = {name: [f] for name, f in forecasters(record, months, indices, together).items()}
    rows = backtest(months, models, schedule, scheduler)
    if together > 1:
        by_origin = rows.groupby(["calendar", "model", "origin"])
        span = by_origin.agg({"lead": "max", "start": "min", "end": "max"})
        totals = by_origin[["actual_mm", "forecast_mm", *QUANTILE_COLUMNS]].sum(min_count=together)
        rows = span.join(totals).reset_index()
    return PastOutlooks(*(rows[rows["model"] == name].reset_index(drop=True) for name in models))


def verify(
    record: pd.DataFrame, indices: pd.DataFrame | None, scheduler: str | None = None
) -> pd.DataFrame:
    """The Gregorian hindcast's `scores`, with `skill_30_years` against a plain 30-year normal."""
    months = to_months(record, "gregorian")
    past = past_outlooks(record, months, indices, scheduler)
    return past.scores(skill_30_years=thirty_years(past.outlook, months))
