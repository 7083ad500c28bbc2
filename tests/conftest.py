import json
import logging
import os
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import jupytext
import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

from lunarbook.files import RESOURCES
from lunarbook.rain.records import daily_record

settings.register_profile("quick", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LUNARBOOK_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def real_data():
    """The folder of real records, which the repository may not hold."""
    if not os.environ.get("LUNARBOOK_TEST_DATA"):
        pytest.skip("LUNARBOOK_TEST_DATA is not set")
    return Path(os.environ["LUNARBOOK_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def made_up_rain():
    """Makes a series of daily rain with a wet January and a dry July."""

    def make(years=20, seed=0, first_year=1990):
        days = pd.date_range(f"{first_year}-01-01", f"{first_year + years - 1}-12-31", name="date")
        season = 1 + 0.7 * np.cos(2 * np.pi * days.day_of_year.to_numpy() / 365.25)
        random = np.random.default_rng(seed)
        rain = (random.random(len(days)) < 0.4 * season) * random.gamma(0.8, 15, len(days))
        return pd.Series(rain.round(1), days, name="rain_mm")

    return make


@pytest.fixture(scope="session")
def made_up_record(made_up_rain):
    return daily_record(made_up_rain())


@pytest.fixture(scope="session")
def made_up_file(made_up_rain, tmp_path_factory):
    path = tmp_path_factory.mktemp("gauge") / "gauge.csv"
    made_up_rain(years=12).to_csv(path)
    return path


@pytest.fixture(autouse=True)
def notices_reach_caplog():
    """The command and the chapters take over the package's logger; give it back."""
    yield
    log = logging.getLogger("lunarbook")
    log.handlers, log.propagate = [], True
    log.setLevel(logging.NOTSET)


@pytest.fixture
def cluster(tmp_path):
    """A real Dask scheduler and two workers on loopback, each in a folder of its own."""
    from distributed import Client

    processes = []

    def start(*command):
        (home := tmp_path / f"dask{len(processes)}").mkdir()
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        environment = os.environ | {"LUNARBOOK_CACHE": str(home)}
        words = [sys.executable, "-m", "dask", *command, *local]
        processes.append(
            subprocess.Popen(words, cwd=home, env=environment, stderr=subprocess.DEVNULL)
        )

    try:
        # The scheduler picks its own port: one chosen here could be taken before it binds.
        start("scheduler", "--port", "0", "--scheduler-file", found := tmp_path / "scheduler.json")
        for _ in range(600):
            if found.exists() and found.read_text().endswith("}"):
                break
            time.sleep(0.1)
        address = json.loads(found.read_text())["address"]
        for _ in range(2):
            start("worker", address, "--nthreads", "1", "--no-nanny")
        with Client(address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield SimpleNamespace(address=address, scheduler=processes[0], workers=processes[1:])
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="session")
def run_cells():
    def run(notebook, tags, **names):
        """Run a chapter's tagged cells, given the names that its earlier cells define."""
        for cell in jupytext.read(RESOURCES / "notebooks" / f"{notebook}.py").cells:
            if set(tags) & set(cell.metadata.get("tags", [])):
                exec(cell.source, names)
        return SimpleNamespace(**names)

    return run
