"""From forecasts in two calendars to yearly losses, and from those to a verdict.

The primary endpoint is lead-1 skill in the challenger's months minus that in Gregorian ones.
"""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from lunarbook.forecasting.baselines import REFERENCE
from lunarbook.forecasting.scores import MIN_RESAMPLED_YEARS, bootstrap, skill_score, t_interval
from lunarbook.rain.calendars import DAY, calendar_title, days_in, midpoints

Loss = Callable[[np.ndarray, np.ndarray], np.ndarray]
SUMS = [
    *("gregorian_error", "gregorian_reference_error"),
    *("challenger_error", "challenger_reference_error"),
]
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


def squared(forecast: np.ndarray, actual: np.ndarray) -> np.ndarray:
    """The loss behind MSE."""
    return (forecast - actual) ** 2


def relative(forecast: np.ndarray, actual: np.ndarray) -> np.ndarray:
    """The loss behind MAPE, which has no value in a month without rain."""
    return abs(forecast - actual) / np.where(actual > 0, actual, np.nan)


def sides(forecasts: pd.DataFrame, lead: int = 1) -> list[pd.DataFrame]:
    """The Gregorian forecasts at one lead, and the challenger's, in mm a day.

    Each table has a row for each month, and a column for each model.
    """
    at_lead = forecasts[forecasts["lead"] == lead]
    is_gregorian = at_lead["calendar"] == "gregorian"
    tables = []
    for rows in (at_lead[is_gregorian], at_lead[~is_gregorian]):
        months = rows.loc[rows["model"] == REFERENCE, ["start", "end", "actual_mm"]]
        totals = rows.pivot(index="start", columns="model", values="forecast_mm")
        table = months.rename(columns={"actual_mm": "actual"}).join(totals, on="start")
        amounts = ["actual", *totals]
        table[amounts] = table[amounts].div(days_in(table), axis="index")
        tables.append(table.assign(year=midpoints(table).dt.year).reset_index(drop=True))
    return tables


def on_own_months(both: Sequence[pd.DataFrame], model: str, loss: Loss = squared) -> pd.DataFrame:
    """The losses of a model and the reference on `both` sides, summed over each shared year."""
    sums = []
    for months in both:
        forecasts = months.reindex(columns=[model, REFERENCE]).to_numpy(float)
        losses = loss(forecasts, months[["actual"]].to_numpy(float))
        sums.append(_by_year(losses, months["year"].to_numpy()))
    return pd.concat(sums, axis=1, join="inner").set_axis(SUMS, axis=1)


def overlaps(
    record: pd.DataFrame, gregorian: pd.DataFrame, challenger: pd.DataFrame
) -> pd.DataFrame:
    """The known days and their rain in each window where a month of each calendar overlaps."""
    months = pd.concat([gregorian, challenger])
    edges = np.union1d(months["start"], months["end"] + DAY)
    first = max(gregorian["start"].iloc[0], challenger["start"].iloc[0])
    last = min(gregorian["end"].iloc[-1], challenger["end"].iloc[-1])
    spans = record[record["start"].between(first, last)]
    starts = edges[edges.searchsorted(spans["start"].to_numpy(), "right") - 1]
    known = {
        "days": spans["days_observed"] + spans["days_inferred"],
        "rain_mm": spans["rain_mm"] + spans["inferred_mm"],
    }
    return pd.DataFrame(known).groupby(starts).sum().query("days > 0")


def on_same_days(both: Sequence[pd.DataFrame], model: str, windows: pd.DataFrame) -> pd.DataFrame:
    """As `on_own_months`, but both calendars forecast the same rain: that of the `overlaps`.

    A window's forecast is the rate of the month that holds it, and it counts by its days.
    """
    forecasts = []
    for months in both:
        rates = np.column_stack([months[model], months[REFERENCE]])
        rates[months["actual"].isna()] = np.nan
        forecasts.append(rates[months["start"].searchsorted(windows.index, "right") - 1])
    days = windows["days"].to_numpy()[:, None]
    actual = windows["rain_mm"].to_numpy()[:, None] / days
    losses = days * squared(np.hstack(forecasts), actual)
    return _by_year(losses, windows.index.year.to_numpy()).set_axis(SUMS, axis=1)


def _by_year(losses: np.ndarray, years: np.ndarray) -> pd.DataFrame:
    scored = np.isfinite(losses).all(axis=1)
    return pd.DataFrame(losses[scored]).groupby(years[scored]).sum().rename_axis("year")


def errors_by_year(forecasts: pd.DataFrame, model: str) -> pd.DataFrame:
    """The lead-1 squared errors of a model and the reference, summed over each shared year.

    `forecasts` holds the Gregorian calendar and one other, whose columns are named `challenger`.
    """
    return on_own_months(sides(forecasts), model)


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
