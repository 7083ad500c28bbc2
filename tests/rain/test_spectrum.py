import numpy as np
import pytest

from lunarbook.rain.seasons import strongest_period


@pytest.mark.parametrize("period", [6, 12.37, 36])
def test_a_planted_wave_is_found(period):
    noise = np.random.default_rng(0).normal(0, 10, 900)
    rain = 100 + 50 * np.sin(2 * np.pi * np.arange(900) / period + 1) + noise
    assert strongest_period(rain) == pytest.approx(period, abs=0.03)
