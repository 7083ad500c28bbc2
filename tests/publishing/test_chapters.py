"""From notebooks to pages: what is reused, what is published, and where links lead."""

import base64
import datetime
import json

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from lunarbook import convert
from lunarbook.errors import LunarbookError, TooCoarseError
from lunarbook.pages.words import FILES
from lunarbook.publishing import chapters, pages, source
from lunarbook.rain.months import to_months

LISTED = ("study", "calendar", "models")


def notebook(*outputs, more=()):
    listed = 'station = "bogor"  # the gauge\neffort = "standard"'
    listed += "".join(f"\n{name} = None" for name in more)
    return new_notebook(
        cells=[
            new_markdown_cell("# Title\n\nSee [skill](../book/glossary.md#skill)."),
            new_code_cell(listed, metadata={"tags": ["parameters"]}),
            new_code_cell("say()", outputs=list(outputs), metadata={"tags": ["front-answer"]}),
        ]
    )


def sentence(text):
    return new_output("display_data", {"text/markdown": text})


@pytest.fixture
def build(monkeypatch, tmp_path, made_up_rain):
    """Builds a book of one made-up chapter, and returns whether that had to run."""
    (tmp_path / "study").mkdir()
    files = {"study/scores.csv": "1", "model.py": "def mine(fold): ..."}
    files |= {
        "data/land.csv": "1",
        "code/rain.py": "1",
        "starts.csv": "start\n2000-01-01\n2000-01-31",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    made_up_rain(2).to_csv(tmp_path / "rain.csv")
    given = {"station": "rain.csv", "study": "study", "calendar": "starts.csv"}
    runs = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LUNARBOOK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(chapters, "DATA", tmp_path / "data")
    monkeypatch.setattr(chapters, "PACKAGE", tmp_path / "code")
    monkeypatch.setattr(chapters, "distributions", list)
    monkeypatch.setattr(chapters, "CHAPTERS", ["one"])
    monkeypatch.setattr(chapters, "read_notebook", lambda name: notebook(more=LISTED))
    monkeypatch.setattr(chapters.Kernel, "run", lambda _, one, *__: runs.append(one) or one)

    def run(**changes):
        runs.clear()
        chapters.run_chapters(tmp_path / "book", given | changes)
        return bool(runs)

    assert run()
    return run


def test_an_unchanged_chapter_is_neither_run_nor_written_again(build, tmp_path):
    written = (page := tmp_path / "book/chapters/one.ipynb").stat().st_mtime_ns
    (left_over := tmp_path / "book/chapters/old.ipynb").write_text("")
    assert not build()
    assert page.stat().st_mtime_ns == written and not left_over.exists()


@pytest.mark.parametrize(
    ("file", "more"),
    [
        ("rain.csv", "1992-01-01,5.0"),
        ("study/scores.csv", "2"),
        ("starts.csv", "\n2000-03-01"),
        ("data/land.csv", "2"),
        ("code/rain.py", "2"),
    ],
)
def test_a_changed_file_runs_the_chapter_again(build, tmp_path, file, more):
    with (tmp_path / file).open("a") as opened:
        opened.write(more)
    assert build()


def test_a_new_parameter_notebook_or_day_runs_the_chapter_again(build, monkeypatch):
    class Tomorrow(datetime.date):
        today = staticmethod(lambda: datetime.date.today() + datetime.timedelta(1))

    assert build(lags=6)
    monkeypatch.setattr(
        chapters, "read_notebook", lambda name: notebook(sentence("new"), more=LISTED)
    )
    assert build()
    monkeypatch.setattr(chapters, "date", Tomorrow)
    assert build()


def test_a_chapter_with_a_users_model_is_never_reused(build):
    assert build(models="model.py:mine") and build(models="model.py:mine")
    assert build(models=["ridge"]) and not build(models=["ridge"])


def test_a_book_hands_each_chapter_what_it_uses_and_refuses_the_rest(build, monkeypatch):
    def run(_, one, given, title):
        handed[title.split()[-1]] = set(given)
        return one

    handed, notebooks = {}, {"one": notebook(more=LISTED), "two": notebook(more=["predictors"])}
    monkeypatch.setattr(chapters, "CHAPTERS", list(notebooks))
    monkeypatch.setattr(chapters, "read_notebook", notebooks.get)
    monkeypatch.setattr(chapters.Kernel, "run", run)
    build(lags=6, predictor_delay=3)
    assert handed == {
        "one": {"station", "lags", "study", "calendar"},
        "two": {"station", "lags", "predictor_delay"},
    }
    with pytest.raises(LunarbookError, match="Nothing in the book uses language"):
        build(language="id")


@pytest.mark.parametrize("effort", ["quick", "full"])
def test_a_smoke_test_is_announced_before_any_claim(build, tmp_path, effort):
    build(effort=effort)
    opening = json.loads((tmp_path / "book/chapters/one.ipynb").read_text())["cells"][0]["source"]
    assert ("smoke test" in "".join(opening).partition("See")[0]) == (effort == "quick")
    assert ("smoke test" in (tmp_path / "book/chapters/notice.txt").read_text()) == (
        effort == "quick"
    )


def test_an_unsupported_chapter_gets_a_plain_page_but_any_other_error_stops(
    build, monkeypatch, tmp_path
):
    def fail(*_):
        raise error

    monkeypatch.setattr(chapters.Kernel, "run", fail)
    error = TooCoarseError("It needs daily readings.")
    build(lags=6)
    assert "It needs daily readings." in (tmp_path / "book/chapters/one.ipynb").read_text()
    assert not (tmp_path / "book/chapters/one-front-answer.txt").read_text().strip()
    error = LunarbookError("Broken.")
    with pytest.raises(LunarbookError, match="Broken"):
        build(lags=7)


@pytest.mark.parametrize(("name", "shown"), [(None, "secret_1.csv"), ("Air", "your-file.csv")])
def test_a_book_shows_no_folder_or_scheduler_and_no_file_once_named(tmp_path, name, shown):
    for file in ("secret_1.csv", "model.py", "nino.csv"):
        (tmp_path / file).touch()
    given = {"station": str(tmp_path / "secret_1.csv"), "name": name, "scheduler": "tcp://host:1"}
    given |= {
        "models": [f"{tmp_path}/model.py:mine", "ridge"],
        "predictors": f"{tmp_path}/nino.csv",
    }
    said = sentence("Read secret&#95;1.csv"), new_output("stream", text=str(given["station"]))
    table = {FILES: {"tables/t.csv": base64.b64encode(given["station"].encode()).decode()}}
    said += (new_output("display_data", {"text/html": "<table/>"}, metadata=table),)
    files = pages.page_files("one", notebook(*said), given)
    assert files["downloads/tables/t.csv"].decode() == shown
    assert b'href="tables/t.csv"' in files["one-front-answer.txt"]
    files |= pages.notebook_file("one", notebook(), given)

    text = b"".join(files.values()).decode()
    assert str(tmp_path) not in text and "host" not in text
    assert ("secret" in text) == (name is None)
    assert "".join(json.loads(files["one.ipynb"])["cells"][1]["source"]).splitlines() == [
        f'station = "{shown}"  # the gauge',
        'effort = "standard"',
        f"name = {json.dumps(name) if name else None}",
        "models = ['model.py:mine', 'ridge']",
        'predictors = "nino.csv"',
    ]


def test_a_downloaded_notebook_applies_nothing_of_the_old_gauge_to_a_new_one():
    given = {"station": "bogor", "name": "Air\nhujan", "rain_unit": "inch", "lat": 1.0, "lags": 6}
    (file,) = pages.notebook_file("one", notebook(), given).values()
    code, names = "".join(json.loads(file)["cells"][2]["source"]), {}
    exec(code, {}, names)
    assert names == {"station": "bogor", "effort": "standard", "lags": 6}
    assert '# rain_unit = "inch"' in code


def test_links_are_rewritten_for_the_book_and_for_a_lone_notebook():
    text = "[a](gru.ipynb#answer), [b](../book/manual/formats.md), [c](https://doi.org/10.1/x.md)"
    outside = ", [c](https://doi.org/10.1/x.md)"
    assert (
        pages.links_for_sphinx(text)
        == f"[a](/chapters/gru.ipynb#answer), [b](/manual/formats.md){outside}"
    )
    assert pages.links_for_download(text, "") == f"a, b{outside}"
    assert pages.links_for_download(text, "https://example.org/rain/") == (
        "[a](https://example.org/rain/chapters/gru.html#answer), "
        f"[b](https://example.org/rain/manual/formats.html){outside}"
    )


def test_copied_notebooks_have_the_pages_that_they_link_to(tmp_path):
    chapters.copy_notebooks(tmp_path)
    assert "](book/glossary.md#" in (tmp_path / "moon.ipynb").read_text("utf-8")
    assert (tmp_path / "book" / "glossary.md").is_file()
    (tmp_path / "lstm.py").write_text("mine")
    with pytest.raises(LunarbookError, match="not as lunarbook wrote it"):
        chapters.copy_notebooks(tmp_path)


@pytest.mark.slow
def test_a_kernel_keeps_its_libraries_but_no_variable_even_after_a_failure():
    def cells(code):
        listed = new_code_cell("", metadata={"tags": ["parameters"]})
        both = [listed, new_code_cell(code)]
        return new_notebook(cells=both, metadata={"kernelspec": pages.KERNEL})

    with chapters.Kernel() as kernel:
        with pytest.raises(LunarbookError, match="One stopped. division by zero"):
            kernel.run(cells("import wave; year = 1; 1 / 0"), {"lags": 3}, "One")
        check = (
            "import sys; 'wave' in sys.modules, 'year' in dir(), 'lags' in str([dir(), In[:-1]])"
        )
        (output,) = kernel.run(cells(check), {}, "Two").cells[-1].outputs
    assert output.data["text/plain"] == "(True, False, False)"


def test_an_imported_name_is_traced_to_its_definition():
    code = "import os\nfrom lunarbook import convert as c\nfrom lunarbook.rain import to_months"
    assert source.imported_names(code) == {
        "c": ("lunarbook.api", convert.__code__.co_firstlineno),
        "to_months": ("lunarbook.rain.months", to_months.__code__.co_firstlineno),
    }
