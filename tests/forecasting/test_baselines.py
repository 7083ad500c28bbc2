import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from sklearn.linear_model import BayesianRidge, Ridge
from statsmodels.tsa.statespace.sarimax import SARIMAX

from lunarbook import convert
from lunarbook.forecasting import baselines
from lunarbook.forecasting.fold import Fold
from lunarbook.forecasting.ridge import PENALTIES, ridge, ridge_weights
from lunarbook.rain.calendars import YEAR_DAYS, calendar_months, edges_of


def seasonal(calendar, trained=400, leads=24):
    """A fold whose rain is an exact annual cycle, and the truth for its targets."""
    edges = edges_of(calendar_months(calendar, pd.Timestamp("1970"), pd.Timestamp("2010")))
    days = np.arange(edges[0], edges[-1]) + 0.5
    daily = 6 + 4 * np.cos(2 * np.pi * days / YEAR_DAYS) + np.sin(4 * np.pi * days / YEAR_DAYS)
    rate = np.add.reduceat(daily, edges[:-1] - edges[0]) / np.diff(edges)
    fold = Fold(rate[: trained + 20], edges[: trained + 21 + leads], trained, leads)
    return fold, rate[fold.targets]


@pytest.mark.parametrize("calendar", ["gregorian", "hijri", "fixed-28", "dekad"])
def test_baselines_by_date_follow_the_sun_in_any_calendar(calendar):
    fold, truth = seasonal(calendar)
    np.testing.assert_allclose(baselines.harmonic(fold), truth, atol=0.01)
    assert np.abs(baselines.seasonal_naive(fold) - truth).mean() < 0.7


def test_the_climatology_keeps_a_monsoons_dry_season_dry(real_data):
    """Plain harmonics ring after a sharp wet season: they gave Kupang's July 21 mm, not 7."""
    months = convert(real_data / "stations" / "kupang.csv", "gregorian")
    rate = (months["rain_mm"] / months["days"]).to_numpy()
    normal = baselines.normals(Fold(rate, edges_of(months), len(rate), 0)) * months["days"]
    by_month = months.assign(normal=normal).groupby(months["start"].dt.month)
    dry = by_month[["rain_mm", "normal"]].mean().loc[5:10]
    np.testing.assert_allclose(dry["normal"], dry["rain_mm"], atol=3)


def test_month_names_work_only_in_a_solar_calendar():
    errors = {}
    for calendar in ("gregorian", "dekad", "hijri"):
        fold, truth = seasonal(calendar)
        errors[calendar] = np.abs(baselines.climatology(fold) - truth).mean()
    assert max(errors["gregorian"], errors["dekad"]) < 0.05 < 2 < errors["hijri"]


def test_arima_finds_planted_persistence():
    fold, normal = seasonal("gregorian")
    anomaly = lfilter([0.3], [1, -0.7], np.random.default_rng(0).normal(size=len(fold.rate)))
    noisy = Fold(fold.rate + anomaly, fold.edges, fold.trained, fold.leads)
    best = normal + np.outer(anomaly[fold.origins], 0.7 ** np.arange(1, 25))
    assert np.abs(baselines.arima(noisy) - best).mean() < 0.08
    assert np.corrcoef((baselines.arima(noisy) - normal)[:, 0], anomaly[fold.origins])[0, 1] > 0.9


@pytest.mark.parametrize("orders", [{}, {"p": 0, "d": 1, "q": 1, "P": 1, "D": 0, "Q": 0}])
def test_sarima_forecasts_from_each_origin_as_statsmodels_does(orders):
    fold, _ = seasonal("gregorian", trained=90, leads=14)
    rate = fold.rate + np.random.default_rng(0).normal(0, 0.5, len(fold.rate))
    rate[[40, 95]] = np.nan
    ours = baselines.sarima(replace(fold, rate=rate), **orders)
    level = np.nanmean(rate[:90])
    p, d, q, *season = ({"p": 1, "d": 0, "q": 0, "P": 0, "D": 1, "Q": 1} | orders).values()
    model = SARIMAX(rate[:90] - level, order=(p, d, q), seasonal_order=(*season, 12))
    with warnings.catch_warnings(action="ignore"):
        fitted = model.fit(disp=False)
    for row in (0, 6, 20):
        theirs = fitted.apply(rate[: 90 + row] - level).forecast(14)
        np.testing.assert_allclose(ours[row], level + theirs, atol=1e-5)


def test_ets_follows_a_lasting_shift():
    fold, normal = seasonal("gregorian")
    shift = 2.0 * (np.arange(len(fold.rate)) > 300)
    forecasts = baselines.ets(Fold(fold.rate + shift, fold.edges, fold.trained, fold.leads))
    np.testing.assert_allclose(forecasts, normal + 2, atol=0.1)


@pytest.mark.parametrize("model", [*baselines.BASELINES.values(), baselines.sarima, ridge])
def test_a_desert_with_gaps_is_forecast_dry(model):
    fold, _ = seasonal("hijri")
    rate = np.where(np.arange(len(fold.rate)) % 7 == 0, np.nan, 0)
    assert not model(Fold(rate, fold.edges, fold.trained, fold.leads)).any()


def test_ridge_agrees_with_scikit_learn_on_the_weights_and_the_penalty():
    random = np.random.default_rng(0)
    x = random.normal(size=(300, 36))
    y = x @ random.normal(0, 0.1, 36) + random.normal(size=300)
    theirs = BayesianRidge(fit_intercept=False).fit(x, y)
    nearest = PENALTIES[np.abs(np.log(PENALTIES * theirs.alpha_ / theirs.lambda_)).argmin()]
    expected = Ridge(nearest, fit_intercept=False).fit(x, y).coef_
    np.testing.assert_allclose(ridge_weights(x, y), expected)


def test_ridge_finds_a_planted_echo_at_every_lead_and_nothing_in_noise():
    fold, _ = seasonal("gregorian")
    noise = np.random.default_rng(0).normal(0, 0.3, len(fold.rate))
    echo = lfilter([1], [1, *[0] * 29, -0.8], noise)  # of 30 months before
    folds = [replace(fold, rate=fold.rate + anomaly) for anomaly in (echo, noise)]
    found, invented = (ridge(one) - baselines.harmonic(one) for one in folds)
    best = 0.8 * echo[fold.targets - 30]
    assert min(np.corrcoef(found[:, lead], best[:, lead])[0, 1] for lead in range(24)) > 0.7
    assert invented.std() < 0.2 * noise.std()
