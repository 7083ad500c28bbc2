import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lunarbook.study.gauge_losses import Case
from lunarbook.study.pooling import Pool, pooled_tables, smallest_found


def losses_of(yearly_gaps):
    """Gauges whose gap in each year is given; NaN is a year without a test."""
    return {
        str(at): pd.DataFrame({"a": 1.0, "b": 1.0, "c": 1 - gaps, "d": 1.0}).dropna()
        for at, gaps in enumerate(np.asarray(yearly_gaps))
    }


def pool_of(yearly_gaps, regions=None):
    losses = losses_of(yearly_gaps)
    return Pool(losses, pd.Series(regions or list(losses), list(losses)))


def of_all(pool):
    return pool.of(np.ones(len(pool.stations), bool))


def test_one_gauge_gets_students_interval():
    from scipy.stats import ttest_1samp

    gaps = np.random.default_rng(0).normal(0.1, 0.2, 15)
    result, test = of_all(pool_of([gaps])), ttest_1samp(gaps, 0)
    assert [result["low"], result["high"]] == pytest.approx(test.confidence_interval())
    assert result["p_value"] == pytest.approx(test.pvalue)


def test_regions_that_differ_get_students_interval_over_regions():
    from scipy.stats import ttest_1samp

    gaps = np.linspace(-0.1, 0.3, 8)
    result = of_all(pool_of(np.tile(gaps[:, None], 20)))
    expected = ttest_1samp(gaps, 0).confidence_interval()
    assert [result["low"], result["high"]] == pytest.approx(expected)


def test_twenty_gauges_under_one_cloud_count_as_one():
    noise = np.random.default_rng(0).normal(0, 0.1, (20, 15))
    alone = of_all(pool_of(noise[:1]))["standard_error"]
    assert of_all(pool_of([noise[0]] * 20))["standard_error"] == pytest.approx(alone)
    assert of_all(pool_of(noise))["standard_error"] < alone / 2.5


def test_a_region_weighs_by_its_years_and_not_by_its_gauges():
    gaps = np.zeros((5, 60))
    gaps[4, 10:] = np.nan
    pool = pool_of(gaps, ["crowded"] * 3 + ["lone", "young"])
    assert 70 * pool.weights(np.ones(5, bool)) == pytest.approx([10, 10, 10, 30, 10])


def test_the_interval_covers_when_regions_and_years_share_their_weather():
    random, covered = np.random.default_rng(0), []
    regions = np.repeat(np.arange(6), [1, 1, 1, 2, 2, 5])
    for _ in range(100):
        shared = random.normal(size=20) + random.normal(size=(6, 20))[regions]
        result = of_all(pool_of(0.1 * (shared + random.normal(size=(12, 20))), list(regions)))
        covered.append(result["low"] < 0 < result["high"])
    assert 0.9 <= np.mean(covered) < 1


@given(st.integers(0, 99), st.integers(1, 8))
def test_swapping_the_calendars_mirrors_the_result(seed, gauges):
    gaps = np.random.default_rng(seed).normal(0, 0.1, (gauges, 12))
    one, mirror = of_all(pool_of(gaps)), of_all(pool_of(-gaps))
    assert [one["gap"], one["low"]] == pytest.approx([-mirror["gap"], -mirror["high"]])


def test_a_gauge_without_rain_is_left_out():
    wet = pd.DataFrame(np.random.default_rng(0).random((9, 4)))
    pool = Pool({"dry": 0 * wet, "wet": wet}, pd.Series("x", ["dry", "wet"]))
    assert list(pool.stations) == ["wet"]


@pytest.mark.parametrize(
    ("real_gap", "lows", "expected"),
    [
        (0, [-1, 1, 2], 10),
        (0, [1, -1, 2], 20),  # by luck alone at 5%
        (3, [2, 2, 4], 20),  # a real gap is not the planted one
        (0, [-1, -1, -1], np.nan),
    ],
)
def test_the_smallest_effect_found(real_gap, lows, expected):
    controls = pd.DataFrame({"planted": [0, 5, 10, 20], "gap": real_gap, "low": [-9, *lows]})
    assert smallest_found(controls) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("real_gap", "gain_per_percent", "verdict", "finds"),
    [(0, 0.01, "equivalent", 5), (0, 0, "equivalent", 0), (0.02, 0, "slightly better", 0)],
)
def test_a_verdict_stands_beside_what_the_learner_finds(real_gap, gain_per_percent, verdict, finds):
    noise = np.tile([-0.01, 0.01], (2, 10))
    losses = {
        Case("ridge", planted=percent): losses_of(real_gap + gain_per_percent * percent + noise)
        for percent in (0, 5, 10, 20)
    }
    places = {"region": ["Indonesia", "Alps"], "country": ["INDONESIA", None], "lat": [-6, 46]}
    pooled = pooled_tables(losses, pd.DataFrame(places, ["0", "1"]))["pooled"].set_index("group")
    assert set(pooled["verdict"]) == {verdict} and set(pooled["finds"].fillna(0)) == {finds}
    halves = dict.fromkeys(["tropics", "Indonesia", "Alps", "Indonesia (region)"], 0.5)
    assert pooled["weight"].to_dict() == {"all": 1} | halves
