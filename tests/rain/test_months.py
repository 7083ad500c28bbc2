import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lunarbook.errors import LunarbookError, TooCoarseError, TooShortError
from lunarbook.files import DATA, as_csv
from lunarbook.rain.calendars import DAY, Calendar
from lunarbook.rain.months import (
    CSV_COLUMNS,
    derivable,
    in_calendars,
    shared_span,
    to_months,
    to_spans,
)
from lunarbook.rain.records import as_record, daily_record
from lunarbook.reading import read_station

readings = st.lists(st.none() | st.integers(0, 3000).map(lambda n: n / 10), max_size=400)


def record_of(values, start="2001-01-01"):
    return daily_record(pd.Series(values, pd.date_range(start, periods=len(values)), float))


def spans_of(*rows):
    spans = pd.DataFrame(rows, columns=["start", "end", "rain_mm"])
    spans = spans.astype({"start": "M8[us]", "end": "M8[us]"})
    return as_record(spans.assign(days_observed=(spans["end"] - spans["start"]).dt.days + 1))


@given(readings, st.sampled_from(["gregorian", "hijri", "hijri-tabular", "hijri-1", "fixed-30"]))
def test_converting_conserves_rain_and_days(values, calendar):
    record = record_of([1.5, *values])
    months = to_months(record, calendar)
    assert months["observed_mm"].sum() == pytest.approx(record["rain_mm"].sum())
    assert months["days_observed"].sum() == len(record)


@given(readings)
def test_spans_give_the_same_months_as_days(values):
    record = record_of([0, *values], "2001-03-17")
    pd.testing.assert_frame_equal(in_calendars(to_spans(record)), in_calendars(record))


def test_gregorian_sums_agree_with_pandas(made_up_rain):
    rain = made_up_rain(3)
    months = to_months(daily_record(rain), "gregorian")
    np.testing.assert_allclose(months["rain_mm"], rain.resample("MS").sum())


@pytest.mark.parametrize(("missing", "total"), [(0, 60), (6, 60), (7, np.nan), (30, np.nan)])
def test_a_month_needs_four_fifths_of_its_days(missing, total):
    values = [0] + [None] * missing + [2] * (30 - missing) + [0]
    april = to_months(record_of(values, "2001-03-31"), "gregorian").iloc[1]
    np.testing.assert_equal(april["rain_mm"], total)
    np.testing.assert_equal(april["observed_mm"], 2 * (30 - missing) or np.nan)
    assert april["prorated"] == (missing == 6)


def test_months_cut_by_the_ends_need_four_fifths_too():
    months = to_months(record_of([1] * 80, "2001-01-02"), "gregorian")
    assert months["days"].tolist() == [31, 28, 31]
    np.testing.assert_allclose(months["rain_mm"], [31, 28, np.nan])
    assert months[["days_known", "known_mm"]].iloc[-1].tolist() == [22, 22]


def test_a_record_older_than_the_hijri_tables(made_up_rain, caplog):
    record = daily_record(made_up_rain(10, first_year=1920))
    assert len(to_months(record, "gregorian")) == 120
    assert not caplog.text
    assert to_months(record, "hijri")["start"].iloc[0] == pd.Timestamp("1924-08-01")
    assert "1924-08-01" in caplog.text
    assert shared_span(record)["start"].iloc[0] == pd.Timestamp("1924-08-01")
    assert len(shared_span(record, ["gregorian", "dekad"])) == len(record)
    with pytest.raises(TooShortError, match="hijri-tabular"):
        to_months(record[record["start"] < "1924"], "hijri")


def test_monthly_totals_give_only_their_own_calendar():
    record = spans_of(("2001-01-01", "2001-01-31", 80), ("2001-02-01", "2001-02-28", 50))
    assert to_months(record, "gregorian")["rain_mm"].tolist() == [80, 50]
    assert derivable(record, "gregorian") and not derivable(record, "hijri")
    with pytest.raises(TooCoarseError, match="2001-01-01 to 2001-01-31"):
        to_months(record, "hijri")


def test_a_weekend_total_across_a_boundary_is_shared_with_a_notice(caplog):
    weekend = spans_of(("2001-01-31", "2001-02-02", 30))
    record = pd.concat([record_of([0] * 30), weekend, record_of([0] * 26, "2001-02-03")])
    assert to_months(record, "gregorian")["rain_mm"].tolist() == [10, 20]
    assert "shared equally" in caplog.text


@pytest.mark.parametrize("name", ["bogor", "jakarta"])
def test_bundled_stations_are_their_daily_records_converted(real_data, name):
    daily = read_station(real_data / "stations" / f"{name}.csv").record
    pd.testing.assert_frame_equal(in_calendars(read_station(name).record), in_calendars(daily))
    assert as_csv(to_spans(daily)) == (DATA / f"{name}.csv").read_text()


def test_a_released_table_of_months_reads_back_exactly(real_data):
    path = real_data / "released/e8ef959/hijri_months.csv"
    months = to_months(read_station(path).record, "hijri", hindsight=True)
    assert as_csv(months[CSV_COLUMNS]) == path.read_text()


def test_two_calendars_of_one_name_keep_their_own_months(made_up_record):
    def every(days):
        starts = pd.date_range("1990", "2010", freq=f"{days}D")
        return Calendar("mine", pd.Series(starts, starts.astype(str)))

    short, long = every(20), every(40)
    assert short != long and short == every(20) == "mine"
    assert set(to_months(made_up_record, pickle.loads(pickle.dumps(short)))["days"]) == {20}
    assert set(to_months(made_up_record, long)["days"]) == {40}
    with pytest.raises(LunarbookError, match="Unknown calendar"):
        to_months(made_up_record, "mine")


def test_weekly_totals_are_not_sent_to_another_calendar():
    start = pd.date_range("2018-01-01", periods=30, freq="7D")
    weeks = pd.DataFrame({"start": start, "end": start + 6 * DAY, "days_observed": 7, "rain_mm": 9})
    with pytest.raises(LunarbookError, match="weeks") as refusal:
        to_months(as_record(weeks), "gregorian")
    assert "--calendar" not in str(refusal.value)
