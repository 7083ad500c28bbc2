import jupytext
import numpy as np
import pandas as pd
import pytest

from lunarbook.errors import LunarbookError
from lunarbook.fair.hindcasting import Hindcast
from lunarbook.files import RESOURCES
from lunarbook.forecasting.baselines import BASELINES
from lunarbook.rain.calendars import calendar_months, midpoints
from lunarbook.rain.records import daily_record
from lunarbook.settings import Settings

TINY = {"units": 2, "epochs": 2}
# Every network reads its windows and forecasts through the same code, so two stand for all.
MODELS = [*BASELINES, "ridge", "lstm", "gru+season+anomaly", "outlook"]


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


def test_a_trained_network_learns_the_season(made_up_record):
    models = ["harmonic", "mean", "gru+season"]
    scores = Hindcast(made_up_record, Settings(effort="quick", epochs=60), ["hijri"], models).scores
    skill = scores.query("lead == 1 and season == 'all'").set_index("model")["skill"]
    assert skill["mean"] < -1 < -0.35 < skill["gru+season"] < 0.1


def test_each_variant_changes_only_what_it_names(gappy):
    gaps = Hindcast(daily_record(gappy), Settings(effort="quick", **TINY)).gaps.set_index("variant")
    assert gaps["challenger_skill"].nunique() == 4
    assert gaps["gregorian_skill"].drop("plain sums").nunique() == 1
    assert gaps["gregorian_skill"].nunique() == 2


def test_the_chapter_works_out_the_packages_interval(gappy):
    settings = Settings(effort="quick", **TINY)
    hindcast = Hindcast(daily_record(gappy), settings, models=["harmonic", "mean", "lstm"])
    names = {"pd": pd, "midpoints": midpoints, "settings": settings, "hindcast": hindcast}
    names["forecasts"] = hindcast.forecasts
    for cell in jupytext.read(RESOURCES / "notebooks" / "hindcast.py").cells:
        if "bootstrap" in cell.metadata.get("tags", []):
            exec(cell.source.partition("skill.loc[[")[0], names)
    verdict = hindcast.verdicts.set_index("model").loc["network-mean"]
    assert names["interval"] == pytest.approx([verdict["low"], verdict["high"]])


def test_an_unknown_model_is_named(made_up_record):
    with pytest.raises(LunarbookError, match="Unknown model 'lsmt'"):
        Hindcast(made_up_record, Settings(), models=["lsmt"])


def test_the_network_mean_is_scored_as_the_mean_of_the_plain_networks(made_up_record):
    models = ["lstm", "gru", "gru+season", "ridge"]
    hindcast = Hindcast(made_up_record, Settings(effort="quick", **TINY), ["hijri"], models)
    assert hindcast.forecasts["model"].unique().tolist() == models
    rows = hindcast.forecasts.query("lead == 2").dropna(subset="actual_mm")
    wide = rows.pivot(index=["origin", "actual_mm"], columns="model", values="forecast_mm")
    errors = (wide["lstm"] + wide["gru"]) / 2 - wide.index.get_level_values("actual_mm")
    scores = hindcast.scores.query("lead == 2").set_index("model")
    assert scores.loc["network-mean", "rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert scores.loc["harmonic", "skill"] == 0  # though it was not asked for


@pytest.mark.parametrize("challenger", ["dekad", "pawukon.csv"])
def test_any_challenger_wins_when_rain_follows_its_months(made_up_rain, challenger, tmp_path):
    rain = made_up_rain(20)
    starts = calendar_months("dekad", rain.index[0], rain.index[-1])["start"]
    if challenger != "dekad":  # months of 42 days, in a file that ends before the record does
        starts = pd.Series(pd.date_range("1989-12-20", "2009-11-30", freq="42D"), name="start")
        starts.to_csv(challenger := tmp_path / challenger)
    wet_in_turn = np.where(starts.searchsorted(rain.index, "right") % 2, 1.5, 0.5)
    chosen = Settings(challenger=challenger)
    planted, plain = (
        Hindcast(daily_record(one), chosen, models=["ridge"]).verdicts.iloc[0]
        for one in (rain * wet_in_turn, rain)
    )
    assert planted["verdict"] == "better"
    assert abs(plain["gap"]) < 0.02


def test_dekads_get_a_years_window_and_the_variants_that_suit_them(gappy):
    hindcast = Hindcast(
        daily_record(gappy), Settings(effort="quick", challenger="dekad", **TINY), models=["lstm"]
    )
    assert hindcast.sizes["lags"].tolist() == [12, 36]
    assert hindcast.gaps["variant"].tolist() == ["primary", "plain sums", "a day later"]
    assert hindcast.gaps["gap"].nunique() == 3
