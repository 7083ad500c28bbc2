import numpy as np
import pandas as pd
import pytest

from lunarbook.fair.verdict import in_words, judge, skill_gap


def years_of(random, hijri_ratio, count=15):
    """Yearly squared errors, where the true gap in skill is 1 - hijri_ratio."""
    reference = random.normal(size=(2, count, 12))
    model = 0.9 * reference + np.sqrt(0.19) * random.normal(size=reference.shape)
    (solar, lunar), (solar_reference, lunar_reference) = (model**2).sum(2), (reference**2).sum(2)
    return pd.DataFrame(np.c_[solar, solar_reference, hijri_ratio * lunar, lunar_reference])


@pytest.mark.parametrize(
    ("gap", "error", "verdict"),
    [
        (0.10, 0.02, "better"),
        (-0.10, 0.02, "worse"),
        (0.02, 0.005, "slightly better"),
        (-0.02, 0.005, "slightly worse"),
        (0.005, 0.01, "equivalent"),
        (0.02, 0.05, "too little data to tell"),
    ],
)
def test_each_verdict(gap, error, verdict):
    result = judge(gap, error, 14)
    assert result["verdict"] == verdict
    assert result["high"] == pytest.approx(gap + 2.145 * error, abs=1e-4)  # from a table of t


def test_the_interval_covers_a_planted_gap_19_times_in_20():
    random = np.random.default_rng(0)
    results = pd.DataFrame(skill_gap(years_of(random, 0.7)) for _ in range(400))
    assert 0.92 < ((results["low"] < 0.3) & (results["high"] > 0.3)).mean() < 0.98
    assert (results["verdict"] == "better").mean() > 0.8


def test_a_few_years_give_no_interval():
    result = skill_gap(years_of(np.random.default_rng(0), 0.1, count=4))
    assert result["verdict"] == "too little data to tell"
    assert "needs 5 test years" in in_words(result)


def test_a_small_difference_is_reported_under_the_challengers_name():
    words = in_words(pd.Series(judge(0.02, 0.005, 14)), "hijri-indonesia")
    assert "Indonesian Hijri months forecast better" in words
    assert "too little to matter" in words
