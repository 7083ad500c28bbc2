"""The method that lives in the chapters' own cells, against answers worked out another way."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hijridate import Gregorian

from lunarbook.fair.placebo import placebo_table
from lunarbook.files import DATA
from lunarbook.networks.design import NETWORKS
from lunarbook.paper.protocol import LENGTHS, paper_months
from lunarbook.rain.calendars import calendar_title
from lunarbook.rain.records import daily_record
from lunarbook.settings import Settings

QUICK = Settings(effort="quick", epochs=1)


def month_of(days, calendar, shift=0):
    """A running number for each day's month, without the package's calendars."""
    days = days - pd.Timedelta(days=shift)
    dates = [Gregorian.fromdate(day).to_hijri() for day in days] if calendar == "hijri" else days
    return np.array([12 * date.year + date.month for date in dates])


def constant_mape(totals, tested):
    totals = np.asarray(totals)
    return 100 * np.abs(totals[:-tested].mean() / totals[-tested:] - 1).mean()


def over_lengths(totals):
    return np.mean([constant_mape(totals, length) for length in LENGTHS])


@pytest.fixture(scope="module")
def rain(made_up_rain):
    """No month is dry."""
    return made_up_rain(9, first_year=2000)[:"2008-08-31"] + 1


@pytest.fixture(scope="module")
def gappy(rain):
    """It starts and ends inside a Hijri month, and lacks two days that are tested."""
    gappy = rain[:"2008-03-31"].copy()
    gappy["2008-02-12":"2008-02-13"] = np.nan
    return gappy


@pytest.fixture(scope="module")
def repaired(gappy, run_cells):
    chapter = SimpleNamespace(record=daily_record(gappy))
    return run_cells("hindcast", ["repairs"], chapter=chapter, settings=QUICK)


def test_each_repair_moves_the_constant_forecasts_gap_as_it_does_by_hand(gappy, repaired):
    solar, lunar = (gappy.groupby(month_of(gappy.index, one)) for one in ("gregorian", "hijri"))
    solar_prorated, lunar_prorated = (one.mean() * one.size() for one in (solar, lunar))
    lunar_prorated = lunar_prorated.iloc[1:-1]
    middles = lunar.apply(lambda days: days.index.mean()).iloc[1:-1]
    same_dates = [
        constant_mape(lunar_prorated, (middles >= start).sum())
        for start in (pd.Timestamp("2008-04-01") - pd.DateOffset(months=n) for n in LENGTHS)
    ]
    expected = [
        over_lengths(lunar.sum()) - over_lengths(solar.sum()),
        over_lengths(lunar.sum().iloc[1:-1]) - over_lengths(solar.sum()),
        over_lengths(lunar_prorated) - over_lengths(solar_prorated),
        over_lengths(lunar_prorated) - over_lengths(solar_prorated),  # a mean needs no scaling
        np.mean(same_dates) - over_lengths(solar_prorated),
    ]
    assert len(set(np.round(expected, 2))) == 4
    np.testing.assert_allclose(repaired.steps["mean"], expected, atol=1e-6)


@pytest.mark.parametrize("scale_on_past", [False, True])
def test_a_flood_in_the_test_months_reaches_training_until_scaling_is_repaired(
    repaired, scale_on_past
):
    def fitted(flood_mm):
        split = repaired.make_splits(scale_on_past=scale_on_past)[0]
        split.months.loc[split.months.index[-1], "rain_mm"] += flood_mm
        forecasts, _ = repaired.reproduce([split], repaired.seeded(QUICK, ["lstm"]))
        return forecasts.query("model == 'lstm' and mode == 'training'")["forecast_mm"]

    assert fitted(0).equals(fitted(5000)) == scale_on_past


@pytest.mark.parametrize("keep_stub", [True, False])
def test_sliding_the_end_agrees_with_cutting_the_days(rain, keep_stub, run_cells):
    names = {"record": daily_record(rain), "settings": QUICK, "paper_months": paper_months}
    page = run_cells("placebo", ["constant", "sliding"], **names)
    assert page.ends[0] == pd.Timestamp("2004-12-31")
    for end in ["2005-06-30", "2008-08-31"]:
        cut = rain[:end]
        solar, lunar = (cut.groupby(month_of(cut.index, one)).sum() for one in QUICK.calendars)
        cuts_a_month = Gregorian.fromdate(cut.index[-1] + pd.Timedelta(days=1)).to_hijri().day > 1
        if cuts_a_month and not keep_stub:
            lunar = lunar.iloc[:-1]
        expected = over_lengths(lunar) - over_lengths(solar)
        assert page.margin_at(pd.Timestamp(end), keep_stub) == pytest.approx(expected)


def test_the_placebo_table_finds_the_calendar_in_which_an_effect_is_planted(made_up_rain):
    rain = made_up_rain(12) + 1
    planted = month_of(rain.index, "hijri", shift=21)
    rain *= np.where(planted % 2, 1.6, 0.4)
    table = placebo_table(daily_record(rain), QUICK).set_index(["model", "calendar"])

    skill = table.loc["arima", "fair_skill"]
    assert skill.idxmax() == "hijri+21"
    assert skill["hijri+21"] > 0.4
    assert (table.loc["harmonic", "fair_skill"] == 0).all()

    placebo = rain.groupby(planted).sum()
    solar = rain.groupby(month_of(rain.index, "gregorian")).sum()
    wins = [constant_mape(placebo, n) < constant_mape(solar, n) for n in LENGTHS]
    found = table.loc[("mean", "hijri+21")]
    assert found["paper_mape"] == pytest.approx(over_lengths(placebo))
    assert found["paper_wins"] == pytest.approx(np.mean(wins))


@pytest.fixture(scope="module")
def scorecard(run_cells):
    names = {"pd": pd, "NETWORKS": NETWORKS, "calendar_title": calendar_title}
    return run_cells("comparison", ["claims"], **names)


@pytest.mark.parametrize(("hijri_mape", "outcome"), [(10, "holds"), (90, "fails")])
def test_the_scorecard_follows_the_scores(scorecard, hijri_mape, outcome):
    levels = [["gregorian", "hijri"], NETWORKS, LENGTHS, ["one-step", "training"]]
    scores = pd.MultiIndex.from_product(levels, names=["calendar", "model", "length", "mode"])
    scores = scores.to_frame(index=False)
    scores["mape"] = np.where(scores["calendar"] == "hijri", hijri_mape, 50.0)
    scores["mape"] -= scores["length"] == 4
    scores["mbe"] = np.where(scores["model"].str.startswith("stacked"), -4.0, -5.0)
    claims = scorecard.differences(scores, "hijri", papers_gauge=True)
    card = {claim: (scorecard.share_held(one), scorecard.outcome(one)) for claim, one in claims}

    assert card["Hijri MAPE is lower at lengths 3, 4, 6, 12 and 24"][1] == outcome
    assert card["Hijri MAPE is higher at lengths 16 and 18"][1] != outcome
    assert card["Hijri MAPE is lowest at length 4"] == (1, "holds")
    assert card["Gregorian MAPE is lowest at length 3 or 6"] == (0, "fails")
    assert card["Stacked networks are less biased"] == (1, "holds")
    assert card["Bidirectional networks are less biased"] == (0, "fails")
    # Lower for Hijri is not enough, while the Gregorian 50% is far above the paper's range.
    assert card["Training MAPE is under 19%, and lower for Hijri"][1] == "fails"


def test_the_scorecard_counts_the_papers_own_tables(scorecard):
    table_2 = pd.read_csv(DATA / "paper_table2.csv").assign(mode="one-step")
    table_3 = pd.read_csv(DATA / "paper_table3.csv").query("metric == 'mape'")
    printed = pd.concat([table_2, table_3.assign(mode="training", mape=table_3["value"])])
    claims = dict(scorecard.differences(printed, "hijri", papers_gauge=True))
    assert scorecard.share_held(claims["Stacked networks are less biased"]) == 49 / 56
    assert scorecard.share_held(claims["Gregorian forecasts run low"]) == 1
    assert scorecard.share_held(claims["Training MAPE is under 19%, and lower for Hijri"]) == 1
    assert scorecard.outcome(claims["MAPE is highest at length 24"]) == "not testable"


@pytest.mark.parametrize("period", [6, 12.37, 36])
def test_the_period_of_a_planted_wave_is_found(period, run_cells):
    noise = np.random.default_rng(0).normal(0, 10, 900)
    rain = pd.Series(100 + 50 * np.sin(2 * np.pi * np.arange(900) / period + 1) + noise)
    found = run_cells("comparison", ["period"]).strongest_period(rain)
    assert found == pytest.approx(period, abs=0.03)


def test_the_smallest_effect_is_found_reliably_at_every_larger_size(run_cells):
    smallest_effects = run_cells("stations", ["smallest"]).smallest_effects
    rows = {"group": "all", "model": "m", "effect": "regional", "percent": [1, 2, 5, 10]}
    power = pd.DataFrame(rows | {"p_value": 0.01, "found": [0.8, 0.6, 0.8, 1]})
    assert smallest_effects(power).iloc[0].dropna().to_dict() == {"regional": 5}
    missed = power.assign(p_value=[0.01, 0.01, 0.07, 0.01])
    assert smallest_effects(missed)["regional"].item() == 10
