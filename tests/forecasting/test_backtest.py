import numpy as np
import pandas as pd
import pytest

from lunarbook.errors import TooShortError
from lunarbook.forecasting.backtesting import Schedule, _extended, _folds, backtest, first_test_day
from lunarbook.forecasting.baselines import BASELINES, mean
from lunarbook.forecasting.ridge import ridge
from lunarbook.rain.calendars import Calendar
from lunarbook.rain.months import in_calendars, to_months
from lunarbook.rain.records import daily_record


def test_each_origin_has_every_lead_and_each_refit_only_its_past(made_up_record):
    months = to_months(made_up_record, "gregorian")
    rows = backtest(
        months, {"mean": [mean]}, Schedule(pd.Timestamp("2000"), 3), calendars=["gregorian"]
    )
    assert rows["origin"].unique().tolist() == list(pd.date_range("1999-12", "2010", freq="ME"))
    assert (
        rows.groupby("origin")["lead"].agg(list) == pd.Series([[*range(1, 25)]] * 121).values
    ).all()
    assert rows.loc[rows["start"] >= "2010", "actual_mm"].isna().all()
    rate = months["rain_mm"] / months["days"]
    first = rows[rows["lead"] == 1].set_index("origin")["forecast_mm"]
    assert first["2002-11-30"] == pytest.approx(31 * rate[:120].mean())
    assert first["2002-12-31"] == pytest.approx(31 * rate[:156].mean())


def test_suspect_and_missing_months_are_not_scored(made_up_record):
    record = made_up_record[~made_up_record["start"].between("2003-05-01", "2003-05-20")]
    record = record.assign(suspect=record["start"].between("2004-02-01", "2004-02-29"))
    months = to_months(record, "gregorian")
    rows = backtest(
        months,
        {"mean": [mean]},
        Schedule(pd.Timestamp("2000"), 5, leads=1),
        calendars=["gregorian"],
    )
    unscored = rows.loc[rows["actual_mm"].isna(), "start"].dt.strftime("%Y-%m")
    assert unscored.tolist() == ["2003-05", "2004-02", "2010-01"]


def test_equal_lengths_gives_hijri_fits_as_many_months_as_gregorian_ones(made_up_record):
    def trained(calendar, equal):
        schedule = Schedule(pd.Timestamp("2005"), 2, 1, equal)
        table = _extended(to_months(made_up_record, calendar), calendar, 1)
        return np.array([fold.trained for _, fold in _folds(table, schedule)])

    assert (trained("hijri", False) - trained("gregorian", False) >= 4).all()
    assert (abs(trained("hijri", True) - trained("gregorian", False)) <= 1).all()


@pytest.mark.parametrize(("years", "first_year"), [(30, 2005), (10, 1995)])
def test_the_test_takes_15_years_if_five_remain_to_train(made_up_rain, years, first_year):
    day = first_test_day(in_calendars(daily_record(made_up_rain(years))))
    assert abs(day - pd.Timestamp(first_year, 1, 1)).days < 62


def test_a_short_record_is_told_how_much_it_needs(made_up_rain):
    with pytest.raises(TooShortError, match="needs 8 years.* has 6"):
        first_test_day(in_calendars(daily_record(made_up_rain(7).iloc[:-200])))


@pytest.mark.parametrize(("restart", "days"), [(2008, 31), (2008, 2000), (1945, 31)])
def test_a_gauge_that_restarts_after_a_long_gap_is_forecast_and_scored(made_up_rain, restart, days):
    rain = pd.concat([made_up_rain(9, first_year=1925), made_up_rain(6, 1, restart)[:days]])
    months = to_months(daily_record(rain), "gregorian")
    schedule = Schedule(first_test_day(months), refit_years=20, leads=2)
    rows = backtest(months, BASELINES | {"ridge": ridge}, schedule, calendars=["gregorian"])
    assert rows["forecast_mm"].between(0, 1500).all()
    assert rows.query("model == 'ridge' and lead == 1")["actual_mm"].count() >= 36


def test_every_usable_year_can_be_tested(made_up_record):
    day = first_test_day(to_months(made_up_record, "gregorian"), years=None)
    assert pd.Timestamp("1995-01-01") <= day <= pd.Timestamp("1995-02-01")


def test_forecasts_end_where_a_calendar_does(made_up_record, caplog):
    starts = pd.date_range("1990", "2010-04", freq="MS")
    short = Calendar("short", pd.Series(starts, starts.astype(str)))
    cut, whole = (
        backtest(
            to_months(made_up_record, name),
            {"mean": mean},
            Schedule(starts[120], 5),
            calendars=[name],
        )
        for name in (short, "gregorian")
    )
    expected = whole[whole["end"] < starts[-1]].assign(calendar="short").reset_index(drop=True)
    pd.testing.assert_frame_equal(cut, expected)
    assert "ends on 2010-03-31" in caplog.text


def test_a_month_found_faulty_later_leaves_only_the_later_fits(made_up_record):
    in_may = made_up_record["start"].between("1998-05-01", "1998-05-31")
    record = made_up_record.assign(suspect=in_may, known_after=in_may * 1000)
    table = _extended(to_months(record, "gregorian"), "gregorian", 1)
    folds = _folds(table, Schedule(pd.Timestamp("2000"), 3, leads=1))
    assert [np.isnan(fold.rate).sum() for _, fold in folds] == [0, 1, 1, 1]
