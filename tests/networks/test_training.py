from dataclasses import replace

import numpy as np
import pytest

from lunarbook.networks.design import BATCH_SIZE, NETWORKS, Network
from lunarbook.networks.keras_model import keras, keras_model
from lunarbook.networks.training import train

SMALL = {"units": 5, "lags": 4, "epochs": 10}
CASES = [Network(name, **SMALL) for name in NETWORKS] + [
    Network("stacked-bilstm", depth=3, merge="add", season=True, **SMALL),
    Network("stacked-bigru", depth=3, merge="add", season=True, **SMALL),
]


def examples(network, count=75):
    windows = np.random.default_rng(1).random((count, network.lags, network.features), "f")
    return windows, windows[:, 0, 0] - windows[:, -1, 0]


@pytest.mark.parametrize("network", CASES, ids=lambda network: f"{network.name}-{network.merge}")
def test_training_ends_where_keras_ends(network):
    windows, targets = examples(network)
    model = keras_model(network)
    losses = []
    for order in network.shuffles(len(windows)):
        batches = np.split(order, range(BATCH_SIZE, len(order), BATCH_SIZE))
        batch_losses = [model.train_on_batch(windows[rows], targets[rows]) for rows in batches]
        losses.append(np.average(batch_losses, weights=[len(rows) for rows in batches]))

    trained = train(network, windows, targets)

    assert np.abs(trained.weights[0] - network.first_weights()[0]).max() > 0.02
    for ours, theirs in zip(trained.weights, model.get_weights(), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=5e-5)
    np.testing.assert_allclose(trained.losses, losses, rtol=1e-4)
    loaded = keras_model(network, trained.weights)
    np.testing.assert_allclose(trained.predict(windows), loaded(windows)[:, 0], atol=1e-5)


def test_the_seed_alone_decides_the_result():
    network = CASES[0]
    first, again, other = (
        train(replace(network, seed=seed), *examples(network)).flat_weights for seed in (3, 3, 4)
    )
    assert np.array_equal(first, again)
    assert not np.allclose(first, other, atol=0.01)


@pytest.mark.parametrize("name", ["lstm", "gru"])
def test_first_weights_follow_the_distributions_that_keras_uses(name):
    keras.utils.set_random_seed(0)
    network = Network(f"stacked-{name}", units=64)
    fresh = keras.models.clone_model(keras_model(network))
    for ours, theirs in zip(network.first_weights(), fresh.get_weights(), strict=True):
        if ours.ndim == 1:
            np.testing.assert_array_equal(ours, theirs)
        else:
            assert ours.std() == pytest.approx(theirs.std(), rel=0.2)
    recurrent = network.first_weights()[1]
    np.testing.assert_allclose(recurrent @ recurrent.T, np.eye(64), atol=1e-5)


def test_without_epochs_any_series_gets_about_the_same_number_of_updates():
    network = Network("gru", steps=600)
    assert network.shuffles(64).shape == (300, 64)
    assert network.shuffles(2000).shape == (10, 2000)
