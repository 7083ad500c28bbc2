"""A weather service's forecast, or a user's series, as a predictor of the outlook."""

import numpy as np
import pandas as pd
import pytest

from lunarbook import rain_outlook
from lunarbook.outlook import past_outlooks
from lunarbook.outlook.text import outlook_text
from lunarbook.outlook.verification import covered
from lunarbook.rain.calendars import DAY
from lunarbook.rain.predictors import Predictors
from lunarbook.rain.records import daily_record

WORTH = 1 - np.sqrt(1 - 0.5**2)  # the CRPS skill of a normal forecast that is correlated 0.5


@pytest.fixture(scope="module")
def rain(made_up_rain):
    return made_up_rain(years=30)


def made_up_forecast(rain, correlation, seed=0):
    """Rows issued a week before each month, in a unit whose mean and spread follow the season."""
    roots = np.sqrt(rain.resample("MS").sum())
    start = roots.index
    anomaly = roots.groupby(start.month).transform(lambda own: (own - own.mean()) / own.std())
    noise = np.random.default_rng(seed + 100).normal(size=len(start))
    score = correlation * anomaly.to_numpy() + np.sqrt(1 - correlation**2) * noise
    value = 1e-5 * (2 + np.cos(start.month.to_numpy())) * (5 - score)
    period = {"start": start, "end": start + pd.offsets.MonthEnd(0)}
    return pd.DataFrame({"name": "model", **period, "known_on": start - 7 * DAY, "value": value})


def added(rain, rows, calendar="gregorian"):
    """The outlooks, and by lead the skill over those without the forecast."""
    past = past_outlooks(daily_record(rain), calendar, leads=2, predictors=Predictors(rows))
    errors = past.rows.assign(own=past.crps()[0], plain=past.crps_without()).groupby("lead")
    return past, 1 - errors["own"].sum() / errors["plain"].sum()


def test_a_forecast_earns_most_of_its_worth_and_noise_costs_little(rain):
    planted, noise = (
        pd.DataFrame(added(rain, made_up_forecast(rain, correlation, seed))[1] for seed in range(4))
        for correlation in (0.5, 0)
    )
    assert 0.7 * WORTH < planted[1].mean() < 1.2 * WORTH
    assert planted[2].abs().max() < 0.002  # it is not out two months before
    assert noise[1].min() > -0.01


def test_a_forecast_of_gregorian_months_helps_in_hijri_ones(rain):
    assert added(rain, made_up_forecast(rain, 0.8), "hijri")[1][1] > 0.05


def test_only_the_months_that_a_forecast_covers_get_narrower_ranges(rain):
    rows = made_up_forecast(rain, 0.8)
    past, _ = added(rain, rows[rows["start"].dt.month > 8])
    informed = past.rows["informed"]
    assert informed.equals((past.rows["lead"] == 1) & (past.rows["start"].dt.month > 8))
    narrowing = past.outlook.spread / past.without.spread
    assert narrowing[informed].max() < 0.8
    assert narrowing[~informed] == pytest.approx(1, abs=0.02)
    assert 0.7 < np.nanmean(covered(past.outlook, past.actual)[informed]) < 0.92


def test_a_later_forecast_changes_no_earlier_outlook(rain):
    rows = made_up_forecast(rain, 0.5)
    changed = rows.assign(value=rows["value"].mask(rows["known_on"] > "2012-06-01", 1.0))
    before, after = (added(rain, each)[0].table().query("lead == 1") for each in (rows, changed))
    differs = ~np.isclose(before["q50"], after["q50"], rtol=1e-9)
    assert before["label"][differs].iloc[0] == "July 2012"


def test_an_observed_series_helps_from_the_day_it_is_known(rain):
    rows = made_up_forecast(rain, 0.7)
    earlier = rows.assign(start=rows["start"] - 40 * DAY, end=rows["start"] - 10 * DAY)
    assert added(rain, earlier)[1][1] > 0.15
    assert abs(added(rain, earlier.assign(known_on=rows["start"]))[1][1]) < 0.01


def test_the_command_says_what_a_forecast_added(rain, tmp_path):
    rows = made_up_forecast(rain, 0.8).rename(columns={"known_on": "issued", "value": "model"})

    def words(rows):
        rows.drop(columns="name").to_csv(file := tmp_path / "model.csv", index=False)
        outlook = rain_outlook(rain["2000":], indices="none", issued="2019-09-01", predictors=file)
        return outlook, " ".join(outlook_text(outlook).split())

    outlook, text = words(rows)
    assert outlook["predictors_used"].tolist() == [True] + [False] * 11
    assert outlook["predictors_skill_low"][0] > 0
    assert f"For September 2019 it is {outlook['predictors_skill'][0]:+.2f}" in text
    assert "past is too short" in words(rows[-8:])[1]
    assert "no current value" in words(rows[:-8])[1]
