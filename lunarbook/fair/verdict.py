"""The primary endpoint: lead-1 skill in the challenger's months minus that in Gregorian ones."""

import numpy as np
import pandas as pd

from lunarbook.forecasting.scores import (
    MIN_RESAMPLED_YEARS,
    against_reference,
    bootstrap,
    skill_score,
    t_interval,
)
from lunarbook.rain.calendars import calendar_title, midpoints

MARGIN = 0.05  # of skill: about 2.5% of a typical error
VERDICTS = {
    "better": "{} forecast better than Gregorian months",
    "worse": "{} forecast worse than Gregorian months",
    "slightly better": "{} forecast better than Gregorian months, but by too little to matter",
    "slightly worse": "{} forecast worse than Gregorian months, but by too little to matter",
    "equivalent": "the two calendars forecast equally well, for practical purposes",
    "too little data to tell": "there is too little data to tell the calendars apart",
}
ALL, TROPICS, INDONESIA = BROAD_GROUPS = ("all", "tropics", "Indonesia")
TROPIC_DEGREES = 23.44


def errors_by_year(forecasts: pd.DataFrame, model: str) -> pd.DataFrame:
    """The lead-1 squared errors of a model and the reference, summed over each shared year.

    `forecasts` holds the Gregorian calendar and one other, whose columns are named `challenger`.
    """
    rows = against_reference(forecasts[forecasts["lead"] == 1])
    rows = rows[rows["model"] == model]
    squares = (rows[["error", "reference_error"]] ** 2).assign(year=midpoints(rows).dt.year)
    is_gregorian = rows["calendar"] == "gregorian"
    sides = {"gregorian_": squares[is_gregorian], "challenger_": squares[~is_gregorian]}
    sums = [side.groupby("year").sum().add_prefix(name) for name, side in sides.items()]
    return pd.concat(sums, axis=1, join="inner")


def skills(sums: np.ndarray) -> np.ndarray:
    """Gregorian and challenger's skill, from the columns of `errors_by_year` on the last axis."""
    errors, reference_errors = sums[..., ::2], sums[..., 1::2]
    return skill_score(errors, reference_errors)


def skill_gap(years: pd.DataFrame) -> pd.Series:
    """The two skills, and the gap between them with its 95% interval and its verdict."""
    sums = years.to_numpy()
    gregorian, challenger = skills(sums.sum(axis=0))
    gap = bootstrap(sums, lambda totals: skills(totals)[..., 1] - skills(totals)[..., 0])
    both = {"gregorian_skill": gregorian, "challenger_skill": challenger, "years": len(years)}
    return pd.Series(both | judge(gap.value, gap.standard_error, len(years) - 1))


def judge(
    gap: float, error: float, degrees_of_freedom: float, margin: float = MARGIN
) -> dict[str, float | str]:
    """The interval, p-value and verdict for a gap with a standard error."""
    _, _, low, high, p_value = t_interval(gap, error, degrees_of_freedom)
    is_small = low > -margin and high < margin
    if low > 0:
        verdict = "slightly better" if is_small else "better"
    elif high < 0:
        verdict = "slightly worse" if is_small else "worse"
    else:
        verdict = "equivalent" if is_small else "too little data to tell"
    interval = {"gap": gap, "standard_error": error, "low": low, "high": high}
    return interval | {"p_value": p_value, "verdict": verdict}


def verdict_text(verdict: str, challenger: str = "hijri") -> str:
    """What a verdict means, as a clause."""
    months = "dekads" if challenger == "dekad" else f"{calendar_title(challenger)} months"
    return VERDICTS[verdict].format(months)


def in_words(result: pd.Series, challenger: str = "hijri") -> str:
    """A verdict and its bound, as the end of a sentence."""
    verdict = f"**{verdict_text(result['verdict'], challenger)}**"
    if np.isnan(result["low"]):
        return f"{verdict}: an interval needs {MIN_RESAMPLED_YEARS} test years with rain"
    return (
        f"{verdict}: {calendar_title(challenger)} skill minus Gregorian skill is "
        f"{result['gap']:+z.3f} (95% interval {result['low']:+z.3f} to {result['high']:+z.3f})"
    )


def groups_of(country: object, lat: float | None = None) -> list[str]:
    """Those of the `BROAD_GROUPS` that a gauge is known to belong to."""
    groups = [ALL]
    if lat is not None and pd.notna(lat) and abs(lat) <= TROPIC_DEGREES:
        groups.append(TROPICS)
    if str(country).casefold() == INDONESIA.casefold():
        groups.append(INDONESIA)
    return groups
