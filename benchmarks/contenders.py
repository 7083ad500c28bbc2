"""One contender of the training benchmark, in a fresh process.

usage: contenders.py NAME FITS_FILE CORES. Each function imports its library, and returns the work.
A fit is a network's name, its units, epochs and seed, the windows and the targets.
"""

import multiprocessing
import os
import pickle
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path

BATCH, RATE = 32, 0.003


def conv1d_lstm(lags, features):
    from lunarbook.networks.backend import keras

    return keras.Sequential(
        [
            keras.Input((lags, features)),
            keras.layers.Conv1D(16, 3, activation="relu"),
            keras.layers.LSTM(16),
            keras.layers.Dropout(0.2),
            keras.layers.Dense(1),
        ]
    )


def networks(fits):
    from lunarbook.forecasting.own import OwnModel
    from lunarbook.networks.design import Network

    own = {"conv1d-lstm": OwnModel.of(conv1d_lstm, "conv1d-lstm")}
    for name, units, epochs, seed, *data in fits:
        yield Network(name, units, epochs=epochs, seed=seed, build=own.get(name)), *data


def our_fit(network, windows, targets):
    from lunarbook.networks.training import train

    return train(network, windows, targets).weights


def ours(fits, cores):
    from lunarbook.running.runner import run

    jobs = [partial(our_fit, *fit) for fit in networks(fits)]
    return lambda: list(run(jobs, kinds=[name for name, *_ in fits]))


def keras(fits, cores):
    from lunarbook.networks.keras_model import keras_model

    work = list(networks(fits))
    return lambda: [
        keras_model(network).fit(x, y, batch_size=BATCH, epochs=network.epochs, verbose=0)
        for network, x, y in work
    ]


def torch_fit(fit):
    import torch

    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    name, units, epochs, _, windows, targets = fit
    windows, targets = torch.tensor(windows), torch.tensor(targets)
    cell = torch.nn.LSTM if name.endswith("lstm") else torch.nn.GRU
    directions = 1 + ("bi" in name)
    layers = cell(1, units, 1 + ("stacked" in name), batch_first=True, bidirectional=directions > 1)
    head = torch.nn.Linear(units * directions, 1)
    adam = torch.optim.Adam([*layers.parameters(), *head.parameters()], RATE, fused=True)
    for _ in range(epochs):
        for rows in torch.randperm(len(windows)).split(BATCH):
            _, state = layers(windows[rows])
            state = state[0] if cell is torch.nn.LSTM else state
            outputs = head(torch.cat(list(state[-directions:]), 1))[:, 0]
            adam.zero_grad()
            torch.nn.functional.mse_loss(outputs, targets[rows]).backward()
            adam.step()


def torch(fits, cores):
    # Only a sample is fitted, so PyTorch is loaded and warmed before the clock starts.
    name, units, _, *rest = fits[-1]
    pool = ProcessPoolExecutor(cores, initializer=torch_fit, initargs=((name, units, 1, *rest),))
    list(pool.map(time.sleep, [0.1] * cores))
    return lambda: list(pool.map(torch_fit, fits))


def take_a_core(free):
    """JAX sizes its thread pools by the cores that a process may use."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {sorted(os.sched_getaffinity(0))[free.get()]})


def jax_fits(fits):
    os.environ["XLA_FLAGS"] = "--xla_backend_optimization_level=1"  # as ours; it speeds JAX too
    from jax_peer import train

    return train(fits)


def jax(fits, cores):
    free = multiprocessing.Queue()
    for core in range(cores):
        free.put(core)
    pool = ProcessPoolExecutor(cores, initializer=take_a_core, initargs=(free,))
    architectures = [list(same) for _, same in groupby(fits, itemgetter(0))]
    return lambda: list(pool.map(jax_fits, architectures))


if __name__ == "__main__":
    work = globals()[sys.argv[1]](pickle.loads(Path(sys.argv[2]).read_bytes()), int(sys.argv[3]))
    start = time.perf_counter()
    work()
    print(f"fitting_seconds={time.perf_counter() - start}")
