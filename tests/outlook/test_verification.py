import numpy as np
import pandas as pd
import pytest
from scipy import stats

from lunarbook.outlook.verification import (
    PastOutlooks,
    covered,
    crps,
    past_outlooks,
    rps,
    skill,
    thirty_years,
    verify,
)
from lunarbook.rain.climate import Rain
from lunarbook.rain.months import to_months
from lunarbook.reading import read_station


def alike(centre, spread, count):
    """Forecasts that are all the square of one normal variable."""
    return Rain(np.full(count, float(centre)), np.full(count, float(spread)))


def test_a_planted_signal_is_found_in_its_season_only(enso_record, made_up_indices):
    scores = verify(enso_record, made_up_indices).set_index(["lead", "season"])
    assert len(scores) == 12 * 5
    assert scores.loc[(1, "all"), "months"] == 180
    assert scores.loc[(1, "Sep-Nov"), ["skill_low", "tercile_skill_low"]].min() > 0.1
    assert scores.loc[(1, "Dec-Feb"), "skill"] < 0.02
    assert scores.loc[(12, "Sep-Nov"), "skill"] < scores.loc[(1, "Sep-Nov"), "skill"] / 2


def test_noise_gives_no_skill_and_honest_intervals(made_up_record, made_up_indices):
    scores = verify(made_up_record, made_up_indices).query("season == 'all'")
    assert scores["skill"].between(-0.03, 0.02).all()
    assert scores["skill_30_years"].mean() > 0.02  # which is why smoothing is not called skill
    assert scores["coverage"].between(0.74, 0.87).all()


def test_suspect_months_are_not_scored(made_up_record):
    record = made_up_record.assign(suspect=made_up_record["start"].dt.year == 2005, known_after=99)
    assert verify(record, None)["months"][0] == verify(made_up_record, None)["months"][0] - 12


def test_three_months_together_are_the_sum_of_three_months(made_up_record):
    total = past_outlooks(made_up_record, "hijri", leads=3).next_three()
    rows, rain = total.rows.dropna()[:-1], made_up_record.set_index("start")["rain_mm"]
    sums = [rain[start:end].sum() for start, end in zip(rows["start"], rows["end"], strict=True)]
    assert rows["actual_mm"].to_numpy() == pytest.approx(sums)
    assert 0.72 < np.nanmean(covered(total.outlook, total.actual)) < 0.9


@pytest.mark.parametrize("day", [10, 25])
def test_ranges_from_mid_month_narrow_and_still_cover(made_up_record, day):
    def first_row(issued):
        record = made_up_record[made_up_record["end"] <= issued]
        return past_outlooks(record, "gregorian", None, issued, 1).scores().loc[0]

    early, late = (first_row(pd.Timestamp(2009, 12, each)) for each in (1, day))
    assert late["crps_mm"] / early["crps_mm"] == pytest.approx(np.sqrt((31 - day) / 30), abs=0.1)
    assert 0.7 < late["coverage"] < 0.9  # three standard errors of 180 months


def test_crps_is_near_the_integral_that_defines_it():
    amounts = np.arange(0.005, 1000, 0.01)
    integral = ((stats.norm(10, 3).cdf(np.sqrt(amounts)) - (amounts > 160)) ** 2).sum() * 0.01
    found = crps(alike(10, 3, 2).quantiles(), np.array([160, np.nan]))
    assert found[0] * 19 / 20 == pytest.approx(integral, rel=0.01)  # 19 levels stand for 20 steps
    assert np.isnan(found[1])


def test_rps_agrees_with_scoringrules():
    from scoringrules import rps_score

    bounds = np.array([100, 300, 500])
    chances = np.diff(stats.norm(15, 5).cdf(np.sqrt(bounds)), prepend=0, append=1)
    found = rps(alike(15, 5, 3), np.array([50, 200, 700]), bounds)
    assert found == pytest.approx(rps_score(np.array([1, 2, 4]), np.tile(chances, (3, 1))))


@pytest.mark.parametrize("centre", [-3, -0.5, 0.4, 5])
def test_a_true_forecast_covers_80_percent_however_dry(centre):
    actual = np.random.default_rng(0).normal(centre, 1, 20_000).clip(min=0) ** 2
    assert covered(alike(centre, 1, 20_000), actual).mean() == pytest.approx(0.8, abs=0.01)


def test_events_have_their_chance_and_whether_they_came(run_cells):
    actual = np.tile([1.0, 100, 100, 400, 400], 20)  # a fifth below normal, and two fifths above
    rows = pd.DataFrame({"actual_mm": actual, "start": range(100), "year": np.arange(100) // 12})
    past = PastOutlooks(rows, alike(12, 2, 100), *[alike(10, 2, 100)] * 2, None, None)
    cases = pd.concat(run_cells("outlook", ["events"], np=np).events(past))
    above, below = cases.groupby("event")[["chance", "came"]].mean().itertuples()
    lower, upper = stats.norm(10, 2).ppf([1 / 3, 2 / 3])
    assert (below.chance, below.came) == pytest.approx((stats.norm(12, 2).cdf(lower), 0.2))
    assert (above.chance, above.came) == pytest.approx((stats.norm(12, 2).sf(upper), 0.4))


def test_the_interval_resamples_whole_years():
    reference, noise = np.random.default_rng(0).gamma(4, size=(2, 30))
    score = 0.6 * reference + 0.3 * noise
    found = skill("s", score.repeat(3), reference.repeat(3), np.arange(30).repeat(3))
    theirs = stats.bootstrap(
        (score, reference), lambda a, b: 1 - a.sum() / b.sum(), paired=True, rng=0
    )
    assert found["s"] == pytest.approx(1 - score.sum() / reference.sum())
    reach = stats.t(29).ppf(0.975) * theirs.standard_error
    assert found["s_high"] - found["s"] == pytest.approx(reach, rel=0.06)
    assert np.isnan(skill("s", score, reference, np.arange(30) % 4)["s_low"])


def test_the_thirty_year_reference_matches_the_published_anchor(real_data):
    record = read_station(real_data / "stations/san_juan.csv", keep_suspects=True).record
    months = to_months(record, "gregorian")
    rows = past_outlooks(record, "gregorian", leads=1).rows.dropna()
    anchors = pd.read_csv(real_data / "stations/skill_anchors.csv", index_col=["station", "lead"])
    found = crps(thirty_years(rows, months), rows["actual_mm"].to_numpy()).mean()
    assert found == pytest.approx(anchors.loc[("san_juan", 3), "climatology_crps"], abs=0.005)
