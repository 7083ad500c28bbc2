"""The manual's page on a user's own model, followed from top to bottom."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from lunarbook.files import RESOURCES

PAGE = RESOURCES / "book" / "manual" / "your-model.md"


@pytest.mark.slow
def test_the_page_runs_as_written(tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    options = {"cwd": tmp_path, "env": os.environ | {"PATH": path}, "stderr": subprocess.STDOUT}
    printed = ""
    samples = re.findall(r"^```(\w+)\n(.*?)^```", PAGE.read_text("utf-8"), re.M | re.S)
    for language, sample in samples:
        if file := re.match(r"# (\w+\.py)\n", sample):
            (tmp_path / file[1]).write_text(sample, "utf-8")
        else:
            printed += subprocess.check_output([language, "-c", sample], text=True, **options)

    assert re.search(r"^cnn_lstm +gregorian( +-?\d+\.0){14}$", printed, re.M)
    for model in ("cnn_lstm", "analogues", "last_year", "ridge"):
        assert re.search(rf"With {model}, .* \(95% interval", printed)
    assert "Predictors from neighbour.csv: rain_mm." in printed
    assert "Warning" not in printed
    scores = pd.read_csv(tmp_path / "scores.csv").query("lead == 1 and season == 'all'")
    assert scores.loc[scores["model"] == "cnn_lstm", "skill"].between(-0.5, 0.2).sum() == 2
