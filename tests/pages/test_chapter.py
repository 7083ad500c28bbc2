import base64
import io
import re

import matplotlib.pyplot as plt
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from PIL import Image

from lunarbook.errors import LunarbookError
from lunarbook.pages import display
from lunarbook.pages.chapter import Chapter
from lunarbook.pages.words import FILES, NOTEBOOK_ONLY, counted, literal
from lunarbook.reading import read_station

LISTED = 'station = "bogor"\neffort = "standard"'


def notebook_after(*cells):
    """The `globals()` of a notebook that has run these cells."""
    namespace = {"In": ["", *cells]}
    for cell in cells:
        exec(cell, namespace)
    return namespace


@pytest.fixture
def shown(monkeypatch):
    outputs = []

    def keep(output, metadata=None):
        files = (metadata or {}).get(FILES, {})
        output.files = {path: base64.b64decode(content) for path, content in files.items()}
        output.in_book = NOTEBOOK_ONLY not in (metadata or {})
        outputs.append(output)

    monkeypatch.setattr(display, "display", keep)
    monkeypatch.setattr(display, "offers_files", True)
    return outputs


@pytest.mark.parametrize("cell", ["# Parameters\n{}", LISTED + "\n{}"], ids=["passed", "typed"])
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("staton = 'kupang.csv'", "Did you mean 'station'"),
        ("STATION = 'kupang.csv'", "Did you mean 'station'"),
        ("rain_units = 'inch'", "Did you mean 'rain_unit'"),
        ("station = 123", "-r station"),
        ("refresh = 'false'", "Bad value 'false' for refresh"),
        ("lags = 1.5", "Bad value 1.5 for lags"),
        ("station = 'nowhere.csv'", "no file or folder"),
    ],
)
def test_a_bad_parameter_never_falls_back_to_bogor(cell, line, message):
    with pytest.raises(LunarbookError, match=message):
        Chapter(notebook_after(LISTED, cell.format(line))).introduce()


def test_any_unknown_name_from_papermill_stops():
    with pytest.raises(LunarbookError, match="Unknown parameter 'city'"):
        Chapter(notebook_after(LISTED, "# Parameters\ncity = 'Kupang'"))


def test_a_readers_own_variables_change_nothing():
    own = "import calendar\nstations = ['a']\nyears = 10\nstart = 0.5\nlags = 'many'"
    namespace = notebook_after(f"{LISTED}\nmy_note = 'first try'", own)
    assert Chapter(namespace).given == {"station": "bogor", "effort": "standard"}


def test_an_unlisted_parameter_takes_effect_and_papermills_warning_is_answered(capfd):
    cells = LISTED, "# Parameters\nrain_unit = 'inch'\neffort = 'quick'", "units = 4"
    settings = Chapter(notebook_after(*cells)).settings
    assert (settings.reading.rain_unit, settings.effort, settings.units) == ("inch", "quick", 4)
    assert "Using rain_unit, which papermill calls unknown" in capfd.readouterr().err


def test_running_the_set_up_again_takes_edits_but_not_later_cells_variables():
    later, edited = "year = 2020\nname = 'lstm'", f"{LISTED}\nstation = 'jakarta'\nlags = 6"
    namespace = notebook_after(LISTED, later, edited)
    namespace["chapter"] = Chapter(notebook_after(LISTED))
    assert Chapter(namespace).given == {"station": "jakarta", "effort": "standard", "lags": 6}


def test_a_model_typed_into_a_chapter_that_takes_none_is_refused():
    with pytest.raises(LunarbookError, match="Nothing in this chapter uses models"):
        Chapter(notebook_after(f"{LISTED}\nmodels = ['ridge']"), never=["models"])


@pytest.mark.parametrize(
    ("listed", "line"),
    [
        (LISTED, "models = ['ridge']"),
        (LISTED, "predictor_delay = 3"),
        ("station = 'x'", "lags = 6"),
    ],
)
def test_a_parameter_that_reaches_nothing_is_refused(listed, line):
    with pytest.raises(LunarbookError, match=f"Nothing in this chapter uses {line.split()[0]}"):
        Chapter(notebook_after(listed, f"# Parameters\n{line}"))


def test_only_a_chapter_that_trains_warns_of_a_smoke_test(shown):
    for listed, warns in [("station = 'bogor'", False), (LISTED, True)]:
        Chapter(notebook_after(listed, "# Parameters\neffort = 'quick'")).introduce()
        assert any("smoke test" in output.data for output in shown) == warns


def test_a_chapter_names_its_predictors(made_up_rain, tmp_path, shown):
    made_up_rain(3).resample("MS").mean().rename("warmth").to_csv(file := tmp_path / "sea.csv")
    Chapter({"station": "bogor", "predictors": str(file)}).introduce()
    assert any("**Predictors:** warmth" in output.data for output in shown if output.in_book)


def test_rows_after_the_day_of_issue_cannot_stop_a_chapter(made_up_rain, tmp_path, shown):
    rain, sea = tmp_path / "rain.csv", tmp_path / "sea.csv"
    made_up_rain(3).to_csv(rain)
    sea.write_text(made_up_rain(3).resample("MS").mean().to_csv() + "1993-01-01,1..2\n")
    Chapter({"station": str(rain), "predictors": str(sea), "issued": "1992-06-30"}).introduce()
    assert "January 1990 to June 1992" in shown[0].data


@pytest.mark.parametrize("asked", [False, True])
def test_a_notebook_names_the_suspects_and_a_book_only_where_asked(
    made_up_rain, tmp_path, shown, asked
):
    rain = made_up_rain(8)
    rain["1996-01":"1996-01"] = rain["1995-01":"1995-01"].to_numpy()
    rain.to_csv(file := tmp_path / "gauge.csv")
    (warning,) = read_station(file).warnings
    Chapter({"station": str(file)}).introduce(suspects=asked)
    notes = [(output.data, output.in_book) for output in shown if "Note" in output.data]
    assert notes == [(f"*Note.* {literal(warning)}", asked)]


@given(st.text("<>*_`[]()#$&{}|\\!:abc ", min_size=1))
def test_literal_text_survives_markdown(text):
    (inline,) = MarkdownIt().parseInline(literal(text))
    assert {token.type for token in inline.children} <= {"text"}
    assert "".join(token.content for token in inline.children) == " ".join(text.split())


def test_counts_read_as_english():
    assert [counted(n, "month") for n in (0, 1, 1200)] == ["no months", "1 month", "1,200 months"]
    assert counted(2, "copy", "copies") == "2 copies"


def test_a_table_escapes_its_text_and_rounds_only_what_is_read(shown):
    table = pd.DataFrame({"<i>": ["=<script>"], "mm": [1234.56], "5% & $x_1$": [None]})
    display.tabulate(table, "<b> #1", 1, name="t")
    (output,) = shown
    assert not any(tag in output.data for tag in ("<i>", "<script>", "<b>"))
    assert ">1,234.6<" in output.data and ">–<" in output.data
    assert output.files["tables/t.csv"].decode().splitlines()[1] == "'=<script>,1234.56,"
    latex = output.files["tables/t.tex"].decode()
    assert r"$<$i$>$ & mm & 5\% \& \$x\_1\$ \\" in latex
    assert r"& 1,234.6 &" in latex and r"\caption{$<$b$>$ \#1}" in latex


def test_a_table_shows_formats_and_labels_but_its_file_holds_numbers(shown):
    rows = pd.MultiIndex.from_tuples([(2020, "Hijri"), (2021, "Hijri")], names=["Year", "Calendar"])
    table = pd.DataFrame({"Gap": [0.0021, -0.0001], "Share": [1 / 3, 1], "Days": [1200, 5]}, rows)
    display.tabulate(table, "Gaps", {"Gap": "+.3f", "Share": ".0%", "Days": ".0f"}, name="t")
    display.tabulate(table, "Gaps again")
    named, unnamed = shown
    first, second = BeautifulSoup(named.data, "html.parser").tbody("tr")
    assert [cell.text for cell in first("th")] == ["2020", "Hijri"]
    assert first.text.split()[2:] == ["+0.002", "33%", "1,200"]
    assert second.text.split()[2:] == ["+0.000", "100%", "5"]
    saved = pd.read_csv(io.BytesIO(named.files["tables/t.csv"]), index_col=[0, 1])
    pd.testing.assert_frame_equal(saved, table)
    assert not unnamed.files


def test_a_figure_comes_as_a_vector_and_at_300_dpi(shown):
    _, axes = plt.subplots(figsize=(2, 1))
    display.show(axes, "A caption", name="f")
    picture, caption = shown
    assert Image.open(io.BytesIO(picture.data)).size == (300, 150)
    assert Image.open(io.BytesIO(caption.files["figures/f.png"])).size == (600, 300)
    assert re.search(rb"MediaBox \[ 0 0 144 72 \]", caption.files["figures/f.pdf"])
    with pytest.raises(LunarbookError, match="cannot name a file"):
        display.show(axes, "A caption", name="../f")
