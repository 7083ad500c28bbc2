"""Our side of each benchmark, at a tiny size. Nothing is timed, and the peers are left out."""

import importlib
import pickle
import sys
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.slow
HERE = Path(__file__).parents[1] / "benchmarks"


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(HERE)
    return importlib.import_module


@pytest.mark.parametrize(("contender", "name"), [("ours", "conv1d-lstm"), ("keras", "gru")])
def test_a_contender_trains_on_a_real_series(script, contender, name, tmp_path):
    series = list(script("training").real_series())
    assert np.mean([len(targets) for _, targets in series]) == 256
    windows, targets = series[0]
    (tmp_path / "fits").write_bytes(pickle.dumps([(name, 4, 2, 0, windows[:8], targets[:8])]))
    words = [sys.executable, HERE / "contenders.py", contender, tmp_path / "fits", 1]
    assert "fitting_seconds=" in script("measure").measure(*words).output


def test_the_other_benchmarks_run(script, tmp_path, tmp_path_factory, capsys):
    scale = script("scale")
    stations = scale.made_up_list(tmp_path_factory.mktemp("study"), 1)
    scale.study("local", stations, "--effort", "quick", "--tests", "outlook")
    assert "driver" in capsys.readouterr().out
    steps = script("interfaces").timings(tmp_path, 15)
    assert [next(steps)[0] for _ in range(3)] == ["--help", "convert", "outlook"]
    script("reading").write(tmp_path / "days.csv", 400, "D", "%Y-%m-%d")
    assert min(script("reading").measure(tmp_path / "days.csv")) > 0
    assert script("memory").fit_and_weigh(0) > 0
