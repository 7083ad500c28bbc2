import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import yaml
from bs4 import BeautifulSoup

from lunarbook import write_bulletin
from lunarbook.errors import LunarbookError
from lunarbook.files import RESOURCES
from lunarbook.outlook import make_outlook
from lunarbook.outlook.bulletin import words
from lunarbook.outlook.bulletin.gauges import study_gauges
from lunarbook.outlook.bulletin.page import bulletin_page, spi_class
from lunarbook.outlook.bulletin.tables import outlook_csv, track_record
from lunarbook.outlook.normals import spi
from lunarbook.rain.calendars import HIJRI_MONTHS
from lunarbook.reading import read_station
from lunarbook.settings import Parameters

ISSUED = "2022-03-15"
HOSTILE = "=<script>alert(1)</script> {{ 7*7 }}"
LIST = f"""id,file,name,lat,lon
long,long.csv,"{HOSTILE}",-3,104
short,short.csv,Short,-3.5,104.5
totals,totals.csv,Totals,,
old,old.csv,Old,-4,103
lost,lost.csv,Lost,,
"""


@pytest.fixture(scope="module")
def rain(made_up_rain):
    return made_up_rain(years=33, first_year=1990)


@pytest.fixture(scope="module")
def station_list(rain, tmp_path_factory):
    folder = tmp_path_factory.mktemp("gauges")
    rain.to_csv(folder / "long.csv")
    rain["2012":].drop(pd.Timestamp("2022-02-10")).to_csv(folder / "short.csv")
    rain["2010":].resample("MS").sum().to_period("M").rename_axis("month").to_csv(
        folder / "totals.csv"
    )
    rain[:"2000"].to_csv(folder / "old.csv")
    (folder / "list.csv").write_text(LIST)
    return folder / "list.csv"


@pytest.fixture(scope="module")
def gauges(station_list):
    return study_gauges(Parameters(station=str(station_list), issued=ISSUED, threshold=300), None)


def page_of(gauges, **options):
    settings = Parameters(station="list.csv", issued=ISSUED, **options)
    return BeautifulSoup(bulletin_page(gauges, {}, None, [], settings), "html.parser")


def text_of(tag):
    return " ".join(tag.get_text(" ").split())


def test_last_month_is_set_against_the_mean_of_1991_to_2020(gauges, rain):
    totals = rain.resample("MS").sum()
    normal = totals["1991":"2020"][lambda each: each.index.month == 2].mean()
    long, short = gauges[0].last_month, gauges[1].last_month
    share = totals["2022-02-01"] / normal
    assert (long["mm"], long["normal_mm"]) == pytest.approx((totals["2022-02-01"], normal))
    assert long["percent_of_normal"] == round(100 * share)
    assert long["class"] == ("below" if share < 0.85 else "above" if share > 1.15 else "normal")
    assert (short["normal_period"], short["prorated"]) == ("fitted", True)
    assert short["normal_mm"] == pytest.approx(normal, rel=0.2)


def test_the_spi_agrees_with_climate_indices(gauges, rain):
    from climate_indices import compute, indices

    def theirs(monthly, scale):
        years = (1990, 1990, 1990 + len(monthly) // 12 - 1)
        gamma, months = indices.Distribution.gamma, compute.Periodicity.monthly
        return indices.spi(monthly, scale, gamma, *years, months)

    totals = rain.resample("MS").sum()
    assert gauges[0].last_month["spi_3"] == pytest.approx(
        theirs(totals.to_numpy(), 3)[-11], abs=0.01
    )
    arid = (totals.to_numpy() - 250).clip(min=0).reshape(-1, 12)
    arid[-1, 0] = 30
    assert 0.1 < (arid[:, 0] == 0).mean() < 0.9
    assert spi(arid[:, 0]) == pytest.approx(theirs(arid.ravel(), 1)[-12], abs=0.02)


def test_an_spi_needs_years_and_rain_and_never_calls_no_rain_wet():
    assert np.isnan(spi(np.arange(1.0, 8)))
    assert np.isnan(spi(np.zeros(30)))
    assert spi(np.append([3.0, 5, 9, 20], np.zeros(26))) < 0
    classes = [spi_class(value) for value in (-2, -1.5, -1, -0.99, 1, 1.99)]
    assert classes == ["very_dry", "dry", "rather_dry", "near_normal", "rather_wet", "wet"]


@pytest.mark.parametrize(("kind", "calendar"), [("months", "gregorian"), ("dekads", "dekad")])
def test_the_outlooks_are_those_of_the_outlook_command(gauges, station_list, kind, calendar):
    station = read_station(station_list.with_name("short.csv"))
    expected = make_outlook(station, calendar, None, None, ISSUED).head(3)
    columns = ["start", "q10", "q50", "measured_mm", "chance_over_115_percent", "skill"]
    pd.testing.assert_frame_equal(gauges[1].outlooks[kind][columns], expected[columns])


def test_the_page_says_what_each_gauge_could_not_give(gauges, station_list):
    page = page_of(gauges, threshold=300)
    text = text_of(page)
    assert "Old (to 31 December 2000)" in text_of(page.header)
    assert "lost : There is no file or folder 'lost.csv'" in text
    assert "no dasarian outlook for Totals" in text
    assert "for lack of lat and lon: Totals" in text
    assert "March II 11/3–20/3" in text
    assert "Over 300 mm" in text
    assert str(station_list.parent) not in text
    assert not re.search(r"\bnan\b|None", text)


def test_the_page_shows_the_numbers_of_the_csv(gauges):
    table = outlook_csv(gauges, words.Words("en"))
    assert table.groupby("id", sort=False).size().tolist() == [6, 6, 3, 6, 1]
    april = table.query("id == 'short' and label == 'April 2022'").squeeze()
    row = page_of(gauges).select("table.months tbody")[1].select("tr")[2]
    assert text_of(row).startswith(f"April {april.q50:.0f} {april.q10:.0f}–{april.q90:.0f} medium")
    chances = april[["chance_over_115_percent", "usual_chance_over_115_percent"]]
    assert text_of(row).endswith("{:.0%} ({:.0%})".format(*chances))


def test_a_gauges_name_stays_text(gauges):
    page = page_of(gauges)
    assert HOSTILE in text_of(page)
    assert not page.select("script")


def test_rain_with_no_memory_is_not_called_predictable(gauges):
    record = track_record(gauges)
    assert len(record) == 6
    assert not record["verdict"].str.endswith("better").any()
    assert record["inside"].between(0.75, 0.88).all()


def test_the_indonesian_page_has_bmkgs_terms_and_says_who_wrote_it(gauges):
    page = page_of(gauges, language="id")
    assert page.html["lang"] == "id"
    for english in page.select("[lang=en]"):
        english.decompose()
    text = text_of(page.body)
    for term in ("Sifat hujan", "Bawah Normal", "dasarian", "Februari 2022", "ditulis oleh model"):
        assert term in text
    assert not re.search(r"\b(the|and|March|February)\b|\d\.\d", text)


def test_both_languages_fill_the_same_blanks_and_know_the_months():
    every = yaml.safe_load(words.SENTENCES.read_text("utf-8"))
    for key, both in every["sentences"].items():
        english, indonesian = (set(re.findall("{.*?}", both[each])) for each in ("en", "id"))
        assert english == indonesian, key
    assert set(HIJRI_MONTHS) - set(every["months"]["id"]) == {"Safar", "Rajab", "Ramadan"}


def test_ramadan_can_be_asked_for_by_indonesias_dates(station_list):
    file = str(station_list.with_name("short.csv"))
    options = {"calendar": "hijri-indonesia", "language": "id"}
    gauges = study_gauges(Parameters(station=file, issued=ISSUED, **options), None)
    text = text_of(page_of(gauges, **options))
    assert "Analisis hujan Rajab 1443" in text
    assert "Ramadan 3/4–1/5" in text  # as the ministry announced; Umm al-Qura began a day before


def test_a_faulty_list_and_a_list_of_no_use_are_refused(tmp_path):
    for row, reason in {"a,a.csv,3": "too many cells", "a,a.csv": "a: There is no file"}.items():
        (tmp_path / "list.csv").write_text(f"id,file\n{row}\n")
        with pytest.raises(LunarbookError, match=reason):
            study_gauges(Parameters(station=str(tmp_path / "list.csv")), None)


@pytest.mark.parametrize("name", ["index.html", "outlook.csv"])
def test_a_file_of_someone_elses_is_never_replaced(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(LunarbookError, match="not part of a bulletin"):
        write_bulletin("bogor", tmp_path, indices="none")
    assert (tmp_path / name).read_text() == "mine"


@pytest.mark.slow
def test_the_command_writes_a_page_that_fits_a_phone_and_needs_nothing_else(station_list, tmp_path):
    from playwright.sync_api import sync_playwright

    day = pd.Timestamp(ISSUED).date()
    failures = write_bulletin(station_list, tmp_path, "id", "none", issued=day, threshold=300)
    assert list(failures) == ["lost"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["index.html", "outlook.csv"]
    assert f"'{HOSTILE}" in (tmp_path / "outlook.csv").read_text("utf-8")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.set_viewport_size({"width": 390, "height": 800})
        fetched = []
        page.on("request", lambda request: fetched.append(request.url))
        page.goto((tmp_path / "index.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [800, 800]
        assert fetched == [page.url]


@pytest.mark.slow
def test_the_notebook_runs_with_no_tensorflow_and_replaces_its_own_files(tmp_path):
    (tmp_path / "bulletin").mkdir()
    (tmp_path / "bulletin" / "index.html").write_text(
        '<meta name="generator" content="lunarbook bulletin">'
    )
    blocked = "import sys, runpy; sys.modules['tensorflow'] = sys.modules['keras'] = None"
    script = f"{blocked}; runpy.run_path(sys.argv[1])"
    notebook = RESOURCES / "notebooks" / "bulletin.py"
    subprocess.run([sys.executable, "-c", script, notebook], cwd=tmp_path, check=True)
    assert "Bogor" in (tmp_path / "bulletin" / "index.html").read_text("utf-8")
