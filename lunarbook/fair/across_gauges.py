"""One network for all gauges: the learner with the most to learn a calendar's effect from."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from lunarbook.fair.planting import month_names
from lunarbook.forecasting.backtesting import MIN_TRAINING_YEARS
from lunarbook.forecasting.baselines import REFERENCE
from lunarbook.networks.design import Network
from lunarbook.networks.series import windows
from lunarbook.rain.calendars import edges_of
from lunarbook.rain.seasons import MAX_HARMONICS, waves

ACROSS_GAUGES = "across-gauges"
LAGS = 40  # over three solar years, in lunar months too
RECENT_MONTHS = (3, 12, 36)
MONTH_NAMES = 12
WARM_UP_MONTHS = 12  # before a gauge's typical anomaly is known
LARGEST_INPUT = 4  # in typical anomalies: one desert storm must not steer the fit
UNITS = (8, 32)
REFIT_YEARS = 10
TRAINING: dict[str, Any] = {"batch_size": 512, "learning_rate": 0.001, "patience": 3}


@dataclass(frozen=True)
class WideAndDeep:
    """Builds a linear model plus one hidden layer. Untrained, it forecasts the reference."""

    units: int

    def __call__(self, lags: int, features: int) -> Any:
        from lunarbook.networks.backend import keras

        inputs = keras.Input((lags, features))
        wide = keras.layers.Flatten()(inputs)
        deep = keras.layers.Dense(self.units, activation="relu")(wide)
        both = keras.layers.Concatenate()([wide, deep])
        return keras.Model(inputs, keras.layers.Dense(1, kernel_initializer="zeros")(both))


def forecast_across(
    gauges: list[pd.DataFrame], teaching: list[bool], calendar: str, steps: int
) -> list[np.ndarray]:
    """Next month's rate for each month of each gauge, given as `side_by_side` returns it.

    Each decade is forecast by a network fitted on earlier months of the `teaching` gauges.
    The first years, which nothing precedes, get no forecast.
    """
    months = pd.concat(gauges, ignore_index=True)
    lengths = [len(gauge) for gauge in gauges]
    scale = np.concatenate([_typical_anomaly(gauge) for gauge in gauges])
    inputs = np.concatenate([_inputs(gauge, calendar) for gauge in gauges])[:, None, :]
    targets = (months["actual"] - months[REFERENCE]).to_numpy() / scale
    teaches = np.repeat(teaching, lengths) & np.isfinite(targets)
    lessons = months[teaches].sort_values("end", kind="stable")

    anomalies = np.full(len(months), np.nan)
    first_years = months["year"].min() + 1 + MIN_TRAINING_YEARS
    for year in range(first_years, months["year"].max() + 1, REFIT_YEARS):
        past = lessons.index[lessons["end"].dt.year < year]
        decade = months["start"].dt.year.between(year, year + REFIT_YEARS - 1).to_numpy()
        if len(past) >= LAGS and decade.any():
            network = _best_fit(inputs[past], targets[past], steps)
            anomalies[decade] = network.predict(inputs[decade])
    rates = (months[REFERENCE].to_numpy() + scale * anomalies).clip(min=0)
    return np.split(rates, np.cumsum(lengths)[:-1])


def _best_fit(inputs: np.ndarray, targets: np.ndarray, steps: int) -> Any:
    """The last fifth of the past decides both when to stop and which size to keep."""
    from lunarbook.networks.training import train

    shape = {"lags": 1, "predictors": inputs.shape[2] - 1, "steps": steps}
    networks = [Network(ACROSS_GAUGES, build=WideAndDeep(n), **TRAINING | shape) for n in UNITS]
    fits = [train(network, inputs, targets) for network in networks]
    return min(fits, key=lambda fit: fit.validation_losses.min())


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
    recent = [lags[:, -count:].sum(axis=1) / np.sqrt(count) for count in RECENT_MONTHS]
    own_ridge = (gauge["ridge"] - gauge[REFERENCE]).to_numpy()[:, None] / scale
    normal = gauge[REFERENCE].to_numpy()[:, None] / scale
    # Both dates come times the normal, since a date adds a share of the rain. The solar one is as
    # fine as a Gregorian name, or that calendar alone could mend the reference's seasons.
    solar_date = waves(edges_of(gauge), MAX_HARMONICS)[:, 1:] * normal
    name = np.eye(MONTH_NAMES)[month_names(gauge["start"], calendar)] * normal
    inputs = np.column_stack([lags, *recent, own_ridge, normal, solar_date, name])
    return np.nan_to_num(inputs).clip(-LARGEST_INPUT, LARGEST_INPUT).astype(np.float32)
