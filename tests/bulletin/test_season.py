import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lunarbook.outlook.bulletin.season import days_without_rain, season_starts, spi, spi_until
from lunarbook.outlook.bulletin.writing import spi_class
from lunarbook.rain.months import to_months
from lunarbook.rain.records import daily_record


def days(amounts):
    return daily_record(
        pd.Series(amounts, pd.date_range("2020-01-01", periods=len(amounts)), float)
    )


@pytest.mark.parametrize(
    ("count", "kind"),
    {
        **{0: "raining", 1: "very_short", 5: "very_short", 6: "short", 10: "short", 11: "medium"},
        **{20: "medium", 21: "long", 30: "long", 31: "very_long", 60: "very_long"},
        61: "extremely_long",
    }.items(),
)
def test_days_under_1_mm_get_bmkgs_class(count, kind):
    found = days_without_rain(days([0, 1] + [0.9] * count))
    assert list(found.values()) == [count, False, kind]


@given(st.lists(st.sampled_from([0, 0, 0.5, 1, 20, None]), max_size=12))
def test_the_count_stops_at_rain_and_is_only_a_least_at_an_unread_day(amounts):
    backwards = [0, *amounts, 5]
    stop = next(at for at, mm in enumerate(backwards) if mm is None or mm >= 1)
    found = days_without_rain(days(backwards[::-1]))
    assert found["days_without_rain"] == stop
    assert found["days_without_rain_at_least"] == (backwards[stop] is None)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # theirs, of months that are always dry
def test_the_spi_agrees_with_climate_indices(made_up_rain):
    from climate_indices import compute, indices

    def theirs(monthly, scale):
        gamma, months = indices.Distribution.gamma, compute.Periodicity.monthly
        return indices.spi(monthly, scale, gamma, 1990, 1990, 2019, months)

    rain = made_up_rain(years=30)
    totals, record = rain.resample("MS").sum().to_numpy(), daily_record(rain)
    for month in (2, 8):
        found = spi_until(record, to_months(record, "gregorian")[: month - 12])
        for scale in (1, 3, 6, 12):
            assert found[f"spi_{scale}"] == pytest.approx(
                theirs(totals, scale)[month - 13], abs=0.01
            )
    arid = (totals - 250).clip(min=0).reshape(-1, 12)
    arid[-1, 0] = 30
    assert 0.1 < (arid[:, 0] == 0).mean() < 0.9
    assert spi(arid[:, 0]) == pytest.approx(theirs(arid.ravel(), 1)[-12], abs=0.02)


def test_an_spi_needs_years_and_rain_and_never_calls_no_rain_wet():
    assert np.isnan(spi(np.arange(1.0, 8)))
    assert np.isnan(spi(np.zeros(30)))
    assert spi(np.append([3.0, 5, 9, 20], np.zeros(26))) < 0
    classes = [spi_class(value) for value in (-2, -1.5, -1, -0.99, 1, 1.99)]
    assert classes == ["very_dry", "dry", "rather_dry", "near_normal", "rather_wet", "wet"]


@pytest.fixture
def monsoon():
    """Dry from May I, and wet from November I, but from October II in two years."""
    dates = pd.date_range("2010-01-01", "2021-12-31")
    rain = pd.Series(np.where(dates.month.isin(range(5, 11)), 1.0, 9.0), dates)
    for year in (2012, 2015):
        rain[f"{year}-10-11" : f"{year}-10-31"] = 9
    return rain


def wet_season(rain, until):
    found = season_starts(daily_record(rain[:until]))
    start, late = found.get("wet_season_start"), found["wet_season_dasarian_late"]
    return found["wet_season"], start and f"{start:%Y-%m-%d}", None if np.isnan(late) else late


def test_the_usual_start_has_its_spread(monsoon):
    found = season_starts(daily_record(monsoon[:"2020-09-01"]))
    dates = {key: f"{day:%Y-%m-%d}" for key, day in found.items() if isinstance(day, pd.Timestamp)}
    assert [dates[f"wet_season_usual{end}"] for end in ("_from", "", "_to")] == [
        *("2020-10-11", "2020-11-01", "2020-11-01")
    ]
    assert (found["wet_season"], dates["dry_season_start"]) == ("not_yet", "2020-05-01")


def test_a_late_start_is_known_only_when_its_third_dasarian_has_ended(monsoon):
    monsoon["2020-11-01":"2020-11-30"] = 1
    monsoon["2020-10-01":"2020-10-20"] = 9  # two wet dasarian are no start
    assert wet_season(monsoon, "2020-11-20") == ("not_yet", None, 2)
    assert wet_season(monsoon, "2020-12-30") == ("not_yet", None, 3)
    assert wet_season(monsoon, "2020-12-31") == ("started", "2020-12-01", 3)
    assert wet_season(monsoon, "2021-05-05") == ("started", "2020-12-01", 3)


def test_exactly_50_mm_starts_an_early_season_that_a_later_break_does_not_move(monsoon):
    monsoon["2020-09-01":"2020-10-31"] = 5
    monsoon["2021-01-01":"2021-01-31"] = 0
    assert wet_season(monsoon, "2021-03-31") == ("started", "2020-09-01", -6)


def test_a_year_with_no_dry_season_has_no_start_of_the_wet_one(monsoon):
    monsoon["2020"] = 9
    assert wet_season(monsoon, "2020-12-31") == ("unbroken", None, None)


def test_only_a_gap_that_could_move_the_start_hides_it(monsoon):
    harmless, telling = (pd.date_range(day, periods=10) for day in ("2020-07-01", "2020-11-01"))
    assert wet_season(monsoon.drop(harmless), "2020-12-31") == ("started", "2020-11-01", 0)
    assert wet_season(monsoon.drop(telling), "2020-12-31") == ("gaps", None, None)


def test_a_climate_with_one_season_and_a_short_record_say_so(monsoon):
    cases = {"always_wet": monsoon + 5, "never_wet": monsoon / 3, "too_short": monsoon["2019":]}
    for state, rain in cases.items():
        assert set(season_starts(daily_record(rain)).values()) == {state}


def test_a_start_that_may_yet_be_withdrawn_is_provisional(monsoon):
    monsoon["2020-07-01":"2020-07-31"] = 9
    assert wet_season(monsoon, "2020-08-01") == ("provisional", "2020-07-01", -12)
    assert wet_season(monsoon, "2020-09-01") == ("not_yet", None, None)
