import pandas as pd
import pytest
from hijridate import Gregorian
from hypothesis import given
from hypothesis import strategies as st

from lunarbook.errors import LunarbookError
from lunarbook.rain.calendars import DAY, calendar_months

NAMES = ["gregorian", "hijri", "hijri-tabular", "hijri+1", "hijri-2", "gregorian+25", "fixed-28"]
days = st.integers(0, 50_000).map(lambda count: pd.Timestamp("1925-01-01") + count * DAY)


def month_of(name, day):
    (month,) = calendar_months(name, pd.Timestamp(day), pd.Timestamp(day)).itertuples()
    return month


@given(days)
def test_hijri_agrees_with_hijridate_day_by_day(day):
    hijri, month = Gregorian.fromdate(day.date()).to_hijri(), month_of("hijri", day)
    assert month.label == f"{hijri.month_name()} {hijri.year}"
    assert (day - month.start).days + 1 == hijri.day


@given(st.sampled_from(NAMES), days, st.integers(0, 2000))
def test_months_tile_the_days_asked_for(name, first, length):
    months = calendar_months(name, first, first + length * DAY)
    assert months["start"].iloc[0] <= first <= months["end"].iloc[0]
    assert months["start"].iloc[-1] <= first + length * DAY <= months["end"].iloc[-1]
    assert (months["start"].iloc[1:].to_numpy() == (months["end"] + DAY).iloc[:-1]).all()


@pytest.mark.parametrize(
    ("name", "start", "label"),
    [
        ("hijri", "2023-03-23", "Ramadan 1444"),
        ("hijri+1", "2022-07-01", "Dhu al-Hijjah 1443"),  # as announced in Indonesia
        # From the sample data of Reingold and Dershowitz: 6 Dhu al-Hijjah 1364 is 1945-11-12.
        ("hijri-tabular", "1945-11-07", "Dhu al-Hijjah 1364"),
        ("gregorian+10", "2024-02-11", "February 2024"),
    ],
)
def test_published_month_starts(name, start, label):
    month = month_of(name, start)
    assert (month.start, month.label) == (pd.Timestamp(start), label)


def test_thirty_tabular_years_have_10631_days():
    months = calendar_months("hijri-tabular", pd.Timestamp("1800"), pd.Timestamp("1900"))
    assert set(months["start"].diff(360).dropna().dt.days) == {10_631}


@pytest.mark.parametrize("name", ["lunar", "hijri+31", "fixed-5", "", "hijri+"])
def test_an_unknown_calendar_is_named(name):
    with pytest.raises(LunarbookError, match="Unknown calendar"):
        month_of(name, "2000-01-01")
