"""Scores of forecasts that are whole distributions. A month with no total scores nothing."""

import numpy as np
import pandas as pd

from lunarbook.forecasting.fold import QUANTILES
from lunarbook.forecasting.scores import skill_interval
from lunarbook.rain.calendars import midpoints
from lunarbook.rain.climate import Rain

REFERENCE_YEARS = 30
NEGLIGIBLE = 0.01  # a reference with a mean score under this leaves nothing to improve on
RANGE = np.array([0.1, 0.9])  # the levels at the ends of the 80% range


def skill(
    name: str, score: np.ndarray, reference: np.ndarray, years: np.ndarray
) -> dict[str, float]:
    """The skill and its 95% interval, by the one rule of `forecasting.scores`."""
    both = np.isfinite(score + reference)
    value = low = high = np.nan
    if both.any() and reference[both].mean() > NEGLIGIBLE:
        year = np.unique(years[both], return_inverse=True)[1]
        sums = np.column_stack([np.bincount(year, scores[both]) for scores in (score, reference)])
        found = skill_interval(sums)
        value, low, high = found.value, found.low, found.high
    return {name: value, f"{name}_low": low, f"{name}_high": high}


def share(name: str, came: np.ndarray, years: np.ndarray) -> dict[str, float]:
    """How often something came, with the same interval: its skill over never coming."""
    found = skill(name, 1 - came, np.ones(len(came)), years)
    return {key: np.clip(value, 0, 1) for key, value in found.items()}


def crps(quantiles: np.ndarray, actual: np.ndarray) -> np.ndarray:
    """The continuous ranked probability score in mm, from 19 quantiles."""
    from scoringrules import crps_quantile

    return crps_quantile(actual, quantiles, QUANTILES)


def passed(actual: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """1 where the rain passed a bound and 0 where not, by month and bound."""
    return np.where(np.isnan(actual[:, None] + bounds), np.nan, actual[:, None] > bounds)


def rps(rain: Rain, actual: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """The ranked probability score of the classes between some bounds."""
    return ((rain.chance_over(bounds) - passed(actual, bounds)) ** 2).sum(axis=1)


def covered(rain: Rain, actual: np.ndarray) -> np.ndarray:
    """Whether the 80% range held each month. A tie at no more rain counts for its share inside.

    If a forecast is 40% dry, a dry month lies anywhere from its level 0 to its level 0.4, and
    three quarters of that is above 0.1. Counting it whole would flatter every desert.
    """
    low, high = rain.quantiles(RANGE).T
    dry_chance = (1 - rain.chance_over(rain.measured[:, None])[:, 0]).clip(min=1e-9)
    dry_share = (dry_chance.clip(*RANGE) - RANGE[0]) / dry_chance
    inside = np.where(actual <= rain.measured, dry_share, (low <= actual) & (actual <= high))
    return np.where(np.isnan(actual + low), np.nan, inside)


def thirty_years(rows: pd.DataFrame, months: pd.DataFrame) -> np.ndarray:
    """For Gregorian rows, the Hazen quantiles of the same month in the 30 years before."""
    rain = months["rain_mm"].to_numpy()
    wanted, row_of = np.unique(months["start"].searchsorted(rows["start"]), return_inverse=True)
    quantiles = np.full((len(wanted), len(QUANTILES)), np.nan)
    for position, month in enumerate(wanted):
        earlier = rain[month % 12 : month : 12][-REFERENCE_YEARS:]
        if len(earlier := earlier[np.isfinite(earlier)]):
            quantiles[position] = np.quantile(earlier, QUANTILES, method="hazen")
    return quantiles[row_of]


def year_of(rows: pd.DataFrame) -> np.ndarray:
    """Each row's year, counted from December so that no season is split."""
    return (midpoints(rows) + pd.Timedelta(days=31)).dt.year.to_numpy()
