import numpy as np
import pandas as pd
import pytest

from lunarbook.errors import LunarbookError
from lunarbook.files import RESOURCES
from lunarbook.quality.screening import screen
from lunarbook.rain.months import to_months
from lunarbook.rain.records import Station, daily_rain


def judged(rain, **options):
    days = {"start": rain.index, "end": rain.index, "days_observed": rain.notna() * 1}
    return screen(Station("Hill", pd.DataFrame(days | {"rain_mm": rain})), **options)


def months_of(rain, **options):
    return to_months(judged(rain, **options).record, "gregorian", hindsight=True).set_index("start")


def chance(rain, seed=100):
    return np.random.default_rng(seed).random(len(rain))


def carried(rain, unread):
    next_reading = np.cumsum(~unread[::-1])[::-1]
    return rain.groupby(next_reading).transform("sum").round(2).mask(unread)


DAMAGE = {
    "One day in ten, at random": lambda rain: rain.mask(chance(rain) < 0.1),
    "Every dry day": lambda rain: rain.mask(rain == 0),
    "Half of the dry days": lambda rain: rain.mask((rain == 0) & (chance(rain) < 0.5)),
    "Amounts under 1 mm, but not zeros": lambda rain: rain.mask((rain > 0) & (rain < 1)),
    "Amounts under 1 mm, and zeros": lambda rain: rain.mask(rain < 1),
    "Sundays, carried to Monday": lambda rain: carried(rain, rain.index.day_of_week == 6),
    "Weekends, carried to Monday": lambda rain: carried(rain, rain.index.day_of_week >= 5),
    "One day in ten, carried to the next": lambda rain: carried(rain, chance(rain) < 0.1),
}


def bias(rain, damaged, **options):
    """Percent, over the months that keep a total."""
    totals = months_of(damaged, keep_suspects=True, **options)["rain_mm"].dropna()
    return 100 * (totals.sum() / rain.resample("MS").sum()[totals.index].sum() - 1)


@pytest.mark.parametrize("damage", DAMAGE)
def test_made_up_gaps_leave_the_total_unbiased(made_up_rain, damage):
    rain = made_up_rain(seed=1)
    damaged = DAMAGE[damage](rain)
    assert abs(bias(rain, damaged)) < 3
    months = months_of(damaged)
    assert months["rain_mm"].notna().mean() > 0.9
    assert months["days_observed"].sum() == damaged.count()
    assert months["observed_mm"].sum() == pytest.approx(damaged.sum())
    pd.testing.assert_series_equal(
        daily_rain(judged(damaged).record).dropna(),
        damaged.dropna(),
        check_names=False,
        check_freq=False,
    )


@pytest.mark.slow
def test_the_manuals_figures_for_real_gaps(real_data):
    records = {}
    for name in pd.read_csv(real_data / "stations/stations.csv")["id"]:
        rain = pd.read_csv(real_data / f"stations/{name}.csv", index_col=0, parse_dates=True)
        by_year = rain["rain_mm"].groupby(rain.index.year)
        whole = ((by_year.count() == by_year.size()) & (by_year.size() >= 365)).rolling(20).min()
        if (last := whole[whole == 1].index.max()) > 0:
            records[name] = rain.loc[str(last - 19) : str(last), "rain_mm"]
    desert = records.pop("eilat")

    def measure(rain, damage):
        try:
            return bias(rain, damage(rain))
        except LunarbookError:
            return np.nan

    rows = []
    for name, damage in DAMAGE.items():
        found = pd.Series([measure(rain, damage) for rain in records.values()])
        before = np.mean([prorated_bias(rain, damage(rain)) for rain in records.values()])
        eilat = measure(desert, damage)
        rows.append(
            f"| {name} | {before:+.0f}% | {found.mean():+z.1f}% | {found.abs().max():.1f}% | "
            f"{found.isna().sum()} | {'asks' if np.isnan(eilat) else f'{eilat:+z.1f}%'} |"
        )
        assert abs(found.mean()) < 1.5 and found.abs().max() < 3, rows[-1]
    manual = (RESOURCES / "book/manual/quality.md").read_text("utf-8")
    assert f"{len(records)} gauges" in manual and "\n".join(rows) in manual, "\n".join(rows)


def prorated_bias(rain, damaged):
    totals = (damaged.resample("MS").mean() * rain.resample("MS").size()).fillna(0)
    return 100 * (totals.sum() / rain.sum() - 1)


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
    assert abs(bias(rain, rain.mask(rain.index.day_of_week == 6))) < 3


def test_a_short_list_of_wet_days():
    days = ["01-05", "01-11", "03-20", "04-19", "11-03", "12-24"]
    rain = pd.Series([3, 12, 4.5, 1, 8, 2], pd.to_datetime([f"2020-{day}" for day in days]))
    assert months_of(rain)["rain_mm"].tolist()[:11] == [15, 0, 4.5, 1, 0, 0, 0, 0, 0, 0, 8]


def test_a_log_of_wet_days_gives_the_true_months_to_its_ends(made_up_rain):
    rain = made_up_rain(3)
    rain.iloc[:3] = rain.iloc[-3:] = 0
    truth = rain.resample("MS").sum()
    np.testing.assert_allclose(months_of(rain[rain > 0])["rain_mm"], truth)


def test_a_list_of_storms_is_no_log_of_wet_days(made_up_rain):
    rain = made_up_rain()
    assert months_of(rain[rain > 20])["rain_mm"].isna().all()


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
    rain = made_up_rain().where(lambda rain: chance(rain, 1) < 0.05, 0)
    damaged = rain.mask((rain == 0) & (chance(rain) < 0.1))
    with pytest.raises(LunarbookError, match=r"--dry-codes.*--missing-codes"):
        judged(damaged)
    assert not judged(damaged, declared=["blank"]).record["days_inferred"].any()


def test_a_log_of_wet_days_that_writes_a_few_zeros_is_asked_about(made_up_rain):
    rain = made_up_rain(8)
    with pytest.raises(LunarbookError, match="--dry-codes"):
        judged(rain.mask(rain == 0).mask(rain.between(0.1, 1), 0))


def test_the_notes_count_what_is_inferred(made_up_rain):
    rain = made_up_rain(3)
    (note,) = judged(rain.mask(rain == 0)).notes
    assert "taken as dry" in note and f"{(rain == 0).sum():,}." in note
