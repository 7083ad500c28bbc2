"""Time and memory to read and check long records: python benchmarks/reading.py"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from lunarbook.quality.screening import suspects
from lunarbook.reading import read_station

DAYS = 73_049  # 200 years
CASES = [
    ("days.csv", DAYS, "D", "%Y-%m-%d"),
    ("day-first.csv", DAYS, "D", "%d/%m/%Y"),
    ("days.xlsx", DAYS, "D", "%Y-%m-%d"),
    *((f"hours-x{times}.csv", times * DAYS, "h", "%Y-%m-%d %H:%M") for times in (1, 5, 10)),
]


def write(path, rows, step, spelling):
    random = np.random.default_rng(0)
    rain = (random.random(rows) < 0.3) * random.gamma(0.8, 15 if step == "D" else 1, rows)
    dates = pd.date_range("1825-01-01", periods=rows, freq=step).strftime(spelling)
    table = pd.DataFrame({"date": dates, "rain_mm": rain.round(1)})
    (table.to_excel if path.suffix == ".xlsx" else table.to_csv)(path, index=False)


def measure(path):
    wall, cpu = time.perf_counter(), time.process_time()
    suspects(read_station(path).record)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
    return time.process_time() - cpu, time.perf_counter() - wall, megabytes


if __name__ == "__main__":
    print("file             rows  CPU s  wall s  peak MB")
    # Each task gets a new process, so that one peak cannot hide the next.
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, max_tasks_per_child=1) as pool,
    ):
        for name, rows, *layout in CASES:
            path = Path(folder, name)
            pool.submit(write, path, rows, *layout).result()
            cpu, wall, megabytes = sorted(pool.map(measure, [path] * 3))[1]
            print(f"{name:13} {rows:7,} {cpu:6.2f} {wall:7.2f} {megabytes:8.0f}")
