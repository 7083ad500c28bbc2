"""Wall time, processor time and peak memory of a command and its children."""

import contextlib
import os
import subprocess
import tempfile
import time
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    seconds: float
    driver_mb: float
    total_mb: float
    output: str
    cpu_seconds: float


def measure(*command, cache=None, **environment):
    """Run a command from cold, unless it is given a cache folder."""
    with tempfile.TemporaryDirectory() as empty, tempfile.TemporaryFile("w+") as output:
        environment = os.environ | {"LUNARBOOK_CACHE": str(cache or empty)} | environment
        start, driver, total = time.perf_counter(), 0, 0
        before = os.times()
        words = [str(word) for word in command]
        process = psutil.Popen(words, env=environment, stdout=output, stderr=subprocess.STDOUT)
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                sizes = [one.memory_info().rss for one in (process, *process.children(True))]
                driver, total = max(driver, sizes[0]), max(total, sum(sizes))
            time.sleep(min(0.5, 0.02 + (time.perf_counter() - start) / 100))
        seconds = time.perf_counter() - start
        after = os.times()
        cpu = after.children_user - before.children_user
        cpu += after.children_system - before.children_system
        output.seek(0)
        if process.returncode:
            raise SystemExit(f"{' '.join(words)} failed:\n{output.read()}")
        return Cost(seconds, driver / 1e6, total / 1e6, output.read(), cpu)
