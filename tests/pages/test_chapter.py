import jupytext
import pandas as pd
import papermill
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from lunarbook.errors import LunarbookError
from lunarbook.pages import display
from lunarbook.pages.chapter import Chapter
from lunarbook.publishing.chapters import CHAPTERS, NOTEBOOKS
from lunarbook.settings import Parameters


@pytest.mark.parametrize("name", CHAPTERS)
def test_a_pair_is_in_sync_and_holds_no_output(name):
    script, notebook = (jupytext.read(NOTEBOOKS / f"{name}.{kind}") for kind in ("py", "ipynb"))
    assert [(cell.source, cell.metadata.get("tags")) for cell in script.cells] == [
        (cell.source, cell.metadata.get("tags")) for cell in notebook.cells
    ]
    assert not any(cell.get("outputs") for cell in notebook.cells)


@pytest.mark.parametrize("name", CHAPTERS)
def test_papermill_sees_the_parameters_with_the_packages_defaults(name):
    declared = papermill.inspect_notebook(str(NOTEBOOKS / f"{name}.ipynb"))
    assert "station" in declared
    defaults = {key: eval(value["default"]) for key, value in declared.items()}
    assert Parameters(**defaults).model_dump() == Parameters(station="bogor").model_dump()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"staton": "kupang.csv"}, "Did you mean 'station'"),
        ({"Station": "kupang.csv"}, "Did you mean 'station'"),
        ({"STATION": "kupang.csv"}, "Did you mean 'station'"),
        ({"station": 123}, "-r station"),
        ({"refresh": "false"}, "Bad value 'false' for refresh"),
        ({"lags": 1.5}, "Bad value 1.5 for lags"),
        ({"station": "nowhere.csv"}, "no file or folder"),
    ],
)
def test_a_bad_parameter_never_falls_back_to_bogor(given, message):
    with pytest.raises(LunarbookError, match=message):
        Chapter({"station": "bogor", "In": [], "_hidden": 1} | given).introduce()


def test_papermill_stops_on_a_misspelt_parameter(tmp_path):
    source, output = str(NOTEBOOKS / "conversion.ipynb"), str(tmp_path / "out.ipynb")
    with pytest.raises(papermill.PapermillExecutionError, match="Unknown parameter 'staton'"):
        papermill.execute_notebook(source, output, {"staton": "x.csv"}, progress_bar=False)


@given(st.text("<>*_`[]()#$&{}|\\!:abc ", min_size=1))
def test_literal_text_survives_markdown(text):
    (inline,) = MarkdownIt().parseInline(display.literal(text))
    assert {token.type for token in inline.children} <= {"text"}
    assert "".join(token.content for token in inline.children) == " ".join(text.split())


def test_a_table_escapes_its_text_and_rounds_its_numbers(monkeypatch):
    shown = []
    monkeypatch.setattr(display, "display", lambda output, **_: shown.append(output))
    display.tabulate(pd.DataFrame({"<i>": ["<script>"], "mm": [1234.56], "gap": [None]}), "<b>", 1)
    assert not any(tag in shown[0].data for tag in ("<i>", "<script>", "<b>"))
    assert ">1,234.6<" in shown[0].data and ">–<" in shown[0].data
