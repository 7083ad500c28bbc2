import random
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lunarbook.errors import LunarbookError
from lunarbook.networks.backend import keras, tf
from lunarbook.networks.cells import use_our_cells
from lunarbook.networks.design import Network, require_tensorflow
from lunarbook.networks.keras_model import keras_model
from lunarbook.networks.training import train

layers = keras.layers
SMALL = {"units": 5, "lags": 4, "epochs": 6}


class Kept(partial):
    """A function whose loop is kept between fits, as that of a loaded model is."""

    __module__ = "lunarbook.test"


def examples(network, count=75):
    windows = np.random.default_rng(1).random((count, network.lags, network.features), "f")
    windows[::3, 0] = 0  # something to mask
    return windows, windows[:, 1, 0] - windows[:, -1, 0]


def keras_fit(network, windows, targets, xla=False, **options):
    """Keras's own `fit`, on the batches of the network's shuffles."""
    shuffles = network.shuffles(len(windows))
    starts = range(0, len(windows), network.batch_size)
    batches = [order[start:][: network.batch_size] for order in shuffles for start in starts]
    data = ((windows[rows], targets[rows]) for rows in batches)
    options |= {"epochs": len(shuffles), "steps_per_epoch": len(starts), "shuffle": False}
    model = keras_model(network)
    model.jit_compile = xla  # XLA draws other dropout masks from the same seed
    return model, model.fit(data, verbose=0, **options).history


def assert_ends_where_keras_ends(network, xla=False):
    windows, targets = examples(network)
    model, history = keras_fit(network, windows, targets, xla)
    if network.build is not None:
        network = replace(network, build=Kept(network.build))
    train(replace(network, seed=9), windows[:70], -targets[:70])  # must leave no trace

    trained = train(network, windows, targets)

    first = keras_model(network).get_weights()
    assert max(np.abs(a - b).max() for a, b in zip(first, trained.weights, strict=True)) > 0.005
    for ours, theirs in zip(trained.weights, model.get_weights(), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=5e-5)
    np.testing.assert_allclose(trained.losses, history["loss"], rtol=1e-4)
    loaded = keras_model(network, trained.weights)
    np.testing.assert_allclose(trained.predict(windows), np.ravel(loaded(windows)), atol=1e-5)


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    "network",
    [
        Network("lstm", learning_rate=0.01, **SMALL),
        Network("gru", batch_size=10**6, optimizer="nadam", **SMALL),
        slow(Network("gru", dropout=0.3, batch_size=20, optimizer="rmsprop", **SMALL)),
        slow(Network("stacked-bilstm", merge="add", season=True, learning_rate=0.01, **SMALL)),
        slow(Network("stacked-bigru", **SMALL)),
    ],
    ids=lambda network: network.name,
)
def test_the_papers_networks_end_where_keras_ends(network):
    assert_ends_where_keras_ends(network, xla=network.dropout > 0)


def stack(*hidden, lags, features, kind=keras.Sequential):
    return kind([keras.Input((lags, features)), *hidden, layers.Dense(1)])


def convolution(lags, features):
    hidden = layers.Conv1D(4, 2), layers.LSTM(4), layers.Dropout(0.2)
    return stack(*hidden, lags=lags, features=features)


def normalised(lags, features):
    """Padding would change its result."""
    return stack(
        layers.Conv1D(4, 2, use_bias=False, kernel_regularizer="l2"),
        layers.BatchNormalization(),
        layers.LSTM(4, go_backwards=True, kernel_constraint="unit_norm"),
        lags=lags,
        features=features,
    )


def flat(*hidden, **options):
    return lambda lags, features: stack(
        layers.Flatten(), *(layer() for layer in hidden), lags=lags, features=features, **options
    )


def summed(lags, features):
    model = flat()(lags, features)
    model.compile(keras.optimizers.SGD(0.001), keras.losses.MeanSquaredError(reduction="sum"))
    return model


def in_numpy(x):
    """XLA cannot compile a call to Python."""
    return tf.ensure_shape(tf.numpy_function(np.sin, [x], tf.float32), x.shape)


def attention(lags, features):
    inputs = keras.Input((lags, features))
    inner = keras.Sequential([layers.LSTM(4, return_sequences=True), layers.Dense(4)])
    inner.layers[1].trainable = False
    steps = inner(inputs)
    steps = layers.MultiHeadAttention(2, 2, use_bias=False)(steps, steps)
    model = keras.Model(inputs, layers.Dense(1)(layers.GlobalAveragePooling1D()(steps)))
    rate = keras.optimizers.schedules.ExponentialDecay(0.01, 5, 0.5)
    adamw = keras.optimizers.AdamW(rate, 0.1, clipnorm=0.05, use_ema=True, ema_momentum=0.5)
    model.compile(adamw, loss="huber", metrics=["mae"])
    return model


def unusual_cells(lags, features):
    inputs = keras.Input((lags, features))
    steps = layers.GRU(3, return_sequences=True)(layers.Masking()(inputs))
    _, *state = layers.LSTM(3, activation="relu", return_state=True)(steps)
    last = layers.LSTM(3)(inputs, initial_state=state)
    other = layers.Bidirectional(layers.GRU(3))(inputs)[:, :3]
    return keras.Model(inputs, layers.Dense(1)(last + other))


def folded(lags, features):
    """Its GRU sees more rows than the batch has windows."""
    fold = layers.Lambda(lambda x: keras.ops.reshape(x, (-1, 2, features)))
    unfold = layers.Lambda(lambda x: keras.ops.reshape(x, (-1, 3 * lags // 2)))
    return stack(fold, layers.GRU(3), unfold, lags=lags, features=features)


class OwnStep(keras.Model):
    def __init__(self, lags, features):
        super().__init__()
        self.recurrent, self.head = layers.LSTM(3), layers.Dense(1)
        self.compile(keras.optimizers.SGD(0.05, 0.9, gradient_accumulation_steps=2), loss="mae")

    def call(self, windows):
        return self.head(tf.function(tf.sin)(self.recurrent(windows)))[:, 0]

    def train_step(self, data):
        windows, targets = data
        return super().train_step((windows, 2 * targets))


@pytest.mark.filterwarnings("ignore:.*does not support masking")
@pytest.mark.parametrize(
    "build",
    [
        convolution,
        normalised,
        summed,
        flat(lambda: layers.ActivityRegularization(l2=1e-4)),
        flat(lambda: layers.Lambda(in_numpy, output_shape=lambda shape: shape)),
        *map(slow, [attention, unusual_cells, folded, OwnStep]),
    ],
)
def test_a_users_model_ends_where_keras_ends(build):
    network = Network("mine", build=build, predictors=1, seed=2, **SMALL)
    assert_ends_where_keras_ends(network, xla=build is convolution)


def test_a_function_is_built_anew_when_what_it_reads_has_changed():
    activation = ["linear"]
    build = flat(lambda: layers.Activation(activation[0]))
    network = Network("mine", build=build, **SMALL)
    before = train(network, *examples(network)).losses
    activation[0] = "exponential"
    assert not np.allclose(train(network, *examples(network)).losses, before)


@settings(max_examples=12, derandomize=True, deadline=None)
@given(
    cell=st.sampled_from([layers.LSTM, partial(layers.GRU, reset_after=False)]),
    shape=st.tuples(st.integers(1, 5), st.integers(1, 4), st.integers(1, 3)),
    units=st.integers(1, 4),
    backwards=st.booleans(),
    sequences=st.booleans(),
)
def test_a_kernel_has_the_outputs_and_gradients_of_the_stock_layer(
    cell, shape, units, backwards, sequences
):
    layer = cell(units, go_backwards=backwards, return_sequences=sequences, unroll=True)
    model = keras.Sequential([keras.Input(shape[1:]), layer])
    random = np.random.default_rng(0)
    model.set_weights([random.normal(size=weight.shape) for weight in model.weights])
    windows = tf.Variable(random.normal(size=shape), dtype="float32")

    def results():
        with tf.GradientTape() as tape:
            outputs = layer(tf.identity(windows))
            loss = tf.sin(outputs)
        return outputs, *tape.gradient(loss, [windows, *model.weights])

    stock = results()
    use_our_cells(layer)
    assert "call" in vars(layer)
    for ours, theirs in zip(results(), stock, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-5)


def test_early_stopping_ends_where_keras_ends():
    network = Network("lstm", **SMALL | {"epochs": 40}, patience=3)
    windows, targets = examples(network)
    targets += np.where(np.arange(75) < 60, 1, 0.3)  # so that learning first helps, then harms
    stop = keras.callbacks.EarlyStopping(patience=3, restore_best_weights=True)
    held_out = windows[60:], targets[60:]
    model, history = keras_fit(
        network, windows[:60], targets[:60], callbacks=[stop], validation_data=held_out
    )

    trained = train(network, windows, targets)

    assert 5 < len(trained.losses) < 40
    np.testing.assert_allclose(trained.validation_losses, history["val_loss"], rtol=1e-4)
    np.testing.assert_allclose(trained.predict(windows), model(windows)[:, 0], atol=1e-5)


def noisy(lags, features):
    noise = layers.Lambda(lambda x: x + keras.random.normal((1,)), output_shape=lambda shape: shape)
    return stack(layers.Flatten(), noise, layers.Dropout(0.2), lags=lags, features=features)


@pytest.mark.parametrize("network", [Network("lstm", **SMALL), Network("x", build=noisy, **SMALL)])
def test_the_seed_alone_decides_the_result(network):
    windows, targets = examples(network)
    with ThreadPoolExecutor(3) as threads:
        fits = threads.map(
            lambda seed: train(replace(network, seed=seed), windows, targets), [3, 4, 3]
        )
    first, other, again = (trained.predict(windows) for trained in fits)
    assert np.array_equal(first, again)
    assert not np.allclose(first, other, atol=0.01)


class OwnFit(keras.Sequential):
    def fit(self): ...


def stateful(lags, features):
    return keras.Sequential([keras.Input((lags, features), 2), layers.GRU(1, stateful=True)])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"build": lambda lags, features: None}, "must return a Keras model"),
        ({"build": lambda lags, _: stack(lags=lags, features=1)}, r"the shape \(12, 1\)"),
        ({"build": flat(kind=OwnFit)}, "a `fit` of its own"),
        ({"build": flat(lambda: layers.Lambda(lambda x: x + tf.random.normal([])))}, "tf.random"),
        ({"build": stateful}, "has a stateful layer"),
        ({"build": flat(), "optimizer": "adamm"}, "Unknown optimizer 'adamm'"),
        ({"build": flat(), "optimizer": "sgd", "learning_rate": 100}, "diverged"),
        ({"dropout": 1}, "dropout must be"),
        ({"batch_size": 0}, "batch_size must be above 0"),
        ({"season": True}, "12 lags by 3 features"),
    ],
)
def test_what_cannot_be_trained_is_refused(settings, message):
    with pytest.raises(LunarbookError, match=message):
        train(Network("lstm", **settings), *examples(Network("lstm")))


@pytest.mark.parametrize(("part", "gap"), [(0, np.nan), (1, np.nan), (1, np.inf)])
def test_a_window_with_a_gap_is_left_out(part, gap, caplog):
    network = Network("lstm", epochs=2)
    arrays = examples(network)
    without = train(network, *(np.delete(array, 7, axis=0) for array in arrays))
    arrays[part][7] = gap
    np.testing.assert_array_equal(train(network, *arrays).weights[0], without.weights[0])
    assert "1 of the 75 windows" in caplog.text
    arrays[part][:] = gap
    with pytest.raises(LunarbookError, match="Every window"):
        train(network, *arrays)


def test_without_tensorflow_the_message_is_plain(monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorflow", None)
    with pytest.raises(LunarbookError, match="Networks need TensorFlow"):
        require_tensorflow()


@pytest.mark.parametrize("name", ["lstm", "gru"])
def test_first_weights_follow_the_distributions_that_keras_uses(name):
    keras.utils.set_random_seed(0)
    model = keras_model(Network(f"stacked-{name}", units=64))
    fresh = keras.models.clone_model(model)
    for ours, theirs in zip(model.get_weights(), fresh.get_weights(), strict=True):
        if ours.ndim == 1:
            np.testing.assert_array_equal(ours, theirs)
        else:
            assert ours.std() == pytest.approx(theirs.std(), rel=0.2)
    recurrent = model.get_weights()[1]
    np.testing.assert_allclose(recurrent @ recurrent.T, np.eye(64), atol=1e-5)


def test_without_epochs_any_series_gets_about_the_same_number_of_updates():
    network = Network("gru", steps=600)
    assert network.shuffles(64).shape == (300, 64)
    assert network.shuffles(2000).shape == (10, 2000)


def test_another_threads_draws_from_pythons_generator_leave_the_result_alone():
    def losses(draws):
        def build(lags, features):
            random.sample(range(100), next(draws, 0))  # as a Dask worker does, now and then
            return keras.Sequential([layers.Flatten(), layers.Dense(1)])

        network = Network("own", build=build, **SMALL)
        return train(network, *examples(network)).losses

    np.testing.assert_array_equal(losses(iter([])), losses(iter([5, 10, 0, 3])))
