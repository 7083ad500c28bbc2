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

import numpy as np
import pytest
import yaml

from lunarbook.cli import _parser
from lunarbook.fair.verdict import MARGIN
from lunarbook.files import RESOURCES
from lunarbook.settings import Parameters
from lunarbook.study.results import OUR_STUDY, Results

MANUAL = RESOURCES / "book" / "manual"
SUMMARIES = {
    RESOURCES / "README.md": ".",
    RESOURCES / "book" / "ringkasan.md": ",",
}  # decimal marks
# test_your_model.py runs that page, whose samples are partly files to save.
PAGES = [*SUMMARIES, *sorted(set(MANUAL.glob("*.md")) - {MANUAL / "your-model.md"})]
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
    made_up_rain(10).rename("Curah hujan (mm)").rename_axis("Tanggal").to_excel(
        folder / "hujan.xlsx"
    )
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


def test_commands_in_tables_are_accepted():
    text = (MANUAL / "commands.md").read_text("utf-8")
    commands = re.findall(r"^\| `lunarbook (.*?)`", text, re.M)
    assert len(commands) >= 8
    for name, *words in map(str.split, commands):
        assert _parser().parse_args([name, *words]).command.__name__ == name


def test_the_manual_explains_every_parameter():
    text = "".join((MANUAL / name).read_text("utf-8") for name in ("commands.md", "formats.md"))
    assert [name for name in Parameters.model_fields if f"`{name}`" not in text] == []


@pytest.mark.parametrize("page", SUMMARIES, ids=lambda page: page.stem)
def test_headline_figures_are_the_stored_ones(page):
    pooled = Results(OUR_STUDY)["pooled"].set_index(["group", "model"])
    rows = [
        *pooled.loc["all"].itertuples(),
        *pooled.loc[[("Indonesia", "across-gauges")]].itertuples(),
    ]
    text = page.read_text("utf-8").replace("−", "-").replace(SUMMARIES[page], ".")
    lines = re.findall(r"([+-]0\.\d+)\D+([+-]0\.\d+)\D+([+-]0\.\d+)(?: \| (\d+)%)?", text)
    typed = sorted([*map(float, line[:3]), float(line[3] or 0)] for line in lines)
    stored = [[row.gap, row.low, row.high, row.finds] for row in rows]
    stored[-1][-1] = 0  # the sentence on Indonesia does not give it
    np.testing.assert_allclose(typed, sorted(np.nan_to_num(stored).tolist()), atol=0.000051)
    for row in rows:
        assert f" {row.gauges} " in text


def test_the_summaries_words_on_the_moon_and_the_outlook_hold():
    waves = Results(OUR_STUDY)["moon"].query("period_days < 20").groupby("group")["p_value"]
    assert (
        waves.max()["US 1871-1961"] < 0.05 < waves.min()[["US since 1962", "outside the US"]].min()
    )
    skill = Results(OUR_STUDY)["outlook_leads"].query("model == 'outlook' and lead == 1").iloc[0]
    assert round(100 * skill["skill_30_years"]) == 3
    assert skill["skill_smooth"] / skill["skill_30_years"] == pytest.approx(0.5, abs=0.1)


def test_the_front_pages_short_answer_holds():
    pooled = Results(OUR_STUDY)["pooled"].query("group == 'all'").dropna(subset="finds")
    assert len(pooled) and (pooled["high"] < MARGIN / 10).all()
