import numpy as np
import pandas as pd
import pytest

from lunarbook import settings
from lunarbook.errors import LunarbookError
from lunarbook.fair.hindcast import Hindcast
from lunarbook.fair.models import MODELS
from lunarbook.rain.records import daily_record
from lunarbook.settings import Settings

TINY = {"units": 2, "epochs": 2}


@pytest.fixture(scope="module")
def gappy(made_up_rain):
    rain = made_up_rain(12)
    return rain.mask(np.random.default_rng(1).random(len(rain)) < 0.12)


@pytest.mark.parametrize("last_seen", ["1995-12-31", "2000-06-30"])
def test_changing_the_future_changes_no_earlier_forecast(gappy, last_seen):
    changed = gappy.where(gappy.index <= last_seen, gappy.fillna(9) * 5 + 30)
    before, after = (
        Hindcast(daily_record(rain), Settings(effort="quick", **TINY), models=MODELS)
        .forecasts.drop(columns="actual_mm")
        .set_index(["calendar", "model", "origin", "lead"])
        for rain in (gappy, changed)
    )
    earlier = before.query("origin <= @last_seen")
    assert set(earlier.index.get_level_values("model")) == set(MODELS)
    pd.testing.assert_frame_equal(earlier, after.loc[earlier.index], check_exact=True)
    later = before.drop(earlier.index)["forecast_mm"].sub(after["forecast_mm"]).abs()
    assert (later.groupby("model").max().drop(["mean", "climatology", "harmonic"]) > 0).all()
    assert (before["forecast_mm"] >= 0).all()


def test_the_grid_search_sees_nothing_of_the_test(made_up_rain, monkeypatch):
    monkeypatch.setitem(
        settings.EFFORTS, "full", settings.Effort(30, 1, ("gru",), 9, True, 1, 1, 1)
    )
    rain = made_up_rain(25)
    noise = np.random.default_rng(0).gamma(1, 40, len(rain))
    sizes = [
        Hindcast(daily_record(one), Settings(effort="full", units=3)).sizes
        for one in (rain, rain.where(rain.index < "2000", noise))
    ]
    pd.testing.assert_frame_equal(*sizes)
    assert sizes[0]["units"].isin([8, 16, 32]).all()


def test_a_trained_network_learns_the_season(made_up_record):
    models = ["harmonic", "mean", "gru+season"]
    scores = Hindcast(made_up_record, Settings(effort="quick", epochs=60), ["hijri"], models).scores
    skill = scores.query("lead == 1 and season == 'all'").set_index("model")["skill"]
    assert skill["mean"] < -1 < -0.35 < skill["gru+season"] < 0.1


def test_each_variant_changes_only_what_it_names(gappy):
    gaps = Hindcast(daily_record(gappy), Settings(effort="quick", **TINY)).gaps.set_index("variant")
    assert gaps["hijri_skill"].nunique() == 4
    assert gaps["gregorian_skill"].drop("plain sums").nunique() == 1
    assert gaps["gregorian_skill"].nunique() == 2


def test_an_unknown_model_is_named(made_up_record):
    with pytest.raises(LunarbookError, match="Unknown model 'lsmt'"):
        Hindcast(made_up_record, Settings(), models=["lsmt"])
