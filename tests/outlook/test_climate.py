import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from lunarbook.outlook.regression import posterior_effects
from lunarbook.rain import climate
from lunarbook.rain.climate import HARMONICS, QUANTILES, Rain, fit_climate, waves


@given(st.floats(-8, 25), st.floats(0.5, 8))
def test_the_formulas_agree_with_scipy(centre, spread):
    rain, root = Rain(np.array([centre]), np.array([spread]), 10), stats.norm(centre, spread)
    top = max(centre, 0) + 10 * spread
    mean = root.expect(np.square, lb=0, ub=top)
    variance = root.expect(lambda z: z**4, lb=0, ub=top) - mean**2
    assert rain.mean()[0] == pytest.approx(10 + mean, abs=1e-5)
    assert rain.moments()[1][0] == pytest.approx(variance, rel=1e-5, abs=1e-4)
    assert rain.quantiles()[0] == pytest.approx(10 + root.ppf(QUANTILES).clip(min=0) ** 2)
    assert rain.chance_over(np.array([9, 10, 59]))[0] == pytest.approx([1, *root.sf([0, 7])])
    dry_scores = stats.truncnorm(-np.inf, -centre / spread)
    assert rain.anomalies(np.zeros(1))[0] == pytest.approx(dry_scores.mean())


@given(st.floats(-4, 30), st.floats(0.5, 8))
def test_moments_give_the_distribution_back(wetness, spread):
    rain = Rain(np.array([wetness * spread]), np.array([spread]))
    found = Rain.with_moments(*rain.moments())
    assert [*found.centre, *found.spread] == pytest.approx([wetness * spread, spread], abs=0.01)


def test_totals_and_parts_agree_with_sums_of_independent_draws(monkeypatch):
    monkeypatch.setattr(climate, "MONTHS_CORRELATION", 0)
    monkeypatch.setattr(climate, "SPELL_EXPONENT", 1)
    months, random = (
        Rain(np.array([[3.0, 8, 14]]), np.array([[4.0, 3, 3]])),
        np.random.default_rng(0),
    )
    sums = (random.normal(months.centre, months.spread, (50_000, 3)).clip(min=0) ** 2).sum(axis=1)
    assert months.total().quantiles()[0] == pytest.approx(np.quantile(sums, QUANTILES), rel=0.02)

    days = (random.random((20_000, 30)) < 0.5) * random.gamma(0.8, 15, (20_000, 30))
    month = Rain.with_moments(*(np.array([f(days.sum(axis=1))]) for f in (np.mean, np.var)))
    ten_days = np.quantile(days[:, :10].sum(axis=1), QUANTILES)
    assert month.part(np.array([1 / 3])).quantiles()[0] == pytest.approx(ten_days, abs=3)


@pytest.mark.parametrize("month_days", [30.436875, 29.530589])
def test_a_monsoon_with_a_dry_season_is_recovered(month_days):
    edges = np.arange(1201) * month_days
    angle = np.pi * (edges[1:] + edges[:-1]) / 365.2425
    truth = Rain(1 + 2 * np.cos(angle) + 0.6 * np.sin(3 * angle), np.exp(0.3 * np.cos(angle) - 0.4))
    rain = np.random.default_rng(0).normal(truth.centre, truth.spread).clip(min=0) ** 2
    rain[::7] = np.nan
    fit = fit_climate(rain, waves(edges, HARMONICS)).rain(waves(edges, HARMONICS))
    assert np.abs(fit.chance_over(np.zeros(1)) - truth.chance_over(np.zeros(1))).mean() < 0.02
    assert np.abs(fit.mean() - truth.mean()).mean() < 0.06 * truth.mean().mean()


def test_the_regression_is_ridges_weighed_by_their_likelihood():
    from sklearn.linear_model import Ridge

    random = np.random.default_rng(0)
    design = random.normal(size=(60, 3))
    target = design @ [0.3, 0, -0.1] + random.normal(size=60)
    sizes, means = np.array([[0.05] * 3, [0.4] * 3]), np.array([[0.2, 0.1, 0], [0, 0, 0]])
    ridges, evidence = [], []
    for size, mean in zip(sizes[:, 0], means, strict=True):
        ridge = Ridge(size**-2, fit_intercept=False).fit(design, target - design @ mean)
        ridges.append(mean + ridge.coef_)
        covariance = size**2 * design @ design.T + np.eye(60)
        evidence.append(stats.multivariate_normal(design @ mean, covariance).pdf(target))
    found = posterior_effects(design[None], target[None], np.ones((1, 60)), means[:, None], sizes)
    assert found[0] == pytest.approx(np.average(ridges, axis=0, weights=evidence))
