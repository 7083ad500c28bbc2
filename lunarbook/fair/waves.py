"""A wave of a given period in a daily series, judged against the periods beside it.

Weather has no favourite among nearby periods, so their waves show what chance alone gives.
That holds however many gauges were added into the series, and however much weather they share.
"""

from dataclasses import dataclass

import numpy as np
from scipy.fft import fft, fftfreq, next_fast_len
from scipy.special import chdtri, chndtrinc, fdtrc

from lunarbook.rain.crescent import LUNATION_DAYS

HALF_LUNATION_DAYS = LUNATION_DAYS / 2
NEW_MOON_DAY = 10962.6  # the mean new moon of 6 January 2000, in days since 1970
BAND = 0.15  # neighbours differ in frequency by up to this share
LEVEL, POWER = 0.05, 0.8
# In standard errors: how far chance reaches 19 times in 20, and the amplitude found with POWER.
CHANCE_REACH = np.sqrt(chdtri(2, LEVEL))
DETECTABLE = np.sqrt(chndtrinc(CHANCE_REACH**2, 2, 1 - POWER))


@dataclass(frozen=True)
class Wave:
    """A wave of `amplitude` percent, which peaks `peak_day` days after the new moon."""

    period_days: float
    amplitude: float
    peak_day: float
    p_value: float
    standard_error: float

    @property
    def bound(self) -> float:
        """An upper limit on the true amplitude, at 95% or better."""
        return self.amplitude + CHANCE_REACH * self.standard_error

    @property
    def detectable(self) -> float:
        """The amplitude that this series would show four times in five."""
        return DETECTABLE * self.standard_error


def angle(days: np.ndarray, period: float) -> np.ndarray:
    """The phase at noon of each day number, in radians from a new moon."""
    return 2 * np.pi * (days + 0.5 - NEW_MOON_DAY) / period


def find_wave(days: np.ndarray, excess: np.ndarray, total: float, period: float) -> Wave:
    """The wave in `excess`, given for consecutive `days`, in percent of `total`."""
    # c = (2 / total) Σ excess · exp(-i angle) is the first term of this transform.
    # The other terms are the same sum at other frequencies.
    length = next_fast_len(len(days))
    terms = 200 / total * fft(excess * np.exp(-1j * angle(days, period)), length)
    offset = np.abs(fftfreq(length))
    neighbours = terms[(offset > 0) & (offset <= BAND / period)]

    # Under chance, |c|² over its neighbours' mean follows F(2, 2 × their number).
    amplitude = abs(terms[0])
    noise = np.mean(np.abs(neighbours) ** 2)
    p_value = fdtrc(2, 2 * len(neighbours), amplitude**2 / noise)
    peak_day = -np.angle(terms[0]) / (2 * np.pi) * period % period
    return Wave(period, amplitude, peak_day, p_value, standard_error=np.sqrt(noise / 2))
