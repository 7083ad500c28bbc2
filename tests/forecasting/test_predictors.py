import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression

from lunarbook.errors import LunarbookError
from lunarbook.fair.hindcasting import Hindcast
from lunarbook.paper.protocol import Split, paper_months, reproduce, seeded
from lunarbook.rain.calendars import day_numbers
from lunarbook.rain.predictors import Predictors
from lunarbook.rain.records import daily_record
from lunarbook.reading.predictors import read_predictors
from lunarbook.settings import Settings

MONTHS = pd.period_range("1989-01", "2010-12", freq="M", name="month")
INDEX = pd.Series(np.random.default_rng(0).normal(size=len(MONTHS)), MONTHS, name="index")
EDGES = day_numbers(pd.date_range("2020-01", "2020-09", freq="MS"))


def linear(lags, features):
    return LinearRegression()


def latest(fold):
    return np.tile(5 + fold.predictors[fold.origins], fold.leads)


@pytest.fixture
def read(tmp_path):
    def from_text(text, delay=None, until=None):
        (tmp_path / "ocean.csv").write_text(text, "utf-8")
        return read_predictors(tmp_path / "ocean.csv", delay, until and pd.Timestamp(until))

    return from_text


@pytest.mark.parametrize(
    "text",
    [
        "month,a\n2020-01,1.5\n2020-02,\n2020-03,-2\n",
        "Date,a\n2020-03-31,-2\n2020-02-29,NA\n2020-01-31,1.5\n",
        "date;place;a\n15/01/2020;Bogor;1,5\n15/02/2020;Bogor;-\n15/03/2020;Bogor;−2\n",
        "Ocean index\nYear,Month,a\n2020,1,1.5\n2020,2,-99.99\n2020,3,-2\n",
    ],
)
def test_a_month_is_known_a_month_after_its_end_and_carried_for_three(read, text):
    expected = [np.nan, 1.5, 1.5, -2, -2, -2, -2, np.nan]
    np.testing.assert_array_equal(read(text).by_month(EDGES)[:, 0], expected)


@pytest.mark.parametrize(("delay", "first"), [(0, 0), (1, 1), (29, 1), (30, 2)])
def test_a_delay_counts_days_from_the_months_end(read, delay, first):
    known = read("month,a\n2020-01,1\n2020-02,2\n", delay).by_month(EDGES)[:, 0]
    assert np.isfinite(known).argmax() == first


@pytest.mark.parametrize(("delay", "means"), [(0, [16, 46]), (None, [15.5, 45]), (10, [11, 36])])
def test_daily_values_are_averaged_over_those_known(read, delay, means):
    days = pd.Series(range(1, 101), pd.date_range("2020", periods=100, name="date"), name="a")
    assert read(days.to_csv(), delay).by_month(EDGES)[:2, 0].tolist() == means


def test_the_columns_keep_the_files_order(read):
    assert read("month,nino,dmi\n2020-01,,1\n2020-02,2,3\n").names == ("nino", "dmi")


@given(st.lists(st.integers(0, 400), min_size=1, unique=True), st.integers(1, 12))
def test_a_value_reaches_no_month_that_ends_before_it_is_known(days, months):
    known_on, edges = pd.to_datetime(days, unit="D"), np.arange(14) * 30
    later = np.array(days) >= edges[months]
    for shift in pd.to_timedelta([0, 20], "D"):  # observed, and forecast
        period = {"start": known_on + shift, "end": known_on + 2 * shift}
        rows = pd.DataFrame({"name": "a", **period, "known_on": known_on, "value": later * 1.0})
        assert not np.nansum(Predictors(rows).by_month(edges)[:months])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("when,a\n2020-01,1\n", "or date; or"),
        ("month,a\n2020-01,1\n2020-01,2\n", "2020-01 is listed twice"),
        ("month,a\n2020-01,1\n2020-02,warm\n", "'warm', for 2020-02 in the column a"),
        ("month;a\n2020-01;1,234\n2020-02;987\n", "could be read two ways"),
        ("month;a;b\n2020-01;1;1.015,4\n2020-02;2;1.016,2\n", "'1.015,4', for 2020-01"),
        ("month,a\n2020-01,1\n,2\n", "Every row needs its month"),
        ("month\n2020-01\n2020-02\n", "1 to 50 numbers"),
        ("month,a\n2020-01,1\n2021-01,2\n", "366 days apart"),
        ("month,a,A\n2020-01,1,2\n2020-02,2,3\n", "two columns called 'a'"),
        ("month,a\n2020-01,1,5\n2020-02,2\n", "2020-01 has too many cells"),
        ("month,issued,a\n2020-02,2020-01,1\n", "'2020-01', under issued, is no day"),
        ("start,end,a\n2020-02-01,2020-01-31,1\n", "from a day to a year"),
    ],
)
def test_a_doubtful_file_is_refused(read, text, message):
    with pytest.raises(LunarbookError, match=message):
        read(text)


DAYS = pd.date_range("2000", "2009-12-31", name="date")
NOISE = pd.Series(np.random.default_rng(1).normal(size=len(DAYS)).round(3), DAYS, name="noise")


def rows_of(predictors, name):
    return predictors.rows[predictors.rows["name"] == name].reset_index(drop=True)


@pytest.mark.parametrize("dates", ["MS", "ME", "W-WED", "dekad"])
@pytest.mark.parametrize("between", ["", "-999", "filled"])
def test_a_column_merged_into_a_daily_file_keeps_its_own_step(read, dates, between):
    days = DAYS[DAYS.day.isin([1, 11, 21])] if dates == "dekad" else DAYS.to_series().asfreq(dates)
    own = NOISE[NOISE.index.isin(days)].round(1).rename("a")
    daily = own.reindex(DAYS)
    if between == "filled":
        daily = daily.bfill() if dates == "ME" else daily.ffill()
    merged = read(pd.concat([NOISE, daily], axis=1).to_csv(na_rep=between.strip("filed")))
    pd.testing.assert_frame_equal(rows_of(merged, "a"), read(own.to_csv()).rows)
    assert len(rows_of(merged, "noise")) == len(DAYS)


@pytest.mark.parametrize("stated", ["start and end", "issued", "one issued"])
@pytest.mark.parametrize("is_filled", [False, True])
def test_daily_periods_or_days_of_issue_do_not_hide_a_monthly_column(read, stated, is_filled):
    own = NOISE[DAYS.day == 1].rename("a")
    table = pd.concat([NOISE, own.reindex(DAYS, method="ffill" if is_filled else None)], axis=1)
    if stated == "start and end":
        table = table.assign(end=DAYS).rename_axis("start")
    else:
        table["issued"] = DAYS.shift(1).where((DAYS[-1] == DAYS) | (stated == "issued"))
    found, alone = rows_of(read(table.to_csv()), "a"), read(own.to_csv()).rows
    pd.testing.assert_frame_equal(found.drop(columns="known_on"), alone.drop(columns="known_on"))
    assert (found["known_on"] > found["end"]).all()


def test_a_late_day_of_issue_holds_for_a_month_that_is_filled_down(read):
    table = NOISE.where(DAYS.day == 1).ffill().to_frame().assign(issued=DAYS.shift(75))
    rows = read(table.to_csv()).rows
    assert len(rows) == 120 and ((rows["known_on"] - rows["end"]).dt.days == 75).all()


MONTHLY = NOISE.where(DAYS.day == 1)
UNCLEAR = {
    "monthly, then daily": MONTHLY.where(DAYS.year < 2003, NOISE),
    "filled down, then daily": MONTHLY.ffill().where(DAYS.year < 2003, NOISE),
    "filled from mid-month": NOISE.where(DAYS.day == 15).ffill(),
    "interpolated": MONTHLY.interpolate().round(3),
    "interpolated and rounded": MONTHLY.interpolate().round(2),
    "zeros between": MONTHLY.fillna(0),
    "quarters filled down": MONTHLY.where(DAYS.month % 3 == 1).ffill().asfreq("MS"),
    "seasons filled down": MONTHLY.where(DAYS.month.isin([4, 11])).ffill(),
    "quarters": MONTHLY.where(DAYS.month % 3 == 1).asfreq("MS"),
}


@pytest.mark.parametrize("kind", UNCLEAR)
def test_a_column_whose_step_is_unclear_is_asked_about(read, kind):
    with pytest.raises(LunarbookError, match="noise.*start and end"):
        read(UNCLEAR[kind].to_csv())


def test_real_daily_series_are_not_asked_about(read, real_data):
    mjo = pd.read_csv(real_data / "indices/romi.cpcolr.1x.txt", sep=r"\s+", header=None)
    table = mjo[[0, 1, 2, 4]].set_axis(["year", "month", "day", "romi"], axis=1)
    table["phase"] = np.arctan2(mjo[5], mjo[4]) // (np.pi / 4)
    assert len(read(table.to_csv(index=False)).rows) == 2 * len(table)
    for smooth in (table["romi"].round(1), table["romi"].rolling(30).mean().round(2)):
        assert read(table.assign(romi=smooth).to_csv(index=False)).rows.eval("start == end").all()
    rain = (real_data / "stations/tel_aviv.csv").read_text()
    assert (read(rain).rows.eval("start == end")).all()


@pytest.mark.parametrize(
    "code", ["999", "99.99", "1.E36", "-9.99e33", "-99", "99", "-32768", "-9.99", "-9999.99"]
)
def test_a_code_is_a_missing_value(read, code):
    cells = INDEX.round(2).astype(str)
    coded, blank = (read(cells.mask(MONTHS.month < 3, each).to_csv()) for each in (code, ""))
    pd.testing.assert_frame_equal(coded.rows, blank.rows)


def test_a_value_like_a_code_stays_among_its_like_and_a_stray_is_asked_about(read):
    assert 999 in read((1000 + 5 * INDEX).round().to_csv()).rows["value"].tolist()
    with pytest.raises(LunarbookError, match="-777, for 1990-05 in the column index"):
        read(INDEX.mask(MONTHS == "1990-05", -777).to_csv())


@pytest.mark.parametrize(
    "later", ["1o.5", "1,5", "777", "1\n2000-02,2", "1\n2000-02-02,2", "1\n2000-13,2\n,3"]
)
def test_rows_after_the_day_of_issue_change_nothing(read, later):
    cut = INDEX[:"1999-12"].to_csv()
    whole = read(f"{cut}2000-02,{later}\n", until="2000-01-20")
    pd.testing.assert_frame_equal(whole.rows, read(cut).rows)


@pytest.mark.parametrize(
    "text",
    [
        "month,issued,a\n2020-03,2020-01-10,1\n2020-03,2020-02-10,2\n2020-04,2020-02-10,3\n",
        "date,issued,a\n2020-03-01,2020-01-10,1\n2020-03-01,2020-02-10,2\n2020-04-01,2020-02-10,3",
        "issued,start,end,a\n2020-02-10,2020-03,2020-03,2\n2020-02-10,2020-03,2020-04,3\n",
    ],
)
def test_a_model_gets_the_latest_forecast_for_the_month_to_come(read, text):
    np.testing.assert_array_equal(read(text).by_month(EDGES)[[0, 1, 4], 0], [np.nan, 2, np.nan])


def test_forecasts_among_observed_values_are_a_predictor_of_their_own(read):
    text = "month,issued,a\n2020-01,,1\n2020-02,2020-03-05,2\n2020-04,2020-03-05,3\n"
    rows = read(text).rows
    assert rows["name"].tolist() == ["a", "a", "a_forecast"]
    assert rows["known_on"].dt.strftime("%m-%d").tolist() == ["02-29", "03-05", "03-05"]


def with_index(index, folder, **options):
    index.to_csv(folder / "index.csv")
    return Settings(effort="quick", predictors=folder / "index.csv", lags=2, **options)


@pytest.mark.parametrize(("months_ahead", "delay", "helps"), [(2, None, 1), (1, 0, 1), (1, 1, 0)])
def test_a_predictor_helps_only_if_known_in_time(
    made_up_rain, tmp_path, months_ahead, delay, helps
):
    rain = made_up_rain()
    cause = INDEX.shift(months_ahead)[rain.index.to_period("M")].to_numpy()
    record = daily_record((rain + 12 + 4 * cause).clip(lower=0))
    settings = with_index(INDEX, tmp_path, predictor_delay=delay)
    scores = Hindcast(record, settings, ["gregorian"], ["ridge", linear]).scores
    skills = scores.query("lead == 1 and season == 'all' and model != 'harmonic'")["skill"]
    assert (skills > 0.4).all() if helps else (skills < 0.05).all()


def test_later_values_change_no_earlier_forecast(made_up_record, tmp_path):
    def forecasts(index):
        settings = with_index(index, tmp_path, units=2, epochs=2)
        models = ["ridge", "lstm+season", linear, latest]
        return Hindcast(made_up_record, settings, ["hijri"], models).forecasts

    before, after = forecasts(INDEX), forecasts(INDEX.where(MONTHS < "2003-06", 50))
    changed = before[before["forecast_mm"] != after["forecast_mm"]]
    first_changed = changed.groupby("model")["origin"].min()
    assert len(first_changed) == 4
    assert first_changed.between("2003-07-31", "2003-08-30").all()


def test_the_papers_recursive_forecast_holds_the_predictors(made_up_record, tmp_path):
    split = Split(paper_months(made_up_record, ["gregorian"]), 6, 6)
    before, after = (
        reproduce([split], seeded(with_index(index, tmp_path), [linear]))[0]
        for index in (INDEX, INDEX.where(MONTHS < "2009-06", 5))
    )
    assert set(before["mode"][before["forecast_mm"] != after["forecast_mm"]]) == {"one-step"}


def test_a_predictor_from_other_years_is_refused(made_up_record, tmp_path):
    with pytest.raises(LunarbookError, match="no value in the years of the rain record"):
        Hindcast(made_up_record, with_index(INDEX[:6], tmp_path), models=["ridge"])
