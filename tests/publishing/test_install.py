"""The package as installed outside the checkout, from a wheel and from a git URL."""

import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from lunarbook.files import RESOURCES

pytestmark = pytest.mark.slow
NAME = "<b>Água</b> *$x$* {doc}`y`"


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
    return {path: path.stat().st_mtime_ns for path in files if path.is_file()}


def test_both_installs_build_a_book_at_once_into_one_folder(made_up_rain, tmp_path):
    wheel = ["-m", "pip", "wheel", "--quiet", "--no-deps", "-w", tmp_path, RESOURCES]
    subprocess.run([sys.executable, *wheel], check=True)
    sources = {"wheel": next(tmp_path.glob("*.whl")), "git": f"git+{RESOURCES.as_uri()}"}
    installed = [install(source, tmp_path / name) for name, source in sources.items()]
    before = [snapshot(packages) for packages in installed]
    (work := tmp_path / "São Paulo").mkdir()
    made_up_rain(10).to_csv(work / "chuva diária.csv")  # the manual's samples reuse its fits
    (book := work / "meu livro é").mkdir()
    (book / "notes.txt").write_text("mine")

    words = ["build", work / "chuva diária.csv", "--effort", "quick", "--name", NAME, "-o", book]
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    commands = [tmp_path / name / "bin" / "lunarbook" for name in sources]
    builds = [subprocess.Popen([one, *words], cwd=work, env=environment) for one in commands]

    assert [build.wait() for build in builds] == [0, 0]
    assert [snapshot(packages) for packages in installed] == before
    assert (book / "notes.txt").read_text() == "mine"
    assert len(list(book.glob("chapters/*.html"))) == 9
    for page in [book / "index.html", *book.glob("chapters/*.html")]:
        assert NAME in BeautifulSoup(page.read_text("utf-8"), "html.parser").article.text, page
    texts = (path for path in book.rglob("*") if path.suffix in (".html", ".ipynb", ".js"))
    assert not [path for path in texts if str(tmp_path) in path.read_text("utf-8")]
    subprocess.run([commands[0], "notebooks", "-o", "copies"], cwd=work, check=True)
    assert Path(work, "copies", "hindcast.ipynb").is_file()
