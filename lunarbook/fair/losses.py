"""From forecasts in two calendars to their losses in each year."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from lunarbook.forecasting.baselines import REFERENCE
from lunarbook.rain.calendars import DAY, days_in, midpoints

Loss = Callable[[np.ndarray, np.ndarray], np.ndarray]
SUMS = [
    *("gregorian_error", "gregorian_reference_error"),
    *("challenger_error", "challenger_reference_error"),
]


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
