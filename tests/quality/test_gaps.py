import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lunarbook.errors import LunarbookError
from lunarbook.files import DATA
from lunarbook.quality.screening import screen
from lunarbook.rain.months import to_months
from lunarbook.rain.records import Station
from lunarbook.reading import read_station

BENCHMARK = runpy.run_path(Path(__file__).parents[2] / "benchmarks/gaps.py")
DAMAGE, chance, carried, error = map(BENCHMARK.get, ["DAMAGE", "chance", "carried", "error"])
NEVER_ASKS = {
    *("One day in fifty, lost", "Sundays, carried to Monday", "Weekends, carried to Monday"),
    *("Every dry day", "Every dry day, but for stray zeros", "Every dry day, and a wet month lost"),
}


def judged(rain, code="blank", **options):
    days = {"start": rain.index, "end": rain.index, "days_observed": rain.notna() * 1}
    return screen(Station("Hill", pd.DataFrame(days | {"rain_mm": rain, "code": code})), **options)


def months_of(rain, **options):
    return to_months(judged(rain, **options).record, "gregorian", hindsight=True).set_index("start")


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_leaves_the_total_right_or_asks(made_up_rain, damage):
    rain = made_up_rain()
    percent = error(rain, DAMAGE[damage](rain))
    assert abs(percent) < 5 or (np.isnan(percent) and damage not in NEVER_ASKS)


@pytest.mark.parametrize("seed", range(3))
def test_lost_weekends_are_never_taken_as_carried(made_up_rain, seed):
    with pytest.raises(LunarbookError, match="--missing-codes"):
        judged(DAMAGE["Weekends, lost"](made_up_rain(8, seed)))


def test_a_lost_month_in_a_log_has_no_total(made_up_rain):
    rain = made_up_rain()
    log = rain[rain > 0].drop(rain["2001-04":"2001-04"].index, errors="ignore")
    totals = months_of(log)["rain_mm"]
    assert np.isnan(totals["2001-04-01"]) and totals.isna().mean() < 0.02
    assert "There is no reading from 2001-0" in judged(log).warnings[0]


def test_a_dry_season_in_a_log_is_dry(made_up_rain):
    rain = made_up_rain().mask(lambda rain: rain.index.month.isin([6, 7, 8]), 0)
    totals = months_of(rain[rain > 0])["rain_mm"]
    assert (totals[totals.index.month == 7] == 0).all() and totals.notna().mean() > 0.95


def test_a_stray_zero_in_a_log_costs_no_month(made_up_rain):
    rain = made_up_rain(8)
    stray = rain.index == rain["1996-03":][lambda rain: rain == 0].index[0]
    months = months_of(rain[(rain > 0) | stray])["1996":"1996"]
    np.testing.assert_allclose(months["rain_mm"], rain["1996"].resample("MS").sum())


def test_a_short_log_cannot_show_which_months_are_dry():
    days = ["01-05", "01-11", "03-20", "04-19", "11-03", "12-24"]
    with pytest.raises(LunarbookError, match="--dry-codes"):
        judged(pd.Series([3, 12, 4.5, 1, 8, 2], pd.to_datetime([f"2020-{day}" for day in days])))


def test_a_list_of_storms_is_no_log_of_wet_days(made_up_rain):
    with pytest.raises(LunarbookError, match="--dry-codes"):
        judged(made_up_rain()[lambda rain: rain > 20])


def test_each_code_is_judged_apart(made_up_rain):
    rain = made_up_rain(8)
    broken = chance(rain) < 0.02
    damaged, code = rain.mask(broken | (rain == 0)), np.where(broken, "na", "9999")
    record = judged(damaged, code).record.set_index("start")
    inferred = record.index[record["days_inferred"] > 0]
    assert not inferred.isin(rain.index[broken]).any()
    assert len(inferred) > 0.9 * (rain == 0).sum()
    assert not judged(damaged, code, declared=["9999"]).record["days_inferred"].any()


def test_the_question_names_the_files_own_code(real_data):
    file = real_data / "faults/dry_days_as_9999.csv"
    for options in ({}, {"dry_codes": "blank"}):
        with pytest.raises(LunarbookError, match=r"\(--dry-codes\) to 9999\."):
            read_station(file, **options)
    assert read_station(file, dry_codes="9999").record["days_observed"].sum() == 2588
    assert not read_station(file, missing_codes="9999").record["days_inferred"].any()


def test_the_gauges_with_most_gaps_need_no_option(real_data):
    for name in ("bogor", "jakarta", "kupang", "ketapang", "koror", "niamey"):
        months = to_months(read_station(real_data / f"stations/{name}.csv").record, "gregorian")
        assert months["rain_mm"].notna().mean() > 0.75
        if (DATA / f"{name}.csv").exists():
            pd.testing.assert_frame_equal(to_months(read_station(name).record, "gregorian"), months)


def january(*blank_days):
    rain = pd.Series(10.0, pd.date_range("2020-01-01", "2020-01-31"))
    return rain.mask(rain.index.day.isin(blank_days))


@pytest.mark.parametrize("blank", [(1,), (31,), (1, 31), (3, 8, 14, 20, 26), (5, 12, 19, 26)])
def test_a_few_lost_days_are_prorated(blank):
    (month,) = months_of(january(*blank)).itertuples()
    assert (month.rain_mm, month.days_observed, month.prorated) == (310, 31 - len(blank), True)


@pytest.mark.parametrize("unread", [[6], [4], [5, 6], [2, 6]])
def test_one_month_shows_its_days_off(unread):
    rain = january()
    damaged = carried(rain, rain.index.day_of_week.isin(unread) & (rain.index.day < 31))
    (month,) = months_of(damaged).itertuples()
    assert (month.rain_mm, month.observed_mm, month.prorated) == (310, 310, False)


def test_a_day_off_whose_rain_is_lost_is_prorated(made_up_rain):
    rain = made_up_rain()
    assert abs(error(rain, rain.mask(rain.index.day_of_week == 6))) < 3


def test_a_log_of_wet_days_gives_the_true_months_to_its_ends(made_up_rain):
    rain = made_up_rain(3)
    rain.iloc[:3] = rain.iloc[-3:] = 0
    truth = rain.resample("MS").sum()
    np.testing.assert_allclose(months_of(rain[rain > 0])["rain_mm"], truth)


def test_a_lost_year_in_a_log_of_wet_days_is_not_a_drought(made_up_rain):
    rain = made_up_rain()
    totals = months_of(rain[(rain > 0) & (rain.index.year != 2000)])["rain_mm"]
    assert totals["2000"].isna().all() and totals["2002"].notna().all()


def test_a_habit_that_starts_and_stops(made_up_rain):
    rain = made_up_rain()
    damaged = rain.mask((rain == 0) & rain.index.year.isin([1998, 1999]))
    damaged["2003-01-05":"2003-01-08"] = np.nan
    months = months_of(damaged)
    truth = rain.resample("MS").sum()
    np.testing.assert_allclose(months["rain_mm"]["1998-04":"2002"], truth["1998-04":"2002"], 0.05)
    assert months["prorated"]["2003-01-01"]


def test_a_desert_cannot_tell_so_the_user_is_asked(made_up_rain):
    rain = made_up_rain().where(lambda rain: chance(rain) < 0.05, 0)
    damaged = rain.mask((rain == 0) & (chance(rain) < 0.1))
    with pytest.raises(LunarbookError, match=r"--dry-codes.*--missing-codes"):
        judged(damaged)
    assert not judged(damaged, declared=["blank"]).record["days_inferred"].any()


def test_a_log_of_wet_days_that_writes_traces_as_zeros_is_asked_about(made_up_rain):
    rain = made_up_rain(8)
    with pytest.raises(LunarbookError, match="--dry-codes"):
        judged(rain.mask(rain == 0).mask(rain.between(0.1, 1), 0))


def test_the_notes_count_what_is_inferred(made_up_rain):
    rain = made_up_rain(3)
    (note,) = judged(rain.mask(rain == 0)).notes
    assert "taken as dry" in note and f"{(rain == 0).sum():,}." in note


def test_real_traces_that_are_blanked_raise_the_question(real_data):
    file = real_data / "formats/hko/daily_HKO_RF_ALL.csv"
    rows = pd.read_csv(file, skiprows=3, names=["year", "month", "day", "mm"], usecols=range(4))
    days = pd.to_datetime(rows[["year", "month", "day"]].dropna(), errors="coerce")
    cells = rows["mm"][days.dropna().index].set_axis(days.dropna())["1990":"2019"]
    rain = cells.replace("Trace", "0").astype(float)
    assert abs(error(rain, rain.mask(chance(rain) < 0.1))) < 2
    with pytest.raises(LunarbookError, match="--dry-codes"):
        judged(rain.mask((cells == "Trace") & (chance(rain) < 0.5)))


def test_a_log_that_skips_weekends_is_asked_about(made_up_rain):
    rain = made_up_rain(8)
    with pytest.raises(LunarbookError, match="--missing-codes"):
        judged(rain[(rain > 0) & (rain.index.day_of_week < 5)])


def test_empty_years_before_a_gauge_began_change_nothing(made_up_rain):
    rain = DAMAGE["Sundays, carried to Monday"](made_up_rain(8))
    earlier = rain.reindex(pd.date_range("1970", rain.index[-1]))
    pd.testing.assert_frame_equal(judged(earlier).record, judged(rain).record)
