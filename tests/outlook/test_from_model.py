"""An outlook from any model, and the file that holds a network."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import lunarbook
from lunarbook.cli import main
from lunarbook.errors import LunarbookError
from lunarbook.outlook.from_model import ModelOutlook
from lunarbook.rain.calendars import days_in
from lunarbook.rain.records import daily_record
from lunarbook.settings import Settings

DAY = pd.Timestamp("2010-01-01")
QUICK = Settings(effort="quick")


def steady(fold, rate=20.0):
    return np.full(fold.targets.shape, rate)


def counting(fold):
    """A millimetre a day for each month ahead."""
    return fold.targets - fold.origins[:, None]


def test_the_table_has_the_outlooks_columns_and_the_models_own_forecast(made_up_rain):
    rain = made_up_rain()
    ours = lunarbook.rain_outlook(rain, indices="none", issued="2009-06-10", threshold=99)
    table = lunarbook.rain_outlook(rain, models=steady, issued="2009-06-10", threshold=99)
    assert list(table) == list(ours)
    assert table["start"].equals(ours["start"])
    np.testing.assert_allclose(table["forecast_mm"], 20 * days_in(table))
    assert table["three_month_forecast_mm"].dropna().tolist() == [20 * 92]
    assert (table["skill_high"] < 0).all()
    assert table["q05"].min() >= 0
    assert (table["q50"] < table["forecast_mm"] / 1.5).all()  # it has always run high
    first, second, *_, last = table.attrs["first_lines"]
    assert "did worse than climatology:" in first
    assert "barely varies" in second
    assert "does not use the days of June 2009" in last


@pytest.mark.parametrize(("issued", "first_lead"), [("2010-01-01", 1), ("2013-03-15", 39)])
def test_an_old_record_is_forecast_across_its_silence(made_up_record, issued, first_lead):
    table = ModelOutlook(made_up_record, "gregorian", counting, QUICK, pd.Timestamp(issued)).table()
    np.testing.assert_allclose(table["forecast_mm"] / days_in(table), first_lead + np.arange(12))
    assert table["q90"].notna().all()


@pytest.mark.parametrize(
    ("model", "calendar"),
    [("harmonic", "hijri"), ("seasonal-naive", "gregorian"), (steady, "dekad")],
)
def test_ranges_from_earlier_errors_hold_eight_months_in_ten(made_up_rain, model, calendar):
    record = daily_record(made_up_rain(30, first_year=1980))
    scores = ModelOutlook(record, calendar, model, QUICK, DAY).past.scores()
    assert scores.query("season == 'all' and lead in (1, 6)")["coverage"].between(0.7, 0.9).all()


def test_later_rain_changes_no_earlier_range(made_up_rain):
    rain = made_up_rain()
    before, after = (
        ModelOutlook(daily_record(one), "gregorian", "ridge", QUICK, DAY).past.table()
        for one in (rain, rain.where(rain.index < "2005", 3 * rain))
    )
    known = before["q90"].notna()
    changed = before["q90"] != after["q90"]
    assert changed[known].equals(before.loc[known, "origin"] > "2005")


def test_the_climatology_does_not_lean_in_a_dry_season(real_data):
    kupang = real_data / "stations" / "kupang.csv"
    table = lunarbook.rain_outlook(kupang, models="harmonic", issued="2021-01-01")
    assert (table["chance_any_rain"] - table["usual_chance_any_rain"]).abs().max() < 0.1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": "sarima", "save": "m.keras"}, "Only a network"),
        ({"models": "gru", "save": "m.h5"}, "ends in .keras"),
        ({"models": ["gru", "lstm"]}, "one model"),
        ({"models": "gru", "indices": "noaa"}, "indices would change nothing"),
        ({"models": "gru", "trials": "t.csv"}, "trials would change nothing"),
        ({"models": "gru", "tune": "unit=1,2"}, "unit reaches no model"),
        ({"save": "m.keras"}, "save would change nothing"),
        ({"units": 4}, "units reaches no model"),
    ],
)
def test_what_cannot_be_done_is_refused_before_the_record_is_read(
    options, message, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(LunarbookError, match=message):
        lunarbook.rain_outlook("nowhere.csv", **options)


PLAIN_KERAS = """import sys; sys.modules["lunarbook"] = None
import keras, numpy as np
for folder in sys.argv[1:]:
    inputs = dict(np.load(f"{folder}/inputs.npz"))
    model = keras.saving.load_model(f"{folder}/m.keras", safe_mode=folder == "hijri")
    np.save(f"{folder}/out.npy", model(inputs))
"""
OWN = """import keras
def dense(lags, features, width=1):
    layers = [keras.layers.Flatten(), keras.layers.Lambda(lambda x: 2 * x)]
    model = keras.Sequential([*layers, *map(keras.layers.Dense, (width, 1))])
    model.compile("rmsprop", "mae")
    return model
"""


def test_plain_keras_repeats_the_forecast_from_the_saved_file(made_up_rain, tmp_path):
    rain = made_up_rain(14, first_year=1996).drop(pd.date_range("2009-10-01", "2009-10-20"))
    rain.to_csv(gauge := tmp_path / "gauge.csv")
    (tmp_path / "mine.py").write_text(OWN)
    index = pd.Series(
        np.random.default_rng(0).normal(size=200),
        pd.period_range("1995", periods=200, freq="M", name="month"),
    )
    index.rename("index").to_csv(tmp_path / "index.csv")
    runs = {
        "hijri": ["gru+season+anomaly", "--units", "2"],
        "gregorian": [f"{tmp_path}/mine.py:dense", "--tune", "width=2,3", "--test-years", "3"],
    }
    runs["gregorian"] += ["--predictors", f"{tmp_path}/index.csv", "--predictor-delay", "0"]
    for calendar, words in runs.items():
        (folder := tmp_path / calendar).mkdir()
        words += ["--calendar", calendar, "--issued", "2010-01-01", "--lags", "4", "--epochs", "8"]
        files = ["-o", f"{folder}/table.csv", "--save", f"{folder}/m.keras"]
        assert main(["outlook", str(gauge), "--model", *words, *files]) == 0
        months = lunarbook.convert(gauge, calendar).query("end < '2010'").tail(4)
        assert months["rain_mm"].isna().any()
        day = (months["end"].max() - pd.Timestamp("1970")).days + 1
        inputs = {"rain_mm": [months["rain_mm"]], "day": [day + 9]}
        if calendar == "gregorian":
            inputs["predictors"] = index["2009-09":"2009-12"].to_numpy(float).reshape(1, 4, 1)
        np.savez(folder / "inputs.npz", **inputs)

    subprocess.run([sys.executable, "-c", PLAIN_KERAS, *runs], cwd=tmp_path, check=True)
    for calendar in runs:
        table = pd.read_csv(tmp_path / calendar / "table.csv")
        repeated = np.load(tmp_path / calendar / "out.npy")[0]
        np.testing.assert_allclose(repeated, table["forecast_mm"], atol=0.01, rtol=1e-4)


def test_a_model_that_reaches_none_of_the_months_says_so(made_up_rain):
    def one_ahead(fold):
        return np.where(np.arange(fold.leads), np.nan, np.ones(fold.targets.shape))

    with pytest.raises(LunarbookError, match="one_ahead gives no forecast .* leads 6 to 17"):
        lunarbook.rain_outlook(made_up_rain(10), models=one_ahead, issued="2000-06-01")
