import re

import numpy as np
import pandas as pd
import pytest

from lunarbook import Parameters, rain_outlook
from lunarbook.errors import LunarbookError, TooShortError
from lunarbook.forecasting.fold import QUANTILE_COLUMNS
from lunarbook.outlook import day_in_book, make_outlook
from lunarbook.outlook.normals import normals
from lunarbook.outlook.text import has_skill, leaning, outlook_text, percent
from lunarbook.outlook.verification import verify
from lunarbook.rain.climate import QUANTILES
from lunarbook.rain.predictors import Predictors
from lunarbook.rain.records import Station, daily_record

CONTRACT = "station,calendar,model,origin,lead,start,end,actual_mm,forecast_mm"


def issue(rain, issued, calendar="gregorian", indices=None, threshold=None):
    return make_outlook(Station("Hill", daily_record(rain)), calendar, indices, threshold, issued)


def words(outlook):
    return " ".join(outlook_text(outlook).split())


@pytest.fixture(scope="module")
def outlook(enso_record, ocean_months, as_published):
    el_nino = ocean_months.copy()
    el_nino.loc["2009-07", "nino34"] = 2.5
    station = Station("Hill", enso_record[enso_record["end"] < "2009-09-01"])
    return make_outlook(station, "gregorian", as_published(el_nino), 100, "2009-09-01")


def test_the_table_has_one_row_for_each_lead(outlook):
    assert list(outlook)[:28] == CONTRACT.split(",") + QUANTILE_COLUMNS
    assert list(outlook["lead"]) == list(range(1, 13))
    assert (outlook["origin"] == "2009-08-31").all()
    assert outlook["label"][[0, 11]].tolist() == ["September 2009", "August 2010"]


def test_three_months_together_agree_with_their_months(outlook):
    total = outlook.dropna(subset="three_month_q50").squeeze()
    assert (
        f"{total['three_month_start']:%F} {total['three_month_end']:%F}" == "2009-09-01 2009-11-30"
    )
    for column in ("mean_mm", "normal_mm"):
        assert total[f"three_month_{column}"] == pytest.approx(outlook[column][:3].sum(), abs=0.01)
    quantiles = total.filter(regex=r"three_month_q\d").astype(float)
    assert quantiles.mean() == pytest.approx(total["three_month_mean_mm"], rel=0.03)


@pytest.mark.parametrize("models", [(), "harmonic"])
def test_a_typed_spike_counts_as_a_lost_day_until_it_is_confirmed(made_up_rain, models, caplog):
    rain = made_up_rain(years=12, first_year=2000)
    typed = rain.copy()
    typed["2011-02-14"] = round(1.6 * rain.max())
    options = {"indices": "none", "issued": "2011-03-01", "models": models}
    held = rain_outlook(typed, **options)
    assert "2011-02-14 is held back" in caplog.text
    lost = rain_outlook(rain.drop(pd.Timestamp("2011-02-14")), **options)
    pd.testing.assert_frame_equal(held, lost)
    assert not rain_outlook(typed, confirmed="2011-02-14", **options).equals(held)


def test_chances_agree_with_the_quantiles(outlook):
    for _, row in outlook.iterrows():
        amounts = [row["lower_tercile_mm"], 100, 0.85 * row["normal_mm"]]
        levels = np.interp(amounts, row[QUANTILE_COLUMNS].astype(float), QUANTILES)
        chances = row[["chance_below_normal", "chance_0_to_100_mm", "chance_under_85_percent"]]
        assert chances.astype(float).clip(0.05, 0.95).to_numpy() == pytest.approx(levels, abs=0.005)
    assert outlook.filter(regex="^chance_.*_normal").sum(axis=1).tolist() == pytest.approx(
        [1] * 12, 1e-5
    )


def test_an_el_nino_is_called_dry_and_the_advice_follows_the_numbers(outlook):
    first, text = outlook.iloc[0], words(outlook)
    assert first["chance_below_normal"] > 0.8
    assert first["usual_chance_below_normal"] == pytest.approx(1 / 3, abs=1e-5)
    assert f"to {first['q90']:.0f} mm in September 2009" in text
    assert "lean drier than usual for September 2009" in text
    assert "beat climatology at the lead and season of September 2009" in text
    assert "normal range" not in text
    assert "Chance of more than 100 mm" in text


def test_the_skill_is_that_of_the_lead_and_season(made_up_record):
    outlook = make_outlook(Station("Hill", made_up_record), "gregorian", None, None, "2010-01-01")
    expected = outlook[["lead", "season"]].merge(verify(made_up_record, None))
    for score in ("skill", "skill_low", "tercile_skill"):
        assert outlook[score].to_numpy() == pytest.approx(expected[score], abs=1e-4)


@pytest.mark.parametrize("calendar", ["gregorian", "hijri", "dekad"])
def test_nothing_after_the_day_of_issue_is_seen(
    enso_record, made_up_indices, indices_until, calendar
):
    day = "1989-09-17"
    whole, cut = (
        make_outlook(Station("Hill", record), calendar, indices, None, day)
        for record, indices in [
            (enso_record, made_up_indices),
            (enso_record[enso_record["end"] <= day], indices_until(day)),
        ]
    )
    pd.testing.assert_frame_equal(whole, cut)
    assert whole["start"][0] <= pd.Timestamp(day) <= whole["end"][0]


def test_rain_already_measured_counts_as_measured(made_up_rain):
    rain = made_up_rain()
    rain["2009-02-01":"2009-02-25"] = 40
    first = issue(rain, "2009-02-25", threshold=500).iloc[0]
    assert (first["measured_mm"], first["days_measured"]) == (1000, 25)
    assert first["chance_over_threshold"] == 1 > 0.05 > first["usual_chance_over_threshold"]
    assert 1000 <= first["q05"] < first["q95"] < 1150
    last_day = issue(rain, "2009-02-28")
    assert last_day.loc[0, ["q05", "q95"]].tolist() == pytest.approx([rain["2009-02"].sum()] * 2)


def test_recent_months_with_gaps_still_inform_it(made_up_rain):
    rain = made_up_rain()
    patchy = (rain.index >= "2009-01") & (rain.index.day % 2 == 0)
    dry, wet = (
        issue(rain.mask(rain.index >= "2009-01", mm).mask(patchy), "2009-05-01") for mm in (0, 20)
    )
    assert dry["label"][0] == "May 2009"
    assert dry["q50"][1] != pytest.approx(wet["q50"][1], rel=0.03)
    assert "The record is old" not in words(dry)


def test_an_old_record_says_so_first_and_gives_the_season_of_today(made_up_rain):
    outlook = issue(made_up_rain(), None)
    assert outlook["start"][0] <= pd.Timestamp.today().normalize() <= outlook["end"][0]
    assert outlook_text(outlook).split("\n\n")[1].startswith("The record is old")
    assert outlook["chance_below_normal"].tolist() == pytest.approx([1 / 3] * 12, abs=1e-5)
    assert "No period leans" in words(outlook)


def test_the_normal_is_the_mean_of_1991_to_2020_where_the_record_covers_it(made_up_rain):
    rain = made_up_rain(years=42, first_year=1981)
    rain = rain.mask((rain.index.month == 3) & rain.index.year.isin(range(1991, 1998)))
    outlook = issue(rain, "2022-01-01")
    totals = rain["1991":"2020"].resample("MS").sum()
    means = totals.groupby(totals.index.month).mean().drop(3)
    assert outlook["normal_mm"].drop(2).tolist() == pytest.approx(means.tolist(), abs=0.001)
    assert outlook["normal_period"][1:3].tolist() == ["1991-2020", "1981-2021"]
    marches = rain[:"2021"].resample("MS").sum(min_count=1)[2::12]
    assert outlook["normal_mm"][2] == pytest.approx(marches.mean(), abs=0.001)
    assert "the years that it has in 1981-2021" in words(outlook)


def test_ten_years_give_a_mean_to_class_a_month_by_but_a_fitted_outlook(made_up_rain):
    rain = made_up_rain(years=10)
    rain = rain.mask((rain.index.month == 3) & (rain.index.year < 1993))
    outlook = issue(rain, "2000-01-01")
    assert set(outlook["normal_period"]) == {"fitted"}
    february, march = normals(daily_record(rain), outlook[1:3]).itertuples(index=False)
    assert february == (pytest.approx(rain[rain.index.month == 2].sum() / 10), "1990-1999", 10)
    assert np.isnan(march.normal_mm)


@pytest.mark.parametrize(
    ("day", "start", "end"),
    [("01", "01-02", "03-31"), ("02", "02-01", "04-30"), ("31", "02-01", "04-30")],
)
def test_the_next_three_months_hold_no_rain_that_has_fallen(made_up_rain, day, start, end):
    rain = made_up_rain(years=12)
    rain["2001-01-01":"2001-01-31"] = 0
    rain["2001-01-01"] = 0 if day == "31" else 300
    outlook = rain_outlook(rain, indices="none", issued=f"2001-01-{day}", confirmed="2001-01-01")
    total = outlook.iloc[2].filter(like="three_month_").rename(lambda name: name[12:])
    assert f"{total['start']:%m-%d} {total['end']:%m-%d}" == f"{start} {end}"
    assert total["measured_mm"] == 0
    assert total["mean_mm"] == pytest.approx(total["normal_mm"], rel=0.15)
    assert not re.search("lean (drier|wetter) than usual for January", words(outlook))


@pytest.mark.parametrize(
    ("last_reading", "day"), [("08-31", "09-01"), ("09-04", "09-04"), ("09-23", "09-23")]
)
def test_dekads_add_up_to_their_months(enso_record, made_up_indices, last_reading, day):
    record = enso_record[enso_record["end"] <= f"1987-{last_reading}"]
    dekads, months = (
        make_outlook(Station("Hill", record), calendar, made_up_indices, None, f"1987-{day}")
        for calendar in ("dekad", "gregorian")
    )
    sums = dekads.groupby(dekads["start"].dt.month, sort=False)["mean_mm"].sum()
    fallen = record.loc[
        record["start"].between("1987-09-01", dekads["start"][0], "left"), "rain_mm"
    ]
    sums.iloc[0] += fallen.sum()
    assert sums.tolist()[:4] == pytest.approx(months["mean_mm"].tolist()[:4])


def test_the_same_printed_numbers_get_the_same_verdict():
    random = np.random.default_rng(0)
    chance, usual = random.uniform(0.4, 0.47, 2000), random.uniform(0.3, 0.36, 2000)
    rows = pd.DataFrame({"chance_below_normal": chance, "usual_chance_below_normal": usual})
    for name in ("above_normal", "no_rain", "any_rain"):
        rows[[f"chance_{name}", f"usual_chance_{name}"]] = 0.3
    printed = [rows[name].map(percent) for name in rows.columns[:2]]
    assert set(leaning(rows).isna().groupby(printed).mean()) == {0, 1}
    skills = pd.DataFrame(
        {"skill": [0.0149, 0.0151, 0.0249], "skill_low": 0.01, "skill_high": 0.04}
    )
    assert has_skill(skills).tolist() == [False, True, True]


def test_a_book_issues_from_the_end_of_an_old_record(made_up_record):
    today = pd.Timestamp.today().normalize()
    unset, given = Parameters(station=""), Parameters(station="", issued="2015-03-01")
    assert day_in_book(made_up_record, unset) == pd.Timestamp("2010-01-01")
    assert day_in_book(made_up_record, given) == pd.Timestamp("2015-03-01")
    assert day_in_book(made_up_record.assign(end=today - pd.Timedelta(days=40)), unset) == today


def test_months_never_observed_get_no_normal_and_no_chances(made_up_rain):
    rain = made_up_rain()
    outlook = issue(rain.mask(rain.index.month.isin([7, 8])), "2009-06-10")
    numbers = outlook.filter(regex="^(q|chance|usual|normal|mean|forecast)")
    assert numbers.loc[[1, 2]].isna().all(axis=None)
    assert outlook["q50"].drop([1, 2]).notna().all()
    assert outlook["three_month_q50"].isna().all()
    assert "no outlook for July 2009, August 2009" in words(outlook)
    assert "nan" not in words(outlook)


def test_a_dry_season_gets_the_chance_of_any_rain(made_up_rain):
    rain = made_up_rain()
    outlook = issue(rain.mask(rain.index.month.isin(range(5, 10)), 0), "2009-12-31", "hijri")
    summer, winter = outlook.set_index("label").loc[["Rajab 1431", "Safar 1431"]].itertuples()
    assert np.isnan(summer.chance_below_normal)
    assert summer.chance_any_rain < 0.1 < 0.99 < winter.chance_any_rain
    tables = {part.split("\n")[0]: part for part in outlook_text(outlook).split("\n\n")}
    assert "Rajab" in tables["Chance of any rain, where it is often dry"]
    assert "Rajab" not in tables["Chance of below-, near- or above-normal rain"]


@pytest.mark.parametrize("wetness", [0, 1])
def test_the_shortest_record_gets_an_outlook_that_claims_no_skill(made_up_rain, wetness):
    text = words(issue(wetness * made_up_rain(years=9), "1998-03-05"))
    assert "too few years or too little rain" in text
    assert "nan" not in text


def test_late_indices_are_pointed_out_and_current_ones_are_not(
    made_up_rain, made_up_indices, indices_until, caplog
):
    issue(made_up_rain(years=9), "1998-12-31", indices=made_up_indices)
    assert not caplog.messages
    late = Predictors(indices_until("1998-09-30").rows.query("name == 'nino34'"))
    issue(made_up_rain(years=9), "1998-12-31", indices=late)
    nino, dmi = caplog.messages
    assert "Niño 3.4 came out around 1998-09-10" in nino
    assert "Dipole" in dmi and "left out" in dmi


def test_refusals_say_what_is_needed(made_up_rain):
    rain = made_up_rain(years=10)
    with pytest.raises(TooShortError, match="needs 8 years"):
        issue(rain, "1996-01-01")
    with pytest.raises(TooShortError, match="no reading by the day of issue"):
        issue(rain, "1980-01-01")
    for day, reason in {"1 May": "as 2020-01-31", "2999-01-01": "over a year"}.items():
        with pytest.raises(LunarbookError, match=reason):
            rain_outlook(rain, indices="none", issued=day)
    for threshold in (-1, np.nan, np.inf):
        with pytest.raises(LunarbookError, match="Bad value .* for threshold"):
            rain_outlook(rain, indices="none", threshold=threshold)


def test_zeros_typed_in_for_the_future_are_not_rain(made_up_rain, tmp_path):
    today = pd.Timestamp.today().normalize()
    rain = made_up_rain(years=12, first_year=today.year - 10)
    rain.mask(rain.index > today, 0).to_csv(tmp_path / "rain.csv")
    first = rain_outlook(tmp_path / "rain.csv", indices="none").iloc[0]
    assert first["start"] <= today <= first["end"]
    assert first["origin"] <= today
    assert first["days_measured"] <= today.day


def test_a_month_that_lacks_its_last_day_is_used(made_up_rain):
    rain = made_up_rain()[:"2009-12-30"]
    december = issue(rain, "2009-12-31").iloc[0]
    assert december["days_measured"] == 30
    assert december["measured_mm"] == pytest.approx(rain["2009-12"].sum())
    seen, unseen = (issue(each, "2010-01-02") for each in (rain, rain[:"2009-11"]))
    assert seen["label"][0] == "January 2010"
    assert seen["q50"][0] != unseen["q50"][0]


def test_the_real_cases_that_misled(real_data):
    def outlook(name, issued):
        return rain_outlook(real_data / "stations" / f"{name}.csv", indices="none", issued=issued)

    flood = outlook("jakarta", "2020-02-25").iloc[0]
    assert (round(flood["measured_mm"]), flood["chance_over_500_mm"]) == (986, 1)
    kupang = outlook("kupang", "2020-09-30")
    assert kupang["label"][0] == "September 2020"
    assert kupang["usual_chance_under_85_percent"].max() > 0.7  # plain climatology, shown as such


def test_a_fault_that_showed_only_after_the_day_of_issue_is_not_yet_known(made_up_record):
    def measured(known_after):
        faulty = made_up_record["start"] >= "2009-03-01"
        record = made_up_record.assign(suspect=faulty, known_after=known_after)
        outlook = make_outlook(Station("Hill", record), "gregorian", None, None, "2009-03-10")
        return outlook["days_measured"][0]

    assert (measured(0), measured(60)) == (0, 10)
