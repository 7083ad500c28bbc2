"""Each command and chapter, from cold, on made-up records of 15 and 200 years.

usage: interfaces.py [forecasts]. With that word, only a network's forecast and a grid are timed.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measure import measure

from lunarbook.publishing.chapters import CHAPTERS, NOTEBOOKS

BIN = Path(sys.executable).parent
GRID = ["units=8,16,32", "lags=6,12", "learning_rate=0.001,0.003", "dropout=0,0.2"]  # 24 trials


def made_up(path, years, seed=0):
    days = pd.date_range(f"{2025 - years}-01-01", "2024-12-31", name="date")
    random = np.random.default_rng(seed)
    season = 1 + 0.7 * np.cos(2 * np.pi * days.day_of_year.to_numpy() / 365.25 + seed)
    rain = (random.random(len(days)) < 0.4 * season) * random.gamma(0.8, 15, len(days))
    rain[random.random(len(days)) < 0.02] = np.nan
    pd.Series(rain.round(1), days, name="rain_mm").to_csv(path)
    return path


def forecasts(folder, years):
    station, out = made_up(folder / "rain.csv", years), folder / "out.csv"
    model = [station, "--model", "gru+anomaly", "-o", out]
    outlook = ["outlook", *model, "--issued", "2025-01-01"]
    yield "outlook of a network", measure(BIN / "lunarbook", *outlook)
    tune = [word for values in GRID for word in ("--tune", values)]
    tune += ["--test-years", min(years // 2, 15)]  # a short record needs years left to tune on
    yield "grid of 24 trials", measure(BIN / "lunarbook", "hindcast", *model, *tune)


def timings(folder, years):
    station, out = made_up(folder / "rain.csv", years), folder / "out.csv"
    yield "--help", measure(BIN / "lunarbook", "--help")
    yield "convert", measure(BIN / "lunarbook", "convert", station, "-o", out)
    yield "outlook", measure(BIN / "lunarbook", "outlook", station, "--indices", "none")
    bulletin = ["bulletin", station, "--indices", "none", "-o", folder / "bulletin"]
    yield "bulletin", measure(BIN / "lunarbook", *bulletin)
    yield "hindcast", measure(BIN / "lunarbook", "hindcast", station, "-o", out)
    yield from forecasts(folder, years)
    cache = folder / f"cache{years}"  # shared, as in a build: `comparison` reuses earlier fits
    for name in CHAPTERS:
        words = [NOTEBOOKS / f"{name}.ipynb", folder / "out.ipynb", "-p", "station", station]
        yield f"chapter {name}", measure(BIN / "papermill", *words, cache=cache)
    build = [BIN / "lunarbook", "build", station, "-o", folder / "book"]
    yield "build, cold", measure(*build, cache=folder / f"book{years}")
    yield "build, unchanged", measure(*build, cache=folder / f"book{years}")
    yield "pdf", measure(BIN / "lunarbook", "pdf", folder / "book", "-o", folder / "book.pdf")


if __name__ == "__main__":
    steps = forecasts if sys.argv[1:] == ["forecasts"] else timings
    with tempfile.TemporaryDirectory() as scratch:
        for years in (15, 200):
            for name, cost in steps(Path(scratch), years):
                spent = f"{cost.seconds:7.1f} s{cost.cpu_seconds:7.1f} processor s"
                print(f"{years:3} years {name:22}{spent}{cost.total_mb:6.0f} MB", flush=True)
