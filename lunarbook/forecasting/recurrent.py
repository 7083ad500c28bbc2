"""A recurrent network as a forecaster."""

from typing import TYPE_CHECKING

import numpy as np

from lunarbook.errors import TooShortError
from lunarbook.forecasting.baselines import filled
from lunarbook.forecasting.fold import Fold
from lunarbook.networks.design import Network
from lunarbook.networks.series import MinMax, recurse, windows
from lunarbook.rain.seasons import waves

if TYPE_CHECKING:
    from lunarbook.networks.training import Trained


def recurrent(network: Network, fold: Fold) -> np.ndarray:
    """Train from fresh weights on the fold's training months, then forecast recursively."""
    scaler = MinMax.of(fold.rate[: fold.trained])
    trained, inputs = fit(network, fold, scaler)
    return recurse(trained.predict, inputs, scaler, fold.origins, network.lags, fold.leads)


def fit(network: Network, fold: Fold, scaler: MinMax) -> tuple["Trained", np.ndarray]:
    """The trained network, and its scaled inputs for every month of the fold."""
    from lunarbook.networks.training import train

    inputs = np.zeros((len(fold.edges) - 1, network.features))
    inputs[: len(fold.rate), 0] = scaler.scale(filled(fold))
    if network.season:
        inputs[:-1, 1:] = waves(fold.edges, 1)[1:, 1:]  # the date of the month that comes next
    # A filled month may be an input, but never a target.
    rows = np.flatnonzero(np.isfinite(fold.rate[network.lags : fold.trained]))
    if not len(rows):
        raise TooShortError(
            f"{network.lags} lags need more than {network.lags} months to train on, and the "
            f"first fit has {fold.trained}. Use fewer lags or a longer record."
        )
    targets = inputs[rows + network.lags, 0]
    return train(network, windows(inputs, network.lags)[rows], targets), inputs
