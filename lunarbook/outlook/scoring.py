"""Scores of forecasts that have quantiles."""

import numpy as np
import pandas as pd

from lunarbook.forecasting.fold import QUANTILE_COLUMNS, QUANTILES
from lunarbook.forecasting.scores import resampled_years
from lunarbook.outlook.distribution import Rain
from lunarbook.rain.calendars import midpoints

REFERENCE_YEARS = 30
NEGLIGIBLE = 0.01  # a reference with a mean score under this leaves nothing to improve on


def skill(
    name: str, score: np.ndarray, reference: np.ndarray, years: np.ndarray
) -> dict[str, float]:
    """One minus the ratio of mean scores, and its 95% interval from resampling whole years."""
    both = np.isfinite(score + reference)
    value = low = high = np.nan
    if both.any() and reference[both].mean() > NEGLIGIBLE:
        year = np.unique(years[both], return_inverse=True)[1]
        sums = np.column_stack([np.bincount(year, scores[both]) for scores in (score, reference)])
        value = 1 - sums[:, 0].sum() / sums[:, 1].sum()
        ours, theirs = resampled_years(sums).T
        low, high = np.quantile((theirs - ours) / theirs.clip(min=1e-9), [0.025, 0.975])
    return {name: value, f"{name}_low": low, f"{name}_high": high}


def share(name: str, came: np.ndarray, years: np.ndarray) -> dict[str, float]:
    """How often something came, with the same interval: its skill over never coming."""
    return skill(name, 1 - came, np.ones(len(came)), years)


def crps(rows: pd.DataFrame) -> np.ndarray:
    """Each row's continuous ranked probability score in mm, from its 19 quantiles."""
    from scoringrules import crps_quantile

    actual, quantiles = rows["actual_mm"].to_numpy(), rows[QUANTILE_COLUMNS].to_numpy()
    return crps_quantile(actual, quantiles, QUANTILES)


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
