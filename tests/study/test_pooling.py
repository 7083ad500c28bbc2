import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.meta_analysis import combine_effects

from lunarbook.fair.verdict import skill_gap
from lunarbook.study.pooling import pool


def study_of(noises, true_gaps):
    years = pd.concat(
        {
            f"s{at}": pd.DataFrame({"a": 1.0, "b": 1.0, "c": 1 - gap + noise, "d": 1.0})
            for at, (noise, gap) in enumerate(zip(noises, true_gaps, strict=True))
        },
        names=["station", "year"],
    )
    gaps = years.groupby("station").apply(skill_gap).infer_objects()
    return gaps.reset_index(), years.reset_index()


def test_the_estimate_agrees_with_statsmodels():
    random = np.random.default_rng(0)
    gaps, years = study_of(random.normal(0, 0.1, (12, 15)), random.normal(0.1, 0.08, 12))
    theirs = combine_effects(
        gaps["gap"].to_numpy(), gaps["standard_error"].to_numpy() ** 2, method_re="dl"
    )
    ours = pool(gaps, years)
    assert ours["gap"] == pytest.approx(theirs.mean_effect_re)
    assert ours["standard_error"] == pytest.approx(theirs.sd_eff_w_re, rel=0.1)


def test_the_spread_of_equally_precise_stations_is_their_variance_less_their_noise():
    noise = np.random.default_rng(0).normal(0, 0.1, 15)
    gaps, years = study_of([noise - noise.mean()] * 3, [-0.1, 0.1, 0.3])
    expected = 0.04 - gaps["standard_error"][0] ** 2
    assert pool(gaps, years)[["gap", "spread"]].tolist() == pytest.approx([0.1, expected**0.5])


def test_twenty_gauges_under_one_cloud_count_as_one():
    noise = np.random.default_rng(0).normal(0, 0.1, (20, 15))
    alone = pool(*study_of(noise[:1], [0]))["standard_error"]
    together = pool(*study_of([noise[0]] * 20, [0] * 20))["standard_error"]
    assert together == pytest.approx(alone, rel=0.05)
    assert pool(*study_of(noise, [0] * 20))["standard_error"] < alone / 2.5
