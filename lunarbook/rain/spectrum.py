"""Spectral regression: which single wave explains most of a series."""

import numpy as np

PERIODS = np.arange(200, 4001) / 100  # months; a year has 36 dekads


def strongest_period(rain: np.ndarray) -> float:
    """The period, in months of the series' own calendar, of the sine wave that fits it best."""
    from scipy.signal import lombscargle

    time, frequencies = np.arange(len(rain), dtype=float), 2 * np.pi / PERIODS
    # With a floating mean, the normalised periodogram is the R² of the least-squares fit.
    with np.errstate(invalid="ignore"):
        explained = lombscargle(time, rain, frequencies, normalize=True, floating_mean=True)
    return float(PERIODS[np.nan_to_num(explained).argmax()])
