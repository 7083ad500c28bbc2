"""How well past outlooks did. A month with no total, or with no forecast, is never scored."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lunarbook.backtest import TEST_YEARS, Schedule, backtest, first_test_day
from lunarbook.calendars import midpoints
from lunarbook.forecasters.fold import QUANTILE_COLUMNS, QUANTILES
from lunarbook.months import to_months
from lunarbook.outlook.distribution import Rain
from lunarbook.outlook.model import forecasters
from lunarbook.seasons import SEASONS, season_of

LEADS = 12
REFERENCE_YEARS = 30
RESAMPLES = 2000
MIN_RESAMPLED_YEARS = 5
NEGLIGIBLE = 0.01  # a reference with a mean score under this leaves nothing to improve on


@dataclass(frozen=True)
class PastOutlooks:
    """The outlook's rows of the forecasts table, and the smooth climatology's, row for row."""

    outlook: pd.DataFrame
    smooth: pd.DataFrame

    def terciles(self) -> np.ndarray:
        """The bounds of a near-normal month; empty where a third of months or more are dry."""
        bounds = distribution(self.smooth).quantiles(np.array([1, 2]) / 3)
        return np.where(bounds[:, :1] > 0, bounds, np.nan)

    def crps(self) -> tuple[np.ndarray, np.ndarray]:
        """The CRPS of each outlook, and of the climatology."""
        return crps(self.outlook), crps(self.smooth)

    def rps(self, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Their ranked probability scores (Epstein 1969) for the classes between some bounds."""
        actual = self.outlook[["actual_mm"]].to_numpy()
        passed = np.where(np.isnan(actual), np.nan, actual > bounds)
        outlook, smooth = (
            ((distribution(rows).chance_over(bounds) - passed) ** 2).sum(axis=1)
            for rows in (self.outlook, self.smooth)
        )
        return outlook, smooth


def past_outlooks(
    record: pd.DataFrame,
    calendar: str,
    indices: pd.DataFrame | None,
    scheduler: str | None = None,
    together: int = 1,
) -> PastOutlooks:
    """Outlooks from each origin of the last 15 years: month by month, or some months together."""
    months = to_months(record, calendar)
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
    """Scores of the Gregorian hindcast by lead and season, with 95% intervals.

    `skill` (CRPS) and `tercile_skill` (RPS) are against the smooth climatology, and
    `skill_30_years` is against the same month of the 30 years before.
    """
    past = past_outlooks(record, "gregorian", indices, scheduler)
    rows = past.outlook
    errors, smooth = past.crps()
    pairs = {
        "skill": (errors, smooth),
        "skill_30_years": (errors, crps(thirty_years(rows, to_months(record, "gregorian")))),
        "tercile_skill": past.rps(past.terciles()),
        "coverage": (1 - covered(rows), np.ones(len(rows))),
    }
    seasons, years, table = season_of(midpoints(rows)).to_numpy(), year_of(rows), []
    for lead in range(1, LEADS + 1):
        for season in ("all", *SEASONS):
            kept = (rows["lead"] == lead).to_numpy() & np.isfinite(errors)
            kept &= (seasons == season) | (season == "all")
            row = {"lead": lead, "season": season, "months": kept.sum()}
            row["crps_mm"] = errors[kept].mean() if kept.any() else np.nan
            for name, (score, reference) in pairs.items():
                row |= skill(name, score[kept], reference[kept], years[kept])
            table.append(row)
    return pd.DataFrame(table)


def skill(
    name: str, score: np.ndarray, reference: np.ndarray, years: np.ndarray
) -> dict[str, float]:
    """One minus the ratio of mean scores, and its 95% interval from resampling whole years."""
    both = np.isfinite(score + reference)
    value = low = high = np.nan
    if both.any() and reference[both].mean() > NEGLIGIBLE:
        year = np.unique(years[both], return_inverse=True)[1]
        sums = np.stack([np.bincount(year, scores[both]) for scores in (score, reference)])
        value, count = 1 - sums[0].sum() / sums[1].sum(), sums.shape[1]
        if count >= MIN_RESAMPLED_YEARS:
            drawn = sums[:, np.random.default_rng(0).integers(count, size=(count, RESAMPLES))].sum(
                1
            )
            low, high = np.quantile((drawn[1] - drawn[0]) / drawn[1].clip(min=1e-9), [0.025, 0.975])
    return {name: value, f"{name}_low": low, f"{name}_high": high}


def crps(rows: pd.DataFrame) -> np.ndarray:
    """Each row's continuous ranked probability score in mm, from its 19 quantiles."""
    from scoringrules import crps_quantile

    actual, quantiles = rows["actual_mm"].to_numpy(), rows[QUANTILE_COLUMNS].to_numpy()
    return crps_quantile(actual, quantiles, QUANTILES, backend="numpy")


def covered(rows: pd.DataFrame) -> np.ndarray:
    """Whether the 80% interval held each month. A tie at 0 mm counts for its share inside.

    If a forecast is 40% dry, a dry month lies anywhere from its level 0 to its level 0.4, and
    three quarters of that is above 0.1. Counting it whole would flatter every desert.
    """
    dry = ((rows[QUANTILE_COLUMNS] == 0).sum(axis=1) + 0.5) * QUANTILES[0]
    inside = rows["actual_mm"].between(rows["q10"], rows["q90"]).astype(float)
    shares = inside.mask(rows["actual_mm"] == 0, (dry.clip(0.1, 0.9) - 0.1) / dry)
    return shares.where(rows[["actual_mm", "q10"]].notna().all(axis=1)).to_numpy()


def thirty_years(rows: pd.DataFrame, months: pd.DataFrame) -> pd.DataFrame:
    """The same Gregorian rows, forecast by Hazen quantiles of that month in the 30 years before."""
    rain = months["rain_mm"].to_numpy()
    quantiles = np.full((len(months), len(QUANTILES)), np.nan)
    for month in np.flatnonzero(months["start"].isin(rows["start"])):
        earlier = rain[month % 12 : month : 12][-REFERENCE_YEARS:]
        if np.isfinite(earlier).any():
            quantiles[month] = np.nanquantile(earlier, QUANTILES, method="hazen")
    table = pd.DataFrame(quantiles, months["start"], QUANTILE_COLUMNS)
    return rows.drop(columns=QUANTILE_COLUMNS).join(table, on="start")


def distribution(rows: pd.DataFrame) -> Rain:
    """The distribution behind each row's quantiles."""
    return Rain.from_quantiles(rows[QUANTILE_COLUMNS].to_numpy())


def year_of(rows: pd.DataFrame) -> np.ndarray:
    """Each row's year, counted from December so that no season is split."""
    return (midpoints(rows) + pd.Timedelta(days=31)).dt.year.to_numpy()
