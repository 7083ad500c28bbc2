"""One answer from many stations, some of which share their weather."""

import numpy as np
import pandas as pd
from statsmodels.stats.meta_analysis import combine_effects

from lunarbook.fair.verdict import judge, skills


def pool(gaps: pd.DataFrame, years: pd.DataFrame) -> pd.Series:
    """The random-effects mean of the stations' gaps, judged as one station's is.

    `spread` is the standard deviation of the true gaps between stations (DerSimonian and Laird
    1986). Neighbours err together in the same year, so the noise in the mean comes from leaving
    out one calendar year at a time at every station at once. It is never taken to be less than
    independent stations would give.
    """
    gaps = gaps[gaps["standard_error"] > 0].set_index("station")
    if gaps.empty:
        return pd.Series(judge(np.nan, np.nan, 1) | {"spread": np.nan, "stations": 0})
    gap, variance = gaps["gap"], gaps["standard_error"] ** 2
    with np.errstate(all="ignore"):  # the estimate is negative where stations agree closely
        estimate = combine_effects(gap.to_numpy(), variance.to_numpy(), method_re="dl").tau2
    between = max(0, estimate) if len(gap) > 1 else 0
    weights = 1 / (variance + between) / (1 / (variance + between)).sum()

    sums = years[years["station"].isin(gaps.index)].set_index(["station", "year"])
    without_year = sums.groupby("station").transform("sum") - sums
    left_out = pd.Series(np.diff(skills(without_year.to_numpy()))[:, 0], sums.index)
    by_station = left_out.groupby("station")
    pull = (left_out - by_station.transform("mean")) * np.sqrt(1 - 1 / by_station.transform("size"))
    noise = (pull.mul(weights, level="station").groupby("year").sum() ** 2).sum()
    noise = max(noise, (weights**2 * variance).sum())

    error = np.sqrt(noise + between * (weights**2).sum())
    freedom = gaps["years"].median() - 1
    if between > 0:
        freedom = min(freedom, len(gaps) - 1)
    pooled = judge((weights * gap).sum(), error, freedom)
    return pd.Series(pooled | {"spread": np.sqrt(between), "stations": len(gaps)})
