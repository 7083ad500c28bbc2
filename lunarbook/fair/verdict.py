"""The primary endpoint: lead-1 skill in Hijri months minus that in Gregorian months."""

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from lunarbook.forecasting.scores import MIN_RESAMPLED_YEARS, against_reference, resampled_years
from lunarbook.rain.calendars import midpoints

MARGIN = 0.05  # of skill: about 2.5% of a typical error
VERDICTS = {
    "better": "Hijri months forecast better than Gregorian months",
    "worse": "Hijri months forecast worse than Gregorian months",
    "equivalent": "the two calendars forecast equally well, for practical purposes",
    "too little data to tell": "there is too little data to tell the calendars apart",
}


def errors_by_year(forecasts: pd.DataFrame, model: str) -> pd.DataFrame:
    """The lead-1 squared errors of a model and the reference, summed over each shared year.

    `forecasts` holds the Gregorian calendar and one other, whose columns are named `hijri`.
    """
    rows = against_reference(forecasts[forecasts["lead"] == 1])
    rows = rows[rows["model"] == model]
    squares = (rows[["error", "reference_error"]] ** 2).assign(year=midpoints(rows).dt.year)
    is_solar = rows["calendar"] == "gregorian"
    sides = {"gregorian_": squares[is_solar], "hijri_": squares[~is_solar]}
    sums = [side.groupby("year").sum().add_prefix(name) for name, side in sides.items()]
    return pd.concat(sums, axis=1, join="inner")


def skills(sums: np.ndarray) -> np.ndarray:
    """Gregorian and Hijri skill, from the four columns of `errors_by_year` on the last axis."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return 1 - sums[..., ::2] / sums[..., 1::2]


def skill_gap(years: pd.DataFrame) -> pd.Series:
    """The gap and its 95% interval, from a bootstrap whose blocks are whole years.

    Percentiles of so few blocks cover too little, so the bootstrap's standard error is used with
    Student's t. With fewer than `MIN_RESAMPLED_YEARS` years there is no interval.
    """
    sums, count = years.to_numpy(), len(years)
    gregorian, hijri = skills(sums.sum(axis=0))
    error = np.diff(skills(resampled_years(sums))).std() * np.sqrt(count / max(count - 1, 1))
    both = {"gregorian_skill": gregorian, "hijri_skill": hijri, "years": count}
    return pd.Series(both | judge(hijri - gregorian, error, count - 1))


def judge(gap: float, error: float, degrees_of_freedom: float) -> dict[str, float | str]:
    """The interval, p-value and verdict for a gap with a standard error."""
    reach = stdtrit(degrees_of_freedom, 0.975) * error
    low, high = gap - reach, gap + reach
    if low > -MARGIN and high < MARGIN:
        verdict = "equivalent"
    else:
        verdict = "better" if low > 0 else "worse" if high < 0 else "too little data to tell"
    p_value = 2 * stdtr(degrees_of_freedom, -abs(gap) / error) if error > 0 else np.nan
    interval = {"gap": gap, "standard_error": error, "low": low, "high": high}
    return interval | {"p_value": p_value, "verdict": verdict}


def in_words(result: pd.Series) -> str:
    """A verdict and its bound, as the end of a sentence."""
    verdict = f"**{VERDICTS[result['verdict']]}**"
    if np.isnan(result["low"]):
        return f"{verdict}: an interval needs {MIN_RESAMPLED_YEARS} test years with rain"
    return (
        f"{verdict}: Hijri skill minus Gregorian skill is {result['gap']:+z.3f} "
        f"(95% interval {result['low']:+z.3f} to {result['high']:+z.3f})"
    )
