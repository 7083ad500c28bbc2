"""One contender of the training benchmark, in a fresh process.

usage: contenders.py NAME FITS_FILE CORES. Each function imports its library, and returns the work.
"""

import pickle
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

UNITS, EPOCHS, BATCH, RATE = 32, 100, 32, 0.003


def our_fit(network, windows, targets):
    from lunarbook.networks.training import train

    return train(network, windows, targets).weights


def ours(fits, cores):
    from lunarbook.networks.design import Network
    from lunarbook.running.runner import run

    jobs = [partial(our_fit, Network(name, UNITS, epochs=EPOCHS), *data) for name, *data in fits]
    return lambda: list(run(jobs))


def keras(fits, cores):
    from lunarbook.networks.design import Network
    from lunarbook.networks.keras_model import keras_model

    return lambda: [
        keras_model(Network(name, UNITS)).fit(x, y, batch_size=BATCH, epochs=EPOCHS, verbose=0)
        for name, x, y in fits
    ]


def torch_fit(fit):
    import torch

    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    name, windows, targets = fit[0], torch.tensor(fit[1]), torch.tensor(fit[2])
    cell = torch.nn.LSTM if name.endswith("lstm") else torch.nn.GRU
    directions = 1 + ("bi" in name)
    layers = cell(1, UNITS, 1 + ("stacked" in name), batch_first=True, bidirectional=directions > 1)
    head = torch.nn.Linear(UNITS * directions, 1)
    adam = torch.optim.Adam([*layers.parameters(), *head.parameters()], RATE, fused=True)
    for _ in range(EPOCHS):
        for rows in torch.randperm(len(windows)).split(BATCH):
            _, state = layers(windows[rows])
            state = state[0] if cell is torch.nn.LSTM else state
            outputs = head(torch.cat(list(state[-directions:]), 1))[:, 0]
            adam.zero_grad()
            torch.nn.functional.mse_loss(outputs, targets[rows]).backward()
            adam.step()


def torch(fits, cores):
    return lambda: list(ProcessPoolExecutor(cores).map(torch_fit, fits))


def neuralforecast(fits, cores):
    import pandas as pd
    from neuralforecast import NeuralForecast, models
    from neuralforecast.losses.pytorch import MSE

    def fit(name, windows, targets):
        model = getattr(models, name.upper())(
            h=1,
            input_size=windows.shape[1],
            encoder_n_layers=1,
            encoder_hidden_size=UNITS,
            decoder_layers=1,
            loss=MSE(),
            learning_rate=RATE,
            windows_batch_size=BATCH,
            max_steps=EPOCHS * -(-len(windows) // BATCH),
            logger=False,
            enable_progress_bar=False,
            enable_checkpointing=False,
        )
        rain = [*windows[0, :, 0], *targets]
        table = pd.DataFrame({"unique_id": 0, "ds": range(len(rain)), "y": rain})
        NeuralForecast([model], freq=1).fit(table)

    return lambda: [fit(*one) for one in fits]


if __name__ == "__main__":
    work = globals()[sys.argv[1]](pickle.loads(Path(sys.argv[2]).read_bytes()), int(sys.argv[3]))
    start = time.perf_counter()
    work()
    print(f"fitting_seconds={time.perf_counter() - start}")
