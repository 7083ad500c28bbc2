import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from lunarbook.rain.records import daily_record


@pytest.fixture(scope="session")
def made_up_indices():
    """Two slow, unrelated swings of about 1 °C."""
    months = pd.period_range("1960-01", "2020-12", freq="M")
    noise = np.random.default_rng(7).normal(size=(len(months), 2))
    return pd.DataFrame(lfilter([0.44], [1, -0.9], noise, axis=0), months, ["nino34", "dmi"])


@pytest.fixture(scope="session")
def enso_record(made_up_rain, made_up_indices):
    """From June to November, a warm Pacific in the month before dries this station."""
    rain = made_up_rain(years=35, first_year=1975)
    nino = made_up_indices["nino34"].reindex(rain.index.to_period("M") - 1).to_numpy()
    return daily_record(rain * np.exp(-0.6 * nino * rain.index.month.isin(range(6, 12))))
