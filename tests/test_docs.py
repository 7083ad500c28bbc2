"""The README and the manual: their samples run, and their figures are the stored ones."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from lunarbook.files import RESOURCES
from lunarbook.settings import Parameters
from lunarbook.study.pooling import pool
from lunarbook.study.results import BOGOR_IN_FULL, OUR_STUDY, Results

MANUAL = RESOURCES / "book" / "manual"
PAGES = [RESOURCES / "README.md", *sorted(MANUAL.glob("*.md"))]
SAMPLE = re.compile(r"^```(bash|python)\n(.*?)^```", re.M | re.S)
# CI runs the first two kinds itself, and the `cluster` fixture the third. Benchmarks take an hour.
RUN_ELSEWHERE = re.compile(r"make |pip |python3 -m venv|source |jupyter-book |dask |.*benchmarks/")


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_samples_run(page, made_up_rain, tmp_path, request):
    for seed, name in enumerate(["rain.csv", "north.csv", "south.csv"]):
        made_up_rain(10, seed).to_csv(tmp_path / name)
    shutil.copytree(RESOURCES / "notebooks", tmp_path / "notebooks")
    text = page.read_text(encoding="utf-8")
    for station_list in re.findall(r"^```text\n(id,file.*?)^```", text, re.M | re.S):
        (tmp_path / "stations.csv").write_text(station_list)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    where = {"cwd": tmp_path, "env": os.environ | {"PATH": path}}
    for language, sample in SAMPLE.findall(text):
        if language == "python":
            assert subprocess.run([sys.executable, "-c", sample], **where).returncode == 0, sample
            continue
        for line in sample.splitlines():
            line = line.partition("  #")[0]
            if re.match(r"lunarbook (build|hindcast|study)", line):
                line += " --effort quick"
            if line.startswith("papermill"):
                line += " -p effort quick"
            if "tcp://HOST:8786" in line and not RUN_ELSEWHERE.match(line):
                line = line.replace("tcp://HOST:8786", request.getfixturevalue("cluster").address)
            if not RUN_ELSEWHERE.match(line):
                assert subprocess.run(line, shell=True, **where).returncode == 0, line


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
