import numpy as np
import pandas as pd
import pytest

from lunarbook.errors import TooShortError
from lunarbook.files import DATA
from lunarbook.networks.design import Network
from lunarbook.paper.protocol import (
    Split,
    is_papers_gauge,
    paper_months,
    paper_record,
    reproduce,
)
from lunarbook.rain.records import daily_record
from lunarbook.reading import read_station


@pytest.fixture(scope="module")
def bogor():
    return paper_record(read_station("bogor").record)


def test_bogor_gives_the_papers_own_figures(bogor):
    months = paper_months(bogor).groupby("calendar")["rain_mm"]
    printed = pd.read_csv(DATA / "paper_table1.csv").groupby("calendar")["rain_mm"]
    assert months.size()["hijri"] == 286
    assert months.head(4).tolist()[:5] == printed.head(4).tolist()[:5]


def test_the_papers_gauge_is_known_by_its_rain(made_up_record):
    assert is_papers_gauge(read_station("bogor").record)
    assert is_papers_gauge(read_station("bogor", start="2000", end="2022-12-31").record)
    assert not is_papers_gauge(read_station("bogor", end="2021-12-31").record)
    assert not is_papers_gauge(read_station("bogor", end="1999-12-31").record)
    assert not is_papers_gauge(read_station("jakarta").record)
    assert paper_record(made_up_record).equals(made_up_record)


def test_a_short_record_is_told_how_much_it_needs(made_up_rain):
    with pytest.raises(TooShortError, match="needs 5 years"):
        paper_record(daily_record(made_up_rain(4)))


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
