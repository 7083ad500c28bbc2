import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from lunarbook.forecasting.fold import QUANTILES
from lunarbook.outlook.distribution import HARMONICS, Rain, fit_climate
from lunarbook.rain.seasons import waves


@given(st.floats(-8, 25), st.floats(0.5, 8))
def test_the_formulas_agree_with_scipy(centre, spread):
    rain, root = Rain(np.array([centre]), np.array([spread])), stats.norm(centre, spread)
    top = max(centre, 0) + 10 * spread
    assert rain.mean()[0] == pytest.approx(root.expect(np.square, lb=0, ub=top), abs=1e-5)
    assert rain.quantiles()[0] == pytest.approx(root.ppf(QUANTILES).clip(min=0) ** 2)
    assert rain.chance_over(np.array([0, 49]))[0] == pytest.approx(root.sf([0, 7]))
    dry_scores = stats.truncnorm(-np.inf, -centre / spread)
    assert rain.anomalies(np.zeros(1))[0] == pytest.approx(dry_scores.mean())


@given(st.floats(-4, 6), st.floats(0.5, 8))
def test_quantiles_give_the_chances_back(score, spread):
    rain, amounts = Rain(np.array([score * spread]), np.array([spread])), np.array([0, 1, 30, 400])
    found = Rain.from_quantiles(rain.quantiles()).chance_over(amounts)
    tolerance = 1e-9 if rain.quantiles()[0, -2] > 0 else 0.05
    assert found == pytest.approx(rain.chance_over(amounts), abs=tolerance)


@pytest.mark.parametrize("month_days", [30.436875, 29.530589])
def test_a_monsoon_with_a_dry_season_is_recovered(month_days):
    edges = np.arange(1300) * month_days
    angle = np.pi * (edges[1:] + edges[:-1]) / 365.2425
    truth = Rain(1 + 2 * np.cos(angle) + 0.6 * np.sin(3 * angle), np.exp(0.3 * np.cos(angle) - 0.4))
    rain = np.random.default_rng(0).normal(truth.centre, truth.spread).clip(min=0)[:1200] ** 2
    rain[::7] = np.nan
    fit = fit_climate(rain, waves(edges, HARMONICS))
    assert np.abs(fit.chance_over(np.zeros(1)) - truth.chance_over(np.zeros(1))).mean() < 0.02
    assert np.abs(fit.mean() - truth.mean()).mean() < 0.06 * truth.mean().mean()
