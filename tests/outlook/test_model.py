import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lunarbook.forecasting.backtesting import Schedule, backtest
from lunarbook.forecasting.fold import QUANTILE_COLUMNS
from lunarbook.outlook.model import as_model
from lunarbook.outlook.verification import past_outlooks
from lunarbook.rain.calendars import DAY
from lunarbook.rain.months import to_months, to_spans
from lunarbook.rain.predictors import Predictors
from lunarbook.rain.records import daily_record

SCHEDULE = Schedule(pd.Timestamp("2007-01-01"), refit_years=5, leads=12)


def outlook_forecasts(record, calendar, indices):
    months = to_months(record, calendar)
    models = {"outlook": as_model(record, months, indices)}
    return backtest(months, models, SCHEDULE, calendars=[calendar])


def past(record, indices, issued=None, leads=1):
    return past_outlooks(record, "gregorian", indices, issued, leads)


@pytest.mark.parametrize("calendar", ["gregorian", "hijri"])
@pytest.mark.parametrize("changed", ["rain", "indices"])
def test_nothing_after_an_origin_reaches_its_forecast(
    enso_record, made_up_indices, calendar, changed
):
    before = outlook_forecasts(enso_record, calendar, made_up_indices)
    origin = before["origin"].unique()[17]
    record, indices = enso_record.copy(), Predictors(made_up_indices.rows.copy())
    if changed == "rain":
        record.loc[record["start"] > origin, "rain_mm"] += 9
    else:
        indices.rows.loc[indices.rows["known_on"] > origin, "value"] += 2
    after = outlook_forecasts(record, calendar, indices)
    same = (before[QUANTILE_COLUMNS] == after[QUANTILE_COLUMNS]).all(axis=1)
    assert same[before["origin"] <= origin].all()
    assert not same[before["origin"] == before["origin"].unique()[18]].any()


def test_a_past_outlook_from_mid_month_sees_none_of_the_days_left(enso_record):
    issued = pd.Timestamp("2009-09-20")
    record = enso_record[enso_record["end"] <= issued]
    wetter = record["start"].between("2005-09-21", "2005-09-30")
    before, after = (
        past(each, None, issued).table().set_index("label")["q50"]
        for each in (record, record.assign(rain_mm=record["rain_mm"] + 30 * wetter))
    )
    assert (before[:"September 2005"] == after[:"September 2005"]).all()
    assert before["October 2005"] != after["October 2005"]


def test_the_hindcasts_model_is_the_one_that_is_verified(made_up_rain, made_up_indices):
    record = daily_record(made_up_rain(years=60, first_year=1950))  # longer than a fit may see
    rows = outlook_forecasts(record, "gregorian", made_up_indices)
    both = rows.merge(past(record, made_up_indices, leads=12).table(), on=["start", "lead"])
    assert len(both) == 36 * 12
    np.testing.assert_allclose(both["q50_x"], both["q50_y"], rtol=0.02)


def test_totals_without_daily_readings_give_nearly_the_same_outlook(made_up_record):
    daily, totals = (
        outlook_forecasts(record, "hijri", None)
        for record in (made_up_record, to_spans(made_up_record))
    )
    assert (totals["forecast_mm"] == totals["q50"]).all()
    assert 0 < (totals["q50"] / daily["q50"] - 1).abs().mean() < 0.03


def test_a_wet_end_of_month_raises_the_next_where_it_did_before(made_up_rain):
    rain = made_up_rain(years=40, first_year=1970)
    months = rain.index.to_period("M")
    last_days = (rain.index + 2 * DAY).to_period("M") != months
    wet_end = pd.Series(np.random.default_rng(1).random(480) < 0.5, months.unique())
    rain *= np.where(wet_end.shift(fill_value=False)[months], 1.5, 0.6)
    rain[last_days] = 10.0 * wet_end[months].to_numpy()[last_days]
    skill = past(daily_record(rain), None, leads=2).scores().query("season == 'all'")["skill"]
    assert skill.iloc[0] > 0.08 > 0.02 > abs(skill.iloc[1])


def test_a_missing_index_is_the_same_as_none_and_a_late_one_no_worse(
    enso_record, made_up_indices, indices_until
):
    def error(indices):
        return np.nanmean(past(enso_record, indices).crps()[0])

    rows = made_up_indices.rows
    late = Predictors(rows.assign(known_on=rows["known_on"] + 122 * DAY))
    assert error(made_up_indices) < error(late) < error(None)
    assert error(indices_until("1993-12-31")) == pytest.approx(error(None))


def test_an_overdue_index_is_fitted_and_scored_as_that_late(
    enso_record, made_up_indices, indices_until
):
    issued = pd.Timestamp("2009-09-01")
    record = enso_record[enso_record["end"] < issued]
    prompt, overdue, none = (
        past(record, indices, issued).scores()["skill"][0]
        for indices in (made_up_indices, indices_until("2009-04-30"), None)
    )
    assert prompt - 0.02 > overdue > none


@given(
    wet_share=st.sampled_from([0, 0.001, 0.02, 1]),
    gap_share=st.sampled_from([0, 0.1]),
    shape=st.sampled_from([0.1, 2, 1e9]),
    size=st.sampled_from([1e-3, 1, 100]),
    monsoon=st.booleans(),
    day=st.integers(1, 31),
)
def test_any_record_gives_ordered_quantiles_of_a_sane_size(
    wet_share, gap_share, shape, size, monsoon, day
):
    issued, random = pd.Timestamp(2010, 8, day), np.random.default_rng(day)
    days = pd.date_range("2001-01-01", issued)
    rain = size * random.gamma(shape, 1 / shape, len(days)) * (random.random(len(days)) < wet_share)
    rain = pd.Series(rain, days).mask(monsoon & (days.month > 7), 0)
    rain = rain.mask(random.random(len(days)) < gap_share)
    outlooks = past(daily_record(rain), None, issued, leads=4)
    for each in (outlooks, outlooks.next_three()):
        quantiles = each.outlook[each.latest].quantiles()
        assert (np.diff(quantiles, prepend=0) >= 0).all()
        assert quantiles.max() <= 30 * rain.resample("MS").sum().max() + 1e-6
