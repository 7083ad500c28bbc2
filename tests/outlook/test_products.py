import numpy as np
import pandas as pd
import pytest

from lunarbook.errors import LunarbookError, TooShortError
from lunarbook.forecasting.fold import QUANTILE_COLUMNS, QUANTILES
from lunarbook.outlook import make_outlook, outlook_text, verify
from lunarbook.rain.records import Station, daily_record

CONTRACT = "station,calendar,model,origin,lead,start,end,actual_mm,forecast_mm"


@pytest.fixture(scope="module")
def outlook(enso_record, made_up_indices):
    el_nino = made_up_indices.copy()
    el_nino.loc["2009-08", "nino34"] = 2.5
    station = Station("Hill", enso_record[enso_record["end"] <= "2009-09-10"])
    return make_outlook(station, "gregorian", el_nino, threshold=100)


def test_the_table_has_one_row_for_each_lead(outlook):
    assert list(outlook)[:28] == CONTRACT.split(",") + QUANTILE_COLUMNS
    assert list(outlook["lead"]) == list(range(1, 13))
    assert (outlook["origin"] == "2009-08-31").all()
    assert outlook["label"][[0, 11]].tolist() == ["September 2009", "August 2010"]
    total = outlook.dropna(subset="three_month_q50").squeeze()
    assert (total["three_month_start"], total["three_month_end"]) == (
        pd.Timestamp("2009-09-01"),
        pd.Timestamp("2009-11-30"),
    )
    assert total["three_month_normal_mm"] == pytest.approx(outlook["normal_mm"][:3].sum(), rel=0.1)


def test_chances_agree_with_the_quantiles(outlook):
    for _, row in outlook.iterrows():
        amounts = [row["lower_tercile_mm"], 100, 0.85 * row["normal_mm"]]
        levels = np.interp(amounts, row[QUANTILE_COLUMNS].astype(float), QUANTILES)
        chances = row[["chance_below_normal", "chance_0_to_100_mm", "chance_under_85_percent"]]
        assert chances.astype(float).clip(0.05, 0.95).to_numpy() == pytest.approx(levels, abs=0.005)
    assert outlook.filter(regex="^chance_.*_normal").sum(axis=1).to_numpy() == pytest.approx(
        1, 1e-5
    )
    assert (1 - outlook["chance_over_threshold"]).to_numpy() == pytest.approx(
        outlook["chance_0_to_100_mm"], abs=1e-5
    )


def test_an_el_nino_is_called_dry_and_the_skill_is_named(outlook):
    assert outlook["chance_below_normal"][0] > 0.8
    text = " ".join(outlook_text(outlook).split())
    assert "beat climatology at the lead and season of: September 2009" in text
    assert "For the others, plan on the normal range" in text
    assert "Chance of more than 100 mm" in text


def test_the_skill_is_that_of_the_lead_and_season(made_up_record):
    outlook = make_outlook(Station("Hill", made_up_record), "gregorian", None)
    expected = outlook[["lead", "season"]].merge(verify(made_up_record, None))
    assert list(outlook["season"][1:3]) == ["Dec-Feb", "Mar-May"]
    for score in ("skill", "skill_low", "tercile_skill"):
        assert outlook[score].to_numpy() == pytest.approx(expected[score], abs=1e-4)


def test_a_dry_season_gets_the_chance_of_any_rain(made_up_rain):
    rain = made_up_rain()
    record = daily_record(rain.mask(rain.index.month.isin(range(5, 10)), 0))
    outlook = make_outlook(Station("Wadi", record), "hijri", None).set_index("label", drop=False)
    summer, winter = outlook.loc["Rajab 1431"], outlook.loc["Safar 1431"]
    assert np.isnan(summer["chance_below_normal"])
    assert summer["chance_any_rain"] < 0.1 < 0.99 < winter["chance_any_rain"]
    tables = {part.split("\n")[0]: part for part in outlook_text(outlook).split("\n\n")}
    assert "Rajab" in tables["Chance of any rain, where it is often dry"]
    assert "Rajab" not in tables["Chance of below-, near- or above-normal rain"]


@pytest.mark.parametrize("wetness", [0, 1])
def test_the_shortest_record_gets_an_outlook_that_claims_no_skill(made_up_rain, wetness):
    record = daily_record(wetness * made_up_rain(years=9)[:"1998-02"])
    text = outlook_text(make_outlook(Station("Hill", record), "gregorian", None))
    assert "too few years or too little rain" in text
    assert "nan" not in text


def test_old_readings_and_late_indices_are_pointed_out(made_up_rain, made_up_indices, caplog):
    late = made_up_indices[:"1998-11"].copy()
    late.loc["1998-06":, "dmi"] = np.nan
    outlook = make_outlook(Station("Hill", daily_record(made_up_rain(years=9))), "gregorian", late)
    assert outlook["q50"].notna().all()
    old, nino, dmi = caplog.messages
    assert "ended on 1998-12-31" in old and "years ago" in old
    assert "last month of Niño 3.4" in nino
    assert "Dipole" in dmi and "neutral" in dmi


def test_a_current_record_draws_no_warning(made_up_rain, caplog):
    today = pd.Timestamp.today()
    rain = made_up_rain(years=10, first_year=today.year - 9)[:today]
    make_outlook(Station("Hill", daily_record(rain)), "gregorian", None)
    assert not caplog.messages


def test_refusals_say_what_is_needed(made_up_rain):
    station = Station("Hill", daily_record(made_up_rain(years=6)))
    with pytest.raises(TooShortError, match="needs 8 years"):
        make_outlook(station, "gregorian", None)
    for threshold in (-1, np.nan, np.inf):
        with pytest.raises(LunarbookError, match="0 mm or more"):
            make_outlook(station, "gregorian", None, threshold)
