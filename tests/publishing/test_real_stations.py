"""Chapters under papermill, from another folder, on records with gaps, deserts and old dates."""

import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from lunarbook.publishing.chapters import NOTEBOOKS

pytestmark = pytest.mark.slow
PAPER = ["conversion", "preprocessing", "lstm", "gru", "comparison"]
FAIR = ["hindcast", "placebo", "outlook"]
CASES = dict.fromkeys(["kupang", "phoenix", "oxford"], PAPER)
CASES |= dict.fromkeys(["jakarta", "eilat", "ketapang"], FAIR)


@pytest.mark.parametrize("station", CASES)
def test_chapters_run_and_speak_of_their_own_station(real_data, station, tmp_path):
    def shown(chapter):
        given = [
            "-p",
            "station",
            real_data / "stations" / f"{station}.csv",
            "-p",
            "effort",
            "quick",
        ]
        files = [NOTEBOOKS / f"{chapter}.ipynb", tmp_path / f"{chapter}.ipynb"]
        subprocess.run(
            [sys.executable, "-m", "papermill", *files, *given], cwd=tmp_path, check=True
        )
        cells = json.loads(files[1].read_text("utf-8"))["cells"]
        outputs = [output for cell in cells for output in cell.get("outputs", [])]
        assert "Warning" not in str([output.get("text") for output in outputs])
        data = [output.get("data", {}) for output in outputs]
        return str([one.get("text/markdown") or one.get("text/html") for one in data])

    with ThreadPoolExecutor(2) as threads:
        for text in threads.map(shown, CASES[station]):
            assert station.title() in text
            assert not re.search(r"\b(nan|inf)\b", text)
            # The outlook's comparison of 21 gauges names the one that gains most.
            assert "Bogor" not in text.replace("add most at Bogor", "")
