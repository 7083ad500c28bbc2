import numpy as np
import pandas as pd
import pytest

from lunarbook.errors import TooShortError
from lunarbook.networks.design import NETWORKS, Network
from lunarbook.paper.ablation import sliding_end
from lunarbook.paper.claims import published, scorecard
from lunarbook.paper.protocol import (
    LENGTHS,
    Split,
    is_papers_gauge,
    mape_by_calendar,
    paper_months,
    paper_record,
    paper_scores,
    paper_splits,
    reproduce,
)
from lunarbook.paper.spectrum import spectral_regression, strongest_periods
from lunarbook.rain.records import daily_record
from lunarbook.reading import read_station


@pytest.fixture(scope="module")
def bogor():
    return paper_record(read_station("bogor").record)


def constant_mape(record):
    return mape_by_calendar(
        paper_scores(reproduce(paper_splits(paper_months(record)), [])[0]), ["length"]
    )


def test_bogor_gives_the_papers_own_figures(bogor):
    months = paper_months(bogor).groupby("calendar")["rain_mm"]
    printed = published(1).groupby("calendar")["rain_mm"]
    assert months.size()["hijri"] == 286
    assert months.head(4).tolist()[:5] == printed.head(4).tolist()[:5]


def test_the_papers_gauge_is_known_by_its_rain(made_up_record):
    assert is_papers_gauge(read_station("bogor").record)
    assert not is_papers_gauge(read_station("jakarta").record)
    assert paper_record(made_up_record).equals(made_up_record)


def test_a_short_record_is_told_how_much_it_needs(made_up_rain):
    with pytest.raises(TooShortError, match="needs 5 years"):
        paper_record(daily_record(made_up_rain(4)))


def test_a_solar_year_is_12_37_lunar_months(bogor):
    months = paper_months(bogor)
    peaks = strongest_periods(spectral_regression(months))
    np.testing.assert_allclose(peaks["period"], [12, 365.2425 / 29.5306], atol=0.02)
    rain = months.loc[months["calendar"] == "hijri", "rain_mm"].to_numpy()
    angle = 2 * np.pi * np.arange(len(rain)) / 12
    _, (residual,), *_ = np.linalg.lstsq(np.c_[angle * 0 + 1, np.cos(angle), np.sin(angle)], rain)
    assert peaks.loc["hijri", "at_12"] == pytest.approx(
        100 - 100 * residual / len(rain) / rain.var()
    )


@pytest.mark.parametrize("end", ["2012-03-31", "2022-12-31"])
def test_the_sliding_end_agrees_with_cutting_the_record(bogor, end):
    mape = constant_mape(bogor[bogor["end"] <= end]).loc[4]
    assert sliding_end(bogor, 4)[end] == pytest.approx(mape["hijri"] - mape["gregorian"])


def test_recursive_forecasts_ignore_the_test_months_and_one_step_ones_read_them(bogor):
    months = paper_months(bogor, ["hijri"])
    halved = months.assign(rain_mm=months["rain_mm"].where(months.index < 280, 150))
    before, after = (
        reproduce([Split(one, 6, 6)], [Network("gru", epochs=3)])[0]
        .query("model == 'gru'")
        .groupby("mode")["forecast_mm"]
        .agg(list)
        for one in (months, halved)
    )
    assert before["recursive"] == after["recursive"]
    assert before["one-step"][0] == pytest.approx(before["recursive"][0], rel=1e-5)
    assert np.not_equal(before["one-step"], after["one-step"]).tolist() == [False] + [True] * 5


@pytest.mark.parametrize(("hijri_mape", "outcome"), [(10, "reproduced"), (90, "not reproduced")])
def test_the_scorecard_follows_the_scores(hijri_mape, outcome):
    levels = [["gregorian", "hijri"], NETWORKS, LENGTHS, ["one-step", "training"]]
    scores = pd.MultiIndex.from_product(levels, names=["calendar", "model", "length", "mode"])
    scores = scores.to_frame(index=False).assign(mbe=-5.0)
    scores["mape"] = np.where(scores["calendar"] == "hijri", hijri_mape, 50.0)
    scores["mape"] -= scores["model"].str.startswith("stacked")
    card = scorecard(scores, pd.DataFrame({"period": [12, 12.37]}), False).set_index("Claim")
    assert card.loc["Hijri MAPE is lower at lengths 3, 4, 6, 12 and 24", "Outcome"] == outcome
    assert card.loc["Hijri MAPE is not lower at lengths 16 and 18", "Outcome"] != outcome
    assert card.loc["Stacking lowers MAPE"].tolist() == ["56 of 56", "reproduced"]
    assert card.loc["Two directions lower MAPE", "Outcome"] == "not reproduced"
    assert card["Outcome"].iloc[0] == "partly"
