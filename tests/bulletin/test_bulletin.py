import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from lunarbook import write_bulletin
from lunarbook.errors import LunarbookError
from lunarbook.files import RESOURCES
from lunarbook.outlook import make_outlook
from lunarbook.outlook.bulletin import lean_record, overview, save, study_gauges, track_record
from lunarbook.outlook.bulletin.tables import outlook_csv
from lunarbook.outlook.bulletin.writing import VOCABULARY, bulletin_page
from lunarbook.rain.calendars import HIJRI_MONTHS
from lunarbook.reading import read_station
from lunarbook.settings import Parameters

ISSUED = "2022-03-15"
HOSTILE = "=<script>alert(1)</script> {{ 7*7 }}"
LIST = f"""id,file,name,lat,lon,confirmed
long,long.csv,"{HOSTILE}",-3,104,
short,short.csv,Short,-3.5,104.5,
totals,totals.csv,Totals,,,
old,old.csv,Old,-4,103,
young,young.csv,Young,-4,104,
typo,typo.csv,Typo,-3,103,
storm,typo.csv,Storm,-3,105,2022-02-14
lost,lost.csv,Lost,,,
"""


@pytest.fixture(scope="module")
def rain(made_up_rain):
    return made_up_rain(years=33, first_year=1990)


@pytest.fixture(scope="module")
def station_list(rain, tmp_path_factory):
    folder = tmp_path_factory.mktemp("gauges")
    rain.to_csv(folder / "long.csv")
    rain["2012":].drop(pd.Timestamp("2022-02-10")).to_csv(folder / "short.csv")
    totals = rain["2010":].resample("MS").sum().to_period("M")
    totals.rename_axis("month").to_csv(folder / "totals.csv")
    rain[:"2000"].to_csv(folder / "old.csv")
    rain["2021":].to_csv(folder / "young.csv")
    typo = rain["2018":].copy()
    typo["2022-02-14"] = round(1.6 * typo.max())
    typo.to_csv(folder / "typo.csv")
    (folder / "list.csv").write_text(LIST)
    return folder / "list.csv"


def studied(station, issued=ISSUED, **options):
    return study_gauges(Parameters(station=str(station), issued=issued, **options), None)


@pytest.fixture(scope="module")
def gauges(station_list):
    return studied(station_list, threshold=300)


def page_of(gauges, issued=ISSUED, **options):
    settings = Parameters(station="list.csv", issued=issued, **options)
    return BeautifulSoup(bulletin_page(gauges, None, settings), "html.parser")


def text_of(tag):
    return " ".join(tag.get_text().split())


def test_last_month_is_set_against_the_mean_that_the_page_shows(gauges, rain):
    february = rain.resample("MS").sum()[lambda each: each.index.month == 2]
    normal, own_mean = february["1991":"2020"].mean(), february["2012":"2021"].mean()
    long, short = gauges[0].facts, gauges[1].facts
    share = february["2022-02-01"] / normal
    assert (long["mm"], long["normal_mm"]) == pytest.approx((february["2022-02-01"], normal))
    assert long["percent_of_normal"] == round(100 * share)
    assert long["class"] == ("below" if share < 0.85 else "above" if share > 1.15 else "normal")
    assert short["prorated"]
    assert f"{own_mean:.0f} 2012–2021" in text_of(page_of(gauges).select("table tr")[2])


@pytest.mark.parametrize(("kind", "calendar"), [("months", "gregorian"), ("dekads", "dekad")])
def test_the_outlooks_are_those_of_the_outlook_command(gauges, station_list, kind, calendar):
    station = read_station(station_list.with_name("short.csv"))
    expected = make_outlook(station, calendar, None, None, ISSUED).head(3)
    columns = ["start", "q10", "q50", "measured_mm", "chance_over_115_percent", "skill"]
    pd.testing.assert_frame_equal(gauges[1].outlooks[kind].head(3)[columns], expected[columns])


def test_the_headline_is_of_time_to_come_and_of_gauges_that_report(gauges):
    head = text_of(page_of(gauges).header)
    assert "from readings to 15 March 2022" in head
    assert "Outlook for 1 April to 30 June 2022" in head
    for paragraph in page_of(gauges).header.select("p")[1:3]:
        counts = re.findall(r"\d+", text_of(paragraph).split(":")[1])
        assert sum(map(int, counts)) == 6
    assert "recent readings: Old." in head


def test_a_dry_month_that_has_ended_does_not_make_the_outlook_lean(rain, tmp_path):
    dry = rain["2012":].copy()
    dry["2022-01"] /= 20
    dry.to_csv(tmp_path / "dry.csv")
    line = text_of(page_of(studied(tmp_path / "dry.csv", "2022-01-31"), "2022-01-31").ol)
    assert "1 February to 30 April 2022: no clear lean" in line


def test_the_page_says_what_each_gauge_could_not_give_in_plain_words(gauges, station_list):
    page = page_of(gauges, threshold=300)
    text, lines = text_of(page.body), [text_of(line) for line in page.select("ol li")]
    assert "No reading since 31 December 2000" in lines[3]
    assert re.search(r"February: \d+ mm, not classed \(too few years.* too short", lines[4])
    assert "could not be used: lost" in text
    assert "no dasarian outlook for Totals" in text
    assert "position is not known: Totals" in text
    assert "March II 11/3–20/3" in text
    assert "Over 300 mm" in text
    assert not re.search(r"\b(nan|None|NaT|lat|lon)\b|--|_", text)
    table = outlook_csv(gauges).set_index("id")
    assert "There is no file or folder 'lost.csv'" in table.loc["lost", "problem"]
    assert str(station_list.parent) not in table.to_csv()


def test_a_reading_far_past_the_record_is_held_back_until_it_is_confirmed(gauges, station_list):
    typo, storm = gauges[5:7]
    mm, highest = typo.held[pd.Timestamp("2022-02-14")]
    assert mm == round(1.6 * highest)
    assert f"Typo: the {mm:.0f} mm of 14 February 2022" in text_of(page_of(gauges).header)
    assert np.isnan(typo.facts["mm"])
    assert typo.facts["no_class"] == "held_back"
    assert [gauge.id for gauge in gauges if gauge.held] == ["typo"]
    [alone] = studied(station_list.with_name("typo.csv"), confirmed="2020-01-01, 2022-02-14")
    assert alone.facts["mm"] == storm.facts["mm"] > mm
    with pytest.raises(LunarbookError, match="In confirmed: .* day or the month first"):
        studied(station_list, confirmed="3/2/2022")


def test_a_record_too_short_for_an_outlook_still_gets_its_analysis(station_list, rain, tmp_path):
    assert not write_bulletin(
        station_list.with_name("young.csv"), tmp_path, "id", "none", issued=ISSUED
    )
    row = pd.read_csv(tmp_path / "outlook.csv").squeeze()
    assert row["last_month_mm"] == pytest.approx(rain["2022-02"].sum())
    assert row["days_without_rain"] == (rain[:ISSUED][::-1] < 1).cummin().sum()


def test_the_page_shows_the_numbers_of_the_csv(gauges):
    table = outlook_csv(gauges)
    assert table.groupby("id", sort=False).size().tolist() == [7, 7, 4, 7, 1, 1, 1, 1]
    april = table.query("id == 'short' and label == 'April 2022'").squeeze()
    row = text_of(page_of(gauges).select("#gauge-2 tr")[2])
    assert row.startswith(f"April {april.mean_mm:.0f} {april.q10:.0f}–{april.q90:.0f} medium")
    chances = april[["chance_over_115_percent", "usual_chance_over_115_percent"]]
    assert row.endswith("{:.0%} ({:.0%})".format(*chances))


def test_the_last_outlook_is_the_one_that_was_issued_then(gauges, station_list, rain):
    then = make_outlook(
        read_station(station_list.with_name("long.csv")), "gregorian", None, None, "2021-12-01"
    )
    earlier = gauges[0].earlier
    assert earlier["q10"].tolist() == pytest.approx([*then["q10"][:3], then["three_month_q10"][2]])
    fell = [*rain["2021-12":"2022-02"].resample("MS").sum(), rain["2021-12-02":"2022-02"].sum()]
    assert earlier["actual_mm"].tolist() == pytest.approx(fell)


def test_a_gauges_name_stays_text(gauges):
    page = page_of(gauges)
    assert HOSTILE in text_of(page.ol)
    assert not page.select("script")


def test_rain_with_no_memory_is_not_called_predictable(gauges):
    record = track_record(gauges)
    assert len(record) == 8
    assert not record["verdict"].str.endswith("better").any()
    assert record["inside"].between(0.72, 0.88).all()


def test_a_good_forecast_from_outside_reaches_its_gauge_and_earns_a_record(rain, tmp_path):
    months = rain.resample("MS").sum()
    anomaly = months.groupby(months.index.month).transform(
        lambda own: (own - own.mean()) / own.std()
    )
    issued = months.index - pd.Timedelta(days=120)
    noise = np.random.default_rng(0).normal(0, 0.5, len(months))
    forecasts = {"month": months.index.to_period("M"), "issued": issued, "model": anomaly + noise}
    pd.DataFrame(forecasts).to_csv(tmp_path / "model.csv", index=False)
    months.to_period("M").rename_axis("month").to_csv(tmp_path / "rain.csv")
    (tmp_path / "list.csv").write_text("id,file,predictors\na,rain.csv,model.csv\nb,rain.csv,\n")
    helped, plain = studied(tmp_path / "list.csv")
    assert (helped.predictors, plain.predictors) == (("model",), ())
    note = text_of(page_of([helped, plain]).select_one("#predictors"))
    assert re.search("At one gauge .* model.* clearly helped", note)
    record = lean_record([helped])
    assert record["came"] > record["chance"] + 0.2
    assert f"{record['came']:.0%} came true" in text_of(page_of([helped]).select_one("#record"))
    [shared] = studied(tmp_path / "rain.csv", predictors=str(tmp_path / "model.csv"))
    pd.testing.assert_frame_equal(shared.ahead, helped.ahead)


def test_a_sheet_with_a_column_for_each_gauge_is_a_list(rain, tmp_path):
    sheet = pd.DataFrame({"Sekayu": rain["2020":], "Lahat": 2 * rain["2020":]})
    sheet.to_csv(tmp_path / "sheet.csv")
    facts = overview(studied(tmp_path / "sheet.csv")).set_index("station")
    assert facts["mm"].to_dict() == pytest.approx(sheet.loc["2022-02"].sum().to_dict())


def test_the_indonesian_page_has_bmkgs_terms_and_says_who_wrote_it(gauges):
    page = page_of(gauges, language="id")
    assert page.html["lang"] == "id"
    text = text_of(page.body)
    for term in ("Sifat hujan", "Bawah Normal", "Prediksi", "Februari 2022", "ditulis oleh model"):
        assert term in text
    assert not re.search(r"\b(the|and|March|February)\b|\d\.\d", text)


def test_both_languages_fill_the_same_blanks_and_know_the_months():
    for key, both in VOCABULARY["sentences"].items():
        english, indonesian = (set(re.findall("{.*?}", both[each])) for each in ("en", "id"))
        assert english == indonesian, key
    assert set(HIJRI_MONTHS) - set(VOCABULARY["months"]["id"]) == {"Safar", "Rajab", "Ramadan"}


def test_ramadan_is_given_in_any_month_by_indonesias_dates(station_list):
    options = {"issued": "2021-09-01", "calendar": "hijri-indonesia", "language": "id"}
    page = page_of(studied(station_list.with_name("short.csv"), **options), **options)
    assert "Analisis hujan Zulhijah 1442" in text_of(page)
    assert re.search(r"Ramadan 1443: \d+–\d+ mm", text_of(page.ol))
    assert "Ramadan 3/4–1/5" in text_of(page)  # as announced; Umm al-Qura began a day before


def test_palembangs_drought_and_belitangs_june(real_data):
    palembang = studied(real_data / "network" / "sumsel_bmkg.csv.gz", "1997-09-30")
    assert "56 days without rain (very long)" in text_of(page_of(palembang, "1997-09-30").ol)
    [belitang] = studied(real_data / "network" / "sumsel_belitang.csv.gz", "2022-07-01")
    assert (belitang.facts["mm"], belitang.facts["class"]) == (140, "normal")
    assert belitang.earlier["fell"]["June 2022"] == "normal"


def test_a_faulty_list_and_a_list_of_no_use_are_refused(tmp_path):
    for row, reason in {"a,a.csv,3": "too many cells", "a,a.csv": "a: There is no file"}.items():
        (tmp_path / "list.csv").write_text(f"id,file\n{row}\n")
        with pytest.raises(LunarbookError, match=reason):
            studied(tmp_path / "list.csv")


@pytest.mark.parametrize("name", ["index.html", "outlook.csv"])
def test_a_file_of_someone_elses_is_never_replaced(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(LunarbookError, match="not as lunarbook wrote it"):
        write_bulletin("bogor", tmp_path, indices="none")
    assert (tmp_path / name).read_text() == "mine"


@pytest.mark.parametrize("name", ["index.html", "outlook.csv"])
def test_a_locked_file_leaves_the_last_bulletin_whole(gauges, tmp_path, monkeypatch, name):
    settings = Parameters(station="list.csv", issued=ISSUED)
    save(gauges[4:5], None, settings, tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}

    def as_on_windows(source, target, replace=os.replace):
        if Path(target).name == name:
            raise PermissionError(13, "The file is open in another program")
        replace(source, target)

    monkeypatch.setattr(os, "replace", as_on_windows)
    with pytest.raises(LunarbookError, match=f"Cannot write .*{name}"):
        save(gauges[5:6], None, settings, tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.slow
def test_the_page_fits_a_phone_keeps_headings_in_view_and_needs_nothing_else(gauges, tmp_path):
    from playwright.sync_api import sync_playwright

    settings = Parameters(station="list.csv", issued=ISSUED, language="id", threshold=300)
    save(gauges, None, settings, tmp_path)
    assert f"'{HOSTILE}" in (tmp_path / "outlook.csv").read_text("utf-8")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.set_viewport_size({"width": 360, "height": 640})
        fetched = []
        page.on("request", lambda request: fetched.append(request.url))
        page.goto((tmp_path / "index.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.locator("figure > svg .mark").count() == 2 * 6
        assert fetched == [page.url]
        page.click("ol a[href='#gauge-2']")
        assert page.locator(".months thead th").first.bounding_box()["y"] == pytest.approx(0, abs=1)


@pytest.mark.slow
def test_the_command_and_the_notebook_agree_and_load_no_tensorflow(tmp_path):
    def run(script, *unwanted):
        blocked = f"import sys; sys.modules.update(dict.fromkeys({('tensorflow', *unwanted)}))"
        subprocess.run([sys.executable, "-c", f"{blocked}; {script}"], cwd=tmp_path, check=True)
        return [path.read_text("utf-8") for path in sorted((tmp_path / "bulletin").iterdir())]

    words = ["bulletin", "bogor", "--indices", "none", "-o", "bulletin"]
    command = f"from lunarbook.cli import main; sys.exit(main({words}))"
    files = run(command, "papermill", "lunarbook.publishing", "lunarbook.study")
    assert "Bogor" in files[0]
    assert (
        run(f"import runpy; runpy.run_path({str(RESOURCES / 'notebooks' / 'bulletin.py')!r})")
        == files
    )


def test_cells_that_wait_to_be_filled_in_are_no_dry_days(rain, tmp_path):
    own = rain["2012":]
    on_mondays = own + own.shift().where(own.index.day_of_week == 0, 0)
    own = on_mondays.mask(own.index.day_of_week == 6)
    own[:"2022-03-12"].reindex(own.index).to_csv(tmp_path / "hill.csv")
    [gauge] = studied(tmp_path / "hill.csv")
    assert gauge.facts["last_reading"] == pd.Timestamp("2022-03-12")
    assert gauge.outlooks["months"]["days_measured"].iloc[0] == 12


def test_a_held_reading_leaves_the_rest_of_the_running_month(rain, tmp_path):
    rain["2012":].mask(lambda mm: mm.index == "2022-03-03", 280).to_csv(tmp_path / "hill.csv")
    [gauge] = studied(tmp_path / "hill.csv")
    others = rain["2022-03-01":ISSUED].drop(pd.Timestamp("2022-03-03"))
    assert gauge.held and gauge.ahead["measured_mm"].iloc[0] == pytest.approx(others.sum())


def test_a_file_with_only_this_months_forecast_is_taken(station_list, tmp_path):
    (tmp_path / "new.csv").write_text("issued,month,model\n2022-03-10,2022-04,1\n")
    [gauge] = studied(station_list.with_name("short.csv"), predictors=tmp_path / "new.csv")
    assert len(gauge.ahead) and len(gauge.earlier)
