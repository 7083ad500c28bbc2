import sys
from contextlib import nullcontext
from dataclasses import replace
from types import ModuleType

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LinearRegression

from lunarbook.errors import LunarbookError
from lunarbook.fair.hindcasting import Hindcast
from lunarbook.forecasting import baselines
from lunarbook.forecasting.backtesting import Schedule, backtest, last_fold
from lunarbook.forecasting.models import by_name, members, require_used
from lunarbook.forecasting.own import as_text, load_model
from lunarbook.paper.protocol import Split, paper_months, reproduce, seeded
from lunarbook.rain.months import to_months
from lunarbook.settings import Settings

QUICK = Settings(effort="quick", units=2, epochs=2)
SCHEDULE = Schedule(pd.Timestamp("2008"), refit_years=5, leads=3)
CONSTANT = """import dataclasses
import numpy as np
LEVEL = 2

@dataclasses.dataclass
class Options:
    units: "int"

def constant(fold):
    return np.full(fold.targets.shape, LEVEL)

if __name__ == "__main__":
    raise SystemExit("This is for running the file by itself.")
"""


@pytest.fixture(scope="module")
def months(made_up_record):
    return to_months(made_up_record, "gregorian")


@pytest.fixture
def saved(tmp_path):
    def save(source, name="constant"):
        (tmp_path / "mine.py").write_text(source)
        return f"{tmp_path / 'mine.py'}:{name}"

    return save


def rates(months, model, scheduler=None):
    rows = backtest(
        months, {"own": members(model, QUICK)}, SCHEDULE, scheduler, calendars=["gregorian"]
    )
    return rows["forecast_mm"].to_numpy() / ((rows["end"] - rows["start"]).dt.days + 1).to_numpy()


def linear(lags, features):
    return LinearRegression()


def our_climatology(fold):
    return baselines.harmonic(fold)


def test_a_function_of_a_fold_is_scored_as_ours_is(made_up_record):
    hindcast = Hindcast(made_up_record, QUICK, models=[our_climatology, "ridge"])
    assert hindcast.own == ["our_climatology"]
    assert hindcast.scores.query("model == 'our_climatology'")["skill"].abs().max() < 1e-12
    assert hindcast.verdicts["model"].tolist() == ["our_climatology", "ridge"]


def test_a_regressor_forecasts_as_least_squares_by_hand(months):
    rate = (months["rain_mm"] / months["days"]).to_numpy()
    rows = np.array([[*rate[month - 12 : month], 1] for month in range(12, 216)])
    weights = np.linalg.lstsq(rows, rate[12:216])[0]
    path = list(rate[:216])
    for _ in range(3):
        path.append(np.append(path[-12:], 1) @ weights)
    np.testing.assert_allclose(rates(months, linear)[:3], path[216:])


def test_a_random_regressor_is_repeatable_and_differs_by_seed(made_up_record):
    def forest(lags, features):
        return ExtraTreesRegressor(2)

    fold = Split(paper_months(made_up_record, ["gregorian"]), 6, 6).fold
    fold = replace(fold, rate=fold.rate[:-1], leads=1)
    one, other = members(forest, QUICK, seeds=2)
    assert one(fold).tolist() == one(fold).tolist() != other(fold).tolist()


def peeking(fold):
    return fold.rate[fold.targets.clip(max=len(fold.rate) - 1)]


def scaled_by_everything(fold):
    return np.full(fold.targets.shape, np.nanmean(fold.rate))


class ReadsTheNextWindow:
    def fit(self, windows, targets):
        pass

    def predict(self, windows):
        return np.append(windows[1:, -1], windows[-1, -1])


def mixing(lags, features):
    return ReadsTheNextWindow()


@pytest.mark.parametrize("model", [peeking, scaled_by_everything, mixing])
def test_no_model_can_see_past_its_origin(months, model):
    wetter = months.assign(rain_mm=months["rain_mm"].where(months["start"] < "2009", 900))
    forecaster = members(model, QUICK) if model is mixing else model
    before, after = (
        backtest(one, {"own": forecaster}, SCHEDULE, calendars=["gregorian"])
        for one in (months, wetter)
    )
    unchanged = before["forecast_mm"] == after["forecast_mm"]
    assert unchanged.equals(before["origin"] < "2009")


@pytest.mark.parametrize(
    ("top", "inside", "is_package"),
    [
        ("from helpers import config", "", False),
        ("import helpers.config; config = helpers.config", "", False),
        ("", "from helpers import config", True),
        ("", "from helpers import config", False),
    ],
)
def test_no_edit_to_what_a_file_imports_or_opens_is_stale(
    months, saved, tmp_path, top, inside, is_package
):
    (tmp_path / "helpers").mkdir()
    if is_package:
        (tmp_path / "helpers" / "__init__.py").touch()
    model = saved(
        f"import pathlib\n{top}\ndef constant(fold):\n    {inside}\n"
        f"    read = int(pathlib.Path({str(tmp_path / 'level')!r}).read_text())\n"
        "    return fold.targets * 0 + config.V * read"
    )
    for imported, opened in [(1, 2), (3, 2), (3, 4)]:
        (tmp_path / "helpers" / "config.py").write_text(f"V = {imported}")
        (tmp_path / "level").write_text(str(opened))
        np.testing.assert_allclose(rates(months, model), imported * opened)


def test_a_helper_that_the_notebook_imported_earlier_is_read_anew(
    months, saved, tmp_path, monkeypatch
):
    monkeypatch.setitem(sys.modules, "neighbour", earlier := ModuleType("neighbour"))
    earlier.__file__, earlier.LEVEL = str(tmp_path / "neighbour.py"), 1
    (tmp_path / "neighbour.py").write_text("LEVEL = 5")
    model = saved(CONSTANT.replace("LEVEL = 2", "from neighbour import LEVEL"))
    np.testing.assert_allclose(rates(months, model), 5)
    assert sys.modules["neighbour"] is earlier


def sized(fold, units=3, *, dropout, level=1):
    return np.full(fold.targets.shape, level * units + dropout)


@pytest.mark.parametrize(
    ("given", "rate"), [({}, 3), ({"units": 16}, 16), ({"units": 5, "dropout": 0.5}, 5.5)]
)
def test_a_function_gets_the_settings_that_it_names(months, given, rate):
    (member,) = members(sized, Settings(**given))
    assert set(member(last_fold(months, "gregorian", 2)).ravel()) == {rate}


@pytest.mark.parametrize(
    ("given", "models", "refused"),
    [
        ({"units": 8}, [sized], None),
        ({"units": 8, "lags": 6}, [linear, "gru"], None),
        ({"tune": "level=1,2 p=0,1"}, [sized, "sarima"], None),
        ({"units": 8}, [linear, "ridge"], r"units reaches no model .*linear, ridge.* takes lags\."),
        ({"epochs": 8}, [linear], "epochs reaches no"),
        ({"depth": 3}, ["bigru"], "depth reaches no"),
        ({"merge": "add"}, ["stacked-gru"], "merge reaches no"),
        ({"predictors": "ocean.csv"}, ["sarima"], "predictors reaches no"),
        ({"predictor_delay": 3}, ["ridge"], "needs a file of predictors"),
        ({"tune": "levle=1,2"}, [sized], "levle reaches no .* takes dropout, level, units"),
        ({"tune": "units=1,2", "units": 4}, ["gru"], "both set and tuned"),
    ],
)
def test_an_option_that_reaches_nothing_is_refused(given, models, refused):
    with pytest.raises(LunarbookError, match=refused) if refused else nullcontext():
        require_used(Settings(**given), models)


def test_a_model_reaches_a_cluster_that_cannot_see_its_file(months, saved, cluster, tmp_path):
    model = load_model(saved(CONSTANT.replace("= 2", "= 7")))
    (tmp_path / "mine.py").unlink()
    np.testing.assert_allclose(rates(months, model, cluster.address), 7)


def test_a_function_can_be_handed_to_another_process_as_text(tmp_path):
    first, second = as_text([linear, "ridge"], tmp_path)
    assert type(load_model(first)(12, 1)) is type(linear(12, 1))
    assert second == "ridge"


REGRESSOR = """class Model:
    def fit(self, x, y): {fit}
    def predict(self, x): return {predict}
def m(lags, features): return Model()
"""


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def m(fold):\n    x = 1\n    return x / 0", "m failed in mine.py, line 3: ZeroDivision"),
        ("def m(fold):\n    return fold.rate[fold.targets]", "m failed in mine.py, line 2: Index"),
        ("\ndef m(fold):\n    return fold.rate", r"m \(mine.py, line 2\) returned the shape \(216"),
        ("def m(fold):\n    pass", r"m \(mine.py, line 1\) returned NoneType"),
        ("def m(fold):\n    return fold.targets * float('nan')", "no forecast that is a number"),
        ("def m(fold):\n    raise SystemExit", "m failed in mine.py, line 2: SystemExit"),
        ("def m(lags, features):\n    pass", r"^The model m \(mine.py, line 1\) returned NoneType"),
        (REGRESSOR.format(fit="x.nope", predict="x"), "m failed in mine.py, line 2: Attribute"),
        (REGRESSOR.format(fit="pass", predict="x"), r"m \(mine.py, line 4\) predicted the shape"),
        (REGRESSOR.format(fit="pass", predict="x[:, 0] * float('nan')"), "predicted NaN"),
        ("def m():\n    pass", r"m must take \(lags, features\)"),
        ("def n(fold):\n    pass", "mine.py has no function 'm'. It has n."),
        ("x = 1\ndef m(fold:", r"m is not valid Python: .*mine.py, line 2"),
        ("x = 1\nimport no_such_thing", "m failed in mine.py, line 2: ModuleNotFound"),
        ("x = (n for n in 'ab')\ndef m(fold): return next(x)", "cannot be sent to a worker"),
    ],
)
def test_a_fault_names_the_model_and_its_line(months, saved, source, message):
    with pytest.raises(LunarbookError, match=message):
        rates(months, saved(source, "m"))


@pytest.mark.parametrize(
    ("models", "message"),
    [
        (["mine.py"], "Say which function"),
        (["mine.ipynb:m"], "ends in .py"),
        (["nowhere.py:m"], "Cannot read the model file"),
        (["ridge+anomaly"], "only a network or a regressor"),
        (["gru+anomoly"], "Its ending may be"),
        ([LinearRegression()], "Give a function"),
        ([lambda fold: 1, lambda fold: 2], "already called lambda"),
    ],
)
def test_what_is_no_model_is_refused(models, message):
    with pytest.raises(LunarbookError, match=message):
        by_name(models)


@pytest.mark.parametrize("name", ["harmonic", "ridge", "sarima", "lstm", "outlook"])
def test_no_name_of_ours_can_be_taken(saved, name):
    with pytest.raises(LunarbookError, match=f"already called {name}"):
        by_name([saved(f"def {name}(fold): pass", name)])


def test_each_kind_joins_the_papers_protocol(made_up_record):
    months = paper_months(made_up_record, ["gregorian"])
    forecasts, _ = reproduce([Split(months, 6, 6)], seeded(QUICK, [linear, peeking]))
    runs = forecasts.groupby(["model", "mode"])["forecast_mm"].agg(list)
    assert {"training", "one-step", "recursive"} == set(runs["linear"].index)
    days = months["days"].to_numpy()
    rate = months["rain_mm"].to_numpy() / days  # all that peeking finds is the month before
    np.testing.assert_allclose(runs["peeking", "one-step"], rate[-7:-1] * days[-6:])
    np.testing.assert_allclose(runs["peeking", "recursive"], rate[-7] * days[-6:])
    np.testing.assert_allclose(runs["peeking", "training"], rate[-30:-7] * days[-29:-6])


STACKED = """import keras
def stacked_bigru(lags, features):
    layers = [keras.layers.GRU(2, return_sequences=up, reset_after=False) for up in (True, False)]
    both_ways = map(keras.layers.Bidirectional, layers)
    model = keras.Sequential([keras.Input((lags, features)), *both_ways, keras.layers.Dense(1)])
    return model
"""


@pytest.mark.parametrize(
    ("old", "new", "is_ours"),
    [
        ("Dense(1)", "Dense(1, name='rain')", True),
        ("GRU(2", "GRU(3", False),
        ("Dense(1)", "Dense(1, activation='relu')", False),
        ("return model", "model.compile('sgd', 'mae'); return model", False),
    ],
)
def test_a_function_that_builds_our_network_shares_its_fits(saved, old, new, is_ours):
    (written,) = seeded(QUICK, [saved(STACKED.replace(old, new), "stacked_bigru")])
    assert written.name == "stacked-bigru"
    (ours,) = seeded(QUICK, ["stacked-bigru"])
    assert (written == ours) == is_ours


def test_a_keras_model_with_the_wrong_output_is_named(months, saved):
    wide = saved(STACKED.replace("stacked_bigru", "wide").replace("Dense(1)", "Dense(2)"), "wide")
    with pytest.raises(LunarbookError, match=r"wide \(mine.py, line 2\)"):
        rates(months, wide)
