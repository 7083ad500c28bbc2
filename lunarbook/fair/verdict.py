"""From yearly losses in two calendars to a verdict.

The primary endpoint is lead-1 skill in the challenger's months minus that in Gregorian ones.
"""

import numpy as np
import pandas as pd

from lunarbook.forecasting.scores import MIN_RESAMPLED_YEARS, bootstrap, skill_score, t_interval
from lunarbook.rain.calendars import calendar_title

MARGIN = 0.05  # of skill: about 2.5% of a typical error
VERDICTS = {
    "better": "{} forecast better than Gregorian months",
    "worse": "{} forecast worse than Gregorian months",
    "slightly better": "{} forecast better than Gregorian months, but by too little to matter",
    "slightly worse": "{} forecast worse than Gregorian months, but by too little to matter",
    "equivalent": f"the two calendars are equivalent, to within {MARGIN} of skill",
    "too little data to tell": "there is too little data to tell the calendars apart",
}
ALL, TROPICS, INDONESIA = BROAD_GROUPS = ("all", "tropics", "Indonesia")
TROPIC_DEGREES = 23.44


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


def judge(gap: float, error: float, degrees_of_freedom: float) -> dict[str, float | str]:
    """The interval, p-value and verdict for a gap with a standard error."""
    _, _, low, high, p_value = t_interval(gap, error, degrees_of_freedom)
    is_small = low > -MARGIN and high < MARGIN
    if low > 0:
        verdict = "slightly better" if is_small else "better"
    elif high < 0:
        verdict = "slightly worse" if is_small else "worse"
    else:
        verdict = "equivalent" if is_small else "too little data to tell"
    interval = {"gap": gap, "standard_error": error, "low": low, "high": high}
    return interval | {"p_value": p_value, "verdict": verdict}


def in_words(result: pd.Series, challenger: str = "hijri") -> str:
    """A verdict and its gap, as the end of a sentence."""
    title = calendar_title(challenger)
    months = "dekads" if challenger == "dekad" else f"{title} months"
    verdict = f"**{VERDICTS[result['verdict']].format(months)}**"
    if np.isnan(result["low"]):
        return f"{verdict}: an interval needs {MIN_RESAMPLED_YEARS} test years with rain"
    return (
        f"{verdict}: the gap, {title} skill minus Gregorian skill, is {result['gap']:+z.3f} "
        f"(95% interval {result['low']:+z.3f} to {result['high']:+z.3f})"
    )


def groups_of(country: object, lat: float | None = None) -> list[str]:
    """Those of the `BROAD_GROUPS` that a gauge is known to belong to."""
    groups = [ALL]
    if lat is not None and pd.notna(lat) and abs(lat) <= TROPIC_DEGREES:
        groups.append(TROPICS)
    if str(country).casefold() == INDONESIA.casefold():
        groups.append(INDONESIA)
    return groups
