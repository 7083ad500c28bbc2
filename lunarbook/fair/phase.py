"""The direct question: does daily rain vary with the Moon's phase?"""

import numpy as np
import pandas as pd
from scipy.special import chdtri, chndtrinc

from lunarbook.errors import TooShortError
from lunarbook.rain.calendars import YEAR_DAYS, day_numbers
from lunarbook.rain.seasons import seasonal_cycle

LUNATION_DAYS = 29.530589
NEW_MOON_DAY = 10962.6  # the mean new moon of 6 January 2000, in days since 1970
CYCLES = (1, 2)  # per lunation: 29.53 and 14.77 days
LEVEL = 0.05 / len(CYCLES)
POWER = 0.8
# The amplitude, in standard errors, that a test on two degrees of freedom finds with that power.
DETECTABLE_ERRORS = np.sqrt(chndtrinc(chdtri(2, LEVEL), 2, 1 - POWER))
SHUFFLES = 1999
MIN_YEARS = 8


def lunar_phase(days: np.ndarray) -> np.ndarray:
    """The share of the mean lunation that has passed at noon on each day number."""
    return (days + 0.5 - NEW_MOON_DAY) / LUNATION_DAYS % 1


def phase_test(rain: pd.Series) -> pd.DataFrame:
    """For each lunar period, the wave's `amplitude` in percent of mean rain, and its `p_value`.

    The null shuffles whole years, which keeps seasons and wet spells and scrambles the phase.
    P-values are doubled for the two periods. `bound` is a 95% upper limit on the true amplitude,
    and `detectable` the amplitude that this record would show four times in five.
    """
    anomaly = _anomalies(rain).to_numpy()
    days = day_numbers(rain.index)
    year, offset = np.divmod(days - days[0], YEAR_DAYS)
    year, observed = year.astype(int), np.isfinite(anomaly)
    if observed.sum() < MIN_YEARS * 365:
        raise TooShortError(
            f"The phase test needs {MIN_YEARS} years of daily readings, and this record has "
            f"{observed.sum() // 365} whole years' worth. Use a longer record."
        )
    slots = np.arange(year[-1] + 1)
    shuffled = np.random.default_rng(0).permuted(np.tile(slots, (SHUFFLES, 1)), axis=1)
    rows = []
    for cycles in CYCLES:
        turn = 2j * np.pi * cycles / LUNATION_DAYS
        # Each year's wave is summed once; moving it to another year only rotates it.
        by_year = np.zeros(len(slots), complex)
        np.add.at(by_year, year[observed], (anomaly * np.exp(turn * offset))[observed])
        sums = by_year[np.vstack([slots, shuffled])] @ np.exp(turn * slots * YEAR_DAYS)
        amplitude, *chance = 2 * np.abs(sums) / observed.sum()
        p_value = (1 + np.sum(np.array(chance) >= amplitude)) / (1 + SHUFFLES)
        noise = np.sqrt(np.mean(np.square(chance)) / 2)
        rows.append(
            {
                "period_days": LUNATION_DAYS / cycles,
                "amplitude": amplitude,
                "p_value": min(1, len(CYCLES) * p_value),
                "bound": amplitude + np.quantile(chance, 0.95),
                "detectable": noise * DETECTABLE_ERRORS,
            }
        )
    return pd.DataFrame(rows)


def phase_profile(rain: pd.Series, bins: int = 12) -> pd.DataFrame:
    """The mean `anomaly`, in percent, by `day` of the lunation, with an error from the years."""
    anomaly = _anomalies(rain).dropna()
    day = (np.floor(lunar_phase(day_numbers(anomaly.index)) * bins) + 0.5) * LUNATION_DAYS / bins
    years = anomaly.groupby([day, anomaly.index.year]).mean().groupby(level=0)
    profile = {"anomaly": anomaly.groupby(day).mean(), "standard_error": years.sem()}
    return pd.DataFrame(profile).rename_axis("day").reset_index()


def _anomalies(rain: pd.Series) -> pd.Series:
    days = day_numbers(rain.index)
    normal = seasonal_cycle(rain.to_numpy(), np.append(days, days[-1] + 1))
    return 100 * (rain - normal) / (rain.mean() or 1)
