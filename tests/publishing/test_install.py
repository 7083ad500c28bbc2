"""The manual, followed by a reader who has only the site's package, and the README in a clone.

The two books that their commands build also serve the tests of a user's book.
"""

import contextlib
import io
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

import nbformat
import pandas as pd
import pytest
import yaml
from bs4 import BeautifulSoup
from packaging.requirements import Requirement

from lunarbook.files import RESOURCES
from lunarbook.publishing.chapters import BOOK, CHAPTERS, PAGES, parameters_of, read_notebook
from lunarbook.publishing.search import article_of
from lunarbook.publishing.wheel import WHEEL, wheel

README, YOUR_STATION = RESOURCES / "README.md", BOOK / "manual" / "your-station.md"
WRITTEN_PAGES = [README, *sorted(BOOK.glob("*.md")), *sorted(BOOK.glob("manual/*.md"))]
SAMPLE = re.compile(r"^```(bash|sh|python)\n(.*?)^```", re.M | re.S)
# test_your_model.py follows that page, whose samples are partly files to save.
FOLLOWED = [
    page
    for page in WRITTEN_PAGES
    if SAMPLE.search(page.read_text("utf-8")) and page.stem != "your-model"
]
OF_NO_STATION = {"stations", "gauges"}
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
LOOPBACK = "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0"
OWN = '--model "$PWD/model.py:plain_mean" --predictors "$PWD/warmth.csv" --challenger thirty.csv'
# How a command is changed, so that it is quick, stays on this machine, and tests more.
CHANGES = {
    r"(sudo|jupyter lab|jupyter-book build) .*": ":",  # see test_jupyterlab.py, `make book`
    r"make\b.*": r"\g<0> --dry-run",
    r"lunarbook build rain.csv (--name .*)": rf'lunarbook build "$RAIN" \1 --name "$NAME" {OWN}',
    r"lunarbook build rain.csv (.*)": r"lunarbook build monthly.csv \1",
    r"lunarbook (build|hindcast|study) .*": r"\g<0> --effort quick",
    r"papermill .*": r"\g<0> -p effort quick",
    r"dask scheduler.*": rf"\g<0> {LOOPBACK} --port $PORT &",
    r"dask worker .*": rf"\g<0> {LOOPBACK} --nworkers 1 & sleep 5",
}


def as_script(text):
    """A page's samples as one script."""
    parts = []
    for language, sample in SAMPLE.findall(text):
        if "import xarray" in sample:  # tests/outlook runs that recipe, which needs real files
            continue
        if language == "python":
            parts.append(f"python -c {shlex.quote(sample)}")
            continue
        for line in sample.replace("\\\n", "").splitlines():
            line = line.partition("  #")[0].replace("HOST:8786", "127.0.0.1:$PORT")
            for command, changed in CHANGES.items():
                line = re.sub(f"^{command}$", changed, line)
            parts.append(line)
    return "\n".join(parts)


def lend(requirements, folder):
    """Link installed libraries, those that they need, and their commands into a folder."""
    (folder / "bin").mkdir(parents=True)
    waiting, seen = [Requirement(one) for one in requirements], set()
    while waiting:
        wanted = waiting.pop()
        if (key := (wanted.name, frozenset(wanted.extras))) in seen:
            continue
        seen.add(key)
        library = distribution(wanted.name)
        for needed in map(Requirement, library.requires or []):
            extras = ({"extra": extra} for extra in ["", *wanted.extras])
            if not needed.marker or any(map(needed.marker.evaluate, extras)):
                waiting.append(needed)
        for top in {file.parts[0] for file in library.files}:
            if not os.path.lexists(folder / top):
                (folder / top).symlink_to(library.locate_file(top))
        for entry in library.entry_points.select(group="console_scripts"):
            call = f"import sys, {entry.module}; sys.exit({entry.module}.{entry.attr}())"
            script = folder / "bin" / entry.name
            script.write_text(f"#!/usr/bin/env python\nif __name__ == '__main__':\n    {call}\n")
            script.chmod(0o755)


def install(source, home):
    """A new environment with lunarbook alone. Returns the package's folder."""
    venv.create(home, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", home / "bin" / "python"]
    command = [*pip, "install", "--quiet", "--no-deps", "--no-compile", source]
    subprocess.run(command, check=True, env=os.environ | {"PYTHONPATH": ""})
    return next(home.glob("lib/*/site-packages/lunarbook"))


def add_readers_files(folder, rain):
    for seed, name in enumerate(["rain.csv", "north.csv", "south.csv"]):
        rain(10, seed).to_csv(folder / name)
    shutil.copy(folder / "rain.csv", folder / "chuva diária.csv")
    rain(10).rename("Curah hujan (mm)").rename_axis("Tanggal").to_excel(folder / "hujan.xlsx")
    rain(10).resample("MS").sum().to_csv(folder / "monthly.csv", date_format="%Y-%m")
    rain(12, 1, 1989).resample("MS").mean().rename("warmth").to_csv(folder / "warmth.csv")
    starts = pd.date_range("1985-01-03", "2035-01-01", freq="30D", name="start")
    starts.to_frame().to_csv(folder / "thirty.csv", index=False)
    forecasts = [f"{year}-09-10,{year}-10-01,{year}-12-31,{year % 7}" for year in range(1990, 2022)]
    (folder / "guidance.csv").write_text("\n".join(["issued,start,end,model", *forecasts]))
    (folder / "model.py").write_text(MODEL)
    (folder / "my-book").mkdir()
    (folder / "my-book" / "notes.txt").write_text("mine")


def run_script(script, folder, environment):
    with socket.create_server(("127.0.0.1", 0)) as free:
        environment = os.environ | environment | {"PORT": str(free.getsockname()[1])}
    words = ["bash", "-exc", script]
    shell = subprocess.Popen(words, cwd=folder, env=environment, start_new_session=True)
    try:
        return shell.wait()
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)


def snapshot(folder):
    files = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    return {path.relative_to(folder): path.stat().st_mtime_ns for path in files if path.is_file()}


def article(page):
    return BeautifulSoup(page.read_text("utf-8"), "html.parser").article.text


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A reader's folder, with the site's package installed."""
    home = tmp_path_factory.mktemp("São Paulo")
    (home / WHEEL).write_bytes(wheel())
    package = install(home / WHEEL, home / "python")
    before = snapshot(package)
    yield home
    assert snapshot(package) == before


@pytest.fixture(scope="module")
def follow(home, made_up_rain):
    """Runs a page's samples, only once, in a folder of their own. Returns it if all went well."""
    project = tomllib.loads((RESOURCES / "pyproject.toml").read_text("utf-8"))["project"]
    requirements = map(Requirement, project["dependencies"])
    needed = [str(one) for one in requirements if not one.marker or one.marker.evaluate()]
    lend(["pip", *needed], home / "site-packages")

    @cache
    def run(page):
        text, folder = page.read_text("utf-8"), home / page.stem
        script = as_script(text)
        environment = {"NAME": NAME, "RAIN": str(folder / "chuva diária.csv")}
        if page == README:
            unwanted = shutil.ignore_patterns(".*", "_build", "chapters", "__pycache__")
            shutil.copytree(RESOURCES, folder, symlinks=True, ignore=unwanted)
            libraries, commands = [sysconfig.get_path("purelib")], [Path(sys.executable).parent]
            environment["LUNARBOOK_REPOSITORY"] = "https://github.com/example/rain"
        else:
            # What the page has pip fetch is lent too, so that pip finds it without a network.
            fetched = " ".join(re.findall(r"(?m)^pip install ([\w -]+)$", script)).split()
            lend(fetched, folder / "site-packages")
            shutil.copy(home / WHEEL, folder)
            libraries = [home / "site-packages", folder / "site-packages"]
            commands = [one / "bin" for one in [home / "python", *libraries]]
            environment |= {"LUNARBOOK_REPOSITORY": "", "PIP_NO_INDEX": "1"}
        environment["PYTHONPATH"] = os.pathsep.join(map(str, libraries))
        environment["PATH"] = os.pathsep.join([*map(str, commands), os.defpath, "/usr/local/bin"])
        add_readers_files(folder, made_up_rain)
        for station_list in re.findall(r"^```text\n(id,file.*?)^```", text, re.M | re.S):
            (folder / "stations.csv").write_text(station_list)
        return folder if run_script(script, folder, environment) == 0 else None

    return run


@pytest.fixture
def own_book(follow):
    """For a daily record, with a name, a model, predictors and a calendar of the user's."""
    return follow(YOUR_STATION) / "my-book"


@pytest.fixture
def monthly_book(follow):
    return follow(README) / "my-book"


@pytest.mark.slow
@pytest.mark.parametrize("page", FOLLOWED, ids=lambda page: page.stem)
def test_samples_run(follow, page):
    assert follow(page)


@pytest.mark.parametrize("page", WRITTEN_PAGES[1:], ids=lambda page: page.stem)
def test_no_sample_has_a_prompt_or_needs_a_clone(page):
    text = page.read_text("utf-8")
    assert not re.findall(r"(?m)^(?:```console|\$ |>>> ).*", text)
    assert not re.findall(r"(?m)^make\b.*", as_script(text))


def test_nothing_advises_an_install_that_needs_a_clone_or_an_index():
    sources = [*RESOURCES.glob("lunarbook/**/*.py"), *RESOURCES.glob("notebooks/*.py")]
    advice = re.compile(r"""pip install \\?["']?(\.|lunarbook(?!-\d))""")
    assert not [one for one in sources + WRITTEN_PAGES[1:] if advice.search(one.read_text("utf-8"))]


@pytest.mark.slow
def test_the_sites_wheel_holds_what_pip_builds_also_when_made_from_an_install(home, own_book):
    ours = next(home.glob("python/lib/*/site-packages/lunarbook"))
    pips = install(f"git+{RESOURCES.as_uri()}", home / "from-git")
    assert snapshot(ours).keys() == snapshot(pips).keys()
    offered, first = zipfile.ZipFile(own_book / WHEEL), zipfile.ZipFile(home / WHEEL)
    assert {one.filename: one.CRC for one in offered.filelist if "RECORD" not in one.filename} == {
        one.filename: one.CRC for one in first.filelist if "RECORD" not in one.filename
    }


@pytest.mark.slow
def test_a_named_book_shows_its_name_as_text_and_no_path_or_file(home, own_book):
    assert (own_book / "notes.txt").read_text() == "mine"
    for page in ["index", *(f"chapters/{name}" for name in set(CHAPTERS) - OF_NO_STATION)]:
        assert NAME in article(own_book / f"{page}.html"), page
    for path in (path for path in own_book.rglob("*") if path.suffix in TEXT):
        text = path.read_text("utf-8")
        assert str(home.parent) not in text and "chuva di" not in text.lower(), path


@pytest.mark.slow
def test_a_users_model_predictors_and_calendar_reach_the_chapters_that_list_them(own_book):
    signs = {"models": "plain_mean", "predictors": "Predictors: warmth", "challenger": "Thirty"}
    reached = set()
    for name in CHAPTERS:
        page = BeautifulSoup((own_book / f"chapters/{name}.html").read_bytes(), "html.parser")
        results = " ".join(output.text for output in page.select(".cell_output"))
        for parameter in signs.keys() & parameters_of(read_notebook(name)):
            assert signs[parameter] in results or "cannot be run" in page.article.text, name
            reached.add(parameter)
    assert reached == set(signs)


@pytest.mark.slow
def test_a_quick_books_front_page_warns_first(own_book):
    page = BeautifulSoup((own_book / "index.html").read_bytes(), "html.parser")
    assert "smoke test" in page.article.section.h1.find_next_sibling().text


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler")
def test_the_pdf_holds_every_page_and_every_column(own_book):
    pdf = own_book.parent / "book.pdf"
    # Only what lies within the margins of A4 is read.
    inside = ["-x", "36", "-y", "0", "-W", "524", "-H", "842"]
    text = subprocess.check_output(["pdftotext", "-raw", *inside, pdf, "-"], text=True)
    printed = "".join(text.split())
    for name in ["index", *PAGES]:
        page = article_of(own_book, name)
        assert "".join(page.h1.text.rstrip("#").split()) in printed
        for row in page.select("table.dataframe tbody tr:last-child"):
            assert "".join(row.text.split()) in printed, name
    assert own_book.parent.name.encode() + b"/my-book" not in pdf.read_bytes()


@pytest.mark.slow
def test_monthly_totals_get_the_chapters_that_they_can_support(monthly_book):
    texts = {name: article(monthly_book / "chapters" / f"{name}.html") for name in CHAPTERS}
    left_out = {name for name, text in texts.items() if "cannot be run on this record" in text}
    assert {"lstm", "hindcast"} <= left_out
    assert not {"outlook", "stations", "moon"} & left_out
    assert "daily readings" in texts["lstm"]
    assert article_of(monthly_book, "index").img


@pytest.mark.slow
def test_the_repository_is_linked_only_if_the_build_knows_it(own_book, monthly_book):
    for page in ("index.html", "manual/install.html"):
        assert "https://github.com/example/rain" in (monthly_book / page).read_text("utf-8")
        assert "github.com/example" not in (own_book / page).read_text("utf-8")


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
