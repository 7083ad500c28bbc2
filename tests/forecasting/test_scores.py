import numpy as np
import pandas as pd
import pytest
from dieboldmariano import dm_test
from scipy.stats import chi2
from sklearn.metrics import r2_score

from lunarbook.forecasting.backtesting import Schedule, backtest
from lunarbook.forecasting.baselines import BASELINES
from lunarbook.forecasting.scores import (
    compare,
    diebold_mariano,
    ljung_box,
    point_scores,
    q_values,
    score_table,
    skill_interval,
)
from lunarbook.rain.months import to_months


def test_scores_worked_by_hand():
    rows = {"actual_mm": [100, 50, 0, np.nan], "forecast_mm": [90, 30, 6, 99], "model": "m"}
    (scores,) = point_scores(pd.DataFrame(rows), ["model"]).itertuples()
    assert (scores.months, scores.zero_months) == (3, 1)
    assert (scores.mae, scores.mbe, scores.mape) == (12, -8, 25)
    assert scores.rmse == pytest.approx((536 / 3) ** 0.5)
    assert scores.r2 == pytest.approx(r2_score([100, 50, 0], [90, 30, 6]))


@pytest.mark.parametrize("lead", [6, 12])
def test_diebold_mariano_agrees_with_another_library(lead):
    ours, theirs = np.random.default_rng(lead).normal(size=(2, 120)) * [[1], [1.2]]
    _, expected = dm_test([0] * 120, ours, theirs, h=lead, variance_estimator="bartlett")
    assert diebold_mariano(ours, theirs, lead) == pytest.approx(expected, rel=1e-6)


def test_diebold_mariano_has_about_its_nominal_size_at_lead_one():
    pairs = np.random.default_rng(0).normal(size=(600, 2, 180))
    assert 0.03 < np.mean([diebold_mariano(*pair, lead=1) < 0.05 for pair in pairs]) < 0.08


def with_errors(**errors):
    """Forecasts a day ahead that err by these amounts."""
    tables = []
    for model, error in errors.items():
        days = pd.date_range("2000", periods=len(error))
        dates = {"origin": days, "start": days, "end": days, "calendar": "daily", "lead": 1}
        tables.append(pd.DataFrame(dates | {"model": model, "forecast_mm": error, "actual_mm": 0}))
    return pd.concat(tables)


def test_any_two_models_are_compared_on_the_months_that_both_forecast():
    ours, theirs = np.random.default_rng(0).normal(size=(2, 200)) * [[1], [2]]
    forecasts = with_errors(a=np.append(ours[:-1], np.nan), b=theirs)
    (row,) = compare(forecasts, "a", "b").itertuples()
    assert row.skill == pytest.approx(1 - np.sum(ours[:-1] ** 2) / np.sum(theirs[:-1] ** 2))
    assert row.p_value < 1e-6
    assert row.months == 199


def test_ljung_box_follows_its_formula_and_finds_an_echo_across_gaps():
    noise = np.random.default_rng(0).normal(size=240)
    centred = noise - noise.mean()
    r = np.array([centred[lag:] @ centred[:-lag] for lag in range(1, 13)]) / (centred @ centred)
    q = 240 * 242 * np.sum(r**2 / (240 - np.arange(1, 13)))
    found = ljung_box(with_errors(m=noise), "m")
    np.testing.assert_allclose(found["autocorrelation"], r)
    assert found["p_value"].iloc[-1] == pytest.approx(chi2.sf(q, 12))

    echo = np.where(np.arange(240) % 7, noise + np.roll(noise, 12), np.nan)
    found = ljung_box(with_errors(m=echo), "m").set_index("lag")
    assert found["autocorrelation"].idxmax() == 12
    assert found.loc[12, "p_value"] < 0.001


def test_q_values_pass_over_missing_tests():
    q = q_values(pd.Series([0.01, np.nan, 0.5]))
    np.testing.assert_allclose(q, [0.01 * 2 * 1.5, np.nan, 0.5 * 1.5])


def test_the_score_table_against_a_direct_calculation(made_up_record):
    months = to_months(made_up_record, "gregorian")
    models = {name: [BASELINES[name]] for name in ("mean", "harmonic")}
    forecasts = backtest(
        months, models, Schedule(pd.Timestamp("2000"), 20, leads=2), calendars=["gregorian"]
    )
    table = score_table(forecasts, months).set_index(["model", "lead", "season"]).sort_index()

    past, tested = months.iloc[:120], months.iloc[120:]
    error = (past["rain_mm"] / past["days"]).mean() - tested["rain_mm"] / tested["days"]
    reference = forecasts.query("model == 'harmonic' and lead == 1")["forecast_mm"].to_numpy()[:120]
    skill = 1 - (error**2).sum() / (((reference - tested["rain_mm"]) / tested["days"]) ** 2).sum()
    mase = (error * tested["days"]).abs().mean() / past["rain_mm"].diff(12).abs().mean()
    mean = table.loc["mean", 1, "all"]
    assert (mean["skill"], mean["mase"]) == pytest.approx((skill, mase))
    assert mean["q_value"] < 0.001
    assert table.loc[("mean", 1, "Jun-Aug"), "months"] == 30
    assert (table.loc["harmonic", "skill"] == 0).all()


def test_mase_looks_a_year_back_in_dekads(made_up_record):
    months = to_months(made_up_record, "dekad")
    models = {"harmonic": BASELINES["harmonic"]}
    forecasts = backtest(
        months, models, Schedule(pd.Timestamp("2000"), 20, leads=1), calendars=["dekad"]
    )
    scores = score_table(forecasts, months).iloc[0]
    past = months["rain_mm"].to_numpy()[:360]
    assert scores["mase"] == pytest.approx(scores["mae"] / np.abs(past[36:] - past[:-36]).mean())


@pytest.mark.parametrize("years", [6, 15])
def test_the_interval_covers_a_planted_skill_19_times_in_20(years):
    random = np.random.default_rng(0)
    signal, noise = random.normal(size=(2, 400, years, 12))
    losses = np.stack([noise**2, (noise + signal / 2) ** 2], axis=-1).sum(axis=2)
    estimates = pd.DataFrame(map(skill_interval, losses))  # the true skill is 1 - 1 / 1.25
    assert 0.92 < ((estimates["low"] < 0.2) & (estimates["high"] > 0.2)).mean() < 0.98
