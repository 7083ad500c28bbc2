"""The paper's networks in JAX: all the fits of one architecture in one compiled `vmap`."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

BATCH, RATE, BETA_1, BETA_2, EPSILON = 32, 0.003, 0.9, 0.999, 1e-7


def lstm(weights, inputs):
    kernel, recurrent, bias = weights

    def step(state, x):
        h, c = state
        i, f, g, o = jnp.split(x @ kernel + h @ recurrent + bias, 4, -1)
        c = jax.nn.sigmoid(f) * c + jax.nn.sigmoid(i) * jnp.tanh(g)
        h = jax.nn.sigmoid(o) * jnp.tanh(c)
        return (h, c), h

    zeros = jnp.zeros((inputs.shape[1], len(recurrent)))
    return jax.lax.scan(step, (zeros, zeros), inputs)[1]


def gru(weights, inputs):
    kernel, recurrent, bias = weights
    units = len(recurrent)
    to_gates, to_candidate = jnp.split(recurrent, [2 * units], -1)

    def step(h, x):
        from_input = jnp.split(x @ kernel + bias, [2 * units], -1)
        z, r = jnp.split(jax.nn.sigmoid(from_input[0] + h @ to_gates), 2, -1)
        h = z * h + (1 - z) * jnp.tanh(from_input[1] + (r * h) @ to_candidate)
        return h, h

    return jax.lax.scan(step, jnp.zeros((inputs.shape[1], units)), inputs)[1]


def loss(cell, weights, windows, targets, shares):
    layers, (kernel, bias) = weights
    sequence = windows.swapaxes(0, 1)
    for forward, *backward in layers:
        states = [cell(forward, sequence), *(cell(one, sequence[::-1]) for one in backward)]
        sequence = jnp.concatenate([states[0], *(one[::-1] for one in states[1:])], -1)
    last = jnp.concatenate([one[-1] for one in states], -1)
    return jnp.sum(shares * (last @ kernel + bias - targets) ** 2)


def descend(cell, first, windows, targets, batches):
    """One fit by Adam. A row of -1 pads a short batch, and a batch of them a short fit."""

    def step(state, rows):
        weights, mean, square, count = state
        real = rows >= 0
        shares = real / jnp.maximum(real.sum(), 1)
        gradient = jax.grad(loss, 1)(cell, weights, windows[rows], targets[rows], shares)
        mean = jax.tree.map(lambda m, g: m + (g - m) * (1 - BETA_1), mean, gradient)
        square = jax.tree.map(lambda v, g: v + (g * g - v) * (1 - BETA_2), square, gradient)
        rate = real[0] * RATE * jnp.sqrt(1 - BETA_2**count) / (1 - BETA_1**count)
        weights = jax.tree.map(
            lambda w, m, v: w - rate * m / (jnp.sqrt(v) + EPSILON), weights, mean, square
        )
        return (weights, mean, square, count + 1), None

    zeros = jax.tree.map(jnp.zeros_like, first)
    return jax.lax.scan(step, (first, zeros, zeros, 1.0), batches)[0][0]


def first_weights(name, units, random):
    def draw(*shape):
        return random.uniform(-1, 1, shape).astype("f") * (6 / sum(shape)) ** 0.5

    gates, directions = units * (4 if name.endswith("lstm") else 3), 1 + ("bi" in name)
    widths = [1, units * directions] if "stacked" in name else [1]
    layers = [
        [(draw(width, gates), draw(units, gates), np.zeros(gates, "f")) for _ in range(directions)]
        for width in widths
    ]
    return layers, (draw(units * directions), np.zeros((), "f"))


def shuffled_batches(count, epochs, random):
    orders = random.permuted(np.tile(np.arange(count), (epochs, 1)), axis=1)
    return np.pad(orders, [(0, 0), (0, -count % BATCH)], constant_values=-1).reshape(-1, BATCH)


def padded(arrays):
    stack = np.full((len(arrays), max(map(len, arrays)), *arrays[0].shape[1:]), -1, arrays[0].dtype)
    for row, array in zip(stack, arrays, strict=True):
        row[: len(array)] = array
    return stack


def train(fits):
    """The trained weights of fits that share an architecture."""
    names, units, epochs, _, windows, targets = zip(*fits, strict=True)
    random = np.random.default_rng(0)
    first = [first_weights(names[0], units[0], random) for _ in fits]
    first = jax.tree.map(lambda *each: np.stack(each), *first)
    batches = [shuffled_batches(len(y), e, random) for y, e in zip(targets, epochs, strict=True)]
    together = jax.jit(jax.vmap(partial(descend, lstm if names[0].endswith("lstm") else gru)))
    return jax.device_get(together(first, padded(windows), padded(targets), padded(batches)))
