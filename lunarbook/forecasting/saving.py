"""A fitted network as one file that plain Keras loads: millimetres in, and millimetres out."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from lunarbook.forecasting.baselines import normals
from lunarbook.forecasting.fold import Fold
from lunarbook.forecasting.learners import SCORES_IN_RANGE, Fitted, Member

LEADS = 12


def keras_file(members: Sequence[Member], fold: Fold) -> bytes:
    """The mean of a network's seeds, each fitted on the fold, with the scaling and the recursion.

    It takes `rain_mm`, the totals of the last months; `day`, any day of the month after them,
    counted from 1970-01-01; and any `predictors` of those months. It gives the next twelve
    totals, or NaN for dates that the fold does not cover.
    """
    from lunarbook.networks.backend import keras
    from lunarbook.networks.keras_model import keras_model

    ops, anomaly, fold = keras.ops, members[0].anomaly, members[0].informed(fold)
    networks: list[Any] = [member.method for member in members]
    lags, held = networks[0].lags, networks[0].predictors
    fits = [Fitted(network, fold, anomaly) for network in networks]
    scaler, inputs = fits[0].scaler, fits[0].inputs
    given = {"rain_mm": keras.Input((lags,), name="rain_mm"), "day": keras.Input((), name="day")}

    # What the dates alone settle is looked up, for the window's months and the twelve after.
    season = inputs[:, 1 : inputs.shape[1] - held]
    table = np.column_stack([np.diff(fold.edges), normals(fold), scaler.low, scaler.spread, season])
    table = np.pad(table, [(lags + 1, LEADS), (0, 0)], constant_values=np.nan)
    month = keras.layers.Discretization(fold.edges.tolist())(ops.expand_dims(given["day"], 1))
    look_up = keras.layers.Embedding(*table.shape, weights=table, trainable=False, name="by_month")
    by_month = look_up(month + np.arange(lags + LEADS))
    days, normal, low, spread = (by_month[:, :, column] for column in range(4))
    others = by_month[:, :, 4:]
    if held:
        given["predictors"] = keras.Input((lags, held), name="predictors")
        mean, deviation = fold.predictor_scaling
        factor = 1 / (deviation * SCORES_IN_RANGE)
        scores = keras.layers.Rescaling(factor.tolist(), (-mean * factor).tolist())
        scores = ops.nan_to_num(scores(given["predictors"]))
        scores = ops.concatenate([scores, ops.repeat(scores[:, -1:], LEADS, axis=1)], axis=1)
        others = ops.concatenate([others, scores], axis=2)

    rate = given["rain_mm"] / days[:, :lags]
    rate = ops.where(ops.isnan(rate), normal[:, :lags], rate)
    scaled, no_rain = (rate - low[:, :lags]) / spread[:, :lags], -low / spread
    paths = []
    own = networks[0].build
    with own.running() if own else nullcontext(), TemporaryDirectory() as folder:
        for fitted in fits:
            learner = _without_optimiser(keras_model(fitted.network))
            learner.name, path = f"seed_{fitted.network.seed}", scaled
            for lead in range(LEADS):
                window = [path[:, lead:, None], others[:, lead : lead + lags]]
                output = ops.reshape(learner(ops.concatenate(window, axis=2)), (-1, 1))
                step = ops.maximum(fitted.trust * output, no_rain[:, lags + lead, None])
                path = ops.concatenate([path, step], axis=1)
            learner.set_weights(fitted.weights)
            paths.append(path)
        totals = ops.relu(keras.layers.Average()(paths) * spread + low) * days
        file = Path(folder) / "model.keras"
        keras.Model(given, totals[:, lags:], name="rain").save(file)
        return file.read_bytes()


def _without_optimiser(model: Any) -> Any:
    """The same layers where Keras allows it, since it refuses to rebuild a `Lambda`."""
    from lunarbook.networks.backend import keras

    has_graph = isinstance(model, keras.Sequential | keras.Function)
    same_layers = (lambda layer: layer) if has_graph else None
    return keras.models.clone_model(model, clone_function=same_layers)
