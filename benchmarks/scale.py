"""`lunarbook study`: the pooled tests on our 599 gauges, then one Dask worker against two.

Give the folder of real records as the argument. Without it, only the Dask part runs.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from interfaces import BIN, made_up
from measure import measure

from lunarbook.files import DATA

ADDRESS = "tcp://127.0.0.1:18786"
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def study(label, stations, *options):
    with tempfile.TemporaryDirectory() as output:
        cost = measure(BIN / "lunarbook", "study", stations, "-o", output, *options)
    print(
        f"{label:24}{cost.seconds:7.1f} s, driver {cost.driver_mb:.0f} MB, "
        f"with its local workers {cost.total_mb:.0f} MB",
        flush=True,
    )


def made_up_list(folder, count=21):
    rows = [f"s{at},{made_up(folder / f'{at}.csv', 20 + at, at)}\n" for at in range(count)]
    (folder / "list.csv").write_text("id,file\n" + "".join(rows))
    return folder / "list.csv"


def on_dask(stations, workers):
    worker = ["worker", ADDRESS, "--nthreads", "1", "--memory-limit", "0"]
    commands = [["scheduler", "--port", ADDRESS.rpartition(":")[2]], *[worker] * workers]
    quiet = {"stderr": subprocess.DEVNULL}
    cluster = [subprocess.Popen([BIN / "dask", *words, *LOOPBACK], **quiet) for words in commands]
    try:
        time.sleep(8)
        study(f"{workers} Dask workers", stations, "--effort", "quick", "--scheduler", ADDRESS)
    finally:
        for process in cluster[::-1]:
            process.terminate()
            process.wait()


if __name__ == "__main__":
    for records in sys.argv[1:]:
        for test in ("moon", "ranks", "calendars"):
            study(test, DATA / "gauges.csv", "--records", records, "--tests", test)
    with tempfile.TemporaryDirectory() as scratch:
        stations = made_up_list(Path(scratch))
        for workers in (1, 2):
            on_dask(stations, workers)
