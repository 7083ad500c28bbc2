import numpy as np
import pandas as pd
import pytest
from scipy import stats

from lunarbook.forecasting.fold import QUANTILE_COLUMNS, QUANTILES
from lunarbook.outlook import verify
from lunarbook.outlook.scoring import covered, crps, skill, thirty_years
from lunarbook.outlook.verification import PastOutlooks, past_outlooks
from lunarbook.rain.months import to_months
from lunarbook.reading import read_station


def forecasts(centre, spread, actual):
    """Rows that all forecast the square of one normal variable."""
    quantiles = stats.norm(centre, spread).ppf(QUANTILES).clip(min=0) ** 2
    return pd.DataFrame({"actual_mm": actual} | dict(zip(QUANTILE_COLUMNS, quantiles, strict=True)))


def test_a_planted_signal_is_found_in_its_season_only(enso_record, made_up_indices):
    scores = verify(enso_record, made_up_indices).set_index(["lead", "season"])
    assert len(scores) == 12 * 5
    assert scores.loc[(1, "all"), "months"] == 180
    assert scores.loc[(1, "Sep-Nov"), ["skill_low", "tercile_skill_low"]].min() > 0.1
    assert abs(scores.loc[(1, "Dec-Feb"), "skill"]) < 0.08
    assert scores.loc[(12, "Sep-Nov"), "skill"] < 0.1


def test_noise_gives_no_skill_and_honest_intervals(made_up_record, made_up_indices):
    scores = verify(made_up_record, made_up_indices).query("season == 'all'")
    assert scores["skill"].between(-0.03, 0.02).all()
    assert scores["skill_30_years"].mean() > 0.02  # which is why smoothing is not called skill
    assert scores["coverage"].between(0.74, 0.87).all()


def test_copied_months_are_not_scored(made_up_record):
    record = made_up_record.assign(copied=made_up_record["start"].dt.year == 2005)
    assert verify(record, None)["months"][0] == verify(made_up_record, None)["months"][0] - 12


def test_three_months_together_are_the_sum_of_three_months(made_up_record):
    total = past_outlooks(
        made_up_record, to_months(made_up_record, "hijri"), None, together=3
    ).outlook.dropna()
    rain = made_up_record.set_index("start")["rain_mm"]
    sums = [rain[start:end].sum() for start, end in zip(total["start"], total["end"], strict=True)]
    assert total["actual_mm"].to_numpy() == pytest.approx(sums)
    assert (total["end"] - total["origin"]).dt.days.between(87, 90).all()
    assert 0.72 < covered(total).mean() < 0.9


def test_crps_is_near_the_integral_that_defines_it():
    amounts = np.arange(0.005, 1000, 0.01)
    integral = ((stats.norm(10, 3).cdf(np.sqrt(amounts)) - (amounts > 160)) ** 2).sum() * 0.01
    found = crps(forecasts(10, 3, [160, np.nan]))
    assert found[0] * 19 / 20 == pytest.approx(integral, rel=0.01)  # 19 levels stand for 20 steps
    assert np.isnan(found[1])


def test_rps_agrees_with_scoringrules():
    from scoringrules import rps_score

    past = PastOutlooks(forecasts(15, 5, [50, 200, 700]), forecasts(9, 5, [50, 200, 700]))
    bounds = np.array([100, 300, 500])
    for found, centre in zip(past.rps(bounds), (15, 9), strict=True):
        chances = np.diff(stats.norm(centre, 5).cdf(np.sqrt(bounds)), prepend=0, append=1)
        assert found == pytest.approx(rps_score(np.array([1, 2, 4]), np.tile(chances, (3, 1))))


@pytest.mark.parametrize("centre", [-3, -0.5, 0.4, 5])
def test_a_true_forecast_covers_80_percent_however_dry(centre):
    actual = np.random.default_rng(0).normal(centre, 1, 20_000).clip(min=0) ** 2
    assert covered(forecasts(centre, 1, actual)).mean() == pytest.approx(0.8, abs=0.025)


def test_reliability_counts_how_often_each_event_came():
    starts = pd.date_range("2001-01-01", periods=100, freq="MS")
    dates = {"start": starts, "end": starts, "lead": 1}
    actual = np.tile([1, 100, 100, 400, 400], 20)  # a fifth below normal, and two fifths above
    past = PastOutlooks(forecasts(12, 2, actual).assign(**dates), forecasts(10, 2, actual))
    found = past.reliability().query("season == 'all'").set_index("event")
    lower, upper = stats.norm(10, 2).ppf([1 / 3, 2 / 3])
    given = {
        "Below normal": stats.norm(12, 2).cdf(lower),
        "Above normal": stats.norm(12, 2).sf(upper),
    }
    assert found["chance"].to_dict() == pytest.approx(given)
    assert found["came"].to_dict() == pytest.approx({"Below normal": 0.2, "Above normal": 0.4})


def test_the_interval_agrees_with_scipys_bootstrap_of_years():
    reference, noise = np.random.default_rng(0).gamma(4, size=(2, 30))
    score = 0.6 * reference + 0.3 * noise
    found = skill("s", score.repeat(3), reference.repeat(3), np.arange(30).repeat(3))
    theirs = stats.bootstrap(
        (score, reference),
        lambda a, b: 1 - a.sum() / b.sum(),
        paired=True,
        method="percentile",
        rng=0,
    )
    assert found["s"] == pytest.approx(1 - score.sum() / reference.sum())
    assert [found["s_low"], found["s_high"]] == pytest.approx(theirs.confidence_interval, abs=0.01)
    assert np.isnan(skill("s", score, reference, np.arange(30) % 4)["s_low"])


def test_the_thirty_year_reference_matches_the_published_anchor(real_data):
    record = read_station(real_data / "stations/san_juan.csv").record
    months = to_months(record, "gregorian")
    rows = past_outlooks(record, months, None).outlook
    rows = rows[rows["lead"] == 1].dropna()
    anchors = pd.read_csv(real_data / "stations/skill_anchors.csv", index_col=["station", "lead"])
    found = crps(thirty_years(rows, months)).mean()
    assert found == pytest.approx(anchors.loc[("san_juan", 3), "climatology_crps"], abs=0.005)
