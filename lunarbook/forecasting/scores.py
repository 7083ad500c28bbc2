"""Scores of point forecasts. A month with no actual total is never scored."""

import numpy as np
import pandas as pd

from lunarbook.forecasting.baselines import MONTH_NAMES, REFERENCE
from lunarbook.rain.calendars import days_in, midpoints
from lunarbook.rain.seasons import season_of

TARGET = ["calendar", "origin", "lead"]
FALSE_DISCOVERY_RATE = 0.05
RESAMPLES = 2000
MIN_RESAMPLED_YEARS = 5


def point_scores(forecasts: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """`mae`, `rmse` and `mbe` in mm, and `mape` in percent, for each group.

    MBE is forecast minus actual: negative means forecasts run low. MAPE is undefined for a month
    of 0 mm, so those are left out and counted in `zero_months`.
    """
    rows = forecasts.dropna(subset=["actual_mm", "forecast_mm"])
    actual = rows["actual_mm"]
    error = rows["forecast_mm"] - actual
    terms = {"mae": error.abs(), "rmse": error**2, "mbe": error}
    terms["mape"] = 100 * error.abs() / actual.where(actual > 0)
    groups = rows.assign(**terms, zero_months=actual == 0).groupby(by, sort=False)
    table = groups[list(terms)].mean()
    counts = {"months": groups.size(), "zero_months": groups["zero_months"].sum()}
    return table.assign(rmse=np.sqrt(table["rmse"]), **counts).reset_index()


def against_reference(forecasts: pd.DataFrame) -> pd.DataFrame:
    """The scored rows, with each one's `error` and the `reference_error`, in mm a day.

    Dividing by the days stops the Hijri months, 3% shorter, from flattering their errors.
    """
    rows = forecasts.dropna(subset=["actual_mm", "forecast_mm"])
    rows = rows.assign(error=(rows["forecast_mm"] - rows["actual_mm"]) / days_in(rows))
    reference = rows.loc[rows["model"] == REFERENCE, [*TARGET, "error"]]
    return rows.merge(reference.rename(columns={"error": "reference_error"}), on=TARGET)


def skill(rows: pd.DataFrame, by: list[str]) -> pd.Series:
    """One minus the ratio of mean squared errors to the reference's (Murphy 1988)."""
    squares = rows[["error", "reference_error"]] ** 2
    sums = squares.groupby([rows[name] for name in by], sort=False).sum()
    return 1 - sums["error"] / sums["reference_error"].where(sums["reference_error"] > 0)


def resampled_years(sums: np.ndarray) -> np.ndarray:
    """Bootstrap totals of a table with a row of sums for each year; NaN if the years are few."""
    count = len(sums)
    if count < MIN_RESAMPLED_YEARS:
        return np.full((1, sums.shape[1]), np.nan)
    return sums[np.random.default_rng(0).integers(count, size=(RESAMPLES, count))].sum(axis=1)


def diebold_mariano(errors: np.ndarray, reference_errors: np.ndarray, lead: int) -> float:
    """The two-sided p-value for equal squared error, corrected as by Harvey et al. (1997).

    Empty where the forecasts are the same, or too few for their lead.
    """
    from statsmodels.tsa.stattools import diebold_mariano_test

    if len(errors) < max(12, 3 * lead) or np.allclose(errors, reference_errors):
        return np.nan
    zeros = np.zeros(len(errors))
    test = diebold_mariano_test(zeros, errors, reference_errors, harvey_adj=True, horizon=lead)
    return float(test.pvalue)


def q_values(p_values: pd.Series) -> pd.Series:
    """False discovery rates that hold under any dependence (Benjamini and Yekutieli 2001)."""
    from scipy.stats import false_discovery_control

    tested = p_values.dropna().astype(float)
    rates = pd.Series(false_discovery_control(tested, method="by"), tested.index)
    return rates.reindex_like(p_values)


def score_table(forecasts: pd.DataFrame, months: pd.DataFrame) -> pd.DataFrame:
    """Every score by calendar, model and lead (season `all`), and by season at lead 1.

    MASE divides MAE by that of repeating the month twelve before, over the months that precede
    the first origin (Hyndman and Koehler 2006). `p_value` compares with the reference over all
    seasons, and `q_value` corrects it for the number of comparisons in the table.
    """
    by = ["calendar", "model", "lead", "season"]
    rows = against_reference(forecasts).assign(season="all")
    first = rows[rows["lead"] == 1]
    both = pd.concat([rows, first.assign(season=season_of(midpoints(first)))], ignore_index=True)
    tests = rows.groupby(by).apply(
        lambda own: diebold_mariano(
            own["error"].to_numpy(), own["reference_error"].to_numpy(), own.name[2]
        )
    )
    table = point_scores(both, by).join(skill(both, by).rename("skill"), on=by)
    table = table.join(tests.rename("p_value"), on=by)
    first_origins = forecasts.groupby("calendar")["origin"].min()
    past = months[months["end"] <= months["calendar"].map(first_origins)]
    naive = past.groupby("calendar")["rain_mm"].agg(
        lambda rain: rain.diff(MONTH_NAMES).abs().mean()
    )
    mase = table["mae"] / table["calendar"].map(naive.where(naive > 0))
    return table.assign(mase=mase, q_value=q_values(table["p_value"]))
