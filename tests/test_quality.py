import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lunarbook.quality import suspects
from lunarbook.rain.copies import mark_copies
from lunarbook.rain.months import to_months, to_spans
from lunarbook.rain.records import daily_record
from lunarbook.reading import read_station


def found(record):
    return [(row.check, f"{row.start:%Y-%m-%d}") for row in suspects(record).itertuples()]


def monthly(rain):
    months = to_months(daily_record(rain), "gregorian")
    return months[["start", "end", "days_observed", "rain_mm", "copied"]]


@given(seed=st.integers(0, 1000), whole_mm=st.booleans())
def test_sound_records_raise_no_alarm(made_up_rain, seed, whole_mm):
    record = daily_record(made_up_rain(seed=seed).round(0 if whole_mm else 1))
    assert found(record) == found(to_spans(record)) == []


@pytest.mark.parametrize("amounts", [[0], [5], [0] * 4000, [1] * 4000])
def test_tiny_and_flat_records(amounts):
    record = daily_record(pd.Series(amounts, pd.date_range("2000", periods=len(amounts))))
    assert suspects(record).columns.tolist() == ["check", "start", "end", "detail"]
    assert found(record) == []


def test_a_near_copy_marks_the_later_month(made_up_rain):
    rain = made_up_rain()
    rain["2001-03"] = rain["1995-01"].to_numpy()
    rain["2001-03-05":"2001-03-06"] = [np.nan, 77]
    record = mark_copies(daily_record(rain))
    assert set(record.loc[record["copied"], "start"]) == set(rain["2001-03"].dropna().index)
    assert "March 2001 repeats January 1995" in suspects(record)["detail"].item()
    assert found(to_spans(record)) == [("copied month", "2001-03-01")]


def test_a_copied_year_of_monthly_totals(made_up_rain):
    rain = made_up_rain()
    rain["1999"] = rain["1997"].to_numpy()
    record = mark_copies(monthly(rain))
    assert record.loc[record["copied"], "start"].dt.year.tolist() == [1999] * 12


@pytest.mark.parametrize("as_record", [daily_record, monthly])
@pytest.mark.parametrize(
    ("days", "factor", "finding"),
    [
        ("1996-01", 0, ("zeros in the wet season", "1996-01-01")),
        ("1996", 0.2, ("implausible year", "1996-01-01")),
        (slice("2002", None), 2, ("jump in the mean", "2002-01-01")),
        (slice(None), 1 / 25.4, ("likely wrong unit", "1990-01-01")),
        (slice(None), 10, ("likely wrong unit", "1990-01-01")),
    ],
)
def test_planted_faults(made_up_rain, as_record, days, factor, finding):
    rain = made_up_rain()
    rain[days] *= factor
    assert found(as_record(rain)) == [finding]


@pytest.mark.parametrize(("amount", "reason"), [(1900, "world record"), (900, "five times")])
def test_impossible_amounts(made_up_rain, amount, reason):
    rain = made_up_rain()
    rain["1996-02-03"] = amount
    assert found(daily_record(rain)) == [("impossible amount", "1996-02-03")]
    assert reason in suspects(daily_record(rain))["detail"].item()


def test_blanks_in_place_of_zeros(made_up_rain):
    rain = made_up_rain()
    record = daily_record(rain.mask((rain == 0) & rain.index.year.isin([1994, 1995])))
    (row,) = suspects(record).itertuples()
    assert (row.check, row.start.year, row.end.year) == ("blanks may be dry days", 1994, 1995)


def test_real_records(real_data):
    def report(name):
        return suspects(read_station(real_data / f"{name}.csv").record)

    assert [detail.split(" on ")[0] for detail in report("stations/bogor")["detail"]] == [
        "September 2000 repeats September 1999",
        "May 2001 repeats May 1999",
        "March 2006 repeats March 2005",
        "August 2008 repeats August 2007",
    ]
    assert report("suspect/batam")["start"].dt.year.tolist() == [2012, 2013]
    years = report("suspect/cisomang").set_index("check")["start"].dt.year
    assert years["jump in the mean"] == 2010 and (years["copied month"] == 2006).sum() >= 10
    assert report("stations/de_bilt").empty and report("stations/eilat").empty
