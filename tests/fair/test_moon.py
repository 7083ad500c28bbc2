import ephem
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st

from lunarbook.errors import TooShortError
from lunarbook.fair import moon
from lunarbook.fair.moon import (
    HALF_LUNATION_DAYS,
    LUNATION_DAYS,
    US_SINCE,
    US_THEN,
    Group,
    angle,
    find_wave,
    gauge_sums,
    gauge_waves,
    moon_tables,
)
from lunarbook.rain.calendars import day_numbers


def planted(rain, period, percent, peak_day=0):
    wave = np.cos(angle(day_numbers(rain.index) - peak_day, period))
    return rain * (1 + percent / 100 * wave)


@given(st.integers(1871, 2025))
def test_the_mean_new_moon_is_within_a_day_of_the_true_one(year):
    day = ephem.next_new_moon(f"{year}/6/1") - ephem.Date("1970/1/1 12:00")
    assert np.cos(angle(day, LUNATION_DAYS)) > np.cos(2 * np.pi / LUNATION_DAYS)


def test_a_wave_and_its_error_are_those_of_least_squares():
    days = np.arange(20_000)
    phase = angle(days, HALF_LUNATION_DAYS)
    excess = 0.05 * np.cos(phase - 1) + np.random.default_rng(0).normal(size=len(days))
    fit = sm.OLS(100 * excess, np.c_[np.cos(phase), np.sin(phase)]).fit()
    wave = find_wave(days, excess, len(days), HALF_LUNATION_DAYS)
    assert wave.amplitude == pytest.approx(np.hypot(*fit.params), rel=0.01)
    assert wave.standard_error == pytest.approx(fit.bse[0], rel=0.1)
    peak = np.arctan2(*fit.params[::-1]) / (2 * np.pi) * HALF_LUNATION_DAYS
    assert wave.peak_day == pytest.approx(peak, abs=0.02)


@pytest.mark.parametrize("row", [0, 1])
def test_a_planted_wave_is_found_at_its_size_period_and_day(made_up_rain, row):
    waves = gauge_waves(gauge_sums(planted(made_up_rain(40), moon.PERIODS[row], 30, peak_day=4)))
    found, other = waves.iloc[row], waves.iloc[1 - row]
    assert found["amplitude"] == pytest.approx(30, abs=7)
    assert found["peak_day"] == pytest.approx(4, abs=1)
    assert found["p_value"] < 0.001 < 0.05 < other["p_value"]
    assert found["bound"] > 30


@pytest.mark.parametrize("measure", moon.MEASURES)
def test_copies_of_one_gauge_are_no_more_evidence_than_the_gauge(made_up_rain, measure):
    gauge, copies = gauge_sums(made_up_rain()), Group()
    for _ in range(10):
        copies.add(gauge)
    (once,), (tenfold,) = (one.waves(measure, [14]) for one in (Group().add(gauge), copies))
    assert tenfold.p_value == pytest.approx(once.p_value)


def test_records_are_the_wettest_day_of_each_calendar_month(made_up_rain):
    rain = made_up_rain()
    (wave,) = Group().add(gauge_sums(rain)).waves("records", [14], planted=4)
    dates = planted(rain, 14, 4).groupby(rain.index.month).idxmax()
    assert wave.amplitude == pytest.approx(
        200 * abs(np.exp(1j * angle(day_numbers(dates), 14)).mean())
    )


def test_a_wave_that_stopped_in_1961_is_found_only_before(made_up_rain, monkeypatch):
    monkeypatch.setattr(moon, "PLACEBO_PERIODS", moon.PLACEBO_PERIODS[::3])

    def gauge(seed):
        rain = made_up_rain(40, seed, first_year=1942)
        then = planted(rain, HALF_LUNATION_DAYS, 20, peak_day=3)
        return gauge_sums(then.where(rain.index.year <= 1961, rain))

    facts = pd.DataFrame({"country": "USA", "lat": 40.0}, index=range(8))
    tables = moon_tables(((seed, gauge(seed)) for seed in facts.index), facts)
    assert list(tables) == moon.TABLES
    waves = tables["moon"].query("period_days < 20").set_index(["group", "measure"])
    assert (waves.loc[US_THEN, "p_value"] < 0.001).all()
    assert waves.loc[US_THEN, "peak_day"].between(2, 4).all()
    assert (waves.loc[US_SINCE, "p_value"] > 0.01).all()
    found = tables["moon_power"].query("measure == 'mean'").groupby("planted")["found"].mean()
    assert 2 < found[0] < 9 and found[4] > 75


def test_a_short_record_is_told_how_much_it_needs(made_up_rain):
    with pytest.raises(TooShortError, match="needs 8 years"):
        gauge_sums(made_up_rain(6))
