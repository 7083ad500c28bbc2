"""The planted effect, the ways of scoring, the sliding end and the network across gauges."""

import ast
import inspect
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hijridate import Gregorian

from lunarbook.fair.across_gauges import forecast_across, shared_network
from lunarbook.fair.losses import (
    errors_by_year,
    on_own_months,
    on_same_days,
    overlaps,
    relative,
    sides,
)
from lunarbook.fair.placebo import PLACEBOS, kind_of, sliding_wins
from lunarbook.fair.planting import factors, month_names, planted
from lunarbook.files import RESOURCES
from lunarbook.forecasting.backtesting import Schedule, backtest, first_test_day
from lunarbook.forecasting.baselines import harmonic
from lunarbook.forecasting.ridge import ridge
from lunarbook.forecasting.scores import against_reference, point_scores
from lunarbook.paper import protocol
from lunarbook.rain.months import in_calendars
from lunarbook.rain.records import daily_rain, daily_record
from lunarbook.running import runner

CALENDARS = ["gregorian", "hijri"]


@pytest.fixture(scope="module", autouse=True)
def in_this_process():
    token = runner._inside_job.set(True)
    yield
    runner._inside_job.reset(token)


def hindcast(record, calendars=CALENDARS):
    months = in_calendars(record, calendars)
    schedule = Schedule(first_test_day(months, years=None), 5, leads=1)
    return backtest(
        months, {"harmonic": [harmonic], "ridge": [ridge]}, schedule, calendars=calendars
    )


@pytest.fixture(scope="module")
def forecasts(made_up_record):
    return hindcast(made_up_record)


@pytest.mark.parametrize("first", ["1950-03-03", "2011-07-20"])
def test_every_gauge_is_wetter_in_the_same_hijri_months(first):
    days = pd.date_range(first, periods=200)
    rain = planted(daily_record(pd.Series(10.0, days)), "hijri", 20)["rain_mm"]
    is_odd = [Gregorian.fromdate(day).to_hijri().month % 2 for day in days]
    assert rain.tolist() == pytest.approx(np.where(is_odd, 12, 8))


def test_each_kind_of_effect_moves_the_months_that_it_should():
    regional = factors("regional", 10, regions=20)
    assert len(np.unique(regional, axis=0)) > 15
    assert np.sort(regional) == pytest.approx(np.tile(np.repeat([0.9, 1.1], 6), (20, 1)))
    assert factors("ramadan", 10)[0] == pytest.approx([1.1] + [1] * 11)
    days = pd.Series(pd.date_range("1990-01-01", periods=400))
    is_ramadan = [Gregorian.fromdate(day).to_hijri().month == 9 for day in days]
    assert (month_names(days, "hijri") == 0).tolist() == is_ramadan


def test_shifted_hijri_months_are_not_called_moonless():
    assert pd.Series(map(kind_of, PLACEBOS)).value_counts().to_dict() == {
        "shifted": 9,
        "moonless": 8,
    }


def test_the_yearly_losses_are_the_squared_errors_of_the_scores(forecasts):
    rows = against_reference(forecasts).query("model == 'ridge' and calendar == 'hijri'")
    in_2003 = rows[(rows["start"] + (rows["end"] - rows["start"]) / 2).dt.year == 2003]
    ours = errors_by_year(forecasts, "ridge").loc[2003].filter(like="challenger")
    assert ours.tolist() == pytest.approx(
        (in_2003[["error", "reference_error"]] ** 2).sum().tolist()
    )


def test_relative_losses_add_up_to_mape(forecasts):
    gregorian, _ = sides(forecasts)
    scores = point_scores(forecasts, ["calendar", "model"]).set_index(["calendar", "model"])
    total = on_own_months([gregorian] * 2, "ridge", relative)["gregorian_error"].sum()
    mape = 100 * total / (gregorian["actual"] > 0).sum()
    assert mape == pytest.approx(scores.loc[("gregorian", "ridge"), "mape"])


def test_the_paired_gap_in_error_is_that_of_scoring_day_by_day(forecasts, made_up_record):
    gregorian, hijri = sides(forecasts)
    sums = on_same_days(
        [gregorian, hijri], "ridge", overlaps(made_up_record, gregorian, hijri)
    ).sum()
    rain = daily_rain(made_up_record)
    by_day = [
        months.set_index("start").reindex(rain.index, method="ffill")
        for months in (gregorian, hijri)
    ]
    solar, lunar = ((own["ridge"].where(own["actual"].notna()) - rain) ** 2 for own in by_day)
    assert sums["challenger_error"] - sums["gregorian_error"] == pytest.approx(
        (lunar - solar).sum()
    )


@pytest.mark.parametrize("months_cut", [0, 7, 50])
def test_a_slid_end_gives_the_papers_protocol_on_the_cut_record(made_up_record, months_cut):
    calendars = [*CALENDARS, "fixed-28"]
    after = pd.Timestamp("2010-01-01") - pd.DateOffset(months=months_cut)
    months = protocol.paper_months(made_up_record[made_up_record["start"] < after], calendars)
    scores = protocol.paper_scores(protocol.reproduce(protocol.paper_splits(months), [])[0])
    mape = protocol.mape_by_calendar(scores, ["length"]).dropna()
    expected = mape.lt(mape["gregorian"], axis=0).mean()
    wins = sliding_wins(made_up_record, calendars).iloc[months_cut]
    assert wins[calendars[1:]].tolist() == pytest.approx(expected[calendars[1:]].tolist())


@pytest.fixture(scope="module")
def lunar_gauges(made_up_rain):
    records = [planted(daily_record(made_up_rain(30, seed)), "hijri", 30) for seed in range(4)]
    return [sides(hindcast(record, ["hijri"]))[1] for record in records]


def test_the_network_across_gauges_finds_a_planted_effect(lunar_gauges):
    rates = forecast_across(lunar_gauges, [True] * 4, "hijri", 600)
    months = pd.concat(lunar_gauges).assign(network=np.concatenate(rates)).dropna()
    errors = (months[["network", "harmonic"]].sub(months["actual"], axis=0) ** 2).sum()
    assert 1 - errors["network"] / errors["harmonic"] > 0.1


@pytest.mark.parametrize("day", ["2010-12-25", "2011-01-20"])
def test_the_network_across_gauges_sees_no_later_rain(lunar_gauges, day):
    flooded = [g.assign(actual=g["actual"].mask(g["end"] >= day, 99)) for g in lunar_gauges]
    before, after = (
        forecast_across(g, [True] * 4, "hijri", 20)[0] for g in (lunar_gauges, flooded)
    )
    issued = (lunar_gauges[0]["start"] <= day).to_numpy()
    assert np.isfinite(before[issued]).any() and not np.allclose(before[~issued], after[~issued])
    np.testing.assert_array_equal(before[issued], after[issued])


def test_the_chapter_shows_the_shared_network_that_runs():
    def definition(source):
        (function,) = (
            node for node in ast.parse(source).body if getattr(node, "name", "") == "shared_network"
        )
        steps = [step for step in function.body if isinstance(step, ast.Assign | ast.Return)]
        return [ast.unparse(node) for node in (*function.args.defaults, *steps)]

    chapter = (RESOURCES / "notebooks" / "stations.py").read_text("utf-8")
    assert definition(chapter) == definition(inspect.getsource(shared_network))


def test_both_shared_networks_are_fitted_as_defined(lunar_gauges, monkeypatch):
    built = []

    def train(network, inputs, targets):
        built.append(network.build(*inputs.shape[1:]))
        return SimpleNamespace(predict=lambda rows: np.zeros(len(rows)))

    monkeypatch.setattr("lunarbook.networks.training.train", train)
    forecast_across([gauge.head(100) for gauge in lunar_gauges], [True] * 4, "hijri", 1)
    for model, cell in zip(built, ["LSTM", "GRU"], strict=True):
        assert cell in {type(layer).__name__ for layer in model.layers}
        assert model.count_params() == shared_network(cell).count_params()
