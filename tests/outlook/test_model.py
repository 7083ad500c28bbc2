import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lunarbook.forecasting.backtest import Schedule, backtest
from lunarbook.forecasting.fold import QUANTILE_COLUMNS
from lunarbook.outlook.model import forecasters, predict
from lunarbook.rain.months import to_months, to_spans
from lunarbook.rain.records import daily_record

SCHEDULE = Schedule(pd.Timestamp("2007-01-01"), refit_years=5)


def outlook_forecasts(record, calendar, schedule, indices):
    months = to_months(record, calendar)
    model = forecasters(record, months, indices)["outlook"]
    return backtest(months, {"outlook": [model]}, schedule)


@pytest.mark.parametrize("calendar", ["gregorian", "hijri"])
@pytest.mark.parametrize("changed", ["rain", "indices"])
def test_nothing_after_an_origin_reaches_its_forecast(
    enso_record, made_up_indices, calendar, changed
):
    before = outlook_forecasts(enso_record, calendar, SCHEDULE, made_up_indices)
    origin = before["origin"].unique()[17]
    record, indices = enso_record.copy(), made_up_indices.copy()
    if changed == "rain":
        record.loc[record["start"] > origin, "rain_mm"] += 9
    else:
        indices[indices.index.end_time.normalize() > origin] += 2
    after = outlook_forecasts(record, calendar, SCHEDULE, indices)
    same = (before[QUANTILE_COLUMNS] == after[QUANTILE_COLUMNS]).all(axis=1)
    assert same[before["origin"] <= origin].all()
    assert not same[before["origin"] == before["origin"].unique()[18]].any()


def test_the_schedule_changes_no_forecast(made_up_rain, made_up_indices):
    record = daily_record(made_up_rain(years=60, first_year=1950))  # longer than a fit may see
    once = outlook_forecasts(record, "hijri", SCHEDULE, made_up_indices)
    later = Schedule(pd.Timestamp("2008-05-01"), refit_years=1, leads=3)
    yearly = outlook_forecasts(record, "hijri", later, made_up_indices)
    same_rows = once.merge(yearly[["origin", "lead"]])
    assert len(same_rows) == len(yearly)
    np.testing.assert_allclose(same_rows[QUANTILE_COLUMNS], yearly[QUANTILE_COLUMNS])


def test_totals_without_daily_readings_give_nearly_the_same_outlook(made_up_record):
    daily, totals = (
        outlook_forecasts(record, "hijri", SCHEDULE, None)
        for record in (made_up_record, to_spans(made_up_record))
    )
    assert set(totals["lead"]) == set(range(1, 25))
    assert set(totals["model"]) == {"outlook"}
    assert (totals["forecast_mm"] == totals["q50"]).all()
    assert 0 < (totals["q50"] / daily["q50"] - 1).abs().mean() < 0.03


def test_a_wet_end_of_month_raises_the_next_where_it_did_before():
    random = np.random.default_rng(1)
    signals = np.column_stack([random.normal(size=600), np.full((600, 2), np.nan)])
    rate = (3 + 0.4 * np.roll(signals[:, 0], 1) + 0.3 * random.normal(size=600)) ** 2
    centres = []
    for last_days in (-2, 2):
        signals[-1, 0] = last_days
        centres.append(predict(rate, np.arange(603) * 30.44, signals).centre)
    next_month, month_after = centres[1] - centres[0]
    assert 0.5 < next_month < 4 * 0.4  # more than the prior alone gives, and less than the truth
    assert abs(month_after) < 0.2


@given(
    months=st.integers(24, 300),
    wet_share=st.sampled_from([0, 0.01, 0.2, 1]),
    gap_share=st.sampled_from([0, 0.4]),
    shape=st.sampled_from([0.1, 2, 1e9]),
    size=st.sampled_from([1e-3, 1, 100]),
    season=st.sampled_from(["flat", "monsoon", "unread"]),
)
def test_any_record_gives_ordered_quantiles_of_a_sane_size(
    months, wet_share, gap_share, shape, size, season
):
    random = np.random.default_rng(months)
    rate = size * random.gamma(shape, 1 / shape, months) * (random.random(months) < wet_share)
    rate[np.arange(months) % 12 > 7] *= {"flat": 1, "monsoon": 0, "unread": np.nan}[season]
    rate[18:][random.random(months - 18) < gap_share] = np.nan
    edges = np.arange(months + 25) * 30.44
    quantiles = predict(rate, edges, random.normal(size=(months, 3))).quantiles()
    assert (np.diff(quantiles, prepend=0) >= 0).all()
    assert quantiles.max() <= 10 * np.nanmax(rate) + 1e-6


def test_no_forecast_is_made_from_a_past_that_is_all_gap(made_up_rain):
    rain = pd.concat([made_up_rain(10, first_year=1930), made_up_rain(3, first_year=2007)])
    rows = outlook_forecasts(daily_record(rain), "gregorian", SCHEDULE, None)
    assert (rows["q50"].notna() == (rows["origin"] >= "2007-12-31")).all()
