"""Tuning, and learners of anomalies."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

from lunarbook.errors import LunarbookError, TooShortError
from lunarbook.fair.hindcasting import Hindcast
from lunarbook.forecasting import baselines, tuning
from lunarbook.forecasting.models import require_used, with_ending
from lunarbook.rain.records import daily_record
from lunarbook.settings import Settings


def scaled(fold, factor=0.0):
    return factor * baselines.harmonic(fold)


def linear(lags, features):
    return LinearRegression()


def neighbour(lags, features):
    return KNeighborsRegressor(1)


def tuned(rain, tune="factor=0.5,1,2", model=scaled, **options):
    return Hindcast(
        daily_record(rain), Settings(effort="quick", tune=tune, **options), models=model
    )


@pytest.mark.parametrize(
    "given",
    [
        {"units": (8, 16), "kind": ["a", None, (1, 2)]},
        "units=8,16 kind=a,none,(1, 2)",
        ["units = 8, 16, 8", "kind=a,None,(1,2)"],
    ],
)
def test_a_grid_may_be_typed_in_several_ways(given):
    assert Settings(tune=given).grid == {"units": [8, 16], "kind": ["a", None, (1, 2)]}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("units", "NAME=A,B,C"),
        ("units=", "some values"),
        ("units=8,many", "Bad value 'many' for units"),
        ("learning-rate=0.1,0", "Bad value 0 for learning_rate"),
        (["lags=6", "lags=12"], "each name once"),
        ({"units": range(1, 21), "lags": range(1, 12)}, "220 combinations, and the limit is 200"),
    ],
)
def test_a_bad_grid_is_refused(given, message):
    with pytest.raises(LunarbookError, match=message):
        require_used(Settings(tune=given), ["gru"])


def test_full_effort_tunes_the_sizes_that_were_left_alone():
    assert Settings(effort="full").grid == {"units": [8, 16, 32], "lags": [12, 24]}
    assert Settings(effort="full", units=4).grid == {"lags": [12, 24]}
    assert Settings(effort="full", lags=12).grid == {"units": [8, 16, 32]}  # though the default


def test_a_keyword_with_a_settings_name_is_free_of_its_limits(made_up_rain):
    def tree(lags, features, depth=3, learning_rate="none"):
        return DecisionTreeRegressor(max_depth=depth)

    trials = tuned(made_up_rain(12), "depth=1,9 learning_rate=fixed", tree, test_years=3).trials
    assert set(trials["depth"]) == {1, 9} and trials["validation_skill"].nunique() == 4


def test_trials_are_scored_on_the_same_months(made_up_rain):
    def choosy(fold, every=1):
        return np.where(fold.targets % every, np.nan, 2 * baselines.harmonic(fold))

    trials = tuned(made_up_rain(12), "every=1,3", choosy, test_years=3).trials
    assert (trials.groupby("calendar")["validation_skill"].nunique() == 1).all()


def test_the_search_receives_only_what_was_known_before_the_test(made_up_rain, monkeypatch):
    def spy(months, *others, **options):
        received.append(months)
        return backtest(months, *others, **options)

    received, backtest = [], tuning.backtest
    monkeypatch.setattr(tuning, "backtest", spy)
    record = daily_record(made_up_rain(14))
    exposed_later = record["start"].between("1998-05-01", "1998-05-31")
    record = record.assign(suspect=exposed_later, known_after=exposed_later * 1500)
    hindcast = Hindcast(record, Settings(tune="factor=1,2", test_years=4), models=scaled)
    (months,) = received
    assert months["end"].max() < hindcast.schedule.test_start < pd.Timestamp("2000-02")
    assert set(months["calendar"]) == {"gregorian", "hijri"}
    assert not months["suspect"].any()


def test_later_rain_changes_no_choice_and_validation_rain_does(made_up_rain):
    rain = made_up_rain(12)
    plain, wet_test, wet_validation = (
        tuned(rain.where(rain.index < since, 2 * rain), test_years=3)
        for since in ("2002", "1999-01-15", "1996")
    )
    pd.testing.assert_frame_equal(plain.trials, wet_test.trials)
    assert plain.trials.query("chosen")["factor"].tolist() == [1, 1]
    assert wet_validation.trials.query("chosen")["factor"].tolist() == [2, 2]
    assert plain.trials["validation_start"].nunique() == 1
    assert plain.scores.query("model == 'scaled'")["skill"].abs().max() < 1e-9


def test_a_short_record_is_told_how_to_tune_and_test(made_up_rain):
    with pytest.raises(TooShortError, match="--test-years"):
        tuned(made_up_rain(12))
    assert tuned(made_up_rain(12), "factor=2").tuning.chosen("scaled", "hijri") == {"factor": 2}


def test_the_search_finds_the_only_window_that_holds_the_signal(made_up_rain):
    """Anomalies echo those of 19 months before."""
    rain = made_up_rain(30)
    months = 12 * (rain.index.year - 1990) + rain.index.month - 1
    echo = lfilter([1], [1, *[0] * 18, -0.9], np.random.default_rng(0).normal(size=360))
    model = with_ending(linear, "+anomaly")
    hindcast = tuned((rain + 20 + 2 * echo[months]).clip(0), "lags=3,20,12", model, test_years=5)
    assert hindcast.tuning.chosen("linear+anomaly", "gregorian") == {"lags": 20}
    assert hindcast.scores.query("calendar == 'gregorian' and season == 'all'")["skill"].max() > 0.4


@pytest.mark.parametrize("persists", [False, True])
def test_a_learner_of_anomalies_matches_climatology_or_beats_it(made_up_rain, persists):
    rain = made_up_rain(30)
    months = 12 * (rain.index.year - 1990) + rain.index.month - 1
    spells = lfilter([1], [1, -0.8], np.random.default_rng(0).normal(size=360))
    record = daily_record((rain + persists * (12 + 2 * spells[months])).clip(0))
    models = [neighbour, with_ending(neighbour, "+anomaly"), "lstm+anomaly"]
    scores = Hindcast(
        record, Settings(effort="quick", units=2, epochs=80), ["hijri"], models
    ).scores
    skill = scores.query("lead == 1 and season == 'all'").set_index("model")["skill"]
    assert skill["lstm+anomaly"] > (0.3 if persists else -0.03)
    assert skill["neighbour+anomaly"] > max(-0.05, skill["neighbour"] + 0.1)


@pytest.mark.slow
def test_a_cluster_gives_the_same_trials(made_up_rain, cluster):
    rain = made_up_rain(24)
    on_dask = tuned(rain, scheduler=cluster.address).trials
    pd.testing.assert_frame_equal(on_dask, tuned(rain).trials)
    assert set(on_dask.loc[on_dask["chosen"], "factor"]) == {1}
