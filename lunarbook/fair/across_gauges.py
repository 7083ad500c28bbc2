"""An LSTM and a GRU for all gauges: the learner with the most to learn a calendar's effect from."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from lunarbook.fair.planting import MONTH_NAMES, month_names
from lunarbook.forecasting.backtesting import MIN_TRAINING_YEARS
from lunarbook.forecasting.baselines import REFERENCE
from lunarbook.networks.design import Network
from lunarbook.networks.series import windows
from lunarbook.rain.calendars import edges_of
from lunarbook.rain.climate import MAX_HARMONICS, waves

ACROSS_GAUGES = "across-gauges"
CELLS = ("LSTM", "GRU")
LAGS = 12
WARM_UP_MONTHS = 12  # before a gauge's typical anomaly is known
LARGEST_INPUT = 4  # in typical anomalies: one desert storm must not steer the fit
REFIT_YEARS = 10
REFIT_GROWTH = 1.5  # a refit is skipped until there are this many times the months to learn from
MIN_LESSONS = 40
TRAINING: dict[str, Any] = {"batch_size": 512, "learning_rate": 0.001, "patience": 2}


def shared_network(cell: str, lags: int = 12, facts: int = 24) -> Any:
    """Reads a row of past anomalies, then of facts about the month that is to be forecast."""
    from lunarbook.networks.backend import keras

    layers = keras.layers
    row = keras.Input((1, lags + facts))
    past = layers.Reshape((lags, 1))(row[:, 0, :lags])
    coming = layers.RepeatVector(lags)(row[:, 0, lags:])
    memory = getattr(layers, cell)(16)(layers.Concatenate()([past, coming]))
    with_linear_path = layers.Concatenate()([memory, layers.Flatten()(row)])
    anomaly = layers.Dense(1, kernel_initializer="zeros")(with_linear_path)
    return keras.Model(row, anomaly)


@dataclass(frozen=True)
class _Build:
    """Equal for equal cells, so that each is compiled once."""

    cell: str

    def __call__(self, lags: int, features: int) -> Any:
        return shared_network(self.cell, LAGS, features - LAGS)


def forecast_across(
    gauges: list[pd.DataFrame], teaching: list[bool], calendar: str, steps: int
) -> list[np.ndarray]:
    """Next month's rate for each month of each gauge, given as `sides` returns it.

    Each decade is forecast by the mean of two networks, fitted on earlier months of the `teaching`
    gauges. The first years, which nothing precedes, get no forecast.
    """
    months = pd.concat(gauges, ignore_index=True)
    lengths = [len(gauge) for gauge in gauges]
    scale = np.concatenate([_typical_anomaly(gauge) for gauge in gauges])
    inputs = np.concatenate([_inputs(gauge, calendar) for gauge in gauges])[:, None, :]
    targets = (months["actual"] - months[REFERENCE]).to_numpy() / scale
    teaches = np.repeat(teaching, lengths) & np.isfinite(targets)
    lessons = months[teaches].sort_values("end", kind="stable")

    anomalies = np.full(len(months), np.nan)
    fits, needed = [], float(MIN_LESSONS)
    first_year = months["year"].min() + 1 + MIN_TRAINING_YEARS
    for year in range(first_year, months["year"].max() + 1, REFIT_YEARS):
        past = lessons.index[lessons["end"].dt.year < year]
        if len(past) >= needed:
            fits = [_fit(cell, inputs[past], targets[past], steps) for cell in CELLS]
            needed = REFIT_GROWTH * len(past)
        decade = months["start"].dt.year.between(year, year + REFIT_YEARS - 1).to_numpy()
        if fits and decade.any():
            anomalies[decade] = np.mean([fit.predict(inputs[decade]) for fit in fits], axis=0)
    rates = (months[REFERENCE].to_numpy() + scale * anomalies).clip(min=0)
    return np.split(rates, np.cumsum(lengths)[:-1])


def _fit(cell: str, inputs: np.ndarray, targets: np.ndarray, steps: int) -> Any:
    """The last fifth of the past decides when to stop."""
    from lunarbook.networks.training import train

    shape = {"lags": 1, "predictors": inputs.shape[2] - 1, "steps": steps}
    return train(Network(ACROSS_GAUGES, build=_Build(cell), **TRAINING | shape), inputs, targets)


def _typical_anomaly(gauge: pd.DataFrame) -> pd.Series:
    """The root mean square of the anomalies before each month."""
    squares = (gauge["actual"] - gauge[REFERENCE]) ** 2
    mean_square = squares.expanding(WARM_UP_MONTHS).mean().shift()
    return np.sqrt(mean_square.where(mean_square > 0))


def _inputs(gauge: pd.DataFrame, calendar: str) -> np.ndarray:
    """What is known as each month starts, with rain in units of the gauge's typical anomaly."""
    scale = _typical_anomaly(gauge).to_numpy()[:, None]
    anomaly = (gauge["actual"] - gauge[REFERENCE]).fillna(0).to_numpy()
    padded = np.append(np.zeros(LAGS), anomaly[:-1])
    lags = windows(padded[:, None], LAGS)[:, :, 0] / scale
    own_ridge = (gauge["ridge"] - gauge[REFERENCE]).to_numpy()[:, None] / scale
    normal = gauge[REFERENCE].to_numpy()[:, None] / scale
    # Both dates come times the normal, since a date adds a share of the rain. The solar one is as
    # fine as a Gregorian name, or that calendar alone could mend the reference's seasons.
    solar_date = waves(edges_of(gauge), MAX_HARMONICS)[:, 1:] * normal
    name = np.eye(MONTH_NAMES)[month_names(gauge["start"], calendar)] * normal
    inputs = np.column_stack([lags, own_ridge, normal, solar_date, name])
    return np.nan_to_num(inputs).clip(-LARGEST_INPUT, LARGEST_INPUT).astype(np.float32)
