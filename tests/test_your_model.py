"""The manual's page on a user's own model, followed from top to bottom."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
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
    for model in (r"cnn_lstm\+anomaly", "analogues", "last_year", "ridge"):
        assert re.search(rf"With {model}, .* \(95% interval", printed)
    assert "Predictors from neighbour.csv: rain_mm." in printed
    assert "Warning" not in printed
    scores = pd.read_csv(tmp_path / "scores.csv").query("lead == 1 and season == 'all'")
    assert scores.loc[scores["model"] == "cnn_lstm+anomaly", "skill"].abs().lt(0.1).sum() == 2
    assert pd.read_csv(tmp_path / "trials.csv")["chosen"].tolist().count(True) == 2
    outlook = pd.read_csv(tmp_path / "outlook.csv")
    assert np.loadtxt(tmp_path / "again.csv") == pytest.approx(outlook["forecast_mm"], rel=1e-4)
    assert (tmp_path / "forecast.png").exists()
