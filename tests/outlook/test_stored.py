"""The stored scores of the outlook, and the scripts that write them."""

import importlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lunarbook import rain_outlook
from lunarbook.outlook.verification import verify


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return importlib.import_module


def test_the_manuals_tables_are_the_stored_results(script):
    manual = script("outlook_manual")
    assert manual.renewed_page() == manual.PAGE.read_text("utf-8")


def test_the_stored_scores_keep_the_outlooks_promises(script):
    stored = script("outlook_manual").stored
    leads = stored("leads")
    first = leads[leads["lead"] == 1]["skill_30_years"]
    assert first["outlook"] >= 0.03
    assert (first.drop("smooth") >= first["outlook-no-indices"]).all()
    assert leads.loc["outlook", "coverage"].between(0.77, 0.83).all()
    assert stored("periods")["coverage"].between(0.77, 0.83).all()
    trials = stored("trials")
    assert list(trials.index[trials["low"] > 0]) == ["planted-0.5", "planted-0.2"]
    assert trials.loc["planted-0.5", "gain"] > 0.134 / 2
    assert trials.loc["noise", "gain"] > -0.01
    assert stored("boldness").query("views == 4").loc["indonesia-held-out", "slope"] < 1.25


def test_the_manuals_recipe_gives_a_forecast_that_the_outlook_takes(script, real_data, tmp_path):
    table = script("outlook_trials").recipe()(real_data / "guidance", -6.16, 106.84)
    assert table["issued"].dt.year.tolist() == [*range(1982, 2020), 2021]
    assert f"{table['start'][0]:%F} {table['end'][0]:%F}" == "1982-10-01 1982-12-31"
    by_year = table.set_index(table["start"].dt.year)["nmme"]
    assert by_year[[1997, 2015, 2019]].max() < by_year[[1998, 2010]].min()  # droughts; La Niñas
    table.to_csv(file := tmp_path / "guidance.csv", index=False)
    outlook = rain_outlook("jakarta", indices="none", predictors=file, issued="2021-09-15")
    used = outlook.loc[outlook["predictors_used"], "label"]
    assert used.tolist() == ["October 2021", "November 2021", "December 2021"]


@pytest.mark.slow
def test_the_script_scores_as_the_package_does(script, made_up_record, made_up_indices):
    scores = script("outlook").by_model(made_up_record, {"outlook": made_up_indices})
    expected = verify(made_up_record, made_up_indices).query("season == 'all'")
    np.testing.assert_allclose(
        scores.loc["outlook", ["skill_30_years", "skill_smooth", "coverage"]],
        expected[["skill_30_years", "skill", "coverage"]],
    )
    periods = script("outlook").by_product(made_up_record, None)
    assert periods["skill_usual"].idxmax() == "month, on day 20"


@pytest.mark.slow
def test_trials_use_other_gauges_and_earlier_years_than_the_scores(script, made_up_rain, tmp_path):
    (tmp_path / "network").mkdir()
    made_up_rain(years=28).to_csv(tmp_path / "network" / "rain.csv")
    gauges = {"id": ["a", "b"], "file": "rain.csv", "region": "R"}
    dates = {"first": "1990-01-01", "last": "2017-12-31"}
    pd.DataFrame(gauges | dates).to_csv(tmp_path / "network" / "stations.csv")
    halves = (script("outlook_trials").network_half(tmp_path, each) for each in (True, False))
    found = [(gauge.id, record["end"].max().year) for half in halves for gauge, record in half]
    assert found == [("a", 2017), ("b", 2002)]
