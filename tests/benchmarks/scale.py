"""`lunarbook study` at quick effort: 21 and 210 stations, then one Dask worker against two."""

import subprocess
import tempfile
import time
from pathlib import Path

from interfaces import BIN, made_up
from measure import measure

ADDRESS = "tcp://127.0.0.1:18786"
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def study(label, folder, count, *options):
    rows = [f"s{at},{made_up(folder / f'{at}.csv', 20 + at % 21, at)}\n" for at in range(count)]
    (folder / "list.csv").write_text("id,file\n" + "".join(rows))
    words = ["study", folder / "list.csv", "--effort", "quick", "-o", folder / "out", *options]
    cost = measure(BIN / "lunarbook", *words)
    print(
        f"{label:16}{count:4} stations{cost.seconds:7.1f} s, driver {cost.driver_mb:.0f} MB, "
        f"with its local workers {cost.total_mb:.0f} MB",
        flush=True,
    )


def on_dask(folder, workers):
    worker = ["worker", ADDRESS, "--nthreads", "1", "--memory-limit", "0"]
    commands = [["scheduler", "--port", ADDRESS.rpartition(":")[2]], *[worker] * workers]
    quiet = {"stderr": subprocess.DEVNULL}
    cluster = [subprocess.Popen([BIN / "dask", *words, *LOOPBACK], **quiet) for words in commands]
    try:
        time.sleep(8)
        study(f"{workers} Dask workers", folder, 21, "--scheduler", ADDRESS)
    finally:
        for process in cluster[::-1]:
            process.terminate()
            process.wait()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for count in (21, 210):
            study("local", Path(scratch), count)
        for workers in (1, 2):
            on_dask(Path(scratch), workers)
