"""The README and the manual: their samples run, and their figures are the stored ones."""

import contextlib
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
import yaml

from lunarbook.cli import _parser
from lunarbook.files import RESOURCES
from lunarbook.settings import Parameters
from lunarbook.study.pooling import pool
from lunarbook.study.results import BOGOR_IN_FULL, OUR_STUDY, Results

MANUAL = RESOURCES / "book" / "manual"
PAGES = [RESOURCES / "README.md", *sorted(MANUAL.glob("*.md"))]
SAMPLE = re.compile(r"^```(bash|python)\n(.*?)^```", re.M | re.S)
LOOPBACK = "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0"
# What is added to a command, so that it is quick and stays on this machine.
ENDINGS = {
    "lunarbook (build|hindcast|study)": "--effort quick",
    "papermill": "-p effort quick",
    "dask scheduler": f"{LOOPBACK} --port $PORT &",
    "dask worker": f"{LOOPBACK} --nworkers 1 & sleep 5",
    "make": "--dry-run",  # CI runs `book` and `test` itself; test_benchmarks.py has the others
}


def as_script(language, sample):
    if language == "python":
        return f"python -c {shlex.quote(sample)}"
    lines = [line.partition("  #")[0] for line in sample.splitlines()]
    script = "\n".join(lines).replace("HOST:8786", "127.0.0.1:$PORT")
    for start, ending in ENDINGS.items():
        script = re.sub(rf"^{start} .*|^{start}$", rf"\g<0> {ending}", script, flags=re.M)
    return script


@pytest.fixture
def clone(tmp_path, made_up_rain):
    """A copy of the checkout whose book is a quick one, with a reader's files in it."""
    unwanted = shutil.ignore_patterns(".*", "_build", "chapters", "__pycache__")
    folder = shutil.copytree(RESOURCES, tmp_path / "clone", symlinks=True, ignore=unwanted)
    config = yaml.safe_load((folder / "_config.yml").read_text("utf-8"))
    config["sphinx"]["config"]["lunarbook_parameters"] |= {"station": "rain.csv", "effort": "quick"}
    (folder / "_config.yml").write_text(yaml.safe_dump(config))
    for seed, name in enumerate(["rain.csv", "north.csv", "south.csv"]):
        made_up_rain(10, seed).to_csv(folder / name)
    return folder


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if SAMPLE.search(page.read_text("utf-8"))],
    ids=lambda page: page.stem,
)
def test_samples_run(page, clone):
    text = page.read_text(encoding="utf-8")
    for station_list in re.findall(r"^```text\n(id,file.*?)^```", text, re.M | re.S):
        (clone / "stations.csv").write_text(station_list)
    script = "\n".join(as_script(*sample) for sample in SAMPLE.findall(text))
    if "pip install" in script and "-m venv" not in script:
        script = f"python -m venv ../own\nsource ../own/bin/activate\n{script}"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": sysconfig.get_path("purelib"),  # so pip finds the libraries installed
        "PORT": str(port),
    }
    words = ["bash", "-exc", script]
    shell = subprocess.Popen(words, cwd=clone, env=environment, start_new_session=True)
    try:
        assert shell.wait() == 0
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)


@pytest.mark.parametrize("page", ["book/manual/commands.md", "book/ringkasan.md"])
def test_commands_in_tables_are_accepted(page):
    commands = re.findall(r"^\| `lunarbook (.*?)`", (RESOURCES / page).read_text("utf-8"), re.M)
    assert len(commands) >= 3
    for name, *words in map(str.split, commands):
        assert _parser().parse_args([name, *words]).command.__name__ == name


def test_the_manual_explains_every_parameter():
    text = "".join((MANUAL / name).read_text("utf-8") for name in ("commands.md", "formats.md"))
    assert [name for name in Parameters.model_fields if f"`{name}`" not in text] == []


@pytest.mark.parametrize(("page", "mark"), [("README.md", "."), ("book/ringkasan.md", ",")])
def test_headline_figures_are_the_stored_ones(page, mark):
    study = Results(OUR_STUDY)
    pooled = pool(study["gaps"].query("variant == 'primary'"), study["years"])
    bogor = Results(BOGOR_IN_FULL)["gaps"].set_index("variant").loc["primary"]
    text = (RESOURCES / page).read_text(encoding="utf-8").replace("−", "-")
    for result in (pooled, bogor):
        for figure in result[["gap", "low", "high"]]:
            assert f"{figure:+.3f}".replace(".", mark) in text
