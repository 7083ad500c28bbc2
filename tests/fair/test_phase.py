import numpy as np
import pandas as pd
import pytest

from lunarbook.errors import TooShortError
from lunarbook.fair.phase import lunar_phase, phase_profile, phase_test
from lunarbook.fair.simulation import calibration, simulate
from lunarbook.rain.calendars import day_numbers


def planted(rain, cycles, percent):
    wave = np.cos(2 * np.pi * cycles * lunar_phase(day_numbers(rain.index)))
    return rain * (1 + percent / 100 * wave)


def test_solar_eclipses_fall_at_new_moon():
    phase = lunar_phase(day_numbers(pd.DatetimeIndex(["1919-05-29", "1983-06-11", "2024-04-08"])))
    assert (np.minimum(phase, 1 - phase) < 0.035).all()


@pytest.mark.parametrize("cycles", [1, 2])
def test_a_planted_wave_is_found_at_its_size_and_period(made_up_rain, cycles):
    result = phase_test(planted(made_up_rain(40), cycles, 30))
    found, other = result.iloc[cycles - 1], result.iloc[2 - cycles]
    assert found["amplitude"] == pytest.approx(30, abs=7)
    assert found["p_value"] < 0.01 < 0.05 < other["p_value"]
    assert found["bound"] > 30


def test_the_profile_peaks_where_the_wave_was_planted(made_up_rain):
    profile = phase_profile(planted(made_up_rain(40), 1, -60))
    assert profile.loc[profile["anomaly"].idxmax(), "day"] == pytest.approx(14.8, abs=2)


def test_simulated_rain_keeps_seasons_spells_and_gaps(made_up_rain):
    rain = made_up_rain(30)
    rain = rain.where(rain.shift() == 0, rain + 1)  # a wet day is followed by another
    rain.iloc[100:140] = np.nan
    fake = simulate(rain, seed=1)
    assert fake.isna().equals(rain.isna())
    assert (fake > 0).autocorr() == pytest.approx((rain > 0).autocorr(), abs=0.04)
    np.testing.assert_allclose(*(x.groupby(x.index.quarter).mean() for x in (fake, rain)), rtol=0.2)


def test_both_tests_are_quiet_without_a_signal_and_find_a_large_one(made_up_record):
    found = calibration(made_up_record, runs=40).groupby("test")["found"]
    assert (found.first() <= 15).all()
    assert (found.last() >= 80).all()


def test_a_short_record_is_told_how_much_it_needs(made_up_rain):
    with pytest.raises(TooShortError, match="needs 8 years"):
        phase_test(made_up_rain(6))
