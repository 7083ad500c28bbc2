import holidays
import pandas as pd
import pytest
from hijridate import Gregorian
from hypothesis import given
from hypothesis import strategies as st

from lunarbook.errors import LunarbookError
from lunarbook.rain.calendars import DAY, calendar_months

NAMES = ["gregorian", "hijri", "hijri-tabular", "hijri+1", "hijri-2", "gregorian+25", "fixed-28"]
NAMES += ["hijri-indonesia", "dekad", "fixed-30-3"]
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
        ("hijri-indonesia", "2023-04-22", "Shawwal 1444"),  # Umm al-Qura has it a day earlier
        ("dekad", "2024-02-21", "February III 2024"),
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


def share_of_indonesias_starts(name):
    """Indonesia's public holidays fall on known days of five Hijri months."""
    day_of_month = {"Islamic New Year": 1, "Prophet's Birthday": 12, "Isra' and Mi'raj": 27}
    day_of_month |= {"Eid al-Fitr": 1, "Eid al-Adha": 10}
    official = holidays.country_holidays("ID", years=range(2000, 2027), language="en_US")
    starts = pd.Series(
        pd.Timestamp(day) - (day_of_month[holiday] - 1) * DAY
        for day in official
        for holiday in official.get_list(day)
        if holiday in day_of_month
    )
    assert len(starts) > 130
    return starts.isin(calendar_months(name, starts.min(), starts.max())["start"]).mean()


def test_the_crescent_rule_gives_indonesias_months_where_umm_al_qura_does_not():
    assert share_of_indonesias_starts("hijri-indonesia") >= 0.93
    assert share_of_indonesias_starts("hijri") < 0.75


@given(days)
def test_an_indonesian_month_is_the_umm_al_qura_one_to_within_two_days(day):
    ours = month_of("hijri-indonesia", day)
    assert (ours.end - ours.start).days + 1 in (29, 30)
    theirs = month_of("hijri", ours.start + 14 * DAY)
    assert theirs.label == ours.label
    assert abs((ours.start - theirs.start).days) <= 2


def test_a_year_has_36_dekads_that_start_on_the_1st_11th_and_21st():
    dekads = calendar_months("dekad", pd.Timestamp("2024-01-01"), pd.Timestamp("2024-12-31"))
    assert dekads["start"].dt.day.tolist() == [1, 11, 21] * 12
