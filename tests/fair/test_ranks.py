import numpy as np
import pandas as pd
import pytest
from scipy.stats import kstest

from lunarbook.errors import TooShortError
from lunarbook.fair import ranks
from lunarbook.rain.crescent import LUNATION_DAYS

DAYS = np.arange(25 * 365)
SEASON = 1 + 0.7 * np.cos(2 * np.pi * DAYS / 365.2425)


def rank_of(calendar, seed, effect="none", percent=0):
    """Each learner's rank in three regions of made-up rain, which knows nothing of the Moon."""
    rain = SEASON * np.random.default_rng(seed).gamma(0.3, 1 / 0.3, (3, len(DAYS)))
    means = np.stack([rain, np.broadcast_to(SEASON, rain.shape)])
    scanned = ranks.scan(DAYS, means, calendar, effect, percent, whole=False)
    return {model: ranks._rank_of_first(scanned, model) for model in ranks.LEARNERS}


def test_p_values_are_uniform_where_the_calendar_means_nothing():
    calendars = ["hijri", "fixed-29", "fixed-30", "hijri+9"] * 12
    found = [rank_of(calendar, seed) for seed, calendar in enumerate(calendars)]
    for model in ranks.LEARNERS:
        rows = pd.DataFrame(one[model] for one in found)
        assert rows["calendars"].min() > 200
        assert kstest(rows["p_value"], "uniform").pvalue > 0.05
        assert (rows["p_value"] <= 0.05).sum() <= 6


@pytest.mark.parametrize(
    ("model", "effect", "percent"),
    [
        ("month-effects", "worldwide", 15),
        ("month-effects", "regional", 15),
        ("month-effects", "ramadan", 50),
        ("past-anomalies", "worldwide", 30),
    ],
)
def test_a_planted_effect_is_found(model, effect, percent):
    assert rank_of("hijri", 0, effect, percent)[model]["p_value"] < 0.03


def test_a_sloping_baseline_does_not_move_a_rank():
    days = np.linspace(28, 31, 600)
    noise = np.random.default_rng(0).normal(size=600)
    level, sloping = (
        ranks.rank_among_neighbours(
            pd.DataFrame({"days": days, "skill": noise + k * days}), 29, 1 + k * 29
        )
        for k in (0, 100)
    )
    assert level == sloping and level["p_value"] == pytest.approx(0.16, abs=0.05)


@pytest.mark.parametrize("own_days", [29.2, LUNATION_DAYS, 30])
def test_no_neighbour_keeps_step_with_the_moon(own_days):
    days = own_days * (1 + ranks.SCANNED)
    near = days[ranks.neighbours(days, own_days)]
    months_slipped_in_a_century = abs(36524 / near - 36524 / LUNATION_DAYS)
    assert len(near) >= 200 and months_slipped_in_a_century.min() > 0.98


@pytest.mark.parametrize("learner", ranks.LEARNERS.values())
def test_a_learner_sees_no_later_rain(learner):
    excess = np.random.default_rng(0).normal(size=(2, 10, 12))
    flooded = excess.copy()
    flooded.reshape(2, -1)[:, 77:] = 9
    before, after = (learner(x, np.ones_like(x)).reshape(2, -1) for x in (excess, flooded))
    assert before[:, :78] == pytest.approx(after[:, :78])
    assert before[:, 78:] != pytest.approx(after[:, 78:])


def test_the_normal_is_the_season_of_earlier_years():
    rain = pd.Series(SEASON, pd.to_datetime(DAYS, unit="D"))
    rain["1990":] *= 3
    days = ranks.daily_normals(rain)
    ratio = (days["rain"] / days["normal"]).set_axis(pd.to_datetime(days.index, unit="D"))
    assert ratio.index[0] == pd.Timestamp("1973-01-01")
    assert ratio["1985":"1989"].to_numpy() == pytest.approx(1, rel=0.03)
    assert ratio["1990"].to_numpy() == pytest.approx(3, rel=0.03)
    with pytest.raises(TooShortError, match="8 years"):
        ranks.daily_normals(rain[:2000])
