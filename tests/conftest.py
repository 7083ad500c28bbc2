import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

from lunarbook.records import daily_record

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
        season = 1 + 0.7 * np.cos(2 * np.pi * days.dayofyear.to_numpy() / 365.25)
        random = np.random.default_rng(seed)
        rain = (random.random(len(days)) < 0.4 * season) * random.gamma(0.8, 15, len(days))
        return pd.Series(rain.round(1), days, name="rain_mm")

    return make


@pytest.fixture(scope="session")
def made_up_record(made_up_rain):
    return daily_record(made_up_rain())
