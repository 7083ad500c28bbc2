"""Scores of point forecasts. A month with no actual total is never scored."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from lunarbook.errors import LunarbookError
from lunarbook.forecasting.baselines import REFERENCE
from lunarbook.rain.calendars import YEAR_DAYS, days_in, midpoints
from lunarbook.rain.climate import season_of

TARGET = ["calendar", "origin", "lead"]
FALSE_DISCOVERY_RATE = 0.05
RESAMPLES = 2000
MIN_RESAMPLED_YEARS = 5
CONFIDENCE = 0.95
MIN_TESTED_FORECASTS = 12


class Estimate(NamedTuple):
    """A value with its 95% interval, and the two-sided p-value for its being zero."""

    value: Any
    standard_error: Any
    low: Any
    high: Any
    p_value: Any


def point_scores(forecasts: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """`mae`, `rmse` and `mbe` in mm, and `mape` in percent, and `r2`, for each group.

    MBE is forecast minus actual: negative means forecasts run low. MAPE is undefined for a month
    of 0 mm, so those are left out and counted in `zero_months`. R² = 1 - MSE / the variance of
    what fell, so it is negative where the mean of those very months would have done better.
    """
    rows = forecasts.dropna(subset=["actual_mm", "forecast_mm"])
    actual = rows["actual_mm"]
    error = rows["forecast_mm"] - actual
    terms = {"mae": error.abs(), "mse": error**2, "mbe": error}
    terms["mape"] = 100 * error.abs() / actual.where(actual > 0)
    groups = rows.assign(**terms, zero_months=actual == 0).groupby(by, sort=False)
    table = groups[list(terms)].mean()
    r2 = skill_score(table["mse"], groups["actual_mm"].var(ddof=0))
    table = table.assign(mse=np.sqrt(table["mse"])).rename(columns={"mse": "rmse"})
    counts = {"months": groups.size(), "zero_months": groups["zero_months"].sum()}
    return table.assign(r2=r2, **counts).reset_index()


def against_reference(forecasts: pd.DataFrame) -> pd.DataFrame:
    """The scored rows, with each one's `error` and the `reference_error`, in mm a day.

    Dividing by the days stops the Hijri months, 3% shorter, from flattering their errors.
    """
    rows = forecasts.dropna(subset=["actual_mm", "forecast_mm"])
    rows = rows.assign(error=(rows["forecast_mm"] - rows["actual_mm"]) / days_in(rows))
    reference = rows.loc[rows["model"] == REFERENCE, [*TARGET, "error"]]
    return rows.merge(reference.rename(columns={"error": "reference_error"}), on=TARGET)


def skill_score(loss: Any, reference_loss: Any) -> Any:
    """Skill = 1 - loss / the reference's loss (Murphy 1988). NaN if the reference never errs."""
    return 1 - loss / np.where(reference_loss > 0, reference_loss, np.nan)


def skill(rows: pd.DataFrame, by: list[str]) -> pd.Series:
    """The skill of each group of `against_reference`'s rows, with squared error as the loss."""
    squares = rows[["error", "reference_error"]] ** 2
    sums = squares.groupby([rows[name] for name in by], sort=False).sum()
    return skill_score(sums["error"], sums["reference_error"]).rename(None)


def skill_interval(sums: np.ndarray) -> Estimate:
    """Skill and its interval, from each year's summed loss and the reference's."""
    return bootstrap(sums, lambda totals: skill_score(totals[..., 0], totals[..., 1]))


def bootstrap(sums: np.ndarray, statistic: Callable[[np.ndarray], Any]) -> Estimate:
    """A statistic of a table's column totals, with an interval from resampling its rows, the years.

    Percentiles of so few blocks cover too little, so the bootstrap's standard error is used with
    Student's t. With fewer than `MIN_RESAMPLED_YEARS` years there is no interval.
    """
    years = len(sums)
    totals = np.full((1, *sums.shape[1:]), np.nan)
    if years >= MIN_RESAMPLED_YEARS:
        drawn = np.random.default_rng(0).integers(years, size=(RESAMPLES, years))
        totals = sums[drawn].sum(axis=1)
    spread = statistic(totals).std(axis=0)
    # Resampling n values gives (n - 1) / n of their variance.
    standard_error = spread * np.sqrt(years / max(years - 1, 1))
    return t_interval(statistic(sums.sum(axis=0)), standard_error, years - 1)


def t_interval(value: Any, standard_error: Any, degrees_of_freedom: Any) -> Estimate:
    """The interval and p-value that Student's t gives a value with a standard error."""
    reach = stdtrit(degrees_of_freedom, (1 + CONFIDENCE) / 2) * standard_error
    t = np.abs(value) / np.where(standard_error > 0, standard_error, np.nan)
    p_value = 2 * stdtr(degrees_of_freedom, -t)
    return Estimate(value, standard_error, value - reach, value + reach, p_value)


def diebold_mariano(errors: np.ndarray, reference_errors: np.ndarray, lead: int) -> float:
    """The two-sided p-value for equal squared error, corrected as by Harvey et al. (1997).

    Empty where the forecasts are the same, or too few for their lead.
    """
    from statsmodels.tsa.stattools import diebold_mariano_test

    too_few = len(errors) < max(MIN_TESTED_FORECASTS, 3 * lead)
    if too_few or np.allclose(errors, reference_errors):
        return np.nan
    zeros = np.zeros(len(errors))
    test = diebold_mariano_test(zeros, errors, reference_errors, harvey_adj=True, horizon=lead)
    return float(test.pvalue)


def compare(forecasts: pd.DataFrame, model: str, other: str) -> pd.DataFrame:
    """By calendar and lead, a model's `skill` over any other, and Diebold-Mariano's `p_value`."""
    ours, theirs = (_errors(forecasts, name) for name in (model, other))
    pairs = pd.concat({"ours": ours, "theirs": theirs}, axis=1, join="inner")
    rows = []
    for (calendar, lead), own in pairs.groupby(["calendar", "lead"]):
        errors, other_errors = own.to_numpy().T
        row = {"calendar": calendar, "lead": lead, "months": len(own)}
        row["skill"] = float(skill_score(errors @ errors, other_errors @ other_errors))
        rows.append(row | {"p_value": diebold_mariano(errors, other_errors, lead)})
    return pd.DataFrame(rows)


def ljung_box(forecasts: pd.DataFrame, model: str, lags: int = 12) -> pd.DataFrame:
    """By calendar and lag, the `autocorrelation` of a model's errors a month ahead.

    `p_value` is Ljung and Box's, for no autocorrelation at any lag up to that one. A month with
    no total keeps its place, so that a lag is always so many months.
    """
    from statsmodels.tsa.stattools import acf

    tables = []
    for calendar, own in _errors(forecasts, model).xs(1, level="lead").groupby("calendar"):
        origins = forecasts.loc[forecasts["calendar"] == calendar, "origin"].unique()
        errors = own.droplevel("calendar").reindex(np.sort(origins))
        with np.errstate(invalid="ignore"):  # errors that never vary have no correlation
            found = acf(errors, nlags=lags, qstat=True, missing="conservative", result_object=True)
        table = pd.DataFrame({"autocorrelation": found.acf[1:], "p_value": found.pvalues})
        tables.append(table.assign(calendar=calendar, lag=table.index + 1, months=len(own)))
    return pd.concat(tables, ignore_index=True)


def _errors(forecasts: pd.DataFrame, model: str) -> pd.Series:
    """A model's scored errors in mm a day, by target."""
    if model not in (names := list(forecasts["model"].unique())):
        raise LunarbookError(f"There are no forecasts of {model!r}, only of {', '.join(names)}.")
    rows = forecasts[forecasts["model"] == model].set_index(TARGET)
    return ((rows["forecast_mm"] - rows["actual_mm"]) / days_in(rows)).dropna()


def q_values(p_values: pd.Series) -> pd.Series:
    """False discovery rates that hold under any dependence (Benjamini and Yekutieli 2001)."""
    from scipy.stats import false_discovery_control

    tested = p_values.dropna().astype(float)
    rates = pd.Series(false_discovery_control(tested, method="by"), tested.index)
    return rates.reindex_like(p_values)


def score_table(forecasts: pd.DataFrame, months: pd.DataFrame) -> pd.DataFrame:
    """Every score by calendar, model and lead (season `all`), and by season at lead 1.

    MASE divides MAE by that of repeating the same month of the year before, over the months that
    precede the first origin (Hyndman and Koehler 2006). `p_value` compares with the reference
    over all seasons, and `q_value` corrects it for the number of comparisons in the table.
    """
    by = ["calendar", "model", "lead", "season"]
    rows = against_reference(forecasts).assign(season="all")
    first = rows[rows["lead"] == 1]
    by_season = first.assign(season=season_of(midpoints(first)))
    both = pd.concat([rows, by_season], ignore_index=True)

    def p_value(own: pd.DataFrame) -> float:
        errors, reference_errors = own["error"].to_numpy(), own["reference_error"].to_numpy()
        return diebold_mariano(errors, reference_errors, lead=own.name[by.index("lead")])

    table = point_scores(both, by)
    table = table.join(skill(both, by).rename("skill"), on=by)
    table = table.join(rows.groupby(by).apply(p_value).rename("p_value"), on=by)
    first_origins = forecasts.groupby("calendar")["origin"].min()
    past = months[months["end"] <= months["calendar"].map(first_origins)]
    naive_mae = past.groupby("calendar").apply(_naive_mae)
    mase = table["mae"] / table["calendar"].map(naive_mae)
    return table.assign(mase=mase, q_value=q_values(table["p_value"]))


def _naive_mae(months: pd.DataFrame) -> float:
    per_year = round(YEAR_DAYS / days_in(months).mean())
    return months["rain_mm"].diff(per_year).abs().mean() or np.nan
