"""Spectral regression: how much of a monthly series one wave explains."""

import numpy as np
import pandas as pd

PERIODS = np.arange(200, 2401) / 100


def spectral_regression(months: pd.DataFrame) -> pd.DataFrame:
    """The percentage of variance `explained` by a sine wave of each `period`, in months."""
    from scipy.signal import lombscargle

    tables = []
    for calendar, own in months.groupby("calendar", sort=False):
        rain = own["rain_mm"].to_numpy()
        time, frequencies = np.arange(len(rain), dtype=float), 2 * np.pi / PERIODS
        # With a floating mean, the normalised periodogram is the R² of the least-squares fit.
        with np.errstate(invalid="ignore"):
            share = lombscargle(time, rain, frequencies, normalize=True, floating_mean=True)
        columns = {"calendar": calendar, "period": PERIODS, "explained": 100 * np.nan_to_num(share)}
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def strongest_periods(spectrum: pd.DataFrame) -> pd.DataFrame:
    """Each calendar's strongest `period`, what it has `explained`, and what 12 explains."""
    peaks = spectrum.loc[spectrum.groupby("calendar")["explained"].idxmax()].set_index("calendar")
    return peaks.assign(at_12=spectrum[spectrum["period"] == 12].set_index("calendar")["explained"])
