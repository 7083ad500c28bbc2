"""The package as installed outside the checkout, from the site's wheel and from a git URL."""

import io
import os
import re
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile

import nbformat
import pandas as pd
import pytest
import yaml
from bs4 import BeautifulSoup

from lunarbook.files import RESOURCES
from lunarbook.publishing.chapters import BOOK, CHAPTERS, read_notebook
from lunarbook.publishing.wheel import WHEEL, wheel

NAME = "<b>Água</b> *$x$* {doc}`y`"
MODEL = """
import numpy as np

class Mean:
    def fit(self, windows, targets):
        self.mean = targets.mean()

    def predict(self, windows):
        return np.full(len(windows), self.mean)

def plain_mean(lags, features):
    return Mean()
"""
TEXT = (".html", ".ipynb", ".js", ".csv", ".tex", ".md")


def install(source, home):
    """A new environment that borrows this one's libraries, but not its lunarbook."""
    venv.create(home, symlinks=True)
    (packages,) = home.glob("lib/*/site-packages")
    pip = [sys.executable, "-m", "pip", "--python", home / "bin" / "python"]
    subprocess.run([*pip, "install", "--quiet", "--no-deps", source], check=True)
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return packages


def snapshot(folder):
    files = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    return {path.relative_to(folder): path.stat().st_mtime_ns for path in files if path.is_file()}


def article(page):
    return BeautifulSoup(page.read_text("utf-8"), "html.parser").article.text


@pytest.fixture(scope="module")
def home(tmp_path_factory, made_up_rain):
    """A user's folder, with both installs and a book from each, built at the same time."""
    home = tmp_path_factory.mktemp("São Paulo")
    (home / WHEEL).write_bytes(wheel())
    sources = {"wheel": home / WHEEL, "git": f"git+{RESOURCES.as_uri()}"}
    installs = [install(source, home / name) for name, source in sources.items()]
    before = [snapshot(packages) for packages in installs]

    rain = made_up_rain(10)
    rain.to_csv(home / "chuva diária.csv")
    rain.resample("MS").sum().to_csv(home / "monthly.csv", date_format="%Y-%m")
    made_up_rain(12, 1, 1989).resample("MS").mean().rename("warmth").to_csv(home / "warmth.csv")
    starts = pd.date_range("1985-01-03", "2035-01-01", freq="30D", name="start")
    starts.to_frame().to_csv(home / "thirty.csv", index=False)
    (home / "model.py").write_text(MODEL)
    (home / "meu livro é").mkdir()
    (home / "meu livro é" / "notes.txt").write_text("mine")

    own = ["--name", NAME, "--model", f"{home / 'model.py'}:plain_mean", "-o", "meu livro é"]
    own += ["--predictors", home / "warmth.csv", "--challenger", home / "thirty.csv"]
    words = {"wheel": [home / "chuva diária.csv", *own], "git": ["monthly.csv", "-o", "monthly"]}
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    environment["LUNARBOOK_REPOSITORY"] = ""
    builds = []
    for name in sources:
        command = [home / name / "bin" / "lunarbook", "build", *words[name], "--effort", "quick"]
        builds.append(subprocess.Popen(command, cwd=home, env=environment))
        environment["LUNARBOOK_REPOSITORY"] = "https://github.com/example/rain"
    assert [build.wait() for build in builds] == [0, 0]
    assert [snapshot(packages) for packages in installs] == before
    return home


@pytest.mark.slow
def test_the_sites_wheel_holds_what_pip_builds_also_when_made_from_an_install(home):
    ours, pips = (
        next(home.glob(f"{name}/lib/*/site-packages/lunarbook")) for name in ("wheel", "git")
    )
    assert snapshot(ours).keys() == snapshot(pips).keys()
    offered, first = zipfile.ZipFile(home / "meu livro é" / WHEEL), zipfile.ZipFile(home / WHEEL)
    assert {one.filename: one.CRC for one in offered.filelist if "RECORD" not in one.filename} == {
        one.filename: one.CRC for one in first.filelist if "RECORD" not in one.filename
    }


@pytest.mark.slow
def test_a_named_book_shows_its_name_as_text_and_no_path_or_file(home):
    book = home / "meu livro é"
    assert (book / "notes.txt").read_text() == "mine"
    for page in ["index", *(f"chapters/{name}" for name in CHAPTERS if name != "stations")]:
        assert NAME in article(book / f"{page}.html"), page
    for path in (path for path in book.rglob("*") if path.suffix in TEXT):
        text = path.read_text("utf-8")
        assert str(home.parent) not in text and "chuva di" not in text.lower(), path


@pytest.mark.slow
def test_a_users_model_predictors_and_calendar_reach_the_book(home):
    book = home / "meu livro é"
    assert "plain_mean" in (book / "tables" / "table-2-mbe.csv").read_text("utf-8")
    hindcast = article(book / "chapters" / "hindcast.html")
    for words in ["plain_mean", "Thirty", 'predictors = "warmth.csv"']:
        assert words in hindcast


@pytest.mark.slow
def test_monthly_totals_get_the_chapters_that_they_can_support(home):
    texts = {name: article(home / "monthly" / "chapters" / f"{name}.html") for name in CHAPTERS}
    left_out = {name for name, text in texts.items() if "cannot be run on this record" in text}
    assert {"lstm", "hindcast"} <= left_out
    assert not {"outlook", "stations", "moon"} & left_out
    assert "daily readings" in texts["lstm"]
    assert "95%" in article(home / "monthly" / "index.html")


@pytest.mark.slow
def test_the_repository_is_linked_only_if_the_build_knows_it(home):
    for page in ("index.html", "manual/install.html"):
        assert "https://github.com/example/rain" in (home / "monthly" / page).read_text("utf-8")
        assert "github.com/example" not in (home / "meu livro é" / page).read_text("utf-8")


def test_the_manual_and_the_citation_name_this_version():
    project = tomllib.loads((RESOURCES / "pyproject.toml").read_text("utf-8"))["project"]
    text = "".join(
        (BOOK / page).read_text("utf-8") for page in ("manual/install.md", "ringkasan.md")
    )
    assert set(re.findall(r"(?:lunarbook-|Version )(\d+\.\d+\.\d+)", text)) == {project["version"]}
    assert yaml.safe_load((RESOURCES / "CITATION.cff").read_text())["version"] == project["version"]


def test_the_wheel_leaves_out_a_users_own_files_and_outputs(tmp_path, monkeypatch):
    run = read_notebook("conversion")
    run.cells[-1].outputs = [nbformat.v4.new_output("stream", text="private")]
    (tmp_path / "notebooks").mkdir()
    nbformat.write(run, tmp_path / "notebooks" / "conversion.ipynb")
    config = {"sphinx": {"config": {"lunarbook_parameters": {"station": "private"}}}}
    (tmp_path / "_config.yml").write_text(yaml.safe_dump(config))
    subprocess.run("git init -q && git add .", shell=True, cwd=tmp_path, check=True)
    (tmp_path / "notebooks" / "rain.csv").write_text("private")
    monkeypatch.setattr("lunarbook.publishing.wheel.RESOURCES", tmp_path)

    archive = zipfile.ZipFile(io.BytesIO(wheel()))
    packed = [archive.read(name) for name in archive.namelist() if "/resources/" in name]
    assert len(packed) == 2 and b"private" not in b"".join(packed)
