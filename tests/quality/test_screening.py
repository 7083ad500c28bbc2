from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from lunarbook import rain_outlook
from lunarbook.quality.screening import screen, suspects
from lunarbook.rain.months import CSV_COLUMNS, from_months, to_months, to_spans
from lunarbook.rain.records import Station, daily_rain, daily_record
from lunarbook.reading import read_station


def screened(record, **options):
    return screen(Station("Hill", record), **options).record


def found(record):
    rows = suspects(screened(record)).itertuples()
    return [(row.check, f"{row.start:%Y-%m-%d}", row.left_out) for row in rows]


def monthly(rain):
    return from_months(to_months(daily_record(rain), "gregorian"))


def emptied(record, hindsight=True, **options):
    months = to_months(screened(record, **options), "gregorian", hindsight)
    return months.loc[months["rain_mm"].isna(), "start"].dt.strftime("%Y-%m").tolist()


def months_from(first, last):
    return pd.period_range(first, last, freq="M").astype(str).tolist()


@given(seed=st.integers(0, 1000), whole_mm=st.booleans())
def test_sound_records_raise_no_alarm(made_up_rain, seed, whole_mm):
    record = daily_record(made_up_rain(12, seed).round(0 if whole_mm else 1))
    assert suspects(record).empty and suspects(to_spans(record)).empty


@pytest.mark.parametrize("amounts", [[0], [5], [0] * 4000, [1] * 4000])
def test_tiny_and_flat_records(amounts):
    record = daily_record(pd.Series(amounts, pd.date_range("2000", periods=len(amounts))))
    assert suspects(record).columns.tolist() == ["check", "start", "end", "detail", "left_out"]
    assert found(record) == []


def test_a_near_copy_is_left_out_and_its_source_kept(made_up_rain):
    rain = made_up_rain()
    rain["2001-03"] = rain["1995-01"].to_numpy()
    rain["2001-03-05":"2001-03-06"] = [np.nan, 77]
    station = screen(Station("Hill", daily_record(rain)))
    record, (warning,) = station.record, station.warnings
    assert "March 2001 repeats January 1995" in warning and "--keep-suspects" in warning
    assert emptied(record) == emptied(record, hindsight=False) == ["2001-03"]
    assert daily_rain(record)["2001-03"].isna().all()
    assert found(to_spans(record)) == [("copied month", "2001-03-01", True)]


def test_a_copied_year_of_monthly_totals(made_up_rain):
    rain = made_up_rain()
    rain["1999"] = rain["1997"].to_numpy()
    assert emptied(monthly(rain)) == months_from("1999-01", "1999-12")


@pytest.mark.parametrize("as_record", [daily_record, monthly])
@pytest.mark.parametrize(
    ("first", "last"),
    [
        ("1990-01", "1991-12"),
        ("1997-06", "2000-05"),
        ("2002-12", "2003-02"),
        ("2008-01", "2009-12"),
    ],
)
def test_runs_of_zeros_are_left_out_whole(made_up_rain, as_record, first, last):
    rain = made_up_rain()
    rain[first:last] = 0
    left_out = set(emptied(as_record(rain)))
    assert left_out >= set(months_from(first, last))
    assert len(left_out) <= len(months_from(first, last)) + 1  # a dry week may adjoin the run


def test_a_forecast_sees_false_zeros_until_they_could_be_known(made_up_rain):
    rain = made_up_rain()
    rain["2000-07":"2001-06"] = 0
    months = to_months(screened(daily_record(rain)), "gregorian").set_index("start")
    july = months.loc["2000-07-01"]
    assert july["rain_mm"] == 0 and july["suspect"] and july["end"] < july["ruled_out"]
    assert months["rain_mm"][july["ruled_out"] : "2001-06"].isna().all()


def test_a_rainless_dry_season_is_weather(made_up_rain):
    rain = made_up_rain()
    rain["2000-06":"2000-08"] = 0
    assert emptied(daily_record(rain)) == []


def test_keeping_suspects_keeps_the_warning(made_up_rain):
    rain = made_up_rain()
    rain["2000"] = 0
    marked = screened(daily_record(rain))
    assert emptied(marked, keep_suspects=True) == []
    (warning,) = screen(Station("Hill", marked), keep_suspects=True).warnings
    assert "run of zeros" in warning and "Left out" not in warning
    sums = to_months(marked, "gregorian")["observed_mm"]
    np.testing.assert_allclose(sums, rain.resample("MS").sum())


@pytest.mark.parametrize("as_record", [daily_record, monthly])
@pytest.mark.parametrize(
    ("days", "factor", "finding"),
    [
        ("1996-04", 0, ("zeros in the wet season", "1996-04-01", False)),
        ("1996", 0.2, ("implausible year", "1996-01-01", False)),
        (slice("2002", None), 2, ("jump in the mean", "2002-01-01", False)),
    ],
)
def test_what_could_be_weather_is_only_reported(made_up_rain, as_record, days, factor, finding):
    rain = made_up_rain()
    rain[days] *= factor
    assert found(as_record(rain)) == [finding]


@pytest.mark.parametrize(
    ("amount", "reason", "left_out"),
    [(1900, "world record", True), (900, "times the", True), (500, "times the", False)],
)
def test_huge_amounts(made_up_rain, amount, reason, left_out):
    rain = made_up_rain()
    rain["1996-02-03"] = amount
    assert found(daily_record(rain)) == [("impossible amount", "1996-02-03", left_out)]
    assert reason in suspects(daily_record(rain))["detail"].item()


def test_days_after_today_are_left_out(made_up_rain):
    today = pd.Timestamp(date.today())
    rain = made_up_rain(4, first_year=today.year - 2)
    assert daily_rain(screened(daily_record(rain))).last_valid_index() == today


def test_zeros_written_in_advance_do_not_condemn_a_dry_spell_before_them(made_up_rain):
    today = pd.Timestamp(date.today())
    rain = made_up_rain(10, first_year=today.year - 8)
    rain[today - pd.Timedelta(days=20) :] = 0
    assert found(daily_record(rain)) == [
        ("date in the future", f"{today + pd.Timedelta(days=1):%Y-%m-%d}", True)
    ]


spans = st.tuples(
    st.sampled_from([0, 0, 1, 5, 400]),
    st.sampled_from([1, 1, 1, 3, 30]),
    st.sampled_from([0, 0, 0.4, 7, 12.5, 1900, np.nan]),
)


@given(st.lists(spans, max_size=80), st.sampled_from(["1750", "2001", "2200"]))
def test_judging_changes_nothing_that_a_file_states(never_asks, rows, year):
    gap, days, rain_mm = np.array([(0, 1, 2.0), *rows]).T
    end = pd.Timestamp(year) + pd.to_timedelta((gap + days).cumsum(), "D")
    start = end - pd.to_timedelta(days - 1, "D")
    stated = {"start": start, "end": end, "days_observed": days, "rain_mm": rain_mm}
    record = screened(pd.DataFrame(stated))
    assert (record["start"] > record["end"].shift())[1:].all()
    read = record[record["days_observed"] > 0]
    assert read["rain_mm"].tolist() == rain_mm[np.isfinite(rain_mm)].tolist()


def damaged(rain, random):
    """Rain with each kind of fault and gap, at random places."""

    def stretch(days):
        first = random.integers(len(rain) - days)
        return rain.index.isin(rain.index[first : first + days])

    chance, year = random.random(len(rain)), 1995 + random.integers(4)
    rain[f"{year}-03"] = rain["1992-01"].to_numpy()
    rain[stretch(400)] = 0
    rain[stretch(1)] = 1900
    log = stretch(700)
    rain[log & (rain == 0)] = np.nan
    rain[log & (rain.index.month == 1)] = np.nan
    rain[stretch(900) & (rain < 1) & (chance < 0.5)] = np.nan
    sunday = stretch(900) & (rain.index.day_of_week == 6)
    rain = (rain + rain.where(sunday).shift().fillna(0)).mask(sunday)
    rain[stretch(60)] = np.nan
    days = {"start": rain.index, "end": rain.index, "days_observed": rain.notna() * 1}
    return pd.DataFrame(days | {"rain_mm": rain}).reset_index(drop=True)


@example(seed=584, days=1915, calendar="gregorian")  # a copied month that ends in inferred days
@given(st.integers(0, 1000), st.integers(1826, 3200), st.sampled_from(["gregorian", "hijri"]))
def test_later_days_change_no_earlier_month(made_up_rain, never_asks, seed, days, calendar):
    record = damaged(made_up_rain(9, seed), np.random.default_rng(seed))
    today = record["end"].iloc[days]
    then, later = (to_months(screened(one), calendar) for one in (record[: days + 1], record))

    def known(months):
        months = months[months["end"] <= today].set_index("start")
        return months["rain_mm"].mask(months["ruled_out"] <= today).dropna()

    pd.testing.assert_series_equal(known(then), known(later))
    past = then.index[then["end"] <= today]
    pd.testing.assert_series_equal(then["rain_mm"][past], later["rain_mm"][past])


@pytest.fixture(scope="module")
def never_asks():
    """A question is about the whole record, and changes no number."""
    with pytest.MonkeyPatch.context() as patch:
        for doubt in ("_is_in_doubt", "_has_open_droughts"):
            patch.setattr(f"lunarbook.quality.gaps.{doubt}", lambda *given: False)
        yield


@pytest.mark.parametrize("seed", range(3))
def test_spans_and_months_keep_every_judgement(made_up_rain, never_asks, seed):
    record = screened(damaged(made_up_rain(9, seed), np.random.default_rng(seed)))
    spans = screened(to_spans(record))
    for calendar in ("gregorian", "hijri"):
        pd.testing.assert_frame_equal(to_months(spans, calendar), to_months(record, calendar))
        months = to_months(record, calendar, hindsight=True)[CSV_COLUMNS]
        again = to_months(screened(from_months(months)), calendar, hindsight=True)
        pd.testing.assert_frame_equal(again[CSV_COLUMNS], months)


@pytest.mark.parametrize(
    ("case", "left_out"),
    [
        ("clean", []),
        ("zero_years", months_from("2021-01", "2022-12")),
        ("spike", ["2020-07"]),
        ("copied", [f"{year}-07" for year in range(2019, 2024)]),
        ("ends_dec30", []),
        ("wet_days_only", []),
    ],
)
def test_the_months_left_out_of_the_shared_cases(real_data, case, left_out):
    assert emptied(read_station(real_data / f"cases/{case}.csv").record) == left_out


@pytest.mark.parametrize("case", ["sunday_carried", "first_day_blank"])
def test_the_shared_cases_of_one_month(real_data, case):
    record = read_station(real_data / f"cases/{case}.csv").record
    assert to_months(record, "gregorian")["rain_mm"].tolist() == [310]


def test_real_faults_are_found_and_real_droughts_kept(real_data):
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
    assert report("stations/eilat").empty
    jakarta = to_months(read_station("jakarta").record, "gregorian", hindsight=True)
    assert (jakarta["rain_mm"] == 0).sum() == (jakarta["observed_mm"] == 0).sum() > 10


@pytest.mark.parametrize(
    ("case", "july"), [("zero_years", 179), ("spike", 179), ("copied", 199), ("future_zeros", 179)]
)
def test_the_shared_faults_stay_out_of_the_outlooks_normals(real_data, case, july):
    outlook = rain_outlook(real_data / f"cases/{case}.csv", indices="none", issued="2027-01-02")
    assert outlook["label"][0] == "January 2027"
    assert outlook["normal_mm"].sum() == pytest.approx(2138, rel=0.03)
    assert outlook["normal_mm"][6] == pytest.approx(july, rel=0.04)
