"""What a traced loop asks of a Keras model. Of a batch, only the first `size` windows count."""

from collections.abc import Callable

import numpy as np

from lunarbook.networks.backend import keras, tf


def descend(step: Callable, windows: tf.Tensor, targets: tf.Tensor, sizes: tf.Tensor) -> tf.Tensor:
    """Take a step on each batch that is not empty, and return the batches' losses."""

    def batch(number: tf.Tensor, losses: tf.TensorArray) -> tuple[tf.Tensor, tf.TensorArray]:
        loss = step(*(tf.gather(batches, number) for batches in (windows, targets, sizes)))
        return number + 1, losses.write(number, loss)

    count = tf.math.count_nonzero(sizes, dtype=tf.int32)
    no_losses = tf.TensorArray(tf.float32, tf.size(sizes), element_shape=())
    _, losses = tf.while_loop(lambda number, _: number < count, batch, (0, no_losses))
    return losses.stack()


def models_own_step(
    model: keras.Model, windows: tf.Tensor, targets: tf.Tensor, size: tf.Tensor
) -> tf.Tensor:
    model.reset_metrics()  # so that the loss is this batch's alone
    loss = model.train_step((windows[:size], targets[:size])).get("loss", np.nan)
    return tf.cast(tf.reduce_mean(loss), tf.float32)


def padded_step(
    model: keras.Model, windows: tf.Tensor, targets: tf.Tensor, size: tf.Tensor
) -> tf.Tensor:
    """The same step for the mean squared error, with the padding left in and given no error."""
    weights = model.trainable_weights
    with tf.GradientTape() as tape:
        outputs = model(windows, training=True)
    is_real = tf.range(tf.size(targets)) < size
    errors = tf.where(is_real[:, None], outputs - targets[:, None], 0)
    share = 1 / tf.cast(size, tf.float32)
    d_outputs = 2 * share * errors
    model.optimizer.apply(tape.gradient(outputs, weights, d_outputs), weights)
    return share * tf.reduce_sum(tf.square(errors))


def evaluate(model: keras.Model, windows: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
    model.reset_metrics()
    return model.test_step((windows, targets))["loss"]


def predict(model: keras.Model, windows: tf.Tensor) -> tf.Tensor:
    with keras.StatelessScope():  # a forecast must not change the next one
        return tf.reshape(model.predict_step((windows,)), [-1])
