import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from lunarbook.outlook import load_indices
from lunarbook.rain.predictors import Predictors
from lunarbook.rain.records import daily_record


@pytest.fixture(scope="session")
def ocean_months():
    """Two slow, unrelated swings of about 1 °C."""
    months = pd.period_range("1960-01", "2020-12", freq="M", name="month")
    noise = np.random.default_rng(7).normal(size=(len(months), 2))
    return pd.DataFrame(lfilter([0.3], [1, -0.95], noise, axis=0), months, ["nino34", "dmi"])


@pytest.fixture(scope="session")
def as_published(tmp_path_factory):
    """Reads a table of monthly indices as a user's file is read."""

    def read(table):
        table.to_csv(path := tmp_path_factory.mktemp("indices") / "oceans.csv")
        return load_indices(path)

    return read


@pytest.fixture(scope="session")
def made_up_indices(ocean_months, as_published):
    return as_published(ocean_months)


@pytest.fixture(scope="session")
def indices_until(made_up_indices):
    """Gives those that were published by a day."""
    return lambda day: Predictors(made_up_indices.rows[made_up_indices.rows["known_on"] <= day])


@pytest.fixture(scope="session")
def enso_record(made_up_rain, ocean_months):
    """From June to November, a warm Pacific two months before dries this station."""
    rain = made_up_rain(years=35, first_year=1975)
    nino = ocean_months["nino34"].reindex(rain.index.to_period("M") - 2).to_numpy()
    return daily_record(rain * np.exp(-0.6 * nino * rain.index.month.isin(range(6, 12))))
